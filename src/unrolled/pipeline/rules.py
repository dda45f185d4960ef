"""What the Snakemake rules ask of the package, so that they hold no logic themselves."""

import errno
import logging
import os
import re
import shlex
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from snakemake.cli import parse_args
from snakemake.io import ancient
from snakemake.persistence import FileBackupMixin

from unrolled.errors import UserError, plain_message
from unrolled.pipeline import early
from unrolled.pipeline.console import Console
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.records import Ledger
from unrolled.pipeline.run import was_pulled
from unrolled.pipeline.runners import lock_study
from unrolled.pipeline.stage_command import FORCE, is_forced
from unrolled.processes import listed_gpus, working_gpus

if TYPE_CHECKING:
    from snakemake.workflow import Workflow

T = TypeVar("T")
Wildcards = Mapping[str, str]
Lookup = Callable[[Wildcards], T]
_LAST_WORDS = re.compile(r"^(error: |\S+: stopped\. ).*", re.MULTILINE | re.DOTALL)


class Rules:
    """Every real input is ``ancient``, so timestamps decide nothing.

    A stage whose record is out of date also needs the file ``marker``. The rule that makes it
    always runs, because its input ``started`` is always new. Giving stages ``started`` itself
    would not do: Snakemake stops checking the jobs that come after one that it will run.

    A ``pattern`` is a stage's name with a rule's wildcards in it, as in ``fetch@{name}``.
    """

    def __init__(self, workflow: "Workflow") -> None:
        with _plainly():
            self.graph = Graph(_parameter_file(workflow))
            self.study = self.graph.study
            self.started = Path(".snakemake", f"{self.study.name}.started")
            if workflow.is_main_process:
                _refuse_full_disk()
                self.started.parent.mkdir(exist_ok=True)
                self.started.write_text(str(time.time_ns()))
                self._began = self.started.stat().st_mtime  # by the clock that dates the logs
        self.marker = self.started.with_suffix(".outdated")
        self.published = self.started.with_suffix(".published")
        script = "workflow/scripts/stage.py"
        self.command = shlex.join(["python3", script, str(self.graph.parameters)])
        self._workflow = workflow
        os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        workflow.onstart(lambda log: self._start())
        console = Console(workflow, self.graph)
        self.tee = console.tee
        workflow.onsuccess(lambda log: console.conclude())
        workflow.onerror(lambda log: self._fail())
        logging.raiseExceptions = False  # on a full disk, each line of its log would be a traceback
        _skip_backups({path for s in self.graph.stages.values() for path in (s.output, s.record)})
        self._gpus = 0
        if self.study.compute.device == "auto":
            self._gpus = working_gpus()
        elif self.study.compute.device == "cuda":
            self._gpus = listed_gpus()
        # Without a global limit, `gpu=1` would limit nothing. A cluster has limits of its own.
        is_unlimited = self._gpus and workflow.global_resources.get("gpu").value is None
        if is_unlimited and _is_local(workflow):
            workflow.register_resource("gpu", self._gpus)

    @cached_property
    def forced(self) -> set[str]:
        """The stages that --forceall, --force, --forcerun or the environment name."""
        asked, stages = self._workflow.dag_settings, list(self.graph.stages.values())
        words = {*map(str, asked.forcerun), *(asked.targets if asked.forcetargets else ())}
        groups = self.graph.targets()
        named = {stage.name for word in words for stage in groups.get(word, [])}
        return named | {
            stage.name
            for stage in stages
            if asked.forceall
            or is_forced(stage.name)
            or stage.output in map(Path, words)
            or f"_{stage.kind.name}" in words
        }

    @cached_property
    def outdated(self) -> set[str]:
        """A cluster's node is told what to run, and need not read every file to find out."""
        if not self._workflow.is_main_process:
            return set()
        pulled = {name for name, s in self.graph.stages.items() if was_pulled(self.graph, s)}
        return pulled.union(Ledger(self.graph).outdated(self.forced))

    def _start(self) -> None:
        with _plainly():
            self._lock = lock_study(self.study.name)
        os.environ[FORCE] = ",".join(self.forced)

    def _fail(self) -> None:
        """End with what the stages said, which Snakemake's own lines have pushed far up."""
        folder = Path("logs", self.study.name)
        logs = (log for log in folder.glob("*.log") if log.stat().st_mtime >= self._began)
        said = (_LAST_WORDS.search(log.read_text("utf-8", "replace")) for log in logs)
        if messages := dict.fromkeys(match[0].strip() for match in said if match):
            sys.exit("\n".join(messages))
        with _plainly():
            _refuse_full_disk()

    def stale(self, pattern: str) -> Lookup[list[str]]:
        """The input that makes a stage run when its record is out of date.

        When the whole study is asked for and has a new model, its comparisons wait for that.
        """

        def of(wildcards: Wildcards) -> list[str]:
            stage = self.graph.stages[pattern.format(**wildcards)]
            if stage.name not in self.outdated:
                return []
            is_whole = set(self._workflow.dag_settings.targets) <= {"all"}
            compares = stage.name not in self._first and stage.task
            comes_later = compares or stage.output == self.graph.best
            waits = is_whole and self._first & self.outdated and comes_later
            return [str(self.marker), str(self.published)] if waits else [str(self.marker)]

        return of

    def shards(self, pattern: str, mark: str) -> Lookup[list[str]]:
        """The inputs that spread the work of a stage that has to run, one for each ``{shard}``."""

        def of(wildcards: Wildcards) -> list[str]:
            stage = self.graph.stages[pattern.format(**wildcards)]
            if stage.shards <= 1 or stage.name not in self.outdated:
                return []
            return [mark.format(**wildcards, shard=n) for n in range(stage.shards)]

        return of

    def inputs(self, pattern: str, argument: str) -> Lookup[list[str]]:
        """Those that a stage's settings name."""

        def of(wildcards: Wildcards) -> list[str]:
            stage = self.graph.stages[pattern.format(**wildcards)]
            return [ancient(str(path)) for path in stage.inputs_for(argument)]

        return of

    @cached_property
    def _first(self) -> set[str]:
        """The stages that the models need, if those can be published before the comparisons."""
        needed, waiting = set[str](), early.first_stages(self.graph)
        while waiting:
            needed.add((stage := waiting.pop()).name)
            waiting += filter(None, map(self.graph.producers.get, stage.inputs))
        return needed

    def before_publishing(self) -> list[str]:
        stages = [self.graph.stages[name] for name in sorted(self._first)]
        paths = (path for stage in stages for path in (stage.output, stage.record))
        return [str(self.marker), *(ancient(str(path)) for path in paths)]

    def threads(self, pattern: str) -> Lookup[int]:
        def of(wildcards: Wildcards) -> int:
            stage = self.graph.stages[pattern.format(**wildcards)]
            if stage.kind.workers:
                return stage.kind.workers(stage.entry)
            return stage.processes * self.study.compute.threads

        return of

    def gpus(self, pattern: str) -> Lookup[int]:
        """A cluster is asked for none, unless the study or this machine says that it has some."""
        wanted = self.study.compute.device == "cuda" or bool(self._gpus)

        def of(wildcards: Wildcards) -> int:
            stage = self.graph.stages[pattern.format(**wildcards)]
            is_idle = stage.kind.tags and not stage.tags  # such a stage has no run this time
            return stage.processes if wanted and not is_idle else 0

        return of

    def targets(self) -> dict[str, list[str] | Lookup[list[str]]]:
        paths = {
            name: [str(path) for stage in group for path in (stage.output, stage.record)]
            for name, group in self.graph.targets().items()
        }

        def model(wildcards: Wildcards) -> list[str]:
            is_early = self._first and self.graph.producers[self.graph.best].name in self.outdated
            return [str(self.published)] if is_early else paths["register"] + paths["export"]

        return {**paths, early.NAME: model}


@contextmanager
def _plainly() -> Iterator[None]:
    """Snakemake would bury the exception in a traceback."""
    try:
        yield
    except Exception as error:
        if message := plain_message(error):
            sys.exit(f"error: {message}")
        raise


def _refuse_full_disk() -> None:
    """Snakemake cannot even keep its own books then."""
    if shutil.disk_usage(".").free < 1 << 16:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def _is_local(workflow: "Workflow") -> bool:
    """The workflow learns of its executor only after it is read. A cluster's needs --jobs."""
    return workflow.nodes is None or parse_args(sys.argv[1:])[1].executor in (None, "local")


def _skip_backups(outputs: set[Path]) -> None:
    """Snakemake leaves an ``update`` output in place, but copies it, and copies it back on failure.

    A stage replaces its output in one step, so the copy would only cost time and space, could be
    interrupted, and after a kill would stand in the way of the next one.
    """

    def unless_ours(method: Callable[..., object]) -> Callable[..., object]:
        return lambda self, path: path.exists() if path in outputs else method(self, path)

    for name in ("backup_output", "restore_output"):
        setattr(FileBackupMixin, name, unless_ours(getattr(FileBackupMixin, name)))


def one_of(names: Iterable[object]) -> str:
    """A wildcard constraint. With no names it matches nothing."""
    return "|".join(re.escape(str(name)) for name in names) or "(?!)"


def _parameter_file(workflow: "Workflow") -> Path:
    files = workflow.config_settings.configfiles
    if workflow.config_settings.config or len(files) > 1:
        remedy = "Edit it, in place of --config or a second file."
        raise UserError(f"A study is one whole file. {remedy}")
    return Path(os.path.relpath(files[0])) if files else Path("params.yaml")
