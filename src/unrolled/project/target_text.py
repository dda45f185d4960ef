"""Telling which of a user's files are in the target language of their sentence pairs."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from unrolled.data.readers.text import read_passages
from unrolled.tasks.reading.loose_files import LooseFiles
from unrolled.tasks.translation.parallel import Pair

_PAIRS, _PASSAGES = 5000, 200  # that are read
_CHARACTERS = 2000  # of each
_CLEARLY = 0.3  # nats a trigram. Text in either language is several times as far from zero.


def target_files(text: LooseFiles, pairs: list[Pair]) -> list[Path]:
    """Those whose character trigrams are clearly likelier among the targets than the sources."""
    pairs = pairs[:: 1 + len(pairs) // _PAIRS]
    sources, targets = _trigrams(p.source for p in pairs), _trigrams(p.target for p in pairs)
    scale = (1 + sources.total()) / (1 + targets.total())
    leaning = {
        trigram: math.log((1 + scale * targets[trigram]) / (1 + sources[trigram]))
        for trigram in sources | targets
    }

    def is_target(path: Path) -> bool:
        start = islice(read_passages(path, text.settings)[1], _PASSAGES)
        found = _trigrams(passage for _, passage in start)
        known = [(leaning[trigram], n) for trigram, n in found.items() if trigram in leaning]
        return sum(own * n for own, n in known) > _CLEARLY * sum(n for _, n in known)

    return list(filter(is_target, text.files))


def _trigrams(texts: Iterable[str]) -> Counter[str]:
    spaced = (f" {text[:_CHARACTERS].casefold()} " for text in texts)
    return Counter(text[at : at + 3] for text in spaced for at in range(len(text) - 2))
