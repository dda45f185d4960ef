"""The training labels that are worth a second look."""

from pathlib import Path

from unrolled.reporting.markdown import bullets, escape, pipe_table
from unrolled.reporting.tracked import tracked
from unrolled.storage import read_json

_SHOWN, _LONGEST = 5, 100


def section(folders: list[Path], out: Path) -> list[str]:
    lines = []
    for folder in folders:
        audit, name = read_json(folder / "audit.json"), escape((folder / "suspects.csv").as_posix())
        rows = [
            [_cell(row[k]) for k in ("text", "given", "model")]
            for row in audit["suspects"][:_SHOWN]
        ]
        phrases = [
            [_cell(one["phrase"]), _cell(", ".join(f"{k} {n}" for k, n in one["labels"].items()))]
            for one in audit["phrases"][:_SHOWN]
        ]
        note = (
            f"In {audit['folds']} folds, models that had not seen them would label "
            f"{audit['disputed']:,} of the {audit['examples']:,} training examples otherwise. "
            f"Often the model is the one that is wrong. {name} has the first "
            f"{len(audit['suspects']):,}, each with its number in the prepared train.jsonl."
        )
        lines += tracked([f"## Labels to check: {audit['task']}", ""])
        lines += pipe_table(["text", "given", "model"], rows, text_columns=3) if rows else []
        lines += tracked(bullets([note]))
        if phrases:
            lines += ["These are labelled in more than one way, which may be right:", ""]
            lines += pipe_table(["phrase", "labels"], phrases, text_columns=2)
    return lines


def _cell(text: str) -> str:
    return escape(text[:_LONGEST] + "…" * (len(text) > _LONGEST))
