"""A prediction beside the gold answer, in segments that the report can highlight."""

from typing import Any, NamedTuple

LONGEST = 80  # words of a text


class Segment(NamedTuple):
    text: str
    label: str = ""
    mark: str = ""  # "right" where both sides have it, "wrong" where one does, or empty


Line = tuple[str, list[Segment]]  # with its caption


def compared_spans(words: list[str], gold: list[Any], found: list[Any]) -> list[Line]:
    """Of nested spans, the outer one."""
    return [("gold", _layers(words, gold, found)[0]), ("model", _layers(words, found, gold)[0])]


def compared_layers(words: list[str], gold: list[Any], found: list[Any]) -> list[Line]:
    """A line for each depth."""
    sides = (("gold", gold, found), ("model", found, gold))
    return [(name, line) for name, own, other in sides for line in _layers(words, own, other)]


def _layers(words: list[str], spans: list[Any], other: list[Any]) -> list[list[Segment]]:
    parts, done, inner = [], 0, []
    for start, end, label in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start < done:
            inner.append((start, end, label))
            continue
        mark = "right" if [start, end, label] in other else "wrong"
        parts.append(Segment(" ".join(words[done:start])))
        parts.append(Segment(" ".join(words[start:end]), label, mark))
        done = end
    deeper = _layers(words, inner, other) if inner else []
    return [[*parts, Segment(" ".join(words[done:]))], *deeper]


def compared_answers(
    texts: dict[str, list[str]], gold: str, found: str, same: bool | None = None
) -> list[Line]:
    """``texts`` are what was asked, by caption. Left out, ``same`` is whether the two are equal."""
    mark = "right" if (gold == found if same is None else same) else "wrong"
    lines = [
        (name, [Segment(" ".join(words[:LONGEST]) + " …" * (len(words) > LONGEST))])
        for name, words in texts.items()
    ]
    return [*lines, ("gold", [Segment(gold, "", mark)]), ("model", [Segment(found, "", mark)])]
