"""Irsoy and Cardie's archive of MPQA opinion expressions, with its ten standard folds."""

import tarfile
from pathlib import Path

from unrolled.data.examples import Sentence
from unrolled.data.tags import to_spans
from unrolled.data.tokenizer import unescaped
from unrolled.errors import InputError

FOLDS = 10


def read_mpqa(path: Path, layer: str, fold: int) -> dict[str, list[Sentence]]:
    try:
        return _read(path, layer, fold)
    except (tarfile.TarError, EOFError, KeyError, ValueError, IndexError) as error:
        problem = f"is not a whole mpqa-opexps.tar.gz ({error}). Use the catalog's mpqa_opexps."
        raise InputError(path, None, problem) from error


def _read(path: Path, layer: str, fold: int) -> dict[str, list[Sentence]]:
    with tarfile.open(path) as archive:
        files = {m.name: f.read().decode() for m in archive if (f := archive.extractfile(m))}
    # Dev is what a fold's lists leave of the subset, and is the same in every fold.
    split_of = dict.fromkeys(files["datasplit/doclist.mpqaOriginalSubset"].split(), "dev")
    for split in ("train", "test"):
        split_of |= dict.fromkeys(files[f"datasplit/filelist_{split}{fold}"].split(), split)
    documents = [line.split()[-1] for line in files["sentenceid.txt"].splitlines()]
    blocks = files[f"{layer}.txt"].strip("\n").split("\n\n")
    splits: dict[str, list[Sentence]] = {"train": [], "dev": [], "test": []}
    for document, block in zip(documents, blocks, strict=True):
        if document in split_of:
            rows = [line.split("\t") for line in block.split("\n")]
            words = [unescaped(row[0]) for row in rows]
            spans = to_spans([row[-1] for row in rows], layer.upper())
            splits[split_of[document]].append(Sentence(words, spans, document))
    return splits
