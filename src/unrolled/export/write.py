"""Writing an export: the command's work, and the stage's."""

import json
import shutil
import sys
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import torch

from unrolled.declaration import Job
from unrolled.embeddings.kind import published_bytes
from unrolled.errors import InputError, UserError
from unrolled.export.card import card, stored_text, summary
from unrolled.export.checking import check, dev_examples
from unrolled.export.edits import CARD, Earlier
from unrolled.export.graph import array_of
from unrolled.export.history import history_of, trained_at
from unrolled.export.networks import Exportable, converted
from unrolled.export.stages import Export
from unrolled.export.wheel import package_name, write_wheel
from unrolled.kinds import TASKS
from unrolled.runtime.exported import DECODERS, load_export
from unrolled.runtime.predictor import Record
from unrolled.saved.folders import MANIFEST, RULES, checksum, is_tfidf, model_kind
from unrolled.settings.training import Compute
from unrolled.storage import replacing_folder, write_json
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
        files, shapes = converted(model, settings.int8)
        for name, content in files.items():
            if isinstance(content, bytes):
                (folder / name).write_bytes(content)
            else:
                write_json(folder / name, content)
        write_json(folder / RULES, rules := _rules(model, settings.int8) | shapes)
        _list_files(folder)
        found = check(model, original, load_export(folder), examples, settings.int8)
    dropped = [str(screened)] if screened and screened.dropped else []
    stored = stored_text(model, counted=not screened or screened.has_project) + dropped
    generated = card(rules, history, found, stored, package)
    (folder / CARD).write_text(earlier.with_edits(generated), "utf-8", "surrogateescape")
    _list_files(folder)
    lines = dropped + summary(found, model.task.metric)
    if package:
        has_pieces = any(rule["type"] == "pieces" for rule in shapes["inputs"].values())
        wheel = write_wheel(folder, package, has_pieces, trained_at(source), earlier.sums)
        lines.append(f"Its wheel is {wheel.name}.")
    (folder / _SERVING).write_text(json.dumps(_MLFLOW, indent=1) + "\n")
    _list_files(folder, card=generated)
    return lines


def _screened(source: Path, dev: list[Any]) -> tuple[Exportable, Screened]:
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
        problem = (
            f"holds a {kind} model, which cannot be exported. These can: {', '.join(DECODERS)}."
        )
        raise InputError(source, None, problem)
    if (source / "embedding").is_dir() and published_bytes(source / "embedding"):
        problem = "reads a transformer, which cannot be exported. Teach a student, and export that."
        raise InputError(source, None, problem)
    return cast(Exportable, load_scorer(source))


def _rules(model: Exportable, int8: bool) -> Record:
    task, decoder = model.task, asdict(model.decoder())
    return {
        "kind": task.kind,
        "int8": int8,
        "decoded_as": next(k for k, own in DECODERS.items() if own is type(model.decoder())),
        "language": task.data.language,
        "tokenizing": getattr(task.data, "tokenizing", []),
        "decoder": {key: array_of(value).tolist() for key, value in decoder.items()}
        | {"labels": model.labels},
        "calibration": model.calibration._asdict(),
        "task": {key: task.saved()[key] for key in ("kind", "data", "metric")},
    }


def _list_files(folder: Path, **more: str) -> None:
    files = sorted(path for path in folder.iterdir() if path.name != MANIFEST)
    write_json(folder / MANIFEST, {"files": {path.name: checksum(path) for path in files}, **more})
