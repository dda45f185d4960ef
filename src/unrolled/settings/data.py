"""Settings for reading and preparing data."""

import codecs
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from unrolled.settings.base import Name, Settings


def _known_encoding(name: str) -> str:
    try:
        codecs.lookup(name)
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


class TextSource(Source):
    format: Literal["text", "tokenized", "characters", "lm1b", "wikitext", "reuters"] = "text"
    """See docs/data.md."""
    language: str = "en"
    """The language code that picks the rules for splitting sentences."""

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


class TaskSource(Source):
    folds: Annotated[int, Field(ge=2)] | None = None
    """Cross-validate over this many parts of the training data, or of `mpqa`'s ten folds."""


class ColumnData(TaskSource):
    word_column: PositiveInt | None = None
    """For `conll`, counted from 1. Detected if left out."""
    tag_column: PositiveInt | None = None
    """Likewise."""


class LabelledData(ColumnData):
    format: Literal["conll", "conllu"] = "conll"
    """See docs/data.md."""
    field: Literal["upos", "xpos"] = "upos"
    """For `conllu`: the universal tags, or the language's own."""


class TaggedData(ColumnData):
    format: Literal["conll", "standoff", "mpqa", "opinions"] = "conll"
    """See docs/data.md."""
    layer: Literal["dse", "ese"] = "dse"
    """For `mpqa`: which expressions to tag."""
    fold: Annotated[int, Field(ge=0, le=9)] = 0
    """For `mpqa`: which of the ten standard folds, or with `folds` the first of them."""


class ParallelData(TaskSource):
    format: Literal["parallel", "gettext"] = "parallel"
    """Two line-aligned files, or .po and .mo catalogs."""
    languages: tuple[str, str] | None = None
    """Source and target, which fill in `{language}` in the file names."""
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
    format: Literal["table", "trees"] = "table"
    """CSV, TSV or JSONL; or bracketed trees with a label on each phrase."""
    text_column: str | None = None
    """Likewise."""


class InferenceData(TableData):
    format: Literal["table"] = "table"
    """CSV, TSV or JSONL, which covers SICK and SNLI."""
    premise_column: str | None = None
    """Likewise."""
    hypothesis_column: str | None = None
    """Likewise."""


class QuestionData(TaskSource):
    format: Literal["squad"] = "squad"
    """SQuAD 1.1's JSON."""


class RoleData(TaskSource):
    format: Literal["conll2012", "propbank"] = "conll2012"
    """See docs/data.md."""


class CoreferenceData(TaskSource):
    format: Literal["conll2012"] = "conll2012"
    """See docs/data.md."""
