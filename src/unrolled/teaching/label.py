"""The stage in which teachers label raw text, a chunk at a time."""

import random
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import cast

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional as F

from unrolled.data.dataset import SPLITS
from unrolled.data.examples import Worded
from unrolled.data.passages import in_context
from unrolled.declaration import Job
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.errors import UserError
from unrolled.scoring.results import Results, each_seed, model_folder_of, run_key, seed_folder
from unrolled.settings.training import Compute
from unrolled.storage import link_or_copy, replacing, write_json
from unrolled.tasks.finetune import Parts
from unrolled.tasks.model import network_of
from unrolled.tasks.task_data import TaskData
from unrolled.tasks.word_network import WordNetwork
from unrolled.teaching.raw_text import OWN, RawText
from unrolled.training.device import claim_device, keep_few_kernels
from unrolled.training.progress import progress_bar


def label_text(
    job: Job,
    data_folder: Path,
    text_folder: Path,
    teacher_folders: list[Path],
    fractions: list[float],
    vectors: bool,
    compute: Compute,
    seeds: Sequence[int] = (1,),
    parts: Parts = "folds",
) -> None:
    """Each of the student's ``seeds`` has the teachers of that seed, where they have it too."""
    keep_few_kernels()
    text, data = RawText(text_folder), TaskData(data_folder)
    folds = [data] if parts == "final" else data.folds()
    for own, seed in each_seed(job, seeds):
        teachers = [seed_folder(folder, seed) for folder in teacher_folders]
        _label(own, folds, text, teachers, fractions, vectors, compute)


def _label(
    job: Job,
    folds: list[TaskData],
    text: RawText,
    teacher_folders: list[Path],
    fractions: list[float],
    vectors: bool,
    compute: Compute,
) -> None:
    """A chunk's file depends on nothing but the chunk, so shards and kills change no byte."""
    done = job.scratch / "done"
    index, count = job.shard or (0, 1)
    chunks = text.chunks[index::count]
    # Jobs that share a transformer would otherwise wait for each other's layers, chunk by chunk.
    random.Random(job.title).shuffle(chunks)
    chunks.sort(key=lambda chunk: chunk != OWN)  # it is the largest, and needs no encoder beside it
    cache, total = LayerCache.of(job, compute), len(folds) * len(chunks)
    with claim_device(compute, 0) as device, progress_bar(job.title, 0, total) as bar:
        for data in folds:
            fold = data.about["fold"]
            panels = {
                run_key(share, fold): [_teacher(f, data, share).to(device) for f in teacher_folders]
                for share in fractions
            }
            for chunk in chunks:
                paths = {run: done / run / f"{chunk}.safetensors" for run in panels}
                if missing := [run for run, path in paths.items() if not path.exists()]:
                    examples = read = text.examples(chunk, data)
                    if chunk == OWN:  # its layers were stored with those of dev and test
                        read = list(chain(*(in_context(data.examples(s)) for s in SPLITS)))
                    for run in missing:
                        for teacher in panels[run]:
                            teacher.precompute(read, cache)
                        with replacing(paths[run]) as partial:
                            save_file(_labels(panels[run], examples, vectors), partial)
                bar.update()
            picks = _picks(teacher_folders[0])
            for run, panel in panels.items() if job.shard is None else ():
                about: dict[str, object] = {"tags": panel[0].tags, **picks.get(run, {})}
                _publish(done / run, job.output / run, about)


def _picks(folder: Path) -> dict[str, dict[str, list[int]]]:
    """The examples that a teacher had suggested, which its student then has too."""
    details = Results.load(folder).details
    final = [details["final"] | {"fold": None}] if "final" in details else []
    runs = (run for run in [*details.get("runs", []), *final] if "picked" in run)
    return {run_key(run["fraction"], run["fold"]): {"picked": run["picked"]} for run in runs}


def _teacher(folder: Path, data: TaskData, fraction: float) -> WordNetwork:
    details, fold = Results.load(folder).details, data.about["fold"]
    first = details.get("final") or details["runs"][0]
    is_first = (first["fraction"], first.get("fold")) == (fraction, fold)
    own = folder if is_first else model_folder_of(folder, fraction, fold)
    return cast(WordNetwork, network_of(data.about["kind"]).load(own))


def _labels(
    teachers: list[WordNetwork], examples: list[Worded], vectors: bool
) -> dict[str, Tensor]:
    """The mean of their probabilities, and their vectors side by side."""
    if any(teacher.tags != teachers[0].tags for teacher in teachers):
        raise UserError("The teachers have different labels. Start none from a saved model.")
    if not examples:
        return {}
    each = [torch.cat(teacher.probabilities(examples)) for teacher in teachers]
    found = {"chances": torch.stack(each).mean(0)}
    if vectors:
        each = [torch.cat(teacher.each_rows(examples, vectors=True)) for teacher in teachers]
        found["vectors"] = torch.cat([F.normalize(rows.float()) for rows in each], 1)
    return {name: rows.half() for name, rows in found.items()}


def _publish(done: Path, folder: Path, about: dict[str, object]) -> None:
    write_json(folder / "tags.json", about)
    for path in done.glob("[!.]*"):
        link_or_copy(path, folder / path.name)
