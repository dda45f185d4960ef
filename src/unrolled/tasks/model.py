"""What every task's model provides, and how its folder is saved and loaded."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import torch
from pydantic import ValidationError
from torch import Tensor, nn

from unrolled.data import examples
from unrolled.data.batching import map_batches
from unrolled.data.passages import filled, in_context
from unrolled.data.privacy import FEWEST_TEXTS, MARK
from unrolled.embeddings.interface import Embedder, load_embedding
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.errors import InputError
from unrolled.kinds import imported
from unrolled.runtime.answers import Request
from unrolled.runtime.responder import Responder
from unrolled.saved.folders import read_description, read_weights, save_model
from unrolled.scoring.confidence import Calibration
from unrolled.scoring.results import Shape
from unrolled.settings.tasks import Task
from unrolled.tasks.kind import task_kind
from unrolled.tasks.task_data import TaskData

Example = TypeVar("Example", bound=examples.Example)
Prediction = TypeVar("Prediction")
_PRETRAINED = ".pretrained."  # saved apart, as a model folder of its own
_NEAR = 20_000  # words that are batched together where a document's layers have to be held


class TaskNetwork(nn.Module, Responder, Generic[Example, Prediction]):
    prediction_tokens: ClassVar[int] = 2048  # in a batch

    def __init__(self, settings: Task, embedding: Embedder) -> None:
        super().__init__()
        self.task = settings
        self.embedding = embedding
        self.calibration = Calibration()

    @classmethod
    def create(cls, settings: Any, embedding: Embedder, data: TaskData, train: list[Any]) -> Self:
        """An untrained model, with vocabularies from the examples that it will train on."""
        raise NotImplementedError

    @classmethod
    def read_parts(cls, settings: Any, embedding: Embedder, folder: Path) -> Self:
        """An untrained model, with the vocabularies that :meth:`write_parts` left."""
        raise NotImplementedError

    def grown(self, settings: Any, embedding: Embedder, train: list[Any]) -> Self:
        """An untrained model with this one's vocabularies first, and then any new entries."""
        raise NotImplementedError

    def write_parts(self, folder: Path) -> None:
        raise NotImplementedError

    def sentences(self, example: Example) -> list[list[str]]:
        """What the pretrained embedding reads."""
        return example.sentences

    def precompute(self, examples: Iterable[Example], cache: LayerCache) -> None:
        self.embedding.precompute([words for e in examples for words in self.sentences(e)], cache)

    def pieces(self, example: Example) -> list[Example]:
        """What a long example is cut into for training."""
        return [example]

    def length(self, example: Example) -> int:
        """For batching."""
        return max(map(len, self.sentences(example)), default=0)

    def loss(self, batch: list[Example]) -> Tensor:
        """The mean over tokens, or over whatever else is labelled."""
        raise NotImplementedError

    def predict_batch(self, batch: list[Example], quick: bool) -> list[Prediction]:
        raise NotImplementedError

    def assess(self, batch: list[Example]) -> tuple[Tensor, list[Prediction]]:
        """For dev during training: the loss, and quick predictions."""
        return self.loss(batch), self.predict_batch(batch, quick=True)

    def tune(self, train: list[Example], dev: list[Example]) -> None:
        """After training: fit whatever turns scores into predictions."""

    def tune_like(self, other: Self) -> None:
        """Take over what :meth:`tune` found for another, when no dev is left."""

    def shape(self) -> Shape:
        """What the report may say about the model's size."""
        return {}

    @torch.no_grad()
    def predict(self, examples: Sequence[Example], quick: bool = False) -> list[Prediction]:
        """``quick`` allows a cheaper search, for the scores taken during training."""
        return self.in_batches(lambda batch: self.predict_batch(batch, quick), examples)

    def predict_with_confidence(self, examples: Sequence[Example]) -> list[tuple[Any, Any]]:
        """Each prediction with its probability, or with None if the model gives none."""
        return [(found, None) for found in self.predict(examples)]

    def in_batches(
        self, function: Callable[[list[Example]], Sequence[Any]], examples: Sequence[Example]
    ) -> list[Any]:
        """Its results for batches of about one length, in the examples' own order."""
        parts = [list(examples)]
        if self.embedding.reads_documents:
            parts = list(filled(in_context(examples), self.length, _NEAR))
        return [
            one
            for part in parts
            for one in map_batches(
                function, part, list(map(self.length, part)), self.prediction_tokens
            )
        ]

    @property
    def fields(self) -> tuple[str, ...]:
        return task_kind(self.task.kind).fields

    def request_whole(self, record: dict[str, str], name: str) -> Request:
        return task_kind(self.task.kind).request(record, self.task.data, name)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def own_weights(self) -> dict[str, Tensor]:
        return {k: v for k, v in self.state_dict().items() if _PRETRAINED not in k}

    def save(self, folder: Path) -> None:
        description = {"kind": self.task.kind, "settings": self.task.saved(), MARK: FEWEST_TEXTS}
        if self.calibration != Calibration():
            description["calibration"] = self.calibration._asdict()
        save_model(folder, description, self.own_weights())
        self.embedding.save(folder / "embedding")
        self.write_parts(folder)

    @classmethod
    def load(cls, folder: Path, embedding_folder: Path | None = None) -> Self:
        settings, calibration = read_settings(folder)
        embedding = load_embedding(
            embedding_folder or folder / "embedding", settings.model.unfreeze
        )
        model = cls.read_parts(settings, embedding, folder)
        pretrained = {k: v for k, v in model.state_dict().items() if _PRETRAINED in k}
        weights = read_weights(folder)
        try:
            model.load_state_dict(weights | pretrained)
        except RuntimeError as error:
            problem = "has weights that do not fit its other files, so one is damaged. Restore it."
            raise InputError(folder, None, problem) from error
        model.calibration = calibration
        return model.eval()


def read_settings(folder: Path) -> tuple[Any, Calibration]:
    saved = read_description(folder)
    try:
        settings = task_kind(saved["kind"]).settings.model_validate(saved["settings"])
    except ValidationError as error:
        problem = "has settings that this release does not know. Upgrade unrolled."
        raise InputError(folder / "model.json", None, problem) from error
    return settings, Calibration(**saved.get("calibration", {}))


def network_of(kind: str) -> type[TaskNetwork[Any, Any]]:
    return imported(f"tasks.{kind}.model:{task_kind(kind).network}")
