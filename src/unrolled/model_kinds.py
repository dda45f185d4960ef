"""The kinds of model folder, and the check that comes before loading one."""

from os import PathLike
from pathlib import Path

from unrolled.errors import InputError
from unrolled.export_folder import ExportFolder, is_export
from unrolled.kinds import EMBEDDINGS, TASKS
from unrolled.storage import read_json
from unrolled.tasks.kind import task_kind

Location = str | PathLike[str]
LANGUAGE_MODELS = ("kneser_ney", "feed_forward", "recurrent")
_EXAMPLES = {
    TASKS: "best/STUDY/TASK",
    EMBEDDINGS: "results/STUDY/embeddings/NAME",
    LANGUAGE_MODELS: "results/STUDY/language_models/trained/NAME",
}


def kinds_answering(*keys: str) -> tuple[str, ...]:
    """The kinds of task whose answers to raw text have one of these keys."""
    return tuple(name for name in TASKS if set(keys) & set(task_kind(name).answer))


def model_kind(folder: Path, wanted: tuple[str, ...], exports: bool = False) -> str:
    """The kind of model in a folder, if it is a wanted one. With ``exports``, one will do."""
    path = folder / "model.json"
    kind = read_json(path).get("kind") if path.is_file() else None
    if is_export(folder):
        if not exports:
            problem = "is an export, which can only predict. Give the folder that it was made from."
            raise InputError(folder, None, problem)
        kind = ExportFolder(folder).rules["kind"]
    if kind not in wanted:
        holds = f"holds a {kind} model" if kind else "holds no model"
        which = f"{' or '.join(wanted)} " * (len(wanted) < 6)
        where = next(example for kinds, example in _EXAMPLES.items() if wanted[0] in kinds)
        raise InputError(
            folder, None, f"{holds}. Give the folder of a {which}model, such as {where}."
        )
    return str(kind)


def is_tfidf(folder: Path) -> bool:
    return bool(read_json(folder / "model.json").get("tfidf"))
