"""The prepare stage: read a task's files, split and check them, and store them in one form."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

from unrolled.data.dataset import SPLITS, Dataset, open_dataset
from unrolled.data.examples import Pair, Sentence
from unrolled.data.readers.conll import read_conll
from unrolled.data.readers.mpqa import read_mpqa
from unrolled.data.readers.parallel import read_gettext, read_parallel
from unrolled.data.readers.standoff import read_standoff
from unrolled.data.splits import complete_splits
from unrolled.data.subwords import Subwords
from unrolled.errors import InputError, UserError
from unrolled.job import Job
from unrolled.settings.data import ParallelData, TaggedData
from unrolled.storage import write_json, write_jsonl


def prepare_task(job: Job, raw: Path, settings: TaggedData | ParallelData) -> None:
    notes: Counter[str] = Counter()
    splits: dict[str, list[Any]]
    with open_dataset(raw, settings) as opened:
        dataset: Dataset[Any] = opened
        if isinstance(settings, TaggedData):
            kind, splits = "tagging", _tagged(dataset, notes)
        else:
            kind, splits = "translation", _parallel(dataset, notes, job.output)
    seen = {example.text for example in splits["train"]}
    for split in SPLITS:
        write_jsonl(job.output / f"{split}.jsonl", map(vars, splits[split]))
        if split != "train":
            repeats = sum(example.text in seen for example in splits[split])
            notes[f"{split} sentences that are also in train"] = repeats
    warnings = {note: count for note, count in notes.items() if count}
    for note, count in warnings.items():
        print(f"warning: {settings.source}: {note}: {count}", file=sys.stderr)
    about = {
        "kind": kind,
        "dataset": settings.source,
        "fold": dataset.settings.fold if dataset.settings.format == "mpqa" else None,
        "labelled_by_model": dataset.labelled_by_model,
        "examples": {split: len(splits[split]) for split in SPLITS},
        "warnings": warnings,
    }
    write_json(job.output / "data.json", about)


def _tagged(dataset: Dataset[TaggedData], notes: Counter[str]) -> dict[str, list[Sentence]]:
    settings = dataset.settings
    splits: dict[str, list[Sentence]] = {split: [] for split in SPLITS}
    for split in SPLITS:
        for path in dataset.files(split):
            if settings.format == "conll":
                found = {split: read_conll(path, settings)}
            elif settings.format == "mpqa":
                found = read_mpqa(path, settings.layer, settings.fold)
            else:
                found = read_standoff(path, notes)
            for own_split, sentences in found.items():
                splits[own_split if split == "train" else split] += sentences
    splits = complete_splits(splits)
    labels = {span.label for sentence in splits["train"] for span in sentence.spans}
    if not labels:
        raise InputError(
            dataset.folder, None, "the training data has no spans. Check `tag_column`."
        )
    for split in ("dev", "test"):
        for span in (span for sentence in splits[split] for span in sentence.spans):
            if span.label not in labels:
                notes[f"{split} spans of type {span.label}, which train lacks"] += 1
    return splits


def _parallel(
    dataset: Dataset[ParallelData], notes: Counter[str], output: Path
) -> dict[str, list[Pair]]:
    settings = dataset.settings
    splits = {split: _pairs(dataset, split, notes) for split in SPLITS}
    if not (splits["dev"] and splits["test"]):
        first: dict[str, Pair] = {}
        for pair in splits["train"]:
            first.setdefault(pair.source.casefold(), pair)
        notes["pairs dropped for repeating a source"] = len(splits["train"]) - len(first)
        splits["train"] = list(first.values())
    splits = complete_splits(splits)

    train = splits["train"]
    sources, targets = [pair.source for pair in train], [pair.target for pair in train]
    if settings.target_pieces is None:
        source = target = _learn(sources + targets, settings.source_pieces)
    else:
        source = _learn(sources, settings.source_pieces)
        target = _learn(targets, settings.target_pieces)
    (output / "source.spm").write_bytes(source.proto)
    (output / "target.spm").write_bytes(target.proto)

    def length(pair: Pair) -> int:
        return max(len(source.encode(pair.source)), len(target.encode(pair.target)))

    splits["train"] = [pair for pair in train if length(pair) <= settings.max_length]
    notes["training pairs dropped for exceeding max_length"] = len(train) - len(splits["train"])
    if not splits["train"]:
        raise InputError(dataset.folder, None, "every pair is too long. Raise `max_length`.")
    return splits


def _learn(lines: list[str], size: int) -> Subwords:
    try:
        return Subwords.learn(lines, size)
    except (RuntimeError, ValueError) as error:
        raise UserError(
            f"Could not learn {size} subwords. If the text has more distinct characters than "
            f"that, raise `source_pieces` or `target_pieces`. SentencePiece said: {error}"
        ) from error


def _pairs(dataset: Dataset[ParallelData], split: str, notes: Counter[str]) -> list[Pair]:
    settings = dataset.settings
    patterns = getattr(settings, split)
    if patterns and any("{language}" in p for p in patterns) != bool(settings.languages):
        problem = "`languages: [SOURCE, TARGET]` and `{language}` in the file names go together."
        raise InputError(dataset.folder, None, f"{problem} Give both or neither.")
    if settings.format == "gettext":
        return [pair for path in dataset.files(split) for pair in read_gettext(path, notes)]
    if settings.languages:
        sources, targets = (dataset.files(split, language) for language in settings.languages)
    elif len(patterns) in (0, 2):
        files = dataset.files(split)
        sources, targets = files[: len(files) // 2], files[len(files) // 2 :]
    else:
        problem = f"say which file is which language, as in `{split}: [{split}.en, {split}.fr]`."
        raise InputError(dataset.folder, None, problem)
    if len(sources) != len(targets):
        raise InputError(dataset.folder, None, f"`{split}` needs as many sources as targets.")
    return [
        pair
        for source, target in zip(sources, targets, strict=True)
        for pair in read_parallel(source, target, settings.encoding, notes)
    ]
