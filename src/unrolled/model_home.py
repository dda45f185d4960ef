"""The project around a model's folder, as far as it is still there."""

from pathlib import Path
from typing import NamedTuple

from safetensors.numpy import load_file

from unrolled.scoring.results import Results
from unrolled.storage import read_json
from unrolled.tasks.task_data import TaskData

_WEIGHTS = "weights.safetensors"


class Home(NamedTuple):
    run: Path  # where the model was trained
    stage: Path  # the output that holds that
    root: Path
    scored: Path  # the output with its system's scores, which is another if it came before those

    def data(self) -> TaskData | None:
        """Its task's prepared examples."""
        if self.root == self.stage or not (self.stage / "metrics.json").is_file():
            return None
        study, results = self.stage.relative_to(self.root).parts[1], Results.load(self.stage)
        task = results.scores[0].task if results.scores else results.details["task"]
        folder = self.root / "data/prepared" / study / "tasks" / task
        return TaskData(folder) if (folder / "data.json").is_file() else None


def home_of(folder: Path) -> Home:
    run, scored = _trained_in(folder.resolve())
    is_later = run.parent.name in ("runs", "models") and not (run / "metrics.json").is_file()
    stage = run.parent.parent if is_later else run
    root = next((up.parent for up in stage.parents if up.name == "results"), stage)
    return Home(run, stage, root, root / scored if scored else stage)


def _trained_in(folder: Path) -> tuple[Path, str]:
    """A copy under best/ has no scores, but stands beside the name of its original."""
    chosen = folder.parent / "chosen.json"
    about = read_json(chosen)["tasks"].get(folder.name) if chosen.is_file() else None
    if about and len(folder.parents) > 2:
        original = folder.parents[2] / about["from"]
        if (original / _WEIGHTS).is_file() and _learned(folder) == _learned(original):
            return original, about.get("scored", "")
    return folder, ""


def _learned(folder: Path) -> dict[str, bytes]:
    """Its weights, less the thresholds that its folds may have given it since."""
    weights = load_file(folder / _WEIGHTS)
    return {name: own.tobytes() for name, own in weights.items() if name != "thresholds"}
