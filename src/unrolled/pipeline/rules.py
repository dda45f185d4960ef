"""What the Snakemake rules ask of the package, so that they hold no logic themselves."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from snakemake.io import ancient

from unrolled.errors import UserError
from unrolled.pipeline.code import PACKAGE, code_files
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.records import Ledger
from unrolled.pipeline.run import keep
from unrolled.pipeline.stage_command import FORCE


class Rules:
    """Every real input is ``ancient``, so timestamps decide nothing.

    A stage whose record is out of date also needs the file ``marker``. The rule that makes it
    always runs, because its input ``started`` is always new. Giving stages ``started`` itself
    would not do: Snakemake stops checking the jobs that come after one that it will run.
    """

    def __init__(self, workflow: Any) -> None:
        try:
            self.graph = Graph(_parameter_file(workflow))
        except UserError as error:
            sys.exit(f"error: {error}")  # Snakemake would bury the exception in a traceback
        self.study = self.graph.study
        script = "workflow/scripts/stage.py"
        self.command = shlex.join(["python3", script, str(self.graph.parameters)])
        self._workflow, self._ledger = workflow, Ledger(self.graph)
        self.started = Path(".snakemake", f"{self.study.name}.started")
        self.marker = self.started.with_suffix(".outdated")
        self._lock = FileLock(self.started.with_suffix(".lock"), thread_local=False)
        if workflow.is_main_process:
            self.started.parent.mkdir(exist_ok=True)
            self.started.write_text(str(time.time_ns()))
        os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        workflow.onstart(lambda log: self._start())
        if gpus := self._gpus:  # without a global limit, `gpu=1` would limit nothing
            workflow.register_resource("gpu", workflow.global_resources.get("gpu", gpus))

    @cached_property
    def forced(self) -> set[str]:
        """The stages that --forceall, --force or --forcerun name, by target or by output."""
        asked, stages = self._workflow.dag_settings, list(self.graph.stages.values())
        words = {*map(str, asked.forcerun), *(asked.targets if asked.forcetargets else ())}
        groups = self.graph.targets()
        named = {stage.name for word in words for stage in groups.get(word, [])}
        rules = {word.removeprefix("_") for word in words if word.startswith("_")}
        return named | {
            stage.name
            for stage in stages
            if asked.forceall
            or stage.output in map(Path, words)
            or stage.name.partition("@")[0] in rules
        }

    @cached_property
    def outdated(self) -> set[str]:
        """A cluster's node is told what to run, and need not read every file to find out."""
        return set(self._ledger.outdated(self.forced) if self._workflow.is_main_process else ())

    def _start(self) -> None:
        try:  # unlike Snakemake's own lock, the system frees this one when the run is killed
            self._lock.acquire(blocking=False)
        except Timeout:
            sys.exit(f"error: {self.study.name} is already running here. Wait for it, or stop it.")
        os.environ[FORCE] = ",".join(self.forced)
        # After `dvc pull` or `dvc checkout`, a good output has no kept copy, and Snakemake is
        # about to delete it if an earlier stage is outdated.
        for name in self.outdated:
            if not self._ledger.changes(stage := self.graph.stages[name]):
                keep(self.graph, stage)

    def inputs(self, pattern: str) -> Callable[[Any], list[Any]]:
        """The input function for the stages that a pattern such as ``fetch@{name}`` names."""

        def of(wildcards: Any) -> list[Any]:
            name = pattern.format(**wildcards)
            if name not in self.graph.stages:
                raise UserError(f"{self.graph.parameters} has no stage {name}.")
            stage = self.graph.stages[name]
            code = [os.path.relpath(PACKAGE / file) for file in code_files(stage.action)]
            paths = [ancient(str(path)) for path in (*stage.inputs, *stage.after, *code)]
            return paths + [str(self.marker)] * (name in self.outdated)

        return of

    def threads(self, pattern: str) -> Callable[[Any], int]:
        return lambda wildcards: self._processes(pattern, wildcards) * self.study.compute.threads

    def gpus(self, pattern: str) -> Callable[[Any], int]:
        """A cluster is asked for none, unless the study or this machine says that it has some."""
        wanted = self.study.compute.device == "cuda" or bool(self._gpus)
        return lambda wildcards: self._processes(pattern, wildcards) * wanted

    def _processes(self, pattern: str, wildcards: Any) -> int:
        stage = self.graph.stages.get(pattern.format(**wildcards))
        return stage.processes if stage else 1

    def targets(self) -> dict[str, list[str]]:
        return {
            name: [
                str(path) for stage in group for path in (stage.output, self.graph.record(stage))
            ]
            for name, group in self.graph.targets().items()
        }

    @cached_property
    def _gpus(self) -> int:
        if self.study.compute.device == "cpu" or not shutil.which("nvidia-smi"):
            return 0
        if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
            return len([name for name in visible.split(",") if name not in ("", "-1")])
        listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True).stdout
        return len(re.findall(r"^GPU \d", listing, re.MULTILINE))


def one_of(names: Iterable[str]) -> str:
    """A wildcard constraint. With no names it matches nothing."""
    return "|".join(map(re.escape, names)) or "(?!)"


def _parameter_file(workflow: Any) -> Path:
    files = workflow.config_settings.configfiles
    if workflow.config_settings.config or len(files) > 1:
        raise UserError(
            "A study is one whole file. Edit it, in place of --config or a second file."
        )
    return Path(os.path.relpath(files[0])) if files else Path("params.yaml")
