"""A text with its spans shown in it, or hidden."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from html import escape

from unrolled.data.tokenizer import normalize, visible

Mark = tuple[int, int, str]  # its start, its end and its label
PAGE = (
    '<!doctype html>\n<meta charset="utf-8">\n<title>Spans</title>\n'
    '<body style="font: 16px sans-serif; max-width: 50em; margin: 2em auto">'
)
_BLOCK = '<div dir="auto" style="white-space: pre-wrap; line-height: 2.2">{}</div>'
_MARK = '<mark style="background: hsl({}, 80%, 55%, 0.35); color: inherit; padding: 0.2em">'
_LABEL = '<small style="font-weight: bold; margin: 0 0.3em; user-select: none">{}</small></mark>'


def as_html(text: str, marks: Iterable[Mark]) -> str:
    """A span inside another is shown there. One that runs out of another is cut at its end."""
    parts, ends, at = list[str](), list[tuple[int, str]](), 0
    for start, end, label in [*_in_order(marks), (len(text), 0, "")]:
        while ends and ends[-1][0] <= start:
            parts += [escape(text[at : (at := ends[-1][0])]), _LABEL.format(escape(ends.pop()[1]))]
        parts.append(escape(text[at : (at := start)]))
        if end:
            parts.append(_MARK.format(zlib.crc32(label.encode(errors="replace")) % 360))
            ends.append((min(end, ends[-1][0]) if ends else end, label))
    return _BLOCK.format("".join(parts))


@dataclass
class Masker:
    """A name has one placeholder, whatever its case or spacing, and whatever type it has later."""

    _placeholders: dict[str, str] = field(default_factory=dict)
    _counts: Counter[str] = field(default_factory=Counter)

    def __call__(self, text: str, marks: Iterable[Mark]) -> str:
        parts, at = [], 0
        for start, end, label in _merged(marks):
            name = " ".join(normalize(visible(text[start:end])).casefold().split())
            if name not in self._placeholders:
                self._counts[label] += 1
                self._placeholders[name] = f"[{label}_{self._counts[label]}]"
            parts += [text[at:start], self._placeholders[name]]
            at = end
        return "".join([*parts, text[at:]])


def _in_order(marks: Iterable[Mark]) -> list[Mark]:
    return sorted(marks, key=lambda mark: (mark[0], -mark[1]))


def _merged(marks: Iterable[Mark]) -> Iterator[Mark]:
    """Spans that overlap are one, so that no part of either shows."""
    held = None
    for mark in _in_order(marks):
        if held and mark[0] < held[1]:
            held = (held[0], max(held[1], mark[1]), held[2])
            continue
        if held:
            yield held
        held = mark
    if held:
        yield held
