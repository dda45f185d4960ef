"""What was read from files, in numbers, labels and a few examples."""

from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

from unrolled.data import tokenizer
from unrolled.data.examples import Sentence
from unrolled.data.loose_files import LooseFiles
from unrolled.data.readers.lines import storage_of
from unrolled.data.readers.text import read_text
from unrolled.data.readers.workbook import is_workbook
from unrolled.kinds import task_kind

_SHOWN = 3


def inspection(files: LooseFiles) -> dict[str, Any]:
    found = _text(files) if files.kind == "text" else _task(files)
    stored = {_stored(path, files.settings.encoding) for path in files.files}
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
    if not kind.texts_recur:
        distinct = {example.text for example in examples}
        files.notes["examples that repeat an earlier text"] = len(examples) - len(distinct)
    if kind.tokenized:
        _compare_tokens(sentences, files)
    marked = [example for example in examples if getattr(example, "spans", None)] or examples
    return found | {"samples": [kind.shown(example) for example in islice(marked, _SHOWN)]}


def _compare_tokens(sentences: list[list[str]], files: LooseFiles) -> None:
    words = [word for sentence in sentences for word in sentence]
    unit = tokenizer.unit_of(files.settings.language, getattr(files.settings, "tokenizing", ()))
    split = sum(len(tokenizer.words(word, unit)) > 1 for word in words)
    if split > len(words) / 10:
        files.notes["words that raw text would be split inside (tag text that is tokenized)"] = (
            split
        )
