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
    from unrolled.api.tasks import Classifier, MultilabelClassifier, Tagger, TaskModel, Translator
    from unrolled.runtime.methods import Span, Verdict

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
_HOMES = ("api.loading", "runtime.methods", "api.tasks", "api.language", "api.embeddings")


def __getattr__(name: str) -> Any:
    """Each name is imported at its first use. The modules that need torch are tried last."""
    modules = (import_module(f"unrolled.{home}") for home in _HOMES)
    if name not in __all__:
        raise AttributeError(f"module 'unrolled' has no attribute '{name}'")
    return next(getattr(module, name) for module in modules if hasattr(module, name))
