"""The command for translators."""

import math
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from unrolled.commands.options import AsJson, Encoding, Lines, Model, print_json
from unrolled.data.readers.lines import STDIN, name_of, read_blocks
from unrolled.errors import InputError, UserError
from unrolled.saved.folders import model_kind
from unrolled.tasks.kind import kinds_answering

if TYPE_CHECKING:
    from unrolled.runtime.predictor import Predictor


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
    from unrolled.tasks.translation import decoding
    from unrolled.tasks.translation.ensemble import load_ensemble
    from unrolled.tasks.translation.rescoring import nbest_lines
    from unrolled.tasks.translation.sentences import best_joined
    from unrolled.tasks.translation.settings import Decoding
    from unrolled.training.device import claim_device

    if not math.isfinite(length_penalty or 0) or (length_penalty or 0) > 10:
        raise UserError("--length-penalty must lie between 0 and 10. Most models want about 1.")
    folders = [model, *(others or [])]
    for folder in folders:
        model_kind(folder, kinds_answering("translation"))
    with claim_device(Compute(), 0) as device:
        models = load_ensemble(folders, device)
        predictor, usual = predictor_of(models[0]), models[0].decoding
        penalty = usual.length_penalty if length_penalty is None else length_penalty
        how = Decoding(beam=beam or max(usual.beam, n_best or 1), length_penalty=penalty)
        for block in read_blocks(file, encoding):
            split = [_sentences(predictor, file, number, line) for number, line in block]
            lists = iter(decoding.n_best(models, [*chain(*split)], how, n_best or 1))
            for (number, line), parts in zip(block, split, strict=True):
                found = best_joined(list(islice(lists, len(parts))), n_best or 1)
                if as_json:
                    row = {"source": line, "translations": [one._asdict() for one in found]}
                    print_json(row)
                else:
                    print("\n".join(nbest_lines(number - 1, found)) if n_best else found[0].text)


def _sentences(predictor: "Predictor", file: Path, number: int, line: str) -> list[str]:
    try:
        return [pair.text for pair in predictor.request({"text": line}, "")[0]]
    except ValueError as error:
        raise InputError(name_of(file), number, str(error)) from None
