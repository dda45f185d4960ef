"""PropBank's English Web Treebank files, whose masked words come from Universal Dependencies."""

import re
from collections import Counter
from pathlib import Path

from unrolled.data.readers.conll2012 import read_sentences
from unrolled.data.readers.conllu import read_conllu
from unrolled.data.readers.lines import read_lines
from unrolled.tasks.roles.columns import propositions
from unrolled.tasks.roles.example import Proposition

SKELETONS = "**/*.gold_skel"


def read_propbank(treebank: Path, skeletons: list[Path], notes: Counter[str]) -> list[Proposition]:
    """The documents of one CoNLL-U file. `reviews-001325` is `reviews/00/001325.xml.gold_skel`."""
    paths = {f"{path.parent.parent.name}-{path.name.split('.xml')[0]}": path for path in skeletons}
    marks = (re.match(r"#\s*newdoc\b(?: id = (\S+))?", line) for _, line in read_lines(treebank))
    names = {f"{treebank.name}#{n}": mark[1] for n, mark in enumerate(filter(None, marks), 1)}
    documents: dict[str, list[list[str]]] = {}
    for sentence in read_conllu(treebank, "utf-8"):
        documents.setdefault(names.get(sentence.document, ""), []).append(sentence.words)
    found = []
    for name, texts in documents.items():
        masked = [rows for _, rows in read_sentences(paths[name], "utf-8")] if name in paths else []
        if list(map(len, masked)) == list(map(len, texts)):
            for rows, words in zip(masked, texts, strict=True):
                found += propositions(paths[name], rows, words, name, notes)
        else:
            reason = "sentences of other lengths" if masked else "no file of roles"
            notes[f"documents dropped for having {reason}"] += 1
            notes["sentences dropped with those documents"] += len(texts)
    return found
