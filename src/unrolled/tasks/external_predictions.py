"""The stage that scores another tool's predictions as one of a task's systems."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate, cycle
from pathlib import Path

from unrolled.data.dataset import SPLITS, open_dataset
from unrolled.data.examples import Example, Sentence, has_one_label, labels_of
from unrolled.data.readers.label_names import merge_spellings
from unrolled.data.tags import WordSpan, in_order
from unrolled.data.tokenizer import SPACE
from unrolled.declaration import Job
from unrolled.errors import InputError
from unrolled.settings.data import Source
from unrolled.tasks.evaluation import Scoresheet
from unrolled.tasks.kind import TaskKind, task_kind
from unrolled.tasks.reading.loose_files import LooseFiles, Options
from unrolled.tasks.task_data import TaskData

_Prediction = str | list[str] | list[WordSpan]  # a class, labels of a text or its words, or spans
_QUOTES = re.compile("``|''|[\"'`‘’“”]")


def score_predictions(
    job: Job,
    data_folder: Path,
    raw: Path,
    task: str,
    system: str,
    metric: str,
    source: str,
    files: list[str],
    options: Options,
) -> None:
    """``options`` are keys of the task's `data`, by which the files are read."""
    sheet, folds = Scoresheet(job.output, task, metric, None), TaskData(data_folder).folds()
    kind = task_kind(name := folds[0].about["kind"])
    ours = [one for data in folds for split in SPLITS for one in data.examples(split)]
    with open_dataset(raw, Source(source=source, train=files)) as dataset:
        paths = dataset.files("train")
        given = LooseFiles.at(paths, name, options).examples()
        merge_spellings(given, Counter(), sorted(_label_set(kind, ours)))
        for data in folds:
            sheet.add(data, system, {"test": _aligned(kind, given, data, paths[0])})
    sheet.results.details["outside"] = True
    sheet.results.notes.append(
        f"{system} is another tool's predictions, taken as they are: its noise of training is not "
        "counted, and nothing checks that it kept clear of test."
    )
    if foreign := sorted(_label_set(kind, given) - _label_set(kind, ours)):
        sheet.results.notes.append(
            f"{system} has labels that the task lacks, such as "
            f"{', '.join(map(repr, foreign[:5]))}. They count as errors: map them with `relabel`."
        )
    if all(score.value == 100 for score in sheet.results.scores):
        sheet.results.notes.append(f"{system} makes no error. Check that its file is not gold.")
    sheet.save()


def _label_set(kind: TaskKind, examples: Sequence[Example]) -> set[str]:
    return {mark.label for one in examples for mark in kind.marks(one, []).gold}


def _aligned(
    kind: TaskKind, given: Sequence[Example], data: TaskData, path: Path
) -> list[_Prediction | None]:
    """By the texts' characters, so their order and their splitting into words do not matter."""
    test = data.examples("test")
    found = _marks(kind, given, test) if kind.tokenized else _labels(given, test)
    if missing := [one for one, answer in zip(test, found, strict=True) if answer is None]:
        problem = f"has no prediction for {len(missing):,} of the {len(test):,} test examples"
        remedy = f"Add them: they are in {data.folder / 'test.jsonl'}."
        raise InputError(path, None, f"{problem}, such as {missing[0].text[:80]!r}. {remedy}")
    return found


def _squeezed(words: list[str]) -> str:
    """Without spaces, and with one kind of quote, since tokenizers rewrite them."""
    return "".join(part for word in words for part in _QUOTES.sub("'", word.lstrip(SPACE)).split())


def _labels(given: Sequence[Example], test: Sequence[Example]) -> list[_Prediction | None]:
    """Equal texts get their predictions in turn."""
    labels = defaultdict[tuple[str, ...], list[_Prediction]](list)
    for one in given:
        label = one.label if has_one_label(one) else list(labels_of(one))
        labels[tuple(map(_squeezed, one.sentences))].append(label)
    turns = {key: cycle(predictions) for key, predictions in labels.items()}
    return [next(turns.get(tuple(map(_squeezed, one.sentences)), iter([None]))) for one in test]


def _marks(
    kind: TaskKind, given: Sequence[Example], test: Sequence[Example]
) -> list[_Prediction | None]:
    """A mark that ends inside one of our words takes in the whole word."""
    text, marks, whole = "", [], dict[str, int]()
    for one in given:
        edges = _edges(one.sentences[0], len(text))
        spans = kind.marks(one.learnable() if isinstance(one, Sentence) else one, []).gold
        marks += sorted(WordSpan(edges[start], edges[end], label) for start, end, label in spans)
        whole.setdefault(_squeezed(one.sentences[0]), len(text))
        text += _squeezed(one.sentences[0])
    starts, found, at = [mark.start for mark in marks], list[_Prediction | None](), 0
    for one in test:
        key = _squeezed(one.sentences[0])
        place = at if text.startswith(key, at) else whole.get(key) or text.find(key)
        if place < 0:
            found.append(None)
            continue
        edges, at = _edges(one.sentences[0], place), place + len(key)
        inside = marks[bisect_left(starts, place) : bisect_left(starts, at)]
        found.append((_in_words if isinstance(one, Sentence) else _by_word)(inside, edges))
    return found


def _edges(words: list[str], start: int) -> list[int]:
    return list(accumulate((len(_squeezed([word])) for word in words), initial=start))


def _in_words(marks: list[WordSpan], edges: list[int]) -> list[WordSpan]:
    spans: list[WordSpan] = []
    for start, end, label in marks:
        first, last = bisect_right(edges, start) - 1, bisect_left(edges, min(end, edges[-1]))
        spans.append(WordSpan(first, last, label))
    return in_order(spans)


def _by_word(marks: list[WordSpan], edges: list[int]) -> list[str]:
    """A word has the label of its first character."""
    starts = [mark.start for mark in marks]
    return [
        marks[max(0, bisect_right(starts, edge) - 1)].label if marks else "" for edge in edges[:-1]
    ]
