"""The ``unrolled`` command."""

import gc
import io
import sys
from collections.abc import Callable

import typer

from unrolled.commands import annotating, data, embeddings, language, studies, tasks
from unrolled.commands.tag import tag
from unrolled.errors import plain_message

app = typer.Typer(
    help="Start a study on your own data, look after its results, and use its models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_PANELS: dict[str, list[Callable[..., None]]] = {
    "Data and studies": [
        data.inspect,
        data.score,
        studies.status,
        studies.handover,
        studies.accept,
        studies.prune,
    ],
    "Tasks' models": [
        tag,
        tasks.classify,
        tasks.translate,
        tasks.predict,
        tasks.evaluate,
        tasks.export,
    ],
    "Labelling": [annotating.suggest, annotating.audit],
    "Embeddings": [
        *(embeddings.embed, embeddings.neighbours, embeddings.analogy, embeddings.fill),
        *(embeddings.import_elmo, embeddings.export_elmo),
    ],
    "Language models": [language.generate, language.perplexity, language.export_arpa],
}
app.command(cls=studies.Init, rich_help_panel=next(iter(_PANELS)))(studies.init)
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)


def main() -> None:
    gc.set_threshold(100_000)  # a large file's examples are millions of objects to walk
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app()
    except Exception as error:
        if message := plain_message(error):
            sys.exit(f"error: {message}")
        raise
