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
    path: Location, *, device: str = "cpu", cores: int = 1, teacher_share: float | None = None
) -> "TaskModel | Embedding | LanguageModel":
    """Open any model folder or export. To give a type checker the exact class, call that instead.

    Args:
        path: The folder of a task's model, an export, an embedding or a language model.
        device: `"cpu"`, `"cuda"` or `"cuda:N"`. Apple's `"mps"` is refused. Language models and
            exports run only on the CPU.
        cores: How many cores an export uses. Other models follow `torch.set_num_threads`.
        teacher_share: For an export with a teacher: about how much of the text the teacher is asked
            about, from 0 to 1. Left out, it is 0.2. See docs/exporting.md#a-student-that-asks.

    Returns:
        The most specific of the classes that suits the model, such as `Tagger` or `BiLM`.

    Raises:
        UserError: If the folder holds no model, or the device cannot be used.

    Example:
        >>> type(unrolled.load("best/starter/ner")).__name__
        'Tagger'
    """
    kind = model_kind(Path(path), (*TASKS, *EMBEDDINGS, *LANGUAGE_MODELS), exports=True)
    if kind in LANGUAGE_MODELS:
        from unrolled.api.language import LanguageModel

        return LanguageModel(path)
    if kind in EMBEDDINGS:
        from unrolled.api.embeddings import BiLM, Embedding, WordVectors

        return {"bilm": BiLM, "word2vec": WordVectors}.get(kind, Embedding)(path, device=device)
    from unrolled.api.tasks import Classifier, MultilabelClassifier, Tagger, TaskModel, Translator

    classes = (Tagger, Classifier, MultilabelClassifier, Translator)
    suited = (model_class for model_class in classes if kind in model_class._KINDS)
    return next(suited, TaskModel)(path, device=device, cores=cores, teacher_share=teacher_share)
