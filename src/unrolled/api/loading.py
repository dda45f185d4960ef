"""From a model's folder to the class that suits it."""

from pathlib import Path
from typing import TYPE_CHECKING

from unrolled.kinds import EMBEDDINGS, TASKS
from unrolled.saved.folders import LANGUAGE_MODELS, Location, model_kind

if TYPE_CHECKING:
    from unrolled.api.embeddings import Embedding
    from unrolled.api.language import LanguageModel
    from unrolled.api.tasks import TaskModel


def load(
    path: Location, *, device: str = "cpu", cores: int = 1
) -> "TaskModel | Embedding | LanguageModel":
    """Open any model folder or export.

    ``device`` is torch's name for one; language models and exports use the CPU. ``cores`` are for
    an export.
    """
    kind = model_kind(Path(path), (*TASKS, *EMBEDDINGS, *LANGUAGE_MODELS), exports=True)
    if kind in LANGUAGE_MODELS:
        from unrolled.api.language import LanguageModel

        return LanguageModel(path)
    if kind in EMBEDDINGS:
        from unrolled.api.embeddings import BiLM, Embedding, WordVectors

        return {"bilm": BiLM, "word2vec": WordVectors}.get(kind, Embedding)(path, device=device)
    from unrolled.api.tasks import Classifier, MultilabelClassifier, Tagger, TaskModel, Translator

    suited = (
        own for own in (Tagger, Classifier, MultilabelClassifier, Translator) if kind in own._KINDS
    )
    return next(suited, TaskModel)(path, device=device, cores=cores)
