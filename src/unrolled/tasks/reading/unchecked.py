"""What a task is given beside its checked labels: silver ones, its classes, texts out of scope."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from unrolled.data.copies import Copies
from unrolled.data.dataset import CLASSES, OUT_OF_SCOPE, SILVER, Dataset
from unrolled.data.detect import Head
from unrolled.data.examples import Classified, Example, class_of, labels_of
from unrolled.data.groups import unseen
from unrolled.data.readers.class_list import read_class_list, spelt_out
from unrolled.data.readers.label_names import merge_spellings
from unrolled.data.readers.text import read_passages, text_format
from unrolled.data.same_text import HeldOut
from unrolled.data.task_files import Splits, one_class_error, summed
from unrolled.data.tokenizer import unit_of, words
from unrolled.errors import InputError
from unrolled.settings.data import TaskSource, TextSource
from unrolled.tasks.kind import TaskKind

_REPLACED = "silver examples left out, since a checked example has their text or group"


def read_unchecked(
    kind: TaskKind, dataset: Dataset[TaskSource], checked: Sequence[Example], notes: Counter[str]
) -> Splits:
    """Those of the three that it has. ``checked`` are the examples of every split."""
    classes = _classes(dataset)
    if names := {one.label for one in classes}:
        merge_spellings(checked, notes, sorted(names))
        others = Counter(label for label in map(class_of, checked) if label not in names)
        notes.update(summed(others, "texts labelled {}, which the list of classes lacks"))
    silver = _silver(kind, dataset, checked, names, notes) if dataset.settings.silver else []
    if names:
        names.update(map(class_of, checked))
        others = Counter(label for label in map(class_of, silver) if label not in names)
        notes.update(summed(others, "silver texts left out for the unlisted class {}"))
        silver = [one for one in silver if class_of(one) in names]
    if silver:
        met = set(map(class_of, [*checked, *classes, *silver]))
        if len(met) == 1 and any(met):
            raise one_class_error(dataset.files(SILVER)[0], met)
    found: Splits = {CLASSES: classes, SILVER: silver, OUT_OF_SCOPE: _out_of_scope(kind, dataset)}
    return {name: examples for name, examples in found.items() if examples}


def _classes(dataset: Dataset[TaskSource]) -> list[Classified]:
    """A class's name is an example of it, and so is its description."""
    settings, examples = dataset.settings, []
    for path in dataset.files(CLASSES):
        for name, description in read_class_list(path, settings.encoding).items():
            is_code = not any(character.isalpha() for character in name)
            if is_code and not description:
                remedy = "After a tab, describe it in a few words."
                raise InputError(path, None, f"has the class '{name}', which is no word. {remedy}")
            texts = filter(None, ["" if is_code else spelt_out(name), description])
            examples += [Classified(words(one, unit_of(settings.language)), name) for one in texts]
    return examples


def _silver(
    kind: TaskKind,
    dataset: Dataset[TaskSource],
    checked: Sequence[Example],
    classes: set[str],
    notes: Counter[str],
) -> list[Example]:
    """None that a checked example has the text of, since any of those may be scored."""
    files, own = dataset.files(SILVER), Counter[str]()
    alone = dataset.having(train=[SILVER], dev=[], test=[], silver=[], format="auto")
    alone = replace(alone, named=dataset.named | {SILVER: files}, copies=Copies())
    read = list(chain(*kind.read_splits(alone, own).values()))
    known = {label for one in checked for label in labels_of(one)}
    merge_spellings(read, own, sorted(known | classes))
    if known and not classes:
        new = Counter(label for one in read for label in labels_of(one) if label not in known)
        own.update(summed(new, "uses of the label {}, which no checked example has"))
    notes.update({f"silver: {note}": count for note, count in own.items()})
    held = HeldOut(text for one in checked for text in kind.texts(one))
    kept = [one for one in unseen(read, checked) if kind.raw_words(one) not in held]
    notes[_REPLACED] = len(read) - len(kept)
    return kept


def _out_of_scope(kind: TaskKind, dataset: Dataset[TaskSource]) -> list[Example]:
    """Each line, paragraph or record is a text. Any labels beside them are not read."""
    shared = dataset.settings.model_dump(include={"source", "encoding", "language"})
    unit, examples = unit_of(dataset.settings.language), []
    for path in dataset.files(OUT_OF_SCOPE):
        rules = TextSource(**shared)
        lines = "\n".join(line.strip() for line in Head(path, rules.encoding).lines)
        if text_format(path, rules) == "text" and "\n\n" not in lines.strip():
            rules = TextSource(**shared, format="lines")  # a few would pass for one paragraph
        texts = (words(text, unit) for _, text in read_passages(path, rules)[1])
        if not (found := list(map(kind.example, filter(None, texts)))):
            raise InputError(path, None, "has no text. Write one on each line.")
        examples += found
    return examples
