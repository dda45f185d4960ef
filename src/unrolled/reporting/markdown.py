"""Markdown's building blocks. Each is a list of lines."""

import re
from collections.abc import Iterable

from markdown_it import MarkdownIt

PARSER = MarkdownIt("commonmark", {"html": False}).enable("table")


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
    return re.sub(
        r"([\\`*\[\]<>&|~$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(text.splitlines())
    )
