"""What git may keep of a report: only lines that are marked so, and the figures that they show.

Any other line may quote the user's text, and goes to `report.html` alone.
"""

import shutil
from collections.abc import Iterable
from pathlib import Path

from unrolled.reporting.markdown import PARSER, bullets

METHOD = (
    "Settings and weights are chosen on dev, where there is one. With several seeds or folds, a "
    "cell is their mean ± their standard deviation. "
    "Square brackets hold a 95% interval, which counts the test "
    "sample, the noise of training, and the choice among a table's systems. It takes three runs."
)
_APART = "Whatever may quote the data is only in report.html, which git ignores."


class _Tracked(str):
    __slots__ = ()


def tracked(lines: Iterable[str]) -> list[str]:
    """Marks lines that hold only numbers, and the names of labels, systems and settings."""
    return [_Tracked(line) for line in lines]


def only_tracked(lines: list[str]) -> list[str]:
    return [line for line in lines if isinstance(line, _Tracked)]


def render(
    study: str, advice: list[str], body: list[str], commits: list[str], notes: list[str]
) -> str:
    lines = [f"# Results of the {study} study", "", *advice]
    if advice:
        lines += ["## Method", ""]
    if commits:
        lines += [f"Trained at commit {', '.join(commits)}.", ""]
    lines += [f"{METHOD} Every score is in [results.csv](results.csv). {_APART}", ""]
    return "\n".join([*lines, *bullets(notes), *body])


def copy_figures(markdown: str, drawn: Path, out: Path) -> None:
    for token in PARSER.parse(markdown):
        for image in (child for child in token.children or () if child.type == "image"):
            name = PARSER.normalizeLinkText(str(image.attrs["src"]))
            shutil.copyfile(drawn / name, out / name)
