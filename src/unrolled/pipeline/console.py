"""What a Snakemake run prints: finished jobs and the time left, warnings, errors, and the result.

Snakemake's own log file and the stages' logs keep everything else.
"""

import logging
import os
import re
import shutil
import sys
import textwrap
import threading
import time
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, TextIO

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake.logging import logger
from snakemake.settings.enums import Quietness
from snakemake_interface_logger_plugins.common import LogEvent

from unrolled.declaration import Stage
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.records import read_record

if TYPE_CHECKING:
    from snakemake.workflow import Workflow

_WARNING = re.compile(r"^(warning: .*)\n", re.MULTILINE)
_BAR = re.compile(r"^.* (\d+)% \|.*\| [\d:]+, ([\d:]+|\?) left.*\n*", re.MULTILINE)
# Snakemake is surprised to find the folders that `early` has published.
_PUBLISHED = re.compile(r"Warning: the following output files of rule _(register|export) were not ")
_REUSED = "nothing it depends on has changed"
_PRINTER = "DefaultStreamHandler"  # Snakemake's
_ERASE = "\r\x1b[K"
_STARTING = 3.0  # seconds of imports, which no record counts
_GUESSES = {"training": 60.0, "device": 40.0, "one core": 20.0, "": 2.0}  # by a kind's `compute`
_PRIOR = 60.0  # seconds that have to be measured before they outweigh the guesses
_OVERRUN = 0.25  # a job that outlasts its estimate is given this share of its time again


@dataclass(eq=False)
class Step:
    """A job of the run: a stage, a shard of one, or a rule of the user's."""

    name: str
    kind: str
    guess: float
    recorded: float | None = None  # what it took the last time
    threads: int = 1
    after: list["Step"] = field(default_factory=list)
    started: float | None = None
    took: float | None = None
    at_least: float = 0  # the seconds left by its own progress bar


class Console(logging.Handler):
    """Follows Snakemake's log events, and holds back the messages that its own lines replace.

    Only a run has such events, so ``--report``, ``--dag`` and the like print as they always do.
    """

    lock: "threading.RLock"  # a handler's own, which is held during `emit`

    def __init__(self, workflow: "Workflow", graph: Graph) -> None:
        super().__init__()
        self._workflow, self._graph, asked = workflow, graph, workflow.output_settings
        self._stream: TextIO = sys.stdout if asked.stdout else sys.stderr
        self._silent = Quietness.ALL in (asked.quiet or ())
        self._counts = not self._silent and Quietness.PROGRESS not in (asked.quiet or ())
        self._models = model_folders(graph)
        self._steps: dict[int, Step] = {}  # by Snakemake's job ids
        self._running: dict[int, Step] = {}
        self._logs: dict[Step, tuple[Path, int | None]] = {}  # with an earlier run's time stamp
        self._warned: set[str] = set()
        self._executing = self._status_shown = False
        self._began = time.monotonic()
        printers = [handler for handler in logger.handlers if handler.name == _PRINTER]
        detailed = asked.verbose or asked.printshellcmds or asked.dryrun or asked.debug_dag
        self.tee = "tee -i"  # the command that takes a stage's messages to its log
        if printers and workflow.is_main_process and not detailed:
            self.tee = ">/dev/null tee -i"
            printers[0].addFilter(self._lets_through)
            logger.handlers.insert(0, self)  # a failed stage's words come before Snakemake's

    def emit(self, record: logging.LogRecord) -> None:
        event, fields = getattr(record, "event", None), vars(record)
        if event == LogEvent.WORKFLOW_STARTED:
            self._executing = True
        elif event == LogEvent.JOB_STARTED and not self._steps:
            self._plan()
        elif event == LogEvent.JOB_INFO and (step := self._steps.get(fields["jobid"])):
            step.started, self._running[fields["jobid"]] = time.monotonic(), step
            self._erase_status()
        elif event == LogEvent.JOB_FINISHED and (step := self._running.pop(fields["job_id"], None)):
            self._finished(step)
        elif event == LogEvent.JOB_ERROR and (step := self._running.pop(fields["jobid"], None)):
            self._failed(step)

    def conclude(self) -> None:
        """After a run that succeeded."""
        if self._silent:
            return
        outputs = (path for job in self._workflow.dag.finished_jobs for path in job.output)
        reported = self._graph.report in map(Path, outputs)
        width = min(shutil.get_terminal_size((100, 0)).columns, 100)
        lines = closing_lines(self._graph, reported, self._models, width)
        with self.lock:
            for step in self._running.values():  # under --quiet, no job is said to have finished
                self._follow(step)
            if lines:
                self._say("\n".join(["", *lines]))

    def _lets_through(self, record: logging.LogRecord) -> bool:
        chatter = record.levelno < logging.WARNING and record.msg != NOTHING_TO_BE_DONE_MSG
        if self._executing and (chatter or _PUBLISHED.match(str(record.msg))):
            return False
        self._erase_status()
        return True

    def _plan(self) -> None:
        dag, logs = self._workflow.dag, Path("logs", self._graph.study.name)
        steps = {}
        for job in (job for job in dag.needrun_jobs() if not job.is_norun):
            log = next((Path(path) for path in job.log if Path(path).parent == logs), None)
            name = log.stem if log else job.rule.name.lstrip("_")
            whole = self._graph.stages.get(name)
            stage = whole or self._graph.stages.get(name.rpartition(".")[0])
            steps[job] = step = _step_of(name, job.rule.name, stage, is_shard=not whole)
            step.threads = job.threads
            if log and stage:
                self._logs[step] = log, _modified(log)
        for job, step in steps.items():
            step.after = [steps[earlier] for earlier in dag.dependencies[job] if earlier in steps]
        self._steps = {job.jobid: step for job, step in steps.items()}
        if self._steps:
            if self._counts:
                self._say(f"Running {self._graph.study.name}. Each stage's messages go to {logs}/.")
            threading.Thread(target=self._watch, daemon=True).start()

    def _finished(self, step: Step) -> None:
        step.took = time.monotonic() - (step.started or 0)
        took = "reused" if _REUSED in self._follow(step) else _clock(step.took)
        steps = self._steps.values()
        done, total = sum(other.took is not None for other in steps), len(steps)
        left = f"{self._left()} left"
        if done == total:
            left = f"{_clock(time.monotonic() - self._began)} in all"
        name = step.name.ljust(max(len(other.name) for other in steps))
        if self._counts:
            self._say(f"[{done:>{len(str(total))}}/{total}] {name} {took:>7}  {left}")

    def _failed(self, step: Step) -> None:
        """All that it said, less its progress bars and the warnings that are already shown."""
        if said := _WARNING.sub("", _BAR.sub("", self._follow(step))).strip():
            self._say(said)

    def _left(self) -> str:
        cores = self._workflow.cores if self._workflow.local_exec else len(self._steps)
        return roughly(seconds_left(list(self._steps.values()), cores, time.monotonic()))

    def _watch(self) -> None:
        """A warning is of most use while its stage still runs, which must not look hung either."""
        is_terminal = self._stream.isatty() and os.environ.get("TERM") != "dumb"
        while True:
            time.sleep(1)
            with self.lock:
                doing = [self._doing(step) for step in self._running.values()]
                # A rule of the user's writes to the terminal itself.
                ours = all(step in self._logs for step in self._running.values())
                if doing and ours and is_terminal and self._counts:
                    self._show_status(f"{self._left()} left; running {', '.join(doing)}")

    def _doing(self, step: Step) -> str:
        spent = _clock(time.monotonic() - (step.started or 0))
        if not (bars := _BAR.findall(self._follow(step))):
            return f"{step.name} {spent}"
        percent, left = bars[-1]
        parts = reversed(left.replace("?", "0").split(":"))
        step.at_least = sum(int(part) * 60**place for place, part in enumerate(parts))
        return f"{step.name} {spent} ({percent}%)"

    def _follow(self, step: Step) -> str:
        """Print the new warnings in its log, and return all that it has said in this run."""
        if step not in self._logs:
            return ""
        log, earlier = self._logs[step]
        try:
            said = "" if _modified(log) == earlier else log.read_text("utf-8", "replace")
        except OSError:  # Snakemake removes the last log as the job starts
            return ""
        for warning in _WARNING.findall(said):
            if warning not in self._warned and not self._silent:
                self._warned.add(warning)
                self._say(warning)
        return said

    def _say(self, text: str) -> None:
        self._erase_status()
        print(text, file=self._stream, flush=True)

    def _show_status(self, text: str) -> None:
        width = os.get_terminal_size(self._stream.fileno()).columns or 80
        print(_ERASE + text[: width - 1], end="", file=self._stream, flush=True)
        self._status_shown = True

    def _erase_status(self) -> None:
        if self._status_shown:
            self._status_shown = False
            print(_ERASE, end="", file=self._stream, flush=True)


def _modified(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{rest:02}" if hours else f"{minutes}:{rest:02}"


def model_folders(graph: Graph) -> dict[Path, int]:
    """Each with a number that changes when the folder is replaced."""
    paths = (path for parent in (graph.best, graph.exports) for path in sorted(parent.glob("*")))
    shown = (path for path in paths if path.is_dir() and not path.name.startswith("."))
    return {path: path.stat().st_ctime_ns for path in shown}


def closing_lines(graph: Graph, reported: bool, before: dict[Path, int], width: int) -> list[str]:
    """A run that did not reach the report names only the models that it wrote."""
    lines = []
    if reported and (tables := graph.report / "tables.md").exists():
        wrapper = textwrap.TextWrapper(width - 2, break_long_words=False, break_on_hyphens=False)
        for heading, advice in verdicts(tables.read_text("utf-8"))[: len(graph.study.tasks)]:
            lines += [heading, *(f"  {line}" for line in wrapper.wrap(advice)), ""]
    for path, changed in model_folders(graph).items():
        if reported or before.get(path) != changed:
            lines.append(f"Model:  {path}" if path.parent == graph.best else f"Export: {path}")
    if reported:
        lines.append(f"Report: {graph.report / 'report.html'}")
    return lines


def verdicts(tables: str) -> list[tuple[str, str]]:
    """The opening's headings, `## ANSWER: title`, each with its first paragraph, as plain text."""
    opening = []
    blocks = SyntaxTreeNode(MarkdownIt().enable("table").parse(tables)).children
    for heading, below in pairwise(blocks):
        if heading.tag == "h2":
            if ": " not in _plain(heading) or below.type != "paragraph":
                break
            opening.append((_plain(heading), _plain(below)))
    return opening


def _plain(block: SyntaxTreeNode) -> str:
    leaves = (node for node in block.walk() if not node.children)
    return "".join(" " if node.type == "softbreak" else node.content for node in leaves)


def _step_of(name: str, kind: str, stage: Stage | None, is_shard: bool) -> Step:
    if stage is None:
        return Step(name, kind, _STARTING)
    guess = _GUESSES[stage.kind.compute or ("one core" if stage.kind.workers else "")]
    record = None if is_shard else read_record(stage.record)
    recorded = record["seconds"] + _STARTING if record and "seconds" in record else None
    return Step(name, kind, guess + _STARTING, recorded)


def seconds_left(steps: list[Step], cores: int, now: float) -> float:
    """The longest chain of jobs, or all their work spread over the cores if that takes longer."""
    done = [step for step in steps if step.took is not None]
    pace = _pace([step for step in done if step.recorded])
    scale = _pace([step for step in done if not step.recorded])
    alike: dict[str, list[float]] = {}
    for step in steps:
        if seconds := step.took or step.recorded:
            alike.setdefault(step.kind, []).append(seconds)

    def left(step: Step) -> float:
        if step.took is not None:
            return 0
        whole = fmean(alike[step.kind]) if step.kind in alike else step.guess * scale
        if step.recorded:
            whole = step.recorded * pace
        spent = 0 if step.started is None else now - step.started
        return max(whole - spent, _OVERRUN * spent, step.at_least)

    ends: dict[Step, float] = {}

    def end(step: Step) -> float:
        if step not in ends:
            ends[step] = left(step) + max(map(end, step.after), default=0)
        return ends[step]

    work = sum(left(step) * step.threads for step in steps)
    return max([work / cores, *map(end, steps)])


def _pace(done: list[Step]) -> float:
    """Of the seconds that jobs took, to those that were expected."""
    expected = sum(step.recorded or step.guess for step in done)
    return (_PRIOR + sum(step.took or 0 for step in done)) / (_PRIOR + expected)


def roughly(seconds: float) -> str:
    minutes = seconds / 60
    if minutes < 1:
        return "under a minute"
    if minutes < 10:
        return f"about {round(minutes)} min"
    if minutes < 90:
        return f"about {5 * round(minutes / 5)} min"
    return f"about {round(minutes / 60)} h"
