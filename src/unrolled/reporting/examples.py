"""A few test predictions of a task's best model, in parts that the page can highlight."""

import random
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, NamedTuple

from unrolled.scoring.answers import answer_scores
from unrolled.storage import read_json, read_jsonl

_LONGEST = 80  # words of a text


class Part(NamedTuple):
    text: str
    label: str = ""
    mark: str = ""  # "right" where both sides have it, "wrong" where one does, or empty


Line = tuple[str, list[Part]]  # with its caption


class Examples(NamedTuple):
    task: str
    system: str
    total: int
    mistaken: int
    wrong: list[list[Line]]
    right: list[list[Line]]


def examples(task: str, folder: Path, system: str, count: int) -> Examples:
    """Drawn at random, so that they are no better than the rest."""
    kind, rows = read_json(folder / "model.json")["kind"], read_jsonl(folder / "test.jsonl")
    random.Random(0).shuffle(rows)
    wrong, right = [], []
    for lines in (_lines(kind, row) for row in rows):
        marks = {part.mark for _, parts in lines for part in parts}
        if "wrong" in marks:
            wrong.append(lines)
        elif "right" in marks or kind == "translation":
            right.append([line for line in lines if line[0] != "gold"])
    return Examples(task, system, len(rows), len(wrong), wrong[:count], right[: count // 2])


def _lines(kind: str, row: dict[str, Any]) -> list[Line]:
    found = row["predicted"]
    if kind in ("tagging", "roles"):
        asked = [("predicate", [Part(row["words"][row["predicate"]])])] if kind == "roles" else []
        return asked + _compared(row["words"], row["spans"], found)
    if kind == "labelling":
        sides = ([[i, i + 1, x] for i, x in enumerate(side)] for side in (row["labels"], found))
        return _compared(row["words"], *sides)
    if kind == "coreference":  # each mention is labelled with the first of its cluster
        words = [word for sentence in row["sentences"] for word in sentence][:_LONGEST]
        firsts = (
            [
                [*one, " ".join(words[slice(*min(c))])]
                for c in side
                for one in c
                if one[1] <= _LONGEST
            ]
            for side in (row["clusters"], found)
        )
        return _compared(words, *firsts)
    if kind == "translation":
        return [("source", [Part(row["source"])]), *_differing(row["target"], found)]
    if kind == "answering":
        answers = [text for text, _ in row["answers"]]
        same = answer_scores(found[0], answers)["exact_match"]
        texts, gold, found = {"question": row["question"].split()}, answers[0], found[0]
    else:
        same, gold = found == row["label"], row["label"]
        keys = {"text": "words", "premise": "premise", "hypothesis": "hypothesis"}
        texts = {name: row[key] for name, key in keys.items() if key in row}
    mark = "right" if same else "wrong"
    lines = [
        (name, [Part(" ".join(words[:_LONGEST]) + " …" * (len(words) > _LONGEST))])
        for name, words in texts.items()
    ]
    return [*lines, ("gold", [Part(gold, "", mark)]), ("model", [Part(found, "", mark)])]


def _compared(words: list[str], gold: list[Any], found: list[Any]) -> list[Line]:
    lines = []
    for name, own, other in (("gold", gold, found), ("model", found, gold)):
        parts, done = [], 0
        for start, end, label in sorted(own, key=lambda span: (span[0], -span[1])):
            if start >= done:  # of nested spans, the outer one
                mark = "right" if [start, end, label] in other else "wrong"
                parts += [
                    Part(" ".join(words[done:start])),
                    Part(" ".join(words[start:end]), label, mark),
                ]
                done = end
        lines.append((name, [*parts, Part(" ".join(words[done:]))]))
    return lines


def _differing(gold: str, found: str) -> list[Line]:
    a, b = gold.split(), found.split()
    sides: tuple[list[Part], list[Part]] = ([], [])
    for change, a0, a1, b0, b1 in SequenceMatcher(None, a, b, autojunk=False).get_opcodes():
        for parts, words in zip(sides, (a[a0:a1], b[b0:b1]), strict=True):
            parts += [Part(" ".join(words), "", "wrong" * (change != "equal"))] * bool(words)
    return [("gold", sides[0]), ("model", sides[1])]
