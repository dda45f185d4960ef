"""Document context: a word's other occurrences vote on its type."""

import torch
from torch import Tensor

from unrolled.data.examples import Sentence


def document_votes(sentences: list[Sentence], chances: Tensor, tags: list[str]) -> Tensor:
    """For every word, the mean chance of each tag's type where else its document has that word.

    ``chances`` and the result are (words, tags). Case is ignored, so running text speaks for a
    headline in capitals. O gets no votes, nor does a sentence with no document.
    """
    groups: dict[object, int] = {}
    keys = [(s.document, word.casefold()) for s in sentences for word in s.words]
    group = torch.tensor(
        [groups.setdefault(key if key[0] else place, len(groups)) for place, key in enumerate(keys)]
    )
    same_type = torch.tensor([[a != "O" != b and a[2:] == b[2:] for b in tags] for a in tags])
    own = chances @ same_type.to(chances)
    totals = own.new_zeros(len(groups), len(tags)).index_add(0, group, own)
    return (totals[group] - own) / (group.bincount()[group, None] - 1).clamp(min=1)
