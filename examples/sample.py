"""Write made-up French files to try docs/walk-through.md on: ``python3 sample.py FOLDER``.

Sentences and labels come from templates, so the scores on them say nothing about real text.
"""

import json
import random
import re
import sys
from pathlib import Path

FRAMES = [
    "{PER} a quitté {LOC} {when}.",
    "{when}, {PER} a été nommé à la tête d'{ORG}.",
    "Selon {PER}, l'usine de {LOC} fermera {when}.",
    "{ORG} ouvre un bureau à {LOC}, annonce sa directrice {PER}.",
    "La route de {LOC} est restée fermée {when}.",
    "Les salariés d'{ORG} ont rencontré {PER} {when}.",
    "On a beaucoup parlé de {PER} {when}.",
    "On a beaucoup parlé de {LOC} {when}.",
    "{PER} a surpris tout le monde.",
    "{LOC} a surpris tout le monde.",
    "Rien n'a changé {when}.",
]
TIMES = ["hier", "lundi", "en mars", "cet été", "dans la nuit", "à l'aube", "la semaine dernière"]
SOUNDS = ["ba", "cé", "dou", "fi", "ga", "lè", "mon", "ni", "ro", "sé", "tan", "vi"]


def name(rng: random.Random, kind: str) -> str:
    return ("a" * (kind == "ORG") + "".join(rng.choices(SOUNDS, k=rng.randint(2, 4)))).title()


def sentence(rng: random.Random, known: dict[str, list[str]]) -> dict[str, object]:
    """As doccano exports it."""
    text, spans = "", []
    for index, part in enumerate(re.split(r"[{}]", rng.choice(FRAMES))):
        word = rng.choice(known.get(part, TIMES)) if index % 2 else part
        if part in known:
            word = name(rng, part) if rng.random() < 0.2 else word  # real text has new names too
            spans.append([len(text), len(text) + len(word), part])
        text += word
    return {"text": text[0].upper() + text[1:], "label": spans}


def main(folder: Path) -> None:
    rng = random.Random(1)
    known = {kind: [name(rng, kind) for _ in range(100)] for kind in ("PER", "LOC", "ORG")}
    (folder / "texts").mkdir(parents=True)
    labelled = set()
    for file, count in (("labels.jsonl", 300), ("later.jsonl", 100)):
        records = [sentence(rng, known) for _ in range(count)]
        labelled |= {record["text"] for record in records}
        lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        (folder / file).write_text("".join(lines), encoding="utf-8")
    for number in range(1, 11):
        texts = (str(sentence(rng, known)["text"]) for _ in range(400))
        text = " ".join(text for text in texts if text not in labelled)
        (folder / f"texts/{number}.txt").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
