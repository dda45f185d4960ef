"""The stage in which teachers label raw text, a chunk at a time."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional as F

from unrolled.data.dataset import SPLITS
from unrolled.data.examples import Worded
from unrolled.data.passages import in_context
from unrolled.declaration import Job
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.errors import UserError
from unrolled.scoring.results import Results, each_seed, run_key, seed_folder
from unrolled.settings.tasks import Task
from unrolled.settings.training import Compute
from unrolled.storage import link_or_copy, replacing, visible_files, write_json
from unrolled.tasks.finetune import Parts
from unrolled.tasks.task_data import TaskData
from unrolled.tasks.word_network import WordNetwork
from unrolled.teaching.doubt import FirstStudent
from unrolled.teaching.raw_text import DOUBTED, OWN, POOL, RawText, size_of, write_text
from unrolled.teaching.student import Distillation, teacher_of
from unrolled.training.device import claim_device, keep_few_kernels
from unrolled.training.progress import progress_bar

_GOLD_SHARE = 0.1  # of a first student


def label_text(
    job: Job,
    data_folder: Path,
    text_folder: Path,
    teacher_folders: list[Path],
    fractions: list[float],
    vectors: bool,
    compute: Compute,
    student: Task | None,
    embedding_folder: Path | None,
    seeds: Sequence[int] = (1,),
    parts: Parts = "folds",
) -> None:
    """Each of the student's ``seeds`` has the teachers of that seed, where they have it too.

    The folds beside a model of every label pick no text: each would cost the teacher's time anew.
    """
    text, data = RawText(text_folder), TaskData(data_folder)
    folds = [data] if parts == "final" else data.folds()
    if not folds:
        write_json(job.output / "none.json", {"because": "the task has too few labels for folds"})
    picks = (text_folder / POOL).is_dir() and (parts == "final" or not data.has_every_label)
    if not picks:  # a first student needs many
        keep_few_kernels()
    for own, seed in each_seed(job, seeds):
        teachers = [seed_folder(folder, seed) for folder in teacher_folders]
        with claim_device(compute, 0) as device:
            for fold in folds:
                runs = [
                    _Run(own, fold, f, text, teachers, vectors, compute, device) for f in fractions
                ]
                if picks and student and embedding_folder:
                    for run in runs:
                        run.pick_text(student, embedding_folder, seed)
                _label(own, runs)


def _label(job: Job, runs: list["_Run"]) -> None:
    """A chunk's file depends on nothing but the chunk, so shards and kills change no byte."""
    index, count = job.shard or (0, 1)
    chunks = list(dict.fromkeys(chunk for run in runs for chunk in run.text.chunks))[index::count]
    # Jobs that share a transformer would otherwise wait for each other's layers, chunk by chunk.
    random.Random(job.title).shuffle(chunks)
    chunks.sort(key=lambda chunk: chunk != OWN)  # it is the largest, and needs no encoder beside it
    with progress_bar(job.title, 0, len(chunks)) as bar:
        for chunk in chunks:
            for run in runs:
                run.label(chunk)
            bar.update()
    for run in runs if job.shard is None else ():
        run.publish()


@dataclass
class _Run:
    """The labelling for one fold and fraction."""

    job: Job
    data: TaskData
    fraction: float
    text: RawText
    teacher_folders: list[Path]
    vectors: bool
    compute: Compute
    device: torch.device

    def __post_init__(self) -> None:
        self.key = run_key(self.fraction, self.data.about["fold"])
        self.done = self.job.scratch / "done" / self.key
        self.teachers = [
            teacher_of(folder, self.data, self.fraction).to(self.device)
            for folder in self.teacher_folders
        ]

    def label(self, chunk: str) -> None:
        if chunk not in self.text.chunks or (path := self.done / f"{chunk}.safetensors").exists():
            return
        examples = read = self.text.examples(chunk, self.data)
        if chunk == OWN:  # its layers were stored with those of dev and test
            read = list(chain(*(in_context(self.data.examples(split)) for split in SPLITS)))
        for teacher in self.teachers:
            teacher.precompute(read, LayerCache.of(self.job, self.compute))
        with replacing(path) as partial:
            save_file(_labels(self.teachers, examples, self.vectors), partial)

    def pick_text(self, student: Task, embedding: Path, seed: int) -> None:
        """Of several shards, the first to come here does it for all."""
        whole, picked = self.text, self.done / DOUBTED
        self.text = whole.picked_in(self.done)
        picked.mkdir(parents=True, exist_ok=True)
        with FileLock(self.done / ".lock"):
            if not (picked / "text.json").exists():
                for chunk in self.text.chunks:
                    self.label(chunk)
                self._describe()
                spent = sum(size_of(d) for c in self.text.gathered for d in self.text.documents(c))
                given = Distillation(whole, self.done.parent, self.teacher_folders[0], _GOLD_SHARE)
                place = (self.job, self.data, self.fraction, embedding, self.compute, self.device)
                first = FirstStudent(*place, seed, given)
                write_text(
                    picked, first.doubted(self.key, student, whole.about["words"] - spent), {}
                )
        self.text = whole.picked_in(self.done)

    def publish(self) -> None:
        self._describe()
        for path in visible_files(self.done):
            target = self.job.output / self.key / path.relative_to(self.done)
            target.parent.mkdir(parents=True, exist_ok=True)
            link_or_copy(path, target)

    def _describe(self) -> None:
        picks = _picks(self.teacher_folders[0]).get(self.key, {})
        write_json(self.done / "tags.json", {"tags": self.teachers[0].tags, **picks})


def _picks(folder: Path) -> dict[str, dict[str, list[int]]]:
    """The examples that a teacher had suggested, which its student then has too."""
    details = Results.load(folder).details
    final = [details["final"] | {"fold": None}] if "final" in details else []
    runs = (run for run in [*details.get("runs", []), *final] if "picked" in run)
    return {run_key(run["fraction"], run["fold"]): {"picked": run["picked"]} for run in runs}


def _labels(
    teachers: list[WordNetwork], examples: list[Worded], vectors: bool
) -> dict[str, Tensor]:
    """The mean of their probabilities, and their vectors side by side."""
    if any(teacher.tags != teachers[0].tags for teacher in teachers):
        raise UserError("The teachers have different labels. Start none from a saved model.")
    if not examples:
        return {}
    rows = [one.decoder().probabilities(examples, one.scores(examples)) for one in teachers]
    found = {"chances": torch.from_numpy(np.mean(rows, 0))}
    if vectors:
        each = [torch.cat(teacher.each_rows(examples, vectors=True)) for teacher in teachers]
        found["vectors"] = torch.cat([F.normalize(rows.float()) for rows in each], 1)
    return {name: rows.half().contiguous() for name, rows in found.items()}
