"""Settings for reading and preparing data."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from unrolled.settings.base import Name, Settings


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(f"'{name}' is not an encoding. Try utf-8, cp1252 or utf-16.") from None
    return name


Encoding = Annotated[str, AfterValidator(_known_encoding)]
Label = Annotated[str, BeforeValidator(lambda v: str(v) if type(v) is int else v)]
Patterns = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class Source(Settings):
    """Where data is and how to read it. What is left out comes from the catalog."""

    source: Name
    """A name under `datasets` or `files`."""
    train: Patterns = ["**/*"]
    """File names or globs inside the source. A dev or test file is never training data."""
    dev: Patterns = []
    """Likewise. With none, a part of the training data is held out."""
    test: Patterns = []
    """Likewise."""
    encoding: Encoding = "utf-8"
    """A byte-order mark overrides it."""
    language: str = "en"
    """The language code that picks the rules for splitting raw text into sentences and words."""


class TextSource(Source):
    format: Literal[
        "auto",
        "text",
        "lines",
        "tokenized",
        "jsonl",
        "table",
        "characters",
        "lm1b",
        "wikitext",
        "reuters",
    ] = "auto"
    """See docs/data.md. `auto` is detected for each file."""
    text_column: str | None = None
    """For `jsonl` and `table`, the name of the text. Left out, the usual names are tried."""

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, value: Any) -> Any:
        return {"source": value} if isinstance(value, str) else value


class CorpusSettings(Settings):
    text: Annotated[
        list[TextSource],
        BeforeValidator(lambda v: v if isinstance(v, list) else [v]),
        Field(min_length=1),
    ]
    """One source or a list of them."""
    workers: PositiveInt = 1
    """Processes that tokenize shards of the text side by side. The result is the same."""


class TaskSource(Source):
    folds: Annotated[int, Field(ge=2)] | None = None
    """Cross-validate over this many parts of the training data, or of `mpqa`'s ten folds."""


class ColumnData(TaskSource):
    word_column: PositiveInt | None = None
    """For `conll`, counted from 1. Detected if left out."""
    tag_column: PositiveInt | None = None
    """Likewise."""


class LabelledData(ColumnData):
    format: Literal["auto", "conll", "conllu", "jsonl"] = "auto"
    """See docs/data.md."""
    field: Literal["upos", "xpos"] = "upos"
    """For `conllu`: the universal tags, or the language's own."""


class TaggedData(ColumnData):
    format: Literal["auto", "conll", "conllu", "spans", "brat", "standoff", "mpqa", "opinions"] = (
        "auto"
    )
    """See docs/data.md."""
    text_column: str | None = None
    """For `spans`, the key of the text. Left out, the usual names are tried."""
    tag_names: list[str] = []
    """For `spans` whose tags are numbers: the tag that each number stands for, from 0."""
    layer: Literal["dse", "ese"] = "dse"
    """For `mpqa`: which expressions to tag."""
    fold: Annotated[int, Field(ge=0, le=9)] = 0
    """For `mpqa`: which of the ten standard folds, or with `folds` the first of them."""


class ParallelData(TaskSource):
    format: Literal["auto", "parallel", "table", "gettext"] = "auto"
    """Two line-aligned files; TSV, CSV, JSONL or xlsx; or .po and .mo catalogs."""
    languages: tuple[str, str] | None = None
    """Source and target, which fill in `{language}` in file names, or name a table's columns."""
    source_pieces: Annotated[int, Field(ge=300)] = 4000
    """The most subwords for the source, 256 of which are single bytes."""
    target_pieces: Annotated[int, Field(ge=300)] | None = None
    """The same for the target. Left out, both sides share one vocabulary and one table."""
    max_length: PositiveInt = 100
    """Training pairs with more subwords on a side are dropped and counted."""


class TableData(TaskSource):
    label_column: str | None = None
    """Its name in the header, or its JSON key. Left out, the usual names are tried."""
    relabel: dict[Label, Label | None] = {}
    """New names for labels. `null` drops the examples that have one."""


class ClassifiedData(TableData):
    format: Literal["auto", "table", "trees"] = "auto"
    """CSV, TSV, JSON or xlsx; or bracketed trees with a label on each phrase."""
    text_column: str | None = None
    """Likewise."""


class InferenceData(TableData):
    format: Literal["auto", "table"] = "auto"
    """CSV, TSV, JSON or xlsx, which covers SICK and SNLI."""
    premise_column: str | None = None
    """Likewise."""
    hypothesis_column: str | None = None
    """Likewise."""


class QuestionData(TaskSource):
    format: Literal["auto", "squad"] = "auto"
    """SQuAD 1.1's JSON."""


class RoleData(TaskSource):
    format: Literal["auto", "conll2012", "propbank"] = "auto"
    """See docs/data.md."""


class CoreferenceData(TaskSource):
    format: Literal["auto", "conll2012"] = "auto"
    """See docs/data.md."""


TASK_DATA: dict[str, type[TaskSource]] = {
    "tagging": TaggedData,
    "labelling": LabelledData,
    "translation": ParallelData,
    "classification": ClassifiedData,
    "entailment": InferenceData,
    "answering": QuestionData,
    "roles": RoleData,
    "coreference": CoreferenceData,
}
