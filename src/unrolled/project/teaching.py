"""A teacher for a user's task, and as much raw text as there is time for."""

import math
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from joblib import cpu_count

from unrolled.embeddings.transformer.pin import examined, shape_of
from unrolled.embeddings.transformer.published import PublishedModel, look_up, wanted_files
from unrolled.embeddings.transformer.spec import TransformerSettings
from unrolled.errors import UserError
from unrolled.processes import working_gpus
from unrolled.project import sizes
from unrolled.project.own_data import OwnData
from unrolled.project.scaffold import INPUTS
from unrolled.settings.base import between
from unrolled.tasks.kind import teachable_kinds
from unrolled.tasks.sizes import SILVER_WORDS, of_network, of_student, of_teacher
from unrolled.teaching.raw_text import POOLED

# By whether words are marked and whether they are English. All are under the MIT or the Apache
# licence, and none was trained on a task's labels.
TEACHERS = {
    (True, True): "FacebookAI/roberta-base",
    (True, False): "FacebookAI/xlm-roberta-base",
    (False, True): "sentence-transformers/all-mpnet-base-v2",
    (False, False): "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
# What a core gets through in a second, beside another.
_WEIGHTS = 8e10  # a transformer's weights, times the words that they are applied to
_TRAINED, _PRETRAINED, _LABELLED = 12_000, 7_000, 30_000  # words
_GPU = 8  # as cores, for models of this size
_OVERHEAD = 60  # seconds, for starting the stages and writing the report
_LEAST, _PLENTY = 20_000, 100_000  # words of raw text


@dataclass(frozen=True)
class Plan:
    data: OwnData
    teacher: PublishedModel
    depth: int  # the highest of its layers that is read
    width: int
    seconds: float  # that the user has
    cores: float  # that this machine is worth
    has_gpu: bool
    words: int = 0  # of raw text

    @classmethod
    def make(cls, data: OwnData, name: str, minutes: float) -> "Plan":
        if not data.is_teachable:
            raise UserError(
                f"--teacher is for {', '.join(teachable_kinds())}. Give such labels with --train, "
                "or leave it out."
            )
        language = data.labels["train"].settings.language
        english = language.lower().replace("_", "-").split("-")[0] == "en"
        gpus = working_gpus()
        cores = _GPU * gpus if gpus else cpu_count()  # within its affinity and its cgroup's quota
        teacher = look_up(TEACHERS[data.kind.tokenized, english] if name == "auto" else name, None)
        _, width = shape_of(teacher)
        if not teacher.folder:
            print(f"Fetching {teacher.name} ({teacher.size / 1e6:,.0f} MB) to try it.", flush=True)
        pinned = examined(teacher, TransformerSettings(model=teacher.name))
        if data.classes and not (data.examples or data.silver or "sentence" in pinned):
            problem = f"{teacher.name} is no sentence encoder, so names alone tell it too little."
            raise UserError(f"{problem} Use --teacher auto.")
        depth = pinned["settings"]["layers"][-1]
        return cls(data, teacher, depth, width, 60 * minutes, cores, gpus > 0)._cut_to_time()

    def _cut_to_time(self) -> "Plan":
        plan = replace(self, words=self.data.words)
        while plan.words > _LEAST and plan.estimate > plan.seconds:
            plan = replace(plan, words=between(_LEAST, 0.9 * plan.words, plan.words))
        return plan

    def copy_into(self, root: Path) -> "Plan":
        """A teacher in a folder joins the user's other files, so nothing names where it was."""
        source = self.teacher.folder
        if not source or not self.teacher.revision.startswith("sha256-"):
            return self
        target = INPUTS / "teacher" / source.resolve().name
        for file in wanted_files(source):
            copy = root / target / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        return replace(self, teacher=self.teacher._replace(name=target.as_posix()))

    @property
    def pretraining_words(self) -> float:
        """A tenth of the time goes to the biLM that the student is compared with."""
        return 0.1 * self.seconds * min(self.cores, 2) * _PRETRAINED

    @property
    def variations(self) -> int:
        """They make up for raw text that is lacking."""
        lacking = min(4, max(0, _PLENTY - self.data.words) // max(1, self.data.tokens))
        return 0 if self.data.kind.tokenized or self.words < self.data.words else lacking

    @property
    def taught_words(self) -> int:
        return (self.words or self.data.silver_tokens) + self.data.tokens * (1 + self.variations)

    @property
    def estimate(self) -> float:
        """In seconds, for the whole study."""
        data, kind = self.data, self.data.labels["train"].kind
        tokens, runs = max(1, data.tokens), data.folds + 1 if data.folds else len(sizes.seeds(data))
        weights = 12 * self.width**2 * self.depth
        read = (
            self.taught_words + 1.6 * data.held_tokens + (data.silver_tokens if self.words else 0)
        )
        seconds = read * weights / _WEIGHTS
        runs = runs if data.examples or not data.folds else 1
        if self.words < data.words:  # first students read the pool, and each picks other text
            pickers, pool = 1 if data.folds else runs, min(data.words, POOLED * self.words)
            seconds += pickers * (pool / _LABELLED + 0.6 * self.words * weights / _WEIGHTS)
        if pretrains := bool(data.text and data.examples):
            read = sizes.bilm_epochs(data.words, self.pretraining_words) * data.words
            seconds += 1.2 * read / _PRETRAINED
        rivals = (1 + pretrains) * of_network(kind, tokens).epochs * tokens
        rivals += (4 + pretrains) * min(SILVER_WORDS, 10 * data.silver_tokens)  # and every head
        teacher = of_teacher(kind, tokens)
        heads = 1 + (teacher.heads - 1) * (2 / runs if data.folds else 1)  # a fold's has one
        head = (1 + heads) * teacher.epochs * tokens  # with its curve, and the audit
        student = 1.25 * of_student(self.taught_words).epochs * self.taught_words
        student *= 0.6 if data.folds else 1  # a fold's trains half as long
        seconds += runs * ((rivals + head + student) / _TRAINED + self.taught_words / _LABELLED)
        # The model comes first and by itself, so further cores help little.
        return _OVERHEAD + seconds / (_GPU if self.has_gpu else min(self.cores, 1.5))

    def announcement(self) -> str:
        teacher, minutes = self.teacher, math.ceil(self.estimate / 60)
        said = [f"The teacher is {teacher.name}."]
        if teacher.licence:
            said.append(f"Its licence is {teacher.licence}.")
        if self.data.text:
            said.append(f"It labels {self.words:,} of your {self.data.words:,} words.")
        said.append(f"The study should take about {minutes} minutes on this machine.")
        if self.estimate > self.seconds:
            said.append("That is the least for these labels. A smaller --teacher would be quicker.")
        elif self.words < self.data.words:
            said.append("Raise --minutes to label more.")
        return " ".join(said)
