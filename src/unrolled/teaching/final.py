"""The stage that trains a task's model on every label, before anything is compared."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from unrolled.declaration import Job
from unrolled.scoring.results import Results
from unrolled.settings.tasks import Task
from unrolled.settings.training import Compute
from unrolled.storage import write_json


def train_final(
    job: Job,
    task: str,
    compute: Compute,
    settings: Task | None,
    run: dict[str, Any],
    teachers: list[dict[str, Any]],
    data_folder: Path | None,
    text_folder: Path | None,
    embedding_folders: dict[str, Path],
) -> None:
    """``run`` and ``teachers`` are what their own stages are given, with their embeddings' names.
    TF-IDF has only its ``settings``.

    They all train in this one process, which spares each the seconds that torch takes to load.
    """
    if not (settings and data_folder):
        write_json(job.output / "none.json", {"because": "the task has no folds of your own files"})
        return
    from unrolled.tasks.task_data import TEACHER, UNSEEN, TaskData

    if not run:
        from unrolled.tasks.baselines import save_final_tfidf

        save_final_tfidf(TaskData(data_folder), settings, job.output)
        Results([], details={"task": task}).save(job.output)
        return
    from unrolled.tasks.finetune import finetune

    run = run | {"settings": settings}

    def arguments(own: dict[str, Any]) -> dict[str, Any]:
        rest = {key: value for key, value in own.items() if key != "embedding"}
        shared = {"data_folder": data_folder, "compute": compute, "parts": "final"}
        return rest | shared | {"embedding_folder": embedding_folders[own["embedding"]]}

    def step(name: str) -> Job:
        """After a kill, each goes on from its checkpoints and writes its output again."""
        shutil.rmtree(output := job.scratch / name / "output", ignore_errors=True)
        output.mkdir(parents=True)
        return replace(job, output=output, scratch=output.parent, log=lambda point: None)

    if not (teachers and text_folder):
        finetune(job, **arguments(run))
        return
    from unrolled.teaching.label import label_text
    from unrolled.teaching.student import teach

    heads, labelling = [step(f"teacher{n}") for n in range(len(teachers))], step("labels")
    for head, teacher in zip(heads, teachers, strict=True):
        finetune(head, **arguments(teacher), text_folder=text_folder)
    folders, fractions = [head.output for head in heads], settings.fractions
    wanted = {"fractions": fractions, "vectors": run["vector_weight"] > 0, "compute": compute}
    wanted |= {"student": settings, "embedding_folder": embedding_folders[run["embedding"]]}
    wanted |= {"seeds": [run["seed"]], "parts": "final"}
    label_text(labelling, data_folder, text_folder, folders, **wanted)
    teach(job, text_folder, labelling.output, folders, **arguments(run))
    shutil.copytree(folders[0], job.output / TEACHER)  # for an export that asks it
    if (text_folder / UNSEEN).exists():
        shutil.copy(text_folder / UNSEEN, job.output)
    results = Results.load(job.output)
    results.details["teachers"] = sorted({teacher["embedding"] for teacher in teachers})
    results.save(job.output)
