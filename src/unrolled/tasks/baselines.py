"""What a model has to beat before it can be said to have learned anything."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from unrolled.data.examples import (
    Answer,
    Classified,
    Cluster,
    Document,
    Inference,
    Labelled,
    Pair,
    Proposition,
    Question,
    Sentence,
    TaskData,
)
from unrolled.data.tags import Span
from unrolled.job import Job
from unrolled.tasks.bag_of_words import bag_of_words
from unrolled.tasks.evaluation import SCORED, Scoresheet


def score_baseline(job: Job, task: str, data_folder: Path, metric: str) -> None:
    sheet = Scoresheet(job.output, task, metric, None)
    for data in TaskData(data_folder).folds():
        add_baseline(sheet, data)
    sheet.save()


def add_baseline(sheet: Scoresheet, data: TaskData) -> None:
    (system, kind), train = _BASELINES[data.about["kind"]], data.examples("train")
    baseline, scored = kind(train), {split: data.examples(split) for split in SCORED}
    sheet.add(data, system, {split: baseline.predict(scored[split]) for split in SCORED})
    if data.about["kind"] == "classification":
        for name, predictions in bag_of_words(train, scored, sheet.metric):
            sheet.add(data, name, predictions)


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


class Majority:
    def __init__(self, train: list[Classified | Inference]) -> None:
        self.label = Counter(example.label for example in train).most_common(1)[0][0]

    def predict(self, examples: list[Any]) -> list[str]:
        return [self.label] * len(examples)


class Overlap:
    """Answers with three words that the question lacks, where most of its words are close by."""

    def __init__(self, train: list[Question]) -> None:
        """It learns nothing."""

    def predict(self, questions: list[Question]) -> list[Answer]:
        answers = []
        for question in questions:
            context, asked = ([word.lower() for word in words] for words in question.sentences)
            counts = Counter(context)
            cues = np.array([(word in asked) / counts[word] for word in context])
            near, inside = (np.convolve(cues, np.ones(n), "full") for n in (23, 3))
            first = int((near[12:][: len(cues)] - 3 * inside[2:]).argmax())
            tokens = question.tokens[first : first + 3]
            answers.append(
                Answer(question.context[tokens[0].start : tokens[-1].end], tokens[0].start)
            )
        return answers


class RoleMemoriser:
    """A predicate gets the arguments that it most often had, at the same distances."""

    def __init__(self, train: list[Proposition]) -> None:
        self.frames: dict[str, Counter[tuple[Span, ...]]] = defaultdict(Counter)
        for one in train:
            frame = tuple(Span(a - one.predicate, b - one.predicate, r) for a, b, r in one.spans)
            self.frames[one.words[one.predicate].lower()][frame] += 1

    def predict(self, propositions: list[Proposition]) -> list[list[Span]]:
        return [
            [
                Span(one.predicate + start, one.predicate + end, role)
                for frame, _ in self.frames[one.words[one.predicate].lower()].most_common(1)
                for start, end, role in frame
                if 0 <= one.predicate + start < one.predicate + end <= len(one.words)
            ]
            for one in propositions
        ]


class MentionMemoriser:
    """Finds the phrases that were mentions in training, and links those that are spelt alike."""

    def __init__(self, train: list[Document]) -> None:
        spans = ([Span(a, b, "-") for cluster in one.clusters for a, b in cluster] for one in train)
        self.finder = Memoriser([Sentence(d.words, s) for d, s in zip(train, spans, strict=True)])

    def predict(self, documents: list[Document]) -> list[list[Cluster]]:
        found = []
        for words in (document.words for document in documents):
            clusters: dict[str, Cluster] = defaultdict(list)
            for start, end, _ in self.finder.predict([Sentence(words)])[0]:
                clusters[" ".join(words[start:end]).lower()].append((start, end))
            found.append(list(clusters.values()))
        return found


_BASELINES: dict[str, tuple[str, Any]] = {
    "tagging": ("memorise", Memoriser),
    "labelling": ("memorise", CommonestLabel),
    "translation": ("copy", Copier),
    "classification": ("majority", Majority),
    "entailment": ("majority", Majority),
    "answering": ("overlap", Overlap),
    "roles": ("memorise", RoleMemoriser),
    "coreference": ("memorise", MentionMemoriser),
}
