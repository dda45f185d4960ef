"""What a task's best model did on test, read from the predictions in its folder."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unrolled.data.corpus import Corpus
from unrolled.kinds import task_kind
from unrolled.scoring.best import Model
from unrolled.storage import read_json, read_jsonl

_OPENING, _SHORTEST = 10, 5  # words by which a test text is sought in the raw text
_BLOCK = 1 << 20


class Counts(NamedTuple):
    gold: int
    predicted: int
    right: int

    @property
    def precision(self) -> float:
        return 100 * self.right / max(1, self.predicted)

    @property
    def recall(self) -> float:
        return 100 * self.right / max(1, self.gold)

    @property
    def f1(self) -> float:
        return 200 * self.right / max(1, self.gold + self.predicted)


class Chosen:
    def __init__(self, model: Model) -> None:
        self.model, self.kind = model, task_kind(read_json(model.folder / "model.json")["kind"])
        rows = read_jsonl(model.folder / "test.jsonl")
        self.predicted = [row.pop("predicted") for row in rows]
        self.test = [self.kind.example(**row) for row in rows]

    @cached_property
    def by_label(self) -> dict[str, Counts]:
        """From the worst to the best. Empty for a kind that gives no labels."""
        found: dict[str, Counter[str]] = defaultdict(Counter)
        for gold, predicted in map(self.kind.marks, self.test, self._labelled):
            right = [mark for mark in predicted if mark in gold]
            for what, marks in zip(Counts._fields, (gold, predicted, right), strict=True):
                for mark in marks:
                    found[mark.label][what] += 1
        counts = {k: Counts(*(own[what] for what in Counts._fields)) for k, own in found.items()}
        return dict(sorted(counts.items(), key=lambda item: (item[1].f1, item[0])))

    @property
    def _labelled(self) -> list[Any]:
        return self.predicted if self.kind.gives_labels else []

    def confusions(self) -> list[tuple[tuple[str, str], int]]:
        """Of whole texts' labels: gold and predicted, the commonest first."""
        if "labels" in self.kind.answer:  # no label stands in another's place
            return []
        pairs = zip((example.label for example in self.test), self.predicted, strict=True)
        return Counter(pair for pair in pairs if pair[0] != pair[1]).most_common()

    def unknown_share(self) -> float:
        """Of the test's words, those that none of the model's vocabularies has."""
        folder, known = self.model.folder, set[str]()
        embedding = sorted((folder / "embedding").rglob("*.json"))
        if not self.kind.gives_labels or any(path.name == "tokenizer.json" for path in embedding):
            return 0
        for path in (p for p in [folder / "vocabulary.json", *embedding] if p.stem == "vocabulary"):
            content = read_json(path)
            known.update(word.lower() for word in content.get("words") or content["terms"])
        words = [word for example in self.test for own in example.sentences for word in own]
        return sum(word.lower() not in known for word in words) / max(1, len(words))

    def found_in(self, folder: Path) -> int:
        """How many test examples have their opening words in a corpus's training text."""
        corpus = Corpus(folder)
        ids = {word: index for index, word in enumerate(corpus.words)}
        texts = (one.sentences[0] for one in self.test if len(one.sentences[0]) >= _SHORTEST)
        openings = (np.array([ids.get(w, len(ids)) for w in words[:_OPENING]]) for words in texts)
        wanted = np.array([[*_hashes(opening)][-1][0] for opening in openings], np.uint64)
        text, found = corpus.split("train")[0], np.zeros(len(wanted), bool)
        for start in range(0, len(text), _BLOCK):
            for hashes in _hashes(text[start : start + _BLOCK + _OPENING]):
                ordered = np.sort(hashes)
                found |= ordered[ordered.searchsorted(wanted) % len(ordered)] == wanted
        return int(found.sum())


def _hashes(ids: NDArray[Any]) -> Iterator[NDArray[np.uint64]]:
    """Of all the runs of each length that is sought."""
    hashes = words = ids.astype(np.uint64) + 1
    for length in range(2, 1 + min(_OPENING, len(ids))):
        hashes = hashes[:-1] * np.uint64(0x9E3779B97F4A7C15) + words[length - 1 :]
        if length >= _SHORTEST:
            yield hashes
