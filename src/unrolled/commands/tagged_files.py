"""One tagged file against another."""

from itertools import zip_longest
from pathlib import Path
from typing import Any

from unrolled.errors import InputError
from unrolled.scoring.spans import exact_scores
from unrolled.tasks.reading.loose_files import LooseFiles


def compare(
    gold: Path, predicted: Path, options: dict[str, Any]
) -> tuple[dict[str, float], dict[str, int]]:
    """The scores, and the readers' warnings. The files' formats and tag schemes may differ."""
    kind = "labelling" if LooseFiles.at([gold], None, options).kind == "labelling" else "tagging"
    files = [LooseFiles.at([path], kind, options) for path in (gold, predicted)]
    right, found = (own.examples() for own in files)
    for number, pair in enumerate(zip_longest(right, found), 1):
        if None in pair or pair[0].words != pair[1].words:
            wanted, met = (repr(one.text[:200]) if one else "nothing" for one in pair)
            problem = f"sentence {number} is {met}, but {gold} has {wanted}."
            raise InputError(predicted, None, f"{problem} Tag the same words in the same order.")
    notes = {f"{own.files[0]}: {note}": n for own in files for note, n in own.warnings().items()}
    if kind == "tagging":
        return exact_scores([s.spans for s in right], [s.spans for s in found]), notes
    labels = ([label for one in side for label in one.labels] for side in (right, found))
    same = [a == b for a, b in zip(*labels, strict=True)]
    return {"accuracy": 100 * sum(same) / len(same)}, notes
