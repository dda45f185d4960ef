"""The command that starts a project."""

import re
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from unrolled.commands import options
from unrolled.commands.options import Changes, Format, Language
from unrolled.errors import InputError, UserError

_LISTS = ("--text", "--train", "--dev", "--test")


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
    from unrolled.project import FILES, scaffold
    from unrolled.project.own_data import OwnData
    from unrolled.project.parameters import parameters
    from unrolled.tasks.kind import task_kind

    paths = {"text": text or [], "train": train or [], "dev": dev or [], "test": test or []}
    given = any(paths.values()) or bool(task or teacher)
    if minutes and not teacher:
        raise UserError("--minutes sizes a study with a teacher. Add --teacher auto.")
    if scaffold.is_project(folder) and not given:
        scaffold.write_workflow(folder)
        print(f"Renewed the workflow files in {folder}. Its parameters and results are untouched.")
        return
    inputs = [str(scaffold.INPUTS)] * (given and (folder / scaffold.INPUTS).exists())
    if taken := scaffold.taken(folder) + inputs:
        raise InputError(folder, None, f"already has {', '.join(taken)}. Name another folder.")
    data = options.data_options(changes, language=language, encoding=encoding, format=form)
    own = OwnData.read(paths, task, data)
    options.warn(+own.notes)
    if own.wider:
        options.say(f"warning: some of these labels overlap. To keep all, use --task {own.wider}.")
    plan = None
    if teacher:
        from unrolled.project.teaching import Plan

        plan = Plan.make(own, teacher, minutes or 20)
    name = re.sub(r"[^A-Za-z0-9_]+", "-", folder.resolve().name).strip("-_") or "study"
    task = task or (own.labels["train"].kind if own.labels else "")
    try:
        alone = not folder.exists() or not any(folder.iterdir())
        folder.mkdir(parents=True, exist_ok=True)
        if given:
            plan = plan.copy_into(folder) if plan else None
            content = parameters(name, task, own, own.copy_into(folder), data, plan)
        else:
            name, content = "starter", (FILES / "params.yaml").read_text(encoding="utf-8")
        (folder / "params.yaml").write_text(content, encoding="utf-8")
        scaffold.write_workflow(folder)
    except OSError as error:
        problem = f"cannot be written ({error.strerror}). Name another folder."
        raise InputError(folder, None, problem) from error
    advice = scaffold.start_versioning(folder, alone)
    read = [f"{own.words:,} words of text"] * bool(own.text)
    read += [f"{own.target_words:,} words to back-translate"] * bool(own.target_text)
    read += [f"{own.examples:,} training examples for {task}"] * bool(own.labels)
    about = " and ".join(read) or "the starter study"
    print(f"Wrote {folder / 'params.yaml'}, for {about}. {advice}".rstrip())
    if plan:
        print(plan.announcement())
    elif own.labels and task_kind(own.labels["train"].kind).teachable:
        print(
            "With few labels, --teacher auto usually gives a much better model. It downloads one."
        )
    print(f"\n  cd {shlex.quote(str(folder))}")
    if own.folds or plan:
        print(f"  snakemake model    # only the model, in best/{name}/{task}")
    print(f"  snakemake          # the whole study, and reports/{name}/report.html")
