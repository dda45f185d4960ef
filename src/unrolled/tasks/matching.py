"""Which words of a text recur in another. Few labels are not enough to learn that from vectors."""

from collections import Counter

import numpy as np
import torch
from torch import Tensor

FEATURES = 3
_STEM = 5  # characters


def matches(texts: list[list[str]], others: list[list[str]], like: Tensor) -> Tensor:
    """(texts, time, FEATURES), as long as ``like`` (after Weissenborn et al. 2017).

    Whether the other text has the word; that over the word's count in its own text, so that rare
    ones stand out; and whether it has a word that starts alike.
    """
    features = np.zeros((*like.shape[:2], FEATURES), np.float32)
    for row, text, other in zip(features, texts, others, strict=True):
        own, known = [word.lower() for word in text], {word.lower() for word in other}
        counts, stems = Counter(own), {word[:_STEM] for word in known}
        for place, word in enumerate(own):
            if word[:_STEM] in stems:
                row[place] = (word in known, (word in known) / counts[word], 1)
    return torch.from_numpy(features).to(like)
