"""A teacher for a user's task, and as much raw text as there is time for."""

import math
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from joblib import cpu_count

from unrolled.embeddings.transformer.pin import examined, shape_of, usual_layers
from unrolled.embeddings.transformer.published import Published, look_up, wanted_files
from unrolled.embeddings.transformer.spec import TransformerSettings
from unrolled.errors import UserError
from unrolled.gpus import working_gpus
from unrolled.kinds import task_kind, teachable_kinds
from unrolled.project import sizes
from unrolled.project.own_data import OwnData
from unrolled.project.scaffold import INPUTS
from unrolled.project.yaml_text import inline
from unrolled.settings.base import between

# By whether words are marked and whether they are English. The first that there is time for wins.
# All are under the MIT or the Apache licence, and none was trained on a task's labels.
TEACHERS = {
    (True, True): ["FacebookAI/roberta-base", "distilbert/distilroberta-base"],
    (True, False): ["FacebookAI/xlm-roberta-base"],
    (False, True): [
        "sentence-transformers/all-mpnet-base-v2",
        "sentence-transformers/all-MiniLM-L6-v2",
    ],
    (False, False): ["sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"],
}
# What a core gets through in a second, beside another.
_WEIGHTS = 3.8e10  # a transformer's weights, times the words that they are applied to
_TRAINED, _PRETRAINED, _LABELLED = 10_000, 7_000, 20_000  # words
_GPU = 8  # as cores, for models of this size
_OVERHEAD = 8  # seconds for each stage that loads torch
_LEAST, _PLENTY = 20_000, 100_000  # words of raw text


@dataclass(frozen=True)
class Plan:
    own: OwnData
    teacher: Published
    depth: int  # the highest of its layers that is read
    width: int
    rows: int  # of its table of pieces
    seconds: float  # that the user has
    cores: float  # that this machine is worth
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
        cores = _GPU * working_gpus() or cpu_count()  # within its affinity and its cgroup's quota
        for one in TEACHERS[marks, english] if name == "auto" else [name]:
            found = look_up(one, None)
            depth, width, rows = shape_of(found)
            highest = usual_layers(depth, is_sentence_encoder=not marks)[-1]  # true of TEACHERS
            plan = cls(own, found, highest, width, rows, 60 * minutes, cores)._cut_to_time()
            if plan.estimate <= plan.seconds and plan.words >= min(own.words, _PLENTY):
                break
        if not found.folder:
            print(f"Fetching {found.name} ({found.size / 1e6:,.0f} MB) to try it.", flush=True)
        pinned = examined(found, TransformerSettings(model=found.name))["settings"]
        return replace(plan, depth=pinned["layers"][-1])._cut_to_time()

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
    def epochs(self) -> int:
        return between(3, 5000 / max(1, self.taught_words) ** 0.57, 20)

    @property
    def estimate(self) -> float:
        """In seconds."""
        own, seeds = self.own, len(sizes.SEEDS)
        weights = 12 * self.width**2 * self.depth
        shared = (self.taught_words + own.held_tokens + 4000 * seeds) * weights / _WEIGHTS
        if own.text:
            read = sizes.bilm(own.words, 0, self.pretraining_words)[1]["epochs"] * own.words
            shared += 1.2 * read / _PRETRAINED
        epochs = sizes.task(own)["training"]["epochs"]
        epochs *= sum(fraction**0.5 for fraction in sizes.fractions(own, True))
        run = 2 * _OVERHEAD + epochs * (own.tokens + own.held_tokens / 6) / _TRAINED
        each = (2 + bool(own.text)) * run + 4 * _OVERHEAD + self.taught_words / _LABELLED
        each += 1.25 * self.epochs * self.taught_words / _TRAINED
        shared += run  # the audit
        # The students come last, and cannot share a core.
        return 60 + (shared + seeds * each) / min(self.cores, 2 * seeds) * 1.1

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
        seeds = sizes.SEEDS
        lines = [
            *("", "transformers:", f"  encoder: {inline(encoder)}", ""),
            "pieces:  # its table of word pieces, which the student keeps",
            *(f"  pieces: {inline({'transformer': 'encoder', 'size': size})}", ""),
            *("unlabelled:  # for the teacher to label", f"  raw: {inline(raw)}", ""),
            *("variants:", "  teacher-1: &teacher", f"    task: {inline(task)}"),
            *("    embedding: encoder", "    system: teacher", "    change:"),
            *(f"      {part}: {inline(keys)}" for part, keys in self._teacher().items()),
            *(f"  teacher-{seed}: {{<<: *teacher, seed: {seed}}}" for seed in seeds[1:]),
            *("", "students:", "  student-1: &student", f"    task: {inline(task)}"),
            *("    embedding: pieces", "    system: student", "    teachers: [teacher-1]"),
            *("    text: raw", f"    shards: {between(1, self.words / 50_000, 8)}"),
            *["    vector_weight: 8"] * (not self.marks),
            "    change:",
            *(f"      {part}: {inline(keys)}" for part, keys in self._student().items()),
        ]
        for seed in seeds[1:]:
            lines += [
                f"  student-{seed}: {{<<: *student, seed: {seed}, teachers: [teacher-{seed}]}}"
            ]
        return lines

    def audit(self) -> dict[str, Any]:
        """By the teacher's network."""
        change = {part: self._teacher()[part] for part in ("model", "training")}
        return {"embedding": "encoder", "change": change}

    def _teacher(self) -> dict[str, Any]:
        model: dict[str, Any] = {"word_size": 0, "characters": None}
        training: dict[str, Any] = {"learning_rate": 0.003}
        tokens = max(1, self.own.tokens)
        if not self.marks:
            model |= {"layers": 0, "pooling": "mean"}
            training["epochs"] = between(5, 3000 / tokens**0.5, 40)
        elif tokens < _PLENTY:  # a small head, and fewer tags to tell apart
            model |= {"hidden": 64, "dropout": 0.5, "shortcut": True}
            model |= {"scheme": "bio"} if self.own.labels["train"].kind == "tagging" else {}
            training = {"epochs": between(5, 2000 / tokens**0.5, 50), "learning_rate": 0.002}
            training["batch_tokens"] = between(64, tokens / 8, 256)
        else:
            model |= {"hidden": 128, "shortcut": True}
            training |= {"epochs": 3, "batch_tokens": 512}
        training["evaluations_per_epoch"] = round(1 / training["epochs"], 3)
        return {"model": model, "training": training, "keep_models": True}

    def _student(self) -> dict[str, Any]:
        model: dict[str, Any] = {"hidden": 128, "min_count": 2}
        if self.marks:
            # A second layer adds under half a point to a tagger, and halves its export's speed.
            model |= {"layers": 2} if self.own.labels["train"].kind == "spans" else {}
            model |= {"dropout": 0.3, "word_dropout": 0.6}
        else:
            model |= {"dropout": 0.1, "word_dropout": 0.4, "characters": None, "pooling": "mean"}
        if self.own.labels["train"].kind == "tagging":
            model |= {"output": "softmax"}
        training: dict[str, Any] = {
            "epochs": self.epochs,
            "batch_tokens": between(128, self.taught_words / 100, 768),
        }
        training |= {"learning_rate": 0.005} | ({} if self.marks else {"optimizer": "muon"})
        return {
            "model": model,
            "training": training | {"evaluations_per_epoch": round(2 / self.epochs, 3)},
            "fractions": [1],
        }
