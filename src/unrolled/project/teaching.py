"""A teacher for a user's task, and as much raw text as there is time for."""

import math
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from joblib import cpu_count

from unrolled.embeddings.transformer.pin import examined, shape_of
from unrolled.embeddings.transformer.published import PublishedModel, look_up, wanted_files
from unrolled.embeddings.transformer.spec import TransformerSettings
from unrolled.errors import UserError
from unrolled.processes import working_gpus
from unrolled.project import sizes
from unrolled.project.own_data import OwnData
from unrolled.project.scaffold import INPUTS
from unrolled.project.yaml_text import inline, wrapped
from unrolled.settings.base import between
from unrolled.tasks.kind import task_kind, teachable_kinds
from unrolled.tasks.sizes import of_network, of_student, of_teacher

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
    own: OwnData
    teacher: PublishedModel
    depth: int  # the highest of its layers that is read
    width: int
    rows: int  # of its table of pieces
    seconds: float  # that the user has
    cores: float  # that this machine is worth
    has_gpu: bool
    words: int = 0  # of raw text

    @classmethod
    def make(cls, own: OwnData, name: str, minutes: float) -> "Plan":
        if not own.labels or not task_kind(own.labels["train"].kind).teachable:
            raise UserError(
                f"--teacher is for {', '.join(teachable_kinds())}. Give such labels with --train, "
                "or leave it out."
            )
        files = own.labels["train"]
        marks = task_kind(files.kind).tokenized
        english = files.settings.language.lower().replace("_", "-").split("-")[0] == "en"
        gpus = working_gpus()
        cores = _GPU * gpus or cpu_count()  # within its affinity and its cgroup's quota
        found = look_up(TEACHERS[marks, english] if name == "auto" else name, None)
        _, width, rows = shape_of(found)
        if not found.folder:
            print(f"Fetching {found.name} ({found.size / 1e6:,.0f} MB) to try it.", flush=True)
        pinned = examined(found, TransformerSettings(model=found.name))["settings"]
        depth = pinned["layers"][-1]
        return cls(own, found, depth, width, rows, 60 * minutes, cores, gpus > 0)._cut_to_time()

    def _cut_to_time(self) -> "Plan":
        plan = replace(self, words=self.own.words)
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
    def marks(self) -> bool:
        return task_kind(self.own.labels["train"].kind).tokenized

    @property
    def pretraining_words(self) -> float:
        """A tenth of the time goes to the biLM that the student is compared with."""
        return 0.1 * self.seconds * min(self.cores, 2) * _PRETRAINED

    @property
    def variations(self) -> int:
        """They make up for raw text that is lacking."""
        lacking = min(4, max(0, _PLENTY - self.own.words) // max(1, self.own.tokens))
        return 0 if self.marks or self.words < self.own.words else lacking

    @property
    def taught_words(self) -> int:
        return self.words + self.own.tokens * (1 + self.variations)

    @property
    def estimate(self) -> float:
        """In seconds, for the whole study."""
        own, kind = self.own, self.own.labels["train"].kind
        tokens, runs = max(1, own.tokens), own.folds + 1 if own.folds else len(sizes.seeds(own))
        seconds = (self.taught_words + own.held_tokens) * 12 * self.width**2 * self.depth / _WEIGHTS
        if own.text:
            read = sizes.bilm(own.words, 0, self.pretraining_words)[1]["epochs"] * own.words
            seconds += 1.2 * read / _PRETRAINED
        rivals = (1 + bool(own.text)) * of_network(kind, tokens).epochs * tokens
        head = 2 * of_teacher(kind, tokens).epochs * tokens  # with its curve, and the audit
        student = 1.25 * of_student(self.taught_words).epochs * self.taught_words
        student *= 0.6 if own.folds else 1  # a fold's trains half as long
        seconds += runs * ((rivals + head + student) / _TRAINED + self.taught_words / _LABELLED)
        # The model comes first and by itself, so further cores help little.
        return _OVERHEAD + seconds / (_GPU if self.has_gpu else min(self.cores, 1.5))

    def announcement(self) -> str:
        teacher, minutes = self.teacher, math.ceil(self.estimate / 60)
        said = [f"The teacher is {teacher.name}."]
        if teacher.licence:
            said.append(f"Its licence is {teacher.licence}.")
        if self.own.text:
            said.append(f"It labels {self.words:,} of your {self.own.words:,} words.")
        said.append(f"The study should take about {minutes} minutes on this machine.")
        if self.estimate > self.seconds:
            said.append("That is the least for these labels. A smaller --teacher would be quicker.")
        elif self.words < self.own.words:
            said.append("Raise --minutes to label more.")
        return " ".join(said)

    def sections(self, task: str, source: dict[str, Any] | None) -> list[str]:
        encoder = {"model": self.teacher.name, "revision": self.teacher.revision}
        size = min(192, self.width, 24_000_000 // self.rows // 16 * 16)
        raw: dict[str, Any] = {"task": task}
        raw |= (
            {"text": source, "words": self.words}
            if source and self.words < self.own.words
            else {"text": source or []}
        )
        raw |= {"variations": self.variations} if self.variations else {}
        run: dict[str, Any] = {"task": task}
        run |= {} if self.own.folds else {"seeds": sizes.seeds(self.own)}
        student = run | {"embedding": "pieces", "teachers": ["teacher"], "text": "raw"}
        student |= {} if self.marks else {"vector_weight": 8}
        return [
            "# The teacher is a small head on a published transformer. It labels the raw text.",
            f"transformers: {inline({'encoder': encoder})}",
            f"unlabelled: {inline({'raw': raw})}",
            "variants:",
            "  teacher:",
            *(f"    {key}: {inline(v)}" for key, v in (run | {"embedding": "encoder"}).items()),
            *wrapped("    change", self._teacher()),
            "",
            "# The student learns from those labels and yours. It keeps the teacher's word pieces.",
            f"pieces: {inline({'pieces': {'transformer': 'encoder', 'size': size}})}",
            "students:",
            "  student:",
            *(f"    {key}: {inline(value)}" for key, value in student.items()),
            "    change:",
            *(f"      {part}: {inline(keys)}" for part, keys in self._student().items()),
            "",
        ]

    def _teacher(self) -> dict[str, Any]:
        model: dict[str, Any] = {"word_size": 0, "characters": None}
        rate = 0.003
        if not self.marks:
            model |= {"layers": 0, "pooling": "mean"}
        elif self.own.tokens < _PLENTY:  # fewer tags to tell apart
            model |= {"dropout": 0.5, "shortcut": True}
            model |= {"scheme": "bio"} if self.own.labels["train"].kind == "tagging" else {}
            rate = 0.002
        else:
            model |= {"shortcut": True}
        curve = sizes.fractions(self.own)
        return {"fractions": curve, "training": {"learning_rate": rate}, "model": model}

    def _student(self) -> dict[str, Any]:
        model: dict[str, Any] = {"hidden": "auto"}
        if self.marks:
            # A second layer adds under half a point to a tagger, and halves its export's speed.
            model |= {"layers": 2} if self.own.labels["train"].kind == "spans" else {}
            model |= {"dropout": 0.3, "word_dropout": 0.6}
        else:
            model |= {"dropout": 0.1, "word_dropout": 0.4, "characters": None, "pooling": "mean"}
        if self.own.labels["train"].kind == "tagging":
            model |= {"output": "softmax"}
        training: dict[str, Any] = {"epochs": "auto", "learning_rate": 0.005}
        return {
            "model": model,
            "training": training | ({} if self.marks else {"optimizer": "muon"}),
        }
