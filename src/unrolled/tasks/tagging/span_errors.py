"""Where a tagger goes wrong: by type, by whether training held the phrase, and with what."""

from collections import Counter, defaultdict

from unrolled.data.examples import Sentence
from unrolled.data.tags import WordSpan
from unrolled.scoring.results import NOTHING, WRONG_ENDS, SpanErrors


def span_errors(
    train: list[Sentence], test: list[Sentence], predictions: list[list[WordSpan]]
) -> SpanErrors:
    """``types`` and ``phrases`` count right, predicted and gold spans. See docs/formats.md."""
    seen = {tuple(s.words[start:end]) for s in train for start, end, _ in s.spans}
    types: dict[str, Counter[str]] = defaultdict(Counter)
    phrases: dict[str, Counter[str]] = {"seen": Counter(), "unseen": Counter()}
    confusion: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence, predicted in zip(test, predictions, strict=True):
        gold = sentence.spans
        right = [span for span in gold if span in predicted]
        for what, spans in (("right", right), ("predicted", predicted), ("gold", gold)):
            for start, end, label in spans:
                types[label][what] += 1
                phrases["seen" if tuple(sentence.words[start:end]) in seen else "unseen"][what] += 1
        by_place = {span[:2]: span.label for span in predicted}
        for span in gold:
            otherwise = WRONG_ENDS if _touches(span, predicted) else NOTHING
            confusion[span.label][by_place.get(span[:2], otherwise)] += 1
        for span in predicted:
            if not _touches(span, gold):
                confusion[NOTHING][span.label] += 1
    return {"types": dict(types), "phrases": phrases, "confusion": dict(confusion)}


def _touches(span: WordSpan, others: list[WordSpan]) -> bool:
    return any(span.start < other.end and other.start < span.end for other in others)
