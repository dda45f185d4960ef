"""Commands for language models."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from unrolled.commands import options
from unrolled.commands.options import AsJson, Encoding, Lines, Model
from unrolled.data.readers.lines import STDIN, given_or_read, read_input
from unrolled.errors import UserError
from unrolled.saved.folders import model_kind


def generate(
    model: Model,
    prompt: Annotated[str, typer.Argument(help="The text to go on from.")] = "",
    length: Annotated[int, typer.Option(min=1, help="Words or characters to write.")] = 50,
    temperature: Annotated[float, typer.Option(min=0, help="0 is greedy.")] = 1.0,
    top_k: Annotated[int | None, typer.Option(min=1, help="Draw from the k likeliest.")] = None,
    top_p: Annotated[float, typer.Option(help="Draw from this much probability.")] = 1.0,
    seed: Annotated[int, typer.Option(min=0)] = 1,
    file: options.Each = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Write what follows a prompt.

    unrolled generate results/starter/language_models/trained/lstm "We must" --top-p 0.9
    """
    from unrolled.api.language import LanguageModel

    loaded = LanguageModel(model)
    for start in given_or_read([prompt] if prompt or not file else [], file, encoding):
        text = loaded.generate(
            start, length=length, temperature=temperature, top_k=top_k, top_p=top_p, seed=seed
        )
        if as_json:
            options.print_json({"prompt": start, "text": text})
        else:
            print(text)


def perplexity(
    model: Model, file: Lines = STDIN, encoding: Encoding = "utf-8", as_json: AsJson = False
) -> None:
    """Score each line by itself: natural log-probability, tokens, unknown words, perplexity.

    echo "We must act now." | unrolled perplexity results/starter/language_models/trained/kn5
    """
    from unrolled.api.language import LanguageModel

    loaded = LanguageModel(model)
    for _, line in read_input(file, encoding):
        options.print_row(asdict(loaded.score(line)) | {"text": line}, as_json)
        sys.stdout.flush()


def export_arpa(model: Model, out: Annotated[Path, typer.Argument(help="The file.")]) -> None:
    """Write a Kneser-Ney model as an ARPA file.

    unrolled export-arpa results/starter/language_models/trained/kn5 kn5.arpa
    """
    from unrolled.language.kneser_ney import KneserNey, write_arpa

    model_kind(model, ("kneser_ney",))
    if out.is_dir():
        raise UserError(f"{out}: is a folder, and cannot be written over. Name a file in it.")
    try:
        write_arpa(KneserNey.load(model), out)
    except OSError as error:
        problem = f"cannot be written ({error.strerror}). Name another file."
        raise UserError(f"{out}: {problem}") from error
