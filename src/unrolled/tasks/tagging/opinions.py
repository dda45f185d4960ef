"""Structured sentiment as in SemEval-2022 task 10: each opinion's target, with its polarity."""

import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from unrolled.data.examples import Sentence
from unrolled.data.readers.lines import read_document
from unrolled.data.tags import word_spans
from unrolled.data.tokenizer import normalize
from unrolled.errors import InputError

_SHAPE = "a `text`, and `opinions` that each have a `Target` and a `Polarity`"


def read_opinions(path: Path, encoding: str, notes: Counter[str]) -> list[Sentence]:
    records = read_document(path, encoding)
    if not isinstance(records, list):
        raise InputError(path, None, f"should be a list of sentences, each with {_SHAPE}.")
    sentences = []
    for number, record in enumerate(records, 1):
        try:
            sentences.append(_sentence(record, notes))
        except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
            problem = f"sentence {number} should have {_SHAPE} ({error}). Correct or remove it."
            raise InputError(path, None, problem) from error
    notes["empty sentences dropped"] += sum(not sentence.words for sentence in sentences)
    return [sentence for sentence in sentences if sentence.words]


def _sentence(record: dict[str, Any], notes: Counter[str]) -> Sentence:
    tokens = list(re.finditer(r"\S+", record["text"]))
    polarities: dict[tuple[int, int], Counter[str]] = defaultdict(Counter)
    for opinion in record["opinions"]:
        quotes, parts = opinion["Target"]
        notes["discontinuous targets kept as their parts"] += len(parts) > 1
        for quote, part in zip(quotes, parts, strict=True):
            start, end = map(int, part.split(":"))
            if (found := record["text"][start:end]) != quote:
                raise ValueError(f"the text has {found!r} at {part}, not {quote!r}")
            polarities[start, end][opinion["Polarity"].strip()] += 1
    mixed = sum(len(counts) > 1 for counts in polarities.values())
    notes["targets of mixed polarity given the commonest, or else the first"] += mixed
    marks = [(*place, counts.most_common(1)[0][0]) for place, counts in polarities.items()]
    marks.sort(key=lambda mark: (mark[0], -mark[1]))
    spans = word_spans(marks, [token.span() for token in tokens], notes)
    document = str(record.get("sent_id", "")).rpartition("-")[0]
    return Sentence([normalize(token[0]) for token in tokens], spans, document)
