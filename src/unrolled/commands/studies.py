"""Commands that look after a study's results, from the project's root."""

from pathlib import Path
from typing import Annotated

import typer

Parameters = Annotated[Path, typer.Argument(help="The study's parameter file.")]
DEFAULT = Path("params.yaml")


def status(parameters: Parameters = DEFAULT) -> None:
    """Check the parameters, and list the stages that have to run, with what changed.

    unrolled status studies/ptb.yaml
    """
    from unrolled.pipeline.graph import Graph
    from unrolled.pipeline.records import Ledger

    graph = Graph(parameters)
    outdated = Ledger(graph).outdated()
    for name, reasons in outdated.items():
        print(f"{name}: {', '.join(reasons)}")
    print(f"{len(graph.stages) - len(outdated)} of {len(graph.stages)} stages are current.")


def handover(parameters: Parameters = DEFAULT) -> None:
    """Tell DVC about the stages that Snakemake ran. Only current stages are recorded.

    unrolled handover && dvc push
    """
    from unrolled.pipeline.graph import Graph
    from unrolled.pipeline.handover import hand_over

    print(f"Handed over {len(hand_over(Graph(parameters)))} current stages.")


def accept(parameters: Parameters = DEFAULT) -> None:
    """Keep existing results after a code change that you know does not affect them.

    unrolled accept studies/ptb.yaml
    """
    from unrolled.pipeline.graph import Graph
    from unrolled.pipeline.handover import accept_code, hand_over

    graph = Graph(parameters)
    accepted = accept_code(graph)
    hand_over(graph)
    print(f"Accepted: {', '.join(accepted)}" if accepted else "No stage differs in its code alone.")
