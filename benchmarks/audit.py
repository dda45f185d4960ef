"""Ways to rank suspect labels, by the labelling study's teachers that had all the labels.

The ranking is chosen on CoNLL-2003's dev set, where 5% of the sentences get an error: a span of
another type, a span removed, a span's end moved, or a capitalised word marked. Each figure is the
share of those among the first 100, over five plantings. Then `unrolled audit` ranks the test set,
and its first 100 are sought among the sentences that CoNLL++ corrects.
"""

import random
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
import torch

from unrolled.annotating.audit import of_given, ranked, suspects
from unrolled.data.examples import Sentence
from unrolled.data.passages import in_context
from unrolled.data.tags import WordSpan
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.pipeline.graph import CACHE
from unrolled.tasks.loading import predictor_of
from unrolled.tasks.picking import probabilities_of
from unrolled.tasks.reading.loose_files import LooseFiles
from unrolled.tasks.tagging.model import TaggerNetwork
from unrolled.tasks.task_data import TaskData

FIRST = 100
RANKINGS = {
    "the least likely tag, as `audit` does": lambda given: given.min(),
    "the product of all tags": lambda given: np.log(given + 1e-12).sum(),
    "their geometric mean": lambda given: np.log(given + 1e-12).mean(),
    "their mean": lambda given: given.mean(),
    "the product over the root of the length": lambda g: np.log(g + 1e-12).sum() / len(g) ** 0.5,
}


def spoilt(one: Sentence, labels: list[str], draw: random.Random) -> Sentence:
    taken = {index for start, end, _ in one.spans for index in range(start, end)}
    free = [index for index in range(len(one.words)) if index not in taken]
    ways: list[list[list[WordSpan]]] = [[], [], [], []]
    for span in one.spans:
        rest = [other for other in one.spans if other != span]
        ways[0] += [[*rest, span._replace(label=x)] for x in labels if x != span.label]
        ways[1] += [rest]
        ends = [span.end + 1] * (span.end in free) + [span.end - 1] * (span.end - span.start > 1)
        ways[2] += [[*rest, span._replace(end=end)] for end in ends]
    ways[3] = [
        [*one.spans, WordSpan(i, i + 1, draw.choice(labels))]
        for i in free
        if one.words[i].istitle()
    ]
    return replace(one, spans=sorted(draw.choice(draw.choice(list(filter(None, ways))))))


def planted(model: TaggerNetwork, dev: list[Sentence]) -> dict[str, float]:
    predictor = predictor_of(model)
    probabilities, hits = probabilities_of(predictor, dev), {name: list[int]() for name in RANKINGS}
    for draw in map(random.Random, range(5)):
        wrong = set(draw.sample([i for i, one in enumerate(dev) if one.spans], len(dev) // 20))
        sentences = (spoilt(s, model.labels, draw) if i in wrong else s for i, s in enumerate(dev))
        given = [of_given(predictor, *pair) for pair in zip(sentences, probabilities, strict=True)]
        for name, ranking in RANKINGS.items():
            hits[name].append(len(wrong & set(np.argsort(list(map(ranking, given)))[:FIRST])))
    return {name: fmean(own) for name, own in hits.items()}


if __name__ == "__main__":
    torch.set_num_threads(1)
    data = TaskData(Path("data/prepared/labelling/tasks/ner"))
    train, dev, test = (in_context(data.examples(split)) for split in ("train", "dev", "test"))
    right = LooseFiles.at([Path("data/raw/labelling/conllpp/conllpp_test.txt")], "tagging", {})
    pairs = enumerate(zip(test, right.examples(), strict=True), 1)
    corrected = {number for number, (old, new) in pairs if old.spans != new.spans}
    for seed in (1, 2, 3):
        model = TaggerNetwork.load(Path(f"results/labelling/variants/all-teacher-{seed}"))
        model.precompute([*train, *dev, *test], LayerCache(CACHE))
        print(f"seed {seed}, planted in dev:", planted(model, dev))
        first = {row["number"] for row in ranked(suspects(predictor_of(model), test))[:FIRST]}
        print(f"seed {seed}, test: {len(first & corrected)} of {FIRST} are among {len(corrected)}")
