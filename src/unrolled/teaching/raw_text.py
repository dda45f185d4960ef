"""Raw text for a task: the stage that gathers it, in the units that the task's model reads.

Its folder has ``text.json``, and chunks that have a document on each line. Where there is more
text than teachers have time for, ``pool/`` has the same for the text that students may pick from.
"""

import json
import math
import random
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import chain, compress, groupby, product
from pathlib import Path

import numpy as np

from unrolled.data import privacy
from unrolled.data.corpus import WITHHELD
from unrolled.data.dataset import OUT_OF_SCOPE, SILVER, open_dataset
from unrolled.data.detect import Head
from unrolled.data.examples import Example, Worded, is_suggested, row_of
from unrolled.data.passages import LONGEST, filled, in_context
from unrolled.data.readers.text import Passage, read_passages
from unrolled.data.same_text import HeldOut, key_of
from unrolled.data.tokenizer import Quoted, quote_of
from unrolled.declaration import Job
from unrolled.embeddings.pieces.spec import COUNTS
from unrolled.runtime.decoders import Ints
from unrolled.settings.data import Habit, TextSource
from unrolled.storage import read_json, read_jsonl, write_json, write_jsonl
from unrolled.tasks.kind import task_kind
from unrolled.tasks.task_data import SAMPLE, UNSEEN, TaskData
from unrolled.teaching.settings import Unlabelled

Document = list[list[str]]
CHUNK = 10_000  # words: what labelling holds in memory, and the most work that a kill costs it
OWN, SPARE = "train", "spare"  # the task's training text, and what `per_class` left of it
VARIED = "varied"  # altered copies of the training texts, each with the key of its original
POOL, DOUBTED = "pool", "doubted"  # folders: what a first student reads, and what it picked
POOLED = 25  # times the words that are labelled. A student reads them in about a teacher's time.
_FIRST = 4  # the first student learns from one in so many of the typical chunks
_ONE_IN, _UNSEEN_WORDS = 30, 4000  # of the documents that are set aside, and their most
_ONE_IN_FOR_SCOPE = 10  # whose threshold rests on the twentieth of those that are least alike
_COUNTED, _SAMPLED = 50, 15  # chunks, at most, in which words are counted, and of a `SAMPLE`
_DROPPED, _SWAPPED = 0.1, 0.1  # of a variation's words
_PRIOR = 20  # words of no likeness either way, so that a short passage cannot top the list by luck


def size_of(document: Document) -> int:
    return sum(map(len, document))


def write_text(folder: Path, documents: Iterable[Document], about: dict[str, int]) -> None:
    chunks = words = 0
    for chunk in filled(documents, size_of, CHUNK):
        write_jsonl(folder / f"{chunks:06}.jsonl", map(_row, chunk))
        chunks, words = chunks + 1, words + sum(map(size_of, chunk))
    write_json(folder / "text.json", {"chunks": chunks, "words": words, **about})


class RawText:
    def __init__(self, folder: Path) -> None:
        self.folder, self.about = folder, read_json(folder / "text.json")
        self.gathered = [f"{number:06}" for number in range(self.about["chunks"])]
        self.labels: Path | None = None  # the folder of a run that picks its own text

    @property
    def chunks(self) -> list[str]:
        varied = [VARIED] if (self.folder / f"{VARIED}.jsonl").exists() else []
        return [OWN, SPARE, *self.gathered, *varied]

    def picked_in(self, labels: Path) -> "RawText":
        """What a run's first student learns from, and then whatever that one has picked."""
        text = copy(self)
        text.gathered, text.labels = self.gathered[::_FIRST], labels
        if (labels / DOUBTED / "text.json").exists():
            text.gathered += [f"{DOUBTED}/{name}" for name in RawText(labels / DOUBTED).gathered]
        return text

    def documents(self, chunk: str) -> list[Document]:
        folder = self.labels if self.labels and chunk.startswith(DOUBTED) else self.folder
        return list(_stored(folder / f"{chunk}.jsonl"))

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
        named = ((words, f"{chunk}-{n}") for n, document in documents for words in document)
        return in_context(example(words, document=name) for words, name in named)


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
    return " ".join(quote_of(words).split() or words)


def gather_text(
    job: Job,
    raw: list[Path],
    data_folder: Path,
    settings: Unlabelled,
    language: str,
) -> None:
    data = TaskData(data_folder)
    outside = [one.words for one in data.unchecked(OUT_OF_SCOPE)]  # or they would seem in scope
    held, train, removed = HeldOut(data.held_out_in_any_fold() + outside), data.examples("train"), 0
    kind = task_kind(data.about["kind"])
    by_sentence = kind.tokenized or kind.back_translates
    has_documents = kind.tokenized and in_documents(train)
    own = [words for words in map(kind.raw_words, train) if words not in held]

    silver = data.unchecked(SILVER)
    has_documents |= kind.tokenized and in_documents(silver)
    unmet = {key_of(one.words) for one in silver}  # in the raw text, which has them in context

    def documents() -> Iterator[Document]:
        nonlocal removed
        for folder, text in zip(raw, settings.text, strict=True):
            for passage in _passages(folder, text, language, data.habits, has_documents):
                if kind.back_translates:  # a translator has to learn the spelling and the spacing
                    passage = [written(words).split() for words in passage]
                kept = held.cleared(passage)
                removed += len(passage) - len(kept)
                found = as_documents(kept, by_sentence, has_documents)
                unmet.difference_update(map(key_of, chain(*found)) if unmet else ())
                yield from found
        rest = (one for one in silver if key_of(one.words) in unmet)
        for _, own in groupby(rest, lambda one: one.document if has_documents else one.text):
            yield from filled((one.words for one in own), len, LONGEST if has_documents else 0)

    unseen: list[Document] = []  # in place of dev, to balance a student and measure its doubt
    lacks_dev, pool = not data.about["examples"]["dev"], job.scratch / "pool.jsonl"
    one_in = _ONE_IN_FOR_SCOPE if kind.has_scope else _ONE_IN
    taught = _less_some(documents(), unseen, one_in) if lacks_dev else documents()
    write_jsonl(pool, map(_row, taught))
    if unseen:
        each = ((words, str(number)) for number, one in enumerate(unseen) for words in one)
        rows = (row_of(kind.example(words, document=name)) for words, name in each)
        write_jsonl(job.output / UNSEEN, rows)
    own = [] if data.about.get("folds") else own  # every label is test once, and so chooses nothing
    counts = Counter(chain(*own))
    if settings.words:
        ranks, most = _ranks(pool, own), settings.words
        if kind.teachable and settings.picking == "doubted" and ranks.max(initial=0) > most:
            (job.output / POOL).mkdir()
            write_text(job.output / POOL, compress(_stored(pool), ranks <= POOLED * most), {})
        write_text(job.output, compress(_stored(pool), ranks <= most), {"removed": removed})
    else:
        write_text(job.output, _stored(pool), {"removed": removed})
    if kind.teachable:
        text = RawText(job.output)
        for chunk in text.gathered[:: 1 + len(text.gathered) // _COUNTED]:
            counts.update(word for one in text.documents(chunk) for word in chain(*one))
        write_json(job.output / COUNTS, {"words": dict(counts.most_common())})
    if kind.has_scope:  # what the teacher is sure to read anyway
        sure = text.picked_in(job.scratch) if (job.output / POOL).is_dir() else text
        texts = (one for chunk in sure.gathered[:_SAMPLED] for one in text.examples(chunk, data))
        write_jsonl(job.output / SAMPLE, map(row_of, texts))
    if settings.variations:
        given = [*train, *data.examples("test")] if data.about.get("folds") else train
        varied = _variations(list(map(kind.raw_words, given)), own, settings.variations)
        write_jsonl(job.output / f"{VARIED}.jsonl", varied)


def _less_some(
    documents: Iterable[Document], aside: list[Document], one_in: int
) -> Iterator[Document]:
    room = _UNSEEN_WORDS
    for document in documents:
        if _chance_of(document) % one_in == 0 and size_of(document) <= room:
            aside.append(document)
            room -= size_of(document)
        else:
            yield document


def _chance_of(document: Document) -> int:
    """The same however the pool changes."""
    return zlib.crc32(" ".join(document[0]).encode(errors="replace"))


def _passages(
    folder: Path, text: TextSource, language: str, habits: list[Habit], joined: bool
) -> Iterator[Document]:
    with open_dataset(folder, text) as dataset:
        given = dataset.settings.model_dump(exclude_unset=True)
        rules = TextSource.model_validate({"language": language, "tokenizing": habits} | given)
        for path in dataset.files("train"):
            yield from passages_of(path, rules, joined)


def _variations(
    texts: list[list[str]], donors: list[list[str]], copies: int
) -> Iterator[dict[str, object]]:
    """Stretches of them, with some words dropped or replaced (after Tang et al. 2019).

    Each text has its own seed, so that more labels leave its variations as they were.
    """
    every = list(chain(*donors))
    for turn, words in product(range(copies), texts):
        draw = random.Random(f"{turn} {key_of(words)}")
        length = draw.randint(min(3, len(words)), len(words))
        start = draw.randint(0, len(words) - length)
        kept = [word for word in words[start : start + length] if draw.random() >= _DROPPED]
        if kept:
            varied = [draw.choice(every or words) if draw.random() < _SWAPPED else w for w in kept]
            yield {"of": key_of(words), "words": varied}


def _row(document: Document) -> list[object]:
    return [{"words": s, "written": text} if (text := quote_of(s)) else s for s in document]


def _stored(path: Path) -> Iterator[Document]:
    with path.open(encoding="utf-8", newline="\n") as file:
        for row in map(json.loads, file):
            yield [Quoted(s["words"], s["written"]) if isinstance(s, dict) else s for s in row]


def _ranks(pool: Path, own: list[list[str]]) -> Ints:
    """For each document, the words in it and in all that are more typical of the task.

    That goes by how much likelier the task makes its words than the pool does (Moore and Lewis
    2010). Names and numbers count by their shape, since new ones are what a student has to meet.
    """

    def terms(document: Document) -> Iterator[str]:
        for word in chain(*document):
            yield "A" if word[0].isupper() else "0" if word[0].isdigit() else word

    wanted, found = Counter(terms(own)), Counter[str]()
    for document in _stored(pool) if wanted else ():
        found.update(terms(document))
    scale = found.total() / max(1, wanted.total())
    gain = {term: math.log(0.5 + 0.5 * scale * wanted[term] / n) for term, n in found.items()}

    def likeness_of(one: Document) -> float:
        if not wanted:
            return _chance_of(one)
        return sum(map(gain.__getitem__, terms(one))) / (size_of(one) + _PRIOR)

    rated = ((likeness_of(one), size_of(one)) for one in _stored(pool))
    likeness, sizes = np.fromiter(rated, (float, 2)).T
    order = np.argsort(-likeness, kind="stable")
    ranks = np.empty(len(order), np.int64)
    ranks[order] = sizes[order].cumsum()
    return ranks
