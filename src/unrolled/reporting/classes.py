"""A classifier's scores by class, and its commonest confusions."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from unrolled.reporting.chosen import Chosen
from unrolled.reporting.markdown import bullets, escape, pipe_table
from unrolled.reporting.summary import named

_SHOWN = 10


def class_scores(task: str, chosen: Chosen | None) -> list[str]:
    if not chosen or not (rows := list(class_rows(task, chosen))):
        return []
    columns = ["gold", "precision", "recall", "f1"]
    worst = [[escape(row["class"]), *(str(row[key]) for key in columns)] for row in rows[:_SHOWN]]
    pairs = [[*map(escape, pair), str(n)] for pair, n in islice(chosen.confusions(), _SHOWN)]
    more = f" These are the weakest {_SHOWN} of {len(rows)}, which are all in classes.csv."
    note = f"From the one run of {named(chosen.model.system)} that is in best/."
    return [
        *(f"### {task}: test scores by class", ""),
        *pipe_table(["class", *columns], worst),
        *(pipe_table(["gold", "taken for", "times"], pairs, text_columns=2) if pairs else []),
        *bullets([note + more * (len(rows) > _SHOWN)]),
    ]


def class_rows(task: str, chosen: Chosen) -> Iterator[dict[str, Any]]:
    for label, counts in chosen.by_label.items() if not chosen.kind.tokenized else ():
        scores = {key: round(getattr(counts, key), 1) for key in ("precision", "recall", "f1")}
        yield (
            {"task": task, "system": chosen.model.system, "class": label}
            | counts._asdict()
            | scores
        )
