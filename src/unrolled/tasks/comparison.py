"""A prediction beside the gold answer, in segments that the report can highlight."""

from typing import Any, NamedTuple

LONGEST = 80  # words of a text


class Segment(NamedTuple):
    text: str
    label: str = ""
    mark: str = ""  # "right" where both sides have it, "wrong" where one does, or empty


Line = tuple[str, list[Segment]]  # with its caption


def compared_spans(words: list[str], gold: list[Any], found: list[Any]) -> list[Line]:
    lines = []
    for name, own, other in (("gold", gold, found), ("model", found, gold)):
        parts, done = [], 0
        for start, end, label in sorted(own, key=lambda span: (span[0], -span[1])):
            if start >= done:  # of nested spans, the outer one
                mark = "right" if [start, end, label] in other else "wrong"
                parts += [
                    Segment(" ".join(words[done:start])),
                    Segment(" ".join(words[start:end]), label, mark),
                ]
                done = end
        lines.append((name, [*parts, Segment(" ".join(words[done:]))]))
    return lines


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
