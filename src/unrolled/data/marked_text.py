"""A text with spans at character offsets, as sentences with spans of words."""

import re
import sys
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, chain
from typing import NamedTuple

from unrolled.data import tokenizer
from unrolled.data.examples import Sentence
from unrolled.data.passages import as_written
from unrolled.data.tags import WordSpan, in_order, touched
from unrolled.data.tokenizer import Quoted, Tokens, quote_of

Range = tuple[int, int, str]  # of characters, with its label
_SEEN = re.compile(r"\S")


class MarkedText(NamedTuple):
    text: str
    ranges: list[Range]  # each holds something visible
    document: str = ""
    start: int = 0  # of the text, in its document. The ranges count from the text's own start.

    def sentences(self, language: str, habits: Sequence[str]) -> list[Sentence]:
        """The sentences that one span runs through are joined, and that span is inexact."""
        split = tokenizer.split_sentences(self.text, language, habits)
        ranges = sorted(self.ranges, key=lambda one: (one[0], -one[1]))
        found, held, taken, reach = list[Sentence](), list[Tokens](), 0, 0
        for tokens, following in zip(split, [*split[1:], None], strict=False):
            held.append(tokens)
            stop = following.starts[0] if following else len(self.text)
            until = bisect_left(ranges, (tokens.ends[-1],)) if following else len(ranges)
            reach = max([reach, *(end for _, end, _ in ranges[taken:until])])
            if reach <= stop:
                found.append(self.sentence(held, ranges[taken:until], stop))
                held, taken = [], until
        return found

    def sentence(self, parts: Sequence[Tokens], ranges: Iterable[Range], stop: int) -> Sentence:
        """Its text goes on to ``stop``, so that those of a document's sentences add up to it."""
        offsets = [*chain(*(map(_place, one.starts, one.ends) for one in parts))]
        breaks = list(accumulate(len(one.words) for one in parts))
        spans, inexact = [], []
        for mark in dict.fromkeys(ranges):
            span = touched(mark, offsets)
            is_whole = mark[0] <= offsets[span.start][0] and offsets[span.end - 1][1] <= mark[1]
            if is_whole and not any(span.start < at < span.end for at in breaks):
                spans.append(span)
            else:
                first, last = max(mark[0], offsets[span.start][0]), offsets[span.end - 1][1]
                inexact.append((self.start + first, self.start + min(mark[1], last), mark[2]))
        words = Quoted(
            map(sys.intern, chain(*(one.words for one in parts))), self.text[offsets[0][0] : stop]
        )
        if self.start:
            offsets = [(self.start + start, self.start + end) for start, end in offsets]
        return Sentence(words, in_order(spans), self.document, offsets, inexact or ())


@lru_cache(1 << 12)
def _place(start: int, end: int) -> tuple[int, int]:
    """Short texts have the same ones again and again, and a large file has millions."""
    return start, end


def is_blank(text: str) -> bool:
    return not _SEEN.search(tokenizer.visible(text))


def texts_of(sentences: Iterable[Sentence]) -> Iterator[MarkedText]:
    """What sentences with offsets were split from. Neighbours give one text."""
    run: list[Sentence] = []
    for one in sentences:
        if run and not _follows(one, run[-1]):
            yield _text_of(run)
            run = []
        run.append(one)
    if run:
        yield _text_of(run)


def _follows(one: Sentence, before: Sentence) -> bool:
    assert one.offsets and before.offsets
    end = before.offsets[0][0] + len(quote_of(before.words))
    return one.document == before.document and one.offsets[0][0] == end


def _text_of(run: list[Sentence]) -> MarkedText:
    start = (run[0].offsets or [])[0][0]
    ranges = [(a - start, b - start, label) for one in run for a, b, label in one.ranges()]
    return MarkedText("".join(quote_of(one.words) for one in run), ranges, run[0].document, start)


def with_finer_words(one: Sentence, language: str, habits: Sequence[str]) -> Sentence:
    """Of a sentence that came as words. Each is split by itself, so every span keeps its ends."""
    unit = tokenizer.unit_of(language, [habit for habit in habits if habit != "spaces"])
    one = replace(one.learnable(), offsets=None)
    parts = [tokenizer.words(word, unit) or [word] for word in one.words]
    places = list(accumulate(map(len, parts), initial=0))
    words, text = list(chain(*parts)), quote_of(one.words)
    is_spelt = "characters" in habits and len(words) == len(one.words)
    if text and len(marked := tokenizer.words(text, tokenizer.unit_of(language, habits))) == len(
        words
    ):
        words = marked
    spans = [WordSpan(places[a], places[b], label) for a, b, label in one.spans]
    return replace(
        one,
        words=Quoted(words, text or "".join(words if is_spelt else as_written(one.words))),
        spans=spans,
    )
