"""MUC, B³ and CEAF-e on predicted mentions, by the definitions of Pradhan et al. (2014)."""

from collections import Counter

import numpy as np

from unrolled.tasks.coreference.example import Cluster

METRICS = ("muc", "b_cubed", "ceaf_e")


def cluster_counts(gold: list[Cluster], predicted: list[Cluster]) -> list[float]:
    """For one document and each metric: precision's numerator and denominator, then recall's."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and only this needs it

    entity = {mention: index for index, cluster in enumerate(gold) for mention in cluster}
    shared = np.zeros((len(predicted), len(gold)))
    for row, cluster in zip(shared, predicted, strict=True):
        for column, count in Counter(entity[m] for m in cluster if m in entity).items():
            row[column] = count
    found, wanted = (np.array([len(cluster) for cluster in side]) for side in (predicted, gold))
    links = (shared - 1).clip(min=0).sum()
    likeness = 2 * shared / (found[:, None] + wanted)
    aligned = likeness[linear_sum_assignment(likeness, maximize=True)].sum()
    squares = shared**2
    counts = [
        *(links, (found - 1).sum(), links, (wanted - 1).sum()),
        *(
            (squares.sum(1) / found).sum(),
            found.sum(),
            (squares.sum(0) / wanted).sum(),
            wanted.sum(),
        ),
        *(aligned, len(predicted), aligned, len(gold)),
    ]
    return list(map(float, counts))
