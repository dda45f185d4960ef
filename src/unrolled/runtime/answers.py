"""Answers to raw text. Their offsets slice the text that was given."""

from collections.abc import Callable
from typing import Any

from unrolled.data.tags import WordSpan
from unrolled.data.tokenizer import Token, Tokens

Record = dict[str, Any]
Found = list[tuple[Any, Any]]  # predictions, each with its confidence
Request = tuple[list[Any], Callable[[Found], Record]]  # examples, and how to show what is found


def words_in(tokens: list[Token]) -> list[str]:
    return [token.word for token in tokens]


def with_label(label: str, chance: float) -> Record:
    return {"label": label, "confidence": round(chance, 4)}


def abstaining(record: Record, threshold: float) -> Record:
    """A doubtful text gets no label, and doubtful spans, words and labels are left out."""
    if record.get("confidence", 1) < threshold and "label" in record:
        return record | {"label": None}
    marks = (key for key in ("spans", "words", "labels") if key in record)
    return record | {k: [m for m in record[k] if m["confidence"] >= threshold] for k in marks}


def quoted(text: str, start: int, end: int) -> Record:
    return {"text": text[start:end], "start": start, "end": end}


def quoted_words(text: str, tokens: list[Token]) -> Record:
    return quoted(text, tokens[0].start, tokens[-1].end)


def quoted_spans(
    text: str, tokens: list[Token], spans: list[Any], chances: list[float]
) -> list[Record]:
    return [
        quoted_words(text, tokens[start:end]) | with_label(label, chance)
        for (start, end, label), chance in zip(spans, chances, strict=True)
    ]


def word_by_word(labels: list[str]) -> list[WordSpan]:
    return [WordSpan(index, index + 1, label) for index, label in enumerate(labels)]


def marking(text: str, sentences: list[Tokens], name: str, key: str, example: Any) -> Request:
    """For the ``spans`` or the ``words`` of a text. ``name`` sets it apart as a document."""

    def show(found: Found) -> Record:
        marks = []
        for (_, starts, ends), (predicted, chances) in zip(sentences, found, strict=True):
            spans = word_by_word(predicted) if key == "words" else predicted
            for (first, last, label), chance in zip(spans, chances, strict=True):
                start, end = starts[first], ends[last - 1]
                marks.append(quoted(text, start, end) | with_label(label, chance))
        return {key: marks}

    return [example(tokens.words, document=name) for tokens in sentences], show


def choosing(example: Any) -> Request:
    return [example], lambda found: with_label(*found[0])


def choosing_some(example: Any) -> Request:
    """The likeliest label first."""

    def show(found: Found) -> Record:
        ranked = sorted(zip(*found[0], strict=True), key=lambda pair: -pair[1])
        return {"labels": [with_label(*pair) for pair in ranked]}

    return [example], show


# Samples, from which a kind's `answer` is made.
QUOTE, LABEL = quoted("a", 0, 1), with_label("a", 1.0)
