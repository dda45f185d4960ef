"""What a model has to beat before it can be said to have learned anything."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from unrolled.data.examples import Labelled, Pair, Sentence, TaskData
from unrolled.data.tags import Span
from unrolled.job import Job
from unrolled.tasks.evaluation import Scoresheet


def score_baseline(job: Job, task: str, data_folder: Path, metric: str) -> None:
    sheet = Scoresheet(job.output, task, metric, None)
    for data in TaskData(data_folder).folds():
        add_baseline(sheet, data)
    sheet.save()


def add_baseline(sheet: Scoresheet, data: TaskData) -> None:
    kinds = {"tagging": Memoriser, "labelling": CommonestLabel, "translation": Copier}
    baseline: Any = kinds[data.about["kind"]](data.examples("train"))
    predictions = {split: baseline.predict(data.examples(split)) for split in ("dev", "test")}
    sheet.add(data, "copy" if isinstance(baseline, Copier) else "memorise", predictions)


class Copier:
    def __init__(self, train: list[Pair]) -> None:
        """It learns nothing."""

    def predict(self, pairs: list[Pair]) -> list[str]:
        return [pair.source for pair in pairs]


class CommonestLabel:
    """A word's commonest label in training. An unknown word gets that of the words seen once."""

    def __init__(self, train: list[Labelled]) -> None:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for sentence in train:
            for word, label in zip(sentence.words, sentence.labels, strict=True):
                counts[word][label] += 1
        self.labels = {word: found.most_common(1)[0][0] for word, found in counts.items()}
        fewest = min(found.total() for found in counts.values())
        rare = Counter(self.labels[word] for word in counts if counts[word].total() == fewest)
        self.unknown = rare.most_common(1)[0][0]

    def predict(self, sentences: list[Labelled]) -> list[list[str]]:
        return [[self.labels.get(word, self.unknown) for word in s.words] for s in sentences]


class Memoriser:
    """Tags the phrases that were spans in training, longest first, with their commonest type.

    A phrase that more often lay outside every span is forgotten, or one stray label on "the"
    would make the baseline easy to beat.
    """

    def __init__(self, train: list[Sentence]) -> None:
        labels: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        for sentence in train:
            for start, end, label in sentence.spans:
                labels[tuple(sentence.words[start:end])][label] += 1
        self.phrases = {phrase: counts.most_common(1)[0][0] for phrase, counts in labels.items()}
        self.lengths = sorted({len(phrase) for phrase in labels}, reverse=True)
        outside: Counter[tuple[str, ...]] = Counter()
        for sentence in train:
            covered = {i for span in sentence.spans for i in range(span.start, span.end)}
            for start in range(len(sentence.words)):
                for span in self._matches(sentence.words, start):
                    if covered.isdisjoint(range(start, span.end)):
                        outside[tuple(sentence.words[start : span.end])] += 1
        self.phrases = {p: x for p, x in self.phrases.items() if labels[p].total() >= outside[p]}

    def predict(self, sentences: list[Sentence]) -> list[list[Span]]:
        predictions = []
        for sentence in sentences:
            spans: list[Span] = []
            for start in range(len(sentence.words)):
                if not spans or start >= spans[-1].end:
                    spans += self._matches(sentence.words, start)[:1]
            predictions.append(spans)
        return predictions

    def _matches(self, words: list[str], start: int) -> list[Span]:
        ends = (start + length for length in self.lengths if start + length <= len(words))
        found = ((end, self.phrases.get(tuple(words[start:end]))) for end in ends)
        return [Span(start, end, label) for end, label in found if label]
