"""Running one stage. Snakemake and DVC both come here.

A stage builds its output in its workplace, and publishes it by hard links. The workplace keeps
the last finished output, so a stage that a runner wrongly takes for stale is only linked again.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

from filelock import FileLock

from unrolled.job import Job
from unrolled.pipeline.code import PACKAGE
from unrolled.pipeline.digests import digest
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.records import Ledger, Record, read_record
from unrolled.pipeline.stage import Stage
from unrolled.storage import read_json, write_json

_LIBRARIES = ("unrolled", "torch", "gensim", "numpy", "sentencepiece", "sentencex", "sacrebleu")
Tell = Callable[[Path | None], object]  # gives any helpers the scratch folder, if there is work


def run_stage(graph: Graph, stage: Stage, force: bool = False, tell: Tell = lambda _: None) -> None:
    """With ``force``, a finished output is made anew even if nothing has changed."""
    workplace = graph.workplace(stage)
    workplace.mkdir(parents=True, exist_ok=True)
    with FileLock(workplace / "lock"):
        recipe = Ledger(graph).recipe(stage)
        record = None if force else _kept_record(stage, workplace, recipe)
        if record:
            tell(None)
            sys.stderr.write(f"{stage.name}: nothing it depends on has changed; reusing it\n")
        else:
            record = _build(graph, stage, recipe, tell)
        _link(workplace / "output", stage.output)
        write_json(graph.record(stage), record)


def keep(graph: Graph, stage: Stage, recipe: Record | None = None) -> None:
    """Take the stage's published output as finished. A ``recipe`` replaces the recorded one."""
    record = read_json(graph.record(stage)) | (recipe or {})
    workplace = graph.workplace(stage)
    _link(stage.output, workplace / "output")
    for path in (workplace / "record.json", graph.record(stage)):
        write_json(path, record)


def _kept_record(stage: Stage, workplace: Path, recipe: Record) -> Record | None:
    record = read_record(workplace / "record.json")
    if record and all(record.get(part) == value for part, value in recipe.items()):
        return (
            record if record["output"] == digest(workplace / "output", stage.unversioned) else None
        )
    return None


def _build(graph: Graph, stage: Stage, recipe: Record, tell: Tell) -> Record:
    workplace = graph.workplace(stage)
    key = hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()[:16]
    scratch = workplace / f"unfinished-{key}"
    shutil.rmtree(scratch / "output", ignore_errors=True)
    (scratch / "output").mkdir(parents=True)
    job = Job(scratch / "output", scratch, stage.name, cache=graph.cache)
    action = stage.function()
    tell(scratch)

    commit, started = _commit(), time.monotonic()
    if stage.tags:
        from unrolled.pipeline.tracking import tracked  # MLflow takes seconds to import

        with tracked(job, graph.study.name, stage, recipe, commit) as logging_job:
            action(logging_job, **stage.arguments)
    else:
        action(job, **stage.arguments)
    record = recipe | {
        "output": digest(job.output, stage.unversioned),
        "commit": commit,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(time.monotonic() - started, 1),
        "core_seconds": {name: round(spent, 2) for name, spent in job.core_seconds.items()},
        "versions": {library: metadata.version(library) for library in _LIBRARIES},
    }
    _link(job.output, workplace / "output")
    write_json(workplace / "record.json", record)
    for unfinished in workplace.glob("unfinished-*"):
        shutil.rmtree(unfinished)
    return record


def _link(source: Path, target: Path) -> None:
    def link_or_copy(file: str, destination: str) -> None:
        try:
            os.link(file, destination)
        except OSError:  # another disk, or one without hard links
            shutil.copy2(file, destination)

    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target, copy_function=link_or_copy, ignore=shutil.ignore_patterns(".*"))


def _commit() -> str | None:
    """The project's commit, marked if the package's code differs from it."""

    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], capture_output=True, text=True).stdout.strip()

    if not shutil.which("git") or not (commit := git("rev-parse", "--verify", "-q", "HEAD")):
        return None
    return f"{commit}-modified" if git("status", "--porcelain", str(PACKAGE)) else commit
