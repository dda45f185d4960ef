"""What `auto` stands for: sizes and schedules that suit the amount of data."""

from typing import NamedTuple

from unrolled.settings.base import AUTO, between
from unrolled.settings.tasks import Task
from unrolled.tasks.kind import task_kind
from unrolled.tasks.starting import PLENTY

SILVER_WORDS = 200_000  # that a model is trained on in all, before its checked labels
_HEADS = 4  # of a teacher. They share its layers, which are most of its cost.
_ENOUGH_DEV, _LOOKS = 200, 5  # examples, and how often they are then scored


class Sizes(NamedTuple):
    hidden: int
    epochs: int
    batch_tokens: int
    heads: int = 1


def of_network(kind: str, words: int) -> Sizes:
    """Taggers and classifiers are quick, and on few labels gain from more and smaller steps."""
    passes, most, batches = (2500, 30, 40) if task_kind(kind).teachable else (2000, 15, 15)
    epochs = between(3, passes / words**0.5, most)
    return Sizes(64 if words < PLENTY else 128, epochs, between(64, words / batches, 1024))


def of_teacher(kind: str, words: int) -> Sizes:
    """Of the head on a transformer."""
    if not task_kind(kind).tokenized:
        return of_network(kind, words)._replace(epochs=between(5, 3000 / words**0.5, 40))
    heads = _HEADS if task_kind(kind).teachable else 1
    if words < PLENTY:
        return Sizes(64, between(5, 2000 / words**0.5, 50), between(64, words / 8, 256), heads)
    return Sizes(128, 3, 512, heads)


def of_student(words: int) -> Sizes:
    """``words`` are those that its teachers labelled."""
    return Sizes(128, between(3, 5000 / words**0.57, 20), between(128, words / 100, 768))


def sized(settings: Task, sizes: Sizes, dev: int) -> Task:
    """With few ``dev`` examples the last weights are kept, since a choice would be chance."""
    model, training = dict[str, float](), dict[str, float]()
    if settings.model.hidden == AUTO:
        model["hidden"] = sizes.hidden
    if getattr(settings.model, "heads", None) == AUTO:
        model["heads"] = sizes.heads
    if settings.training.batch_tokens == AUTO:
        training["batch_tokens"] = sizes.batch_tokens
    if settings.training.epochs == AUTO:
        training["epochs"] = sizes.epochs
        if dev and "evaluations_per_epoch" not in settings.training.model_fields_set:
            looks = min(sizes.epochs, _LOOKS) if dev >= _ENOUGH_DEV else 1
            training["evaluations_per_epoch"] = looks / sizes.epochs
    change = {"model": model, "training": training}
    return settings.changed(change) if model or training else settings
