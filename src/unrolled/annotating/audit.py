"""The stage that audits a task's training labels."""

from pathlib import Path
from typing import cast

from unrolled.annotating.suspects import Audited, inconsistent, ranked, suspects
from unrolled.data.groups import independent
from unrolled.data.spreadsheet import write_csv
from unrolled.declaration import Job
from unrolled.errors import UserError
from unrolled.settings.tasks import Task
from unrolled.settings.training import Compute
from unrolled.storage import write_json
from unrolled.tasks.loading import predictor_of
from unrolled.tasks.task_data import TaskData
from unrolled.tasks.trainer import Trainer
from unrolled.training.device import claim_device

_KEPT = 500
_COLUMNS = ["number", "chance", "given", "model", "text"]


def audit_labels(
    job: Job,
    task: str,
    data_folder: Path,
    embedding_folder: Path,
    settings: Task,
    folds: int,
    seed: int,
    compute: Compute,
) -> None:
    """Each example is judged by a model that saw neither it nor its document."""
    data, rows = TaskData(data_folder), []
    with claim_device(compute, seed) as device:
        trainer = Trainer(job, data, 1, embedding_folder, compute, device, seed)
        train, dev = cast(list[Audited], trainer.examples["train"]), trainer.examples["dev"]
        units = independent(train, folds)
        if len(units) < folds:
            raise UserError(
                f"'{task}' has {len(units)} distinct examples. Lower the audit's `folds`."
            )
        for fold in range(folds):
            judged = sorted(index for unit in units[fold::folds] for index in unit)
            seen = [train[index] for index in sorted(set(range(len(train))) - set(judged))]
            if not any(example.labels for example in seen):
                continue
            model = trainer.fit(str(fold), settings, list(seen), dev, False).model
            model.tune(seen, dev)
            found = suspects(predictor_of(model), [train[index] for index in judged])
            rows += [row | {"number": judged[row["number"] - 1] + 1} for row in found]
    about = {"task": task, "examples": len(train), "folds": folds, "disputed": len(rows)}
    lists = {
        "suspects": ranked(rows)[:_KEPT],
        "phrases": inconsistent(settings.kind, train)[:_KEPT],
    }
    write_json(job.output / "audit.json", about | lists)
    write_csv(job.output / "suspects.csv", _COLUMNS, lists["suspects"])
