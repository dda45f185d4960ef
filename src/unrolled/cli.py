"""The ``unrolled`` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from unrolled.commands import embeddings, language, tasks, translation
from unrolled.errors import UserError
from unrolled.pipeline.graph import Graph
from unrolled.pipeline.handover import accept_code, hand_over
from unrolled.pipeline.records import Ledger

app = typer.Typer(
    help="Look after a study's results from the project's root, and use its models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
Parameters = Annotated[Path, typer.Argument(help="The study's parameter file.")]
DEFAULT = Path("params.yaml")


@app.command()
def status(parameters: Parameters = DEFAULT) -> None:
    """Check the parameters, and list the stages that have to run, with what changed."""
    graph = Graph(parameters)
    outdated = Ledger(graph).outdated()
    for name, reasons in outdated.items():
        print(f"{name}: {', '.join(reasons)}")
    print(f"{len(graph.stages) - len(outdated)} of {len(graph.stages)} stages are current.")


@app.command()
def handover(parameters: Parameters = DEFAULT) -> None:
    """Tell DVC about the stages that Snakemake ran. Only current stages are recorded."""
    print(f"Handed over {len(hand_over(Graph(parameters)))} current stages.")


@app.command()
def accept(parameters: Parameters = DEFAULT) -> None:
    """Keep existing results after a code change that you know does not affect them."""
    graph = Graph(parameters)
    accepted = accept_code(graph)
    hand_over(graph)
    print(f"Accepted: {', '.join(accepted)}" if accepted else "No stage differs in its code alone.")


for command in (
    *(embeddings.embed, embeddings.import_elmo, embeddings.export_elmo),
    *(language.generate, language.perplexity, language.fill, language.export_arpa),
    *(tasks.predict, translation.translate),
):
    app.command()(command)


def main() -> None:
    try:
        app()
    except UserError as error:
        sys.exit(f"error: {error}")
