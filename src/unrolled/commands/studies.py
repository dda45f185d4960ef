"""Commands that start a project, and that look after a study's results from the project's root."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from unrolled.commands import options
from unrolled.commands.options import Changes, Format, Language
from unrolled.errors import UserError

_LISTS = ("--text", "--train", "--dev", "--test", "--silver", "--out-of-scope")
Parameters = Annotated[Path, typer.Argument(help="The study's parameter file.")]
DEFAULT = Path("params.yaml")
_REDO = """\
  Redo one by `UNROLLED_FORCE=STAGE snakemake`, or `UNROLLED_FORCE=STAGE dvc repro --force`.
  If the change does not affect them, `unrolled accept` ends this notice."""


class Init(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """After the folder, an option for files takes all that follow it, as a glob leaves them."""
        spelt, option = args[:1], ""
        for word in args[1:]:
            if word.startswith("-"):
                option = word if word in _LISTS and not args[0].startswith("-") else ""
            elif option and spelt[-1] != option:
                spelt.append(option)
            spelt.append(word)
        return super().parse_args(ctx, spelt)


def init(
    folder: Annotated[Path, typer.Argument(help="The project's folder.")],
    text: Annotated[
        list[Path] | None, typer.Option(help="Unlabelled text: files, folders or globs.")
    ] = None,
    task: Annotated[
        str | None, typer.Option(help="Such as ner, pos, classification or translation.")
    ] = None,
    train: Annotated[
        list[Path] | None, typer.Option(help="Labelled files, or a source and a target text.")
    ] = None,
    dev: Annotated[list[Path] | None, typer.Option(help="By default a tenth of train.")] = None,
    test: Annotated[list[Path] | None, typer.Option(help="Likewise.")] = None,
    classes: Annotated[
        Path | None,
        typer.Option(help="A class on each line, and after a tab its description if it has one."),
    ] = None,
    silver: Annotated[
        list[Path] | None, typer.Option(help="Labelled files that no person checked.")
    ] = None,
    out_of_scope: Annotated[
        list[Path] | None, typer.Option(help="For a classifier: texts that it should reject.")
    ] = None,
    language: Language = None,
    encoding: Annotated[str | None, typer.Option(help="Of the files, if not UTF-8.")] = None,
    form: Format = None,
    changes: Changes = None,
    teacher: Annotated[
        str | None,
        typer.Option(help="A transformer to learn from: auto, a name on the hub, or a folder."),
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(min=1, help="That a study with a teacher may take: 20.")
    ] = None,
) -> None:
    """Write a project for your own files, or with none for the starter study.

    In an existing project, it renews the workflow files after an upgrade.

    unrolled init mine --text notes/ --task ner --train labels.conll
    """
    from unrolled.data.dataset import CLASSES, OUT_OF_SCOPE, SILVER
    from unrolled.project import scaffold
    from unrolled.project.new_project import write_project
    from unrolled.project.own_data import OwnData

    paths = {"text": text or [], "train": train or [], "dev": dev or [], "test": test or []}
    paths |= {SILVER: silver or [], CLASSES: [classes] if classes else []}
    paths[OUT_OF_SCOPE] = out_of_scope or []
    given = any(paths.values()) or bool(task or teacher)
    if minutes and not teacher:
        raise UserError("--minutes sizes a study with a teacher. Add --teacher auto.")
    if classes and not (train or silver or (text and teacher)):
        raise UserError("Names alone take raw text and a teacher. Add --text and --teacher auto.")
    if scaffold.is_project(folder) and not given:
        scaffold.write_workflow(folder)
        print(f"Renewed the workflow files in {folder}. Its parameters and results are untouched.")
        return
    scaffold.refuse_taken(folder, has_inputs=given)
    keys = options.data_options(changes, language=language, encoding=encoding, format=form)
    data = OwnData.read(paths, task, keys)
    options.warn(+data.notes)
    if data.wider:
        options.say(f"warning: some of these labels overlap. To keep all, use --task {data.wider}.")
    plan = None
    if teacher:
        from unrolled.project.teaching import Plan

        plan = Plan.make(data, teacher, minutes or 20)
    print(write_project(folder, data, plan))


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
    count = len(graph.stages)
    print(f"{count - len(outdated)} of {count} stages are current.", flush=True)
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
