"""The tables of everything that can be added: a line each. See docs/extending.md.

What a line names is imported at its first use, so that a command pays only for what it needs.
"""

from importlib import import_module
from typing import Any

TASKS = (  # folders of tasks/. Where several kinds recognise a file, the first has it.
    "tagging",
    "labelling",
    "translation",
    "classification",
    "entailment",
    "answering",
    "roles",
    "coreference",
    "spans",
    "multilabel",
)
# A kind of task (or `text`, for raw text), a value of its `format`, and that Format's place.
# A file is in the last of its kind's formats whose test it passes, or else in the first.
FORMATS = (
    ("text", "text", "data.readers.text.TEXT"),
    ("text", "lines", "data.readers.text.LINES"),
    ("text", "tokenized", "data.readers.text.TOKENIZED"),
    ("text", "jsonl", "data.readers.text.JSONL"),
    ("text", "table", "data.readers.text.TABLE"),
    ("text", "characters", "data.readers.text.CHARACTERS"),
    ("text", "lm1b", "data.readers.text.LM1B"),
    ("text", "wikitext", "data.readers.text.WIKITEXT"),
    ("text", "reuters", "data.readers.text.REUTERS"),
    ("tagging", "conll", "tasks.tagging.reading.CONLL"),
    ("tagging", "conllu", "tasks.tagging.reading.CONLLU"),
    ("tagging", "spans", "tasks.tagging.reading.SPANS_IN_TABLE"),
    ("tagging", "aligned", "tasks.tagging.reading.ALIGNED"),
    ("tagging", "inline", "tasks.tagging.reading.INLINE"),
    ("tagging", "pubtator", "tasks.tagging.standoff.PUBTATOR"),
    ("tagging", "webanno", "tasks.tagging.webanno.WEBANNO"),
    ("tagging", "standoff", "tasks.tagging.standoff.STANDOFF"),
    ("tagging", "brat", "tasks.tagging.standoff.BRAT"),
    ("tagging", "spans", "tasks.tagging.reading.SPANS_IN_JSON"),
    ("tagging", "opinions", "tasks.tagging.opinions.OPINIONS"),
    ("tagging", "mpqa", "tasks.tagging.opinions.MPQA"),
    ("labelling", "conll", "tasks.labelling.spec.CONLL"),
    ("labelling", "conllu", "tasks.labelling.spec.CONLLU"),
    ("labelling", "jsonl", "tasks.labelling.spec.JSONL"),
    ("translation", "parallel", "tasks.translation.parallel.PARALLEL"),
    ("translation", "table", "tasks.translation.parallel.TABLE"),
    ("translation", "gettext", "tasks.translation.parallel.GETTEXT"),
    ("translation", "tmx", "tasks.translation.parallel.TMX"),
    ("classification", "table", "tasks.classification.reading.TABLE"),
    ("classification", "trees", "tasks.classification.reading.TREES"),
    ("classification", "fasttext", "tasks.classification.reading.FASTTEXT"),
    ("classification", "aligned", "tasks.classification.reading.ALIGNED"),
    ("classification", "folders", "tasks.classification.reading.FOLDERS"),
    ("entailment", "table", "tasks.entailment.spec.TABLE"),
    ("answering", "squad", "tasks.answering.squad.SQUAD"),
    ("roles", "conll2012", "tasks.roles.columns.CONLL2012"),
    ("roles", "propbank", "tasks.roles.columns.PROPBANK"),
    ("coreference", "conll2012", "tasks.coreference.columns.CONLL2012"),
    ("multilabel", "table", "tasks.multilabel.reading.TABLE"),
    ("multilabel", "fasttext", "tasks.multilabel.reading.FASTTEXT"),
)
EMBEDDINGS = (  # folders of embeddings/
    "word2vec",
    "bilm",
    "transformer",
    "pieces",
    "stack",
)
FEATURES = (  # modules that declare stages, in the order of the report
    "tasks.reading.stages",
    *(f"embeddings.{name}.spec" for name in EMBEDDINGS),
    "tasks.transfer.stages",
    "tasks.stages",
    "teaching.stages",
    "annotating.stages",
    "language.stages",
    "probes.stages",
    "tasks.translation.stages",
    "gradients.stages",
    "reporting.stages",  # after all results, which it reads
    "export.stages",
)


def imported(name: str) -> Any:
    """What a name such as ``data.fetch:copy_files`` stands for."""
    module, _, member = name.partition(":")
    return getattr(import_module(f"unrolled.{module}"), member)
