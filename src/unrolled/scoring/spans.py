"""Span scores, pooled over a corpus, from 0 to 100."""

from collections.abc import Sequence

from unrolled.data.tags import Span

Spans = Sequence[Sequence[Span]]  # for each sentence


def exact_scores(gold: Spans, predicted: Spans) -> dict[str, float]:
    """A span is right if its ends and its type are, as in conlleval."""
    right = sum(len(set(g) & set(p)) for g, p in zip(gold, predicted, strict=True))
    return _scores("", _share(right, predicted), _share(right, gold))


def overlap_scores(gold: Spans, predicted: Spans) -> dict[str, float]:
    """Irsoy and Cardie's (2014) soft scores. Only spans of one type can overlap.

    Proportional credits each span with the share of its words that the other side covers. Binary
    credits it in full if any is covered.
    """
    precise, recalled = _covered(predicted, by=gold), _covered(gold, by=predicted)
    proportional = _share(sum(precise), predicted), _share(sum(recalled), gold)
    binary = _share(sum(map(bool, precise)), predicted), _share(sum(map(bool, recalled)), gold)
    return _scores("proportional_", *proportional) | _scores("binary_", *binary)


def span_counts(metric: str, gold: Sequence[Span], predicted: Sequence[Span]) -> list[float]:
    """For one sentence: the predictions' credit and their number, then the same for gold."""
    counts: list[float] = []
    for own, other in ((predicted, gold), (gold, predicted)):
        if metric == "f1":
            credit: float = len(set(own) & set(other))
        else:
            shares = _covered([own], by=[other])
            credit = sum(map(bool, shares)) if metric == "binary_f1" else sum(shares)
        counts += [credit, len(own)]
    return counts


def _covered(spans: Spans, by: Spans) -> list[float]:
    return [
        sum(_shared(span, other) for other in others) / (span.end - span.start)
        for own, others in zip(spans, by, strict=True)
        for span in own
    ]


def _shared(a: Span, b: Span) -> int:
    return max(0, min(a.end, b.end) - max(a.start, b.start)) if a.label == b.label else 0


def _share(credit: float, spans: Spans) -> float:
    return 100 * credit / max(1, sum(map(len, spans)))


def _scores(prefix: str, precision: float, recall: float) -> dict[str, float]:
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    return {f"{prefix}f1": f1, f"{prefix}precision": precision, f"{prefix}recall": recall}
