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
from unrolled.tasks.model import TaskModel

Record = dict[str, Any]
Request = tuple[list[Any], Callable[[list[Any]], Record]]  # examples, and how to show predictions
FIELDS = {
    "entailment": ("premise", "hypothesis"),
    "answering": ("context", "question"),
    "roles": ("text", "predicate"),
}


def request(kind: str, record: Any, name: str) -> Request:
    """A record that lacks something is a ValueError. ``name`` sets its text apart as a document."""
    fields = FIELDS.get(kind, ("text",))
    if not isinstance(record, dict) or not all(isinstance(record.get(f), str) for f in fields):
        raise ValueError(f"should be a JSON object with text under {' and '.join(fields)}.")
    text, other = record[fields[0]], record[fields[-1]]
    match kind:
        case "translation":
            return [Pair(" ".join(text.split()))], lambda found: {"translation": found[0]}
        case "classification":
            return [Classified(tokenizer.words(text))], lambda found: {"label": found[0]}
        case "entailment":
            pair = Inference(tokenizer.words(text), tokenizer.words(other))
            return [pair], lambda found: {"label": found[0]}
        case "answering":
            return [Question(text, other)], lambda found: {
                "answer": _quote(text, found[0].start, found[0].start + len(found[0].text))
            }
    return _by_sentence(kind, text, other, name)


def answer(model: TaskModel[Any, Any], requests: list[Request]) -> list[Record]:
    found = iter(model.predict([example for examples, _ in requests for example in examples]))
    return [show(list(islice(found, len(examples)))) for examples, show in requests]


def _by_sentence(kind: str, text: str, predicate: str, name: str) -> Request:
    sentences = [
        [Token(word, first + a, first + b) for word, a, b in tokenizer.tokenize(text[first:last])]
        for first, last in tokenizer.sentences(text)
    ]
    sentences = list(filter(None, sentences))
    words = [[token.word for token in tokens] for tokens in sentences]
    flat = [token for tokens in sentences for token in tokens]

    def span(tokens: list[Token], start: int, end: int, *label: str) -> Record:
        quote = _quote(text, tokens[start].start, tokens[end - 1].end)
        return quote | ({"label": label[0]} if label else {})

    if kind == "coreference":
        return [Document(words)], lambda found: {
            "clusters": [[span(flat, *mention) for mention in cluster] for cluster in found[0]]
        }
    if kind == "labelling":
        return [Labelled(own) for own in words], lambda found: {
            "words": [
                span(flat, index, index + 1, label)
                for index, label in enumerate(label for labels in found for label in labels)
            ]
        }
    if kind == "tagging":
        return [Sentence(own, document=name) for own in words], lambda found: {
            "spans": [span(t, *one) for t, own in zip(sentences, found, strict=True) for one in own]
        }
    wanted = tokenizer.normalize(predicate)
    uses = [(row, i) for row, own in enumerate(words) for i, w in enumerate(own) if w == wanted]
    if not uses:
        raise ValueError(f"has no word {predicate!r} in its text. Give one word as the predicate.")
    return [Proposition(words[row], predicate=index) for row, index in uses], lambda found: {
        "frames": [
            {
                "predicate": span(sentences[row], index, index + 1),
                "arguments": [span(sentences[row], *one) for one in spans],
            }
            for (row, index), spans in zip(uses, found, strict=True)
        ]
    }


def _quote(text: str, start: int, end: int) -> Record:
    return {"text": text[start:end], "start": start, "end": end}
