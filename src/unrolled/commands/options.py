"""What several commands share: arguments, output, and opening a task's model.

Every command imports what it needs when it runs, so that --help is quick.
"""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from unrolled.errors import UserError
from unrolled.saved.folders import is_export, model_kind

if TYPE_CHECKING:
    from unrolled.runtime.predictor import Predictor

Model = Annotated[Path, typer.Argument(help="The model's folder.")]
Lines = Annotated[Path, typer.Argument(help="A text a line; - is standard input.")]
LinesOrFolder = Annotated[
    Path, typer.Argument(help="A text a line, or a folder of such files; - is standard input.")
]
Each = Annotated[
    Path | None, typer.Option("--file", help="Take one from each line; - is standard input.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Encoding = Annotated[str, typer.Option(help="Of the input. A byte-order mark overrides it.")]
Format = Annotated[str | None, typer.Option("--format", help="Of the files, if not as detected.")]
Language = Annotated[str | None, typer.Option(help="A code such as de, for splitting raw text.")]
Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A key of a task's data, as in tag_column=3."),
]
Cores = Annotated[int, typer.Option(min=1, help="Use this many of the processor's cores.")]
TeacherShare = Annotated[
    float | None,
    typer.Option(min=0, max=1, help="Of the words, for an export's teacher. Left out, 0.2."),
]
Threshold = Annotated[
    float, typer.Option(min=0, max=1, help="Abstain where the confidence is below this.")
]


def data_options(changes: list[str] | None, **named: str | None) -> dict[str, object]:
    """Values are YAML, as in a parameter file."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    from unrolled.data.tokenizer import fault_of_language

    options: dict[str, object] = {key: value for key, value in named.items() if value}
    for change in changes or []:
        key, equals, value = change.partition("=")
        try:
            options[key.strip()] = YAML(typ="safe", pure=True).load(value)
        except YAMLError:
            equals = ""
        if not equals:
            raise UserError(f"--set {change}: write a key and a value, as in tag_column=3.")
    if fault := fault_of_language(str(options.get("language", "en"))):
        raise UserError(fault)
    return options


def print_json(row: Mapping[str, object]) -> None:
    print(json.dumps(row, ensure_ascii=False))


def print_row(row: Mapping[str, object], as_json: bool) -> None:
    """As text, the values with tabs between them. No value can hold a tab or a line break."""
    if as_json:
        print_json(row)
    else:
        print_cells(row.values())


def print_cells(cells: Iterable[object]) -> None:
    print("\t".join(" ".join(str(cell).split()) for cell in cells))


def print_scores(scores: Mapping[str, float], as_json: bool) -> None:
    if as_json:
        print_json({name: round(value, 4) for name, value in scores.items()})
    else:
        print("\n".join(f"{name}\t{value:.2f}" for name, value in scores.items()))


def warn(notes: Mapping[str, int]) -> None:
    for note, count in notes.items():
        say(f"warning: {note}: {count}")


def say(message: str) -> None:
    """Beside the output."""
    print(message, file=sys.stderr)


@contextmanager
def device_for(model: Path, cores: int) -> Iterator[str]:
    """An export needs no torch."""
    if is_export(model):
        yield "cpu"
        return
    from unrolled.settings.training import Compute
    from unrolled.training.device import claim_device

    with claim_device(Compute(threads=cores), 0) as device:
        yield str(device)


@contextmanager
def opened_model(
    model: Path, kinds: tuple[str, ...], cores: int, teacher_share: float | None = None
) -> Iterator["Predictor"]:
    from unrolled.api.tasks import load_predictor

    model_kind(model, kinds, exports=True)  # before torch is loaded
    with device_for(model, cores) as device:
        yield load_predictor(model, kinds, device, cores, teacher_share)
