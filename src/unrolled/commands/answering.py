"""A model's answers to the lines of a file, for the commands and for a wheel."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from unrolled.commands.streams import name_of, read_blocks
from unrolled.errors import InputError
from unrolled.runtime.answers import Record
from unrolled.runtime.responder import Responder


def answers(
    model: Responder, file: Path, encoding: str, records: bool, threshold: float, top: int = 1
) -> Iterator[tuple[Record, Record]]:
    """What the model read of each line, and what it found."""
    fields = model.fields
    records = records or len(fields) > 1
    answer = partial(model.ranked, top=top) if top > 1 else model.respond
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
