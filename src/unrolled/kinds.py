"""The tables of everything that can be added: a line each. See docs/extending.md.

What a line names is imported at its first use, so that a command pays only for what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unrolled.embeddings.kind import EmbeddingKind
    from unrolled.tasks.kind import TaskKind

TASKS = (  # folders of tasks/. Where several kinds recognise a file, the first has it.
    "tagging",
    "labelling",
    "translation",
    "classification",
    "entailment",
    "answering",
    "roles",
    "coreference",
    "spans",
    "multilabel",
)
EMBEDDINGS = (  # folders of embeddings/
    "word2vec",
    "bilm",
    "transformer",
    "pieces",
    "stack",
)
FEATURES = (  # modules that declare stages, in the order of the report
    "data.stages",
    "embeddings.stages",
    *(f"embeddings.{name}.spec" for name in EMBEDDINGS),
    "tasks.stages",
    "teaching.stages",
    "annotating.stages",
    "language.stages",
    "probes.stages",
    "tasks.translation.stages",
    "gradients.stages",
    "reporting.stages",  # after all results, which it reads
    "export.stages",
)


def imported(name: str) -> Any:
    """What a name such as ``data.fetch:copy_files`` stands for."""
    module, _, member = name.partition(":")
    return getattr(import_module(f"unrolled.{module}"), member)


def task_kind(name: str) -> "TaskKind":
    return imported(f"tasks.{name}.spec:KIND")


def teachable_kinds() -> tuple[str, ...]:
    return tuple(name for name in TASKS if task_kind(name).teachable)


def embedding_kind(name: str) -> "EmbeddingKind":
    return imported(f"embeddings.{name}.spec:KIND")
