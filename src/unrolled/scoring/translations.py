"""BLEU and chrF by sacreBLEU, on cased, detokenized text."""

from collections import Counter
from collections.abc import Sequence
from typing import cast

import numpy as np
import regex
from numpy.typing import NDArray
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.significance import PairedTest, Result

METRICS = ("bleu", "chrf")
_SCRIPTS = r"\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_TOKEN = regex.compile(
    rf"(?V1)(?P<zh>\p{{Han}})|(?P<char>[{_SCRIPTS}])|[\w--[\p{{Han}}{_SCRIPTS}]]+"
)


def bleu_tokenizer(references: Sequence[str]) -> str:
    """By their script, since a task's languages may be left out, or be the names of columns.

    Japanese and Korean get `char`, because sacreBLEU's own choices for them need MeCab.
    """
    tokens = Counter(token.lastgroup for text in references for token in _TOKEN.finditer(text))
    if tokens["zh"] + tokens["char"] <= tokens.total() / 5:  # such as a few quoted names
        return "13a"
    return "char" if tokens["char"] > tokens["zh"] / 10 else "zh"


class TranslationScorer:
    """Reads the references once, to score many outputs."""

    def __init__(self, references: list[str], tokenizer: str = "") -> None:
        """A part of a split, or a split with repeats, is given the whole split's ``tokenizer``."""
        tokenizer = tokenizer or bleu_tokenizer(references)
        self.metrics = {
            "bleu": BLEU(references=[references], force=True, tokenize=tokenizer),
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
