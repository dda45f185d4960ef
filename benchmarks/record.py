"""Run a benchmark, and keep what it prints in benchmarks/results/NAME.txt, which git tracks.

    python benchmarks/record.py [--note TEXT] NAME [ARGUMENT...]

The file starts with the command, the commit, the date and the processor. Give the benchmark
relative paths, since the command is kept as it was typed. A benchmark that fails changes no file.
"""

import argparse
import os
import platform
import shlex
import subprocess
import sys
from datetime import date
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


def commit() -> str:
    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], cwd=FOLDER.parent, text=True).strip()

    edited = git("diff", "--name-only", "HEAD", "--", "src", "studies", "benchmarks/*.py")
    return git("rev-parse", "--short", "HEAD") + (", with uncommitted edits" if edited else "")


def processor() -> str:
    """Its name, and the instructions that decide how fast bfloat16 and int8 are."""
    if not (path := Path("/proc/cpuinfo")).exists():
        return platform.processor()
    pairs = (line.partition(":") for line in path.read_text().splitlines())
    fields = {key.strip(): value.strip() for key, _, value in pairs}
    flags = fields.get("flags", "").split()
    fast = [flag for flag in ("avx2", "avx512_vnni", "avx512_bf16", "amx_tile") if flag in flags]
    return ", ".join([fields.get("model name", platform.machine()), *fast])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--note", help="What else a reader must know, such as a shared machine.")
    parser.add_argument("--commit", help="For a script that prints figures stored by that commit.")
    parser.add_argument("name")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    given = parser.parse_args()
    command = [os.path.relpath(FOLDER / f"{given.name}.py"), *given.arguments]
    stamp = {
        "command": shlex.join(["python", *command]),
        "commit": given.commit or commit(),
        "date": date.today().isoformat(),
        "processor": processor(),
        "note": given.note,
    }
    finished = subprocess.run([sys.executable, *command], stdout=subprocess.PIPE, text=True)
    print(finished.stdout, end="")
    if finished.returncode:
        sys.exit(finished.returncode)
    header = "".join(f"# {key}: {value}\n" for key, value in stamp.items() if value)
    (FOLDER / "results").mkdir(exist_ok=True)
    (FOLDER / "results" / f"{given.name}.txt").write_text(f"{header}\n{finished.stdout}", "utf-8")


if __name__ == "__main__":
    main()
