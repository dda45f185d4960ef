"""Analogy and similarity scores on the question sets that gensim ships.

Words are compared in lower case. Questions with an unknown word are left out, so each score comes
with its coverage. ``vectors`` and ``unit`` are (words, width).
"""

from pathlib import Path

import numpy as np
from gensim.test.utils import datapath
from numpy.typing import NDArray
from scipy.stats import spearmanr

NEAREST = 8
ANALOGY_WORDS = 30000  # the commonest, as in Mikolov et al. 2013
SIMILARITY_FILES = {"wordsim353": "wordsim353.tsv", "simlex999": "simlex999.txt"}


def analogy_scores(words: list[str], vectors: NDArray[np.float32]) -> dict[str, float]:
    """a is to b as c is to the word nearest b − a + c, those three aside. Words go by frequency."""
    index, unit = unit_vectors(words[:ANALOGY_WORDS], vectors)
    questions = [row for row in _rows("questions-words.txt") if len(row) == 4]
    known = np.array([[index[w] for w in row] for row in questions if all(w in index for w in row)])
    scores = {"coverage": 100 * len(known) / len(questions), "questions": float(len(known))}
    right = 0
    for start in range(0, len(known), 512):
        chunk = known[start : start + 512]
        a, b, c, answer = chunk.T
        similarity = (unit[b] - unit[a] + unit[c]) @ unit.T  # (questions, words)
        np.put_along_axis(similarity, chunk[:, :3], -np.inf, axis=1)
        right += int(np.sum(similarity.argmax(1) == answer))
    return {"accuracy": 100 * right / len(known), **scores} if len(known) else scores


def similarity_scores(
    words: list[str], vectors: NDArray[np.float32], name: str
) -> dict[str, float]:
    """Spearman's correlation of cosines with people's ratings, times 100."""
    index, unit = unit_vectors(words, vectors)
    pairs = _rows(SIMILARITY_FILES[name])
    known = [(index[a], index[b], float(r)) for a, b, r in pairs if a in index and b in index]
    scores = {"coverage": 100 * len(known) / len(pairs)}
    ratings = [rating for _, _, rating in known]
    if len(set(ratings)) < 2:
        return scores
    cosines = [unit[a] @ unit[b] for a, b, _ in known]
    return {"spearman": 100 * float(spearmanr(cosines, ratings).statistic), **scores}


def _rows(name: str) -> list[list[str]]:
    lines = Path(datapath(name)).read_text(encoding="utf-8").lower().splitlines()
    return [line.split() for line in lines if line and line[0] not in "#:"]


def unit_vectors(
    words: list[str], vectors: NDArray[np.float32]
) -> tuple[dict[str, int], NDArray[np.float32]]:
    """Unit vectors, keeping only the commonest casing of each word."""
    rows: dict[str, int] = {}
    for row, word in enumerate(words):
        rows.setdefault(word.lower(), row)
    kept = vectors[list(rows.values())]
    index = {word: position for position, word in enumerate(rows)}
    return index, kept / np.linalg.norm(kept, axis=1, keepdims=True)


def nearest_words(index: dict[str, int], unit: NDArray[np.float32], word: str) -> list[str]:
    """By cosine, among the commonest words. An unknown word has none."""
    if (own := index.get(word.lower())) is None:
        return []
    spellings, order = list(index), np.argsort(-(unit[:ANALOGY_WORDS] @ unit[own]))
    return [spellings[row] for row in order[: NEAREST + 1] if row != own][:NEAREST]
