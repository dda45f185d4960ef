"""The stages of teaching, and the checks that keep it honest."""

from collections.abc import Iterator
from dataclasses import replace

from unrolled.data.catalog import catalog_overrides
from unrolled.declaration import WORDS_SCREENED, Entry, Feature, Some, StageKind
from unrolled.settings.data import TaskSource
from unrolled.settings.loading import Problem, check_name
from unrolled.tasks.kind import task_kind, teachable_kinds
from unrolled.tasks.reading.stages import bad_language
from unrolled.tasks.stages import DATA, DATA_AND_EMBEDDING, FINETUNE, run_arguments, task_versions
from unrolled.tasks.translation.sentences import target_language
from unrolled.tasks.translation.settings import ParallelData
from unrolled.teaching.settings import BackTranslated, Student, TeachingSections

_TEXT = "data/prepared/{study}/unlabelled/{item.text}"
_TEACHERS = Some("results/{study}/variants", lambda at: at.item.teachers)


def _references(study: TeachingSections) -> Iterator[Problem]:
    kinds = {name: task_kind(task.kind) for name, task in study.tasks.items()}
    teachable = [name for name, kind in kinds.items() if kind.teachable]
    translated = [name for name, kind in kinds.items() if kind.back_translates]
    untaught = f"only these kinds can be taught: {', '.join(teachable_kinds())}. Name one."
    for name, raw in study.unlabelled.items():
        if raw.task in study.tasks and raw.task not in (*teachable, *translated):
            yield ("unlabelled", name, "task"), untaught
        yield from check_name(("unlabelled", name, "task"), raw.task, study.tasks)
        for text in raw.text:
            yield from check_name(("unlabelled", name, "text"), text.source, study.sources)
            yield from bad_language(("unlabelled", name, "text"), text)
    for where, run in study.named_runs().items():
        if isinstance(run, Student | BackTranslated):
            texts = [key for key, raw in study.unlabelled.items() if raw.task == run.task]
            yield from check_name((*where, "text"), run.text, texts)
    for name, run in study.back_translated.items():
        if run.seeds:
            yield ("back_translated", name, "seeds"), "is not for these. Give each `seed` an entry."
        if run.task in study.tasks and run.task not in translated:
            yield ("back_translated", name, "task"), "is no translation task. Name one."
    for name, student in study.students.items():
        if student.task in translated:
            yield ("students", name, "task"), f"{untaught} Or see `back_translated`."
        known = [key for key, variant in study.variants.items() if variant.task == student.task]
        for teacher in student.teachers:
            yield from check_name(("students", name, "teachers"), teacher, known)


def _conflicts(study: TeachingSections) -> Iterator[Problem]:
    for name, raw in study.unlabelled.items():
        task = study.tasks[raw.task]
        kind = task_kind(task.kind)
        if raw.variations and (kind.tokenized or kind.back_translates):
            problem = "is only for classification. Remove it."
            yield ("unlabelled", name, "variations"), problem
    for name, student in study.students.items():
        for teacher in student.teachers:
            if problem := _unfit(study, student, teacher):
                yield ("students", name, "teachers"), f"'{teacher}' {problem}"


def _unfit(study: TeachingSections, student: Student, name: str) -> str:
    """A teacher must have seen exactly the labels that its student has."""
    teacher = study.variants[name]
    own, theirs = study.varied(student), study.varied(teacher)
    if missing := set(own.fractions) - set(theirs.fractions):
        return f"is not trained on {min(missing):g} of the labels. Add that to its `fractions`."
    if teacher.every_seed != student.every_seed and min(own.fractions) < 1:
        return "has another seed, so its fraction holds other labels. Give both one seed."
    if own.picking != theirs.picking and min(own.fractions) < 1:
        return "has another `picking`, so its fraction holds other labels. Give both the same."
    if own.picking == "suggested" and name != student.teachers[0]:
        return "suggests other labels than the first teacher. Keep one teacher."
    is_few = own.data.max_examples or getattr(own.data, "per_class", None)
    is_part = min(own.fractions) < 1 or own.data.folds or is_few
    if is_part and study.starts_warm(teacher.embedding) and teacher.embedding != student.embedding:
        return "starts from a saved model, whose labels its student lacks. Start it afresh."
    if theirs.refit:
        return "is refitted on dev, where its student is scored. Drop its `refit`."
    if own.shrink_dev and not theirs.shrink_dev and min(own.fractions) < 1:
        return "picks its weights on more dev labels than its student has. Set its `shrink_dev`."
    panel = (study.varied(study.variants[one]) for one in student.teachers)
    for key in ("max_width", "flat"):
        if getattr(own.model, key, None) != getattr(theirs.model, key, None):
            return f"has another `{key}` than its student. Give both the same."
    schemes = {getattr(task.model, "scheme", "") for task in panel}
    if len(schemes) > 1:
        return "has another `scheme` than a fellow teacher. Give all the same."
    return ""


def _language(data: TaskSource) -> str:
    """Of a task's raw text."""
    return target_language(data) if isinstance(data, ParallelData) else str(data.language)


def _picks(at: Entry[TeachingSections]) -> bool:
    """Whether a first student may pick the text. Only then do its settings count in labelling."""
    raw = at.study.unlabelled[at.item.text]
    return bool(raw.words) and raw.picking == "doubted"


def _reverse_arguments(at: Entry[TeachingSections]) -> dict[str, object]:
    """It has the same labels as the run that it serves, and otherwise the task's own settings."""
    labels = {"fractions", "picking", "shrink_dev"}
    change = {key: value for key, value in at.item.change.items() if key in labels}
    settings = at.study.tasks[at.item.task].changed(change | {"sweep": {}})
    return {"settings": settings, "seed": at.item.seed, "beam": at.item.beam}


FEATURE = Feature(
    name="teaching",
    summary="Models label or back-translate raw text, and others learn from it.",
    sections=TeachingSections,
    references=_references,
    conflicts=_conflicts,
    stages=[
        StageKind(
            name="gather_text",
            summary="Choose raw text for a task, split as its labels are, without dev and test.",
            function="teaching.raw_text:gather_text",
            version=5,
            corrected="it loses both sides of a held-out pair, is split as the labels are, "
            "and has a sample for a teacher",
            section="unlabelled",
            keys=("unlabelled.{name}", "tasks.{item.task}.data"),
            inputs={
                "raw": Some("data/raw/{study}", lambda at: [t.source for t in at.item.text]),
                "data_folder": DATA,
            },
            output="data/prepared/{study}/unlabelled/{name}",
            arguments=lambda at: {
                "settings": at.item,
                "language": _language(at.study.tasks[at.item.task].data),
            },
            overrides=lambda at: [catalog_overrides(at.study, text) for text in at.item.text],
            priority=3,
        ),
        StageKind(
            name="label_text",
            summary="Have a student's teachers label the raw text.",
            function="teaching.label:label_text",
            version=2,
            corrected="teachers label what a first student doubts",
            section="students",
            keys=("students.{name}", "tasks.{item.task}", "unlabelled.{item.text}"),
            inputs={
                "data_folder": DATA,
                "text_folder": _TEXT,
                "teacher_folders": _TEACHERS,
                "embedding_folder": Some(
                    "results/{study}/embeddings",
                    lambda at: at.item.embedding if _picks(at) else None,
                ),
            },
            output="results/{study}/labelled/{name}",
            arguments=lambda at: {
                "fractions": sorted(set(at.study.varied(at.item).fractions)),
                "vectors": at.item.vector_weight > 0,
                "seeds": at.item.every_seed,
                "student": at.study.varied(at.item) if _picks(at) else None,
            },
            compute="device",
            shards=lambda at: at.item.shards,
            priority=1,
        ),
        replace(
            FINETUNE,
            name="teach",
            summary="Train and score a student, on true labels and on its teachers'.",
            function="teaching.student:teach",
            version=3,
            corrected=f"{WORDS_SCREENED}, and a student also learns from recased text",
            section="students",
            keys=("tasks.{item.task}", "students.{name}"),
            inputs={
                **DATA_AND_EMBEDDING,
                "text_folder": _TEXT,
                "labels_folder": "results/{study}/labelled/{name}",
                "teacher_folders": _TEACHERS,
            },
            output="results/{study}/students/{name}",
            arguments=lambda at: run_arguments(at) | at.item.teaching(),
            priority=1,
        ),
        StageKind(
            name="back_translate",
            summary="Train a translator the other way round, and have it translate the raw text.",
            function="teaching.back_translation:back_translate",
            version=2,
            corrected=WORDS_SCREENED,
            task_versions=task_versions,
            section="back_translated",
            keys=("tasks.{item.task}", "back_translated.{name}"),
            inputs={
                "data_folder": DATA,
                "embedding_folder": "results/{study}/embeddings/random",
                "text_folder": _TEXT,
            },
            output="results/{study}/synthetic/{name}",
            arguments=_reverse_arguments,
            compute="training",
            priority=1,
        ),
        replace(
            FINETUNE,
            name="finetune_back_translated",
            summary="Train and score a translator, on true pairs and on back-translated ones.",
            function="teaching.back_translation:finetune_back_translated",
            section="back_translated",
            keys=("tasks.{item.task}", "back_translated.{name}"),
            inputs={**DATA_AND_EMBEDDING, "pairs_folder": "results/{study}/synthetic/{name}"},
            output="results/{study}/back_translated/{name}",
            arguments=lambda at: run_arguments(at) | {"gold_share": at.item.gold_share},
            priority=1,
        ),
    ],
)
