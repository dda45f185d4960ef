"""What git may keep of a report: only lines that are marked so, and the figures that they show.

Any other line may quote the user's text, and goes to `report.html` alone.
"""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from markdown_it.tree import SyntaxTreeNode

from unrolled.reporting.markdown import PARSER, bullets

METHOD = (
    "Settings and weights are chosen on dev, where there is one. With several seeds or folds, a "
    "cell is their mean ± their standard deviation. "
    "Square brackets hold a 95% interval, which counts the test "
    "sample, the noise of training, and the choice among a table's systems. It takes three runs."
)
_APART = "Whatever may quote the data is only in report.html, which git ignores."
_ESCAPES = {character: f"\\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "`": r"\textasciigrave{}",
    "±": r"$\pm$",
    "−": "$-$",
    "×": r"$\times$",
}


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
    lines = [f"# Results of the {study} study", "", *advice, *["## Method", ""] * bool(advice)]
    if commits:
        lines += [f"Trained at commit {', '.join(commits)}.", ""]
    lines += [f"{METHOD} Every score is in [results.csv](results.csv). {_APART}", ""]
    return "\n".join([*lines, *bullets(notes), *body])


def short_commit(commit: str) -> str:
    sha, dash, mark = commit.partition("-")
    return sha[:10] + dash + mark


def copy_figures(markdown: str, drawn: Path, out: Path) -> None:
    for token in PARSER.parse(markdown):
        for image in (child for child in token.children or () if child.type == "image"):
            name = PARSER.normalizeLinkText(str(image.attrs["src"]))
            shutil.copyfile(drawn / name, out / name)


def latex_tables(page: str) -> str:
    """The tables of the Markdown page, as LaTeX that needs no package."""
    blocks, caption = [], ""
    for node in SyntaxTreeNode(PARSER.parse(page)).children:
        if node.type == "heading":
            caption = _text(node)
        elif node.type == "table":
            blocks.append("\n".join(_table(node, caption)) + "\n")
    return "\n".join(blocks)


def _table(table: SyntaxTreeNode, caption: str) -> Iterator[str]:
    header = table.children[0].children[0]
    columns = ("r" if "right" in str(cell.attrs.get("style")) else "l" for cell in header.children)
    yield from (r"\begin{table}[!htbp]", r"\centering\small", rf"\caption{{{caption}}}")
    yield from (rf"\begin{{tabular}}{{{''.join(columns)}}}", r"\hline")
    for part in table.children:
        yield from (" & ".join(map(_text, row.children)) + r" \\" for row in part.children)
        yield r"\hline"
    yield from (r"\end{tabular}", r"\end{table}")


def _text(node: SyntaxTreeNode) -> str:
    parts = (part.content for part in node.walk() if part.type in ("text", "code_inline"))
    return "".join(_ESCAPES.get(character, character) for character in "".join(parts))
