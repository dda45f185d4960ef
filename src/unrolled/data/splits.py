"""Dev and test sets for data that comes without them, and folds."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, TypeVar

from unrolled.data import examples as kinds
from unrolled.errors import UserError

Example = TypeVar("Example", bound=kinds.Example)
SHARE = 0.1
MOST = 2000  # examples, past which a held-out set only takes from training
ENOUGH_DOCUMENTS = 10


def complete_splits(
    splits: dict[str, list[Example]], needed: tuple[str, ...] = ("test", "dev")
) -> dict[str, list[Example]]:
    """Fill an empty dev or test from train, the same way every time.

    Whole documents move together where there are enough of them. Otherwise equal sentences do.
    They are picked by their digests, so that correcting a few examples moves few others.
    """
    train = splits["train"]
    missing = [split for split in needed if not splits[split]]
    grouped = groups(train)
    if len(grouped) <= len(missing):
        raise UserError(f"{len(grouped)} distinct training examples are too few. Add more.")
    waiting = list(grouped)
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


def fold_splits(splits: dict[str, list[Example]], count: int) -> list[dict[str, list[Example]]]:
    """Train in ``count`` parts, each of which is test once. Dev is the same in all of them."""
    splits = complete_splits(splits, ("dev",))
    train, grouped = splits["train"], groups(splits["train"], max(count, ENOUGH_DOCUMENTS))
    if len(grouped) < count:
        raise UserError(f"{len(grouped)} distinct training examples are too few. Lower `folds`.")
    parts: list[list[int]] = [[] for _ in range(count)]
    for group in sorted(grouped.values(), key=len, reverse=True):
        min(parts, key=len).extend(group)
    return [
        {
            "train": _in_order(train, (other for other in parts if other is not part)),
            "dev": splits["dev"],
            "test": _in_order(train, [part]),
        }
        for part in parts
    ]


def few_of_each(splits: dict[str, list[Any]], count: int) -> tuple[dict[str, list[Any]], list[Any]]:
    """The splits with so many training examples a class, and the rest of train.

    They are picked by their digests, so every system gets the same ones.
    """

    def ranked(examples: list[Any]) -> list[int]:
        digests = [hashlib.sha256(f"few {example.text}".encode()).digest() for example in examples]
        return sorted(range(len(examples)), key=digests.__getitem__)

    train, dev, seen = splits["train"], splits["dev"], Counter[str]()
    kept, rest = list[int](), list[int]()
    for index in ranked(train):
        seen[train[index].label] += 1
        (kept if seen[train[index].label] <= count else rest).append(index)
    held = ranked(dev)[: max(1, round(len(dev) * len(kept) / len(train)))]
    few = {"train": _in_order(train, [kept]), "dev": _in_order(dev, [held])}
    return splits | few, _in_order(train, [rest])


def groups(examples: list[Example], enough: int = ENOUGH_DOCUMENTS) -> dict[str, list[int]]:
    """The examples that belong together, by their documents or their texts, in digest order."""
    documents = {example.document for example in examples}
    by_document = "" not in documents and len(documents) >= enough
    grouped = defaultdict(list)
    for index, example in enumerate(examples):
        grouped[example.document if by_document else example.text].append(index)
    return dict(sorted(grouped.items(), key=lambda item: hashlib.sha256(item[0].encode()).digest()))


def _in_order(examples: list[Example], chosen: Iterable[list[int]]) -> list[Example]:
    return [examples[index] for index in sorted(index for group in chosen for index in group)]
