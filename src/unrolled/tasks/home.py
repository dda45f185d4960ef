"""What a model's origin points to, as far as the project around its folder is still there."""

from dataclasses import dataclass
from pathlib import Path

from unrolled.saved.migration import migrated_origin
from unrolled.saved.origin import WEIGHTS, Origin
from unrolled.storage import digest
from unrolled.tasks.task_data import TaskData


@dataclass(frozen=True)
class Home:
    """A model that was moved away has its own folder in place of what is missing."""

    origin: Origin | None
    run: Path  # where it was trained
    root: Path
    scored: Path | None = None  # the folder with its system's scores
    in_project: bool = False

    def data(self) -> TaskData | None:
        """Its task's prepared examples."""
        if not (self.origin and self.in_project):
            return None
        folder = self.root / "data/prepared" / self.origin.study / "tasks" / self.origin.task
        return TaskData(folder) if (folder / "data.json").is_file() else None


def home_of(folder: Path) -> Home:
    """Its project is the nearest folder above it that still holds the weights that it came from."""
    folder = folder.resolve()
    if not (origin := Origin.load(folder) or migrated_origin(folder)):
        return Home(None, folder, folder)
    for root in folder.parents if origin.study else ():
        run = root / origin.folder
        if run == folder or digest(run / WEIGHTS) == origin.weights:
            return Home(origin, run, root, _with_scores(root / origin.scored), in_project=True)
    return Home(origin, folder, folder, _moved_scores(folder, origin))


def _moved_scores(folder: Path, origin: Origin) -> Path | None:
    """They came along if the whole output of its stage was moved."""
    if not Path(origin.folder).is_relative_to(origin.scored):
        return None
    below = Path(origin.folder).relative_to(origin.scored)
    above = (place for place in (folder, *folder.parents) if place / below == folder)
    return next(map(_with_scores, above), None)


def _with_scores(folder: Path) -> Path | None:
    return folder if (folder / "metrics.json").is_file() else None
