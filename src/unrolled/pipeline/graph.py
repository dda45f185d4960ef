"""A study as a graph of stages."""

from pathlib import Path

from unrolled.declaration import WHOLE_FILE, Entry, Stage
from unrolled.pipeline.project_checks import check_project
from unrolled.settings.study import RANDOM, Study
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
        own = [self.raw, self.prepared, self.results, self.records, self.report, self.best]
        check_project(parameters, study, own + [self.exports] * bool(study.exports))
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
        found = {
            name: [stage for stage in stages if stage.output.is_relative_to(folder)]
            for name, folder in folders.items()
        }
        found["fetch"] = [stage for stage in found["fetch"] if stage.output.parent == self.raw]
        found |= {stage.entry.name: [stage] for stage in stages if stage.kind.section in NAMED}
        for name in study.tasks:
            found[name] = [stage for stage in stages if stage.arguments.get("task") == name]
        found["finetune"] = [stage for name in study.tasks for stage in found[name]]
        found["all"] = stages  # not just the report, which a fresh clone already has
        return found
