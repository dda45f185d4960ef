"""One name for a label that a spreadsheet or pandas writes in several ways, as `1` and `1.0`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from unrolled.data.examples import Categorised, Example, has_one_label

_WHOLE = re.compile(r"\+?(-?\d+)(?:\.0+|,00?)?(?:[eE]\+0+)?")


def plain(label: str) -> str:
    """The same for every way of writing a whole number, or a truth value."""
    if whole := _WHOLE.fullmatch(label):
        return whole[1]
    return label.lower() if label.lower() in ("true", "false") else label


def renamed(label: str, relabel: Mapping[str, str | None], is_suggested: bool) -> str | None:
    """A suggestion has the model's names, which `relabel` has been applied to already."""
    if is_suggested and label in relabel.values():
        return label
    if label in relabel:
        return relabel[label]
    return next((new for old, new in relabel.items() if plain(old) == plain(label)), label)


def merge_spellings(
    examples: Iterable[Example], notes: Counter[str], known: Iterable[str] = ()
) -> None:
    """Of texts' labels, in place. A ``known`` spelling wins, or else the shortest."""
    texts = [one for one in examples if isinstance(one, Categorised) or has_one_label(one)]
    spellings = defaultdict(list)
    met = sorted({label for one in texts for label in one.labels}, key=lambda x: (len(x), x))
    for label in (*known, *met):
        spellings[plain(label)].append(label)
    for one in texts:
        names = [spellings[plain(label)][0] for label in one.labels]
        for old, new in zip(one.labels, names, strict=True):
            if old != new:
                notes[f"labels written {old} that were read as {new}"] += 1
        if isinstance(one, Categorised):
            one.labels = sorted(set(names))
        else:
            one.label = names[0]
