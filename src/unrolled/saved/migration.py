"""The origin of a model that release 0.1 or 0.2 stored, which wrote no ``origin.json``.

It is worked out from the names of the folders around the model, as those releases laid them out.
"""

from dataclasses import replace
from pathlib import Path

from safetensors.numpy import load_file

from unrolled.saved.origin import WEIGHTS, Origin, origins_of_runs
from unrolled.scoring.results import Results
from unrolled.storage import digest, read_json

_STAGES = {
    "variants": "finetune_variant",
    "students": "teach",
    "baselines": "score_baseline",
    "models": "train_final",
}


def migrated_origin(folder: Path) -> Origin | None:
    """``folder`` is absolute. A copy under best/ stands beside the name of its original."""
    chosen = folder.parent / "chosen.json"
    kept = read_json(chosen)["tasks"].get(folder.name) if chosen.is_file() else None
    if kept and len(folder.parents) > 2:
        original = folder.parents[2] / kept["from"]
        is_same = (original / WEIGHTS).is_file() and _learned(folder) == _learned(original)
        if is_same and (origin := _as_trained(original)):
            return replace(origin, system=kept["system"], scored=kept.get("scored", origin.scored))
    return _as_trained(folder)


def _learned(folder: Path) -> dict[str, bytes]:
    """Its weights, less the thresholds that its folds may have given it since."""
    weights = load_file(folder / WEIGHTS)
    return {name: array.tobytes() for name, array in weights.items() if name != "thresholds"}


def _as_trained(folder: Path) -> Origin | None:
    """Outside a project it has no study, and its folders start from the one with its scores."""
    is_later = folder.parent.name in ("runs", "models") and not (folder / "metrics.json").is_file()
    scored = folder.parents[1] if is_later else folder
    if not (scored / "metrics.json").is_file():
        return None
    root = next((up.parent for up in scored.parents if up.name == "results"), scored)
    place, results = scored.relative_to(root), Results.load(scored)
    study, stage = place.parts[1] if place.parts else "", _stage(place)
    details, first = results.details, results.scores[0] if results.scores else None
    embeddings = details.get("teachers", [])
    is_taught = any("taught" in run for run in [*details.get("runs", []), details.get("final", {})])
    shared = Origin(
        study=study,
        stage=stage,
        task=first.task if first else details["task"],
        system="tfidf" if folder.parent.name == "runs" else first.system if first else "",
        teachers=_teachers(root / "records" / study, stage) if is_taught and not embeddings else [],
        teacher_embeddings=embeddings,
        folder=place.as_posix(),
        scored=place.as_posix(),
        weights=digest(folder / WEIGHTS) or "",
    )
    return origins_of_runs(results, shared).get(folder.relative_to(scored))


def _stage(place: Path) -> str:
    match place.parts:
        case ("results", _, "tasks", task, embedding, seed):
            return f"finetune@{task}-{embedding}-{seed.removeprefix('seed')}"
        case ("results", _, section, name, *_) if section in _STAGES:
            return f"{_STAGES[section]}@{name}"
    return ""


def _teachers(records: Path, stage: str) -> list[str] | None:
    record = records / f"label_text@{stage.partition('@')[2]}.json"
    if not record.is_file():
        return None
    return [Path(path).name for path in read_json(record)["inputs"] if "/variants/" in path]
