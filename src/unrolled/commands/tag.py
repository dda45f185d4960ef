"""The command for taggers."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import typer

from unrolled.commands.options import (
    AsJson,
    Cores,
    Encoding,
    Model,
    TeacherShare,
    Threshold,
    opened_model,
)
from unrolled.data import tokenizer
from unrolled.data.readers.columns import untagged
from unrolled.data.readers.lines import STDIN, checked, in_blocks, name_of, opened_input
from unrolled.data.tags import WordSpan, stacked_tags
from unrolled.data.tokenizer import Tokens
from unrolled.runtime.predictor import Predictor, Record
from unrolled.tasks.kind import kinds_answering

_PIECE = 20_000
_CUTS = [re.compile(p, re.DOTALL) for p in (r".*[.!?]\s+(?=[^a-z\s])|.*[。！？]", r".*\s")]


class Piece(NamedTuple):
    line: int
    offset: int  # in characters of the whole input, after any byte-order mark
    text: str


Split = tuple[Piece, list[Tokens]]  # with its sentences


def tag(
    model: Model,
    file: Annotated[Path, typer.Argument(help="The text; - is standard input.")] = STDIN,
    reading: Annotated[
        Literal["lines", "paragraphs", "tokenized", "conll"],
        typer.Option("--input", help="Use paragraphs if sentences run over line breaks."),
    ] = "lines",
    writing: Annotated[
        Literal["text", "jsonl", "conll"], typer.Option("--format", help="Of the output.")
    ] = "text",
    as_json: AsJson = False,
    encoding: Encoding = "utf-8",
    threshold: Threshold = 0,
    cores: Cores = 1,
    teacher_share: TeacherShare = None,
) -> None:
    """Find spans. Prints each one's start, end, label, confidence and text.

    Offsets count characters from the start of the input.

    echo "We met Ada in Oslo." | unrolled tag best/starter/ner
    """
    with opened_model(model, kinds_answering("spans", "words"), cores, teacher_share) as predictor:
        pieces = read_pieces(file, encoding, paragraphs=reading == "paragraphs")
        found = _columns(pieces) if reading == "conll" else _split(pieces, reading, predictor)
        for block in in_blocks(file, found, lambda split: len(split[0].text)):
            asked = [predictor.marking(p.text, split, str(p.offset)) for p, split in block]
            answers = predictor.answers(asked, threshold)
            for (piece, sentences), result in zip(block, answers, strict=True):
                ((key, marks),) = result.items()
                if writing == "conll" and not as_json:
                    _print_conll(piece.text, sentences, marks, key == "words")
                else:
                    _print_spans(piece, marks, as_json or writing == "jsonl")


def read_pieces(path: Path, encoding: str, paragraphs: bool = False) -> Iterator[Piece]:
    """Each line, or each paragraph. A very long one is cut, between sentences where possible."""
    with opened_input(path, encoding) as file:
        parts = checked(name_of(path), iter(lambda: file.readline(_PIECE), ""), file.encoding)
        held, first, offset = "", 1, 0
        for number, part in parts:
            first, held = first if held else number, held + part
            ended = part.endswith(("\n", "\r")) and not (paragraphs and part.strip())
            if ended or len(held) >= _PIECE:
                cuts = (found.end() for cut in _CUTS if (found := cut.match(held, _PIECE // 2)))
                end = len(held) if ended else next(cuts, len(held))
                yield Piece(first, offset, held[:end].rstrip("\r\n"))
                held, first, offset = held[end:], first + held.count("\n", 0, end), offset + end
        if held:
            yield Piece(first, offset, held.rstrip("\r\n"))


def _split(pieces: Iterator[Piece], reading: str, predictor: Predictor) -> Iterator[Split]:
    for piece in pieces:
        if reading == "tokenized":
            yield piece, [own for own in [tokenizer.tokens_of(piece.text, "spaced")] if own.words]
        else:
            yield piece, predictor.tokenizer.sentences(piece.text)


def _columns(lines: Iterator[Piece]) -> Iterator[Split]:
    """A sentence's text is its words, with spaces between them."""
    offset = 0
    for number, words in untagged((piece.line, piece.text) for piece in lines):
        *starts, size = accumulate((len(word) + 1 for word in words), initial=0)
        ends = [start + len(word) for start, word in zip(starts, words, strict=True)]
        tokens = Tokens(list(map(tokenizer.normalize, words)), starts, ends)
        yield Piece(number, offset, " ".join(words)), [tokens]
        offset += size


def _print_spans(piece: Piece, marks: list[Record], as_json: bool) -> None:
    spans = [
        {"start": piece.offset + mark["start"], "end": piece.offset + mark["end"]}
        | {key: mark[key] for key in ("label", "confidence", "text")}
        for mark in marks
    ]
    if as_json:
        print(json.dumps(piece._asdict() | {"spans": spans}, ensure_ascii=False))
    else:
        for span in spans:  # no cell can hold a tab or a line break
            print("\t".join(" ".join(str(cell).split()) for cell in span.values()))


def _print_conll(text: str, sentences: list[Tokens], marks: list[Record], by_word: bool) -> None:
    starts = [start for tokens in sentences for start in tokens.starts]
    word_at = partial(bisect_left, starts)
    spans = [WordSpan(word_at(m["start"]), word_at(m["end"]), m["label"]) for m in marks]
    labels = dict.fromkeys(range(len(starts)), "_") | {span.start: span.label for span in spans}
    tags = iter(labels.values() if by_word else stacked_tags(spans, len(starts)))
    for tokens in sentences:
        print("".join(f"{text[start:end]}\t{next(tags)}\n" for _, start, end in tokens.each()))
