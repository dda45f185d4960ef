"""Bringing a model that was stored before the rule of ``data.privacy`` under it.

Such a model has no counts, so its words are counted anew in whatever text is still at hand.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from unrolled.data.corpus import Corpus
from unrolled.data.examples import Example
from unrolled.data.privacy import FEWEST_TEXTS, MARK, Census, screened_subwords, texts_of
from unrolled.data.vocabulary import Vocabulary
from unrolled.storage import read_json, read_jsonl, write_json
from unrolled.tasks.task_data import TaskData

Weights = dict[str, NDArray[np.generic]]
_WEIGHTS, _WORDS = "weights.safetensors", "vocabulary.json"


@dataclass
class Evidence:
    studies: list[Path]  # folders of prepared data
    examples: Sequence[Example] = ()  # any others

    @cached_property
    def tasks(self) -> list[TaskData]:
        return [TaskData(path.parent) for path in self._files("tasks/*/data.json")]

    @cached_property
    def corpora(self) -> list[Corpus]:
        return [Corpus(path.parent) for path in self._files("corpora/*/corpus.json")]

    @property
    def has_project(self) -> bool:
        return bool(self.tasks or self.corpora)

    @cached_property
    def labelled(self) -> list[Example]:
        prepared = [example for data in self.tasks for example in data.examples("train")]
        return [*prepared, *self.examples]

    @cached_property
    def public(self) -> frozenset[str]:
        """Words that say nothing of anybody's text, for when there is none to count in."""
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return frozenset(() if self.has_project else [*ENGLISH_STOP_WORDS, *".,;:!?()'\"-"])

    def allows(self, word: str) -> bool:
        return self._census.allows(word) or word.lower() in self.public

    @cached_property
    def _census(self) -> Census:
        census = Census()
        for words in self._texts():
            census.add(words)
        for corpus in self.corpora:
            census.add_corpus(corpus.words, *corpus.split("train"))
        return census

    def _texts(self) -> Iterator[list[str]]:
        yield from texts_of(self.labelled)
        yield from (words for data in self.tasks for words in data.spare())
        trained_on = {word for words in texts_of(self.labelled) for word in words}
        for path in self._files("unlabelled/*/[0-9]*.jsonl"):
            raw = (words for document in read_jsonl(path) for words in document)
            # Release 0.1 put altered copies among these. They have only the training text's words.
            yield from (words for words in raw if not trained_on.issuperset(words))

    def _files(self, pattern: str) -> list[Path]:
        return [path for study in self.studies for path in sorted(study.glob(pattern))]


@dataclass
class Screened:
    before: int  # entries in the tables that lacked the mark
    dropped: int
    has_project: bool

    def __str__(self) -> str:
        start = (
            f"The model is from an earlier release. Dropped {self.dropped:,} of the "
            f"{self.before:,} entries in its tables of words: identifiers, and all that"
        )
        if self.has_project:
            return f"{start} fewer than {FEWEST_TEXTS} texts of its project hold."
        return (
            f"{start} could not be shown to be common, since its project's data/prepared was not "
            "around it. To keep the common ones, take the model from inside its project."
        )


def prepared_around(folder: Path) -> Path | None:
    """The prepared data of the study whose ``results`` or ``best`` have this model."""
    for study in folder.resolve().parents:
        prepared = study.parent.parent / "data/prepared" / study.name
        if study.parent.name in ("results", "best") and prepared.is_dir():
            return prepared
    return None


def is_older(folder: Path) -> bool:
    """Whether it, or a model inside it, may store any word of a user's text."""
    return bool(_unmarked(folder))


def screen(folder: Path, evidence: Evidence) -> Screened:
    """Of any model but TF-IDF. It changes the folder, which must be a copy."""
    screened = Screened(0, 0, evidence.has_project)
    for model in _unmarked(folder):
        description, weights = read_json(model / "model.json"), load_file(model / _WEIGHTS)
        kept = (_subwords if (model / "source.spm").is_file() else _words)(model, weights, evidence)
        save_file(weights, model / _WEIGHTS)
        write_json(model / "model.json", description | {MARK: FEWEST_TEXTS})
        screened.before += len(kept)
        screened.dropped += kept.count(False)
    return screened


def _unmarked(folder: Path) -> list[Path]:
    """Vectors from a file have no settings, and hold no text that was counted here."""
    described = {path.parent: read_json(path) for path in sorted(folder.rglob("model.json"))}
    return [
        model
        for model, description in described.items()
        if description.get("settings") and MARK not in description
        if (model / _WORDS).is_file() or (model / "source.spm").is_file()
    ]


def _words(folder: Path, weights: Weights, evidence: Evidence) -> list[bool]:
    old = Vocabulary.load(folder)
    kept = list(map(evidence.allows, old.words))
    Vocabulary(list(filter(evidence.allows, old.words)), old.lowercase).save(folder)
    # The unknown word comes first, and a biLM's boundary last.
    tables = {"vectors": kept, "table.weight": [True, *kept]}
    tables |= {name: [True, *kept, True] for name in weights if name.startswith("softmax.")}
    for name in tables.keys() & weights.keys():
        weights[name] = weights[name][np.array(tables[name], bool)]
    return kept


def _subwords(folder: Path, weights: Weights, evidence: Evidence) -> list[bool]:
    pairs = [example for example in evidence.labelled if hasattr(example, "target")]
    lines = [getattr(pair, side) for side in ("source", "target") for pair in pairs]
    tables = {"source": ["source_table.weight"]}
    tables["target"] = ["target_table.weight", "output_table.weight", "bias"]
    kept: list[bool] = []
    for side, names in tables.items():
        path = folder / f"{side}.spm"
        proto, stays = screened_subwords(path.read_bytes(), lines)
        path.write_bytes(proto)
        weights.update({name: weights[name][np.array(stays)] for name in names if name in weights})
        kept += stays
    return kept
