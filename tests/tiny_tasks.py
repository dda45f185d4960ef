"""Made-up files and small settings for the kinds of task that the tiny study leaves out."""

import json
import random

from tiny_study import PEOPLE, PLACES, SPELLING, VERBS

MODEL = {"hidden": 8, "word_size": 8, "characters": SPELLING, "projection": 12}
FILES = {
    "classification": ("trees.txt", {"format": "trees"}),
    "entailment": ("pairs.csv", {}),
    "answering": ("questions.json", {}),
    "roles": ("stories.conll", {}),
    "coreference": ("stories.conll", {}),
}


def add_tasks(project):
    """Each task has its kind's name."""
    write_files(project.root / "inputs/more")
    project.set("files.more", "inputs/more")
    for kind, (file, data) in FILES.items():
        task = {"kind": kind, "data": {"source": "more", "train": file, **data}, "model": MODEL}
        project.set(f"tasks.{kind}", task | {"training": {"epochs": 1, "batch_tokens": 128}})


def write_files(folder):
    folder.mkdir()
    rng = random.Random(0)
    facts = [[rng.choice(words) for words in (PEOPLE, VERBS, PLACES) * 2] for _ in range(30)]
    trees, pairs, articles, rows = [], ["premise,hypothesis,label"], [], []
    for number, (who, does, where, other, did, there) in enumerate(facts):
        mood = "good" if does in VERBS[2:] else "bad"
        trees.append(f"({mood} (none {who}) ({mood} ({mood} {does}) (none {where})))")
        pairs.append(f"{who} {does} {where},{other} {does} {there},{where == there}")
        context = f"{who} {does} {where}. Then {other} {did} {there}."
        asked = [("Who came first?", who), ("Where then?", there)]
        qas = [
            {"question": q, "answers": [{"text": a, "answer_start": context.rindex(a)}]}
            for q, a in asked
        ]
        articles.append({"paragraphs": [{"context": context, "qas": qas}]})
        rows += sentence(number, (who, 0), does, (where, 1))
        rows += sentence(number, ("She", 0), did, (there, 1 if there == where else 2))
    (folder / "trees.txt").write_text("\n".join(trees))
    (folder / "pairs.csv").write_text("\n".join(pairs))
    (folder / "questions.json").write_text(json.dumps({"data": articles}))
    (folder / "stories.conll").write_text("\n".join(rows))


def sentence(document, subject, verb, thing):
    """CoNLL-2012's rows. The subject and the thing are each a phrase and its entity's number."""
    cells = []
    for (phrase, entity), role in ((subject, "ARG0"), ((verb, None), "V"), (thing, "ARG1")):
        for index, word in enumerate(words := phrase.split()):
            opens, closes = "(" * (index == 0), ")" * (index == len(words) - 1)
            mention = "-" if entity is None else f"{opens}{entity}{closes}"
            cells.append((word, f"{opens and opens + role}*{closes}", mention))
    return [
        *(
            f"story{document} 0 {index} {word} X * - - - - * {role} {mention}"
            for index, (word, role, mention) in enumerate([*cells, (".", "*", "-")])
        ),
        "",
    ]
