"""Dev and test sets for data that comes without them, folds, and where each example went."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

from unrolled.data.examples import E, Example, class_of
from unrolled.data.groups import Group, divisible, groups
from unrolled.errors import InputError, UserError
from unrolled.storage import read_json, write_json

SHARE = 0.1
MOST = 2000  # examples, past which a held-out set only takes from training
_OWN_STRATUM = 5  # texts, below which a class cannot spare one each for dev and test
_SPLITS = ("train", "dev", "test")


class SplitAssignments:
    """Which split each of a user's examples went to, so that it stays there as the data grows.

    An example is known by a digest of its text, so its labels can be corrected. A text that went
    to several splits, with its documents, is known by those too.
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
                    problem = f"has {key} in {first} and in {split}. Remove one."
                    raise InputError(path, None, problem)
        assignments._suggested = set(saved.get("suggested", []))
        return assignments

    def digest(self) -> str:
        """Of where the examples went. Suggestions change nothing until they come back."""
        return hashlib.sha256(json.dumps(sorted(self._known.items())).encode()).hexdigest()

    def save(self, path: Path) -> None:
        known = sorted(self._known.items())
        saved = {split: [key for key, place in known if place == split] for split in _SPLITS}
        if self._suggested:
            saved["suggested"] = sorted(self._suggested)
        write_json(path, saved)

    def was_suggested(self, example: Example) -> bool:
        """Even if the file that brought it back has lost that mark."""
        is_listed = bool(self._suggested) and _key(example, False) in self._suggested
        return is_listed and not self.of(example)

    def note_suggested(self, examples: Iterable[Example]) -> None:
        self._suggested.update(_key(example, False) for example in examples)

    def has(self, split: str) -> bool:
        return split in self._known.values()

    def of(self, example: Example) -> str | None:
        if not self._known:
            return None
        return self._known.get(_key(example, True)) or self._known.get(_key(example, False))

    def note(self, splits: Mapping[str, Sequence[Example]]) -> None:
        """What was held out once is never noted as train, even while its split is not drawn."""
        holders = Counter(text for own in splits.values() for text in {one.text for one in own})
        is_first = not self._known
        for split, examples in splits.items():
            for example in examples:
                is_placed = holders[example.text] > 1
                if is_first and not is_placed:
                    self._known[_key(example, False)] = split
                else:
                    key = _key(example, is_placed or _key(example, True) in self._known)
                    self._known[key] = self.of(example) or split if split == "train" else split


def _key(example: Example, placed: bool) -> str:
    text = f"{example.document}\0{example.text}" if placed else example.text
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def complete_splits(
    splits: dict[str, list[E]],
    needed: tuple[str, ...] = ("test", "dev"),
    assignments: SplitAssignments | None = None,
    stratify: bool = False,
) -> dict[str, list[E]]:
    """Fill an empty dev or test with whole groups from train, the same way every time.

    Groups that ``assignments`` knows stay where they were, and it learns where the others go.
    """
    train, assignments = splits["train"], SplitAssignments() if assignments is None else assignments
    if not (missing := [split for split in needed if not splits[split]]) and train:
        return dict(splits)
    rest = groups(train, by_premise=stratify)
    classes = _large_classes(train, rest) if stratify else set()
    sizes = {name: _size(stratum) for name, stratum in _strata(train, rest, classes).items()}
    total = min(SHARE * len(train), MOST)
    wanted = {name: total * (size / len(train)) for name, size in sizes.items()}
    if stratify:
        wanted = {name: max(1, round(share)) for name, share in wanted.items()}
    made: dict[str, list[E]] = {}
    for split in missing or needed:
        rest = divisible(train, rest)
        known = _known_splits(train, rest, assignments, missing)
        taken = _drawn(split, _strata(train, rest, classes), wanted, known, len(missing))
        if not taken or len(taken) == len(rest):
            raise UserError(
                f"{len(train):,} training examples are too few, or too much alike, to hold out "
                f"{split}: copies, documents and groups stay together. Add more."
            )
        made[split] = _in_order(train, taken)
        firsts = {group[0] for group in taken}
        rest = [group for group in rest if group[0] not in firsts]
    made["train"] = _in_order(train, rest)
    assignments.note(made)
    return splits | made


def _known_splits(
    train: list[E], grouped: list[Group], assignments: SplitAssignments, missing: list[str]
) -> dict[int, str | None]:
    """By each group's first example, its split so far. One that was on several is not scored.

    A text that other groups have too says nothing about a group that has new ones.
    """
    if not any(map(assignments.has, _SPLITS)):
        return dict.fromkeys(group[0] for group in grouped)
    holders = Counter(text for group in grouped for text in {train[index].text for index in group})
    known: dict[int, str | None] = {}
    for group in grouped:
        members = [train[index] for index in group]
        places = {assignments.of(one) for one in members if holders[one.text] == 1} - {None}
        if not places and all(map(assignments.of, members)):
            places = set(map(assignments.of, members))
        places = {place if place in missing else "train" for place in places}
        known[group[0]] = next((place for place in _SPLITS if place in places), None)
    return known


def _drawn(
    split: str,
    strata: dict[str, list[Group]],
    wanted: dict[str, float],
    known: dict[int, str | None],
    reserve: int,
) -> list[Group]:
    """The split's own groups, and then new ones in order, until it has its share of each stratum.

    Only a split that would have next to nothing takes what was trained on.
    """

    def on(place: str | None, among: Iterable[Group]) -> list[Group]:
        return [group for group in among if known[group[0]] == place]

    every, share = [group for own in strata.values() for group in own], sum(wanted.values())
    taken = on(split, every)
    is_bare = not taken or _size(taken + on(None, every)) < share / 10
    free = [None, "train"] if is_bare else [None]
    for name, stratum in strata.items():
        size, most = _size(on(split, stratum)), wanted.get(name, 0)
        offers = [group for place in free for group in on(place, stratum)]
        for offer in offers[:-reserve] if is_bare else offers:
            if size < most and size + len(offer) <= 2 * most:
                size += len(offer)
                taken.append(offer)
    firsts = {group[0] for group in taken}
    spare = [group for place in free for group in on(place, every) if group[0] not in firsts]
    for offer in sorted(spare, key=len)[:-1]:  # where all are too large, the smallest must do
        if 2 * _size(taken) >= share:
            break
        taken.append(offer)
    return taken


def _size(grouped: list[Group]) -> int:
    return sum(map(len, grouped))


def _group_class(train: list[E], group: Group) -> str:
    labels = {class_of(train[index]) for index in group}
    return labels.pop() if len(labels) == 1 else ""


def _large_classes(train: list[E], grouped: list[Group]) -> set[str]:
    sizes = Counter(_group_class(train, group) for group in grouped)
    return {label for label, size in sizes.items() if size >= _OWN_STRATUM}


def _strata(train: list[E], grouped: list[Group], classes: set[str]) -> dict[str, list[Group]]:
    """One for each of the classes. Other classes and groups of mixed classes share one."""
    strata = defaultdict(list)
    for group in grouped:
        label = _group_class(train, group)
        strata[label if label in classes else ""].append(group)
    return strata


def fold_splits(
    splits: dict[str, list[E]], count: int, stratify: bool = False
) -> list[dict[str, list[E]]]:
    """Train in ``count`` parts, each of which is test once. Dev is the same in all of them."""
    train = splits["train"]
    grouped = divisible(train, groups(train, by_premise=stratify))
    if len(grouped) < count:
        problem = f"{len(grouped)} distinct texts, documents or groups are too few"
        raise UserError(f"{problem} for {count} folds. Lower `folds`.")
    parts: list[Group] = [[] for _ in range(count)]
    classes = {_group_class(train, group) for group in grouped} if stratify else set()
    for stratum in _strata(train, grouped, classes).values():  # even a rare class is spread out
        for group in sorted(stratum, key=len, reverse=True):
            min(parts, key=len).extend(group)
    folds = []
    for part in parts:
        rest = _in_order(train, (other for other in parts if other is not part))
        folds.append({"train": rest, "dev": splits["dev"], "test": _in_order(train, [part])})
    return folds


def few_labels(
    splits: dict[str, list[E]], per_class: int | None, most: int | None, stratify: bool = False
) -> tuple[dict[str, list[E]], list[E]]:
    """The splits with so many training examples a class and in all, and the rest of train.

    They are picked by their digests, so every system gets the same ones.
    """

    def ranked(examples: list[E]) -> list[tuple[int, int]]:
        """Each example's place in its class, and its index."""
        digests = [hashlib.sha256(f"few {example.text}".encode()).digest() for example in examples]
        seen, found = Counter[str](), []
        for index in sorted(range(len(examples)), key=digests.__getitem__):
            label = class_of(examples[index])
            found.append((seen[label], index))
            seen[label] += 1
        return sorted(found, key=lambda pair: pair[0]) if stratify else found

    train, dev = splits["train"], splits["dev"]
    kept = [index for place, index in ranked(train) if not per_class or place < per_class][:most]
    held = [index for _, index in ranked(dev)][: max(1, round(len(dev) * len(kept) / len(train)))]
    few = {"train": _in_order(train, [kept]), "dev": _in_order(dev, [held])}
    return splits | few, _in_order(train, [list(set(range(len(train))) - set(kept))])


def _in_order(examples: list[E], chosen: Iterable[list[int]]) -> list[E]:
    return [examples[index] for index in sorted(index for group in chosen for index in group)]
