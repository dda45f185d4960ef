"""The fine-tuning stage: one task, embedding and seed, over its folds and fractions."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from unrolled.data.dataset import SPLITS
from unrolled.data.task_data import TaskData
from unrolled.embeddings.folders import START, parts_of
from unrolled.embeddings.interface import load_embedding
from unrolled.job import CurvePoint, Job
from unrolled.kinds import task_kind
from unrolled.nn.scalar_mix import ScalarMix
from unrolled.settings.tasks import Task
from unrolled.settings.training import Compute
from unrolled.tasks.evaluation import Scoresheet
from unrolled.tasks.metric import metric_of
from unrolled.tasks.model import TaskNetwork, network_of
from unrolled.tasks.objective import Supervised
from unrolled.tasks.warm_start import warm_start
from unrolled.training.device import claim_device
from unrolled.training.loop import train


def finetune(
    job: Job,
    task: str,
    system: str,
    seed: int,
    data_folder: Path,
    embedding_folder: Path,
    settings: Task,
    compute: Compute,
) -> None:
    """The model and the curve that are kept are the first fold's, with the most labels."""
    sheet = Scoresheet(job.output, task, settings.metric, seed)
    runs = sheet.results.details.setdefault("runs", [])
    with claim_device(compute, seed) as device:
        for data in TaskData(data_folder).folds():
            examples = {split: data.examples(split) for split in SPLITS}
            trainer = Trainer(job, data, examples, embedding_folder, compute, device, seed)
            for fraction in sorted(set(settings.fractions), reverse=True):
                fitted, predictions, details = trainer.run(settings, fraction, logged=not runs)
                if not runs:
                    fitted.model.save(job.output)
                    sheet.results.curve.extend(fitted.curve)
                sheet.add(data, system, predictions, fraction)
                runs.append({"fold": data.about["fold"], "fraction": fraction, **details})
    if parts := parts_of(embedding_folder):
        sheet.results.notes.append(f"{system} stacks {' and '.join(parts)}.")
    if (embedding_folder / START).exists():
        sheet.results.notes.append(f"{system} starts from a saved model, and keeps its network.")
    if settings.refit:
        sheet.results.notes.append(f"{system} was refitted on train plus dev after scoring dev.")
    sheet.save()


def fraction_of(examples: list[Any], fraction: float, seed: int) -> list[Any]:
    """The same for every embedding, and part of every larger fraction of the seed."""
    order = np.random.default_rng(seed).permutation(len(examples))
    return [examples[i] for i in np.sort(order[: max(1, round(fraction * len(examples)))])]


class Fitted(NamedTuple):
    model: TaskNetwork[Any, Any]
    curve: list[CurvePoint]

    def epochs(self) -> float:
        """How long the weights that were kept had trained."""
        key = f"dev_{self.model.task.metric}"
        return max(reversed(self.curve), key=lambda point: point[key])["epoch"]


@dataclass
class Trainer:
    """Trains on one fold. Test labels are read only once every choice has been made."""

    job: Job
    data: TaskData
    examples: dict[str, list[Any]]
    embedding: Path
    compute: Compute
    device: torch.device
    seed: int

    def run(
        self, settings: Task, fraction: float, logged: bool
    ) -> tuple[Fitted, dict[str, list[Any]], dict[str, Any]]:
        """The model, its predictions, and what was chosen or learned on the way."""
        labelled = fraction_of(self.examples["train"], fraction, self.seed)
        dev, test, trials = self.examples["dev"], self.examples["test"], settings.trials()
        name, live = f"{self.data.about['fold']}-{fraction:g}", logged and len(trials) == 1
        scores: list[float] = []
        for index, change in enumerate(trials):
            tried = _lengthened(settings.changed(change), fraction)
            fitted = self._fit(f"{name}-{index}", tried, labelled, dev, live)
            found = fitted.model.predict(dev)
            scores.append(metric_of(settings.kind, dev, settings.metric).score(found))
            if index == np.argmax(scores):
                kept, predictions = fitted, {"dev": found}
        for point in kept.curve if logged and not live else ():
            self.job.log(point)
        epochs = kept.epochs()
        if settings.refit:
            labelled = labelled + fraction_of(dev, fraction, self.seed)
            again = kept.model.task.changed({"training": {"epochs": epochs, "patience": None}})
            kept = kept._replace(model=self._fit(f"{name}-refit", again, labelled, [], False).model)
        predictions["test"] = kept.model.predict(test)

        details = {"examples": len(labelled), "epochs": epochs, "shape": kept.model.shape()}
        mixes = (part for part in kept.model.modules() if isinstance(part, ScalarMix))
        details["mixes"] = [mix.scalars.softmax(0).tolist() for mix in mixes]
        if len(trials) > 1:
            details["sweep"] = list(zip(trials, scores, strict=True))
        kind = task_kind(settings.kind)
        details |= kind.analysis(labelled, test, predictions["test"], settings.metric)
        return kept, predictions, details

    def _fit(
        self, name: str, settings: Task, labelled: list[Any], dev: list[Any], live: bool
    ) -> Fitted:
        embedding = load_embedding(self.embedding, settings.model.unfreeze)
        torch.manual_seed(self.seed)
        if (self.embedding / START).exists():
            model = warm_start(self.embedding, settings, embedding, labelled)
        else:
            model = network_of(settings.kind).create(settings, embedding, self.data, labelled)
        model.to(self.device)
        # All the text, so that every fold, fraction and task that has it finds the same layers.
        examples = (example for split in SPLITS for example in self.examples[split])
        text = [words for example in examples for words in model.sentences(example)]
        embedding.precompute(text, self.job.cache or self.job.scratch)
        log = self.job.log if live else lambda point: None
        job = replace(self.job, scratch=self.job.scratch / name, log=log)
        objective = Supervised(model, labelled, dev, self.seed)
        return Fitted(model, train(model, objective, settings.training, self.compute, job))


def _lengthened(settings: Task, fraction: float) -> Task:
    """A hundredth of the labels gets ten times the epochs, and as many evaluations."""
    training, factor = settings.training, fraction**-0.5
    longer = {"epochs": training.epochs * factor}
    longer["evaluations_per_epoch"] = training.evaluations_per_epoch / factor
    return settings.changed({"training": longer})
