"""One run of a task: its sweep, its choices on dev, and its predictions."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import nn

from unrolled.data.dataset import SPLITS
from unrolled.data.passages import in_context
from unrolled.data.splits import complete_splits
from unrolled.declaration import CurvePoint, Job
from unrolled.embeddings.interface import Embedder, load_embedding
from unrolled.embeddings.kind import START, published_bytes
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.nn.scalar_mix import ScalarMix
from unrolled.scoring.confidence import Calibration
from unrolled.scoring.results import RunDetails
from unrolled.settings.base import AUTO
from unrolled.settings.tasks import Task
from unrolled.settings.training import Compute
from unrolled.tasks import sizes
from unrolled.tasks.calibrating import fit_calibration, reliability
from unrolled.tasks.kind import metric_of, task_kind
from unrolled.tasks.model import TaskNetwork, network_of
from unrolled.tasks.objective import Supervised
from unrolled.tasks.picking import by_chance, by_doubt, fraction_of
from unrolled.tasks.sizes import Sizes
from unrolled.tasks.task_data import TaskData
from unrolled.tasks.warm_start import warm_start
from unrolled.training.loop import Objective, train


class Fitted(NamedTuple):
    model: TaskNetwork[Any, Any]
    curve: list[CurvePoint]

    def epochs(self) -> float:
        """How long the weights that were kept had trained."""
        key = f"dev_{self.model.task.metric}"
        return max(reversed(self.curve), key=lambda point: point.get(key, 0))["epoch"]


@dataclass
class Trainer:
    """Trains on a fraction of a fold. Test labels are read only once every choice is made."""

    job: Job
    data: TaskData
    fraction: float
    embedding: Path
    compute: Compute
    device: torch.device
    seed: int
    # With `picking: suggested`, the model of the next smaller fraction and what it was trained on.
    earlier: tuple[Any, list[int]] | None = field(default=None, kw_only=True)
    labelled: list[Any] = field(default_factory=list, init=False)  # what `run` trained on
    has_final: ClassVar[bool] = True  # its stage also trains a model on all the labels

    @cached_property
    def examples(self) -> dict[str, list[Any]]:
        return {split: in_context(self.data.examples(split)) for split in SPLITS}

    def run(self, settings: Task, logged: bool) -> tuple[Fitted, dict[str, list[Any]], RunDetails]:
        """The model, its predictions, and what was chosen or learned on the way."""
        test, trials, picked = self.examples["test"], settings.trials(), self.picked(settings)
        labelled, dev = [self.examples["train"][i] for i in picked], self.dev(settings.shrink_dev)
        if not dev and (len(trials) > 1 or settings.training.patience):  # a choice was asked for
            inner = complete_splits({"train": labelled, "dev": [], "test": []}, ("dev",))
            labelled, dev = inner["train"], inner["dev"]
        name, live = f"{self.data.about['fold']}-{self.fraction:g}", logged and len(trials) == 1
        scores: list[float] = []
        for index, change in enumerate(trials):
            tried = self.suited(settings.changed(change))
            fitted = self.fit(f"{name}-{index}", tried, labelled, dev, live)
            fitted.model.tune(labelled, dev)
            found = fitted.model.predict(dev) if dev else []
            scores.append(metric_of(settings.kind, dev, settings.metric).score(found) if dev else 0)
            if index == np.argmax(scores):
                kept, predictions = fitted, {"dev": found}
        if len(dev) != len(whole := self.examples["dev"]):  # to be reported, now that all is chosen
            predictions["dev"] = kept.model.predict(whole) if whole else []
        for point in kept.curve if logged and not live else ():
            self.job.log(point)
        epochs, calibration = kept.epochs(), None
        if whole and getattr(settings, "calibrate", False):
            found = kept.model.predict_with_confidence(dev)
            calibration = fit_calibration(settings.kind, dev, found)
        if dev and (settings.refit or not whole):
            labelled = labelled + (self.dev(shrunk=True) if whole else dev)
            again = kept.model.task.changed({"training": {"epochs": epochs, "patience": None}})
            refitted = self.fit(f"{name}-refit", again, labelled, [], False).model
            refitted.tune_like(kept.model)
            kept = kept._replace(model=refitted)

        self.labelled = labelled
        details = RunDetails(examples=len(labelled), epochs=epochs, shape=kept.model.shape())
        if calibration:
            kept.model.calibration = calibration
        if test and whole:  # without dev, the folds are scored once they are all trained
            predictions["test"], more = self._tested(kept.model, settings, calibration)
            details |= more
        mixes = (part for part in kept.model.modules() if isinstance(part, ScalarMix))
        details["mixes"] = [mix.scalars.softmax(0).tolist() for mix in mixes]
        if len(dev) < len(whole):
            details["dev_examples"] = len(dev)
        if settings.picking == "suggested":
            details["picked"] = picked
        if len(trials) > 1:
            details["sweep"] = list(zip(trials, scores, strict=True))
        return kept, predictions, details

    def _tested(
        self, model: TaskNetwork[Any, Any], settings: Task, calibration: Calibration | None
    ) -> tuple[list[Any], RunDetails]:
        test, details = self.examples["test"], RunDetails()
        if calibration:
            found = model.predict_with_confidence(test)
            predictions = [predicted for predicted, _ in found]
            details = reliability(settings.kind, test, found, calibration)
        else:
            predictions = model.predict(test)
        return predictions, details | self.analysis(settings, predictions)

    def analysis(self, settings: Task, predictions: list[Any]) -> RunDetails:
        kind = task_kind(settings.kind)
        return kind.analysis(self.labelled, self.examples["test"], predictions, settings.metric)

    def dev(self, shrunk: bool) -> list[Any]:
        whole = self.examples["dev"]
        return fraction_of(whole, self.fraction, self.seed) if shrunk else whole

    def picked(self, settings: Task) -> list[int]:
        """Which training examples have their labels."""
        if self.earlier:
            return by_doubt(self.examples["train"], self.fraction, *self.earlier)
        in_words = settings.picking == "words"
        in_words |= settings.picking == "suggested" and task_kind(settings.kind).tokenized
        return by_chance(self.examples["train"], self.fraction, self.seed, in_words)

    def fit(
        self, name: str, settings: Task, labelled: list[Any], dev: list[Any], live: bool
    ) -> Fitted:
        settings = sizes.sized(settings, self.sizes(settings.kind, labelled), len(dev))
        embedding = load_embedding(self.embedding, settings.model.unfreeze)
        torch.manual_seed(self.seed)
        met = labelled + self.unlabelled
        if is_warm := (self.embedding / START).exists():
            model = warm_start(self.embedding, settings, embedding, met)
        else:
            model = self.created(settings, embedding, met)
        model.to(self.device)
        # All the text, so that every fold, fraction and task that has it finds the same layers.
        examples = chain(*self.examples.values(), self.unlabelled)
        model.precompute(examples, LayerCache.of(self.job, self.compute))
        if not is_warm:
            embedding.calibrate([words for one in labelled for words in model.sentences(one)])
        log = self.job.log if live else lambda point: None
        job = replace(self.job, scratch=self.job.scratch / name, log=log)
        trained, objective = self.objective(model, labelled, dev)
        return Fitted(model, train(trained, objective, settings.training, self.compute, job))

    def sizes(self, kind: str, labelled: list[Any]) -> Sizes:
        words = max(1, sum(len(words) for one in labelled for words in one.sentences))
        rule = sizes.of_teacher if published_bytes(self.embedding) else sizes.of_network
        return rule(kind, words)

    def created(self, settings: Task, embedding: Embedder, met: list[Any]) -> TaskNetwork[Any, Any]:
        return network_of(settings.kind).create(settings, embedding, self.data, met)

    def suited(self, settings: Task) -> Task:
        """A hundredth of the labels gets ten times the epochs, and as many evaluations."""
        training, factor = settings.training, self.amount**-0.5
        if training.epochs == AUTO:  # it follows the labels already
            return settings
        longer = {"epochs": training.epochs * factor}
        longer["evaluations_per_epoch"] = training.evaluations_per_epoch / factor
        return settings.changed({"training": longer})

    @property
    def amount(self) -> float:
        """What it trains on, as a multiple of the whole training set."""
        return self.fraction

    @property
    def unlabelled(self) -> list[Any]:
        """Examples that it trains on besides the labelled ones."""
        return []

    def objective(
        self, model: Any, labelled: list[Any], dev: list[Any]
    ) -> tuple[nn.Module, Objective]:
        """All that is trained, and what for."""
        return model, Supervised(model, labelled, dev, self.seed)
