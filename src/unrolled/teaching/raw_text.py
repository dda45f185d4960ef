"""Raw text in the units that a task's model reads, and the folder in which it is gathered.

The folder has ``text.json``, and chunks that have a document on each line.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path

from unrolled.data import privacy
from unrolled.data.corpus import WITHHELD
from unrolled.data.detect import Head
from unrolled.data.examples import Example, Worded, is_suggested
from unrolled.data.passages import LONGEST, filled, in_context
from unrolled.data.readers.text import Passage, Quoted, read_passages
from unrolled.data.same_text import HeldOut, key_of
from unrolled.settings.data import TextSource
from unrolled.storage import read_json, read_jsonl, write_json, write_jsonl
from unrolled.tasks.kind import task_kind
from unrolled.tasks.task_data import TaskData

Document = list[list[str]]
CHUNK = 10_000  # words: what labelling holds in memory, and the most work that a kill costs it
OWN, SPARE = "train", "spare"  # the task's training text, and what `per_class` left of it
VARIED = "varied"  # altered copies of the training texts, each with the key of its original


def size_of(document: Document) -> int:
    return sum(map(len, document))


def write_text(folder: Path, documents: Iterable[Document], about: dict[str, int]) -> None:
    chunks = words = 0
    for chunk in filled(documents, size_of, CHUNK):
        write_jsonl(folder / f"{chunks:06}.jsonl", chunk)
        chunks, words = chunks + 1, words + sum(map(size_of, chunk))
    write_json(folder / "text.json", {"chunks": chunks, "words": words, **about})


class RawText:
    def __init__(self, folder: Path) -> None:
        self.folder, self.about = folder, read_json(folder / "text.json")
        self.gathered = [f"{number:06}" for number in range(self.about["chunks"])]
        self.chunks = [OWN, SPARE, *self.gathered]
        if (folder / f"{VARIED}.jsonl").exists():
            self.chunks.append(VARIED)

    def documents(self, chunk: str) -> list[Document]:
        return read_jsonl(self.folder / f"{chunk}.jsonl")

    def examples(self, chunk: str, data: TaskData) -> list[Worded]:
        """Without labels. Only the task's own text differs from fold to fold."""
        example = task_kind(data.about["kind"]).example
        if chunk == OWN:
            held, own = HeldOut(data.held_out()), in_context(data.examples("train"))
            return [example(e.words, document=e.document) for e in own if e.words not in held]
        if chunk == SPARE:
            held = HeldOut(data.held_out())
            return [example(words) for words in data.spare() if words not in held]
        if chunk == VARIED:
            held, keys = HeldOut(data.held_out()), {key_of(e.words) for e in data.examples("train")}
            rows = read_jsonl(self.folder / f"{chunk}.jsonl")
            found = (row["words"] for row in rows if row["of"] in keys)
            return [example(words, document=privacy.VARIED) for words in found if words not in held]
        documents = enumerate(self.documents(chunk))
        return in_context(
            example(words, document=f"{chunk}-{n}") for n, one in documents for words in one
        )


def in_documents(train: Sequence[Example]) -> bool:
    return any(example.document and not is_suggested(example) for example in train)


def passages_of(path: Path, rules: TextSource, joined: bool) -> Iterator[Document]:
    """Each paragraph, record or line. With ``joined``, lines between blank ones go together."""
    splitter, passages = read_passages(path, rules)
    by_line = splitter.format in ("lines", "tokenized")
    runs: Iterable[Iterable[Passage]] = ([passage] for passage in passages)
    if joined and by_line and "" in map(str.strip, Head(path, rules.encoding).lines):
        runs = (run for _, run in groupby(passages, lambda line: not line[1].strip()))
    for run in runs:
        found = (words for words in splitter.sentences(run) if WITHHELD not in words)
        yield from filled(found, len, LONGEST)


def as_documents(passage: Document, by_sentence: bool, has_documents: bool) -> list[Document]:
    """The passage, or each of its sentences, or all its words as one text."""
    if has_documents or not passage:
        return [passage] if passage else []
    if by_sentence:
        return [[words] for words in passage]
    return [[Quoted(chain(*passage), " ".join(map(written, passage)))]]


def written(words: list[str]) -> str:
    """On one line."""
    return " ".join(words.text.split() if isinstance(words, Quoted) else words)
