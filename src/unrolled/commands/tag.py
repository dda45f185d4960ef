"""The command for taggers."""

import json
import re
from collections.abc import Iterator
from html import escape
from itertools import accumulate, chain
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
from unrolled.data.readers.lines import (
    STDIN,
    checked,
    in_blocks,
    inputs_at,
    is_idle,
    is_wrapped,
    name_of,
    opened_input,
)
from unrolled.data.tags import stacked_tags, touched
from unrolled.data.tokenizer import Tokens
from unrolled.runtime.predictor import Predictor, Record, Request
from unrolled.runtime.showing import PAGE, Mark, Masker, as_html
from unrolled.tasks.kind import kinds_answering

_PIECE, _HELD = 20_000, 100  # characters, and lines
_GIVEN = ("tokenized", "conll")
_CUTS = [re.compile(p, re.DOTALL) for p in (r".*[.!?]\s+(?=[^a-z\s])|.*[。！？]", r".*\s")]


class Piece(NamedTuple):
    line: int
    offset: int  # in characters of the whole input, after any byte-order mark
    text: str
    ending: str = "\n"  # the line breaks after it


def _piece(line: int, offset: int, text: str) -> Piece:
    bare = text.rstrip("\r\n")
    return Piece(line, offset, bare, text[len(bare) :])


Split = tuple[Piece, list[Tokens]]  # with its sentences


def tag(
    model: Model,
    path: Annotated[
        Path, typer.Argument(metavar="[FILE]", help="The text, or a folder; - is standard input.")
    ] = STDIN,
    reading: Annotated[
        Literal["auto", "lines", "paragraphs", "tokenized", "conll"],
        typer.Option("--input", help="auto takes each line, but joins those that were wrapped."),
    ] = "auto",
    writing: Annotated[
        Literal["text", "jsonl", "conll", "html", "masked"],
        typer.Option(
            "--format", help="html shows the spans in their text, and masked replaces them."
        ),
    ] = "text",
    as_json: AsJson = False,
    encoding: Encoding = "utf-8",
    threshold: Threshold = 0,
    cores: Cores = 1,
    teacher_share: TeacherShare = None,
) -> None:
    """Find spans. Prints each one's start, end, label, confidence and text.

    Offsets count characters from the start of the file. For a folder, the file's name comes first.

    echo "We met Ada in Oslo." | unrolled tag best/starter/ner
    """
    with opened_model(model, kinds_answering("spans", "words"), cores, teacher_share) as predictor:
        form, mask = "jsonl" if as_json else writing, Masker()
        if form == "html":
            print(PAGE)
        for file, source in inputs_at(path):
            _print_heading(form, source)
            for (piece, sentences), result in _tagged(
                predictor, file, encoding, reading, threshold
            ):
                ((key, marks),) = result.items()
                places = [(mark["start"], mark["end"], mark["label"]) for mark in marks]
                if form == "conll":
                    _print_conll(piece.text, sentences, places, key == "words")
                elif form == "html":
                    print(as_html(piece.text or " ", places))
                elif form == "masked":
                    print(mask(piece.text, places), end=piece.ending)
                else:
                    _print_spans(source, piece, marks, form == "jsonl")


def _tagged(
    predictor: Predictor, file: Path, encoding: str, reading: str, threshold: float
) -> Iterator[tuple[Split, Record]]:
    pieces = read_pieces(file, encoding, paragraphs=reading == "paragraphs")
    pieces = _unwrapped(file, pieces) if reading == "auto" else pieces
    found = _columns(pieces) if reading == "conll" else _split(pieces, reading, predictor)
    for block in in_blocks(file, found, lambda split: len(split[0].text)):
        asked = [_request(predictor, *split, reading) for split in block]
        yield from zip(block, predictor.answers(asked, threshold), strict=True)


def _print_heading(form: str, source: dict[str, str]) -> None:
    name = " ".join(source.get("file", "").split())
    headings = {
        "conll": f"# file = {name}",
        "html": f"<h3>{escape(name)}</h3>",
        "masked": f"==> {name} <==",
    }
    if name and form in headings:
        print(headings[form])


def _request(predictor: Predictor, piece: Piece, sentences: list[Tokens], reading: str) -> Request:
    """Words that come already split are split further, if those that it learned from were."""
    rules = predictor.tokenizer
    if (
        reading in _GIVEN
        and predictor.decoder.key == "spans"
        and tokenizer.splits_given(rules.habits)
    ):
        habits = [habit for habit in rules.habits if habit != "spaces" or reading != "conll"]
        found = tokenizer.tokens_of(piece.text, tokenizer.unit_of(rules.language, habits))
        sentences = [found._replace(words=list(found.words))] if found.words else []
    elif reading in _GIVEN:
        sentences = [tokens._replace(words=list(tokens.words)) for tokens in sentences]
    return predictor.marking(piece.text, sentences, str(piece.offset))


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
                yield _piece(first, offset, held[:end])
                held, first, offset = held[end:], first + held.count("\n", 0, end), offset + end
        if held:
            yield _piece(first, offset, held)


def _unwrapped(path: Path, lines: Iterator[Piece]) -> Iterator[Piece]:
    """The lines between blank ones, together if they were wrapped. Nobody at a pipe has to wait."""
    held: list[Piece] = []
    for line in chain(lines, [None]):
        if line and line.text.strip():
            held.append(line)
            is_full = len(held) >= (_HELD if line.text.rstrip().endswith(".") else 2 * _HELD)
            if not (is_full or len(line.text) > _PIECE // 4 or (path == STDIN and is_idle())):
                continue
            line = None
        if is_wrapped([one.text for one in held]):
            held = [_piece(*held[0][:2], "".join(one.text + one.ending for one in held))]
        yield from [*held, line] if line else held
        held = []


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


def _print_spans(source: dict[str, str], piece: Piece, marks: list[Record], as_json: bool) -> None:
    spans = [
        {"start": piece.offset + mark["start"], "end": piece.offset + mark["end"]}
        | {key: mark[key] for key in ("label", "confidence", "text")}
        for mark in marks
    ]
    if as_json:
        place = {"line": piece.line, "offset": piece.offset, "text": piece.text}
        print(json.dumps(source | place | {"spans": spans}, ensure_ascii=False))
    else:
        for span in spans:  # no cell can hold a tab or a line break
            print("\t".join(" ".join(str(cell).split()) for cell in (source | span).values()))


def _print_conll(text: str, sentences: list[Tokens], marks: list[Mark], by_word: bool) -> None:
    places = [pair for one in sentences for pair in zip(one.starts, one.ends, strict=True)]
    spans = [touched(mark, places) for mark in marks]
    labels = dict.fromkeys(range(len(places)), "_") | {span.start: span.label for span in spans}
    tags = iter(labels.values() if by_word else stacked_tags(spans, len(places)))
    for tokens in sentences:
        print(
            "".join(f"{_cell(text[start:end])}\t{next(tags)}\n" for _, start, end in tokens.each())
        )


def _cell(word: str) -> str:
    """A wrapper may have broken it."""
    return re.sub(r"\r?\n[ \t]*", "", word)
