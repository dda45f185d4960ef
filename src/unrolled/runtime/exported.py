"""An exported model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from unrolled.data import tokenizer
from unrolled.data.examples import Labelled
from unrolled.data.tokenizer import Tokens
from unrolled.errors import InputError, UserError
from unrolled.runtime.answers import Found, Request, choosing, choosing_some, marking
from unrolled.runtime.decoders import DECODERS
from unrolled.runtime.paths import Array
from unrolled.runtime.responder import Responder
from unrolled.runtime.scorers import NetworkScorer, Scorer, TermScorer
from unrolled.saved.folders import RULES, ExportFolder
from unrolled.scoring.confidence import Calibration


class Exported(Responder):
    def __init__(self, path: Path, cores: int = 1) -> None:
        if cores < 1:
            raise UserError(f"cores is {cores}. Ask for one or more.")
        folder = ExportFolder(path)
        self.rules = rules = folder.rules
        self.kind: str = rules["kind"]
        if self.kind not in DECODERS:
            raise InputError(path / RULES, None, f"is of the kind {self.kind}. Upgrade unrolled.")
        self.decoder = DECODERS[rules.get("decoded_as", self.kind)](**rules["decoder"])
        self.chooses_some = self.decoder.key == "labels"
        self.labels, self.calibration = self.decoder.labels, Calibration(**rules["calibration"])
        self.scorer: Scorer = (
            NetworkScorer(folder, cores, self.decoder.by_word)
            if rules["inputs"]
            else TermScorer(folder, cores)
        )

    def request_whole(self, record: dict[str, str], name: str) -> Request:
        text = record["text"]
        if self.decoder.by_word:
            return self.request_split(text, self.split(text), name)
        example = Labelled(tokenizer.words(text, tokenizer.unit_of(self.rules["language"])))
        return (choosing_some if self.chooses_some else choosing)(example)

    def split(self, text: str) -> list[Tokens]:
        return tokenizer.split_sentences(text, self.rules["language"], self.rules["tokenizing"])

    def request_split(self, text: str, sentences: list[Tokens], name: str) -> Request:
        return marking(text, sentences, name, self.decoder.key, Labelled)

    def scores(self, examples: Sequence[Any]) -> Array:
        return self.scorer(examples)

    def predict_with_confidence(self, examples: Sequence[Any]) -> Found:
        return self.decoder(examples, self.scorer(examples))

    def predict(self, examples: Sequence[Any]) -> list[Any]:
        return [predicted for predicted, _ in self.predict_with_confidence(examples)]
