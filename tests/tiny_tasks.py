"""Made-up files and small settings for the kinds of task that the tiny study leaves out."""

import json
import random

from tiny_study import PEOPLE, PLACES, SPELLING, VERBS, tagged_sentences

MODEL = {"hidden": 8, "word_size": 8, "characters": SPELLING, "projection": 12}
FILES = {
    "classification": ("trees.txt", {"format": "trees"}),
    "entailment": ("pairs.csv", {}),
    "answering": ("questions.json", {}),
    "roles": ("stories.conll", {}),
    "coreference": ("stories.conll", {}),
    "spans": ("nested.jsonl", {}),
    "multilabel": ("topics.csv", {}),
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
    nested, topics = [], ["text,labels"]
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
        text = f"{who} of {where} {does} {there}."
        whole, place = len(f"{who} of {where}"), len(text) - 1 - len(there)
        spans = [
            [0, whole, "PER"],
            [whole - len(where), whole, "LOC"],
            [place, len(text) - 1, "LOC"],
        ]
        nested.append(json.dumps({"text": text, "label": spans}))
        labels = ["good"] * (mood == "good") + ["near"] * (where in PLACES[:2])
        topics.append(f"{who} {does} {where},{'#'.join(labels)}")
    (folder / "nested.jsonl").write_text("\n".join(nested))
    (folder / "topics.csv").write_text("\n".join(topics))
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


USES = {"1:01:00::": "Ada visits Oslo", "1:02:00::": "Oslo likes Chen today"}


def write_more_inputs(folder):
    (folder / "glove.txt").write_text("ada 1 0 2\nOslo 0 1 0\noslo 3 1 0\n")
    # A word's label is its place in the sentence, which no layer without context can know.
    rows = (
        "".join(f"{w}\tAT{i}\n" for i, (w, _) in enumerate(s)) for s in tagged_sentences(150, 3)
    )
    (folder / "words.tsv").write_text("\n".join(rows))
    semcor, xml, key = "", "", ""
    for number, (sense, text) in enumerate([*USES.items(), ("1:03:00::", "Oslo")]):
        words, lemma = text.split(), "oslo" if sense in USES else "unheard"
        tagged = (f"<wf{f' lemma=oslo lexsn={sense}' * (w == 'Oslo')}>{w}</wf>\n" for w in words)
        semcor += f"<s>\n{''.join(tagged)}</s>\n" * (2 - number)
        instance = f'<instance id="{number}" lemma="{lemma}" pos="NOUN">Oslo</instance>'
        xml += f"<sentence>{''.join(instance if w == 'Oslo' else f'<wf>{w}</wf>' for w in words)}"
        xml, key = xml + "</sentence>", f"{key}{number} {lemma}%{sense}\n"
    (folder / "semcor").write_text(semcor)
    (folder / "senses").mkdir()
    (folder / "senses/ALL.data.xml").write_text(f"<corpus><text>{xml}</text></corpus>")
    (folder / "senses/ALL.gold.key.txt").write_text(key)
