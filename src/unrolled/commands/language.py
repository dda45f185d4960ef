"""Commands for language models. Each imports what it needs when it runs, so --help is quick."""

import json
import math
import re
from pathlib import Path
from typing import Annotated

import typer

from unrolled.errors import UserError

Model = Annotated[Path, typer.Argument(help="The model's folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]


def generate(
    model: Model,
    prompt: Annotated[str, typer.Argument(help="The text to go on from.")] = "",
    length: Annotated[int, typer.Option(min=1, help="Words or characters to write.")] = 50,
    temperature: Annotated[float, typer.Option(min=0, help="0 is greedy.")] = 1.0,
    top_k: Annotated[int | None, typer.Option(min=1, help="Draw from the k likeliest.")] = None,
    top_p: Annotated[float, typer.Option(help="Draw from this much probability.")] = 1.0,
    seed: Annotated[int, typer.Option(min=0)] = 1,
) -> None:
    """Write what follows a prompt.

    unrolled generate results/starter/language_models/trained/lstm "We must" --top-p 0.9
    """
    from unrolled.language import sampling
    from unrolled.language.interface import load_language_model
    from unrolled.settings.language import Sampling

    if not (0 < top_p <= 1 and math.isfinite(temperature)):
        raise UserError("--top-p must be above 0 and at most 1, and --temperature finite.")
    how = Sampling(temperature=temperature, top_k=top_k, top_p=top_p)
    print(sampling.generate(load_language_model(model), prompt, length, how, seed))


def perplexity(
    model: Model,
    file: Annotated[Path, typer.Argument(help="A sentence a line; - is stdin.")] = Path("-"),
    encoding: Annotated[str, typer.Option(help="Of the file.")] = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Score each line by itself: natural log-probability, tokens, unknown words, perplexity.

    echo "We must act now." | unrolled perplexity results/starter/language_models/trained/kn5
    """
    from unrolled.data.readers.lines import read_input
    from unrolled.language import scores
    from unrolled.language.interface import load_language_model
    from unrolled.language.symbols import UNKNOWN

    loaded = load_language_model(model)
    for _, line in read_input(file, encoding):
        ids = loaded.symbols.encode(line + "\n")
        found = loaded.score(ids)
        row = {
            "log_probability": round(float(found.sum(dtype=float)), 4),
            "tokens": len(ids),
            "unknown": int((ids == UNKNOWN).sum()),
            "perplexity": round(scores.perplexity(found), 2),
            "text": line,
        }
        shown = (
            json.dumps(row, ensure_ascii=False) if as_json else "\t".join(map(str, row.values()))
        )
        print(shown, flush=True)


def fill(
    model: Model,
    sentence: Annotated[str, typer.Argument(help="With ___ for one missing word.")],
    count: Annotated[int, typer.Option(min=1, help="How many words to offer.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Fill a blank from both sides, with a biLM.

    unrolled fill results/starter/embeddings/bilm "We must ___ the deficit."
    """
    from unrolled.data import tokenizer
    from unrolled.embeddings.bilm import BiLM
    from unrolled.embeddings.fill import fill_blank
    from unrolled.language.interface import model_kind

    sides = re.split("_{3,}", sentence)
    if len(sides) != 2:
        raise UserError(f"The sentence has {len(sides) - 1} blanks. Write exactly one, as ___.")
    model_kind(model, ("bilm",), "results/STUDY/embeddings/NAME")
    bilm = BiLM.load(model)
    if not bilm.predicts:
        raise UserError(f"{model}: an imported ELMo has no softmax. Use a biLM trained here.")
    left, right = (tokenizer.split(side, bilm.unit) for side in sides)
    for word, share in fill_blank(bilm, left, right, count):
        row = json.dumps({"word": word, "share": round(share, 4)}, ensure_ascii=False)
        print(row if as_json else f"{share:.3f}\t{word}")


def export_arpa(model: Model, out: Annotated[Path, typer.Argument(help="The file.")]) -> None:
    """Write a Kneser-Ney model as an ARPA file.

    unrolled export-arpa results/starter/language_models/trained/kn5 kn5.arpa
    """
    from unrolled.language.arpa import write_arpa
    from unrolled.language.interface import model_kind
    from unrolled.language.kneser_ney import KneserNey

    model_kind(model, ("kneser_ney",), "results/STUDY/language_models/trained/NAME")
    if out.is_dir():
        raise UserError(f"{out}: is a folder, and cannot be written over. Name a file in it.")
    try:
        write_arpa(KneserNey.load(model), out)
    except OSError as error:
        raise UserError(
            f"{out}: cannot be written ({error.strerror}). Name another file."
        ) from error
