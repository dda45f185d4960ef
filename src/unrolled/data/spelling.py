"""Words as rows of byte ids, for a character encoder."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# Ids 0 to 255 are bytes. The rest are numbered as in the published ELMo weights.
SENTENCE_START, SENTENCE_END, WORD_START, WORD_END, FILLER = range(256, 261)


def spelt(words: Sequence[str], max_bytes: int) -> NDArray[np.int32]:
    """(words, max_bytes + 2): the start mark, the word's first bytes, the end mark, then filler."""
    encoded = [word[:max_bytes].encode(errors="replace")[:max_bytes] for word in words]
    rows = np.array(encoded, f"S{max_bytes}").view(np.uint8).reshape(len(words), max_bytes)
    ids = np.full((len(words), max_bytes + 2), WORD_START, np.int32)
    ids[:, 1:-1] = rows
    past = np.arange(max_bytes + 2) - np.array([len(word) + 1 for word in encoded])[:, None]
    ids[past > 0], ids[past == 0] = FILLER, WORD_END
    return ids
