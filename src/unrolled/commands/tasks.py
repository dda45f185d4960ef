"""Commands for any task's model, for classifiers and for translators."""

from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from unrolled.commands import options
from unrolled.commands.options import (
    AsJson,
    Cores,
    Encoding,
    Lines,
    LinesOrFolder,
    Model,
    TeacherShare,
    Threshold,
)
from unrolled.data.readers.lines import STDIN, name_of, read_blocks
from unrolled.errors import InputError
from unrolled.kinds import TASKS
from unrolled.saved.folders import model_kind
from unrolled.tasks.kind import kinds_answering

if TYPE_CHECKING:
    from unrolled.runtime.predictor import Predictor


def predict(
    model: Model,
    file: LinesOrFolder = STDIN,
    records: Annotated[
        bool, typer.Option("--jsonl", help="Lines are JSON objects, as they always are for pairs.")
    ] = False,
    encoding: Encoding = "utf-8",
    threshold: Threshold = 0,
    cores: Cores = 1,
    teacher_share: TeacherShare = None,
) -> None:
    """Apply a task's model to raw text, and print one JSON object for each line.

    echo "We met Ada in Oslo." | unrolled predict best/starter/ner
    """
    from unrolled.commands.standalone import answers

    with options.opened_model(model, TASKS, cores, teacher_share) as loaded:
        for place, _, result in answers(loaded, file, encoding, records, threshold):
            options.print_json(place | result)


def classify(
    model: Model,
    file: LinesOrFolder = STDIN,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    threshold: Threshold = 0,
    top: Annotated[int, typer.Option(min=1, help="Print so many of the likeliest labels.")] = 1,
    cores: Cores = 1,
    teacher_share: TeacherShare = None,
) -> None:
    """Print each line's label, its confidence and the line. Entailment reads JSON objects.

    Several labels, and their confidences, have commas between them.

    echo "A fine film." | unrolled classify best/mine/sentiment
    """
    from unrolled.commands.standalone import answers

    unlike = 0
    with options.opened_model(
        model, kinds_answering("label", "labels"), cores, teacher_share
    ) as loaded:
        for place, record, result in answers(loaded, file, encoding, False, threshold, top):
            if result.get("in_scope") is False and record["text"].strip():
                unlike += 1
            if as_json:
                options.print_json(place | result | record)
            elif "labels" in result:
                labels = result["top" if top > 1 else "labels"]
                columns = ([str(label[key]) for label in labels] for key in ("label", "confidence"))
                options.print_cells([*place.values(), *map(",".join, columns), *record.values()])
            else:
                others = [value for one in result.get("top", [])[1:] for value in one.values()]
                cells = [result["label"] or "", result["confidence"], *others, *record.values()]
                options.print_cells([*place.values(), *cells])
    if unlike and not as_json:
        options.warn({"texts unlike those that the model learned from (--json says which)": unlike})


def evaluate(
    model: Model,
    files: Annotated[list[Path], typer.Argument(help="Labelled files, in any format of its task.")],
    form: options.Format = None,
    encoding: Encoding = "utf-8",
    changes: options.Changes = None,
    as_json: AsJson = False,
    cores: Cores = 1,
    teacher_share: TeacherShare = None,
) -> None:
    """Score a task's model on labelled files, from 0 to 100.

    unrolled evaluate best/starter/ner new.conll
    """
    from unrolled.api.tasks import TaskModel

    data = options.data_options(changes, format=form, encoding=encoding)
    with options.device_for(model, cores) as device:
        scores = TaskModel(model, device=device, cores=cores, teacher_share=teacher_share).evaluate(
            *files, **data
        )
    options.print_scores(scores, as_json)


def export(
    model: Model,
    out: Annotated[Path, typer.Argument(help="A new folder, or an earlier export.")],
    int8: Annotated[bool, typer.Option("--int8", help="Smaller, and about twice as fast.")] = False,
    with_teacher: Annotated[
        bool, typer.Option("--with-teacher", help="Add a student's teacher, for what it doubts.")
    ] = False,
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

    said = export_model(
        model, out, Export(int8=int8, with_teacher=with_teacher, wheel=wheel), dev or []
    )
    print(f"Wrote {out}.", *said, sep="\n")


def translate(
    model: Model,
    file: Lines = STDIN,
    others: Annotated[
        list[Path] | None, typer.Option("--with", help="Another model of an ensemble. Repeatable.")
    ] = None,
    beam: Annotated[
        int | None, typer.Option(min=1, max=1000, help="By default the model's own.")
    ] = None,
    length_penalty: Annotated[float | None, typer.Option(min=0, help="Likewise.")] = None,
    n_best: Annotated[
        int | None,
        typer.Option(min=1, max=1000, help="Print up to this many a line, in Moses format."),
    ] = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Write one translation for each line, a sentence at a time.

    echo "Save the file" | unrolled translate best/starter/translation
    """
    from unrolled.settings.training import Compute
    from unrolled.tasks.loading import predictor_of
    from unrolled.tasks.translation.model import n_best as translated
    from unrolled.tasks.translation.rescoring import load_ensemble, nbest_lines
    from unrolled.tasks.translation.sentences import best_joined
    from unrolled.training.device import claim_device

    folders = [model, *(others or [])]
    for folder in folders:
        model_kind(folder, kinds_answering("translation"))
    with claim_device(Compute(), 0) as device:
        models = load_ensemble(folders, device)
        predictor, usual = predictor_of(models[0]), models[0].decoding
        how = usual.changed(beam or max(usual.beam, n_best or 1), length_penalty)
        for block in read_blocks(file, encoding):
            split = [_sentences(predictor, file, number, line) for number, line in block]
            lists = iter(translated(models, [*chain(*split)], how, n_best or 1))
            for (number, line), parts in zip(block, split, strict=True):
                found = best_joined(list(islice(lists, len(parts))), n_best or 1)
                if as_json:
                    row = {"source": line, "translations": [one._asdict() for one in found]}
                    options.print_json(row)
                else:
                    print("\n".join(nbest_lines(number - 1, found)) if n_best else found[0].text)


def _sentences(predictor: "Predictor", file: Path, number: int, line: str) -> list[str]:
    try:
        return [pair.text for pair in predictor.request({"text": line}, "")[0]]
    except ValueError as error:
        raise InputError(name_of(file), number, str(error)) from None
