"""The folder of gathered text: ``text.json``, and chunks that have a document on each line."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from unrolled.data import privacy
from unrolled.data.passages import filled, in_context
from unrolled.data.same_text import HeldOut, key_of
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

    def documents(self, chunk: str) -> list[Any]:
        return read_jsonl(self.folder / f"{chunk}.jsonl")

    def examples(self, chunk: str, data: TaskData) -> list[Any]:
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
            found = (row["words"] for row in self.documents(chunk) if row["of"] in keys)
            return [example(words, document=privacy.VARIED) for words in found if words not in held]
        documents = enumerate(self.documents(chunk))
        return in_context(
            example(words, document=f"{chunk}-{n}") for n, one in documents for words in one
        )
