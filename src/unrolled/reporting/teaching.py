"""Teachers and students beside the other systems: score, size and speed."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median

from unrolled.reporting.markdown import bullets, paragraph, percent, pipe_table
from unrolled.reporting.stages import PRETRAINED, ROLES, SCRATCH, STUDENT, TEACHER, RunRole
from unrolled.reporting.summary import Seconds, Table, compared, named
from unrolled.reporting.tables import cell
from unrolled.scoring.results import SPEED, Results
from unrolled.storage import read_json, visible_files
from unrolled.tasks.kind import task_kind

_METHOD = (
    "Size counts the embedding, and a transformer's published weights. Speed is on one core, from "
    "words to labels, on the first 4,000 words of test."
)


def roles_of(runs: Sequence[RunRole], task: str) -> dict[str, str]:
    ordered = sorted(runs, key=lambda run: ROLES.index(run.role))
    return {run.system: run.role for run in ordered if run.task == task}


def side_by_side(tables: list[Table], runs: Sequence[RunRole], seconds: Seconds) -> list[str]:
    """``tables`` are one task's, from the most labels to the fewest."""
    tables = [table for table in reversed(tables) if table.trained]
    runs = [run for run in runs if tables and run.task == tables[0].task]
    if not any(run.role == STUDENT for run in runs):
        return []
    whole = tables[-1]
    roles = roles_of(runs, whole.task)
    header = ["system", "what it is"]
    shares = [f", {percent(table.fraction)}" for table in tables] if len(tables) > 1 else [""]
    header += [f"test {whole.metric}{share}" for share in shares]
    rows = []
    for system, role in roles.items():
        alike = [run for run in runs if run.system == system]
        scores = [cell(table, system) for table in tables]
        spent = [s for run in alike if (s := seconds[run.stage].get(SPEED))]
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
    published = Results.load(folder).details.get("published_bytes", 0)
    return published + sum(f.stat().st_size for f in files + visible_files(folder / "embedding"))


def student_verdict(table: Table, roles: dict[str, str], several: bool = False) -> str:
    """The best student against the best of the teachers, and of the systems that had none."""
    students, *rivals = (
        [system for system in table.ours if roles.get(system, SCRATCH) in wanted]
        for wanted in ([STUDENT], [SCRATCH, PRETRAINED], [TEACHER])
    )
    if not students:
        return ""
    best, others = table.best(students), (table.best(systems) for systems in rivals if systems)
    clauses = [compared(gain, other) for other in others if (gain := table.interval(best, other))]
    opening = f"With {percent(table.fraction)} of the labels" if several else "In test"
    return f"{opening}, {best} is {', and '.join(clauses)}." if clauses else ""


def _raw_text(table: Table, roles: dict[str, str]) -> list[str]:
    return [
        f"{system} also learned from {taught['words']:,} model-labelled words, "
        f"{taught['own']:,} of them the task's training text. Sentences removed from the rest for "
        f"being in dev or test: {taught['removed']:,}."
        for system in roles
        if system in table.details and (taught := table.details[system][0].get("taught"))
    ]
