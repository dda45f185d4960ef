"""Commands for any task's model, and for classifiers."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from unrolled.commands import options
from unrolled.commands.options import AsJson, Changes, Encoding, Format, Lines, Model, Threshold
from unrolled.commands.streams import STDIN, name_of, read_blocks
from unrolled.errors import InputError
from unrolled.kinds import TASKS, task_kind
from unrolled.model_kinds import kinds_answering, model_kind


def predict(
    model: Model,
    file: Lines = STDIN,
    records: Annotated[
        bool, typer.Option("--jsonl", help="Lines are JSON objects, as they always are for pairs.")
    ] = False,
    encoding: Encoding = "utf-8",
    threshold: Threshold = 0,
) -> None:
    """Apply a task's model to raw text, and print one JSON object for each line.

    echo "We met Ada in Oslo." | unrolled predict best/starter/ner
    """
    for _, result in _answers(model, TASKS, file, encoding, records, threshold):
        options.print_json(result)


def classify(
    model: Model,
    file: Lines = STDIN,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    threshold: Threshold = 0,
    top: Annotated[int, typer.Option(min=1, help="Print so many of the likeliest labels.")] = 1,
) -> None:
    """Print each line's label, its confidence and the line. Entailment reads JSON objects.

    echo "A fine film." | unrolled classify best/mine/sentiment
    """
    kinds = kinds_answering("label")
    for record, result in _answers(model, kinds, file, encoding, False, threshold, top):
        if as_json:
            options.print_json(result | record)
        else:
            others = [value for one in result.get("top", [])[1:] for value in one.values()]
            cells = [result["label"] or "", result["confidence"], *others, *record.values()]
            options.print_row(dict(enumerate(cells)), False)


def evaluate(
    model: Model,
    files: Annotated[list[Path], typer.Argument(help="Labelled files, in any format of its task.")],
    form: Format = None,
    encoding: Encoding = "utf-8",
    changes: Changes = None,
    as_json: AsJson = False,
) -> None:
    """Score a task's model on labelled files, from 0 to 100.

    unrolled evaluate best/starter/ner new.conll
    """
    from unrolled.api.tasks import TaskModel
    from unrolled.settings.training import Compute
    from unrolled.training.device import claim_device

    data = options.data_options(changes, format=form, encoding=encoding)
    with claim_device(Compute(), 0) as device:
        scores = TaskModel(model, device=str(device)).evaluate(*files, **data)
    options.print_scores(scores, as_json)


def _answers(
    model: Path,
    kinds: tuple[str, ...],
    file: Path,
    encoding: str,
    records: bool,
    threshold: float,
    top: int = 1,
) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """What the model read of each line, and what it found."""
    kind = model_kind(model, kinds)
    from unrolled.settings.training import Compute
    from unrolled.tasks.model import network_of
    from unrolled.training.device import claim_device

    fields = task_kind(kind).fields
    records = records or len(fields) > 1
    with claim_device(Compute(), 0) as device:
        loaded: Any = network_of(kind).load(model).to(device)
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
                    requests.append(loaded.request(record, str(number)))
                except ValueError as error:
                    raise InputError(name_of(file), number, str(error)) from None
                read.append({field: record[field] for field in fields})
            answer = partial(loaded.ranked, top=top) if top > 1 else loaded.respond
            yield from zip(read, answer(requests, threshold=threshold), strict=True)
