"""A few test predictions of a task's best model, in parts that the page can highlight."""

import random
from typing import NamedTuple

from unrolled.reporting.verdicts import subject
from unrolled.scoring.best import Model
from unrolled.storage import read_json, read_jsonl
from unrolled.tasks.comparison import Line
from unrolled.tasks.kind import task_kind


class Examples(NamedTuple):
    task: str
    system: str
    total: int
    mistaken: int
    wrong: list[list[Line]]
    right: list[list[Line]]


def examples(task: str, model: Model, count: int) -> Examples:
    """Drawn at random, so that they are no better than the rest."""
    kind = task_kind(read_json(model.folder / "model.json")["kind"])
    rows = [row for path in model.predictions() for row in read_jsonl(path)]
    random.Random(0).shuffle(rows)
    wrong, right = [], []
    for lines in map(kind.compared, rows):
        marks = {part.mark for _, parts in lines for part in parts}
        if "wrong" in marks:
            wrong.append(lines)
        elif "right" in marks or not kind.tokenized:
            right.append([line for line in lines if line[0] != "gold"])
    return Examples(
        task, subject(model.system), len(rows), len(wrong), wrong[:count], right[: count // 2]
    )
