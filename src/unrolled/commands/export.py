"""The command that exports a model."""

from pathlib import Path
from typing import Annotated

import typer

from unrolled.commands.options import Model


def export(
    model: Model,
    out: Annotated[Path, typer.Argument(help="A new folder, or an earlier export.")],
    int8: Annotated[bool, typer.Option("--int8", help="Smaller, and about twice as fast.")] = False,
    wheel: Annotated[
        str | None, typer.Option(metavar="NAME", help="Also build a package for pip.")
    ] = None,
    dev: Annotated[
        list[Path] | None,
        typer.Option(help="A labelled file to check on, in place of its dev set."),
    ] = None,
) -> None:
    """Write a tagger or a classifier as ONNX, which runs without torch.

    unrolled export best/starter/ner ner-onnx --int8 --wheel my_ner
    """
    from unrolled.export.settings import Export
    from unrolled.export.write import export_model

    said = export_model(model, out, Export(int8=int8, wheel=wheel), dev or [])
    print(f"Wrote {out}.", *said, sep="\n")
