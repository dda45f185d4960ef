"""How finely a task's text is split. Its labels decide, unless the study says."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, groupby
from typing import cast

import regex

from unrolled.data import tokenizer
from unrolled.data.examples import Sentence, Worded
from unrolled.data.marked_text import MarkedText, texts_of, with_finer_words
from unrolled.data.tokenizer import quote_of
from unrolled.settings.data import Habit

_SAMPLE = 2000  # sentences
_ENOUGH = 3  # occurrences
_CLITIC = r"(?i:n't|'(?:s|re|ve|ll|d|m))"
_PARTICLES = frozenset("은 는 이 가 을 를 에 의 에서 으로".split())  # noqa: SIM905
_ONE_CHARACTER = regex.compile(r"\X")
_SEGMENTED = regex.compile(rf"{tokenizer.UNSPACED}\p{{M}}*+\P{{M}}")  # a word of a word splitter's
_ALPHABETIC = regex.compile(rf"[\p{{L}}--{tokenizer.UNSPACED}]|\d", regex.VERSION1)
_FINER: tuple[list[Habit], ...] = (
    [],
    ["split_hyphens"],
    ["split_symbols"],
    ["characters", "spaces"],
)
# What finer splitting has to gain, as a share of the spans: for each step, and for each time that
# it adds the text's number of words again. Longer text is slower, and harder to learn from.
_STEP, _LONGER = 0.002, 0.015
_LONGER_SENTENCES: dict[Habit, float] = {"whole_names": _STEP, "whole_posts": 0.02}  # likewise


def habits_of(examples: Sequence[Worded], language: str) -> list[Habit]:
    placed = [cast(Sentence, one) for one in examples if _has_text(one)]
    given = [one for one in examples if not _has_text(one)]
    habits = _of_words(given[:: 1 + len(given) // _SAMPLE], language) if given else []
    if any(one.inexact for one in placed):
        habits = _of_ranges(list(texts_of(placed[:: 1 + len(placed) // _SAMPLE])), language, habits)
    return habits


def split_by(examples: list[Sentence], language: str, habits: Sequence[str]) -> list[Sentence]:
    """As raw text is split with these habits, as far as the examples' files allow."""
    if not habits:
        return examples
    found: list[Sentence] = []
    for has_text, run in groupby(examples, _has_text):
        if has_text:
            found += chain(*(text.sentences(language, habits) for text in texts_of(run)))
        elif not tokenizer.splits_given(habits):
            found += run
        else:
            found += (with_finer_words(one, language, habits) for one in run)
    return found


def unlike_raw_text(examples: Sequence[Worded], language: str, habits: Sequence[str]) -> int:
    """How many of the words no raw text would give, if they are many. Otherwise 0."""
    counts, unit = (
        Counter(chain(*(one.words for one in examples))),
        tokenizer.unit_of(language, habits),
    )
    bare = {word: word.removeprefix(tokenizer.SPACE) for word in counts}
    split = sum(n for word, n in counts.items() if len(tokenizer.words(bare[word], unit)) > 1)
    return split if split > counts.total() / 10 else 0


def _has_text(example: Worded) -> bool:
    return bool(getattr(example, "offsets", None) and quote_of(example.words))


def _of_ranges(texts: list[MarkedText], language: str, habits: list[Habit]) -> list[Habit]:
    def tried(more: list[Habit]) -> tuple[float, int]:
        """The share of the spans that are inexact, and the number of words."""
        found = [one for text in texts for one in text.sentences(language, [*habits, *more])]
        share = sum(len(one.inexact) for one in found) / max(1, sum(len(t.ranges) for t in texts))
        return share, sum(len(one.words) for one in found)

    missed, words = tried([])
    for longer, gain in _LONGER_SENTENCES.items():
        if missed > gain and missed - (fewer := tried([longer])[0]) > gain:
            habits, missed = [*habits, longer], fewer
    costs = []
    for step, finer in enumerate(_FINER):
        missed, count = tried(finer)
        costs.append(missed + _STEP * step + _LONGER * (count / words - 1))
        if missed <= _STEP:
            break
    return list(dict.fromkeys([*habits, *_FINER[costs.index(min(costs))]]))


def _of_words(examples: Sequence[Worded], language: str) -> list[Habit]:
    """Those in which most of the evidence goes against our own rules."""
    sample = [one.words for one in examples]
    text, every = "\n".join(map(" ".join, sample)), list(chain(*sample))

    def count(pattern: str) -> int:
        return len(re.findall(rf"(?<!\S)(?:{pattern})(?!\S)", text))

    texts = (quote_of(words) or " ".join(words) for words in sample)
    several = sum(len(tokenizer.sentences(one, language)) > 1 for one in texts)
    evidence: dict[Habit, tuple[float, float]] = {  # for, and against
        "whole_posts": (several, 0.15 * len(sample)),
        "handles": (count(r"[@#]\w+"), count(r"[@#] \w+")),
        "whole_clitics": (count(rf"(?!{_CLITIC}\s)\w+{_CLITIC}"), count(_CLITIC)),
        "split_hyphens": (count(r"[a-z]+ - [a-z]+"), 2 * count(r"[a-z]+-[a-z]+") + _ENOUGH),
    }
    habits = [habit for habit, (pro, con) in evidence.items() if pro >= _ENOUGH and pro > con]
    whole: list[Habit] = ["whole_posts"] if "whole_posts" in habits else []
    has_spans, singles = isinstance(examples[0], Sentence), sum(map(_is_character, every))
    if singles > 0.98 * len(every) and _ALPHABETIC.search(text):
        has_spaces = has_spans and any(map(quote_of, sample))
        return [*whole, "characters", "spaces"] if has_spaces else [*whole, "characters"]
    if has_spans and sum(map(_PARTICLES.__contains__, every)) > 0.08 * len(every):
        return [*whole, "characters"]  # Korean by morphemes, which no rule finds in raw text
    if has_spans and sum(bool(_SEGMENTED.search(word)) for word in every) > len(every) / 10:
        return [*habits, "split_again"]
    return habits


def _is_character(word: str) -> bool:
    return len(word) == 1 or bool(_ONE_CHARACTER.fullmatch(word))
