"""The one way from raw text to an answer: a tokenizer, a scorer, a decoder and a calibration.

Answers are JSON, and their offsets slice the text that was given.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from operator import or_
from typing import Any, NamedTuple, Protocol, cast

import numpy as np

from unrolled.data import limits
from unrolled.data.examples import Example, Labelled
from unrolled.data.tags import WordSpan
from unrolled.data.tokenizer import Token, Tokens, split_sentences, unit_of, words
from unrolled.runtime import decoders
from unrolled.runtime.decoders import AnyDecoded, AnyDecoder, Decoded, Floats, sigmoid, softmax

Record = dict[str, Any]  # a JSON object
Fields = Mapping[str, str]  # raw texts by name, such as `text`, or `premise` and `hypothesis`
# The examples in a record, and what makes an answer of their predictions.
Request = tuple[Sequence[Example], Callable[[list[AnyDecoded]], Record]]
EDGE = 1e-6  # how near a calibrated confidence comes to 0 or 1


@dataclass
class Tokenizer:
    """The rules by which a model reads raw text."""

    language: str
    habits: Sequence[str] = ()
    fields: tuple[str, ...] = ("text",)
    most_characters: int = limits.TEXT  # of each field
    most_words: tuple[int, ...] = (limits.WORDS,)  # of an example's sentences, in turn
    # For a kind whose examples are something other than a text or its sentences.
    special: Callable[..., Request | None] | None = None

    def sentences(self, text: str) -> list[Tokens]:
        return split_sentences(text, self.language, self.habits)

    def words(self, text: str) -> list[str]:
        return words(text, unit_of(self.language))


class Scorer(Protocol):
    """A network in torch, an export in ONNX Runtime, or TF-IDF."""

    def scores(self, examples: Sequence[Any]) -> Floats:
        """(rows, tags), where a row is a word or a whole example."""


class ScopeScorer(Scorer, Protocol):
    def scores_and_likeness(self, examples: Sequence[Any]) -> tuple[Floats, Floats]:
        """Also (texts,): how like those that it learned from each text is."""


class Calibration(NamedTuple):
    """A straight line between log-odds (Platt 1999). It rises, so no ranking changes."""

    slope: float = 1
    offset: float = 0

    def __call__(self, confidences: list[float]) -> list[float]:
        if self == (1, 0):
            return confidences
        clipped = (min(max(p, EDGE), 1 - EDGE) for p in confidences)
        log_odds = (self.slope * math.log(p / (1 - p)) + self.offset for p in clipped)
        return [0.5 + 0.5 * math.tanh(x / 2) for x in log_odds]


@dataclass
class Predictor:
    kind: str
    tokenizer: Tokenizer
    scorer: Scorer
    decoder: AnyDecoder
    calibration: Calibration
    least_likeness: float | None = None  # of a text in scope, if the scorer is a `ScopeScorer`

    def request(self, record: object, name: str) -> Request:
        """``name`` sets the record apart as a document. A faulty record is a ValueError."""
        rules, fields = self.tokenizer, self.tokenizer.fields
        if not isinstance(record, dict) or not all(field in record for field in fields):
            raise ValueError(f"should be a JSON object with text under {' and '.join(fields)}.")
        for field in fields:
            if fault := limits.fault_of(record[field], rules.most_characters):
                raise ValueError(fault if len(fields) == 1 else f"has a {field} that {fault}")
        special = rules.special(record, name=name) if rules.special else None
        examples, _ = request = special or self._usual(record["text"], name)
        if sum(len(record[field]) for field in fields) > min(rules.most_words, default=limits.TEXT):
            for example in examples:
                for sentence, most in zip(example.sentences, cycle(rules.most_words)):
                    if fault := limits.fault_of_words(sentence, most):
                        raise ValueError(fault)
        return request

    def _usual(self, text: str, name: str) -> Request:
        if self.decoder.by_word:
            return self.marking(text, self.tokenizer.sentences(text), name)
        example = Labelled(self.tokenizer.words(text))
        return [
            example
        ] if example.words else [], some_labels if self.decoder.yes_or_no else one_label

    def marking(self, text: str, sentences: list[Tokens], name: str) -> Request:
        """For the spans or the words of a text that is already split."""
        key = self.decoder.key

        def answer(decoded: list[AnyDecoded]) -> Record:
            marks = []
            for (_, starts, ends), (predicted, confidences) in zip(sentences, decoded, strict=True):
                spans = decoders.word_by_word(predicted) if key == "words" else predicted
                for (first, last, label), confidence in zip(spans, confidences, strict=True):
                    start, end = starts[first], ends[last - 1]
                    marks.append(quoted(text, start, end) | with_label(label, confidence))
            return {key: marks}

        return [Labelled(tokens.words, document=name) for tokens in sentences], answer

    def predict(self, examples: Sequence[Example]) -> list[Any]:
        """For examples that are already split, in the form that the metrics take."""
        return self.decoder.best(examples, self.scorer.scores(examples))

    def answers(self, requests: list[Request], threshold: float = 0) -> list[Record]:
        """It abstains where its confidence is below ``threshold``."""
        examples = _examples(requests)
        scores, scopes = self._scored(requests)
        raw = self.decoder(examples, scores)
        decoded = (Decoded(prediction, self.calibration(each)) for prediction, each in raw)
        records = [answer(list(islice(decoded, len(asked)))) for asked, answer in requests]
        records = list(map(or_, records, scopes)) if scopes else records
        return [_abstaining(record, threshold) for record in records] if threshold else records

    def ranked(self, requests: list[Request], top: int, threshold: float = 0) -> list[Record]:
        """Of a classifier: the answers, with the likeliest labels under ``top``."""
        scores, scopes = self._scored(requests)
        rows = iter(scores)
        tops = [self._likeliest(next(rows), top) if asked else [] for asked, _ in requests]
        if self.decoder.yes_or_no:
            answers = self.answers(requests, threshold)
        else:
            answers = [_abstaining(one[0], threshold) if one else one_label([]) for one in tops]
            answers = list(map(or_, answers, scopes)) if scopes else answers
        return [answer | {"top": labels} for answer, labels in zip(answers, tops, strict=True)]

    def in_scope(self, examples: Sequence[Example]) -> tuple[Floats, list[bool]]:
        """The scores, and for each text whether it is. A model that cannot tell gives none."""
        if self.least_likeness is None:
            return self.scorer.scores(examples), []
        scores, likeness = cast(ScopeScorer, self.scorer).scores_and_likeness(examples)
        return scores, (likeness >= self.least_likeness).tolist()

    def _scored(self, requests: list[Request]) -> tuple[Floats, list[Record]]:
        """The scores, and what each answer says of its scope, if anything. A blank text is out."""
        scores, found = self.in_scope(_examples(requests))
        each, told = iter(found), requests if self.least_likeness is not None else []
        return scores, [{"in_scope": bool(asked) and next(each)} for asked, _ in told]

    def _likeliest(self, scores: Floats, top: int) -> list[Record]:
        """The others share what the first's calibrated confidence leaves, and never pass it."""
        ids = np.argsort(-scores, kind="stable")  # (labels,)
        if self.decoder.yes_or_no:
            confidences = self.calibration(sigmoid(scores)[ids].tolist())
        else:
            (first,) = self.calibration([float(softmax(scores).max())])
            others = (1 - first) * softmax(scores[ids[1:]]) if len(ids) > 1 else scores[:0]
            confidences = [first, *others.clip(max=first).tolist()]
        labels = (self.decoder.labels[index] for index in ids[:top].tolist())
        return list(map(with_label, labels, confidences))


def _examples(requests: list[Request]) -> list[Example]:
    return [example for examples, _ in requests for example in examples]


def _abstaining(record: Record, threshold: float) -> Record:
    """A doubtful text gets no label, and doubtful spans, words and labels are left out."""
    if record.get("confidence", 1) < threshold and "label" in record:
        return record | {"label": None}
    marks = (key for key in ("spans", "words", "labels") if key in record)
    return record | {k: [m for m in record[k] if m["confidence"] >= threshold] for k in marks}


def one_label(decoded: list[Decoded[str]]) -> Record:
    """A blank text has none."""
    if not decoded:
        return {"label": None, "confidence": 0.0}
    ((label, (confidence,)),) = decoded
    return with_label(label, confidence)


def some_labels(decoded: list[Decoded[list[str]]]) -> Record:
    """The likeliest first."""
    ranked = sorted(zip(*decoded[0], strict=True) if decoded else [], key=lambda pair: -pair[1])
    return {"labels": [with_label(*pair) for pair in ranked]}


def with_label(label: str, confidence: float) -> Record:
    return {"label": label, "confidence": round(confidence, 4)}


def quoted(text: str, start: int, end: int) -> Record:
    return {"text": text[start:end], "start": start, "end": end}


def quoted_words(text: str, tokens: list[Token]) -> Record:
    return quoted(text, tokens[0].start, tokens[-1].end)


def quoted_spans(
    text: str, tokens: list[Token], spans: list[WordSpan], confidences: list[float]
) -> list[Record]:
    return [
        quoted_words(text, tokens[start:end]) | with_label(label, confidence)
        for (start, end, label), confidence in zip(spans, confidences, strict=True)
    ]


def words_in(tokens: list[Token]) -> list[str]:
    return [token.word for token in tokens]


# Samples, from which a kind's `answer` is made.
QUOTE, LABEL = quoted("a", 0, 1), with_label("a", 1.0)
