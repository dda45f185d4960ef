"""The page that says what an export is: its scores, data and teachers, and the text it holds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import filterfalse
from pathlib import Path, PureWindowsPath
from statistics import fmean

from unrolled.data.catalog import CATALOG, ENTRY, load_entry
from unrolled.data.dataset import CLASSES, SILVER
from unrolled.data.privacy import FEWEST_TEXTS
from unrolled.embeddings.bilm.model import BiLMEmbedder
from unrolled.embeddings.word2vec.model import VectorEmbedder
from unrolled.export.networks import Check, Exportable
from unrolled.runtime.predictor import Record
from unrolled.saved.origin import WEIGHTS, Origin
from unrolled.scoring.results import Results, Score, is_warning
from unrolled.storage import read_json
from unrolled.tasks.loading import TfidfScorer
from unrolled.tasks.task_data import Home, home_of

_UNCHECKED = {
    SILVER: "No person checked {:,} of its examples.",
    CLASSES: "It learned from the names of its classes, and any descriptions.",
}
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
        history.data = ["It learned from every label, and had not been scored yet."]
        given = results.details.get("final", {}).get("unchecked", {})
        history.data += [_UNCHECKED[part].format(count) for part, count in given.items()]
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
    run = origin.system, origin.fraction
    scores = [score for score in results.scores if (score.system, score.fraction) == run]
    scores = [score for score in scores if origin.fold in (None, score.fold)]
    has_folds = any(score.fold is not None for score in scores)
    return list(_means(scores)) if origin.fold is None and has_folds else scores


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
        if not all((embeddings / name).is_dir() for name in origin.teacher_embeddings):
            return None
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


def card(
    rules: Record, history: History, compared: list[str], stored: list[str], package: str | None
) -> str:
    metric, labels = rules["task"]["metric"], rules["decoder"]["labels"]
    teachers = "Not known: the folder was exported without its study's results and records."
    if history.teachers is not None:
        teachers = "; ".join(history.teachers) or "None."
    scores = [f"{s.split} {s.metric}: {s.value:.2f}" for s in history.scores if s.metric == metric]
    sections = {
        "Labels": [", ".join(labels)],
        "Scores of the original": scores or ["Not known."],
        "Against the original": compared,
        "Data": history.data or ["Not known."],
        "What it holds of the text that it learned from": stored,
        "Teacher": [teachers],
        "It holds pieces of": history.pretrained,
    }
    lines = [
        f"# A model for {rules['kind']}, in {'int8' if rules['int8'] else 'float32'}\n",
        f"Exported by `unrolled`. Its language is {_plain(rules['language'])}.\n",
        f"    {f'python -m {package}' if package else 'unrolled predict FOLDER'} < texts.txt\n",
    ]
    for title, items in sections.items():
        if items:
            lines += [f"## {title}\n", *(f"- {_plain(item)}" for item in items), ""]
    return "\n".join(lines)


def summary(check: Check, metric: str) -> list[str]:
    texts = "dev examples" if check.scores else "made-up texts (no dev set was at hand)"
    lines = [
        f"The same answer for {check.same:,} of {check.examples:,} {texts}.",
        f"The network's scores differ by {check.error:.3%} of their spread.",
    ]
    if check.scores:
        before, after = check.scores
        lines.append(f"Dev {metric}: {after:.2f}, against {before:.2f} ({after - before:+.2f}).")
    return lines


def _plain(text: str) -> str:
    """Labels and names are the user's, and must not turn into links or HTML."""
    return re.sub(r"([\\`*<>\[\]&#~]|\b_|_\b)", r"\\\1", " ".join(text.split()))


_RULE = (
    f"Each was in at least {FEWEST_TEXTS} different sentences or texts, outside anything that "
    "looks like a number of an account or a phone, an address, a link, a key or a password. "
    "A name that so many have is among them."
)
_WEIGHTS = (
    "The labels' names, and weights that were learned from the text. It holds no example, but "
    "its answers can still show something of what it learned from."
)


def stored_text(model: Exportable, counted: bool) -> list[str]:
    """Without ``counted``, the commonest English words were kept on trust."""
    rule = _RULE if counted else f"{_RULE} Or else it is a mark, or of a very common English word."
    if isinstance(model, TfidfScorer):
        terms, letters = (len(set(model.weighting.rows[p]) - {""}) for p in ("terms", "letters"))
        held = f"{terms:,} words and pairs of words, and {letters:,} short runs of letters"
        return [f"{held}, in the clear. {rule}", _WEIGHTS]
    words, files = set(model.vocabulary.words if model.settings.word_size else ()), []
    for part in model.embedding.modules():
        if isinstance(part, BiLMEmbedder) and part.pretrained.settings.tied_words:
            words.update(part.pretrained.vocabulary.words)
        elif isinstance(part, VectorEmbedder) and part.description["settings"]:
            words.update(part.vocabulary.words)
        elif isinstance(part, VectorEmbedder):
            kinds = {True: "word list", False: "file of vectors", None: "word list or vectors"}
            files.append(
                f"All {len(part.vocabulary.words):,} words of the "
                f"{kinds[part.description.get('word_list')]} that the study names under "
                "pretrained, in the clear. They were asked for, so none is left out, however rare."
            )
    own = [f"{len(words):,} words, in the clear. {rule}"] if words else []
    if model.clusters and model.least_likeness is not None:
        count = len(model.clusters.directions)
        own.append(
            f"{count} vectors, each the mean of at least {FEWEST_TEXTS} texts', for its scope."
        )
    return [*own, *files, _WEIGHTS]
