"""What a run ends with: each task's verdict, and where its model and the report are."""

import textwrap
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from unrolled.pipeline.graph import Graph


def model_folders(graph: Graph) -> dict[Path, int]:
    """Each with a number that changes when the folder is replaced."""
    found = (path for parent in (graph.best, graph.exports) for path in sorted(parent.glob("*")))
    shown = (path for path in found if path.is_dir() and not path.name.startswith("."))
    return {path: path.stat().st_ctime_ns for path in shown}


def closing_lines(graph: Graph, reported: bool, before: dict[Path, int], width: int) -> list[str]:
    """A run that did not reach the report names only the models that it wrote."""
    lines = []
    if reported and (tables := graph.report / "tables.md").exists():
        for heading, advice in verdicts(tables.read_text("utf-8"))[: len(graph.study.tasks)]:
            wrapped = textwrap.wrap(
                advice, width - 2, break_long_words=False, break_on_hyphens=False
            )
            lines += [heading, *(f"  {line}" for line in wrapped), ""]
    for path, changed in model_folders(graph).items():
        if reported or before.get(path) != changed:
            lines.append(f"Model:  {path}" if path.parent == graph.best else f"Export: {path}")
    if reported:
        lines.append(f"Report: {graph.report / 'report.html'}")
    return lines


def verdicts(tables: str) -> list[tuple[str, str]]:
    """The opening's headings, `## ANSWER: title`, each with its first paragraph, as plain text."""
    found = []
    blocks = SyntaxTreeNode(MarkdownIt().enable("table").parse(tables)).children
    for heading, below in pairwise(blocks):
        if heading.tag == "h2":
            if ": " not in _plain(heading) or below.type != "paragraph":
                break
            found.append((_plain(heading), _plain(below)))
    return found


def _plain(block: SyntaxTreeNode) -> str:
    leaves = (node for node in block.walk() if not node.children)
    return "".join(" " if node.type == "softbreak" else node.content for node in leaves)
