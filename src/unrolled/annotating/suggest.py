"""From a pool of raw text to the texts that are most worth labelling, with guesses."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from unrolled.data import tokenizer
from unrolled.data.examples import Worded
from unrolled.data.passages import filled, in_context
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
from unrolled.teaching.raw_text import (
    CHUNK,
    Document,
    as_documents,
    in_documents,
    passages_of,
    size_of,
    written,
)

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

    def best(self, pool: LooseFiles, wanted: int) -> list[Suggestion]:
        """Memory holds one chunk of the pool, and the most doubtful texts so far."""
        held: list[tuple[float, int, str, Suggestion]] = []
        keys, order = set[str](), count(0, -1)
        for one in self._candidates(pool):
            if (key := key_of(one.words)) not in keys:
                keys.add(key)
                heapq.heappush(held, (sum(one.doubt.values()), next(order), key, one))
                if len(held) > _HELD * wanted:
                    keys.remove(heapq.heappop(held)[2])
        held.sort(reverse=True)
        picks = varied([entry[2] for entry in held], [entry[3].doubt for entry in held])
        return [held[index][3] for index, _ in zip(picks, range(wanted), strict=False)]

    def _candidates(self, pool: LooseFiles) -> Iterator[Suggestion]:
        """The chunks are those that teaching labels, so that both find the same stored layers."""
        kind = task_kind(self.predictor.kind)
        train = self.data.examples("train") if self.data else []
        labelled = {key_of(example.words) for example in (*train, *self.known)}
        held_out = HeldOut(self.data.held_out_in_any_fold() if self.data else [])
        joined = kind.tokenized and (in_documents(train) or not self.data)

        def documents() -> Iterator[Document]:
            for passage in (p for f in pool.files for p in passages_of(f, pool.settings, joined)):
                kept = held_out.cleared(passage)
                self.counts["in dev or test"] += len(passage) - len(kept)
                if kind.tokenized or len(kept) == len(passage):
                    yield from as_documents(kept, kind.tokenized, joined)

        for chunk in filled(documents(), size_of, CHUNK):
            each = [(words, str(number)) for number, one in enumerate(chunk) for words in one]
            examples = in_context(kind.example(words, document=name) for words, name in each)
            if self.cache and isinstance(self.model, TaskNetwork):
                self.model.precompute(examples, self.cache)
            found = zip(
                each,
                self.predictor.predict(examples),
                doubts(self.predictor, examples),
                strict=True,
            )
            for (words, _), guess, doubt in found:
                is_new = key_of(words) not in labelled
                self.counts["new" if is_new else "labelled already"] += 1
                if is_new:
                    yield Suggestion(written(words), list(words), guess, doubt)


def answer_of(one: Suggestion, predictor: Predictor, names: WordList | None) -> Record:
    """Its ``text`` with ``spans`` and ``tokens``, or with ``labels``."""
    if not predictor.decoder.by_word:
        return {
            "text": one.text,
            "labels": one.guess if predictor.decoder.yes_or_no else [one.guess],
        }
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
