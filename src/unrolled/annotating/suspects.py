"""Which labels are likeliest to be wrong: those that a model finds least probable."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from unrolled.annotating.doubt import chances_of, says_yes_or_no
from unrolled.data.tags import WordSpan, to_tags
from unrolled.runtime.answers import Record
from unrolled.runtime.paths import Array
from unrolled.tasks.kind import task_kind

NONE = "(none)"


def suspects(model: Any, examples: Sequence[Any]) -> list[Record]:
    """Each example that the model would label otherwise, by its ``number`` from 1."""
    kind, found = task_kind(model.task.kind), []
    each = zip(examples, model.predict(examples), chances_of(model, examples), strict=True)
    for number, (example, predicted, chances) in enumerate(each, 1):
        given, own = kind.marks(example, predicted)
        if set(given) != set(own):
            row: Record = {
                "number": number,
                "chance": chance_of(given_chances(model, example, chances)),
            }
            for key, marks, other in (("given", given, own), ("model", own, given)):
                differing = [_shown(example, mark) for mark in marks if mark not in other]
                row[key] = "; ".join(differing) or NONE
            found.append(row | {"text": example.text})
    return found


def ranked(rows: list[Record]) -> list[Record]:
    ordered = sorted(rows, key=lambda row: row["chance"])
    return [row | {"chance": float(f"{row['chance']:.3g}")} for row in ordered]


def chance_of(given: Array) -> float:
    """An example is as unlikely as its least likely tag."""
    return float(given.min())


def given_chances(model: Any, example: Any, chances: Array) -> Array:
    """The probability of what each row was given. What the model cannot say has none."""
    ids = {tag: index for index, tag in enumerate(getattr(model, "tags", model.labels))}
    if not hasattr(example, "spans"):
        tags = example.labels
    elif not says_yes_or_no(model):
        tags = to_tags(example.spans, len(example.words), model.settings.scheme)
    else:
        tags = [f"{end - start}-{label}" for start, end, label in example.spans]
    if not says_yes_or_no(model):
        return np.array([r[ids[t]] if t in ids else 0 for r, t in zip(chances, tags, strict=True)])
    rows = [span.start for span in example.spans] if hasattr(example, "spans") else [0] * len(tags)
    found = 1 - chances
    for row, tag in zip(rows, tags, strict=True):
        if tag in ids:
            found[row, ids[tag]] = chances[row, ids[tag]]
        elif tag.partition("-")[2] not in model.labels:  # a span can be right, yet too wide
            found[row] = 0
    return np.asarray(found.min(1))


def _shown(example: Any, mark: WordSpan) -> str:
    return f"{' '.join(example.words[mark.start : mark.end])}: " * bool(mark.end) + mark.label


def inconsistent(kind: str, examples: Sequence[Any]) -> list[Record]:
    """Phrases, or whole texts, that have different labels. The most lopsided come first."""
    found: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for example in examples:
        if not task_kind(kind).tokenized:
            found[tuple(example.words)][", ".join(example.labels) or NONE] += 1
            continue
        labels = defaultdict(list)
        for start, end, label in task_kind(kind).marks(example, [])[0]:
            labels[start, end].append(label)
        for (start, end), own in labels.items():
            found[tuple(example.words[start:end])][" + ".join(sorted(own))] += 1
    lengths = {len(phrase) for phrase in found}
    for example in (one for one in examples if hasattr(one, "spans")):
        taken = {index for start, end, _ in example.spans for index in range(start, end)}
        for start in range(len(example.words)):
            for end in (start + n for n in lengths if start + n <= len(example.words)):
                phrase = tuple(example.words[start:end])
                if phrase in found and taken.isdisjoint(range(start, end)):
                    found[phrase][NONE] += 1
    mixed = [(" ".join(key), own.most_common()) for key, own in found.items() if len(own) > 1]
    mixed.sort(key=lambda item: (item[1][0][0] == NONE, item[1][1][1] / item[1][0][1]))
    return [{"phrase": phrase, "labels": dict(counts)} for phrase, counts in mixed]
