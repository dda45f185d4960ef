"""What a translation has to keep as it is: numbers, addresses, emoji, placeholders and tags.

A small translator garbles them. So it is spared those that it cannot read, and its output is then
mended until it has each of the source's.
"""

from collections import Counter
from itertools import count
from typing import NamedTuple

import regex

from unrolled.data.tokenizer import ADDRESS

_KEPT = regex.compile(
    rf"(?P<address>{ADDRESS}|www\.[\w-]+\.[-\w./?=&%]*\w"
    r"|(?<![-A-Za-z\d_.+])(?a:[\w.+-]+@[\w-]+(?:\.[\w-]+)+))"
    r"|(?P<tag></?[A-Za-z][\w:-]*(?:\s+[\w:-]+=(?:\"[^\"]*\"|'[^']*'|[^\s<>]+))*\s*/?>|&#?\w+;)"
    r"|(?P<placeholder>\$?\{\{[^{}]*\}\}|\$?\{[\w.:!-]*\}"
    r"|%(?:\(\w+\)|\d+\$)?[-+0#]?\d*(?:\.\d+)?[sdifrxg@](?![a-z])"
    r"|%\d(?!\d)|\$[A-Za-z_]\w*)"
    r"|(?P<emoji>(?:(?=[\p{Emoji_Presentation}\p{Regional_Indicator}]|\p{Emoji}\ufe0f)\X)+)"
    r"|(?P<number>[0-9]+(?:[.,:/][0-9]+|[\u00a0\u202f ][0-9]{3}(?![0-9]))*)",
    regex.VERSION1,
)
_LETTER = regex.compile(r"\p{L}")
_SHORT = 4  # digits of a number, which a translator may have learned to copy


class _Item(NamedTuple):
    kind: str
    text: str
    start: int
    end: int

    @property
    def key(self) -> str:
        """Languages group digits in their own ways."""
        return regex.sub(r"\D", "", self.text) if self.kind == "number" else self.text


def _items(text: str) -> list[_Item]:
    return [_Item(found.lastgroup, found[0], *found.span()) for found in _KEPT.finditer(text)]


class Copying:
    def __init__(self, source: str) -> None:
        items = _items(source)
        self.is_all_kept = not _LETTER.search(_KEPT.sub("", source))
        self.source = source
        start, end = 0, len(source)
        for item in items:  # what only stands around a sentence stays out of it
            if item.kind in ("tag", "emoji") and not source[start : item.start].strip():
                start = len(source) - len(source[item.end :].lstrip())
        for item in reversed(items):
            if (
                item.kind in ("tag", "emoji")
                and item.start >= start
                and not source[item.end : end].strip()
            ):
                end = len(source[: item.start].rstrip())
        self.opening, self.closing = source[:start], source[max(start, end) :]
        inner = [item for item in items if start <= item.start < end]
        free = (str(n) for n in count(7) if str(n) not in source)
        self.wanted: list[tuple[_Item, _Item]] = []  # each as it is shown, and as it was
        self.shown, at = "", start  # the text to translate
        for item in inner:
            self.shown, at = self.shown + source[at : item.start], item.end
            shown = item
            if item.kind == "emoji":
                shown = item._replace(text="")
            elif item.kind == "address" or (item.kind == "number" and len(item.key) > _SHORT):
                shown = item._replace(kind="number", text=next(free))
            self.wanted.append((shown._replace(start=len(self.shown)), item))
            self.shown += shown.text
        self.shown = " ".join((self.shown + source[at:end]).split())

    def mended(self, output: str) -> str:
        if self.is_all_kept:
            return self.source.strip()
        if not (self.wanted or self.opening or self.closing):
            return output
        found, edits = _items(output), dict[tuple[int, int], str]()
        missing = []
        for shown, item in self.wanted:
            if same := next((one for one in found if one.key == shown.key), None):
                found.remove(same)
                edits[same.start, same.end] = same.text if shown.key == item.key else item.text
            else:
                missing.append((shown, item))
        kinds, added = Counter(shown.kind for shown, _ in self.wanted), dict[int, list[str]]()
        for shown, item in missing:  # in the place of a garbled one, or else about where it stood
            if garbled := next((one for one in found if one.kind == shown.kind), None):
                found.remove(garbled)
                edits[garbled.start, garbled.end] = item.text
            else:
                at = _gap_near(output, shown.start / max(1, len(self.shown)))
                added.setdefault(at, []).append(item.text)
        edits |= {(one.start, one.end): "" for one in found if kinds[one.kind]}
        edits |= {(at, at): f" {' '.join(texts)} " for at, texts in added.items()}
        for (start, end), text in sorted(edits.items(), reverse=True):
            output = output[:start] + text + output[end:]
        return " ".join(f"{self.opening}{output.strip()}{self.closing}".split())


def _gap_near(text: str, share: float) -> int:
    """A place between words, and inside nothing that is kept."""
    taken = {at for item in _items(text) for at in range(item.start, item.end)}
    gaps = [0, *(at for at, c in enumerate(text) if c == " " and at not in taken), len(text)]
    return min(gaps, key=lambda at: abs(at - share * len(text)))
