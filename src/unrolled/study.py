"""A study: one whole parameter file, with the sections and the checks of every feature."""

from collections.abc import Iterator
from functools import reduce
from operator import attrgetter, or_
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, create_model

from unrolled.declaration import GRID, Feature
from unrolled.kinds import FEATURES, TASKS, imported
from unrolled.settings.base import Name
from unrolled.settings.loading import Problem, load_yaml, refuse
from unrolled.settings.study import RANDOM, Study
from unrolled.tasks.kind import task_kind

if TYPE_CHECKING:
    from unrolled.export.stages import ExportSections
    from unrolled.reporting.keeping import KeepingSections

    class _Sections(KeepingSections, ExportSections):
        """The sections of a whole study that the pipeline reads by name."""


FEATURE_LIST: list[Feature[Any]] = [imported(f"{module}:FEATURE") for module in FEATURES]
STAGE_KINDS = [kind for feature in FEATURE_LIST for kind in feature.stages]
_RESULTS = [kind for kind in STAGE_KINDS if kind.output.startswith("results/")]
# The sections whose names are Snakemake's targets.
NAMED = list(dict.fromkeys(kind.section for kind in _RESULTS if kind.section not in ("", GRID)))
# Words that already mean something as a target or as a row of the tables.
_RESERVED = (
    *("all", "fetch", "tokenize", "pretrain", "finetune", "register", "report", "model"),
    *(RANDOM, "analogy", "similarity", "language_model"),
    *(system for name in TASKS for system in task_kind(name).baseline_systems),
)


def _whole_study() -> "type[_Sections]":
    parts = dict.fromkeys(feature.sections for feature in reversed(FEATURE_LIST))
    bases = tuple(p for p in parts if not any(q is not p and issubclass(q, p) for q in parts))
    any_task: Any = reduce(or_, (task_kind(name).settings for name in TASKS))
    tasks = dict[Name, Annotated[any_task, Field(discriminator="kind")]]
    whole: type[_Sections] = create_model("Study", __base__=bases, tasks=(tasks, {}))
    made = (kind for kind in STAGE_KINDS if kind.output == "results/{study}/embeddings/{name}")
    whole.embedding_sections = tuple(kind.section for kind in made)
    return whole


WholeStudy = _whole_study()


def load_study(path: Path) -> "_Sections":
    """Read and check a parameter file, or raise an error that lists all its faults by line."""
    study = load_yaml(path, WholeStudy)
    unknown = (problem for feature in FEATURE_LIST for problem in feature.references(study))
    refuse(path, [*unknown, *_repeated_names(study)])
    refuse(path, [problem for feature in FEATURE_LIST for problem in feature.conflicts(study)])
    return study


def _repeated_names(study: Study) -> Iterator[Problem]:
    for taken, sections in ((list[str](), ["datasets", "files"]), (list(_RESERVED), NAMED)):
        for section in sections:
            for name in attrgetter(section)(study):
                if name in taken:
                    where = (*section.split("."), name)
                    yield where, f"the name '{name}' is taken. Choose another."
                taken.append(name)
