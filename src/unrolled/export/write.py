"""Writing an export, for the command and for the stage. What a user added to the last is kept."""

import json
import shutil
import sys
from collections import defaultdict
from difflib import SequenceMatcher
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

import torch

from unrolled.data.examples import Worded
from unrolled.declaration import Job
from unrolled.embeddings.kind import published_bytes
from unrolled.errors import InputError, UserError
from unrolled.export.card import card, history_of, stored_text, summary, trained_at
from unrolled.export.networks import (
    Exportable,
    check,
    converted,
    decoding_rules,
    dev_examples,
    write_files,
)
from unrolled.export.stages import Export
from unrolled.export.teacher import check_teacher, teacher_of, write_teacher
from unrolled.export.wheel import package_name, write_wheel
from unrolled.kinds import TASKS
from unrolled.runtime.exported import DECODERS, load_export
from unrolled.runtime.predictor import Record
from unrolled.saved.folders import MANIFEST, RULES, is_tfidf, model_kind
from unrolled.settings.training import Compute
from unrolled.storage import checksum, link_or_copy, read_json, replacing_folder, write_json
from unrolled.tasks.classification.tfidf import screen_tfidf
from unrolled.tasks.loading import load_scorer
from unrolled.tasks.transfer.reuse import copy_model
from unrolled.tasks.transfer.screening import Evidence, Screened, is_older, prepared_around, screen
from unrolled.training.device import claim_device

_SERVING = "MLmodel"
_MLFLOW = {
    "flavors": {"python_function": {"loader_module": "unrolled.api.served"}},
    "signature": {"inputs": '[{"type": "string", "name": "text", "required": true}]'},
}
CARD = "README.md"


class Earlier:
    """The export that a folder already has, if any."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        manifest = read_json(folder / MANIFEST) if (folder / MANIFEST).is_file() else {}
        self.sums: dict[str, str] = manifest.get("files", {})
        self.generated: str | None = manifest.get("card")  # before any edit

    def with_edits(self, card: str) -> str:
        if self.generated is None or not (self.folder / CARD).is_file():
            return card
        edited = (self.folder / CARD).read_text("utf-8", "surrogateescape")
        texts = (self.generated, edited, card)
        return "".join(f"{line}\n" for line in merged(*(text.splitlines() for text in texts)))

    def carry_files(self, target: Path) -> list[str]:
        """All that the export did not write. Gives what there is to say."""
        ours = {MANIFEST, ".snakemake_timestamp", CARD, *self.sums}
        for path in self.folder.iterdir() if self.folder.is_dir() else ():
            if path.name in ours:
                continue
            if (new := target / path.name).exists():
                raise InputError(path, None, "has the name of a file of the new export. Rename it.")
            if path.is_symlink():
                new.symlink_to(path.readlink())
            elif path.is_dir():
                shutil.copytree(path, new, symlinks=True, copy_function=link_or_copy)
            else:
                link_or_copy(path, new)
        card = self.folder / CARD
        if (
            self.generated is not None
            or not card.is_file()
            or checksum(card) == self.sums.get(CARD)
        ):
            return []
        # Nothing tells which of its lines are the user's, and the others may now be wrong.
        names = (target / f"README.edited-{number}.md" for number in count(1))
        shutil.copyfile(card, kept := next(path for path in names if not path.exists()))
        return [f"Your edited card is now {kept.name}. Edits to the new {CARD} will stay in it."]


def merged(base: list[str], edited: list[str], new: list[str]) -> list[str]:
    """The new lines, less those that the user removed, with those that the user wrote.

    Where both changed a line, both versions stay.
    """
    places, unchanged = [len(new)] * (len(base) + 1), set[int]()  # of each base line among the new
    for change, a0, a1, b0, b1 in SequenceMatcher(None, base, new, autojunk=False).get_opcodes():
        places[a0:a1] = [min(b0 + step, b1) for step in range(a1 - a0)]
        if change == "equal":
            unchanged.update(range(a0, a1))
    added, removed = defaultdict[int, list[str]](list), set[int]()
    for change, a0, a1, b0, b1 in SequenceMatcher(None, base, edited, autojunk=False).get_opcodes():
        if change != "equal":
            added[places[a1]] += edited[b0:b1]
            removed.update(places[line] for line in range(a0, a1) if line in unchanged)
    lines = []
    for place in range(len(new) + 1):
        lines += added[place]
        if place < len(new) and place not in removed:
            lines.append(new[place])
    return lines


def export_best(
    job: Job, name: str, best_folder: Path, data_folder: Path, settings: Export
) -> None:
    if not (best_folder / name).is_dir():
        raise UserError(
            f"'{name}' has no best model to export: none was trained, or all read a transformer. "
            "Add a run or a student, or remove it from `exports`."
        )
    earlier = Earlier(job.last or job.output)
    _write(best_folder / name, job.output, settings, [], data_folder / "dev.jsonl", earlier)
    for line in earlier.carry_files(job.output):
        print(f"{job.title}: {line}", file=sys.stderr)


def export_model(source: Path, target: Path, settings: Export, dev: list[Path]) -> list[str]:
    """It replaces an earlier export, and keeps what was added to it. Gives what there is to say."""
    is_free = not target.exists() or (target.is_dir() and not any(target.iterdir()))
    if not is_free and not ((target / MANIFEST).is_file() and Earlier(target).sums):
        raise InputError(target, None, "holds something other than an export. Name a new folder.")
    earlier = Earlier(target)
    with replacing_folder(target) as partial:
        return _write(source, partial, settings, dev, None, earlier) + earlier.carry_files(partial)


def _write(
    source: Path,
    folder: Path,
    settings: Export,
    dev: list[Path],
    prepared: Path | None,
    earlier: Earlier,
) -> list[str]:
    package = package_name(settings.wheel) if settings.wheel is not None else None
    with claim_device(Compute(device="cpu"), 0), torch.no_grad():
        original, history = _exportable(source), history_of(source)
        examples = dev_examples(original, prepared or history.dev, dev)
        model, screened = _screened(source, examples) if is_older(source) else (original, None)
        teacher = teacher_of(source, model, examples) if settings.with_teacher else None
        files, shapes = converted(model, settings.int8)
        write_files(files, folder)
        write_json(folder / RULES, rules := _rules(model, settings.int8) | shapes)
        _list_files(folder)
        found = check(model, original, exported := load_export(folder), examples, settings.int8)
        compared = summary(found, model.task.metric)
        if teacher:
            write_teacher(teacher, exported, folder)
            _list_files(folder)
            compared += check_teacher(teacher, folder)
    dropped = [str(screened)] if screened and screened.dropped else []
    stored = stored_text(model, counted=not screened or screened.has_project) + dropped
    if teacher:
        stored += [f"Its teacher: {line}" for line in stored_text(teacher.network, True)[:-1]]
    generated = card(rules, history, compared, stored, package)
    (folder / CARD).write_text(earlier.with_edits(generated), "utf-8", "surrogateescape")
    _list_files(folder)
    lines = dropped + compared
    if package:
        has_pieces = any("pieces" in rule["type"] for rule in shapes["inputs"].values()) or bool(
            teacher
        )
        wheel = write_wheel(folder, package, has_pieces, trained_at(source), earlier.sums)
        lines.append(f"Its wheel is {wheel.name}.")
    (folder / _SERVING).write_text(json.dumps(_MLFLOW, indent=1) + "\n")
    _list_files(folder, card=generated)
    return lines


def _screened(source: Path, dev: list[Worded]) -> tuple[Exportable, Screened]:
    """An older model without the words that it should not store. Its own folder stays as it is."""
    study = prepared_around(source)
    evidence = Evidence(sorted(study.parent.iterdir()) if study else [], dev)
    with TemporaryDirectory() as name:
        copy_model(source, copy := Path(name))
        if (source / "embedding").is_dir():
            shutil.copytree(source / "embedding", copy / "embedding")
        screened = (screen_tfidf if is_tfidf(copy) else screen)(copy, evidence)
        return _exportable(copy), screened


def _exportable(source: Path) -> Exportable:
    if (kind := model_kind(source, TASKS)) not in DECODERS:
        kinds = ", ".join(DECODERS)
        problem = f"holds a {kind} model, which cannot be exported. These can: {kinds}."
        raise InputError(source, None, problem)
    if (source / "embedding").is_dir() and published_bytes(source / "embedding"):
        problem = (
            "reads a transformer, which cannot be exported. Export its student with --with-teacher."
        )
        raise InputError(source, None, problem)
    return cast(Exportable, load_scorer(source))


def _rules(model: Exportable, int8: bool) -> Record:
    task = model.task
    return {
        "kind": task.kind,
        "int8": int8,
        "language": task.data.language,
        "tokenizing": getattr(task.data, "tokenizing", None) or [],
        **decoding_rules(model),
        "calibration": model.calibration._asdict(),
        "task": {key: task.saved()[key] for key in ("kind", "data", "metric")},
    }


def _list_files(folder: Path, **more: str) -> None:
    files = sorted(path for path in folder.iterdir() if path.name != MANIFEST)
    write_json(folder / MANIFEST, {"files": {path.name: checksum(path) for path in files}, **more})
