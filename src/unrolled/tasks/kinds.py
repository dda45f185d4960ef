"""The model for each kind of task."""

from typing import Any

from unrolled.tasks.answering import Reader
from unrolled.tasks.classifier import Classifier
from unrolled.tasks.coreference import Coreferrer
from unrolled.tasks.entailment import ESIM
from unrolled.tasks.labeller import Labeller
from unrolled.tasks.model import TaskModel
from unrolled.tasks.roles import RoleTagger
from unrolled.tasks.tagger import Tagger
from unrolled.tasks.translation.translator import Translator

MODELS: dict[str, type[TaskModel[Any, Any]]] = {
    "tagging": Tagger,
    "labelling": Labeller,
    "translation": Translator,
    "classification": Classifier,
    "entailment": ESIM,
    "answering": Reader,
    "roles": RoleTagger,
    "coreference": Coreferrer,
}
