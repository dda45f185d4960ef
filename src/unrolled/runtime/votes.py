"""Document context: a word's other occurrences vote on its type."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray


def document_votes(
    sentences: Sequence[Any], chances: NDArray[Any], tags: list[str]
) -> NDArray[np.float32]:
    """For every word, the mean chance of each tag's type where else its document has that word.

    ``chances`` and the result are (words, tags). Case is ignored, so running text speaks for a
    headline in capitals. O gets no votes, nor does a sentence with no document.
    """
    documents: dict[str, dict[str, int]] = {}
    firsts: list[int] = []  # where each word's document first has it
    for sentence in sentences:
        places = range(len(firsts), len(firsts) + len(sentence.words))
        if sentence.document:
            seen = documents.setdefault(sentence.document, {})
            firsts += map(seen.setdefault, map(str.casefold, sentence.words), places)
        else:
            firsts += places
    votes = np.zeros(chances.shape, np.float32)
    if len(set(firsts)) == len(firsts):
        return votes
    group, members = np.array(firsts, np.intp), _members(tuple(tags))
    others = np.bincount(group)[group] - 1
    voters = np.flatnonzero(others)
    own, group = chances[voters] @ members, group[voters]
    for column in own.T:
        column[:] = np.bincount(group, column)[group] - column
    votes[voters] = (own / others[voters, None]) @ members.T
    return votes


@lru_cache(8)
def _members(tags: tuple[str, ...]) -> NDArray[np.float32]:
    """(tags, types)"""
    _, types = np.unique([tag[1:] for tag in tags], return_inverse=True)
    return np.asarray(types[:, None] == np.arange(1, types.max() + 1), np.float32)  # O's is 0
