"""Commands that read labelled files and need no model."""

from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any

import typer

from unrolled.commands import options
from unrolled.commands.options import AsJson, Changes, Encoding, Format, Language
from unrolled.errors import InputError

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
            if index:
                print()
            _print_inspection(found)


def _print_inspection(found: dict[str, Any]) -> None:
    for name, value in found.items():
        if isinstance(value, dict):
            value = [f"{key}: {count:,}" for key, count in value.items()] or "none"
        value = f"{value:,}" if type(value) is int else value
        lines = value if isinstance(value, list) else [value]
        for index, line in enumerate(lines):
            plain = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line[:_WIDEST])
            print(f"{'' if index else name:11}{plain}{'…' if len(line) > _WIDEST else ''}")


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

    data = options.data_options(changes, format=form, encoding=encoding)
    scores, notes = _compare(gold, predicted, data)
    options.warn(notes)
    options.print_scores(scores, as_json)


def _compare(
    gold: Path, predicted: Path, data: dict[str, object]
) -> tuple[dict[str, float], dict[str, int]]:
    """The scores, and the readers' warnings. The files' formats and tag schemes may differ."""
    from unrolled.tasks.kind import kinds_answering, metric_of, task_kind
    from unrolled.tasks.reading.loose_files import LooseFiles

    kind = LooseFiles.at([gold], None, data).kind
    if kind not in kinds_answering("words"):
        kind, *_ = kinds_answering("spans")
    files = [LooseFiles.at([path], kind, data) for path in (gold, predicted)]
    habits = task_kind(kind).habits([*files[0].as_read, *files[1].as_read], files[0].settings)
    right, found = (own.split(habits) for own in files)
    for number, pair in enumerate(zip_longest(right, found), 1):
        if None in pair or pair[0].words != pair[1].words:
            wanted, met = (repr(one.text[:200]) if one else "nothing" for one in pair)
            problem = f"sentence {number} is {met}, but {gold} has {wanted}."
            raise InputError(predicted, None, f"{problem} Tag the same words in the same order.")
    notes = {f"{own.files[0]}: {note}": n for own in files for note, n in own.warnings().items()}
    metric = task_kind(kind).settings.model_fields["metric"].default
    answers = [e.learnable().spans if hasattr(e, "spans") else e.labels for e in found]
    return metric_of(kind, right, metric).all_scores(answers), notes
