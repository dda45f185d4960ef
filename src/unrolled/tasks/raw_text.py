"""Applying a task's model to raw text. Offsets in the results slice the text that was given."""

from collections.abc import Callable
from itertools import islice
from typing import Any

from unrolled.data import tokenizer
from unrolled.data.examples import (
    Classified,
    Document,
    Inference,
    Labelled,
    Pair,
    Proposition,
    Question,
    Sentence,
)
from unrolled.data.tokenizer import Token
from unrolled.tasks.fields import fields_of
from unrolled.tasks.model import TaskModel

Record = dict[str, Any]
Found = list[tuple[Any, Any]]  # predictions, each with its confidence
Request = tuple[list[Any], Callable[[Found], Record]]  # examples, and how to show what is found


def request(model: TaskModel[Any, Any], record: Any, name: str) -> Request:
    """A record that lacks something is a ValueError. ``name`` sets its text apart as a document."""
    kind, language = model.task.kind, model.task.data.language
    fields, unit = fields_of(kind), tokenizer.unit_of(language)
    if not isinstance(record, dict) or not all(isinstance(record.get(f), str) for f in fields):
        raise ValueError(f"should be a JSON object with text under {' and '.join(fields)}.")
    text, other = record[fields[0]], record[fields[-1]]
    match kind:
        case "translation":
            return [Pair(" ".join(text.split()))], lambda found: {"translation": found[0][0]}
        case "classification":
            return [Classified(tokenizer.words(text, unit))], lambda found: _label(*found[0])
        case "entailment":
            pair = Inference(tokenizer.words(text, unit), tokenizer.words(other, unit))
            return [pair], lambda found: _label(*found[0])
        case "answering":
            return [Question(text, other)], lambda found: {"answer": _answer(text, *found[0][0])}
    sentences = tokenizer.tokenized_sentences(text, language)
    if kind == "coreference":
        return _clusters(text, sentences)
    if kind == "roles":
        return _frames(text, sentences, other)
    return tagging(kind, text, sentences, name)


def answer(model: TaskModel[Any, Any], requests: list[Request]) -> list[Record]:
    examples = [example for examples, _ in requests for example in examples]
    found = iter(model.predict_with_confidence(examples))
    return [show(list(islice(found, len(examples)))) for examples, show in requests]


def tagging(kind: str, text: str, sentences: list[list[Token]], name: str) -> Request:
    """For a tagger or a labeller, on text that is already split."""

    def show(found: Found) -> Record:
        marks = []
        for tokens, (predicted, chances) in zip(sentences, found, strict=True):
            if kind == "labelling":
                predicted = [(index, index + 1, label) for index, label in enumerate(predicted)]
            marks += _spans(text, tokens, predicted, chances)
        return {"words" if kind == "labelling" else "spans": marks}

    example = Labelled if kind == "labelling" else Sentence
    return [example(_words(tokens), document=name) for tokens in sentences], show


def _clusters(text: str, sentences: list[list[Token]]) -> Request:
    flat = [token for tokens in sentences for token in tokens]
    return [Document(list(map(_words, sentences)))], lambda found: {
        "clusters": [[_quote(text, flat[a:b]) for a, b in cluster] for cluster in found[0][0]]
    }


def _frames(text: str, sentences: list[list[Token]], predicate: str) -> Request:
    wanted = tokenizer.normalize(predicate)
    uses = [(own, i) for own in sentences for i, token in enumerate(own) if token.word == wanted]
    if not uses:
        raise ValueError(f"has no word {predicate!r} in its text. Give one word as the predicate.")
    return [Proposition(_words(tokens), predicate=index) for tokens, index in uses], lambda found: {
        "frames": [
            {"predicate": _quote(text, [tokens[index]]), "arguments": _spans(text, tokens, *own)}
            for (tokens, index), own in zip(uses, found, strict=True)
        ]
    }


def _spans(text: str, tokens: list[Token], spans: list[Any], chances: list[float]) -> list[Record]:
    return [
        _quote(text, tokens[start:end]) | _label(label, chance)
        for (start, end, label), chance in zip(spans, chances, strict=True)
    ]


def _words(tokens: list[Token]) -> list[str]:
    return [token.word for token in tokens]


def _label(label: str, chance: float) -> Record:
    return {"label": label, "confidence": round(chance, 4)}


def _quote(text: str, tokens: list[Token]) -> Record:
    return _answer(text, text[tokens[0].start : tokens[-1].end], tokens[0].start)


def _answer(text: str, quoted: str, start: int) -> Record:
    return {"text": text[start : start + len(quoted)], "start": start, "end": start + len(quoted)}
