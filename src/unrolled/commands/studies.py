"""Commands that look after a study's results, from the project's root."""

from pathlib import Path
from typing import Annotated

import typer

Parameters = Annotated[Path, typer.Argument(help="The study's parameter file.")]
DEFAULT = Path("params.yaml")
_REDO = """\
  Redo one by `UNROLLED_FORCE=STAGE snakemake`, or `UNROLLED_FORCE=STAGE dvc repro --force`.
  If the change does not affect them, `unrolled accept` ends this notice."""


def status(parameters: Parameters = DEFAULT) -> None:
    """Check the parameters, and list the stages that have to run, with what changed.

    unrolled status studies/ptb.yaml
    """
    from unrolled.pipeline.graph import Graph
    from unrolled.pipeline.records import Ledger
    from unrolled.project.scaffold import refuse_stale_dvc_file

    graph = Graph(parameters)
    ledger = Ledger(graph)
    outdated = ledger.outdated()
    current = (stage for name, stage in graph.stages.items() if name not in outdated)
    if other := [stage.name for stage in current if ledger.made_by_other_code(stage)]:
        print(f"Made by other code, and current all the same ({len(other)}): {', '.join(other)}.")
        print(_REDO)
    for name, reasons in outdated.items():
        print(f"{name}: {', '.join(ledger.explained(graph.stages[name], why) for why in reasons)}")
    print(
        f"{len(graph.stages) - len(outdated)} of {len(graph.stages)} stages are current.",
        flush=True,
    )
    if parameters.resolve() == DEFAULT.resolve():
        refuse_stale_dvc_file()


def handover(parameters: Parameters = DEFAULT) -> None:
    """Tell DVC about the stages that Snakemake ran. Only current stages are recorded.

    unrolled handover && dvc push
    """
    from unrolled.pipeline.graph import Graph
    from unrolled.pipeline.runners import hand_over

    print(f"Handed over {len(hand_over(Graph(parameters)))} current stages.")


def prune(
    keep: Annotated[float, typer.Option(min=0, help="Gigabytes of those read last.")] = 0,
) -> None:
    """Remove stored layers from results/.cache. They are computed again when needed.

    unrolled prune --keep 5
    """
    from unrolled.embeddings.layer_cache import LayerCache
    from unrolled.errors import UserError
    from unrolled.pipeline.graph import CACHE

    if not Path("Snakefile").exists():
        raise UserError("This folder has no Snakefile. Run it from the project's root.")
    freed, left = LayerCache(CACHE, keep).prune()
    print(f"Freed {freed / 1e9:.2f} GB. {CACHE} has {left / 1e9:.2f} GB of layers left.")


def accept(parameters: Parameters = DEFAULT) -> None:
    """Stop `status` from listing results as made by other code, and hand over.

    unrolled accept studies/ptb.yaml
    """
    from unrolled.pipeline.graph import Graph
    from unrolled.pipeline.records import accept_code
    from unrolled.pipeline.runners import hand_over

    graph = Graph(parameters)
    accepted = accept_code(graph)
    hand_over(graph)
    print(f"Accepted: {', '.join(accepted)}" if accepted else "No stage differs in its code alone.")
