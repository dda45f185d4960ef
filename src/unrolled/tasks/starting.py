"""The settings that `unrolled init` writes for a task. A kind begins with these and varies them."""

from dataclasses import dataclass, field
from typing import NamedTuple

Keys = dict[str, object]  # as they stand in a parameter file, in this order
PLENTY = 100_000  # words with labels


class LabelCounts(NamedTuple):
    """What `init` found in the training examples."""

    task: str  # as the user called it
    words: int
    has_documents: bool
    widest: int  # span, in words, but for one in 500


@dataclass
class NetworkKeys:
    model: Keys
    training: Keys


@dataclass
class StartingSettings:
    network: NetworkKeys
    teacher: NetworkKeys  # what the head on a transformer changes in it
    student: NetworkKeys  # likewise
    vector_weight: float = 0  # of the student
    data: Keys = field(default_factory=dict)
    metric: str = ""  # if not the default
    metric_reason: str = ""


def for_texts() -> StartingSettings:
    """Of a kind that answers for a whole text."""
    head: Keys = {"word_size": 0, "characters": None, "layers": 0, "pooling": "mean"}
    model: Keys = {"hidden": "auto", "dropout": 0.1, "word_dropout": 0.4}
    model |= {"characters": None, "pooling": "mean"}
    student = NetworkKeys(model, {"epochs": "auto", "learning_rate": 0.005, "optimizer": "muon"})
    return StartingSettings(_network({}), NetworkKeys(head, {"learning_rate": 0.003}), student, 8)


def for_words(
    labels: LabelCounts, model: Keys | None = None, student: Keys | None = None
) -> StartingSettings:
    """Of a kind that marks words, with more keys for its ``model`` and its ``student``'s."""
    head: Keys = {"word_size": 0, "characters": None}
    if labels.words < PLENTY:
        teacher = NetworkKeys(head | {"dropout": 0.5, "shortcut": True}, {"learning_rate": 0.002})
    else:
        teacher = NetworkKeys(head | {"shortcut": True}, {"learning_rate": 0.003})
    student = {"hidden": "auto", **(student or {}), "dropout": 0.3, "word_dropout": 0.6}
    taught = NetworkKeys(student, {"epochs": "auto", "learning_rate": 0.005})
    return StartingSettings(_network(model or {}), teacher, taught)


def _network(model: Keys) -> NetworkKeys:
    return NetworkKeys(
        {"hidden": "auto", "dropout": 0.3, **model, "word_dropout": 0.2},
        {"epochs": "auto", "batch_tokens": "auto", "learning_rate": 0.006},
    )
