"""Which reader a task's files go to."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from unrolled.data import limits
from unrolled.data.dataset import SPLITS, Dataset
from unrolled.data.detect import format_of
from unrolled.data.examples import Document, Labelled, Proposition, Sentence
from unrolled.data.pairs import read_pairs
from unrolled.data.readers.brat import labelled_files, read_brat
from unrolled.data.readers.classes import read_classified, read_inferences
from unrolled.data.readers.conll import read_conll, read_conll_labels
from unrolled.data.readers.conll2012 import read_documents, read_propositions
from unrolled.data.readers.conllu import read_conllu, read_conllu_spans
from unrolled.data.readers.lines import read_lines
from unrolled.data.readers.mpqa import read_mpqa
from unrolled.data.readers.opinions import read_opinions
from unrolled.data.readers.propbank import SKELETONS, read_propbank
from unrolled.data.readers.spans import read_spans, read_word_labels
from unrolled.data.readers.squad import read_squad
from unrolled.data.readers.standoff import read_standoff
from unrolled.errors import InputError
from unrolled.settings.data import CoreferenceData, RoleData

Splits = dict[str, list[Any]]
_LONG = 400


def read_splits(dataset: Dataset[Any], kind: str, notes: Counter[str], fold: int = 0) -> Splits:
    """A split that has no files is empty."""
    if kind == "translation":
        return read_pairs(dataset, notes)
    splits: Splits = {split: [] for split in SPLITS}
    for split in SPLITS:
        paths = dataset.files(split)
        for path in labelled_files(paths, notes) if kind == "tagging" else paths:
            found = _read(path, dataset, kind, notes, fold)
            for own, examples in found.items() if isinstance(found, dict) else [(split, found)]:
                for words in (words for example in examples for words in example.sentences):
                    limits.check_sentence(path, None, words, limits.LABELLED_SENTENCE)
                splits[own if split == "train" else split] += examples
        if paths and not splits[split]:
            problem = f"gives no examples for {split}. Check the files, and any `relabel`."
            raise InputError(paths[0], None, problem)
    _note_doubts([example for examples in splits.values() for example in examples], notes)
    return splits


def _note_doubts(examples: list[Any], notes: Counter[str]) -> None:
    """What is read as written, but may be a slip."""
    alike = defaultdict(list)
    for label in sorted({label for one in examples for label in getattr(one, "labels", ())}):
        alike[unicodedata.normalize("NFKC", label).casefold().rstrip(".") or label].append(label)
    for labels in (labels for labels in alike.values() if len(labels) > 1):
        notes[f"labels that look alike but are kept apart ({', '.join(labels)})"] = len(labels)
    long = (len(one.words) > _LONG for one in examples if isinstance(one, Sentence | Labelled))
    notes[f"sentences of over {_LONG} words, which may lack the breaks between them"] = sum(long)


def _read(
    path: Path, dataset: Dataset[Any], kind: str, notes: Counter[str], fold: int
) -> list[Any] | Splits:
    """Some formats say which split each example is in."""
    form = format_of(path, kind, dataset.settings)
    settings = dataset.settings.model_copy(update={"format": form})
    readers: dict[str, Callable[[], list[Any] | Splits]] = {
        "tagging conll": lambda: read_conll(path, settings),
        "tagging conllu": lambda: read_conllu_spans(path, settings.encoding),
        "tagging spans": lambda: read_spans(path, settings, notes),
        "tagging brat": lambda: read_brat(path, settings, notes),
        "tagging opinions": lambda: read_opinions(path, settings.encoding, notes),
        "tagging mpqa": lambda: read_mpqa(path, settings.layer, fold),
        "tagging standoff": lambda: read_standoff(path, notes),
        "labelling conll": lambda: read_conll_labels(path, settings),
        "labelling conllu": lambda: read_conllu(path, settings),
        "labelling jsonl": lambda: read_word_labels(path, settings.encoding, notes),
        "classification": lambda: read_classified(path, settings, notes),
        "entailment": lambda: read_inferences(path, settings, notes),
        "answering": lambda: read_squad(path, settings.encoding, notes),
        "roles": lambda: _propositions(path, dataset, notes),
        "coreference": lambda: _documents(path, dataset, notes),
    }
    return (readers.get(kind) or readers[f"{kind} {form}"])()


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
