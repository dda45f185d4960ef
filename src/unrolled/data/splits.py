"""Dev and test sets for data that comes without them."""

import random
from collections import defaultdict
from typing import TypeVar

from unrolled.data.examples import Pair, Sentence
from unrolled.errors import UserError

Example = TypeVar("Example", Sentence, Pair)
SHARE = 0.1
MOST = 2000  # examples, past which a held-out set only takes from training
ENOUGH_DOCUMENTS = 10


def complete_splits(splits: dict[str, list[Example]]) -> dict[str, list[Example]]:
    """Fill an empty dev or test from train, the same way every time.

    Whole documents move together where there are enough of them. Otherwise equal sentences do.
    """
    train = splits["train"]
    missing = [split for split in ("test", "dev") if not splits[split]]
    documents = {example.document for example in train}
    by_document = "" not in documents and len(documents) >= ENOUGH_DOCUMENTS
    grouped = defaultdict(list)
    for index, example in enumerate(train):
        grouped[example.document if by_document else example.text].append(index)
    groups = list(grouped.values())
    if len(groups) <= len(missing):
        raise UserError(f"{len(groups)} distinct training examples are too few. Add more.")
    random.Random(0).shuffle(groups)
    result = dict(splits)
    for split in missing:
        taken = groups.pop()
        while len(taken) < min(SHARE * len(train), MOST) and len(groups) > len(missing):
            taken += groups.pop()
        result[split] = [train[index] for index in sorted(taken)]
    result["train"] = [train[index] for index in sorted(i for group in groups for i in group)]
    return result
