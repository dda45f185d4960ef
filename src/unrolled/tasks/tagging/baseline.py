"""What a tagger has to beat."""

from collections import Counter, defaultdict
from typing import ClassVar

from unrolled.data.examples import Sentence
from unrolled.data.phrases import Phrases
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
        met = Phrases({phrase: counts.most_common(1)[0][0] for phrase, counts in labels.items()})
        outside: Counter[tuple[str, ...]] = Counter()
        for sentence in train:
            covered = {i for span in sentence.spans for i in range(span.start, span.end)}
            for start in range(len(sentence.words)):
                for span in met.starting_at(sentence.words, start):
                    if covered.isdisjoint(range(start, span.end)):
                        outside[tuple(sentence.words[start : span.end])] += 1
        kept = {p: x for p, x in met.types.items() if labels[p].total() >= outside[p]}
        self.phrases = Phrases(kept)

    def predict(self, sentences: list[Sentence]) -> list[list[WordSpan]]:
        return [self.phrases.spans(sentence.words) for sentence in sentences]
