"""What every task's network provides, and how its folder is saved and loaded."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar, Generic, Self, TypeVar

import numpy as np
import torch
from pydantic import ValidationError
from torch import Tensor, nn

from unrolled.data import limits
from unrolled.data.batching import map_batches
from unrolled.data.passages import filled, in_context
from unrolled.data.privacy import FEWEST_TEXTS, MARK
from unrolled.embeddings.interface import Embedder, load_embedding
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.errors import InputError
from unrolled.kinds import imported
from unrolled.runtime.decoders import AnyDecoder, Floats, Search
from unrolled.runtime.predictor import Calibration
from unrolled.saved.folders import read_description, read_weights, save_model
from unrolled.scoring.results import Shape
from unrolled.settings.tasks import Task
from unrolled.tasks import scope
from unrolled.tasks.kind import task_kind
from unrolled.tasks.metric import E, P
from unrolled.tasks.task_data import TaskData

Result = TypeVar("Result")

_PRETRAINED = ".pretrained."  # saved apart, as a model folder of its own
_PART = re.compile(r"^(transducer|acceptor)\.")  # stored weights are named as the network's own
_NEAR = 20_000  # words that are batched together where a document's layers have to be held


@dataclass
class Unchecked(Generic[E]):
    classes: list[E]  # their names and descriptions, each as an example
    silver: list[E]
    raw: list[E]  # with no labels


class TaskNetwork(nn.Module, Generic[E, P]):
    """It reads examples of type ``E``, and predicts a ``P`` for each.

    A network predicts in one of two ways. It gives :meth:`scores`, which its :meth:`decoder`
    reads. Or it searches for its predictions by itself, in :meth:`predict_batch`.
    """

    prediction_tokens: ClassVar[int] = 2048  # in a batch
    most_characters: ClassVar[int] = limits.TEXT  # of each field of a raw record
    most_words: ClassVar[tuple[int, ...]] = (limits.WORDS,)  # of an example's sentences, in turn

    def __init__(self, settings: Task, embedding: Embedder) -> None:
        super().__init__()
        self.task = settings
        self.embedding = embedding
        self.labels: list[str] = []
        self.calibration = Calibration()
        self.clusters: scope.Clusters | None = None  # of a classifier
        self.least_likeness: float | None = None  # of a text that is in scope

    @classmethod
    def create(cls, settings: Task, embedding: Embedder, data: TaskData, train: list[E]) -> Self:
        """An untrained model, with vocabularies from the examples that it will train on."""
        raise NotImplementedError

    @classmethod
    def read_parts(cls, settings: Task, embedding: Embedder, folder: Path) -> Self:
        """An untrained model, with the vocabularies that :meth:`write_parts` left."""
        raise NotImplementedError

    def grown(self, settings: Task, embedding: Embedder, train: list[E]) -> Self:
        """An untrained model with this one's vocabularies first, and then any new entries."""
        raise NotImplementedError

    def write_parts(self, folder: Path) -> None:
        raise NotImplementedError

    def sentences(self, example: E) -> list[list[str]]:
        """What the pretrained embedding reads."""
        return example.sentences

    def precompute(self, examples: Iterable[E], cache: LayerCache) -> None:
        self.embedding.precompute([words for e in examples for words in self.sentences(e)], cache)

    def pieces(self, example: E) -> list[E]:
        """What a long example is cut into for training."""
        return [example]

    def length(self, example: E) -> int:
        """For batching."""
        return max(map(len, self.sentences(example)), default=0)

    def loss(self, batch: list[E]) -> Tensor:
        """The mean over tokens, or over whatever else is labelled."""
        raise NotImplementedError

    def assess(self, batch: list[E]) -> tuple[Tensor, list[P]]:
        """For dev during training: the loss, and quick predictions."""
        return self.loss(batch), self.predict_batch(batch, quick=True)

    def self_train(
        self, labelled: list[E], unchecked: Unchecked[E], met: list[E], cache: LayerCache
    ) -> None:
        """After training: learn more from what has no checked label, if it has a way to.

        ``met`` are the examples whose layers it has to go on holding.
        """

    def tune(self, train: list[E], dev: list[E]) -> None:
        """After training: fit whatever turns scores into predictions."""

    def tune_like(self, other: Self) -> None:
        """Take over what :meth:`tune` found for another, when no dev is left."""

    def shape(self) -> Shape:
        """What the report may say about the model's size."""
        return {}

    def predict(self, examples: Sequence[E]) -> list[P]:
        return self.decoder().best(examples, self.scores(examples))

    def scores(self, examples: Sequence[E]) -> Floats:
        """(rows, tags). A network that searches has none."""
        return np.zeros((0, 0), np.float32)

    def decoder(self) -> AnyDecoder:
        thorough = partial(self.predict_batch, quick=False)
        return Search(self.labels, partial(self.in_batches, thorough))

    def predict_batch(self, batch: list[E], quick: bool) -> list[P]:
        """``quick`` allows a cheaper search, for the scores taken during training."""
        raise NotImplementedError

    def in_batches(
        self, function: Callable[[list[E]], Sequence[Result]], examples: Sequence[E]
    ) -> list[Result]:
        """Its results for batches of about one length, in the examples' own order."""
        parts, results = [list(examples)], []
        if self.embedding.reads_documents:
            parts = list(filled(in_context(examples), self.length, _NEAR))
        with torch.no_grad():
            for part in parts:
                lengths = list(map(self.length, part))
                results += map_batches(function, part, lengths, self.prediction_tokens)
        return results

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def own_weights(self) -> dict[str, Tensor]:
        """By the names under which they are stored."""
        weights = self.state_dict().items()
        return {_PART.sub("", name): weight for name, weight in weights if _PRETRAINED not in name}

    def save(self, folder: Path) -> None:
        description: dict[str, object] = {
            "kind": self.task.kind,
            "settings": self.task.saved(),
            MARK: FEWEST_TEXTS,
        }
        if self.calibration != Calibration():
            description["calibration"] = self.calibration._asdict()
        if self.clusters:
            description["least_likeness"] = self.least_likeness
        save_model(folder, description, self.own_weights())
        if self.clusters:
            self.clusters.save(folder)
        self.embedding.save(folder / "embedding")
        self.write_parts(folder)

    @classmethod
    def load(cls, folder: Path, embedding_folder: Path | None = None) -> Self:
        settings, calibration = read_settings(folder)
        embedding_folder = embedding_folder or folder / "embedding"
        embedding = load_embedding(embedding_folder, settings.model.unfreeze)
        model = cls.read_parts(settings, embedding, folder)
        state = model.state_dict()
        names = {_PART.sub("", name): name for name in state}
        weights = {names.get(name, name): weight for name, weight in read_weights(folder).items()}
        try:
            model.load_state_dict(weights | {k: v for k, v in state.items() if _PRETRAINED in k})
        except RuntimeError as error:
            problem = "has weights that do not fit its other files, so one is damaged. Restore it."
            raise InputError(folder, None, problem) from error
        model.calibration = calibration
        if "least_likeness" in (about := read_description(folder)):
            model.clusters, model.least_likeness = (
                scope.Clusters.load(folder),
                about["least_likeness"],
            )
        return model.eval()


def read_settings(folder: Path) -> tuple[Task, Calibration]:
    saved = read_description(folder)
    try:
        settings = task_kind(saved["kind"]).settings.model_validate(saved["settings"])
    except ValidationError as error:
        problem = "has settings that this release does not know. Upgrade unrolled."
        raise InputError(folder / "model.json", None, problem) from error
    return settings, Calibration(**saved.get("calibration", {}))


def network_of(kind: str) -> type[TaskNetwork]:
    return imported(f"tasks.{kind}.model:{task_kind(kind).network}")
