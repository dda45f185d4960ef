"""Suggestions that come back from an annotation tool. Only those that a person saw are labels."""

from collections import Counter
from typing import Any

from unrolled.data.examples import SUGGESTED

MARK = "suggested_for"  # a key or a column, which names the tool
# doccano exports every text, seen or not. So each has this label, which the annotator removes.
UNREVIEWED = "UNREVIEWED"
FLAG = " [?]"  # ends a text for doccano, so that this label has a span of its own
FORMULA = ("=", "+", "-", "@", "\t", "\r")  # a cell that starts so is written after an apostrophe


def document_of(record: dict[str, Any]) -> str:
    return SUGGESTED * bool(_tool(record))


def reviewed(record: dict[str, Any], notes: Counter[str]) -> dict[str, Any] | None:
    """Any other record is given back as it is."""
    match _tool(record):
        case "doccano":
            seen = UNREVIEWED not in str([v for key, v in record.items() if key != "text"])
            record = record | {"text": str(record.get("text", "")).removesuffix(FLAG)}
        case "prodigy":
            seen = "answer" in record
        case "label-studio":
            seen = bool(record.get("annotation_id"))
        case "csv":
            record = {key: _as_typed(value) for key, value in record.items()}
            ticked = str(record.get("reviewed", "")).lower() not in ("", "no", "n", "false", "0")
            seen = ticked or record.get("label") != record.get("guess", record.get("label"))
        case _:
            return record
    notes["suggestions dropped for not being reviewed"] += not seen
    return record | {MARK: _tool(record)} if seen else None


def _tool(record: dict[str, Any]) -> Any:
    meta = record.get("meta")
    return record.get(MARK) or (meta.get(MARK) if isinstance(meta, dict) else None)


def _as_typed(cell: Any) -> Any:
    is_guarded = isinstance(cell, str) and cell[:1] == "'" and cell[1:].startswith(FORMULA)
    return cell[1:] if is_guarded else cell
