"""The project around a model's folder, as far as it is still there."""

from pathlib import Path
from typing import NamedTuple

from unrolled.data.task_data import TaskData
from unrolled.scoring.results import Results
from unrolled.storage import read_json


class Home(NamedTuple):
    run: Path  # where the model was trained
    stage: Path  # the output that holds that
    root: Path

    def data(self) -> TaskData | None:
        """Its task's prepared examples."""
        if self.root == self.stage or not (self.stage / "metrics.json").is_file():
            return None
        study, task = (
            self.stage.relative_to(self.root).parts[1],
            Results.load(self.stage).scores[0].task,
        )
        folder = self.root / "data/prepared" / study / "tasks" / task
        return TaskData(folder) if (folder / "data.json").is_file() else None


def home_of(folder: Path) -> Home:
    run = _trained_in(folder.resolve())
    is_later = run.parent.name in ("runs", "models") and not (run / "metrics.json").is_file()
    stage = run.parent.parent if is_later else run
    return Home(
        run, stage, next((up.parent for up in stage.parents if up.name == "results"), stage)
    )


def _trained_in(folder: Path) -> Path:
    """A copy under best/ has no scores, but stands beside the name of its original."""
    chosen = folder.parent / "chosen.json"
    about = read_json(chosen)["tasks"].get(folder.name) if chosen.is_file() else None
    if about and len(folder.parents) > 2:
        original = folder.parents[2] / about["from"]
        ours, theirs = (own / "weights.safetensors" for own in (folder, original))
        if theirs.is_file() and ours.read_bytes() == theirs.read_bytes():
            return original
    return folder
