"""Which split each of a user's examples went to, so that it stays there as the data grows."""

import hashlib
import json
from collections import defaultdict
from pathlib import Path
from typing import Any, Self

from unrolled.errors import InputError
from unrolled.storage import read_json, write_json

_SIDES = ("train", "dev", "test")


class Sides:
    """An example is known by a digest of its text, so its labels can be corrected.

    A text that went to several sides, with its documents, is known by those too.
    """

    def __init__(self) -> None:
        self._known: dict[str, str] = {}
        self._suggested: set[str] = set()

    @classmethod
    def load(cls, path: Path) -> Self:
        sides, saved = cls(), read_json(path)
        for name, keys in saved.items():
            is_list = isinstance(keys, list) and all(isinstance(key, str) for key in keys)
            if name not in (*_SIDES, "suggested") or not is_list:
                problem = f"`{name}` is not a list of digests under train, dev, test or suggested."
                raise InputError(path, None, f"{problem} Correct it, or restore it from git.")
        for side in _SIDES:
            for key in saved.get(side, []):
                if (first := sides._known.setdefault(key, side)) != side:
                    raise InputError(path, None, f"has {key} in {first} and in {side}. Remove one.")
        sides._suggested = set(saved.get("suggested", []))
        return sides

    def digest(self) -> str:
        """Of where the examples went. Suggestions change nothing until they come back."""
        return hashlib.sha256(json.dumps(sorted(self._known.items())).encode()).hexdigest()

    def save(self, path: Path) -> None:
        known = sorted(self._known.items())
        saved = {side: [key for key, own in known if own == side] for side in _SIDES}
        write_json(
            path, saved | ({"suggested": sorted(self._suggested)} if self._suggested else {})
        )

    def was_suggested(self, example: Any) -> bool:
        """Even if the file that brought it back has lost that mark."""
        return (
            bool(self._suggested)
            and not self.of(example)
            and _key(example, False) in self._suggested
        )

    def note_suggested(self, examples: list[Any]) -> None:
        self._suggested.update(_key(example, False) for example in examples)

    def has(self, side: str) -> bool:
        return side in self._known.values()

    def of(self, example: Any) -> str | None:
        return self._known.get(_key(example, True)) or self._known.get(_key(example, False))

    def note(self, splits: dict[str, list[Any]]) -> None:
        """What was held out once is never noted as train, even while its split is not drawn."""
        found = defaultdict(set)
        for side, examples in splits.items():
            for example in examples:
                found[example.text].add(side)
        for side, examples in splits.items():
            for example in examples:
                is_placed = len(found[example.text]) > 1 or _key(example, True) in self._known
                key = _key(example, is_placed)
                self._known[key] = self.of(example) or side if side == "train" else side


def _key(example: Any, placed: bool) -> str:
    text = f"{example.document}\0" * placed + example.text
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
