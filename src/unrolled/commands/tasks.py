"""Commands for any task's model, and for classifiers."""

from pathlib import Path
from typing import Annotated

import typer

from unrolled.commands import options
from unrolled.commands.options import (
    AsJson,
    Changes,
    Cores,
    Encoding,
    Format,
    Lines,
    Model,
    Threshold,
    device_for,
    opened_model,
)
from unrolled.data.readers.lines import STDIN
from unrolled.kinds import TASKS
from unrolled.tasks.kind import kinds_answering


def predict(
    model: Model,
    file: Lines = STDIN,
    records: Annotated[
        bool, typer.Option("--jsonl", help="Lines are JSON objects, as they always are for pairs.")
    ] = False,
    encoding: Encoding = "utf-8",
    threshold: Threshold = 0,
    cores: Cores = 1,
) -> None:
    """Apply a task's model to raw text, and print one JSON object for each line.

    echo "We met Ada in Oslo." | unrolled predict best/starter/ner
    """
    from unrolled.commands.standalone import answers

    with opened_model(model, TASKS, cores) as loaded:
        for _, result in answers(loaded, file, encoding, records, threshold):
            options.print_json(result)


def classify(
    model: Model,
    file: Lines = STDIN,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    threshold: Threshold = 0,
    top: Annotated[int, typer.Option(min=1, help="Print so many of the likeliest labels.")] = 1,
    cores: Cores = 1,
) -> None:
    """Print each line's label, its confidence and the line. Entailment reads JSON objects.

    Several labels, and their confidences, have commas between them.

    echo "A fine film." | unrolled classify best/mine/sentiment
    """
    from unrolled.commands.standalone import answers

    with opened_model(model, kinds_answering("label", "labels"), cores) as loaded:
        for record, result in answers(loaded, file, encoding, False, threshold, top):
            if as_json:
                options.print_json(result | record)
            elif "labels" in result:
                labels = result["top" if top > 1 else "labels"]
                joined = (
                    ",".join(str(one[key]) for one in labels) for key in ("label", "confidence")
                )
                options.print_cells([*joined, *record.values()])
            else:
                others = [value for one in result.get("top", [])[1:] for value in one.values()]
                cells = [result["label"] or "", result["confidence"], *others, *record.values()]
                options.print_cells(cells)


def evaluate(
    model: Model,
    files: Annotated[list[Path], typer.Argument(help="Labelled files, in any format of its task.")],
    form: Format = None,
    encoding: Encoding = "utf-8",
    changes: Changes = None,
    as_json: AsJson = False,
    cores: Cores = 1,
) -> None:
    """Score a task's model on labelled files, from 0 to 100.

    unrolled evaluate best/starter/ner new.conll
    """
    from unrolled.api.tasks import TaskModel

    data = options.data_options(changes, format=form, encoding=encoding)
    with device_for(model, cores) as device:
        scores = TaskModel(model, device=device, cores=cores).evaluate(*files, **data)
    options.print_scores(scores, as_json)


def export(
    model: Model,
    out: Annotated[Path, typer.Argument(help="A new folder, or an earlier export.")],
    int8: Annotated[bool, typer.Option("--int8", help="Smaller, and about twice as fast.")] = False,
    wheel: Annotated[
        str | None, typer.Option(metavar="NAME", help="Also build a package for pip.")
    ] = None,
    dev: Annotated[
        list[Path] | None,
        typer.Option(help="A labelled file to check on, in place of its dev set."),
    ] = None,
) -> None:
    """Write a tagger or a classifier as ONNX, which runs without torch.

    unrolled export best/starter/ner ner-onnx --int8 --wheel my_ner
    """
    from unrolled.export.stages import Export
    from unrolled.export.write import export_model

    said = export_model(model, out, Export(int8=int8, wheel=wheel), dev or [])
    print(f"Wrote {out}.", *said, sep="\n")
