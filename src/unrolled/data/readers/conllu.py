"""CoNLL-U, the format of Universal Dependencies: the syntactic words, with tags or spans."""

import re
from pathlib import Path

from unrolled.data.examples import Labelled, Sentence
from unrolled.data.readers.columns import NO_WORD
from unrolled.data.readers.lines import read_lines
from unrolled.data.tags import TAG, to_spans
from unrolled.data.tokenizer import normalize
from unrolled.errors import InputError

_COLUMNS = {"upos": 3, "xpos": 4, "misc": 9}
_ENTITY = re.compile(r"(?:^|\|)(?:NER?|name|Entity)=([^|]+)", re.IGNORECASE)


def read_conllu_spans(path: Path, encoding: str) -> list[Sentence]:
    """Treebanks keep their entities in the last column, as in ``NER=B-PER``."""
    sentences = []
    for one in read_conllu(path, encoding, "misc"):
        tags = [found[1] if (found := _ENTITY.search(cell)) else cell for cell in one.labels]
        spans = to_spans([tag if TAG.fullmatch(tag) else "O" for tag in tags])
        sentences.append(Sentence(one.words, spans, one.document))
    if not any(sentence.spans for sentence in sentences):
        remedy = "For parts of speech, use `kind: labelling`."
        raise InputError(path, None, f"has no tag such as NER=B-PER in its last column. {remedy}")
    return sentences


def read_conllu(path: Path, encoding: str, field: str = "upos") -> list[Labelled]:
    sentences = [Labelled([])]
    documents, column = 0, _COLUMNS[field]
    for number, line in read_lines(path, encoding):
        last, cells = sentences[-1], line.strip(" \t").split("\t")
        if not line.strip():
            sentences += [Labelled([])] * bool(last.words)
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
