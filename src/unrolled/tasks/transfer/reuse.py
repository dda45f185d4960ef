"""Taking an embedding from elsewhere, or none at all."""

import shutil
import sys
from pathlib import Path

from safetensors.numpy import save_file

from unrolled.data.readers.vectors import read_vectors
from unrolled.data.vocabulary import Vocabulary
from unrolled.data.word_list import WordList
from unrolled.declaration import Job
from unrolled.embeddings.kind import START, copy_embedding
from unrolled.errors import InputError
from unrolled.kinds import TASKS
from unrolled.saved.folders import is_tfidf, model_kind
from unrolled.settings.study import Pretrained
from unrolled.storage import write_json
from unrolled.tasks.kind import task_kind
from unrolled.tasks.transfer.screening import Evidence, is_older, prepared_around, screen


def reuse_embedding(job: Job, path: Path, settings: Pretrained) -> None:
    weights = sorted(path.glob("*.hdf5")) if not (path / "model.json").exists() else []
    if settings.limit and not path.is_file():
        raise InputError(path, None, "is not a file of vectors. Remove `limit`.")
    if settings.zero_state and not weights:
        raise InputError(path, None, "is not a folder of ELMo's files. Remove `zero_state`.")
    if settings.word_list and not path.is_file():
        raise InputError(path, None, "is not a table of names. Remove `word_list`.")
    if path.is_file():
        if settings.word_list:
            words, vectors = WordList(path, settings.encoding).vectors()
        else:
            words, vectors = read_vectors(path, settings.limit, settings.encoding)
        description = {"kind": "word2vec", "settings": {}, "word_list": settings.word_list}
        write_json(job.output / "model.json", description)
        Vocabulary(words).save(job.output)
        save_file({"vectors": vectors}, job.output / "weights.safetensors")
    elif weights:
        from unrolled.embeddings.bilm.elmo_files import read_elmo  # only this needs torch

        options = sorted(path.glob("*options*.json"))
        weights = [file for file in weights if "weights" in file.name] or weights
        if len(options) != 1 or len(weights) != 1:
            problem = "should hold one options.json and one weights.hdf5. Keep a folder a model."
            raise InputError(path, None, problem)
        read_elmo(options[0], weights[0], settings.zero_state).save(job.output)
    elif (path / "model.json").is_file() and is_tfidf(path):
        problem = "holds a TF-IDF model, which no network can start from. Remove it."
        raise InputError(path, None, problem)
    elif (path / "embedding/model.json").is_file():
        shutil.copytree(path / "embedding", job.output, dirs_exist_ok=True)
        copy_model(path, job.output / START)
    else:
        copy_embedding(path, job.output)
    if is_older(job.output):
        study = prepared_around(path)
        screened = screen(job.output, Evidence([study] if study else []))
        if screened.dropped:
            print(f"warning: {path}: {screened}", file=sys.stderr)


def describe_random(job: Job) -> None:
    """No pretraining, as a folder like any other embedding's."""
    write_json(job.output / "model.json", {"kind": "random"})


def copy_model(source: Path, target: Path) -> None:
    """A task's model without its embedding, its scores, or any text that it was scored on."""
    target.mkdir(parents=True, exist_ok=True)
    kind = model_kind(source, TASKS)
    for name in ("model.json", "weights.safetensors", *task_kind(kind).files):
        if (source / name).is_file():
            shutil.copyfile(source / name, target / name)
