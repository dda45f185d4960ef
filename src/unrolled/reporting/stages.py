"""The stages that a study ends in, and the checks of its `report` section."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from unrolled.declaration import WHOLE_FILE, Entry, Feature, Some, StageKind
from unrolled.language.stages import LanguageSections
from unrolled.probes.stages import ProbeSections
from unrolled.reporting.keeping import TRAIN_FINAL, KeepingSections, bad_keeps, favourites
from unrolled.reporting.settings import Report
from unrolled.scoring.translations import METRICS
from unrolled.settings.loading import Problem, check_name
from unrolled.settings.study import RANDOM, Study, Variant
from unrolled.tasks.transfer.stages import TransferSections
from unrolled.teaching.settings import BackTranslated, Student

_SECTIONS = {  # by stage. One that is added from outside names its own, as its `report`.
    "audit": "reporting.analysis:audits",
    "measure_jacobians": "reporting.gradients:jacobians",
    "sample": "reporting.language:samples",
    "find_contexts": "reporting.analysis:contexts",
    "probe_translators": "reporting.translation:translators",
}


ROLES = ("from scratch", "pretrained", "teacher", "student", "back-translated")
SCRATCH, PRETRAINED, TEACHER, STUDENT, BACK_TRANSLATED = ROLES


class RunRole(NamedTuple):
    """A run that learns from raw text, or a student's rival."""

    task: str
    system: str
    role: str
    folder: Path
    stage: str


class ReportSections(ProbeSections, LanguageSections, TransferSections, KeepingSections):
    report: Report = Report()
    """What the report shows. See docs/reports.md."""


def _results(at: Entry[ReportSections]) -> list[Path]:
    results = Path("results", at.study.name)
    outputs = (stage.output for stage in at.earlier)
    return [output.relative_to(results) for output in outputs if output.is_relative_to(results)]


def _metrics(study: Study) -> dict[str, str]:
    return {name: task.metric for name, task in study.tasks.items()}


def _pretrained(study: ReportSections) -> dict[str, dict[str, Path]]:
    """By task, the systems that show what an embedding is worth, each with its embedding.

    A variant that also changes the model does so only if it has an embedding's name, or if the
    task has no other.
    """
    systems = {}
    for task in study.tasks:
        runs = [run for run in study.runs() if run.task == task and run.embedding != RANDOM]
        runs = [run for run in runs if not isinstance(run, Student | BackTranslated)]
        runs = [run for run in runs if run.change.get("use_silver", True)]
        plain = [run for run in runs if not run.change or run.system in study.embeddings]
        folder = Path("results", study.name, "embeddings")
        systems[task] = {str(run.system): folder / run.embedding for run in plain or runs}
    return systems


def _pretrained_once(study: ReportSections, task: str) -> list[str]:
    """The systems whose runs all read one embedding of the user's own pretraining."""
    read = defaultdict(set)
    trained_here = {*study.word2vec, *study.bilm, *study.continued, *study.pretrained}
    for run in (run for run in study.runs() if run.task == task):
        if parts := trained_here.intersection(study.parts(run.embedding)):
            read[str(run.system)].add(frozenset(parts))
    return [system for system, parts in read.items() if frozenset.intersection(*parts)]


def _corpora(study: ReportSections, task: str) -> list[Path]:
    """Those that the task's embeddings were pretrained on."""
    parts = {p for run in study.runs() if run.task == task for p in study.parts(run.embedding)}
    names = sorted({s[p].corpus for s in (study.word2vec, study.bilm) for p in parts if p in s})
    return [Path("data/prepared", study.name, "corpora", name) for name in names]


def _beside_students(at: Entry[ReportSections]) -> list[RunRole]:
    students, roles = at.study.students.values(), []
    teachers = {f"finetune_variant@{name}" for run in students for name in run.teachers}
    for stage in at.earlier:
        run = stage.entry.item
        if stage.tags and isinstance(run, Variant) and any(s.task == run.task for s in students):
            role = SCRATCH if run.embedding == RANDOM else PRETRAINED
            role = TEACHER if stage.name in teachers else role
            if not at.study.varied(run).use_silver and role != TEACHER:
                continue  # it is compared with its twin alone
            role = STUDENT if isinstance(run, Student) else role
        elif stage.tags and isinstance(run, BackTranslated):
            role = BACK_TRANSLATED
        else:
            continue
        roles.append(RunRole(run.task, stage.tags["system"], role, stage.output, stage.name))
    return roles


def _without_silver(study: ReportSections) -> dict[str, dict[str, str]]:
    """By task, each system that leaves its silver labels out, with its twin that has them."""
    twins: dict[str, dict[str, str]] = defaultdict(dict)
    runs = [run for run in study.runs() if study.tasks[run.task].data.silver]
    for run, other in permutations(runs, 2):
        own, theirs = study.varied(run), study.varied(other)
        is_alike = (run.task, run.embedding, own.model) == (
            other.task,
            other.embedding,
            theirs.model,
        )
        if is_alike and theirs.use_silver > own.use_silver:
            twins[run.task].setdefault(str(run.system), str(other.system))
    return dict(twins)


def _report_arguments(at: Entry[ReportSections]) -> dict[str, object]:
    study, sections = at.study, defaultdict(list)
    for stage in at.earlier:
        if function := stage.kind.report or _SECTIONS.get(stage.kind.name):
            sections[function].append(stage.output)
    probes = [*study.probes.labels, *study.probes.senses]
    return {
        "study": study.name,
        "metrics": _metrics(study) | dict.fromkeys(probes, "accuracy"),
        "pretrained": _pretrained(study),
        "pretrained_once": {task: _pretrained_once(study, task) for task in study.tasks},
        "corpora": {task: _corpora(study, task) for task in study.tasks},
        "taught": _beside_students(at),
        "own_sections": dict(sections),
        "records": [stage.record for stage in at.earlier if stage.tags],
        "settings": study.report,
        "favourites": favourites(study),
        "without_silver": _without_silver(study),
    }


def _conflicts(study: ReportSections) -> Iterator[Problem]:
    for task, baseline in study.report.baselines.items():
        yield from check_name(("report", "baselines"), task, study.tasks)
        yield from check_name(("report", "baselines", task), baseline, study.systems(task))
    if overview := study.report.overview:
        at = ("report", "overview")
        for task in overview.tasks:
            yield from check_name((*at, "tasks"), task, study.tasks)
        for task in overview.published:
            yield from check_name((*at, "published"), task, overview.tasks)
        if overview.published and not overview.source:
            yield (*at, "published"), "has no `source`. Say where the figures are from."
    if near := study.report.neighbours:
        yield from check_name(("report", "neighbours", "embedding"), near.embedding, study.word2vec)
    translating = [name for name, task in study.tasks.items() if task.metric in METRICS]
    ladders = {task: [*steps, *steps.values()] for task, steps in study.report.ladders.items()}
    for key, named in (("ladders", ladders), ("lengths", study.report.lengths)):
        for task, systems in named.items():
            yield from check_name(("report", key), task, translating)
            for system in dict.fromkeys(systems):
                yield from check_name(("report", key, task), system, study.systems(task))
    yield from _bad_tables(study)


def _bad_tables(study: ReportSections) -> Iterator[Problem]:
    systems = [*study.language_models, *study.adapted, *study.bilm]
    systems += [row for name in study.mixtures for row in study.mixed(name)]
    for name, table in study.report.tables.items():
        where = ("report", "tables", name)
        for key in ("systems", "published"):
            for system in getattr(table, key):
                yield from check_name((*where, key), system, systems)
        if table.mixed_with:
            partners = {system.partition("+")[2] for system in systems} - {""}
            yield from check_name((*where, "mixed_with"), table.mixed_with, sorted(partners))
        if table.published and not table.source:
            yield (*where, "published"), "has no `source`. Say where the figures are from."


FEATURE = Feature(
    name="report",
    summary="What a study ends in: the best model of each task, and the report.",
    sections=ReportSections,
    conflicts=_conflicts,
    references=bad_keeps,
    stages=[
        TRAIN_FINAL,
        StageKind(
            name="register",
            summary="Keep each task's best model, in a folder and in MLflow's registry.",
            function="reporting.register:register_models",
            version=3,
            corrected="a registered model holds no path of this machine, and says what is in scope",
            keys=(WHOLE_FILE,),
            inputs={"result_folders": Some("results/{study}", _results)},
            output="best/{study}",
            needs_runs=True,  # each version in the registry is linked to the run that trained it
            arguments=lambda at: {
                "study": at.study.name,
                "metrics": _metrics(at.study),
                "favourites": favourites(at.study),
            },
        ),
        StageKind(
            name="report",
            summary="Write the tables, the figures and the page.",
            function="reporting.report:write_report",
            version=7,
            corrected="only report.html quotes the data, and it says what is out of scope",
            keys=(WHOLE_FILE,),
            inputs={"result_folders": Some("results/{study}", _results)},
            output="reports/{study}",
            arguments=_report_arguments,
            in_git=True,
            unversioned=("report.html",),
        ),
    ],
)
