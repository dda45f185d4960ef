"""The command that starts a project."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from unrolled.commands import options
from unrolled.commands.options import Changes, Format, Language
from unrolled.errors import UserError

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
    from unrolled.project import scaffold
    from unrolled.project.new_project import write_project
    from unrolled.project.own_data import OwnData

    paths = {"text": text or [], "train": train or [], "dev": dev or [], "test": test or []}
    given = any(paths.values()) or bool(task or teacher)
    if minutes and not teacher:
        raise UserError("--minutes sizes a study with a teacher. Add --teacher auto.")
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
