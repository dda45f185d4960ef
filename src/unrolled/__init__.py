"""A reproducible pipeline for recurrent NLP.

The names here are the whole Python API (docs/python.md). The modules below are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from unrolled.errors import UserError

if TYPE_CHECKING:
    from unrolled.api.embeddings import BiLM, Embedding, WordVectors
    from unrolled.api.language import LanguageModel, Likelihood
    from unrolled.api.loading import load
    from unrolled.api.tasks import (
        Classifier,
        MultilabelClassifier,
        Span,
        Tagger,
        TaskModel,
        Translator,
        Verdict,
    )

__all__ = [
    "BiLM",
    "Classifier",
    "Embedding",
    "LanguageModel",
    "Likelihood",
    "MultilabelClassifier",
    "Span",
    "Tagger",
    "TaskModel",
    "Translator",
    "UserError",
    "Verdict",
    "WordVectors",
    "load",
]
_HOMES = {"load": "loading", "LanguageModel": "language", "Likelihood": "language"}
_HOMES |= dict.fromkeys(["BiLM", "Embedding", "WordVectors"], "embeddings")
_HOMES |= dict.fromkeys(
    ["Classifier", "MultilabelClassifier", "Span", "Tagger", "TaskModel", "Translator", "Verdict"],
    "tasks",
)


def __getattr__(name: str) -> Any:
    """Each name is imported at its first use, because most of them need torch."""
    if name not in _HOMES:
        raise AttributeError(f"module 'unrolled' has no attribute '{name}'")
    return getattr(import_module(f"unrolled.api.{_HOMES[name]}"), name)
