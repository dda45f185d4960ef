"""BLEU and chrF by sacreBLEU, on cased, detokenized text."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.significance import PairedTest, Result

METRICS = ("bleu", "chrf")


class TranslationScorer:
    """Reads the references once, to score many outputs."""

    def __init__(self, references: list[str]) -> None:
        self.metrics = {
            "bleu": BLEU(references=[references], force=True),
            "chrf": CHRF(references=[references]),
        }

    def score(self, metric: str, outputs: list[str]) -> float:
        return float(self.metrics[metric].corpus_score(outputs, None).score)

    # These two use the methods that sacreBLEU's own significance tests are built on.
    def counts(self, metric: str, outputs: list[str]) -> list[list[float]]:
        return self.metrics[metric]._extract_corpus_statistics(outputs, None)

    @staticmethod
    def from_sums(metric: str, sums: NDArray[np.float64]) -> NDArray[np.float64]:
        scorer = BLEU() if metric == "bleu" else CHRF()
        return np.array([scorer._compute_score_from_stats(row).score for row in sums.tolist()])

    def p_value(self, metric: str, outputs: list[str], baseline: list[str]) -> float:
        """By sacreBLEU's paired bootstrap, as its ``--paired-bs`` gives it."""
        systems: list[tuple[str, Sequence[str]]] = [("baseline", baseline), ("system", outputs)]
        test = PairedTest(systems, {metric: self.metrics[metric]}, None, "bs")
        *_, results = test()[1].values()
        return float(cast(Result, results[1]).p_value or 0)

    def signatures(self) -> list[str]:
        return [f"{name}: {metric.get_signature()}" for name, metric in self.metrics.items()]
