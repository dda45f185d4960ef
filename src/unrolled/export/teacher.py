"""Putting a student's teacher into its export, with the doubt from which it is asked."""

import shutil
from pathlib import Path
from typing import NamedTuple, cast

from unrolled.data.examples import Worded
from unrolled.data.passages import filled
from unrolled.embeddings.transformer.model import TransformerEmbedder
from unrolled.errors import InputError, UserError
from unrolled.export.networks import (
    Exportable,
    converted,
    decoding_rules,
    relative_error,
    write_files,
)
from unrolled.runtime.asking import Model, doubt_by_share
from unrolled.runtime.exported import (
    ENCODER,
    ENCODER_PIECES,
    OF_TEACHER,
    TEACHER_RULES,
    TeacherScorer,
)
from unrolled.runtime.predictor import Predictor, Record
from unrolled.saved.folders import ExportFolder
from unrolled.scoring.results import model_of_run, seed_folder
from unrolled.storage import read_json, write_json
from unrolled.tasks.loading import load_scorer
from unrolled.tasks.task_data import TEACHER, home_of, unseen_in
from unrolled.tasks.transfer.screening import is_older
from unrolled.tasks.word_network import WordNetwork

_TOLERATED = 0.3  # as int8's error is measured for a student. Ten layers add theirs up.
_CHECKED = 1000  # words


class Teacher(NamedTuple):
    network: WordNetwork
    sample: list[Worded]  # on which the student's doubt is measured
    source: str  # of the sample, in words


def teacher_of(source: Path, student: Exportable, dev: list[Worded]) -> Teacher:
    """The first teacher of the student in ``source``, from the project that it was trained in."""
    home = home_of(source)
    if (origin := home.origin) and origin.teachers == [] and not origin.teacher_embeddings:
        raise InputError(source, None, "is no student. Export it without its teacher.")
    folder = home.run / TEACHER
    if origin and origin.teachers:
        stage = home.root / "results" / origin.study / "variants" / origin.teachers[0]
        if (stage / "metrics.json").is_file():
            fold = origin.fold
            data = home.data()
            seed = (origin.seed or 0) - ((fold or 0) if data and data.has_every_label else 0)
            folder = model_of_run(seed_folder(stage, seed), origin.fraction, fold)
    if not (folder / "model.json").is_file() or is_older(folder):
        remedy = "Run its study, and export it from inside its project."
        raise InputError(source, None, f"has no teacher that can go with it. {remedy}")
    network = cast(WordNetwork, load_scorer(folder))
    if dev:
        return Teacher(network, dev, "dev")
    if unseen := unseen_in(home.run, student.task.kind):
        return Teacher(network, unseen, "raw text that the student has not learned from")
    remedy = "Name a labelled file with --dev, or give the student more raw text."
    raise InputError(source, None, f"has no text on which to measure its doubt. {remedy}")


def write_teacher(teacher: Teacher, student: Predictor, folder: Path) -> None:
    """Its head stays in float32, since it costs little beside the transformer."""
    network, rules = teacher.network, decoding_rules(teacher.network)
    encoders = [one for one in network.embedding.modules() if isinstance(one, TransformerEmbedder)]
    if len(encoders) > 1 or any(encoder.upper for encoder in encoders):
        raise UserError(
            "Only a teacher on one frozen transformer can be exported. Teach by such a one."
        )
    if encoders:
        rules["encoder"] = _written_encoder(encoders[0], folder)
    files, shapes = converted(network, int8=False, prefix=OF_TEACHER)
    write_files(files, folder)
    rules["doubt_by_share"] = doubt_by_share(Model(student.scorer, student.decoder), teacher.sample)
    write_json(folder / TEACHER_RULES, rules | shapes)


def _written_encoder(encoder: TransformerEmbedder, folder: Path) -> Record:
    if encoder.settings.precision == "auto" and "suits_int8" not in encoder.description:
        raise UserError(f"'{encoder.settings.model}' does not suit int8. Choose another teacher.")
    shutil.copyfile(encoder.int8_file, folder / ENCODER)
    windows = encoder.windows
    windows.pieces.tokenizer.save(str(folder / ENCODER_PIECES), pretty=False)
    rules: Record = {"unknown": windows.pieces.unknown, "window": windows.size}
    rules["as_written"] = windows.written
    rules |= {"documents": encoder.reads_documents, "outputs": [f"layer_{n}" for n in encoder.read]}
    if encoder.sentence:
        keys = {"prompt", "include_prompt", "lowercase", "pooling"}
        rules["sentence"] = encoder.sentence.model_dump(include=keys)
    return rules


def check_teacher(teacher: Teacher, folder: Path) -> list[str]:
    """Gives what the card says of it."""
    export, sample = (
        ExportFolder(folder),
        next(filled(teacher.sample, teacher.network.length, _CHECKED)),
    )
    scorer = TeacherScorer(export, read_json(export.file(TEACHER_RULES)), 1)
    error = relative_error(teacher.network.scores(sample), scorer.scores(sample))
    if not error <= _TOLERATED:
        problem = f"In int8, the teacher's scores differ by {error:.1%}"
        raise UserError(f"{problem}, so the export was not written. Export it without its teacher.")
    words = sum(len(example.words) for example in teacher.sample)
    return [
        f"It holds its teacher, whose scores differ by {error:.3%} of their spread.",
        f"The teacher's share was turned into doubt on {words:,} words of {teacher.source}.",
    ]
