"""Commands for embeddings: their vectors, ELMo's files, and the words that they offer."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from unrolled.commands import options
from unrolled.commands.options import AsJson, Each, Encoding, Lines, Model, print_json
from unrolled.data.readers.lines import STDIN, given_or_read, name_of, read_blocks
from unrolled.errors import InputError, UserError
from unrolled.kinds import EMBEDDINGS
from unrolled.saved.folders import model_kind
from unrolled.storage import replacing, replacing_folder

NewFolder = Annotated[Path, typer.Argument(help="A new or empty folder.")]
Offers = list[tuple[str, float]]
Count = Annotated[int, typer.Option(min=1, help="How many words to offer.")]


def import_elmo(
    options: Annotated[Path, typer.Argument(help="options.json")],
    weights: Annotated[Path, typer.Argument(help="weights.hdf5")],
    out: NewFolder,
    zero_state: Annotated[bool, typer.Option("--zero-state", help="Do not warm up.")] = False,
) -> None:
    """Turn a published ELMo into a model folder.

    unrolled import-elmo options.json weights.hdf5 models/elmo
    """
    from unrolled.embeddings.bilm.elmo_files import read_elmo

    with _new_folder(out) as partial:
        read_elmo(options, weights, zero_state).save(partial)


def export_elmo(model: Model, out: NewFolder) -> None:
    """Write a biLM of ELMo's exact architecture as options.json and weights.hdf5.

    unrolled export-elmo models/elmo exported
    """
    from unrolled.embeddings.bilm.elmo_files import write_elmo
    from unrolled.embeddings.bilm.network import BiLMNetwork

    model_kind(model, ("bilm",))
    bilm = BiLMNetwork.load(model)
    if bilm.settings.projection is None:
        problem = "is not of ELMo's exact architecture, which is all that the format can hold."
        raise InputError(model, None, f"{problem} Train a biLM with `model.projection`.")
    with _new_folder(out) as partial:
        write_elmo(bilm, bilm.settings.projection, partial)


def embed(
    model: Model,
    file: Lines = STDIN,
    out: Annotated[Path | None, typer.Option("--output", "-o", help="An .npz file.")] = None,
    pretokenized: Annotated[
        bool, typer.Option("--pretokenized", help="Split at spaces and tabs alone.")
    ] = False,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Write each line's vectors: array "i" is (layers, tokens, width) for line i, from 0.

    Without --output, it prints each token with its top layer, or with --json all its layers.

    unrolled embed results/starter/embeddings/bilm sentences.txt -o vectors.npz
    """
    from zipfile import ZipFile

    import numpy as np

    model_kind(model, EMBEDDINGS)
    found = _layers(model, file, pretokenized, encoding)
    if out is None:
        for words, layers in found:
            if as_json:
                print_json({"tokens": words, "layers": layers.astype(float).round(5).tolist()})
            else:
                rows = (" ".join(f"{x:.5f}" for x in row) for row in layers[-1])
                print("".join(f"{word}\t{row}\n" for word, row in zip(words, rows, strict=True)))
    elif out.is_dir() or out.resolve() == file.resolve():
        raise InputError(out, None, "cannot be written over. Name a new .npz file.")
    else:
        with _writing(out), replacing(out) as partial, ZipFile(partial, "w") as archive:
            for index, (_, layers) in enumerate(found):
                with archive.open(f"{index}.npy", "w", force_zip64=True) as member:
                    np.save(member, layers)


def _layers(
    model: Path, file: Path, pretokenized: bool, encoding: str
) -> Iterator[tuple[list[str], Any]]:
    import torch

    from unrolled.data import limits, tokenizer
    from unrolled.embeddings.interface import load_embedding, sentence_layers, unit_of_embedding

    unit, embedding = unit_of_embedding(model), load_embedding(model).eval()
    for block in read_blocks(file, encoding):
        sentences = [
            re.findall(r"[^ \t]+", line) if pretokenized else tokenizer.split(line, unit)
            for _, line in block
        ]
        for (number, _), words in zip(block, sentences, strict=True):
            limits.check_sentence(name_of(file), number, words, limits.EMBEDDED)
        found = dict(sentence_layers(embedding, sentences, torch.device("cpu")))
        for index, words in enumerate(sentences):
            yield words, found[index].transpose(0, 1).contiguous().numpy()


@contextmanager
def _new_folder(out: Path) -> Iterator[Path]:
    with _writing(out):
        if out.exists() and (out.is_file() or any(out.iterdir())):
            raise InputError(out, None, "already holds something. Name a new or empty folder.")
        # A folder that is already there may be a mount, or where the user's shell stands.
        with nullcontext(out) if out.exists() else replacing_folder(out) as partial:
            yield partial


@contextmanager
def _writing(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        problem = f"cannot be written ({error.strerror}). Name another place."
        raise InputError(out, None, problem) from error


def neighbours(
    model: Model,
    words: Annotated[list[str] | None, typer.Argument(help="With none, standard input's.")] = None,
    count: Count = 10,
    file: Each = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """List each word's nearest words, with their cosines.

    unrolled neighbours results/starter/embeddings/word2vec war peace
    """
    from unrolled.api.embeddings import WordVectors

    vectors = WordVectors(model)
    queries = given_or_read(words or [], file, encoding)
    _answer(queries, lambda word: vectors.neighbours(word, count), as_json)


def analogy(
    model: Model,
    words: Annotated[
        list[str] | None, typer.Argument(help="A B C. With none, standard input's, three a line.")
    ] = None,
    count: Count = 5,
    file: Each = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """A is to B as C is to what?

    unrolled analogy results/starter/embeddings/word2vec man men woman
    """
    from unrolled.api.embeddings import WordVectors

    vectors = WordVectors(model)

    def solve(query: str) -> Offers:
        if len(three := query.split()) != 3:
            raise UserError(f"'{query}' is not three words. Write them as: man king woman")
        return vectors.analogy(three[0], three[1], three[2], count)

    _answer(given_or_read([" ".join(words)] if words else [], file, encoding), solve, as_json)


def fill(
    model: Model,
    sentence: Annotated[
        str | None, typer.Argument(help="With ___ for one missing word. Or else standard input's.")
    ] = None,
    count: Count = 5,
    file: Each = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Fill a blank from both sides, with a biLM.

    unrolled fill results/starter/embeddings/bilm "We must ___ the deficit."
    """
    from unrolled.api.embeddings import BiLM

    bilm = BiLM(model)
    given = [] if sentence is None else [sentence]
    for index, query in enumerate(given_or_read(given, file, encoding)):
        if index and not as_json:
            print()
        for word, share in bilm.fill(query, count):
            if as_json:
                options.print_json({"word": word, "share": round(share, 4), "sentence": query})
            else:
                print(f"{share:.3f}\t{word}")


def _answer(queries: Iterable[str], solve: Callable[[str], Offers], as_json: bool) -> None:
    """A query that fails does not stop the rest."""
    faults = []
    for query in queries:
        try:
            for word, cosine in solve(query):
                row = {"query": query, "word": word, "cosine": round(cosine, 4)}
                options.print_row(row, as_json)
        except UserError as error:
            faults.append(str(error))
    if faults:
        raise UserError("\n".join(faults))
