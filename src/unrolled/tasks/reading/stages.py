"""The stages that fetch data and bring it into one form."""

from collections.abc import Iterator
from pathlib import Path

from unrolled.data.catalog import catalog_overrides
from unrolled.data.tokenizer import fault_of_language
from unrolled.declaration import Entry, Feature, Some, StageKind
from unrolled.settings.data import Source
from unrolled.settings.loading import Problem, Where, check_name
from unrolled.settings.study import Study
from unrolled.tasks.kind import task_kind, teachable_kinds

_ASSIGNMENTS = "splits/{study}/{name}.json"
# Among the sources, since DVC needs a folder that a study has even if it has no task.
HELD_OUT = "_held_out"


def _prepare_arguments(at: Entry[Study]) -> dict[str, object]:
    file = Path(at.fill(_ASSIGNMENTS))
    return {"kind": at.item.kind, "settings": at.item.data, "assignments_file": file}


def bad_language(where: Where, source: Source) -> Iterator[Problem]:
    """Not a check of the settings themselves, since a saved model with such a name must open."""
    if fault := fault_of_language(source.language):
        yield (*where, "language"), fault


def _references(study: Study) -> Iterator[Problem]:
    for name, corpus in study.corpora.items():
        for text in corpus.text:
            yield from check_name(("corpora", name, "text"), text.source, study.sources)
            yield from bad_language(("corpora", name, "text"), text)
    for name, task in study.tasks.items():
        yield from check_name(("tasks", name, "data", "source"), task.data.source, study.sources)
        yield from bad_language(("tasks", name, "data"), task.data)
        if task.data.silver and not task_kind(task.kind).teachable:
            problem = f"is only for {', '.join(teachable_kinds())}. Remove it."
            yield ("tasks", name, "data", "silver"), problem


FEATURE = Feature(
    name="data",
    summary="Fetching and tokenizing. These go first, so that bad input stops a run early.",
    sections=Study,
    references=_references,
    stages=[
        StageKind(
            name="fetch",
            summary="Download a data set of the catalog, or take it from the mirror.",
            function="data.fetch:fetch_dataset",
            section="datasets",
            keys=(),
            inputs={"entry_folder": "data/catalog/{name}"},
            output="data/raw/{study}/{name}",
            arguments=lambda at: {},
            priority=3,
            downloads=True,
        ),
        StageKind(
            name="copy",
            summary="Copy your own file or folder into the study.",
            function="data.fetch:copy_files",
            section="files",
            copies=True,
            inputs={"path": "{item}"},
            output="data/raw/{study}/{name}",
            arguments=lambda at: {},
            priority=3,
        ),
        StageKind(
            name="tokenize",
            summary="Turn raw text into a corpus of word ids, without any task's dev and test.",
            function="data.tokenize_corpus:tokenize_corpus",
            version=2,
            corrected="invisible characters split no word, and abbreviations end no sentence",
            section="corpora",
            inputs={
                "raw": Some("data/raw/{study}", lambda at: [t.source for t in at.item.text]),
                "held_out": Some(
                    "data/raw/{study}", lambda at: [f"{HELD_OUT}/{t}" for t in at.study.tasks]
                ),
            },
            output="data/prepared/{study}/corpora/{name}",
            overrides=lambda at: [catalog_overrides(at.study, text) for text in at.item.text],
            tried_without=("held_out",),  # those lists may not be made yet
            workers=lambda at: at.item.workers,
            priority=3,
        ),
        StageKind(
            name="prepare",
            summary="Read, split and check a task's labelled files.",
            function="tasks.reading.prepare:prepare_task",
            version=3,
            corrected="copies stay in one split, spans keep their ends, and files are read anew",
            section="tasks",
            keys=("tasks.{name}.kind", "tasks.{name}.data"),
            inputs={"raw": "data/raw/{study}/{item.data.source}"},
            output="data/prepared/{study}/tasks/{name}",
            assignments=_ASSIGNMENTS,
            arguments=_prepare_arguments,
            tried_without=("assignments_file",),  # a trial decides nothing for good
            overrides=lambda at: catalog_overrides(at.study, at.item.data),
            priority=3,
        ),
        StageKind(
            name="hold_out",
            summary="List a task's dev and test text, which no corpus may keep.",
            function="tasks.reading.prepare:list_held_out",
            section="tasks",
            keys=(),
            inputs={"data_folder": "data/prepared/{study}/tasks/{name}"},
            output=f"data/raw/{{study}}/{HELD_OUT}/{{name}}",
            arguments=lambda at: {},
            priority=3,
        ),
    ],
)
