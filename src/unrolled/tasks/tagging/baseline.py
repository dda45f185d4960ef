"""What a tagger has to beat."""

from collections import Counter, defaultdict
from typing import ClassVar

from unrolled.data.examples import Sentence
from unrolled.data.tags import WordSpan


class Memoriser:
    """Tags the phrases that were spans in training, longest first, with their commonest type.

    A phrase that more often lay outside every span is forgotten, or one stray label on "the"
    would make the baseline easy to beat.
    """

    system: ClassVar[str] = "memorise"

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

    def predict(self, sentences: list[Sentence]) -> list[list[WordSpan]]:
        predictions = []
        for sentence in sentences:
            spans: list[WordSpan] = []
            for start in range(len(sentence.words)):
                if not spans or start >= spans[-1].end:
                    spans += self._matches(sentence.words, start)[:1]
            predictions.append(spans)
        return predictions

    def _matches(self, words: list[str], start: int) -> list[WordSpan]:
        ends = (start + length for length in self.lengths if start + length <= len(words))
        found = ((end, self.phrases.get(tuple(words[start:end]))) for end in ends)
        return [WordSpan(start, end, label) for end, label in found if label]
