"""Commands for embeddings. Each imports what it needs when it runs, so --help is quick."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from unrolled.errors import InputError

Model = Annotated[Path, typer.Argument(help="The model's folder.")]
NewFolder = Annotated[Path, typer.Argument(help="A new or empty folder.")]
_EXAMPLE = "results/STUDY/embeddings/NAME"


def import_elmo(
    options: Annotated[Path, typer.Argument(help="options.json")],
    weights: Annotated[Path, typer.Argument(help="weights.hdf5")],
    out: NewFolder,
    zero_state: Annotated[bool, typer.Option("--zero-state", help="Do not warm up.")] = False,
) -> None:
    """Turn a published ELMo into a model folder.

    unrolled import-elmo options.json weights.hdf5 models/elmo
    """
    from unrolled.embeddings.elmo_files import read_elmo

    with _writing(out, folder=True):
        read_elmo(options, weights, zero_state).save(out)


def export_elmo(model: Model, out: NewFolder) -> None:
    """Write a biLM of ELMo's exact architecture as options.json and weights.hdf5.

    unrolled export-elmo models/elmo exported
    """
    from unrolled.embeddings.bilm import BiLM
    from unrolled.embeddings.elmo_files import write_elmo
    from unrolled.language.interface import model_kind

    model_kind(model, ("bilm",), _EXAMPLE)
    bilm = BiLM.load(model)
    if bilm.settings.projection is None:
        problem = "is not of ELMo's exact architecture, which is all that the format can hold."
        raise InputError(model, None, f"{problem} Train a biLM with `model.projection`.")
    with _writing(out, folder=True):
        write_elmo(bilm, bilm.settings.projection, out)


def embed(
    model: Model,
    file: Annotated[Path, typer.Argument(help="A sentence a line; - is stdin.")],
    out: Annotated[Path, typer.Option("--output", "-o", help="The .npz file to write.")],
    pretokenized: Annotated[
        bool, typer.Option("--pretokenized", help="Split at spaces and tabs alone.")
    ] = False,
    encoding: Annotated[str, typer.Option(help="Of the file.")] = "utf-8",
) -> None:
    """Write each line's vectors: array "i" is (layers, tokens, width) for line i, from 0.

    unrolled embed results/starter/embeddings/bilm sentences.txt -o vectors.npz
    """
    import re
    from zipfile import ZipFile

    import numpy as np
    import torch

    from unrolled.data import tokenizer
    from unrolled.data.readers.lines import read_input
    from unrolled.embeddings.folder import read_description
    from unrolled.embeddings.interface import load_embedding, sentence_layers
    from unrolled.language.interface import model_kind
    from unrolled.storage import replacing

    model_kind(model, ("bilm", "word2vec", "stack"), _EXAMPLE)
    if out.is_dir() or out.resolve() == file.resolve():
        raise InputError(out, None, "cannot be written over. Name a new .npz file.")
    unit = read_description(model).get("unit", "words")
    sentences = [
        re.findall(r"[^ \t]+", line) if pretokenized else tokenizer.split(line, unit)
        for _, line in read_input(file, encoding)
    ]
    embedding = load_embedding(model).eval()
    with _writing(out), replacing(out) as partial, ZipFile(partial, "w") as archive:
        for index, layers in sentence_layers(embedding, sentences, torch.device("cpu")):
            with archive.open(f"{index}.npy", "w", force_zip64=True) as member:
                np.save(member, layers.transpose(0, 1).contiguous().numpy())


@contextmanager
def _writing(out: Path, folder: bool = False) -> Iterator[None]:
    try:
        if folder and out.exists() and (out.is_file() or any(out.iterdir())):
            raise InputError(out, None, "already holds something. Name a new or empty folder.")
        yield
    except OSError as error:
        problem = f"cannot be written ({error.strerror}). Name another place."
        raise InputError(out, None, problem) from error
