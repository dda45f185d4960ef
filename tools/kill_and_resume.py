"""Kill a study at seeded random moments, and check that it ends as an undisturbed run did.

Run the study in params.yaml to its end and commit it. This then runs it again in a fresh clone,
under Snakemake or DVC as chance has it. Each moment is a random share of a random stage's time.
A kill counts only if it comes while that stage runs, and stops it or its runner.
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from ruamel.yaml import YAML

from unrolled.pipeline.graph import Graph
from unrolled.pipeline.records import Ledger
from unrolled.storage import digest, read_json, visible_files

RUNNERS = (["snakemake"], ["dvc", "repro"])
BLOWS = (  # to the runner with its jobs, or to the runner alone
    (os.killpg, signal.SIGKILL),
    (os.killpg, signal.SIGTERM),
    (os.killpg, signal.SIGINT),
    (os.kill, signal.SIGKILL),
)


Moment = tuple[str, float]  # a stage, and seconds after it starts or resumes


def moments(graph: Graph, count: int, chance: random.Random) -> list[Moment]:
    """Long stages are likelier to be drawn, and the last is spared."""
    stages = list(graph.stages.values())[:-1]
    seconds = {stage.name: read_json(stage.record)["seconds"] for stage in stages}
    drawn = chance.choices(list(seconds), [spent**0.5 for spent in seconds.values()], k=count)
    return [(name, chance.random() * seconds[name] / drawn.count(name)) for name in drawn]


def finished(graph: Graph, name: str) -> bool:
    return (graph.workplace(graph.stages[name]) / "record.json").exists()


def running(graph: Graph, name: str) -> bool:
    if not (lock := graph.workplace(graph.stages[name]) / "lock").parent.exists():
        return False
    try:
        with FileLock(lock, blocking=False):
            return False
    except Timeout:
        return True


def wait_for_one(
    graph: Graph, waiting: list[Moment], runner: subprocess.Popen[bytes], chance: random.Random
) -> Moment:
    """A moment whose stage has ended too soon moves to the first second of another stage."""
    begun: dict[str, float] = {}
    while runner.poll() is None:
        left = [name for name in list(graph.stages)[:-1] if not finished(graph, name)]
        for index, (name, seconds) in enumerate(waiting):
            if name in left and running(graph, name):
                if time.monotonic() >= begun.setdefault(name, time.monotonic()) + seconds:
                    return name, seconds
            elif left and name not in left:
                waiting[index] = (chance.choice(left), chance.random())
        time.sleep(0.1)
    ending = f"with status {runner.returncode} and {len(waiting)} kills to go"
    sys.exit(f"{runner.args!r} ended by itself, {ending}. See runners.log.")


def outcome(graph: Graph) -> dict[Path, str | None]:
    folders = (graph.prepared, graph.results, graph.best)
    files = [file for folder in folders for file in visible_files(folder)]
    return {file: digest(file) for file in [*files, graph.report / "results.csv"]}


def disturbed(waiting: list[Moment], chance: random.Random, checkpoints: float) -> Graph:
    parameters = YAML().load(path := Path("params.yaml"))
    parameters.setdefault("compute", {})["checkpoint_seconds"] = checkpoints
    YAML().dump(parameters, path)
    graph = Graph(path)
    with Path("runners.log").open("wb") as log:
        while waiting:
            command, (send, number) = chance.choice(RUNNERS), chance.choice(BLOWS)
            with subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True) as run:
                try:
                    name, seconds = wait_for_one(graph, waiting, run, chance)
                    with suppress(ProcessLookupError):
                        send(run.pid, number)
                except KeyboardInterrupt:
                    os.killpg(run.pid, signal.SIGKILL)
                    raise
            alone = send is os.kill  # the job is then meant to outlive its runner
            if run.returncode == -number if alone else not finished(graph, name):
                waiting.remove((name, seconds))
                whom = command[0] + " alone" * alone
                print(f"{number.name} to {whom}, {seconds:.1f} s into {name}", flush=True)
        subprocess.run(RUNNERS[0], stdout=log, stderr=log, check=True)
    return graph


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--checkpoint-seconds", type=float, default=3)
    parser.add_argument("--clone", type=Path, help="A new folder. It is left for you to look at.")
    options = parser.parse_args()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    graph, chance = Graph(Path("params.yaml")), random.Random(options.seed)
    if Ledger(graph).outdated():
        sys.exit("The study is not finished here. Run it first.")
    expected, waiting = outcome(graph), moments(graph, options.kills, chance)
    clone = options.clone or Path(tempfile.mkdtemp(prefix="unrolled-"))
    print(f"Killing it {len(waiting)} times in {clone}", flush=True)
    subprocess.run(["git", "clone", "--quiet", ".", clone], check=True)
    with chdir(clone):
        found = outcome(disturbed(waiting, chance, options.checkpoint_seconds))
    if differing := sorted({str(file) for file, _ in found.items() ^ expected.items()}):
        sys.exit("These differ:\n" + "\n".join(differing))
    print(f"All {len(found)} files of data, models and scores are the same, byte for byte.")


if __name__ == "__main__":
    main()
