"""BLEU and chrF by sacreBLEU, on cased, detokenized text."""

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF


class TranslationScorer:
    """Reads the references once, to score many outputs."""

    def __init__(self, references: list[str]) -> None:
        self.metrics = {
            "bleu": BLEU(references=[references], force=True),
            "chrf": CHRF(references=[references]),
        }

    def score(self, metric: str, outputs: list[str]) -> float:
        return float(self.metrics[metric].corpus_score(outputs, None).score)

    def signatures(self) -> list[str]:
        return [f"{name}: {metric.get_signature()}" for name, metric in self.metrics.items()]
