"""A last look at whatever was read, so that a format that nobody foresaw fails loudly."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from unrolled.data import tokenizer
from unrolled.data.examples import E, Example, Sentence, labels_of
from unrolled.data.same_text import key_of
from unrolled.data.task_files import listed
from unrolled.errors import InputError
from unrolled.settings.data import TaskSource
from unrolled.tasks.kind import task_kind

_FEW = 50  # training examples
_STRUCTURED = re.compile(r"^[\[{].*[\]}]$|__label__|^[BIO](-\S+)?([ ,]+[BIO](-\S+)?)+$", re.DOTALL)
_AFFIX = re.compile(r"^[BIESLUM][-_](?=.)|(?<=.)[-_][BIESLUM]$")


def last_check(
    path: Path, name: str, examples: list[E], settings: TaskSource, training: bool = True
) -> Counter[str]:
    """The warnings. What is to be trained on must have more than one class."""
    kind, notes = task_kind(name), Counter[str]()
    labels = Counter(label for one in examples for label in labels_of(one))
    has_spans = bool(examples) and isinstance(examples[0], Sentence)
    if (
        training
        and kind.labelled
        and not has_spans
        and len(labels) == 1 < labels.total()
        and all(map(labels_of, examples))
    ):
        remedy = "Add examples of another class, or name the right column of labels."
        raise InputError(path, None, f"has only the class {listed(labels)}. {remedy}")
    if len(labels) > max(5, labels.total() / 2):
        notes[f"classes, nearly as many as their examples (such as {listed(labels)})"] = len(labels)
    odd = [x for x in labels if _STRUCTURED.search(x) or (has_spans and re.search(r"\|[BI]-", x))]
    odd += [x for x in labels if not kind.tokenized and re.match(r"[BI]-\w", x) and "O" in labels]
    notes[f"labels that look like tags, lists or JSON ({listed(odd)})"] = len(odd)
    stems = defaultdict(list)
    for label in labels if has_spans else ():
        stems[_AFFIX.sub("", label)].append(label)
    alike = [label for own in stems.values() if len(own) > 1 for label in own]
    notes[f"types of span that differ only by a tag's prefix ({listed(alike)})"] = len(alike)
    notes.update(kind.doubts(examples))
    if not kind.texts_recur:
        _repeats(examples, notes)
    if kind.tokenized:
        _splitting(examples, settings, notes)
    if training and len(examples) < _FEW:
        note = f"{kind.counted_as}, which are too few to say anything (label {_FEW} at least)"
        notes[note] = len(examples)
    return +notes


def _repeats(examples: Sequence[Example], notes: Counter[str]) -> None:
    versions, texts = defaultdict(set), dict[str, str]()
    for one in examples:
        text = texts.setdefault(key_of([one.text]), one.text)
        versions[text].add(str(labels_of(one)))
    notes["examples that repeat an earlier text"] = len(examples) - len(versions)
    mixed = [text for text, own in versions.items() if len(own) > 1]
    note = f"texts that occur with different labels, and are all kept ({listed(mixed, 1)})"
    notes[note] = len(mixed)


def _splitting(examples: Sequence[Example], settings: TaskSource, notes: Counter[str]) -> None:
    words = [word for example in examples for sentence in example.sentences for word in sentence]
    unit = tokenizer.unit_of(settings.language, getattr(settings, "tokenizing", ()))
    split = sum(n for word, n in Counter(words).items() if len(tokenizer.words(word, unit)) > 1)
    if split > len(words) / 10:
        notes["words that raw text would be split inside (tag text that is tokenized)"] = split
