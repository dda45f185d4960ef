"""Commands that read labelled files and need no model."""

from pathlib import Path
from typing import Annotated, Any

import typer

from unrolled.commands import options
from unrolled.commands.options import AsJson, Changes, Encoding, Format, Language

_WIDEST = 160  # characters of a sample


def inspect(
    files: Annotated[
        list[Path], typer.Argument(help="Files, folders or globs. Two texts are read as parallel.")
    ],
    task: Annotated[
        str | None, typer.Option(help="A kind of task, or text, if not as detected.")
    ] = None,
    form: Format = None,
    encoding: Encoding = "utf-8",
    language: Language = None,
    changes: Changes = None,
    as_json: AsJson = False,
) -> None:
    """Show what is read from files: format, encoding, counts, labels, samples and warnings.

    unrolled inspect train.conll
    """
    from unrolled.tasks.reading.inspection import inspections
    from unrolled.tasks.reading.loose_files import kind_named

    data = options.data_options(changes, format=form, encoding=encoding, language=language)
    for index, found in enumerate(inspections(files, task and kind_named(task), data)):
        if as_json:
            options.print_json(found)
        else:
            print(end="\n" * bool(index))
            _print_inspection(found)


def _print_inspection(found: dict[str, Any]) -> None:
    for name, value in found.items():
        if isinstance(value, dict):
            value = [f"{key}: {count:,}" for key, count in value.items()] or "none"
        lines = (
            value if isinstance(value, list) else [f"{value:,}" if type(value) is int else value]
        )
        for index, line in enumerate(lines):
            plain = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line[:_WIDEST])
            print(f"{name * (not index):11}{plain}{'…' * (len(line) > _WIDEST)}")


def score(
    gold: Annotated[Path, typer.Argument(help="The right tags.")],
    predicted: Annotated[Path, typer.Argument(help="Tags for the same words.")],
    form: Format = None,
    encoding: Encoding = "utf-8",
    changes: Changes = None,
    as_json: AsJson = False,
) -> None:
    """Score one tagged file against another: spans by conlleval's rules, other tags by accuracy.

    unrolled score gold.conll predicted.conll
    """
    from unrolled.commands.tagged_files import compare

    data = options.data_options(changes, format=form, encoding=encoding)
    scores, notes = compare(gold, predicted, data)
    options.warn(notes)
    options.print_scores(scores, as_json)
