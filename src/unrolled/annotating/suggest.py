"""From a pool of raw text to the texts that are most worth labelling, with guesses.

They are written in the forms that annotation tools import. `readers/reviewed.py` takes them back.
"""

import hashlib
import heapq
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree
from zlib import crc32

from unrolled.data import tokenizer
from unrolled.data.examples import Worded
from unrolled.data.passages import filled, in_context
from unrolled.data.readers.reviewed import CHANCE, COLUMN, FLAG, MARK, NO_LABEL, ROUND, UNREVIEWED
from unrolled.data.readers.table import write_csv
from unrolled.data.same_text import HeldOut, key_of
from unrolled.data.splits import SplitAssignments
from unrolled.data.tags import WordSpan, in_order
from unrolled.data.word_list import WordList
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.runtime.predictor import Predictor, Record, quoted
from unrolled.tasks.kind import task_kind
from unrolled.tasks.loading import TfidfScorer, predictor_of
from unrolled.tasks.model import TaskNetwork
from unrolled.tasks.picking import Doubt, doubts, varied
from unrolled.tasks.reading.loose_files import LooseFiles
from unrolled.tasks.task_data import TaskData
from unrolled.teaching import raw_text

_HELD = 20  # candidates for each suggestion, among which variety is sought


class Suggestion(NamedTuple):
    text: str
    words: list[str]
    guess: Any  # as the model predicts it
    doubt: Doubt


@dataclass
class Suggester:
    model: TaskNetwork | TfidfScorer
    data: TaskData | None
    known: list[Worded]  # labelled examples besides those
    cache: LayerCache | None
    counts: Counter[str] = field(default_factory=Counter)

    @cached_property
    def predictor(self) -> Predictor:
        return predictor_of(self.model)

    @property
    def by_chance(self) -> bool:
        """A model that has no score needs texts that can give it one."""
        return bool(self.data and self.data.is_unscored)

    def best(self, pool: LooseFiles, wanted: int) -> list[Suggestion]:
        """Memory holds one chunk of the pool, and the most doubtful texts so far."""
        held: list[tuple[float, int, str, Suggestion]] = []
        keys, order = set[str](), count(0, -1)
        for one in self._candidates(pool):
            if (key := key_of(one.words)) not in keys:
                keys.add(key)
                worth = (
                    crc32(key.encode(errors="replace"))
                    if self.by_chance
                    else sum(one.doubt.values())
                )
                heapq.heappush(held, (worth, next(order), key, one))
                if len(held) > _HELD * wanted:
                    keys.remove(heapq.heappop(held)[2])
        held.sort(reverse=True)
        if self.by_chance:
            return [entry[3] for entry in held[:wanted]]
        picks = varied([entry[2] for entry in held], [entry[3].doubt for entry in held])
        return [held[index][3] for index, _ in zip(picks, range(wanted), strict=False)]

    def _candidates(self, pool: LooseFiles) -> Iterator[Suggestion]:
        """The chunks are those that teaching labels, so that both find the same stored layers."""
        kind = task_kind(self.predictor.kind)
        train = self.data.examples("train") if self.data else []
        labelled = {key_of(example.words) for example in (*train, *self.known)}
        held_out = HeldOut(self.data.held_out_in_any_fold() if self.data else [])
        joined = kind.tokenized and (raw_text.in_documents(train) or not self.data)

        def documents() -> Iterator[raw_text.Document]:
            for passage in (
                p for f in pool.files for p in raw_text.passages_of(f, pool.settings, joined)
            ):
                kept = held_out.cleared(passage)
                self.counts["in dev or test"] += len(passage) - len(kept)
                if kind.tokenized or len(kept) == len(passage):
                    yield from raw_text.as_documents(kept, kind.tokenized, joined)

        for chunk in filled(documents(), raw_text.size_of, raw_text.CHUNK):
            each = [(words, str(number)) for number, one in enumerate(chunk) for words in one]
            examples = in_context(kind.example(words, document=name) for words, name in each)
            if self.cache and isinstance(self.model, TaskNetwork):
                self.model.precompute(examples, self.cache)
            guesses, doubted = self.predictor.predict(examples), doubts(self.predictor, examples)
            for (words, _), guess, doubt in zip(each, guesses, doubted, strict=True):
                is_new = key_of(words) not in labelled
                self.counts["new" if is_new else "labelled already"] += 1
                if is_new:
                    yield Suggestion(raw_text.written(words), list(words), guess, doubt)


def answer_of(one: Suggestion, predictor: Predictor, names: WordList | None) -> Record:
    """Its ``text`` with ``spans`` and ``tokens``, or with ``labels``."""
    if not predictor.decoder.by_word:
        labels = one.guess if predictor.decoder.yes_or_no else [one.guess]
        return {"text": one.text, "labels": labels}
    unit = tokenizer.unit_of(predictor.tokenizer.language, predictor.tokenizer.habits)
    tokens = tokenizer.tokens_of(one.text, unit)
    if tokens.words != one.words:  # the pool was tokenized already
        one = one._replace(text=" ".join(one.words))
        tokens = tokenizer.tokens_of(one.text, "spaced")
    spans = with_names(one.guess, names.spans(one.words)) if names else one.guess
    return {
        "text": one.text,
        "tokens": [quoted(one.text, start, end) for _, start, end in tokens.each()],
        "spans": [
            quoted(one.text, tokens.starts[start], tokens.ends[end - 1])
            | {"label": label, "token_start": start, "token_end": end - 1}
            for start, end, label in spans
        ],
    }


def with_names(guessed: list[WordSpan], listed: list[WordSpan]) -> list[WordSpan]:
    """A listed name is added where the model guesses nothing."""
    taken = {index for start, end, _ in guessed for index in range(start, end)}
    return in_order([*guessed, *(s for s in listed if taken.isdisjoint(range(s.start, s.end)))])


def remember(data: TaskData, root: Path, picked: Iterable[Suggestion]) -> None:
    """So that they stay out of dev and test even if an export loses their mark."""
    path = root / "splits" / data.folder.parent.parent.name / f"{data.folder.name}.json"
    if path.is_file():
        assignments, example = SplitAssignments.load(path), task_kind(data.about["kind"]).example
        assignments.note_suggested([example(one.words) for one in picked])
        assignments.save(path)


def write_for_tools(
    folder: Path,
    answers: list[Record],
    labels: list[str],
    several: bool,
    column: str | None = None,
    by_chance: bool = False,
) -> None:
    """With ``several``, a text has any number of labels. ``column`` is the task's `label_column`.

    The JSON is ASCII and the CSV has a byte-order mark, so no project's `encoding` misreads them.
    """
    marks, about = "spans" in answers[0], {COLUMN: column} if column else {}
    about |= {CHANCE: "yes"} if by_chance else {}
    (folder / ".gitignore").write_text("# These files quote your text.\n*\n", "utf-8")
    (folder / "label-studio.xml").write_text(_configuration(labels, marks, several), "utf-8")
    tasks = ",\n".join(json.dumps(_label_studio(one, about)) for one in answers)
    (folder / "label-studio.json").write_text(f"[\n{tasks}\n]\n", "utf-8")
    types = [*labels, NO_LABEL] if marks or several else labels
    (folder / "doccano-labels.json").write_text(json.dumps([{"text": x} for x in types]), "utf-8")
    own = about | {ROUND: hashlib.sha256(tasks.encode()).hexdigest()[:12]}
    _write_lines(folder / "doccano.jsonl", (_doccano(one, several) | own for one in answers))
    _write_lines(folder / "prodigy.jsonl", (_prodigy(one, labels, about) for one in answers))
    if not marks:
        rows = [_row(one, several) | about for one in answers]
        write_csv(folder / "suggestions.csv", list(rows[0]), rows, "utf-8-sig")  # for Excel


def _write_lines(path: Path, records: Iterable[Record]) -> None:
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records), "utf-8")


def _configuration(labels: list[str], marks: bool, several: bool) -> str:
    view, item = ElementTree.Element("View"), "Label" if marks else "Choice"
    group = ElementTree.SubElement(view, f"{item}s", name="label", toName="text")
    if not marks:
        group.set("choice", "multiple" if several else "single")
    for label in labels:
        ElementTree.SubElement(group, item, value=label)
    ElementTree.SubElement(view, "Text", name="text", value="$text")
    ElementTree.indent(view)
    return ElementTree.tostring(view, "unicode") + "\n"


def _label_studio(one: Record, about: Record) -> Record:
    """Guesses are predictions, which become annotations only when a person submits them."""
    values = [
        {key: span[key] for key in ("start", "end", "text")} | {"labels": [span["label"]]}
        for span in one.get("spans", ())
    ]
    values += [{"choices": one["labels"]}] if one.get("labels") else []
    kind = "labels" if "spans" in one else "choices"
    form = {"from_name": "label", "to_name": "text", "type": kind}
    result = [{"id": f"guess{n}", **form, "value": value} for n, value in enumerate(values)]
    return {
        "data": {"text": one["text"], MARK: "label-studio"} | about,
        "predictions": [{"model_version": "unrolled", "result": result}],
    }


def _doccano(one: Record, several: bool) -> Record:
    """It counts an emoji as two characters."""
    if "spans" not in one:
        guess = one["labels"] or [NO_LABEL]
        labels = [*guess, UNREVIEWED] if several else [f"{UNREVIEWED} {guess[0]}"]
        return {"text": one["text"], "label": labels, MARK: "doccano"}
    text, spans = one["text"], [(s["start"], s["end"], s["label"]) for s in one["spans"]]
    for label in [UNREVIEWED] if spans else [NO_LABEL, UNREVIEWED]:
        spans.append((len(text) + 1, len(text + FLAG), label))
        text += FLAG

    def place(offset: int) -> int:
        return len(text[:offset].encode("utf-16-le")) // 2

    return {"text": text, "label": [[place(a), place(b), x] for a, b, x in spans], MARK: "doccano"}


def _prodigy(one: Record, labels: list[str], about: Record) -> Record:
    record = {"text": one["text"], "meta": {MARK: "prodigy"} | about}
    if "spans" not in one:
        return record | {"options": [{"id": x, "text": x} for x in labels], "accept": one["labels"]}
    tokens = [
        token | {"id": index, "ws": one["text"].startswith(" ", token["end"])}
        for index, token in enumerate(one["tokens"])
    ]
    return record | {"tokens": tokens, "spans": one["spans"]}


def _row(one: Record, several: bool) -> Record:
    guess = json.dumps(one["labels"], ensure_ascii=False) if several else one["labels"][0]
    return {"text": one["text"], "label": guess, "reviewed": "", "guess": guess, MARK: "csv"}
