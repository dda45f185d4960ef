"""The tables of the Markdown page, as LaTeX that needs no package."""

from collections.abc import Iterator

from markdown_it.tree import SyntaxTreeNode

from unrolled.reporting.markdown import PARSER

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


def latex_tables(page: str) -> str:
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
