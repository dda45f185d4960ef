"""Preparing sentence pairs: finding each side's files, and learning subwords."""

from collections import Counter
from itertools import chain
from pathlib import Path

from unrolled.data.dataset import Dataset
from unrolled.data.same_text import key_of
from unrolled.errors import InputError, UserError
from unrolled.tasks.kind import TaskKind
from unrolled.tasks.translation.parallel import Pair, read_parallel
from unrolled.tasks.translation.settings import ParallelData
from unrolled.tasks.translation.subwords import Subwords


def drop_repeats(
    dataset: Dataset[ParallelData], splits: dict[str, list[Pair]], notes: Counter[str]
) -> None:
    """Only where dev or test will be taken from train."""
    if dataset.settings.folds or not (splits["dev"] and splits["test"]):
        first: dict[tuple[str, str], Pair] = {}
        for pair in splits["train"]:
            first.setdefault((key_of([pair.source]), key_of([pair.target])), pair)
        notes["pairs dropped for repeating an earlier one"] = len(splits["train"]) - len(first)
        splits["train"] = list(first.values())


def learn_subwords(
    dataset: Dataset[ParallelData], splits: dict[str, list[Pair]], notes: Counter[str], output: Path
) -> None:
    """Also drops the training pairs that have too many."""
    settings, train = dataset.settings, splits["train"]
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


def _learn(lines: list[str], size: int) -> Subwords:
    try:
        return Subwords.learn(lines, size)
    except (RuntimeError, ValueError) as error:
        raise UserError(
            f"Could not learn {size} subwords. If the text has more distinct characters than "
            f"that, raise `source_pieces` or `target_pieces`. SentencePiece said: {error}"
        ) from error


def read_pairs(
    dataset: Dataset[ParallelData],
    split: str,
    kind: TaskKind[ParallelData, Pair, str],
    notes: Counter[str],
) -> list[Pair]:
    settings = dataset.settings
    patterns = getattr(settings, split)
    templated = any("{language}" in pattern for pattern in patterns)
    if not templated:
        formats = {path: kind.format_of(path, settings) for path in dataset.files(split)}
        if "parallel" not in formats.values():
            pairs: list[Pair] = []
            for path, name in formats.items():
                read = kind.formats[name].read(path, dataset, notes)
                pairs += read if isinstance(read, list) else chain(*read.values())
            return pairs
    if templated != bool(settings.languages) and (templated or len(patterns) != 2):
        problem = "`languages: [SOURCE, TARGET]` and `{language}` in the file names go together."
        raise InputError(dataset.folder, None, f"{problem} Give both or neither.")
    if templated and settings.languages:
        sources, targets = (dataset.files(split, language) for language in settings.languages)
    elif len(patterns) == 2:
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
