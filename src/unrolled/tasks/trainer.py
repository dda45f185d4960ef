"""One run of a task: its sweep, its choices on dev, and its predictions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import ClassVar, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from unrolled.data.batching import Batch, shuffled_batches, sorted_batches
from unrolled.data.dataset import CLASSES, OUT_OF_SCOPE, SILVER, SPLITS
from unrolled.data.examples import Example, Worded, labels_of
from unrolled.data.passages import in_context
from unrolled.data.privacy import VARIED
from unrolled.data.splits import complete_splits
from unrolled.declaration import CurvePoint, Job
from unrolled.embeddings.interface import Embedder, load_embedding
from unrolled.embeddings.kind import START, published_bytes
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.errors import UserError
from unrolled.nn.scalar_mix import ScalarMix
from unrolled.runtime.predictor import Calibration, Predictor
from unrolled.scoring.results import RunDetails
from unrolled.settings.base import AUTO
from unrolled.settings.tasks import Task
from unrolled.settings.training import Compute
from unrolled.tasks import scope, sizes
from unrolled.tasks.calibration import Predicted, fit_calibration, reliability
from unrolled.tasks.kind import metric_of, task_kind
from unrolled.tasks.model import TaskNetwork, Unchecked, network_of
from unrolled.tasks.picking import by_chance, by_doubt, fraction_of
from unrolled.tasks.sizes import Sizes
from unrolled.tasks.task_data import SAMPLE, TaskData, raw_examples, unseen_in
from unrolled.tasks.word_network import WordNetwork
from unrolled.training.gradient import Objective
from unrolled.training.loop import train

_RARE = 10  # checked uses of a label
_LAST = {"output", "shortcut", "crf"}  # the layers that give a network's scores
_CLUSTERED = 100_000  # words


class Fitted(NamedTuple):
    model: TaskNetwork
    curve: list[CurvePoint]

    def epochs(self) -> float:
        """How long the weights that were kept had trained."""
        key = f"dev_{self.model.task.metric}"
        return max(reversed(self.curve), key=lambda point: point.get(key, 0))["epoch"]


class Run(NamedTuple):
    trainer: "Trainer"
    fitted: Fitted
    predictions: dict[str, list[object]]  # by split
    details: RunDetails  # what was chosen or learned on the way


class Round(NamedTuple):
    """With `picking: suggested`, the next smaller fraction."""

    predictor: Predictor
    picked: list[int]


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
    earlier: Round | None = field(default=None, kw_only=True)
    text_folder: Path | None = field(default=None, kw_only=True)  # a teacher's or a student's
    labelled: list[Example] = field(default_factory=list, init=False)  # what `run` trained on
    has_final: ClassVar[bool] = True  # its stage also trains a model on all the labels

    @cached_property
    def examples(self) -> dict[str, list[Example]]:
        return {split: in_context(self.data.examples(split)) for split in SPLITS}

    def unchecked(self, settings: Task) -> Unchecked[Example]:
        silver = in_context(self.data.unchecked(SILVER)) if settings.use_silver else []
        raw: list[Example] = [*raw_examples(self.text_folder, SAMPLE, settings.kind)]
        raw += map(task_kind(settings.kind).example, self.data.spare()) if self.text_folder else ()
        return Unchecked(self.data.unchecked(CLASSES), silver, raw)

    def run(self, settings: Task, logged: bool) -> Run:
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
            self.tune(fitted.model, labelled, dev)
            on_dev = fitted.model.predict(dev) if dev else []
            score = metric_of(settings.kind, dev, settings.metric).score(on_dev) if dev else 0
            scores.append(score)
            if index == np.argmax(scores):
                kept, predictions = fitted, {"dev": on_dev}
        if len(dev) != len(whole := self.examples["dev"]):  # to be reported, now that all is chosen
            predictions["dev"] = kept.model.predict(whole) if whole else []
        for point in kept.curve if logged and not live else ():
            self.job.log(point)
        epochs, calibration = kept.epochs(), None
        if whole and getattr(settings, "calibrate", False):
            calibration = fit_calibration(predicted_by(kept.model, dev).judged(settings.kind))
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
        if test and (whole or "of_folds" not in self.data.about):  # or once all folds are trained
            predictions["test"], more = self._tested(kept.model, settings, calibration)
            details |= more
        if task_kind(settings.kind).has_scope:
            details |= self._scoped(kept.model, dev if whole and not settings.refit else [])
        if given := self.data.about.get("unchecked"):
            details["unchecked"] = {
                part: given[part] for part in (SILVER, CLASSES) if part in given
            }
        mixes = (part for part in kept.model.modules() if isinstance(part, ScalarMix))
        details["mixes"] = [mix.scalars.softmax(0).tolist() for mix in mixes]
        if len(dev) < len(whole):
            details["dev_examples"] = len(dev)
        if settings.picking == "suggested":
            details["picked"] = picked
        if len(trials) > 1:
            details["sweep"] = list(zip(trials, scores, strict=True))
        return Run(self, kept, predictions, details)

    def tune(self, model: TaskNetwork, labelled: list[Example], dev: list[Example]) -> None:
        model.tune(labelled, dev)

    def _scoped(self, model: TaskNetwork, dev: list[Example]) -> RunDetails:
        """Gives a classifier its clusters, and its threshold if enough texts are held out."""
        assert isinstance(model, WordNetwork)
        raw = self.unlabelled or self.unchecked(model.task).raw
        met = [*self.labelled, *self.data.unchecked(SILVER), *raw]
        met = list({one.text: one for one in met if one.document != VARIED}.values())
        met = met[:: 1 + sum(map(model.length, met)) // _CLUSTERED]
        unseen, test = unseen_in(self.text_folder, model.task.kind), self.examples["test"]
        held = dev or (unseen if len(unseen) >= scope.ENOUGH else [])
        outside = self.data.unchecked(OUT_OF_SCOPE)
        model.precompute(chain(met, held, test, outside), LayerCache.of(self.job, self.compute))
        model.clusters = scope.Clusters.of(model.vectors(met)) if met else None
        if not (model.clusters and held):
            return {}
        model.least_likeness = (found := self.likenesses(model, held)).threshold()
        return {"scope": found.shares(self.likenesses(model, test))} if test else {}

    def likenesses(self, model: WordNetwork, held_out: Sequence[Example]) -> scope.Likenesses:
        both = (held_out, self.data.unchecked(OUT_OF_SCOPE))
        return scope.Likenesses(*(model.scores_and_likeness(texts)[1] for texts in both))

    def _tested(
        self, model: TaskNetwork, settings: Task, calibration: Calibration | None
    ) -> tuple[list[object], RunDetails]:
        test, details = self.examples["test"], RunDetails()
        if calibration:
            predicted = predicted_by(model, test)
            predictions = [decoded.prediction for decoded in predicted.decoded]
            details = reliability(predicted.judged(settings.kind), calibration)
        else:
            predictions = model.predict(test)
        return predictions, details | self.analysis(model, predictions)

    def analysis(self, model: TaskNetwork, predictions: list[object]) -> RunDetails:
        kind = task_kind(model.task.kind)
        return kind.analysis(self.labelled, self.examples["test"], predictions, model.task.metric)

    def dev(self, shrunk: bool) -> list[Example]:
        whole = self.examples["dev"]
        return fraction_of(whole, self.fraction, self.seed) if shrunk else whole

    def picked(self, settings: Task) -> list[int]:
        """Which training examples have their labels."""
        if self.earlier:
            train = cast(list[Worded], self.examples["train"])
            return by_doubt(train, self.fraction, *self.earlier)
        in_words = settings.picking == "words"
        in_words |= settings.picking == "suggested" and task_kind(settings.kind).tokenized
        return by_chance(self.examples["train"], self.fraction, self.seed, in_words)

    def fit(
        self, name: str, settings: Task, labelled: list[Example], dev: list[Example], live: bool
    ) -> Fitted:
        unchecked, asked = self.unchecked(settings), settings
        first, last = self.curriculum(labelled, unchecked)
        found = self.sizes(settings.kind, last)
        found = found._replace(hidden=self.sizes(settings.kind, first + last).hidden)
        settings = sizes.sized(settings, found, len(dev))
        if self.data.habits:  # the model keeps them, for raw text
            data = settings.data.model_copy(update={"tokenizing": self.data.habits})
            settings = settings.model_copy(update={"data": data})
        embedding = load_embedding(self.embedding, settings.model.unfreeze)
        torch.manual_seed(self.seed)
        met = [*labelled, *unchecked.classes, *unchecked.silver, *self.unlabelled]
        if is_warm := (self.embedding / START).exists():
            model = warm_start(self.embedding, settings, embedding, met)
        else:
            model = self.created(settings, embedding, met)
        model.to(self.device)
        # All the text, so that every fold, fraction and task that has it finds the same layers.
        examples = [*chain(*self.examples.values(), first, last, self.unlabelled)]
        model.precompute(examples, cache := LayerCache.of(self.job, self.compute))
        if not is_warm:
            read = first + last or self.unlabelled
            embedding.calibrate([words for one in read for words in model.sentences(one)])
        if first:
            kept = 1 - (len(labelled) + len(unchecked.classes)) / len(last)
            self._train_first(f"{name}-silver", model, asked, first, kept)
        log = self.job.log if live else lambda point: None
        job = replace(self.job, scratch=self.job.scratch / name, log=log)
        trained, objective = self.objective(model, last, dev)
        curve = train(trained, objective, settings.training, self.compute, job)
        if not is_warm:
            model.self_train(labelled, unchecked, examples, cache)
        return Fitted(model, curve)

    def curriculum(
        self, labelled: list[Example], unchecked: Unchecked[Example]
    ) -> tuple[list[Example], list[Example]]:
        """Silver examples come first, so that checked ones have the last word.

        A label that few checked examples have is given some silver ones then, or it would be lost.
        """
        if not labelled:
            return [], [*unchecked.classes, *unchecked.silver]
        last = [*labelled, *unchecked.classes]
        counts = Counter(label for one in labelled for label in labels_of(one))
        for index in np.random.default_rng(self.seed).permutation(len(unchecked.silver)):
            if any(counts[x] < _RARE for x in labels_of(unchecked.silver[index])):
                last.append(unchecked.silver[index])
                counts.update(labels_of(last[-1]))
        return unchecked.silver, last

    def _train_first(
        self, name: str, model: TaskNetwork, asked: Task, silver: list[Example], kept: float
    ) -> None:
        """The layers that give the scores hold the source's bias, and go back to their start.

        They keep only the share ``kept`` of what they learned.
        """
        weights = model.named_parameters()
        lasts = [(w, w.detach().clone()) for key, w in weights if _LAST & set(key.split("."))]
        final, found = model.task, self.sizes(asked.kind, silver)
        words = max(1, sum(map(model.length, silver)))
        training = sizes.sized(asked, found, 0).training
        epochs = min(training.epochs, max(1, sizes.SILVER_WORDS / words))
        training = training.model_copy(update={"epochs": epochs, "patience": None})
        model.task = final.model_copy(update={"training": training})
        job = replace(self.job, scratch=self.job.scratch / name, log=lambda point: None)
        train(model, Supervised(model, silver, [], self.seed), training, self.compute, job)
        model.task = final
        for weight, start in lasts:
            weight.data.lerp_(start, 1 - kept)

    def sizes(self, kind: str, labelled: list[Example]) -> Sizes:
        words = max(1, sum(len(words) for one in labelled for words in one.sentences))
        rule = sizes.of_teacher if published_bytes(self.embedding) else sizes.of_network
        found = rule(kind, words)
        return found._replace(heads=1) if "of_folds" in self.data.about else found  # for speed

    def created(self, settings: Task, embedding: Embedder, met: list[Example]) -> TaskNetwork:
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
    def unlabelled(self) -> Sequence[Example]:
        """Examples that it trains on besides the labelled ones."""
        return []

    def objective(
        self, model: TaskNetwork, labelled: list[Example], dev: list[Example]
    ) -> tuple[nn.Module, Objective]:
        """All that is trained, and what for."""
        return model, Supervised(model, labelled, dev, self.seed)


def predicted_by(model: TaskNetwork, examples: list[Example]) -> Predicted:
    return Predicted(examples, model.decoder()(examples, model.scores(examples)))


class Supervised:
    """The objective of any task. With no ``dev``, the loop keeps the last weights."""

    def __init__(
        self, model: TaskNetwork, train: list[Example], dev: list[Example], seed: int
    ) -> None:
        self.model, self.dev, self.seed = model, dev, seed
        self.train = [piece for example in train for piece in model.pieces(example)]
        self.lengths = [model.length(example) for example in self.train]
        self.scorer = metric_of(model.task.kind, dev, model.task.metric) if dev else None

    def batches(self, epoch: int) -> list[Batch]:
        tokens = self.model.task.training.batch_tokens
        return shuffled_batches(self.lengths, tokens, self.seed, epoch)

    def loss(self, batch: Batch, carried: object) -> tuple[Tensor, None]:
        return self.model.loss([self.train[index] for index in batch]), None

    def evaluate(self) -> tuple[float, dict[str, float]]:
        if self.scorer is None:
            return 0, {}
        lengths = [self.model.length(example) for example in self.dev]
        total, predicted = 0.0, dict[int, object]()
        for batch in sorted_batches(lengths, self.model.prediction_tokens):
            loss, quick = self.model.assess([self.dev[index] for index in batch])
            total += loss.item() * sum(lengths[index] for index in batch)
            predicted.update(zip(batch.tolist(), quick, strict=True))
        score = self.scorer.score([predicted[index] for index in range(len(self.dev))])
        return score, {"loss": total / sum(lengths), self.model.task.metric: score}


def warm_start(
    folder: Path, settings: Task, embedding: Embedder, train: list[Example]
) -> TaskNetwork:
    """A saved model, grown by any new words and labels. ``folder`` is its embedding's."""
    saved = network_of(settings.kind).load(folder / START, folder)
    if published_bytes(folder) and settings.model.unfreeze != saved.task.model.unfreeze:
        setting = f"unfreeze: {str(saved.task.model.unfreeze).lower()}"
        raise UserError(f"'{folder.name}' reads its transformer with `{setting}`. Set the same.")
    changes = settings.model.model_dump(include=settings.model.shapeless, exclude_unset=True)
    if getattr(saved.task.model, "budget", None):  # new labels must not change its width
        changes |= {"budget": None, "hidden": saved.shape()["hidden"]}
    network = saved.task.model.model_copy(update=changes)
    model = saved.grown(settings.model_copy(update={"model": network}), embedding, train)
    weights = model.own_weights()
    with torch.no_grad():
        for name, old in saved.own_weights().items():
            if name == "crf.weight":  # its last row and column are the sentence's edge
                kept = torch.tensor([*range(len(old) - 1), -1])
                weights[name][kept[:, None], kept] = old
            else:
                weights[name][tuple(map(slice, old.shape))] = old
    return model
