"""The command for any task's model. It imports what it needs when it runs, so --help is quick."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from unrolled.errors import InputError


def predict(
    model: Annotated[Path, typer.Argument(help="The folder of a task's model.")],
    file: Annotated[Path, typer.Argument(help="A text a line; - is stdin.")] = Path("-"),
    records: Annotated[
        bool, typer.Option("--jsonl", help="Lines are JSON objects, as they always are for pairs.")
    ] = False,
    encoding: Annotated[str, typer.Option(help="Of the file.")] = "utf-8",
) -> None:
    """Apply a task's model to raw text, and print one JSON object for each line.

    echo "We met Ada in Oslo." | unrolled predict results/starter/tasks/ner/bilm/seed1
    """
    from unrolled.data.readers.lines import read_blocks
    from unrolled.language.interface import model_kind
    from unrolled.settings.training import Compute
    from unrolled.tasks import raw_text
    from unrolled.tasks.kinds import MODELS
    from unrolled.training.device import claim_device

    kind = model_kind(model, tuple(MODELS), "results/STUDY/tasks/TASK/EMBEDDING/seed1")
    name = Path("standard input") if file == Path("-") else file
    records = records or kind in raw_text.FIELDS
    with claim_device(Compute(), 0) as device:
        loaded = MODELS[kind].load(model).to(device)
        for block in read_blocks(file, encoding):
            requests = []
            for number, line in block:
                if records and not line.strip():
                    continue
                try:
                    record = json.loads(line) if records else {"text": line}
                except ValueError:
                    record = None
                try:
                    requests.append(raw_text.request(kind, record, str(number)))
                except ValueError as error:
                    raise InputError(name, number, str(error)) from None
            for result in raw_text.answer(loaded, requests):
                print(json.dumps(result, ensure_ascii=False))
            sys.stdout.flush()
