"""Where a task's model came from: ``origin.json``, which stands beside its weights."""

from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path

from unrolled.declaration import Stage
from unrolled.errors import InputError
from unrolled.scoring.results import Results, model_folder_of, results_in, run_folder
from unrolled.storage import digest, read_json, write_json

ORIGIN, WEIGHTS = "origin.json", "weights.safetensors"


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Its folders are given from the project's root, so it holds in every clone."""

    study: str
    stage: str  # as its record is named
    task: str
    system: str
    seed: int | None = None
    fold: int | None = None  # None for a model of every label, and for data without folds
    fraction: float = 1  # of the training labels
    teachers: list[str] | None  # names under `variants`. None where they are not known.
    teacher_embeddings: list[str]  # of teachers that were trained for it alone, and not kept
    folder: str  # where it was trained
    scored: str  # the folder with its system's scores, which may have come after it
    weights: str = ""  # their digest in `folder`. A copy's thresholds may be set later.

    def save(self, folder: Path) -> None:
        write_json(folder / ORIGIN, asdict(self))

    @classmethod
    def load(cls, folder: Path) -> "Origin | None":
        if not (path := folder / ORIGIN).is_file():
            return None
        content, keys = read_json(path), [field.name for field in fields(cls)]
        if lacking := [key for key in keys if key not in content]:
            raise InputError(path, None, f"has no `{lacking[0]}`. Restore or remove it.")
        return cls(**{key: content[key] for key in keys})


def write_origins(stage: Stage, output: Path) -> None:
    """For every task model in ``output``, which is about to become the stage's."""
    if not stage.kind.trains:
        return
    study, training = stage.entry.study.name, stage.kind.trains(stage.entry)._asdict()
    for scored, results in results_in([output], unscored=True).items():
        place = (stage.output / scored.relative_to(output)).as_posix()
        shared = Origin(study=study, stage=stage.name, folder=place, scored=place, **training)
        for below, origin in origins_of_runs(results, shared).items():
            if weights := digest(scored / below / WEIGHTS):
                replace(origin, weights=weights).save(scored / below)


def origins_of_runs(results: Results, shared: Origin) -> dict[Path, Origin]:
    """By each place below the folder of ``results`` where a model of theirs may be saved."""
    here, runs = Path(), dict[Path, Origin]()
    for score in (score for score in results.scores if score.system == shared.system):
        run = replace(shared, seed=score.seed, fold=score.fold, fraction=score.fraction)
        runs.setdefault(here, run)
        runs.setdefault(run_folder(here, run.system, run.fraction, None), replace(run, fold=None))
        runs[run_folder(here, run.system, run.fraction, run.fold)] = run
        runs[model_folder_of(here, run.fraction, run.fold)] = run
    runs.setdefault(here, shared)
    if final := results.details.get("final"):
        runs[here] = replace(runs[here], fold=None, fraction=final["fraction"])
    return {
        below: replace(run, folder=Path(shared.folder, below).as_posix())
        for below, run in runs.items()
    }
