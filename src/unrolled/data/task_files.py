"""Which reader a task's files go to."""

from collections import Counter
from pathlib import Path
from typing import Any

from unrolled.data.dataset import SPLITS, Dataset
from unrolled.data.examples import Document, Labelled, Proposition
from unrolled.data.pairs import read_pairs
from unrolled.data.readers.classes import read_classified, read_inferences
from unrolled.data.readers.conll import read_conll, read_conll_labels
from unrolled.data.readers.conll2012 import read_documents, read_propositions
from unrolled.data.readers.conllu import read_conllu
from unrolled.data.readers.lines import read_lines
from unrolled.data.readers.mpqa import read_mpqa
from unrolled.data.readers.opinions import read_opinions
from unrolled.data.readers.propbank import SKELETONS, read_propbank
from unrolled.data.readers.squad import read_squad
from unrolled.data.readers.standoff import read_standoff
from unrolled.errors import InputError
from unrolled.settings.data import CoreferenceData, LabelledData, RoleData, TaggedData

Splits = dict[str, list[Any]]


def read_splits(dataset: Dataset[Any], kind: str, notes: Counter[str]) -> Splits:
    """A split that has no files is empty."""
    if kind == "tagging":
        return read_tagged(dataset, notes)
    if kind == "translation":
        return read_pairs(dataset, notes)
    settings = dataset.settings
    readers: dict[str, Any] = {
        "labelling": lambda path: _labelled(path, settings),
        "classification": lambda path: read_classified(path, settings, notes),
        "entailment": lambda path: read_inferences(path, settings, notes),
        "answering": lambda path: read_squad(path, settings.encoding, notes),
        "roles": lambda path: _propositions(path, dataset, notes),
        "coreference": lambda path: _documents(path, dataset, notes),
    }
    splits: Splits = {split: [] for split in SPLITS}
    for split in SPLITS:
        for path in dataset.files(split):
            splits[split] += readers[kind](path)
        if dataset.files(split) and not splits[split]:
            problem = f"gives no examples for {split}. Check the files, and any `relabel`."
            raise InputError(dataset.files(split)[0], None, problem)
    return splits


def read_tagged(dataset: Dataset[TaggedData], notes: Counter[str], fold: int = 0) -> Splits:
    settings = dataset.settings
    splits: Splits = {split: [] for split in SPLITS}
    for split in SPLITS:
        for path in dataset.files(split):
            if settings.format == "conll":
                found = {split: read_conll(path, settings)}
            elif settings.format == "opinions":
                found = {split: read_opinions(path, settings.encoding, notes)}
            elif settings.format == "mpqa":
                found = read_mpqa(path, settings.layer, fold)
            else:
                found = read_standoff(path, notes)
            for own_split, sentences in found.items():
                splits[own_split if split == "train" else split] += sentences
    return splits


def _labelled(path: Path, settings: LabelledData) -> list[Labelled]:
    return (read_conllu if settings.format == "conllu" else read_conll_labels)(path, settings)


def _propositions(path: Path, dataset: Dataset[RoleData], notes: Counter[str]) -> list[Proposition]:
    if dataset.settings.format == "propbank":
        return read_propbank(path, dataset.matching(SKELETONS), notes)
    return read_propositions(path, dataset.settings.encoding, notes)


def _documents(
    path: Path, dataset: Dataset[CoreferenceData], notes: Counter[str]
) -> list[Document]:
    """A file that ends in .ids names others, as LitBank's folds do."""
    encoding, paths = dataset.settings.encoding, [path]
    if path.suffix == ".ids":
        known, paths = {file.stem: file for file in dataset.matching("**/*.conll")}, []
        for number, line in read_lines(path, encoding):
            if (stem := Path(line.strip()).stem) in known:
                paths.append(known[stem])
            elif stem:
                raise InputError(
                    path, number, f"there is no {stem}.conll. Add it, or drop the line."
                )
    return [document for file in paths for document in read_documents(file, encoding, notes)]
