"""The stage that teaches a student (Hinton et al. 2015)."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, count, islice
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from unrolled.data.batching import Batch, shuffled_batches
from unrolled.data.examples import Example, Worded
from unrolled.data.passages import in_context
from unrolled.data.tags import tag_set
from unrolled.declaration import Job
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.errors import UserError
from unrolled.runtime.asking import Asking, Model, doubt_by_share
from unrolled.runtime.decoders import Floats, Tags, in_scheme
from unrolled.scoring.results import RunDetails, TaughtWords, model_of_run, run_key, seed_folder
from unrolled.settings.tasks import Task
from unrolled.storage import read_json
from unrolled.tasks.finetune import Parts, finetune
from unrolled.tasks.kind import metric_of
from unrolled.tasks.model import TaskNetwork, Unchecked, network_of
from unrolled.tasks.sizes import Sizes, of_student
from unrolled.tasks.task_data import TaskData, unseen_in
from unrolled.tasks.trainer import Run, Supervised, Trainer
from unrolled.tasks.word_network import WordNetwork
from unrolled.teaching.raw_text import DOUBTED, POOL, RawText, size_of
from unrolled.training.gradient import Objective

_CASES = {"lower case": str.lower, "capitals": str.upper}
_SHARES = (0.1, 0.2, 0.3, 1)  # of test, on which a student is tried with its teacher's help


@dataclass
class Distillation:
    """What the teachers left, and how it is weighed."""

    text: RawText
    labels_folder: Path
    teacher_folder: Path  # of the first
    gold_share: float
    vector_weight: float = 0
    recased: float = 0


def teach(
    job: Job,
    text_folder: Path,
    labels_folder: Path,
    teacher_folders: list[Path],
    gold_share: float,
    vector_weight: float,
    recased: float,
    parts: Parts = "folds",
    **run: Any,
) -> None:
    """``run`` is what fine-tuning takes."""
    given = (RawText(text_folder), labels_folder, teacher_folders[0])
    distillation = Distillation(*given, gold_share, vector_weight, recased)
    trainer = partial(StudentTrainer, distillation=distillation)
    finetune(job, **run, parts=parts, trainer=trainer, text_folder=text_folder)


def teacher_of(folder: Path, data: TaskData, fraction: float) -> WordNetwork:
    own = model_of_run(folder, fraction, data.about["fold"])
    return cast(WordNetwork, network_of(data.about["kind"]).load(own))


def _in_case(example: Worded, case: Callable[[str], str]) -> Worded:
    own = copy(example)
    own.words = list(map(case, example.words))
    return own


class _Stored(NamedTuple):
    """A teacher that takes its layers from the cache."""

    network: WordNetwork
    cache: LayerCache

    def scores(self, examples: Sequence[Worded]) -> Floats:
        self.network.precompute(in_context(examples), self.cache)
        return self.network.scores(examples)


@dataclass
class StudentTrainer(Trainer):
    distillation: Distillation
    has_final: ClassVar[bool] = False  # that one needs a teacher of all the labels too

    @cached_property
    def text(self) -> RawText:
        text = self.distillation.text
        return text.picked_in(self._folder) if (self._folder / DOUBTED).is_dir() else text

    @cached_property
    def unlabelled(self) -> list[Worded]:
        found = [one for chunk in self.text.chunks for one in self.text.examples(chunk, self.data)]
        if not found:
            raise UserError("All the raw text is also in dev or test. Add some under `unlabelled`.")
        return found

    @property
    def _folder(self) -> Path:
        folder = seed_folder(self.distillation.labels_folder, self._own_seed)
        return folder / run_key(self.fraction, self.data.about["fold"])

    @property
    def _own_seed(self) -> int:
        """As the study gives it. Each of a user's folds adds its number to that."""
        return (
            self.seed - (self.data.about["fold"] if "of_folds" in self.data.about else 0)
        ) % 2**32

    @cached_property
    def teacher(self) -> WordNetwork:
        folder = seed_folder(self.distillation.teacher_folder, self._own_seed)
        return teacher_of(folder, self.data, self.fraction).to(self.device)

    def tune(self, model: TaskNetwork, labelled: list[Example], dev: list[Example]) -> None:
        super().tune(model, labelled, dev)
        if not dev and (unseen := in_context(unseen_in(self.text.folder, model.task.kind))):
            self.teacher.precompute(unseen, LayerCache.of(self.job, self.compute))
            cast(WordNetwork, model).tune_by(self.teacher, unseen)

    def curriculum(
        self, labelled: list[Example], unchecked: Unchecked[Example]
    ) -> tuple[list[Example], list[Example]]:
        """Silver labels reach it only through its teacher."""
        return [], [*labelled, *unchecked.classes]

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
        names = self.text.chunks
        chunks = [load_file(folder / f"{name}.safetensors") for name in names]
        rows = {key: torch.cat([c[key] for c in chunks if c]) for key in max(chunks, key=len)}
        rows["chances"] = torch.from_numpy(in_scheme(rows["chances"].numpy(), tags, model.tags))
        gold = Supervised(model, labelled, dev, self.seed)
        taught = Distilling(model, gold, self.unlabelled, rows, self.distillation)
        return taught.to(self.device), taught

    def run(self, settings: Task, logged: bool) -> Run:
        run = super().run(settings, logged)
        text, words = self.text, sum(len(one.words) for one in self.unlabelled)
        raw = sum(size_of(one) for chunk in text.gathered for one in text.documents(chunk))
        taught = TaughtWords(words=words, own=words - raw, removed=text.about["removed"])
        if text.labels:
            taught["pool"] = RawText(text.folder / POOL).about["words"]
        run.details["taught"] = taught
        return run

    def analysis(self, model: TaskNetwork, predictions: list[object]) -> RunDetails:
        test, decoder = cast(list[Worded], self.examples["test"]), model.decoder()
        score = metric_of(model.task.kind, test, model.task.metric).score
        details = super().analysis(model, predictions)
        details["recased"] = {
            name: round(score(model.predict([_in_case(one, case) for one in test])), 3)
            for name, case in _CASES.items()
        }
        teacher = Model(
            _Stored(self.teacher, LayerCache.of(self.job, self.compute)), self.teacher.decoder()
        )
        student = Model(model, decoder)
        asking = partial(Asking, student, teacher, doubt_by_share(student, test))
        details["asking"] = [
            (share, round(score(decoder.best(test, asking(share).scores(test))), 3))
            for share in _SHARES
        ]
        return details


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
        wanted = round(len(taught) * share / (1 - share)) if self.gold.train else 0
        first, skipped = divmod(epoch * wanted, len(self.gold.batches(0)) if wanted else 1)
        gold = (batch for turn in count(first) for batch in self.gold.batches(turn))
        both = [(True, batch) for batch in islice(gold, skipped, skipped + wanted)]
        both += [(False, batch) for batch in taught]
        order = np.random.default_rng([seed, epoch]).permutation(len(both))
        return [both[index] for index in order]

    def loss(self, batch: tuple[bool, Batch], carried: object) -> tuple[Tensor, None]:
        is_gold, chosen = batch
        if is_gold:
            return self.student.loss(self._recased(self.gold.train, chosen)), None
        scores, vectors = self.student.rows(self._recased(self.examples, chosen))
        places = np.concatenate([np.arange(*self.starts[i : i + 2]) for i in chosen])
        wanted = {key: rows[torch.from_numpy(places)].to(scores) for key, rows in self.rows.items()}
        loss = self.student.soft_loss(scores, wanted["chances"])
        if weight := self.distillation.vector_weight:
            cosines = F.cosine_similarity(self.bridge(vectors).float(), wanted["vectors"])
            loss = loss + weight * (1 - cosines).mean()
        return loss, None

    def _recased(self, examples: Sequence[Any], chosen: Batch) -> list[Worded]:
        """Some are in another case, and keep the labels that they got as they were written."""
        batch = [examples[index] for index in chosen]
        if share := self.distillation.recased:
            for place, draw in enumerate(torch.rand(len(batch)).tolist()):
                if draw < share:
                    batch[place] = _in_case(
                        batch[place], str.lower if draw < share / 2 else str.upper
                    )
        return batch
