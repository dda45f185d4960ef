"""CoNLL-U, the format of Universal Dependencies: the syntactic words, with tags or spans."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from unrolled.data.examples import Labelled, Sentence
from unrolled.data.readers.columns import NO_WORD
from unrolled.data.readers.lines import read_lines
from unrolled.data.tags import TAG, to_spans
from unrolled.data.tokenizer import normalize
from unrolled.errors import InputError

_COLUMNS = {"upos": 3, "xpos": 4, "misc": 9}
_USUAL = ("ne", "ner", "name", "entity", "")  # keys, of which the last is a tag by itself


def entity_key(cells: Iterable[str]) -> str | None:
    """Under which key the last column has span tags, as in ``NER=B-PER``."""
    pairs = [part.rpartition("=") for cell in cells for part in cell.split("|")]
    typed = Counter(key for key, _, tag in pairs if len(tag) > 2 and TAG.fullmatch(tag))
    uses = Counter(key for key, _, tag in pairs if tag not in ("O", "_"))
    keys = [key for key, n in typed.most_common() if key.lower() in _USUAL or n > 0.9 * uses[key]]
    keys = [key for key in keys if key.lower() not in ("chunk", "bunsetubilabel", "luwbilabel")]
    return min(keys, key=lambda key: key.lower() not in _USUAL, default=None)


def read_conllu_spans(path: Path, encoding: str) -> list[Sentence]:
    """Treebanks keep their entities in the last column."""
    rows, sentences = read_conllu(path, encoding, "misc"), []
    if (key := entity_key(cell for one in rows for cell in one.labels)) is None:
        remedy = "For parts of speech, use `kind: labelling`."
        raise InputError(path, None, f"has no tag such as NER=B-PER in its last column. {remedy}")
    keyed = re.compile(rf"(?:^|\|){re.escape(key)}=([^|]+)", re.IGNORECASE)
    for one in rows:
        tags = [found[1] if key and (found := keyed.search(cell)) else cell for cell in one.labels]
        spans = to_spans([tag if TAG.fullmatch(tag) and "=" not in tag else "O" for tag in tags])
        sentences.append(Sentence(one.words, spans, one.document))
    return sentences


def read_conllu(path: Path, encoding: str, field: str = "upos") -> list[Labelled]:
    sentences = [Labelled([])]
    documents, column = 0, _COLUMNS[field]
    for number, line in read_lines(path, encoding):
        last, cells = sentences[-1], line.strip(" \t").split("\t")
        if not line.strip():
            if last.words:
                sentences.append(Labelled([]))
        elif cells[0].startswith("#"):
            documents += bool(re.match(r"#\s*newdoc\b", cells[0]))
        elif len(cells) != 10 or not all(cells):
            problem = "should have ten columns with tabs between them. Write _ in an empty one."
            raise InputError(path, number, problem)
        elif not NO_WORD.fullmatch(cells[0]):
            if cells[0] != str(expected := len(last.words) + 1):
                problem = f"should be word {expected}. Put a blank line between sentences."
                raise InputError(path, number, problem)
            if cells[column] == "_" and field != "misc":
                raise InputError(path, number, f"has no {field}. Add it, or set `field`.")
            last.words.append(normalize(cells[1]))
            last.labels.append(cells[column])
            last.document = f"{path.name}#{documents}" if documents else ""
    if not sentences[0].words:
        raise InputError(path, None, "has no words. Check the file.")
    return [sentence for sentence in sentences if sentence.words]
