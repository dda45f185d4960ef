"""A study as a graph of stages, once it has been checked against the project's files."""

import re
from collections.abc import Iterator
from pathlib import Path

from unrolled.data.catalog import CATALOG, ENTRY
from unrolled.declaration import WHOLE_FILE, Entry, Stage
from unrolled.errors import suggest
from unrolled.kinds import TASKS
from unrolled.project import FILES
from unrolled.project.scaffold import add_catalog_entries
from unrolled.settings.loading import Problem, refuse
from unrolled.settings.study import RANDOM, Study
from unrolled.storage import read_json
from unrolled.study import NAMED, STAGE_KINDS, load_study

CACHE = Path("results/.cache")


def plan(study: Study) -> dict[str, Stage]:
    """The study's stages by name, each after those that it needs."""
    declared: list[Stage] = []
    for kind in STAGE_KINDS:
        earlier = tuple(declared) if WHOLE_FILE in kind.parameter_keys else ()
        entries = kind.entries(study).items()
        declared += [Stage(kind, Entry(study, name, item, earlier)) for name, item in entries]
    producers, ordered = {stage.output: stage for stage in declared}, dict[str, Stage]()

    def add(stage: Stage) -> None:
        if stage.name not in ordered:
            for path in filter(producers.__contains__, stage.inputs):
                add(producers[path])
            ordered[stage.name] = stage

    for stage in declared:
        add(stage)
    return ordered


class Graph:
    """Paths are relative to the project's root, which is the working directory."""

    def __init__(self, parameters: Path) -> None:
        self.parameters = parameters
        self.study = study = load_study(parameters)
        self.raw = Path("data/raw", study.name)
        self.prepared = Path("data/prepared", study.name)
        self.results = Path("results", study.name)
        self.records = Path("records", study.name)
        self.report = Path("reports", study.name)
        self.best = Path("best", study.name)
        self.exports = Path("exports", study.name)
        self.cache = CACHE
        written = [self.raw, self.prepared, self.results, self.records, self.report, self.best]
        if study.exports:
            written.append(self.exports)
        add_catalog_entries(Path(), study.datasets)
        refuse(parameters, [*_bad_paths(study, written), *_namesakes(parameters, study)])
        refuse(parameters, list(_bad_starts(study)))
        self.stages = plan(study)
        self.producers = {stage.output: stage for stage in self.stages.values()}

    def workplace(self, stage: Stage) -> Path:
        """Scratch space, which neither runner touches."""
        return self.results / ".work" / stage.name

    def targets(self) -> dict[str, list[Stage]]:
        """What can be asked for by name: a step, a task, or anything else that has a name."""
        study, stages = self.study, list(self.stages.values())
        folders = {
            "fetch": self.raw,
            "tokenize": self.prepared,
            "pretrain": self.results / "embeddings",
            "register": self.best,
            "report": self.report,
            "export": self.exports,
            RANDOM: self.results / "embeddings" / RANDOM,
        }
        targets = {
            name: [stage for stage in stages if stage.output.is_relative_to(folder)]
            for name, folder in folders.items()
        }
        targets["fetch"] = [stage for stage in targets["fetch"] if stage.output.parent == self.raw]
        targets |= {stage.entry.name: [stage] for stage in stages if stage.kind.section in NAMED}
        for name in study.tasks:
            targets[name] = [stage for stage in stages if stage.task == name]
        targets["finetune"] = [stage for name in study.tasks for stage in targets[name]]
        targets["all"] = stages  # not just the report, which a fresh clone already has
        return targets


def _bad_paths(study: Study, written: list[Path]) -> Iterator[Problem]:
    entries = (entry for root in (Path(), FILES) for entry in (root / CATALOG).glob(f"*/{ENTRY}"))
    known = sorted({entry.parent.name for entry in entries})
    for name in study.datasets:
        if name not in known:
            yield ("datasets",), f"'{name}' is not in {CATALOG}. {suggest(name, known)}"
    paths = {("files", name): path for name, path in study.files.items()}
    paths |= {("pretrained", name): ready.path for name, ready in study.pretrained.items()}
    outputs = [folder.resolve() for folder in written]
    for where, path in paths.items():
        if not path.exists() and path.parts[:1] in (("results",), ("best",)) and path.parts[2:]:
            yield where, f"{path} does not exist. Run the {path.parts[1]} study first."
        elif not path.exists() and "*" in str(path):
            yield where, f"{path} is a glob. Name its folder here, and the glob under `train`."
        elif not path.exists():
            yield where, f"{path} does not exist. Paths start from the project's root."
        elif any(folder.is_relative_to(path.resolve()) for folder in outputs):
            yield where, f"{path} holds the pipeline's own output. Name a folder inside it."
        elif any(path.resolve().is_relative_to(folder) for folder in outputs):
            yield where, f"{path} is in a folder that this study overwrites. Copy it elsewhere."


def _namesakes(parameters: Path, study: Study) -> Iterator[Problem]:
    """A copy of params.yaml that kept its name would overwrite that study's models."""
    default = Path("params.yaml")
    if default.exists() and default.read_bytes() != parameters.read_bytes():
        line = rf"^name: *['\"]?{study.name}['\"]? *(#.*)?$"
        if re.search(line, default.read_text("utf-8", "replace"), re.MULTILINE):
            yield ("name",), f"{default} is another study with this name. Rename one of them."


def _bad_starts(study: Study) -> Iterator[Problem]:
    for task, name in sorted({(run.task, run.embedding) for run in study.runs()}):
        start = study.pretrained.get(name)
        if start and (path := start.path / "model.json").exists():
            kind, wanted = read_json(path).get("kind"), study.tasks[task].kind
            if kind in TASKS and kind != wanted:
                remedy = f"For its embedding alone, take {path.parent / 'embedding'}."
                yield ("pretrained", name), f"is a {kind} model, but '{task}' is {wanted}. {remedy}"
