"""A teacher's probabilities of tags, in its student's scheme."""

import torch
from torch import Tensor
from torch.nn import functional as F


def in_scheme(chances: Tensor, given: list[str], wanted: list[str]) -> Tensor:
    """``chances`` are (words, given tags), with one sentence after another. Both have one set of
    types. A span goes on as often as the next word is inside one, whether or not it began here.
    """
    if given == wanted:
        return chances
    columns, found = dict(zip(given, chances.float().T, strict=True)), []
    for tag in wanted:
        if tag == "O":
            found.append(columns[tag])
            continue
        place, label = tag[0], tag[1:]
        if len(given) > len(wanted):
            found.append(columns[tag] + columns[{"B": "S", "I": "E"}[place] + label])
            continue
        begins, inside = columns["B" + label], columns["I" + label]
        goes_on = (F.pad(inside[1:], (0, 1)) / (begins + inside).clamp(min=1e-9)).clamp(max=1)
        found.append(
            (begins if place in "BS" else inside) * (goes_on if place in "BI" else 1 - goes_on)
        )
    return torch.stack(found, 1)
