"""Dev and test sets for data that comes without them, and folds."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, TypeVar

from unrolled.data import examples as kinds
from unrolled.data.sides import Sides
from unrolled.errors import UserError

Example = TypeVar("Example", bound=kinds.Example)
SHARE = 0.1
MOST = 2000  # examples, past which a held-out set only takes from training
ENOUGH_DOCUMENTS = 10
_OWN_STRATUM = 5  # texts, below which a class cannot spare one each for dev and test
Groups = dict[str, list[int]]


def complete_splits(
    splits: dict[str, list[Example]],
    needed: tuple[str, ...] = ("test", "dev"),
    sides: Sides | None = None,
    stratify: bool = False,
) -> dict[str, list[Example]]:
    """Fill an empty dev or test from train, the same way every time.

    Whole documents move together where there are enough of them. Otherwise equal sentences do.
    Examples that ``sides`` knows stay where they were, and it learns where the others go.
    """
    train, sides = splits["train"], Sides() if sides is None else sides
    missing = [split for split in needed if not splits[split]]
    grouped = groups(train, by_premise=stratify)
    if len(grouped) <= len(missing):
        raise UserError(f"{len(grouped)} distinct training examples are too few. Add more.")
    if not missing:
        return dict(splits)
    placed = _kept_sides(train, grouped, sides, missing)
    strata = _strata(train, grouped) if stratify else [grouped]
    for split in missing:
        # A split that has nothing of its own has to take what was trained on.
        free: list[str | None] = [None] if split in placed else [None, "train"]
        for stratum in strata:
            size = sum(map(len, stratum.values()))
            wanted = min(SHARE * len(train), MOST) * (size / len(train))
            wanted = max(1, round(wanted)) if stratify else wanted
            _take(split, wanted, stratum, placed, free, len(missing))
        if split not in placed:
            spare = [g for g in grouped.values() if all(placed[i] in free for i in g)]
            for index in min(spare, key=len, default=[]):
                placed[index] = split
    made = {
        split: [one for one, side in zip(train, placed, strict=True) if (side or "train") == split]
        for split in ("train", *missing)
    }
    if empty := [split for split, examples in made.items() if not examples]:
        raise UserError(f"No example is left for {empty[0]}: all were held out before. Add more.")
    sides.note(made)
    sides.is_used = True
    return splits | made


def _kept_sides(
    train: list[Example], grouped: Groups, sides: Sides, missing: list[str]
) -> list[str | None]:
    """Each example's earlier side. A new one joins its group, if enough of that is known."""
    placed = [side and (side if side in missing else "train") for side in map(sides.of, train)]
    for group in grouped.values():
        known = Counter(filter(None, (placed[index] for index in group)))
        if 4 * known.total() >= len(group):
            for index in group:
                placed[index] = placed[index] or known.most_common(1)[0][0]
    return placed


def _take(
    split: str,
    wanted: float,
    stratum: Groups,
    placed: list[str | None],
    free: list[str | None],
    reserve: int,
) -> None:
    """New groups first, in the order of their digests, until the split has its share."""
    size = sum(placed[index] == split for group in stratum.values() for index in group)
    offers = [[index for index in group if placed[index] in free] for group in stratum.values()]
    offers = sorted(filter(None, offers), key=lambda offer: placed[offer[0]] is not None)
    for offer in offers[:-reserve] if "train" in free else offers:
        if size < wanted and size + len(offer) <= 2 * wanted:
            size += len(offer)
            for index in offer:
                placed[index] = split


def _strata(train: list[Any], grouped: Groups) -> list[Groups]:
    """One for each class. Rare classes and groups of mixed classes share one."""
    found = {key: {train[index].label for index in group} for key, group in grouped.items()}
    classes = {key: min(labels) if len(labels) == 1 else "" for key, labels in found.items()}
    sizes, strata = Counter(classes.values()), defaultdict[str, Groups](dict)
    for key, label in classes.items():
        strata[label * (sizes[label] >= _OWN_STRATUM)][key] = grouped[key]
    return list(strata.values())


def fold_splits(
    splits: dict[str, list[Example]], count: int, sides: Sides | None = None, stratify: bool = False
) -> list[dict[str, list[Example]]]:
    """Train in ``count`` parts, each of which is test once. Dev is the same in all of them."""
    splits = complete_splits(splits, ("dev",), sides, stratify)
    train = splits["train"]
    grouped = groups(train, max(count, ENOUGH_DOCUMENTS), stratify)
    if len(grouped) < count:
        raise UserError(f"{len(grouped)} distinct training examples are too few. Lower `folds`.")
    parts: list[list[int]] = [[] for _ in range(count)]
    for stratum in _strata(train, grouped) if stratify else [grouped]:
        for group in sorted(stratum.values(), key=len, reverse=True):
            min(parts, key=len).extend(group)
    return [
        {
            "train": _in_order(train, (other for other in parts if other is not part)),
            "dev": splits["dev"],
            "test": _in_order(train, [part]),
        }
        for part in parts
    ]


def few_labels(
    splits: dict[str, list[Any]], per_class: int | None, most: int | None, stratify: bool = False
) -> tuple[dict[str, list[Any]], list[Any]]:
    """The splits with so many training examples a class and in all, and the rest of train.

    They are picked by their digests, so every system gets the same ones.
    """

    def ranked(examples: list[Any]) -> list[tuple[int, int]]:
        """Each example's place in its class, and its index."""
        digests = [hashlib.sha256(f"few {example.text}".encode()).digest() for example in examples]
        seen, found = Counter[str](), []
        for index in sorted(range(len(examples)), key=digests.__getitem__):
            label = getattr(examples[index], "label", "")
            found.append((seen[label], index))
            seen[label] += 1
        return sorted(found, key=lambda pair: pair[0]) if stratify else found

    train, dev = splits["train"], splits["dev"]
    kept = [index for place, index in ranked(train) if not per_class or place < per_class][:most]
    held = [index for _, index in ranked(dev)][: max(1, round(len(dev) * len(kept) / len(train)))]
    few = {"train": _in_order(train, [kept]), "dev": _in_order(dev, [held])}
    return splits | few, _in_order(train, [list(set(range(len(train))) - set(kept))])


def groups(
    examples: list[Example], enough: int = ENOUGH_DOCUMENTS, by_premise: bool = False
) -> Groups:
    """The examples that belong together, by their documents or their texts, in digest order."""
    documents = {example.document for example in examples}
    by_document = "" not in documents and len(documents) >= enough
    grouped = defaultdict(list)
    for index, example in enumerate(examples):
        text = " ".join(example.sentences[0]) if by_premise else example.text
        grouped[example.document if by_document else text].append(index)
    return dict(sorted(grouped.items(), key=lambda item: hashlib.sha256(item[0].encode()).digest()))


def _in_order(examples: list[Example], chosen: Iterable[list[int]]) -> list[Example]:
    return [examples[index] for index in sorted(index for group in chosen for index in group)]
