"""What the wheel of an export offers: ``load()``, and ``python -m NAME``."""

import argparse
import io
import json
import sys
from pathlib import Path

from unrolled.commands.answering import answers
from unrolled.errors import UserError
from unrolled.runtime.exported import Exported
from unrolled.runtime.methods import Classifying, ClassifyingSome, Tagging

_MODEL = Path(__file__).parent.parent / "model"


def load(*, cores: int = 1) -> Tagging | Classifying | ClassifyingSome:
    model = Exported(_MODEL, cores)
    if model.chooses_some:
        return ClassifyingSome(model.kind, model)
    return (Tagging if model.decoder.by_word else Classifying)(model.kind, model)


def main() -> None:
    parser = argparse.ArgumentParser(
        f"python -m {__name__.partition('.')[0]}",
        description="Read a text from each line, and print one JSON object for each.",
    )
    parser.add_argument("file", type=Path, nargs="?", default="-", help="- is standard input")
    parser.add_argument("--jsonl", action="store_true", help="lines are objects with a `text`")
    parser.add_argument("--encoding", default="utf-8")
    parser.add_argument("--threshold", type=float, default=0, help="abstain below this confidence")
    parser.add_argument("--cores", type=int, default=1)
    given = parser.parse_args()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        model = Exported(_MODEL, given.cores)
        for _, found in answers(model, given.file, given.encoding, given.jsonl, given.threshold):
            print(json.dumps(found, ensure_ascii=False))
    except UserError as error:
        sys.exit(f"error: {error}")
    except BrokenPipeError:  # whatever reads the output has had enough
        sys.stderr.close()
