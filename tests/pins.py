"""What each version of each stage gives. `python tests/pins.py` adds what is new, and nothing else.

Processors round differently, so weights are pinned by a few sums, within a tolerance.
"""

import json
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
from every_stage import add_every_stage
from safetensors.numpy import load_file
from tiny_study import Project, settings_in

from unrolled.data.dataset import visible_files
from unrolled.pipeline.digests import digest
from unrolled.pipeline.recipes import DEFAULTS
from unrolled.scoring.results import Results
from unrolled.study import WholeStudy

PINS = Path(__file__).with_name("pins.json")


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


def outputs(project):
    with chdir(project.root):
        stages = project.graph().stages.values()
        return {f"{stage.name} v{stage.version}": fingerprint(stage.output) for stage in stages}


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
    lines = (f"{json.dumps(k)}: {json.dumps(v)}" for k, v in sorted((found | pins).items()))
    PINS.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        add_pins(defaults() | outputs(finished_study(Path(scratch, "project"))))
