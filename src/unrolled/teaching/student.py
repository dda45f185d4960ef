"""The stage that teaches a student (Hinton et al. 2015)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, count, islice
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from unrolled.data.batching import Batch, shuffled_batches
from unrolled.data.examples import Example, Worded
from unrolled.data.tags import tag_set
from unrolled.declaration import Job
from unrolled.errors import UserError
from unrolled.runtime.decoders import Tags
from unrolled.scoring.results import TaughtWords, run_key
from unrolled.settings.tasks import Task
from unrolled.storage import read_json
from unrolled.tasks.finetune import Parts, finetune
from unrolled.tasks.model import TaskNetwork
from unrolled.tasks.sizes import Sizes, of_student
from unrolled.tasks.trainer import Run, Supervised, Trainer
from unrolled.tasks.word_network import WordNetwork
from unrolled.teaching.raw_text import RawText
from unrolled.training.gradient import Objective


def in_scheme(probabilities: Tensor, given: list[str], wanted: list[str]) -> Tensor:
    """A teacher's (words, given tags) in its student's scheme. Both have one set of types.

    A span goes on as often as the next word is inside one, whether or not it began here.
    """
    if given == wanted:
        return probabilities
    columns, found = dict(zip(given, probabilities.float().T, strict=True)), []
    for tag in wanted:
        if tag == "O":
            found.append(columns[tag])
            continue
        place, label = tag[0], tag[1:]
        if len(given) > len(wanted):
            found.append(columns[tag] + columns[{"B": "S", "I": "E"}[place] + label])
            continue
        begins, inside = columns["B" + label], columns["I" + label]
        goes_on = (F.pad(inside[1:], (0, 1)) / (begins + inside).clamp(min=1e-9)).clamp(max=1)
        reaches = begins if place in "BS" else inside
        found.append(reaches * (goes_on if place in "BI" else 1 - goes_on))
    return torch.stack(found, 1)


@dataclass
class Distillation:
    """What the teachers left, and how it is weighed."""

    text: RawText
    labels_folder: Path
    gold_share: float
    vector_weight: float


def teach(
    job: Job,
    text_folder: Path,
    labels_folder: Path,
    gold_share: float,
    vector_weight: float,
    parts: Parts = "folds",
    **run: Any,
) -> None:
    """``run`` is what fine-tuning takes."""
    distillation = Distillation(RawText(text_folder), labels_folder, gold_share, vector_weight)
    finetune(job, **run, parts=parts, trainer=partial(StudentTrainer, distillation=distillation))


@dataclass
class StudentTrainer(Trainer):
    distillation: Distillation
    has_final: ClassVar[bool] = False  # that one needs a teacher of all the labels too

    @cached_property
    def unlabelled(self) -> list[Worded]:
        text = self.distillation.text
        found = [example for chunk in text.chunks for example in text.examples(chunk, self.data)]
        if not found:
            raise UserError("All the raw text is also in dev or test. Add some under `unlabelled`.")
        return found

    @property
    def _folder(self) -> Path:
        folder = self.distillation.labels_folder
        if self.job.output.name.startswith("seed"):  # of a further seed, which has its own labels
            folder /= self.job.output.name
        return folder / run_key(self.fraction, self.data.about["fold"])

    def picked(self, settings: Task) -> list[int]:
        return read_json(self._folder / "tags.json").get("picked") or super().picked(settings)

    def suited(self, settings: Task) -> Task:
        """There is as much raw text, however few the labels."""
        return settings

    def sizes(self, kind: str, labelled: list[Example]) -> Sizes:
        """A fold's student trains half as long as the final one, so its score errs low."""
        found = of_student(sum(len(one.words) for one in self.unlabelled))
        is_fold = "of_folds" in self.data.about
        return found._replace(epochs=max(3, found.epochs // 2)) if is_fold else found

    def objective(
        self, model: TaskNetwork, labelled: list[Example], dev: list[Example]
    ) -> tuple[nn.Module, Objective]:
        assert isinstance(model, WordNetwork)
        folder = self._folder
        tags = read_json(folder / "tags.json")["tags"]
        schemes = ("bio", "bioes") if isinstance(model.decoder(), Tags) else ()
        if tags not in (model.tags, *(tag_set(model.labels, one) for one in schemes)):
            raise UserError(
                "The student has other labels than its teacher. Start neither from a saved model, "
                "and drop `refit` where dev has labels that train lacks."
            )
        names = self.distillation.text.chunks
        chunks = [load_file(folder / f"{name}.safetensors") for name in names]
        rows = {key: torch.cat([c[key] for c in chunks if c]) for key in max(chunks, key=len)}
        rows["chances"] = in_scheme(rows["chances"], tags, model.tags)
        gold = Supervised(model, labelled, dev, self.seed)
        taught = Distilling(model, gold, self.unlabelled, rows, self.distillation)
        return taught.to(self.device), taught

    def run(self, settings: Task, logged: bool) -> Run:
        run = super().run(settings, logged)
        about, words = self.distillation.text.about, sum(len(one.words) for one in self.unlabelled)
        taught = TaughtWords(words=words, own=words - about["words"], removed=about["removed"])
        run.details["taught"] = taught
        return run


class Distilling(nn.Module):
    """Batches with true labels, among batches with the teachers' probabilities.

    The layer that turns the student's vectors into the teachers' is not part of the student.
    """

    def __init__(
        self,
        student: WordNetwork,
        gold: Supervised,
        examples: Sequence[Worded],
        rows: dict[str, Tensor],
        distillation: Distillation,
    ) -> None:
        super().__init__()
        self.student, self.gold, self.distillation = student, gold, distillation
        self.examples, self.rows, self.evaluate = examples, rows, gold.evaluate
        self.lengths = list(map(student.length, examples))
        self.starts = list(accumulate(map(student.row_count, examples), initial=0))
        if distillation.vector_weight:
            self.bridge = nn.Linear(student.vector_width, rows["vectors"].shape[1])

    def batches(self, epoch: int) -> list[tuple[bool, Batch]]:
        """Each with whether it is gold."""
        seed, share = self.gold.seed, self.distillation.gold_share
        tokens = self.student.task.training.batch_tokens
        taught = shuffled_batches(self.lengths, tokens, seed, epoch)
        wanted = round(len(taught) * share / (1 - share))
        first, skipped = divmod(epoch * wanted, len(self.gold.batches(0)))
        gold = (batch for turn in count(first) for batch in self.gold.batches(turn))
        both = [(True, batch) for batch in islice(gold, skipped, skipped + wanted)]
        both += [(False, batch) for batch in taught]
        order = np.random.default_rng([seed, epoch]).permutation(len(both))
        return [both[index] for index in order]

    def loss(self, batch: tuple[bool, Batch], carried: object) -> tuple[Tensor, None]:
        is_gold, chosen = batch
        if is_gold:
            return self.gold.loss(chosen, carried)
        scores, vectors = self.student.rows([self.examples[index] for index in chosen])
        places = np.concatenate([np.arange(*self.starts[i : i + 2]) for i in chosen])
        wanted = {key: rows[torch.from_numpy(places)].to(scores) for key, rows in self.rows.items()}
        loss = self.student.soft_loss(scores, wanted["chances"])
        if weight := self.distillation.vector_weight:
            cosines = F.cosine_similarity(self.bridge(vectors).float(), wanted["vectors"])
            loss = loss + weight * (1 - cosines).mean()
        return loss, None
