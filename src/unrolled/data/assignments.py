"""Which split each of a user's examples went to, so that it stays there as the data grows."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

from unrolled.data.examples import Example
from unrolled.errors import InputError
from unrolled.storage import read_json, write_json

_SPLITS = ("train", "dev", "test")


class SplitAssignments:
    """An example is known by a digest of its text, so its labels can be corrected.

    A text that went to several splits, with its documents, is known by those too.
    """

    def __init__(self) -> None:
        self._known: dict[str, str] = {}
        self._suggested: set[str] = set()

    @classmethod
    def load(cls, path: Path) -> Self:
        assignments, saved = cls(), read_json(path)
        for name, keys in saved.items():
            is_list = isinstance(keys, list) and all(isinstance(key, str) for key in keys)
            if name not in (*_SPLITS, "suggested") or not is_list:
                problem = f"`{name}` is not a list of digests under train, dev, test or suggested."
                raise InputError(path, None, f"{problem} Correct it, or restore it from git.")
        for split in _SPLITS:
            for key in saved.get(split, []):
                if (first := assignments._known.setdefault(key, split)) != split:
                    raise InputError(
                        path, None, f"has {key} in {first} and in {split}. Remove one."
                    )
        assignments._suggested = set(saved.get("suggested", []))
        return assignments

    def digest(self) -> str:
        """Of where the examples went. Suggestions change nothing until they come back."""
        return hashlib.sha256(json.dumps(sorted(self._known.items())).encode()).hexdigest()

    def save(self, path: Path) -> None:
        known = sorted(self._known.items())
        saved = {
            split: [key for key, its_split in known if its_split == split] for split in _SPLITS
        }
        write_json(
            path, saved | ({"suggested": sorted(self._suggested)} if self._suggested else {})
        )

    def was_suggested(self, example: Example) -> bool:
        """Even if the file that brought it back has lost that mark."""
        return (
            bool(self._suggested)
            and not self.of(example)
            and _key(example, False) in self._suggested
        )

    def note_suggested(self, examples: Iterable[Example]) -> None:
        self._suggested.update(_key(example, False) for example in examples)

    def has(self, split: str) -> bool:
        return split in self._known.values()

    def of(self, example: Example) -> str | None:
        return self._known.get(_key(example, True)) or self._known.get(_key(example, False))

    def note(self, splits: Mapping[str, Sequence[Example]]) -> None:
        """What was held out once is never noted as train, even while its split is not drawn."""
        met_in = defaultdict(set)
        for split, examples in splits.items():
            for example in examples:
                met_in[example.text].add(split)
        for split, examples in splits.items():
            for example in examples:
                is_placed = len(met_in[example.text]) > 1 or _key(example, True) in self._known
                key = _key(example, is_placed)
                self._known[key] = self.of(example) or split if split == "train" else split


def _key(example: Example, placed: bool) -> str:
    text = f"{example.document}\0{example.text}" if placed else example.text
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
