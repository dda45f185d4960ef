"""Whether some lines are one paragraph that was wrapped, or each a text of its own."""

import re
from itertools import pairwise
from unicodedata import east_asian_width

_STOP = re.compile(r"[.!?…:。！？][\"'”’»)\]」]*$")
_FIRST = re.compile(r"\s*([!-˿]+|\S)")  # a word, or a character of a script without spaces
_NARROWEST, _USUAL, _WIDEST = 20, 55, 160  # columns
_FEW = 8  # lines, whose lengths say little


def is_wrapped(lines: list[str]) -> bool:
    """A wrapper fills its lines, and breaks them in the middle of sentences.

    Posts and queries may lack their stops and capitals too, but their lengths differ more.
    """
    lines = [line.rstrip() for line in lines]
    pairs, margin = list(pairwise(lines)), max(map(_width, lines), default=0)
    broken = [(line, after) for line, after in pairs if not _STOP.search(line)]
    if not broken or margin > _WIDEST or not any(map(_STOP.search, lines[1:])) or "\t" in lines[-1]:
        return False
    going_on = sum(after.lstrip()[:1].islower() or line[-1] in ",-\xad" for line, after in broken)
    starts = ((line, found[1]) for line, after in broken if (found := _FIRST.match(after)))
    full = sum(_width(f"{line} {word}") > 0.9 * margin for line, word in starts)
    is_filled = full >= 0.9 * len(broken)
    if len(lines) >= _FEW:
        is_cased = any(line[:1].islower() for line in lines)
        return (
            is_filled
            and margin >= (_NARROWEST if is_cased else _USUAL)
            and 2 * len(broken) > len(pairs)
        )
    if lines[0].lstrip()[:1].islower() or not _STOP.search(lines[-1]):
        return False
    return bool(going_on) or (is_filled and margin >= _USUAL)


def _width(line: str) -> int:
    return len(line) + (0 if line.isascii() else sum(east_asian_width(c) in "WF" for c in line))
