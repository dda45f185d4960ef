"""Running one stage. Snakemake and DVC both come here.

A stage builds its output in its workplace, and publishes it by hard links, in one step. Until
then its last output stands. A stage that a runner wrongly takes for stale does no work.
"""

import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, redirect_stderr
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

from filelock import FileLock

from unrolled import storage
from unrolled.declaration import Job, Stage
from unrolled.export.sources import PACKAGE
from unrolled.kinds import imported
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.recipes import Digests, Record, effective
from unrolled.pipeline.records import Ledger, assignments_digest, code_digests, read_record
from unrolled.saved.origin import write_origins
from unrolled.storage import digest, read_json, replacing, write_json

_LIBRARIES = ("unrolled", "torch", "gensim", "numpy", "sentencepiece", "sentencex", "sacrebleu")
_SEEN = "seen.json"  # in a workplace: which of the stage's results its unversioned files belong to
Tell = Callable[[Path | None], object]  # gives any helpers the scratch folder, if there is work


def run_stage(graph: Graph, stage: Stage, force: bool = False, tell: Tell = lambda _: None) -> None:
    """With ``force``, a finished output is made anew even if nothing has changed."""
    workplace = graph.workplace(stage)
    workplace.mkdir(parents=True, exist_ok=True)
    with FileLock(workplace / "lock"):
        ledger, kept = Ledger(graph), workplace / "output"
        published = not force and not ledger.changes(stage)
        record = read_record(workplace / "record.json")
        pulled = was_pulled(graph, stage)
        anew = force or stage.kind.editable  # what was kept lacks the user's latest edits
        if published or not (anew or ledger.differences(stage, record, kept)):
            tell(None)
            sys.stderr.write(f"{stage.name}: nothing it depends on has changed; reusing it\n")
        else:
            _build(graph, stage, ledger.recipe(stage), force, tell)
        if not published:
            with replacing(stage.record) as partial:  # on a full disk, neither is replaced
                shutil.copyfile(workplace / "record.json", partial)
                _link(kept, stage.output, stage.kind.editable)
        elif pulled:
            _write_unversioned(graph, stage)
        if pulled:
            _log_finished(graph)
        if stage.kind.unversioned:
            write_json(workplace / _SEEN, _identity(read_json(stage.record)))


def was_pulled(graph: Graph, stage: Stage) -> bool:
    """Its output came from git or DVC, which bring neither its unversioned files nor any runs."""
    if not stage.kind.unversioned or (record := read_record(stage.record)) is None:
        return False
    seen = graph.workplace(stage) / _SEEN
    paths = [seen, *(stage.output / name for name in stage.kind.unversioned)]
    return not all(path.exists() for path in paths) or read_json(seen) != _identity(record)


def _identity(record: Mapping[str, object]) -> dict[str, object]:
    return {key: record.get(key) for key in ("output", "finished")}


def _write_unversioned(graph: Graph, stage: Stage) -> None:
    """The rest of the output and the record stay as they are, so git and DVC see no change."""
    with tempfile.TemporaryDirectory(dir=graph.workplace(stage)) as scratch:
        job = Job(Path(scratch, "output"), Path(scratch), stage.name, cache=graph.cache)
        job.output.mkdir()
        stage.run(job)
        for name in stage.kind.unversioned:
            with replacing(stage.output / name) as partial:
                shutil.copyfile(job.output / name, partial)


def _log_finished(graph: Graph) -> None:
    if graph.study.tasks or any(stage.tags for stage in graph.stages.values()):
        from unrolled.pipeline.tracking import log_finished  # MLflow takes seconds to import

        log_finished(graph)


def run_shard(graph: Graph, stage: Stage, index: int, force: bool = False) -> None:
    """A share of the stage's work. The stage finds it in its scratch, as it would after a kill."""
    workplace = graph.workplace(stage)
    workplace.mkdir(parents=True, exist_ok=True)
    with FileLock(workplace / "lock"):
        ledger, record = Ledger(graph), read_record(workplace / "record.json")
        needed = ledger.changes(stage) and ledger.differences(stage, record, workplace / "output")
        if not (force or needed):
            return
        scratch, _ = _scratch(workplace, stage, ledger.recipe(stage), force)
    shard = index, stage.shards
    stage.run(Job(scratch / "output", scratch, stage.name, cache=graph.cache, shard=shard))


def try_own_files(graph: Graph) -> None:
    """Read all of a user's own files before anything trains, in whatever order a runner goes.

    Edges in the graph would do the same, but would make the biLM stale whenever a label changes.
    """
    ledger = Ledger(graph)
    for stage in graph.stages.values():
        if (left_out := stage.kind.tried_without) is None:
            continue
        names = (name for name in stage.kind.inputs if name not in left_out)
        read = (path for name in names for path in stage.inputs_for(name))
        before = [graph.producers[path] for path in dict.fromkeys(read) if path in graph.producers]
        if all(copy.kind.copies for copy in before) and any(map(ledger.changes, [*before, stage])):
            graph.cache.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=graph.cache) as folder:
                _try(stage, left_out, before, Path(folder))


def _try(stage: Stage, left_out: tuple[str, ...], copies: list[Stage], scratch: Path) -> None:
    places = {copy.output: scratch / copy.output.name for copy in copies}
    for copy in copies:
        places[copy.output].mkdir()
        copy.run(Job(places[copy.output], scratch))
    arguments = {k: v for k, v in stage.arguments_reading(places).items() if k not in left_out}
    (output := scratch / stage.name).mkdir()
    with redirect_stderr(io.StringIO()):  # the stage itself will give its warnings
        stage.run(Job(output, scratch), arguments)


def _scratch(workplace: Path, stage: Stage, recipe: Record, force: bool) -> tuple[Path, Digests]:
    """The folder for this recipe's checkpoints, and the code with which they were begun."""
    in_effect = {**recipe, "parameters": effective(stage), "written": None}
    made_from = json.dumps(in_effect, sort_keys=True)
    scratch = workplace / f"unfinished-{hashlib.sha256(made_from.encode()).hexdigest()[:16]}"
    path, code = scratch / "code.json", code_digests(stage.kind.function)
    if not path.exists() or (force and read_json(path) != code):
        shutil.rmtree(scratch, ignore_errors=True)
        write_json(path, code)
    shutil.rmtree(scratch / "output", ignore_errors=True)
    (scratch / "output").mkdir()
    return scratch, read_json(path)


def _build(graph: Graph, stage: Stage, recipe: Record, force: bool, tell: Tell) -> None:
    workplace = graph.workplace(stage)
    scratch, code = _scratch(workplace, stage, recipe, force)
    job = Job(scratch / "output", scratch, stage.name, cache=graph.cache, last=stage.output)
    action = imported(stage.kind.function)
    tell(scratch)

    begun: Record = recipe | {"commit": _commit()}
    if experiment := os.environ.get("DVC_EXP_NAME"):
        begun["dvc_experiment"] = experiment
    waits = stage.kind.can_track_afterwards and graph.study.compute.tracking == "afterwards"
    with ExitStack() as tracking:
        if stage.tags and not waits:
            from unrolled.pipeline.tracking import tracked  # MLflow takes seconds to import

            job = tracking.enter_context(tracked(job, stage, begun))
        started = time.monotonic()
        if stage.kind.needs_runs:
            _log_finished(graph)
        action(job, **stage.arguments)
        seconds = time.monotonic() - started
        write_origins(stage, job.output)
    record: Record = begun | {
        "code": code,
        "output": digest(job.output, stage.kind.unversioned),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(seconds, 1),
        "core_seconds": {name: round(spent, 2) for name, spent in job.core_seconds.items()},
        "versions": {library: metadata.version(library) for library in _LIBRARIES},
    }
    if stage.kind.assignments:
        record["splits"] = assignments_digest(stage)
    _link(job.output, workplace / "output", stage.kind.editable)
    write_json(workplace / "record.json", record)
    for unfinished in workplace.glob("unfinished-*"):
        shutil.rmtree(unfinished)


def _link(source: Path, target: Path, whole: bool) -> None:
    """``whole`` keeps hidden files and links, which can only be a user's."""
    hidden = None if whole else shutil.ignore_patterns(".*")
    with storage.replacing_folder(target) as partial:
        shutil.copytree(
            source,
            partial,
            whole,
            copy_function=storage.link_or_copy,
            ignore=hidden,
            dirs_exist_ok=True,
        )


def _commit() -> str | None:
    """The project's commit, marked if the package's code differs from it."""

    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], capture_output=True, text=True).stdout.strip()

    if not shutil.which("git") or not (commit := git("rev-parse", "--verify", "-q", "HEAD")):
        return None
    return f"{commit}-modified" if git("status", "--porcelain", str(PACKAGE)) else commit
