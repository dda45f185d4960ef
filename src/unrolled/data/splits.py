"""Dev and test sets for data that comes without them."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

from unrolled.data.examples import Pair, Sentence
from unrolled.errors import UserError

Example = TypeVar("Example", Sentence, Pair)
SHARE = 0.1
MOST = 2000  # examples, past which a held-out set only takes from training
ENOUGH_DOCUMENTS = 10


def complete_splits(splits: dict[str, list[Example]]) -> dict[str, list[Example]]:
    """Fill an empty dev or test from train, the same way every time.

    Whole documents move together where there are enough of them. Otherwise equal sentences do.
    They are picked by their digests, so that correcting a few examples moves few others.
    """
    train = splits["train"]
    missing = [split for split in ("test", "dev") if not splits[split]]
    documents = {example.document for example in train}
    by_document = "" not in documents and len(documents) >= ENOUGH_DOCUMENTS
    grouped = defaultdict(list)
    for index, example in enumerate(train):
        grouped[example.document if by_document else example.text].append(index)
    if len(grouped) <= len(missing):
        raise UserError(f"{len(grouped)} distinct training examples are too few. Add more.")
    waiting = sorted(grouped, key=lambda key: hashlib.sha256(key.encode()).digest())
    wanted = min(SHARE * len(train), MOST)
    result = dict(splits)
    for split in missing:
        taken: dict[str, list[int]] = {}
        size = 0
        for key in waiting[: -len(missing)]:
            if size < wanted and size + len(grouped[key]) <= 2 * wanted:
                taken[key] = grouped[key]
                size += len(grouped[key])
        if not taken:
            smallest = min(waiting, key=lambda key: len(grouped[key]))
            taken[smallest] = grouped[smallest]
        waiting = [key for key in waiting if key not in taken]
        result[split] = _in_order(train, taken.values())
    result["train"] = _in_order(train, (grouped[key] for key in waiting))
    return result


def _in_order(examples: list[Example], groups: Iterable[list[int]]) -> list[Example]:
    return [examples[index] for index in sorted(index for group in groups for index in group)]
