"""Teachers and students beside the other systems: score, size and speed."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, median

from matplotlib.ticker import EngFormatter, LogLocator

from unrolled.reporting.figures import colours_of, embedded, grid
from unrolled.reporting.markdown import bullets, paragraph, percent, pipe_table
from unrolled.reporting.stages import PRETRAINED, ROLES, SCRATCH, STUDENT, TEACHER, RunRole
from unrolled.reporting.summary import Seconds, Table, compared, named
from unrolled.reporting.tables import cell
from unrolled.scoring.results import SPEED, Results, RunDetails
from unrolled.storage import read_json, visible_files
from unrolled.tasks.kind import task_kind

_METHOD = (
    "Size counts the embedding, and a transformer's published weights. Speed is on one core, from "
    "words to labels, on the first 4,000 words of test."
)
_ASKING = (
    "The student hands its most doubtful text to the teacher, up to that share of test's words. "
    "The speeds in the figure are worked out from the two models' own. An export is faster."
)


def roles_of(runs: Sequence[RunRole], task: str) -> dict[str, str]:
    ordered = sorted(runs, key=lambda run: ROLES.index(run.role))
    return {run.system: run.role for run in ordered if run.task == task}


def side_by_side(
    tables: list[Table], runs: Sequence[RunRole], seconds: Seconds, out: Path
) -> list[str]:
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
    rows, speeds = [], dict[str, float]()
    for system, role in roles.items():
        alike = [run for run in runs if run.system == system]
        scores = [cell(table, system) for table in tables]
        if spent := [s for run in alike if (s := seconds[run.stage].get(SPEED))]:
            speeds[system] = 1e6 / median(spent)
        speed = f"{float(f'{speeds[system]:.2g}'):,.0f}" if spent else ""
        size = max(_bytes(run.folder) for run in alike)
        rows.append([named(system), role, *scores, f"{size / 1e6:,.1f}", speed])
    return [
        *(f"### {whole.task}: teacher and student", ""),
        *pipe_table([*header, "MB", "words a second"], rows, text_columns=2),
        *(line for t in tables for line in paragraph(student_verdict(t, roles, len(tables) > 1))),
        *bullets([*_raw_text(whole, roles), _METHOD]),
        *_recased(tables),
        *_asking(tables, roles, speeds, out),
    ]


def _recased(tables: list[Table]) -> list[str]:
    rows = []
    for table, system, runs in _of_students(tables, "recased"):
        cases = runs[0]["recased"]
        scores = [f"{fmean(run['recased'][case] for run in runs):.1f}" for case in cases]
        rows.append(
            [system, percent(table.fraction), f"{table.mean(system, table.lead):.1f}", *scores]
        )
    if not rows:
        return []
    heading = f"### {table.task}: test {table.metric} with the text in another case"
    return [heading, "", *pipe_table(["system", "labels", "as written", *cases], rows)]


def _of_students(tables: list[Table], key: str) -> Iterator[tuple[Table, str, list[RunDetails]]]:
    for table in tables:
        for system, runs in table.details.items():
            if all(key in run for run in runs):
                yield table, system, runs


def score_by_share(table: Table, student: str) -> dict[float, float]:
    """Its mean test score with each share of the words handed to its teacher, from none on."""
    runs = [dict(run["asking"]) for run in table.details.get(student, []) if "asking" in run]
    helped = {share: fmean(run[share] for run in runs) for share in runs[0]} if runs else {}
    return {0: table.mean(student, table.lead)} | helped


def _asking(
    tables: list[Table], roles: dict[str, str], speeds: dict[str, float], out: Path
) -> list[str]:
    """A panel for each fraction of the labels."""
    drawn = list({t.fraction: t for t, _, _ in _of_students(tables, "asking")}.values())
    teachers = [system for system in speeds if roles[system] == TEACHER]
    if not (drawn and teachers):
        return []
    (figure, axes), colours, rows = grid(len(drawn), 3, (4.6, 3.6)), colours_of(speeds), []
    for ax, table in zip(axes, drawn, strict=True):
        slow = speeds[next((system for system in teachers if system in table.values), teachers[0])]
        for system in (system for system in speeds if system in table.values):
            curve = score_by_share(table, system)
            rates = [1 / (1 / speeds[system] + share / slow) for share in curve]
            ax.plot(rates, list(curve.values()), "o-", c=colours[system], label=named(system))
            if len(curve) > 1:
                shares = list(map(percent, curve))
                rows.append(
                    [system, percent(table.fraction), *(f"{x:.1f}" for x in curve.values())]
                )
            if len(curve) > 1 and len(ax.texts) == 0:
                for share, place in zip(
                    shares, zip(rates, curve.values(), strict=True), strict=True
                ):
                    ax.annotate(share, place, (4, 4), textcoords="offset points", fontsize="small")
        ax.set(xscale="log", xlabel="words a second", ylabel=" ".join(table.lead))
        ax.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter=EngFormatter(sep=""))
        ax.minorticks_off()
        ax.set_title(f"{percent(table.fraction)} of the labels", fontsize="medium")
        ax.margins(0.12)
        ax.legend(frameon=False, fontsize="small")
    return [
        *(f"### {table.task}: test {table.metric} of a student that asks its teacher", ""),
        *pipe_table(["system", "labels", *shares], rows),
        *bullets([_ASKING]),
        *embedded(figure, out / f"asking-{table.task}.png", "Score against speed"),
    ]


def _bytes(folder: Path) -> int:
    kind = task_kind(read_json(folder / "model.json")["kind"])
    files = [folder / name for name in ("model.json", "weights.safetensors", *kind.files)]
    files = list(filter(Path.exists, files))
    published = Results.load(folder).details.get("published_bytes", 0)
    return published + sum(f.stat().st_size for f in files + visible_files(folder / "embedding"))


def student_verdict(table: Table, roles: dict[str, str], several: bool = False) -> str:
    """The best student against the best of the teachers, and of the systems that had none."""
    students, *rivals = (
        [system for system in table.contenders if roles.get(system, SCRATCH) in wanted]
        for wanted in ([STUDENT], [SCRATCH, PRETRAINED], [TEACHER])
    )
    if not students:
        return ""
    best, others = table.best(students), (table.best(own) for own in rivals if own)
    clauses = [compared(gain, other) for other in others if (gain := table.interval(best, other))]
    opening = f"With {percent(table.fraction)} of the labels" if several else "In test"
    return f"{opening}, {best} is {', and '.join(clauses)}." if clauses else ""


def _raw_text(table: Table, roles: dict[str, str]) -> list[str]:
    return [
        f"{system} also learned from {taught['words']:,} model-labelled words, "
        f"{taught['own']:,} of them the task's training text. Sentences removed from the rest for "
        f"being in dev or test: {taught['removed']:,}."
        + (
            f" Most of that rest was picked by doubt, from {taught['pool']:,} words."
            if "pool" in taught
            else ""
        )
        for system in roles
        if system in table.details and (taught := table.details[system][0].get("taught"))
    ]
