"""What git may keep of a report: only lines that are marked so, and the figures that they show.

Any other line may quote the user's text, and goes to `report.html` alone.
"""

import shutil
from collections.abc import Iterable
from pathlib import Path

from unrolled.reporting.markdown import PARSER


class _Tracked(str):
    __slots__ = ()


def tracked(lines: Iterable[str]) -> list[str]:
    """Marks lines that hold only numbers, and the names of labels, systems and settings."""
    return [_Tracked(line) for line in lines]


def only_tracked(lines: list[str]) -> list[str]:
    return [line for line in lines if isinstance(line, _Tracked)]


def copy_figures(markdown: str, drawn: Path, out: Path) -> None:
    for token in PARSER.parse(markdown):
        for image in (child for child in token.children or () if child.type == "image"):
            name = PARSER.normalizeLinkText(str(image.attrs["src"]))
            shutil.copyfile(drawn / name, out / name)
