"""Writing an export: the command's work, and the stage's."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from unrolled.embeddings.folders import published_bytes
from unrolled.errors import InputError, UserError
from unrolled.export.card import card, summary
from unrolled.export.checking import check, dev_examples
from unrolled.export.graph import array_of
from unrolled.export.networks import converted
from unrolled.export.origin import origin_of
from unrolled.export.settings import Export
from unrolled.export.wheel import package_name, write_wheel
from unrolled.export_folder import MANIFEST, RULES, checksum
from unrolled.job import Job
from unrolled.kinds import TASKS
from unrolled.model_kinds import model_kind
from unrolled.runtime.decoders import DECODERS
from unrolled.runtime.exported import Exported
from unrolled.settings.training import Compute
from unrolled.storage import read_json, replacing_folder, write_json
from unrolled.tasks.model import network_of
from unrolled.training.device import claim_device

_CARD, _SERVING = "README.md", "MLmodel"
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
    _write(best_folder / name, job.output, settings, [], data_folder / "dev.jsonl")


def export_model(source: Path, target: Path, settings: Export, dev: list[Path]) -> list[str]:
    """It replaces an earlier export, and nothing else. Gives what there is to say."""
    if target.exists():
        has_manifest = (target / MANIFEST).is_file()
        ours = {MANIFEST, *read_json(target / MANIFEST).get("files", ())} if has_manifest else set()
        if not target.is_dir() or any(path.name not in ours for path in target.iterdir()):
            raise InputError(target, None, "holds more than an export. Name a new folder.")
    with replacing_folder(target) as partial:
        return _write(source, partial, settings, dev, None)


def _write(
    source: Path, folder: Path, settings: Export, dev: list[Path], prepared: Path | None
) -> list[str]:
    package = package_name(settings.wheel) if settings.wheel is not None else None
    with claim_device(Compute(device="cpu"), 0), torch.no_grad():
        model, origin = _exportable(source), origin_of(source)
        examples = dev_examples(model, prepared or origin.dev, dev)
        files, shapes = converted(model, settings.int8)
        for name, content in files.items():
            if isinstance(content, bytes):
                (folder / name).write_bytes(content)
            else:
                write_json(folder / name, content)
        write_json(folder / RULES, rules := _rules(model, settings.int8) | shapes)
        _list_files(folder)
        found = check(model, Exported(folder), examples, settings.int8)
    (folder / _CARD).write_text(card(rules, origin, found, package), encoding="utf-8")
    _list_files(folder)
    lines = summary(found, model.task.metric)
    if package:
        has_pieces = any(rule["type"] == "pieces" for rule in shapes["inputs"].values())
        lines.append(f"Its wheel is {write_wheel(folder, package, has_pieces).name}.")
    (folder / _SERVING).write_text(json.dumps(_MLFLOW, indent=1) + "\n")
    _list_files(folder)
    return lines


def _exportable(source: Path) -> Any:
    if (kind := model_kind(source, TASKS)) not in DECODERS:
        problem = (
            f"holds a {kind} model, which cannot be exported. These can: {', '.join(DECODERS)}."
        )
        raise InputError(source, None, problem)
    if (source / "embedding").is_dir() and published_bytes(source / "embedding"):
        problem = "reads a transformer, which cannot be exported. Teach a student, and export that."
        raise InputError(source, None, problem)
    return network_of(kind).load(source)


def _rules(model: Any, int8: bool) -> dict[str, Any]:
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


def _list_files(folder: Path) -> None:
    files = sorted(path for path in folder.iterdir() if path.name != MANIFEST)
    write_json(folder / MANIFEST, {"files": {path.name: checksum(path) for path in files}})
