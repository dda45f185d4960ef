"""What answers raw text, whether torch or ONNX Runtime does the arithmetic."""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any

import numpy as np

from unrolled.data import limits
from unrolled.data.tokenizer import Tokens
from unrolled.runtime.answers import Found, Record, Request, abstaining, with_label
from unrolled.runtime.decoders import sigmoid, softmax
from unrolled.runtime.paths import Array
from unrolled.scoring.confidence import Calibration


class Responder:
    calibration: Calibration
    labels: list[str]
    chooses_some = False  # any number of labels for a text
    most_characters = limits.TEXT  # of each field
    most_words: tuple[int, ...] = (limits.WORDS,)  # of an example's sentences, in turn

    @property
    def fields(self) -> tuple[str, ...]:
        """What it reads of a record."""
        return ("text",)

    def request(self, record: Any, name: str) -> Request:
        """``name`` sets the record apart as a document. A faulty one is a ValueError."""
        fields = self.fields
        if not isinstance(record, dict) or not all(field in record for field in fields):
            raise ValueError(f"should be a JSON object with text under {' and '.join(fields)}.")
        for field in fields:
            if fault := limits.fault_of(record[field], self.most_characters):
                raise ValueError(fault if len(fields) == 1 else f"has a {field} that {fault}")
        request = self.request_whole(record, name)
        if sum(len(record[field]) for field in fields) > min(self.most_words, default=limits.TEXT):
            for example in request[0]:
                for words, most in zip(example.sentences, cycle(self.most_words)):
                    if fault := limits.fault_of_words(words, most):
                        raise ValueError(fault)
        return request

    def request_whole(self, record: dict[str, str], name: str) -> Request:
        raise NotImplementedError

    def split(self, text: str) -> list[Tokens]:
        """Of a model that marks words: the sentences, by its own rules."""
        raise NotImplementedError

    def request_split(self, text: str, sentences: list[Tokens], name: str) -> Request:
        """Of a model that marks words."""
        raise NotImplementedError

    def predict_with_confidence(self, examples: Sequence[Any]) -> Found:
        raise NotImplementedError

    def scores(self, examples: Sequence[Any]) -> Array:
        """(rows, scores), where a row is a word or a whole example."""
        raise NotImplementedError

    def respond(self, requests: list[Request], threshold: float = 0) -> list[Record]:
        """It abstains where its confidence is below ``threshold``."""
        raw = self.predict_with_confidence([one for own, _ in requests for one in own])
        found = ((predicted, self.calibration(chance)) for predicted, chance in raw)
        records = [show(list(islice(found, len(own)))) for own, show in requests]
        return [abstaining(record, threshold) for record in records] if threshold else records

    def ranked(self, requests: list[Request], top: int, threshold: float = 0) -> list[Record]:
        """Of a classifier: the answers, with the likeliest labels under ``top``."""
        rows = self.scores([one for own, _ in requests for one in own])
        tops = (self._likeliest(scores, top) for scores in rows)
        if self.chooses_some:
            answers = zip(self.respond(requests, threshold), tops, strict=True)
            return [answer | {"top": own} for answer, own in answers]
        return [abstaining(own[0], threshold) | {"top": own} for own in tops]

    def _likeliest(self, scores: Array, top: int) -> list[Record]:
        """The others share what the first's calibrated confidence leaves, and never pass it."""
        ids = np.argsort(-scores, kind="stable")
        if self.chooses_some:
            each = self.calibration(sigmoid(scores).tolist())
            return [with_label(self.labels[index], each[index]) for index in ids[:top].tolist()]
        first = self.calibration(float(softmax(scores).max()))
        others = (1 - first) * softmax(scores[ids[1:]]) if len(ids) > 1 else scores[:0]
        found = zip(ids[:top].tolist(), [first, *others.clip(max=first).tolist()], strict=False)
        return [with_label(self.labels[index], chance) for index, chance in found]
