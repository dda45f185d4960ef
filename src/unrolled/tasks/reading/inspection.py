"""What was read from files, in numbers, labels and a few examples."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from unrolled.data.detect import is_blank
from unrolled.data.examples import Sentence
from unrolled.data.readers.lines import storage_of
from unrolled.data.readers.text import read_text
from unrolled.data.readers.vectors import is_vectors, read_vectors
from unrolled.data.readers.workbook import is_workbook
from unrolled.errors import UserError
from unrolled.tasks.kind import task_kind
from unrolled.tasks.reading.last_check import last_check
from unrolled.tasks.reading.loose_files import LooseFiles, files_at, kind_of

_SHOWN = 3


def inspections(
    paths: list[Path], kind: str | None, options: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """One, or for a folder that holds several kinds of file, one for each."""
    encoding, groups = options.get("encoding", "utf-8"), defaultdict(list)
    if kind is None and len(paths) == 1 and paths[0].is_file() and is_vectors(paths[0]):
        words, vectors = read_vectors(paths[0], encoding=encoding)
        yield {
            "kind": "vectors",
            "words": len(words),
            "width": vectors.shape[1],
            "samples": words[:_SHOWN],
        }
        return
    if kind is None and "format" not in options and any(map(Path.is_dir, paths)):
        for path in (file for one in paths for file in files_at(one)):
            if path.suffix != ".conf" and not is_blank(path, encoding):
                groups[kind_of(path, encoding)].append(path)
    if len(groups) < 2 or any(path.suffix == ".ann" for path in groups.get("tagging", ())):
        yield inspection(LooseFiles.at(paths, kind, options))
        return
    for name, own in groups.items():
        fitting: dict[str, Any] = (
            options
            if name != "text"
            else {k: v for k, v in options.items() if k.startswith(("encoding", "language"))}
        )
        yield inspection(LooseFiles.at(own, name if name == "text" else None, fitting)) | {
            "such as": str(own[0])
        }


def inspection(files: LooseFiles) -> dict[str, Any]:
    found = _text(files) if files.kind == "text" else _task(files)
    stored = {_stored(path, files.settings.encoding) for path in files.files}
    forms = defaultdict(list)
    for path in files.files if len(files.formats()) > 1 and files.kind != "translation" else ():
        forms[files.format_of(path)].append(path)
    for own in list(forms.values())[1:]:  # the first has its samples
        other = replace(
            files,
            groups=[own[:1]],
            settings=files.settings.model_copy(update={"train": ["0"]}),
            notes=Counter(),
        )
        with suppress(UserError):  # one file alone may hold no example
            shown = (
                _text(other)["samples"]
                if files.kind == "text"
                else map(task_kind(files.kind).shown, other.examples())
            )
            found["samples"] += [
                sample for sample in islice(shown, 1) if sample not in found["samples"]
            ]
    return {
        "format": ", ".join(files.formats()),
        "kind": files.kind,
        "encoding": ", ".join(sorted(stored)),
        "files": len(files.files),
        **found,
        "warnings": files.warnings(),
    }


def _stored(path: Path, encoding: str) -> str:
    if is_workbook(path):
        return "xlsx"
    compression, encoding, _ = storage_of(path, encoding)
    return encoding.replace("-sig", " with a byte-order mark") + f" ({compression})" * bool(
        compression
    )


def _text(files: LooseFiles) -> dict[str, Any]:
    sentences, tokens, shown = 0, 0, list[str]()
    for path in files.files:
        before = sentences
        for words in read_text(path, files.settings):
            sentences, tokens = sentences + 1, tokens + len(words)
            if len(shown) < _SHOWN:
                shown.append(" ".join(words))
        files.notes["files that hold no text"] += sentences == before
    return {"sentences": sentences, "tokens": tokens, "samples": shown}


def _task(files: LooseFiles) -> dict[str, Any]:
    examples, kind = files.examples(), task_kind(files.kind)
    sentences = [words for example in examples for words in example.sentences]
    found: dict[str, Any] = {kind.counted_as: len(examples)}
    found |= {"sentences": len(sentences)} if kind.tokenized else {}
    found["tokens"] = sum(map(len, sentences))
    if issubclass(kind.example, Sentence):
        found["spans"] = sum(len(example.spans) for example in examples)
    if documents := {example.document for example in examples} - {""}:
        found["documents"] = len(documents)
    if labels := Counter(x for example in examples for x in getattr(example, "labels", ())):
        found["labels"] = dict(labels.most_common())
    files.notes.update(last_check(files.files[0], files.kind, examples, files.settings))
    marked = [example for example in examples if getattr(example, "spans", None)] or examples
    return found | {"samples": [kind.shown(example) for example in islice(marked, _SHOWN)]}
