"""Answers to raw text. Their offsets slice the text that was given."""

from collections.abc import Callable
from typing import Any

from unrolled.data.tokenizer import Token

Record = dict[str, Any]
Found = list[tuple[Any, Any]]  # predictions, each with its confidence
Request = tuple[list[Any], Callable[[Found], Record]]  # examples, and how to show what is found


def words_in(tokens: list[Token]) -> list[str]:
    return [token.word for token in tokens]


def with_label(label: str, chance: float) -> Record:
    return {"label": label, "confidence": round(chance, 4)}


def abstaining(record: Record, threshold: float) -> Record:
    """A doubtful text gets no label, and doubtful spans and words are left out."""
    if record.get("confidence", 1) < threshold and "label" in record:
        return record | {"label": None}
    marks = (key for key in ("spans", "words") if key in record)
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


# Samples, from which a kind's `answer` is made.
QUOTE, LABEL = quoted("a", 0, 1), with_label("a", 1.0)
