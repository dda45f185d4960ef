"""A prediction beside the gold answer, in segments that the report can highlight."""

from collections.abc import Sequence
from typing import NamedTuple

LONGEST = 80  # words of a text


class Segment(NamedTuple):
    text: str
    label: str = ""
    mark: str = ""  # "right" where both sides have it, "wrong" where one does, or empty


Spans = Sequence[tuple[int, int, str]]  # in words, with their labels
Line = tuple[str, list[Segment]]  # with its caption


def compared_spans(words: list[str], gold: Spans, predicted: Spans) -> list[Line]:
    """Of nested spans, the outer one."""
    sides = (("gold", gold, predicted), ("model", predicted, gold))
    return [(name, _layers(words, spans, other)[0]) for name, spans, other in sides]


def compared_layers(words: list[str], gold: Spans, predicted: Spans) -> list[Line]:
    """A line for each depth."""
    sides = (("gold", gold, predicted), ("model", predicted, gold))
    return [(name, line) for name, spans, other in sides for line in _layers(words, spans, other)]


def _layers(words: list[str], spans: Spans, other: Spans) -> list[list[Segment]]:
    parts, done, inner = [], 0, []
    for start, end, label in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start < done:
            inner.append((start, end, label))
            continue
        mark = "right" if (start, end, label) in map(tuple, other) else "wrong"
        parts.append(Segment(" ".join(words[done:start])))
        parts.append(Segment(" ".join(words[start:end]), label, mark))
        done = end
    deeper = _layers(words, inner, other) if inner else []
    return [[*parts, Segment(" ".join(words[done:]))], *deeper]


def compared_answers(
    texts: dict[str, list[str]], gold: str, predicted: str, same: bool | None = None
) -> list[Line]:
    """``texts`` are what was asked, by caption. Left out, ``same`` is whether the two are equal."""
    mark = "right" if (gold == predicted if same is None else same) else "wrong"
    lines = [
        (name, [Segment(" ".join([*words[:LONGEST], "…"] if len(words) > LONGEST else words))])
        for name, words in texts.items()
    ]
    return [*lines, ("gold", [Segment(gold, "", mark)]), ("model", [Segment(predicted, "", mark)])]
