"""What `init` tells from a sample of a user's files: their tokenizing, layout and language."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice, pairwise
from pathlib import Path

from unrolled.data import tokenizer
from unrolled.data.detect import Head
from unrolled.data.readers.text import read_passages
from unrolled.settings.data import Habit
from unrolled.tasks.reading.loose_files import LooseFiles
from unrolled.tasks.translation.parallel import Pair

_SAMPLE = 2000  # sentences
_ENOUGH = 3  # occurrences
_CLITIC = r"(?i:n't|'(?:s|re|ve|ll|d|m))"
_PAIRS, _PASSAGES = 5000, 200  # that are read to tell a language
_CHARACTERS = 2000  # of each
_CLEARLY = 0.3  # nats a trigram. Text in either language is several times as far from zero.


def habits_of(sentences: list[list[str]], language: str) -> list[Habit]:
    """Those in which most of the evidence goes against our own rules."""
    sample = sentences[:: 1 + len(sentences) // _SAMPLE]
    text = "\n".join(map(" ".join, sample))

    def count(pattern: str) -> int:
        return len(re.findall(rf"(?<!\S)(?:{pattern})(?!\S)", text))

    several = sum(len(tokenizer.sentences(" ".join(words), language)) > 1 for words in sample)
    evidence: dict[Habit, tuple[float, float]] = {  # for, and against
        "whole_posts": (several, 0.15 * len(sample)),
        "handles": (count(r"[@#]\w+"), count(r"[@#] \w+")),
        "whole_clitics": (count(rf"(?!{_CLITIC}\s)\w+{_CLITIC}"), count(_CLITIC)),
        "split_hyphens": (count(r"[a-z]+ - [a-z]+"), 2 * count(r"[a-z]+-[a-z]+") + _ENOUGH),
    }
    return [habit for habit, (pro, con) in evidence.items() if pro >= _ENOUGH and pro > con]


def has_a_text_a_line(path: Path, encoding: str) -> bool:
    """Posts that are cut at some length look wrapped, but a wrapper fills its lines."""
    lines = [line.rstrip() for line in Head(path, encoding).lines]
    pairs = [(line, after) for line, after in pairwise(lines) if line and after]
    if len(pairs) < max(20, 0.8 * len(lines)):
        return False
    margin = sorted(map(len, lines))[len(lines) * 19 // 20]
    return sum(len(a) + 1 + len(b.split()[0]) < 0.95 * margin for a, b in pairs) > 0.35 * len(pairs)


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
        counts = _trigrams(passage for _, passage in start)
        known = [(leaning[trigram], n) for trigram, n in counts.items() if trigram in leaning]
        return sum(lean * n for lean, n in known) > _CLEARLY * sum(n for _, n in known)

    return list(filter(is_target, text.files))


def _trigrams(texts: Iterable[str]) -> Counter[str]:
    spaced = (f" {text[:_CHARACTERS].casefold()} " for text in texts)
    return Counter(text[at : at + 3] for text in spaced for at in range(len(text) - 2))
