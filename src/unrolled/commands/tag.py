"""The command for taggers."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Any, Literal, cast

import typer

from unrolled.commands import options
from unrolled.commands.options import AsJson, Encoding, Model, Threshold
from unrolled.commands.streams import STDIN, Piece, in_blocks, read_pieces
from unrolled.data import tokenizer
from unrolled.data.readers.columns import untagged
from unrolled.data.tags import WordSpan, to_tags
from unrolled.data.tokenizer import Token
from unrolled.kinds import task_kind
from unrolled.model_kinds import kinds_answering, model_kind

Split = tuple[Piece, list[list[Token]]]  # with its sentences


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
) -> None:
    """Find spans. Prints each one's start, end, label, confidence and text.

    Offsets count characters from the start of the input.

    echo "We met Ada in Oslo." | unrolled tag best/starter/ner
    """
    name = model_kind(model, kinds_answering("spans", "words"))
    from unrolled.settings.training import Compute
    from unrolled.tasks.kind import MarkingKind
    from unrolled.tasks.model import network_of
    from unrolled.training.device import claim_device

    kind = cast(MarkingKind, task_kind(name))
    with claim_device(Compute(), 0) as device:
        loaded = network_of(name).load(model).to(device)
        pieces = read_pieces(file, encoding, paragraphs=reading == "paragraphs")
        found = (
            _columns(pieces) if reading == "conll" else _split(pieces, reading, loaded.task.data)
        )
        for block in in_blocks(file, found, lambda split: len(split[0].text)):
            asked = [kind.request_split(p.text, own, str(p.offset)) for p, own in block]
            answers = loaded.respond(asked, threshold)
            for (piece, sentences), result in zip(block, answers, strict=True):
                ((key, marks),) = result.items()
                if writing == "conll" and not as_json:
                    _print_conll(piece.text, sentences, marks, key == "words")
                else:
                    _print_spans(piece, marks, as_json or writing == "jsonl")


def _split(pieces: Iterator[Piece], reading: str, data: Any) -> Iterator[Split]:
    for piece in pieces:
        if reading == "tokenized":
            yield piece, list(filter(None, [tokenizer.tokenize(piece.text, "spaced")]))
        else:
            yield piece, tokenizer.tokenized_sentences(piece.text, data.language, data.tokenizing)


def _columns(lines: Iterator[Piece]) -> Iterator[Split]:
    """A sentence's text is its words, with spaces between them."""
    offset = 0
    for number, words in untagged((piece.line, piece.text) for piece in lines):
        pairs = zip(words, accumulate((len(word) + 1 for word in words), initial=0), strict=False)
        tokens = [
            Token(tokenizer.normalize(word), start, start + len(word)) for word, start in pairs
        ]
        yield Piece(number, offset, " ".join(words)), [tokens]
        offset += tokens[-1].end + 1


def _print_spans(piece: Piece, marks: list[dict[str, Any]], as_json: bool) -> None:
    spans = [
        {"start": piece.offset + mark["start"], "end": piece.offset + mark["end"]}
        | {key: mark[key] for key in ("label", "confidence", "text")}
        for mark in marks
    ]
    for row in [piece._asdict() | {"spans": spans}] if as_json else spans:
        options.print_row(row, as_json)


def _print_conll(
    text: str, sentences: list[list[Token]], marks: list[dict[str, Any]], by_word: bool
) -> None:
    starts = [token.start for tokens in sentences for token in tokens]
    spans = [
        WordSpan(
            bisect_left(starts, mark["start"]), bisect_left(starts, mark["end"]), mark["label"]
        )
        for mark in marks
    ]
    labels = dict.fromkeys(range(len(starts)), "_") | {span.start: span.label for span in spans}
    tags = iter(labels.values() if by_word else to_tags(spans, len(starts), "bio"))
    for tokens in sentences:
        print("".join(f"{text[token.start : token.end]}\t{next(tags)}\n" for token in tokens))
