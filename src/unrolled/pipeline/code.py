"""The source files that made a stage's result, found by following its imports."""

from functools import cache

from unrolled.export.sources import PACKAGE, imported_by, source_file
from unrolled.kinds import EMBEDDINGS, FORMATS, TASKS
from unrolled.pipeline.digests import digest

# These word messages and draw progress. A change to them changes no result.
_WITHOUT_EFFECT = {"errors", "settings.loading", "training.progress"}
_BY_NAME = {  # what a module loads through the tables, with no import to show for it
    "tasks.task_data": [f"tasks.{name}.spec" for name in TASKS],
    "tasks.reading.prepare": [f"tasks.{name}.spec" for name in TASKS]
    + [place.rpartition(".")[0] for kind, _, place in FORMATS if kind != "text"],
    "data.readers.text": [place.rpartition(".")[0] for kind, _, place in FORMATS if kind == "text"],
    "tasks.model": [f"tasks.{name}.model" for name in TASKS],
    "embeddings.interface": [f"embeddings.{name}.model" for name in EMBEDDINGS],
}


@cache
def code_digests(function: str) -> dict[str, str | None]:
    """By paths that start from the package."""
    modules = imported_by(function.partition(":")[0], _BY_NAME, _WITHOUT_EFFECT)
    files = set(map(source_file, modules))
    pages = {file.with_suffix(".html") for file in files}  # a module's template
    files |= {page for page in pages if (PACKAGE / page).is_file()}
    return {file.as_posix(): digest(PACKAGE / file) for file in sorted(files)}
