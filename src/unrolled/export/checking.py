"""An export beside its original, on the same examples."""

import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unrolled.data.examples import Labelled, Worded
from unrolled.errors import UserError
from unrolled.export.networks import Exportable
from unrolled.runtime.predictor import Predictor
from unrolled.storage import read_jsonl
from unrolled.tasks.kind import metric_of, task_kind
from unrolled.tasks.loading import TfidfScorer
from unrolled.tasks.reading.loose_files import LooseFiles

_TOLERATED = {False: 0.002, True: 0.1}  # by int8


@dataclass
class Check:
    examples: int
    same: int  # with equal predictions
    error: float  # the scores' root mean square difference, as a share of their spread
    scores: tuple[float, float] | None  # the original's and the export's, if there are labels


def dev_examples(model: Exportable, prepared: Path | None, files: list[Path]) -> list[Worded]:
    if files:
        return LooseFiles.for_task(files, model.task, {}).examples()
    rows, example = read_jsonl(prepared) if prepared else [], task_kind(model.task.kind).example
    return [example(**{k: v for k, v in row.items() if k != "predicted"}) for row in rows]


def check(
    model: Exportable, original: Exportable, exported: Predictor, dev: list[Worded], int8: bool
) -> Check:
    """Scores decide whether it passes, because a near tie can change a prediction harmlessly.

    ``model`` is the ``original`` less any words that were dropped. Answers are compared with the
    original's, so that they show what dropping cost.
    """
    task, examples = model.task, dev or _made_up(original)
    scores = [one.scores(examples) for one in (model, exported.scorer)]
    error = float(np.sqrt(np.mean((scores[0] - scores[1]) ** 2)) / max(scores[0].std(), 1e-6))
    if not error <= _TOLERATED[int8]:
        remedy = "Export it without int8." if int8 else "Upgrade unrolled and onnxruntime."
        raise UserError(
            f"The export's scores differ from the model's by {error:.1%}, so it was not written. "
            + remedy
        )
    if original is not model:
        scores[0] = original.scores(examples)
    decoders = zip((model.decoder(), exported.decoder), scores, strict=True)
    first, second = (decoder.best(examples, rows) for decoder, rows in decoders)
    same, metric = sum(a == b for a, b in zip(first, second, strict=True)), None
    if dev:
        scorer = metric_of(task.kind, dev, task.metric)
        metric = (scorer.score(first), scorer.score(second))
    return Check(len(examples), same, error, metric)


def _made_up(model: Exportable) -> list[Worded]:
    """Its own words in no order, some in capitals, and some that it lacks."""
    known = (
        model.weighting.rows["terms"] if isinstance(model, TfidfScorer) else model.vocabulary.words
    )
    words, draw = [*filter(None, list(known)[:2000]), "Qzx", "été", "1,024"], random.Random(0)
    words += [word.title() for word in words[::4]]
    return [Labelled(draw.choices(words, k=1 + number % 40)) for number in range(200)]
