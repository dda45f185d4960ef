"""What the wheel of an export offers: ``load()``, and ``python -m NAME``.

`unrolled predict` and `unrolled classify` answer a file's lines by the same function.
"""

import argparse
import io
import json
import sys
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from unrolled.data.readers.lines import inputs_at, name_of, read_blocks
from unrolled.errors import InputError, UserError
from unrolled.runtime.exported import load_export
from unrolled.runtime.methods import ClassifierMethods, MultilabelMethods, TaggerMethods
from unrolled.runtime.predictor import Predictor, Record

_MODEL = Path(__file__).parent.parent / "model"


class AnsweredLine(NamedTuple):
    place: Record  # the file and the line, if a folder was given
    read: Record  # what the model read of that line
    found: Record


def answers(
    model: Predictor, path: Path, encoding: str, records: bool, threshold: float, top: int = 1
) -> Iterator[AnsweredLine]:
    fields = model.tokenizer.fields
    records = records or len(fields) > 1
    answer = partial(model.ranked, top=top) if top > 1 else model.answers
    blocks = ((f, own, block) for f, own in inputs_at(path) for block in read_blocks(f, encoding))
    for file, source, block in blocks:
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
            place = source | {"line": number} if source else {}
            read.append((place, {field: record[field] for field in fields}))
        for (place, record), found in zip(read, answer(requests, threshold=threshold), strict=True):
            yield AnsweredLine(place, record, found)


def load(
    *, cores: int = 1, teacher_share: float | None = None
) -> TaggerMethods | ClassifierMethods | MultilabelMethods:
    predictor = load_export(_MODEL, cores, teacher_share)
    reopening = (_reopened, (cores, teacher_share))
    if predictor.decoder.by_word:
        return TaggerMethods(predictor, reopening)
    kind = MultilabelMethods if predictor.decoder.yes_or_no else ClassifierMethods
    return kind(predictor, reopening)


@lru_cache(4)
def _reopened(cores: int, teacher_share: float | None) -> object:
    """A pool sends the model with every task, so a process opens it only once."""
    return load(cores=cores, teacher_share=teacher_share)


def main() -> None:
    parser = argparse.ArgumentParser(
        f"python -m {__name__.partition('.')[0]}",
        description="Read a text from each line, and print one JSON object for each.",
    )
    parser.add_argument("file", type=Path, nargs="?", default="-", help="or a folder; - is stdin")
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
        for place, _, found in answers(
            model, given.file, given.encoding, given.jsonl, given.threshold
        ):
            print(json.dumps(place | found, ensure_ascii=False))
    except UserError as error:
        sys.exit(f"error: {error}")
    except BrokenPipeError:  # whatever reads the output has had enough
        sys.stderr.close()
