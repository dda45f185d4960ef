"""Which labels are likeliest to be wrong: those that a model finds least probable."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

import numpy as np

from unrolled.data.dataset import CLASSES, SILVER
from unrolled.data.examples import Categorised, Classified, Example, Labelled, Sentence
from unrolled.data.groups import independent
from unrolled.data.passages import in_context
from unrolled.data.readers.table import write_csv
from unrolled.data.tags import WordSpan, to_tags
from unrolled.declaration import Job
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.errors import UserError
from unrolled.runtime.decoders import Floats, Tags
from unrolled.runtime.predictor import Predictor, Record
from unrolled.settings.base import AUTO
from unrolled.settings.tasks import Task
from unrolled.settings.training import Compute
from unrolled.storage import write_json
from unrolled.tasks.kind import task_kind
from unrolled.tasks.loading import predictor_of
from unrolled.tasks.model import Unchecked
from unrolled.tasks.picking import probabilities_of
from unrolled.tasks.task_data import TaskData
from unrolled.tasks.trainer import Trainer
from unrolled.training.device import claim_device

NONE = "(none)"
Audited = Sentence | Labelled | Categorised | Classified
_KEPT = 500
_COLUMNS = ["number", "chance", "given", "model", "text"]


def suspects(predictor: Predictor, examples: Sequence[Audited]) -> list[Record]:
    """Each example that the model would label otherwise, by its ``number`` from 1.

    An example is as unlikely as its least likely tag.
    """
    kind, rows = task_kind(predictor.kind), []
    predictions, each = predictor.predict(examples), probabilities_of(predictor, examples)
    for index, example in enumerate(examples):
        given, guessed = kind.marks(_widened(example), predictions[index])
        if set(given) != set(guessed):
            least = float(of_given(predictor, example, each[index]).min())
            row: Record = {"number": index + 1, "chance": least}
            for key, marks, other in (("given", given, guessed), ("model", guessed, given)):
                differing = [_shown(example, mark) for mark in marks if mark not in other]
                row[key] = "; ".join(differing) or NONE
            rows.append(row | {"text": example.text})
    return rows


def _widened(example: Audited) -> Audited:
    return example.learnable() if isinstance(example, Sentence) else example


def ranked(rows: list[Record]) -> list[Record]:
    ordered = sorted(rows, key=lambda row: row["chance"])
    return [row | {"chance": float(f"{row['chance']:.3g}")} for row in ordered]


def of_given(predictor: Predictor, example: Audited, probabilities: Floats) -> Floats:
    """From (rows, tags), the probability of what each row was given, or 0 if it has no tag."""
    decoder = predictor.decoder
    known = getattr(predictor.scorer, "tags", decoder.labels)
    ids = {tag: index for index, tag in enumerate(known)}
    if not isinstance(example, Sentence):
        tags, rows = example.labels, [0] * len(example.labels)
    elif isinstance(decoder, Tags):
        tags = to_tags(example.spans, len(example.words), decoder.scheme)
    else:
        tags = [f"{end - start}-{label}" for start, end, label in example.spans]
        rows = [span.start for span in example.spans]
    if not decoder.yes_or_no:
        pairs = zip(probabilities, tags, strict=True)
        return np.array([row[ids[tag]] if tag in ids else 0 for row, tag in pairs])
    given = 1 - probabilities
    for row, tag in zip(rows, tags, strict=True):
        if tag in ids:
            given[row, ids[tag]] = probabilities[row, ids[tag]]
        elif tag.partition("-")[2] not in decoder.labels:  # a span can be right, yet too wide
            given[row] = 0
    return np.asarray(given.min(1))


def _shown(example: Audited, mark: WordSpan) -> str:
    words = example.words[mark.start : mark.end]
    return f"{' '.join(words)}: {mark.label}" if words else mark.label


def inconsistent(kind: str, examples: Sequence[Audited]) -> list[Record]:
    """Phrases, or whole texts, that have different labels. The most lopsided come first."""
    uses: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for example in examples:
        if not task_kind(kind).tokenized:
            uses[tuple(example.words)][", ".join(example.labels) or NONE] += 1
            continue
        labels = defaultdict(list)
        for start, end, label in task_kind(kind).marks(_widened(example), [])[0]:
            labels[start, end].append(label)
        for (start, end), own in labels.items():
            uses[tuple(example.words[start:end])][" + ".join(sorted(own))] += 1
    lengths = {len(phrase) for phrase in uses}
    for example in (one for one in examples if isinstance(one, Sentence)):
        taken = {index for start, end, _ in example.spans for index in range(start, end)}
        for start in range(len(example.words)):
            for end in (start + n for n in lengths if start + n <= len(example.words)):
                phrase = tuple(example.words[start:end])
                if phrase in uses and taken.isdisjoint(range(start, end)):
                    uses[phrase][NONE] += 1
    mixed = [(" ".join(key), own.most_common()) for key, own in uses.items() if len(own) > 1]
    mixed.sort(key=lambda item: (item[1][0][0] == NONE, item[1][1][1] / item[1][0][1]))
    return [{"phrase": phrase, "labels": dict(counts)} for phrase, counts in mixed]


def audit_labels(
    job: Job,
    task: str,
    data_folder: Path,
    embedding_folder: Path,
    settings: Task,
    folds: int,
    seed: int,
    compute: Compute,
) -> None:
    """Each example is judged by a model that saw neither it nor its document."""
    data, rows = TaskData(data_folder), []
    if getattr(settings.model, "heads", None) == AUTO:  # each fold would pay for them
        settings = settings.changed({"model": {"heads": 1}})
    with claim_device(compute, seed) as device:
        trainer = _Auditing(job, data, 1, embedding_folder, compute, device, seed)
        train, dev = cast(list[Audited], trainer.examples["train"]), trainer.examples["dev"]
        every: list[Audited] = [*train, *in_context(data.unchecked(SILVER))]
        units = independent(every, folds)
        if len(units) < folds and not settings.data.has_unchecked:
            problem = f"'{task}' has {len(units)} distinct examples."
            raise UserError(f"{problem} Lower the audit's `folds`.")
        for fold in range(min(folds, len(units))):
            judged = sorted(index for unit in units[fold::folds] for index in unit)
            rest = sorted(set(range(len(every))) - set(judged))
            if not any(every[index].labels for index in rest):
                continue
            seen: list[Example] = [every[index] for index in rest if index < len(train)]
            trainer.silver = [every[index] for index in rest[len(seen) :]]
            model = trainer.fit(str(fold), settings, seen, dev, False).model
            model.tune(seen, dev)
            model.precompute(every, LayerCache.of(job, compute))
            found = suspects(predictor_of(model), [every[index] for index in judged])
            rows += [row | {"number": judged[row["number"] - 1] + 1} for row in found]
    silver = [row | {"number": n} for row in rows if (n := row["number"] - len(train)) > 0]
    rows = [row for row in rows if row["number"] <= len(train)]
    about: Record = {"task": task, "examples": len(train), "folds": folds, "disputed": len(rows)}
    worst, phrases = ranked(rows)[:_KEPT], inconsistent(settings.kind, train)[:_KEPT]
    if count := len(every) - len(train):
        first = ranked(silver)[:_KEPT]
        about[SILVER] = {"examples": count, "disputed": len(silver), "suspects": first}
        write_csv(job.output / "silver.csv", _COLUMNS, first)
    write_json(job.output / "audit.json", about | {"suspects": worst, "phrases": phrases})
    write_csv(job.output / "suspects.csv", _COLUMNS, worst)


@dataclass
class _Auditing(Trainer):
    silver: list[Example] = field(default_factory=list)  # those that are not being judged

    def unchecked(self, settings: Task) -> Unchecked[Example]:
        return Unchecked(self.data.unchecked(CLASSES), self.silver, [])
