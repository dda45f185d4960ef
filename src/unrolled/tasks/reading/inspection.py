"""What was read from files, in numbers, labels and a few examples."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from unrolled.data.detect import is_blank
from unrolled.data.examples import Sentence, labels_of
from unrolled.data.readers.lines import storage_of
from unrolled.data.readers.parquet import is_parquet
from unrolled.data.readers.text import read_text
from unrolled.data.readers.vectors import is_vectors, read_vectors
from unrolled.data.readers.workbook import is_workbook
from unrolled.errors import UserError
from unrolled.tasks.kind import task_kind
from unrolled.tasks.reading.loose_files import LooseFiles, Options, files_at, kind_of, kind_together
from unrolled.tasks.reading.prepare import last_check

_SHOWN = 3


# Counts, names, counts by label or by warning, and samples, in the order in which they are shown.
Inspection = dict[str, int | str | dict[str, int] | list[str]]


def inspections(paths: list[Path], kind: str | None, options: Options) -> Iterator[Inspection]:
    """One, or for a folder that holds several kinds of file, one for each."""
    encoding, groups = str(options.get("encoding", "utf-8")), defaultdict(list)
    if kind is None and len(paths) == 1 and paths[0].is_file() and is_vectors(paths[0]):
        words, vectors = read_vectors(paths[0], encoding=encoding)
        shape = {"words": len(words), "width": vectors.shape[1]}
        yield {"kind": "vectors", **shape, "samples": words[:_SHOWN]}
        return
    if kind is None and "format" not in options and any(map(Path.is_dir, paths)):
        every = [file for one in paths for file in files_at(one)]
        for path in () if kind_together(every, encoding) else every:
            if path.suffix != ".conf" and not is_blank(path, encoding):
                groups[kind_of(path, encoding)].append(path)
    if len(groups) < 2 or any(path.suffix == ".ann" for group in groups.values() for path in group):
        yield inspection(LooseFiles.at(paths, kind, options))
        return
    for name, group in groups.items():
        if name == "text":
            fitting = {k: v for k, v in options.items() if k.startswith(("encoding", "language"))}
            files = LooseFiles.at(group, name, fitting)
        else:
            files = LooseFiles.at(group, None, options)
        yield inspection(files) | {"such as": str(group[0])}


def inspection(files: LooseFiles) -> Inspection:
    counts, samples = _text(files) if files.kind == "text" else _task(files)
    stored = {_stored(path, files.settings.encoding) for path in files.files}
    formats, first_files = files.formats(), dict[str, Path]()
    for path in (
        files.files if len(formats) > 1 and not (files.may_be_paired or files.together) else ()
    ):
        first_files.setdefault(files.format_of(path), path)
    for path in list(first_files.values())[1:]:  # the first format has its samples
        settings = files.settings.model_copy(update={"train": ["0"]})
        other = replace(files, groups=[[path]], settings=settings, notes=Counter())
        with suppress(UserError):  # one file alone may hold no example
            if files.kind == "text":
                shown = _text(other).samples[:1]
            else:
                shown = list(map(task_kind(files.kind).shown, other.examples()[:1]))
            samples += [sample for sample in shown if sample not in samples]
    return {
        "format": ", ".join(formats),
        "kind": files.kind,
        "encoding": ", ".join(sorted(stored)),
        "files": len(files.files),
        **counts,
        "samples": samples,
        "warnings": files.warnings(),
    }


class _Summary(NamedTuple):
    counts: Inspection
    samples: list[str]


def _stored(path: Path, encoding: str) -> str:
    if is_workbook(path) or is_parquet(path):
        return "xlsx" if is_workbook(path) else "parquet"
    compression, encoding, _ = storage_of(path, encoding)
    encoding = encoding.replace("-sig", " with a byte-order mark")
    return f"{encoding} ({compression})" if compression else encoding


def _text(files: LooseFiles) -> _Summary:
    sentences, tokens, shown = 0, 0, list[str]()
    for path in files.files:
        before = sentences
        for words in read_text(path, files.settings):
            sentences, tokens = sentences + 1, tokens + len(words)
            if len(shown) < _SHOWN:
                shown.append(" ".join(words))
        files.notes["files that hold no text"] += sentences == before
    return _Summary({"sentences": sentences, "tokens": tokens}, shown)


def _task(files: LooseFiles) -> _Summary:
    examples, kind = files.examples(), task_kind(files.kind)
    sentences = [words for example in examples for words in example.sentences]
    counts: Inspection = {kind.counted_as: len(examples)}
    counts |= {"sentences": len(sentences)} if kind.tokenized else {}
    counts["tokens"] = sum(map(len, sentences))
    if issubclass(kind.example, Sentence):
        counts["spans"] = sum(len(example.labels) for example in examples)
    if files.habits:
        counts["tokenizing"] = ", ".join(files.habits)
    if documents := {example.document for example in examples} - {""}:
        counts["documents"] = len(documents)
    if labels := Counter(x for example in examples for x in labels_of(example)):
        counts["labels"] = dict(labels.most_common())
    files.notes.update(
        last_check(files.files[0], files.kind, examples, files.settings, files.habits)
    )
    marked = [example for example in examples if getattr(example, "spans", None)] or examples
    return _Summary(counts, [kind.shown(example) for example in islice(marked, _SHOWN)])
