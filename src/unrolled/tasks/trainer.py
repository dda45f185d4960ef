"""One run of a task: its sweep, its choices on dev, and its predictions."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from unrolled.data.dataset import SPLITS
from unrolled.data.passages import in_context
from unrolled.data.task_data import TaskData
from unrolled.embeddings.folders import START
from unrolled.embeddings.interface import Embedder, load_embedding
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.job import CurvePoint, Job
from unrolled.kinds import task_kind
from unrolled.nn.scalar_mix import ScalarMix
from unrolled.settings.tasks import Task
from unrolled.settings.training import Compute
from unrolled.tasks.calibrating import fit_calibration, reliability
from unrolled.tasks.metric import metric_of
from unrolled.tasks.model import TaskNetwork, network_of
from unrolled.tasks.objective import Supervised
from unrolled.tasks.picking import by_chance, by_doubt, fraction_of
from unrolled.tasks.warm_start import warm_start
from unrolled.training.loop import Objective, train


class Fitted(NamedTuple):
    model: TaskNetwork[Any, Any]
    curve: list[CurvePoint]

    def epochs(self) -> float:
        """How long the weights that were kept had trained."""
        key = f"dev_{self.model.task.metric}"
        return max(reversed(self.curve), key=lambda point: point[key])["epoch"]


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

    @cached_property
    def examples(self) -> dict[str, list[Any]]:
        return {split: in_context(self.data.examples(split)) for split in SPLITS}

    def run(
        self, settings: Task, logged: bool
    ) -> tuple[Fitted, dict[str, list[Any]], dict[str, Any]]:
        """The model, its predictions, and what was chosen or learned on the way."""
        fraction, test, trials = self.fraction, self.examples["test"], settings.trials()
        picked = self.picked(settings)
        labelled = [self.examples["train"][index] for index in picked]
        dev = self.dev(settings.shrink_dev)
        name, live = f"{self.data.about['fold']}-{fraction:g}", logged and len(trials) == 1
        scores: list[float] = []
        for index, change in enumerate(trials):
            tried = self.suited(settings.changed(change))
            fitted = self.fit(f"{name}-{index}", tried, labelled, dev, live)
            fitted.model.tune(labelled, dev)
            found = fitted.model.predict(dev)
            scores.append(metric_of(settings.kind, dev, settings.metric).score(found))
            if index == np.argmax(scores):
                kept, predictions = fitted, {"dev": found}
        if len(dev) < len(self.examples["dev"]):  # to be reported, now that the choices are made
            predictions["dev"] = kept.model.predict(self.examples["dev"])
        for point in kept.curve if logged and not live else ():
            self.job.log(point)
        epochs, calibration = kept.epochs(), None
        if getattr(settings, "calibrate", False):
            found = kept.model.predict_with_confidence(dev)
            calibration = fit_calibration(settings.kind, dev, found)
        if settings.refit:
            labelled = labelled + self.dev(shrunk=True)
            again = kept.model.task.changed({"training": {"epochs": epochs, "patience": None}})
            refitted = self.fit(f"{name}-refit", again, labelled, [], False).model
            refitted.tune_like(kept.model)
            kept = kept._replace(model=refitted)

        details = {"examples": len(labelled), "epochs": epochs, "shape": kept.model.shape()}
        if calibration:
            kept.model.calibration, found = calibration, kept.model.predict_with_confidence(test)
            predictions["test"] = [predicted for predicted, _ in found]
            details |= reliability(settings.kind, test, found, calibration)
        else:
            predictions["test"] = kept.model.predict(test)
        mixes = (part for part in kept.model.modules() if isinstance(part, ScalarMix))
        details["mixes"] = [mix.scalars.softmax(0).tolist() for mix in mixes]
        if len(dev) < len(self.examples["dev"]):
            details["dev_examples"] = len(dev)
        if settings.picking == "suggested":
            details["picked"] = picked
        if len(trials) > 1:
            details["sweep"] = list(zip(trials, scores, strict=True))
        kind = task_kind(settings.kind)
        details |= kind.analysis(labelled, test, predictions["test"], settings.metric)
        return kept, predictions, details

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

    def created(self, settings: Task, embedding: Embedder, met: list[Any]) -> TaskNetwork[Any, Any]:
        return network_of(settings.kind).create(settings, embedding, self.data, met)

    def suited(self, settings: Task) -> Task:
        """A hundredth of the labels gets ten times the epochs, and as many evaluations."""
        training, factor = settings.training, self.amount**-0.5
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
