"""What the wheel of an export offers: ``load()``, and ``python -m NAME``.

`unrolled predict` and `unrolled classify` answer a file's lines by the same function.
"""

import argparse
import io
import json
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from unrolled.data.readers.lines import name_of, read_blocks
from unrolled.errors import InputError, UserError
from unrolled.runtime.exported import load_export
from unrolled.runtime.methods import ClassifierMethods, MultilabelMethods, TaggerMethods
from unrolled.runtime.predictor import Predictor, Record

_MODEL = Path(__file__).parent.parent / "model"


def answers(
    model: Predictor, file: Path, encoding: str, records: bool, threshold: float, top: int = 1
) -> Iterator[tuple[Record, Record]]:
    """What the model read of each line, and what it found."""
    fields = model.tokenizer.fields
    records = records or len(fields) > 1
    answer = partial(model.ranked, top=top) if top > 1 else model.answers
    for block in read_blocks(file, encoding):
        read, requests = [], []
        for number, line in block:
            if records and not line.strip():
                continue
            try:
                record = json.loads(line) if records else {"text": line}
            except ValueError:
                record = {}
            try:
                requests.append(model.request(record, str(number)))
            except ValueError as error:
                raise InputError(name_of(file), number, str(error)) from None
            read.append({field: record[field] for field in fields})
        yield from zip(read, answer(requests, threshold=threshold), strict=True)


def load(
    *, cores: int = 1, teacher_share: float | None = None
) -> TaggerMethods | ClassifierMethods | MultilabelMethods:
    predictor = load_export(_MODEL, cores, teacher_share)
    if predictor.decoder.by_word:
        return TaggerMethods(predictor)
    return (MultilabelMethods if predictor.decoder.yes_or_no else ClassifierMethods)(predictor)


def main() -> None:
    parser = argparse.ArgumentParser(
        f"python -m {__name__.partition('.')[0]}",
        description="Read a text from each line, and print one JSON object for each.",
    )
    parser.add_argument("file", type=Path, nargs="?", default="-", help="- is standard input")
    parser.add_argument("--jsonl", action="store_true", help="lines are objects with a `text`")
    parser.add_argument("--encoding", default="utf-8")
    parser.add_argument("--threshold", type=float, default=0, help="abstain below this confidence")
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--teacher-share", type=float, help="of the words, if it has a teacher")
    given = parser.parse_args()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        model = load_export(_MODEL, given.cores, given.teacher_share)
        for _, found in answers(model, given.file, given.encoding, given.jsonl, given.threshold):
            print(json.dumps(found, ensure_ascii=False))
    except UserError as error:
        sys.exit(f"error: {error}")
    except BrokenPipeError:  # whatever reads the output has had enough
        sys.stderr.close()
