"""The tables of everything that can be added: a line each. See docs/extending.md.

What a line names is imported at its first use, so that a command pays only for what it needs.
"""

from importlib import import_module
from typing import Any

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
    "tasks.reading.stages",
    *(f"embeddings.{name}.spec" for name in EMBEDDINGS),
    "tasks.transfer.stages",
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
