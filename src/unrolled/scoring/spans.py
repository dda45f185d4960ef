"""Span scores, pooled over a corpus, from 0 to 100."""

from collections.abc import Sequence

from unrolled.data.tags import WordSpan

Spans = Sequence[Sequence[WordSpan]]  # for each sentence


def exact_scores(gold: Spans, predicted: Spans) -> dict[str, float]:
    """A span is right if its ends and its type are, as in conlleval."""
    return _pooled("", gold, predicted)


def overlap_scores(gold: Spans, predicted: Spans) -> dict[str, float]:
    """Irsoy and Cardie's (2014) soft scores. Only spans of one type can overlap.

    Proportional credits each span with the share of its words that the other side covers. Binary
    credits it in full if any is covered.
    """
    return _pooled("proportional_", gold, predicted) | _pooled("binary_", gold, predicted)


def span_counts(
    metric: str, gold: Sequence[WordSpan], predicted: Sequence[WordSpan]
) -> list[float]:
    """For one sentence: the predictions' credit and their number, then the same for gold."""
    counts: list[float] = []
    for own, other in ((predicted, gold), (gold, predicted)):
        if metric == "f1":
            credit: float = len(set(own) & set(other))
        else:
            shares = [_covered(span, other) for span in own]
            credit = sum(map(bool, shares)) if metric == "binary_f1" else sum(shares)
        counts += [credit, len(own)]
    return counts


def _covered(span: WordSpan, others: Sequence[WordSpan]) -> float:
    """The share of its words that spans of its type hold. Those may overlap one another."""
    words = range(span.start, span.end)
    held = {i for start, end, label in others if label == span.label for i in range(start, end)}
    return len(held.intersection(words)) / len(words)


def _pooled(prefix: str, gold: Spans, predicted: Spans) -> dict[str, float]:
    counts = [span_counts(f"{prefix}f1", g, p) for g, p in zip(gold, predicted, strict=True)]
    precise, found, recalled, wanted = (sum(row[i] for row in counts) for i in range(4))
    precision, recall = 100 * precise / max(1, found), 100 * recalled / max(1, wanted)
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    return {f"{prefix}f1": f1, f"{prefix}precision": precision, f"{prefix}recall": recall}
