"""Where a model came from, as far as the project around its folder still tells."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import filterfalse
from pathlib import Path, PureWindowsPath
from statistics import fmean
from typing import Any

from unrolled.data.catalog import CATALOG, ENTRY, load_entry
from unrolled.model_home import home_of
from unrolled.scoring.results import Results, Score, is_warning, run_key
from unrolled.storage import read_json

_STAGES = {"variants": "finetune_variant", "students": "teach", "baselines": "score_baseline"}
_STAGES["models"] = "train_final"


@dataclass
class Origin:
    dev: Path | None = None  # its predictions, with the examples
    scores: list[Score] = field(default_factory=list)
    data: list[str] = field(default_factory=list)
    teachers: list[str] | None = None  # None where it is not known
    pretrained: list[str] = field(default_factory=list)


def origin_of(folder: Path) -> Origin:
    origin, (run, stage, root, scored) = Origin(pretrained=_published(folder)), home_of(folder)
    if (run / "dev.jsonl").is_file():
        origin.dev = run / "dev.jsonl"
    is_baseline = run.parent.name == "runs"
    if not (stage / "metrics.json").is_file():
        return origin
    trained, results = Results.load(stage), Results.load(scored)
    runs = [*trained.details.get("runs", []), trained.details.get("final", {})]
    origin.teachers = _teachers(root, stage) if any("taught" in one for one in runs) else []
    if not results.scores:
        origin.data = ["It learned from every label, and its folds had not been scored yet."]
        return origin
    own = [s for s in results.scores if not is_baseline or run.name.startswith(f"{s.system}-")]
    if run != stage and not is_baseline:  # the model of a later fold or fraction
        own = [s for s in own if run_key(s.fraction, s.fold) == run.name] or own
    origin.scores = [s for s in own if (s.fraction, s.fold) == (own[0].fraction, own[0].fold)]
    if own[0].fold is not None and ("final" in trained.details or run.name == "tfidf-1"):
        origin.scores = list(_means([s for s in own if s.fraction == own[0].fraction]))
    origin.data = [_credit(root, own[0].dataset), *filterfalse(is_warning, results.notes)]
    if own[0].fraction < 1:
        origin.data.append(f"It learned from {own[0].fraction:.0%} of the training labels.")
    return origin


def _means(scores: list[Score]) -> Iterator[Score]:
    """For a model that learned from every label, its folds speak."""
    for split, metric in dict.fromkeys((score.split, score.metric) for score in scores):
        values = [s.value for s in scores if (s.split, s.metric) == (split, metric)]
        name = f"mean of {len(values)} folds, {split}"
        yield replace(scores[0], split=name, metric=metric, value=fmean(values))


def _credit(root: Path, dataset: str) -> str:
    if not (root / CATALOG / dataset / ENTRY).is_file():
        return f"The labelled data is called {dataset}."
    entry = load_entry(root / CATALOG / dataset)
    return f"{entry.title}. {entry.citation} Terms: {entry.terms}"


def _teachers(root: Path, stage: Path) -> list[str] | None:
    if teachers := Results.load(stage).details.get("teachers"):
        embeddings = (stage.parent.parent / "embeddings" / name for name in teachers)
        named = (" and ".join(_published(one, "")) or "our own models" for one in embeddings)
        return [f"a head on {name}" for name in named]
    stage = stage.parent if stage.parent.parent.name == "students" else stage  # a further seed
    record = root / "records" / stage.parent.parent.name / f"label_text@{stage.name}.json"
    if not record.is_file():
        return None
    folders = [root / path for path in read_json(record)["inputs"] if "/variants/" in path]
    if not all(folder.is_dir() for folder in folders):
        return None
    return [
        f"{one.name}, on {' and '.join(_published(one)) or 'our own models'}" for one in folders
    ]


def _published(folder: Path, below: str = "embedding") -> list[str]:
    """The transformers that a model reads, or whose pieces it has."""
    found: list[Any] = [read_json(path) for path in sorted((folder / below).glob("**/model.json"))]
    return [
        f"{_name(one.get('settings', one))} (licence: {one['licence'] or 'none stated'})"
        for one in found
        if "licence" in one
    ]


def _name(source: dict[str, Any]) -> str:
    """A transformer that was given as a folder goes by that folder's name, without its path."""
    is_local = str(source.get("revision")).startswith("sha256-")
    return PureWindowsPath(source["model"]).name if is_local else str(source["model"])


def trained_at(folder: Path) -> datetime:
    """By its stage's record, which is the same in every clone, or else by its weights' file."""
    _, stage, root, _ = home_of(folder)
    match stage.relative_to(root).parts:
        case ("results", study, "tasks", task, embedding, seed):
            name = f"finetune@{task}-{embedding}-{seed.removeprefix('seed')}"
        case ("results", study, section, own, *_) if section in _STAGES:
            name = f"{_STAGES[section]}@{own}"
        case _:
            study = name = ""
    if (record := root / "records" / study / f"{name}.json").is_file():
        return datetime.fromisoformat(read_json(record)["finished"]).astimezone(UTC)
    return datetime.fromtimestamp((folder / "weights.safetensors").stat().st_mtime, UTC)
