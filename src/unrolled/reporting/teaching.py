"""Teachers and students beside the other systems: score, size and speed."""

from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from unrolled.data.dataset import visible_files
from unrolled.reporting.markdown import bullets, paragraph, percent, pipe_table
from unrolled.reporting.summary import Table
from unrolled.reporting.tables import cell
from unrolled.reporting.verdicts import compared, named
from unrolled.scoring.results import SPEED, Results
from unrolled.storage import read_json
from unrolled.tasks.kind import task_kind


class Run(NamedTuple):
    task: str
    system: str
    role: str
    folder: Path
    stage: str


ROLES = ("from scratch", "pretrained", "teacher", "student", "back-translated")
SCRATCH, OWN, TEACHER, STUDENT, BACK_TRANSLATED = ROLES
_METHOD = (
    "Size counts the embedding, and a transformer's published weights. Speed is on one core, from "
    "words to labels, on the first 4,000 words of test."
)


def roles_of(runs: list[Run], task: str) -> dict[str, str]:
    ordered = sorted(runs, key=lambda run: ROLES.index(run.role))
    return {run.system: run.role for run in ordered if run.task == task}


def side_by_side(tables: list[Table], runs: list[Run], records: dict[str, Any]) -> list[str]:
    """``tables`` are one task's, from the most labels to the fewest."""
    tables = [table for table in reversed(tables) if table.trained]
    own = [run for run in runs if tables and run.task == tables[0].task]
    if not any(run.role == STUDENT for run in own):
        return []
    whole = tables[-1]
    roles = roles_of(own, whole.task)
    header = ["system", "what it is"]
    header += [
        f"test {whole.metric}" + f", {percent(t.fraction)}" * (len(tables) > 1) for t in tables
    ]
    rows = []
    for system, role in roles.items():
        alike = [run for run in own if run.system == system]
        scores = [cell(t, system, t.lead) if system in t.values else "" for t in tables]
        spent = [s for run in alike if (s := records[run.stage].get("core_seconds", {}).get(SPEED))]
        speed = f"{float(f'{1e6 / median(spent):.2g}'):,.0f}" if spent else ""
        size = max(_bytes(run.folder) for run in alike)
        rows.append([named(system), role, *scores, f"{size / 1e6:,.1f}", speed])
    return [
        *(f"### {whole.task}: teacher and student", ""),
        *pipe_table([*header, "MB", "words a second"], rows, text_columns=2),
        *(line for t in tables for line in paragraph(student_verdict(t, roles, len(tables) > 1))),
        *bullets([*_raw_text(whole, roles), _METHOD]),
    ]


def _bytes(folder: Path) -> int:
    kind = task_kind(read_json(folder / "model.json")["kind"])
    files = [folder / name for name in ("model.json", "weights.safetensors", *kind.files)]
    published: int = Results.load(folder).details.get("published_bytes", 0)
    return published + sum(f.stat().st_size for f in files + visible_files(folder / "embedding"))


def student_verdict(table: Table, roles: dict[str, str], several: bool = False) -> str:
    """The best student against the best of the teachers, and of the systems that had none."""
    students, *rivals = (
        [system for system in table.own if roles.get(system, SCRATCH) in wanted]
        for wanted in ([STUDENT], [SCRATCH, OWN], [TEACHER])
    )
    if not students:
        return ""
    best, others = table.best(students), (table.best(systems) for systems in rivals if systems)
    found = [compared(gain, other) for other in others if (gain := table.interval(best, other))]
    opening = f"With {percent(table.fraction)} of the labels, " * several
    return f"{opening or 'In test, '}{best} is {', and '.join(found)}." if found else ""


def _raw_text(table: Table, roles: dict[str, str]) -> list[str]:
    return [
        f"{system} also learned from {taught['words']:,} model-labelled words, "
        f"{taught['own']:,} of them the task's training text. Sentences removed from the rest for "
        f"being in dev or test: {taught['removed']:,}."
        for system in roles
        if system in table.details and (taught := table.details[system][0].get("taught"))
    ]
