"""What an export says of its model's past: its scores, its data, its teachers and its date."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import filterfalse
from pathlib import Path, PureWindowsPath
from statistics import fmean

from unrolled.data.catalog import CATALOG, ENTRY, load_entry
from unrolled.saved.origin import WEIGHTS, Origin
from unrolled.scoring.results import Results, Score, is_warning
from unrolled.storage import read_json
from unrolled.tasks.home import Home, home_of

_UNPUBLISHED = "our own models"


@dataclass
class History:
    dev: Path | None = None  # its predictions, with the examples
    scores: list[Score] = field(default_factory=list)
    data: list[str] = field(default_factory=list)
    teachers: list[str] | None = None  # None where it is not known
    pretrained: list[str] = field(default_factory=list)


def history_of(folder: Path) -> History:
    home, history = home_of(folder), History(pretrained=_published(folder / "embedding"))
    if (home.run / "dev.jsonl").is_file():
        history.dev = home.run / "dev.jsonl"
    if not ((origin := home.origin) and home.scored):
        return history
    history.teachers, results = _teachers(home, origin), Results.load(home.scored)
    if not (scores := _scores(origin, results)):
        history.data = ["It learned from every label, and its folds had not been scored yet."]
        return history
    history.scores = scores
    history.data = [_credit(home.root, scores[0].dataset), *filterfalse(is_warning, results.notes)]
    if origin.fraction < 1:
        history.data.append(f"It learned from {origin.fraction:.0%} of the training labels.")
    return history


def trained_at(folder: Path) -> datetime:
    """By its stage's record, which is the same in every clone, or else by its weights' file."""
    home = home_of(folder)
    if home.origin and home.in_project:
        record = home.root / "records" / home.origin.study / f"{home.origin.stage}.json"
        if record.is_file():
            return datetime.fromisoformat(read_json(record)["finished"]).astimezone(UTC)
    return datetime.fromtimestamp((folder / WEIGHTS).stat().st_mtime, UTC)


def _scores(origin: Origin, results: Results) -> list[Score]:
    """Where a model learned from every label, its folds speak."""
    scores = [
        s for s in results.scores if (s.system, s.fraction) == (origin.system, origin.fraction)
    ]
    scores = [score for score in scores if origin.fold in (None, score.fold)]
    has_final = origin.fold is None or "final" in results.details
    return list(_means(scores)) if has_final and scores and scores[0].fold is not None else scores


def _means(scores: list[Score]) -> Iterator[Score]:
    for split, metric in dict.fromkeys((score.split, score.metric) for score in scores):
        values = [s.value for s in scores if (s.split, s.metric) == (split, metric)]
        name = f"mean of {len(values)} folds, {split}"
        yield replace(scores[0], split=name, metric=metric, value=fmean(values))


def _credit(root: Path, dataset: str) -> str:
    if not (root / CATALOG / dataset / ENTRY).is_file():
        return f"The labelled data is called {dataset}."
    entry = load_entry(root / CATALOG / dataset)
    return f"{entry.title}. {entry.citation} Terms: {entry.terms}"


def _teachers(home: Home, origin: Origin) -> list[str] | None:
    def read_by(embedding: Path) -> str:
        return " and ".join(_published(embedding)) or _UNPUBLISHED

    if origin.teacher_embeddings:
        embeddings = home.run.parent.parent / "embeddings"
        return [f"a head on {read_by(embeddings / name)}" for name in origin.teacher_embeddings]
    variants = home.root / "results" / origin.study / "variants"
    if origin.teachers is None or not all((variants / name).is_dir() for name in origin.teachers):
        return None
    return [f"{name}, on {read_by(variants / name / 'embedding')}" for name in origin.teachers]


def _published(embedding: Path) -> list[str]:
    """The transformers that it reads, or whose pieces it has. A local one goes without its path."""
    names = []
    for description in map(read_json, sorted(embedding.glob("**/model.json"))):
        if "licence" in description:
            source = description.get("settings", description)
            is_local = str(source.get("revision")).startswith("sha256-")
            name = PureWindowsPath(source["model"]).name if is_local else source["model"]
            names.append(f"{name} (licence: {description['licence'] or 'none stated'})")
    return names
