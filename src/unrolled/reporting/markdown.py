"""Markdown's building blocks, each a list of lines, and its tables as LaTeX."""

import re
from collections.abc import Iterable, Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

PARSER = MarkdownIt("commonmark", {"html": False}).enable("table")
_MARKUP = re.compile(r"([\\`*\[\]<>&|~$]|(?<![^\W_])_|_(?![^\W_]))")
_LATEX_ESCAPES = {character: f"\\{character}" for character in "#$%&_{}"} | {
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


def paragraph(text: str) -> list[str]:
    return [text, ""] if text else []


def percent(fraction: float) -> str:
    return f"{100 * fraction:g}%"


def pipe_table(header: list[str], rows: list[list[str]], text_columns: int = 1) -> list[str]:
    """Columns after the first ``text_columns`` are aligned right."""
    rule = ["---"] * text_columns + ["---:"] * (len(header) - text_columns)
    return [*(f"| {' | '.join(row)} |" for row in (header, rule, *rows)), ""]


def bullets(notes: Iterable[str]) -> list[str]:
    lines = [f"- {escape(note)}" for note in notes]
    return [*lines, ""] if lines else []


def escape(text: str) -> str:
    """Make a user's text plain text on one line."""
    return _MARKUP.sub(r"\\\1", " ".join(text.splitlines()))


def latex_tables(page: str) -> str:
    """The tables of the Markdown page, as LaTeX that needs no package."""
    blocks, caption = [], ""
    for node in SyntaxTreeNode(PARSER.parse(page)).children:
        if node.type == "heading":
            caption = _latex_text(node)
        elif node.type == "table":
            blocks.append("\n".join(_latex_table(node, caption)) + "\n")
    return "\n".join(blocks)


def _latex_table(table: SyntaxTreeNode, caption: str) -> Iterator[str]:
    header = table.children[0].children[0]
    columns = ("r" if "right" in str(cell.attrs.get("style")) else "l" for cell in header.children)
    yield from (r"\begin{table}[!htbp]", r"\centering\small", rf"\caption{{{caption}}}")
    yield from (rf"\begin{{tabular}}{{{''.join(columns)}}}", r"\hline")
    for part in table.children:
        yield from (" & ".join(map(_latex_text, row.children)) + r" \\" for row in part.children)
        yield r"\hline"
    yield from (r"\end{tabular}", r"\end{table}")


def _latex_text(node: SyntaxTreeNode) -> str:
    parts = (part.content for part in node.walk() if part.type in ("text", "code_inline"))
    return "".join(_LATEX_ESCAPES.get(character, character) for character in "".join(parts))
