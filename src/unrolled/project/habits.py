"""How a user's labels were tokenized, and how their raw text is laid out."""

import re
from itertools import pairwise
from pathlib import Path

from unrolled.data import tokenizer
from unrolled.data.detect import Head
from unrolled.settings.data import Habit

_SAMPLE = 2000  # sentences
_ENOUGH = 3  # occurrences
_CLITIC = r"(?i:n't|'(?:s|re|ve|ll|d|m))"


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
