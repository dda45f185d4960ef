"""What each version of each stage gives. `python tests/pins.py` adds new pins, and changes none.

Processors round differently, so weights are pinned by a few sums, within a tolerance. A stage that
has no weights is pinned by a sample of what it wrote, in which a near tie may change a few parts.
"""

import hashlib
import json
import re
import tempfile
from contextlib import chdir
from itertools import zip_longest
from pathlib import Path

import numpy as np
import onnx
import pytest
from fixtures.every_stage import add_every_stage
from fixtures.tiny_study import Project, settings_in
from safetensors.numpy import load_file

from unrolled.pipeline.recipes import DEFAULTS
from unrolled.scoring.results import Results
from unrolled.storage import digest, visible_files
from unrolled.study import WholeStudy

PINS = Path(__file__).with_name("pins.json")
NUMBER = re.compile(r"-?\d+\.\d+(?:e-?\d+)?")
DIGEST = re.compile(r"[0-9a-f]{12,}")  # of weights, which differ in their last bits
OF_THE_MACHINE = ("provenance.json", "origin.json")  # near ties choose the origins in best/


def fingerprint(folder):
    """What has to be equal, and numbers that have to be near."""
    files = visible_files(folder)
    exact = {"files": " ".join(file.relative_to(folder).as_posix() for file in files)}
    near = []
    for file in files:
        if file.name in ("weights.safetensors", "tokens.safetensors"):
            arrays = sorted(load_file(file).items())
            flat = np.concatenate([array.ravel().astype(float) for _, array in arrays])
            flat = flat[np.isfinite(flat)]
            waves = np.cos(np.outer([0.7, 1.3, 2.9], np.arange(len(flat))))
            near += (waves @ flat / np.linalg.norm(flat)).tolist()
            near.append(np.log(np.linalg.norm(flat)))
    if folder.parts[0] == "data":
        exact["digest"] = digest(folder)[:16]
    elif folder.parts[0] == "results" and (folder / "metrics.json").exists():
        results = Results.load(folder)
        exact["scores"] = " ".join(sorted({f"{s.system}:{s.metric}" for s in results.scores}))
        near += [np.log(point["train_loss"]) for point in results.curve]
        if folder.parts[2] in ("baselines", "mixtures", "language_models"):  # no near ties there
            near += [np.log1p(score.value) for score in results.scores]
    if folder.parts[0] == "best":  # near ties choose its models
        return {"files": " ".join(path.name for path in sorted(folder.glob("[!.]*")))}, []
    return exact, [round(float(number), 4) for number in near]


def sample(folder):
    """Its numbers, and a short digest of each line without them."""
    numbers, lines = [], []
    for file in visible_files(folder):
        if file.suffix == ".safetensors":
            numbers += [
                np.abs(array).mean() for _, array in sorted(load_file(file).items()) if array.size
            ]
        elif file.suffix == ".onnx":
            tensors = map(onnx.numpy_helper.to_array, onnx.load(file).graph.initializer)
            numbers += [np.abs(array).mean() for array in tensors if array.size]
        elif file.suffix not in (".png", ".html", ".spm") and file.name not in OF_THE_MACHINE:
            for line in DIGEST.sub("", file.read_text()).splitlines():
                numbers += map(float, NUMBER.findall(line))
                lines.append(hashlib.sha256(NUMBER.sub("", line).encode()).hexdigest()[:2])
    numbers = [float(f"{number:.4g}") for number in numbers]
    return numbers[:: 1 + len(numbers) // 40], " ".join(lines[:: 1 + len(lines) // 60])


def differs(found, pinned):
    """Two samples, by more than rounding would make them."""
    (numbers, lines), (old_numbers, old_lines) = found, pinned
    near = [
        a == pytest.approx(b, rel=0.01) for a, b in zip_longest(numbers, old_numbers, fillvalue=0)
    ]
    same = [a == b for a, b in zip_longest(lines.split(), old_lines.split())]
    return any(own.count(False) > len(own) // 10 for own in (near, same))


def outputs(project):
    found = {}
    with chdir(project.root):
        for stage in project.graph().stages.values():
            exact, near = fingerprint(stage.output)
            more = None if near or "digest" in exact else sample(stage.output)
            found[f"{stage.name} v{stage.version}"] = exact, near, more
    return found


def defaults():
    """By class and key. A table of settings is pinned by its own class."""
    found = {}
    for model in settings_in(WholeStudy):
        for key, field in model.model_fields.items():
            if not field.is_required():
                text = json.dumps(field.default, default=lambda s: s.model_dump(exclude_unset=True))
                found[f"{model.__name__}.{key} v{DEFAULTS}"] = json.loads(text)
    return found


def finished_study(root):
    project = Project.create(root)
    add_every_stage(project)
    project.build(*project.graph().stages)
    return project


def add_pins(found):
    pins = json.loads(PINS.read_text()) if PINS.exists() else {}
    kept = {name: pins.get(name, pin) for name, pin in found.items()}  # older versions go
    lines = (f"{json.dumps(k)}: {json.dumps(v)}" for k, v in sorted(kept.items()))
    PINS.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        add_pins(defaults() | outputs(finished_study(Path(scratch, "project"))))
