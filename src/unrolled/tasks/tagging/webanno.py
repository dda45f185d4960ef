"""WebAnno TSV 3, as WebAnno and INCEpTION export it."""

import re
from collections import Counter
from pathlib import Path

from unrolled.data.dataset import Dataset
from unrolled.data.detect import Head
from unrolled.data.examples import Sentence
from unrolled.data.readers.lines import read_lines
from unrolled.data.tags import WordSpan, in_order
from unrolled.data.tokenizer import normalize
from unrolled.errors import InputError
from unrolled.tasks.tagging.spec import TaggedData, TaggedFormat

_OF_WORDS = ("POS", "Lemma", "MorphologicalFeatures", "Chunk", "SurfaceForm", "Stem")
_ROW = re.compile(r"(\d+)-\d+(\.\d+)?")
_ANNOTATION = re.compile(r"((?:\\.|[^\\|\[])+)(?:\[(\d+)\])?")


def _is_webanno(head: Head) -> bool:
    return any(line.startswith("#FORMAT=WebAnno TSV") for line in head.lines[:1])


def _read(path: Path, dataset: Dataset[TaggedData], notes: Counter[str]) -> list[Sentence]:
    """Every layer of spans gives its `value`, or else its last feature, or else its name."""
    settings, columns, width = dataset.settings, dict[int, str](), 3
    rows: dict[str, tuple[list[str], dict[object, WordSpan]]] = {}  # by sentence
    for number, line in read_lines(path, settings.encoding):
        cells = line.rstrip().split("\t")
        if line.startswith("#FORMAT=") and "TSV 3" not in line:
            raise InputError(path, number, "is of an older WebAnno TSV. Export version 3 instead.")
        if line.startswith(("#T_SP=", "#T_CH=", "#T_RL=")):
            layer, *features = cells[0].rstrip("|").split("|")
            name, features = re.split("[.=]", layer)[-1], features or [""]
            own = [i for i, f in enumerate(features) if "." not in f and not f.startswith("ROLE_")]
            if line.startswith("#T_SP") and name not in _OF_WORDS and own:
                columns[width + next((i for i in own if features[i] == "value"), own[-1])] = name
            else:
                notes[f"files whose layer {name} is left out"] += 1
            width += len(features)
        elif line.strip() and not line.startswith("#"):
            if not (place := _ROW.fullmatch(cells[0])) or len(cells) < 3:
                problem = "should start as `1-1<tab>0-4<tab>word`. Export the file again."
                raise InputError(path, number, problem)
            words, spans = rows.setdefault(place[1], ([], {}))
            if not (place[2] and words):  # a part of a word follows the whole of it
                words.append(normalize(_plain(cells[2])))
            chosen = {settings.tag_column - 1: "SPAN"} if settings.tag_column else columns
            for column in (c for c in chosen if c < len(cells) and cells[c] != "_"):
                for label, identity in _ANNOTATION.findall(cells[column]):
                    key = (column, identity or (number, label))
                    notes["spans widened to whole words"] += bool(place[2]) and key not in spans
                    start = spans[key].start if key in spans else len(words) - 1
                    name = chosen[column] if label == "*" else _plain(label)
                    spans[key] = WordSpan(start, len(words), name)
    parts = Counter(key for _, spans in rows.values() for key in spans)
    notes["spans cut at the end of a sentence"] += sum(count > 1 for count in parts.values())
    found = ((words, in_order(spans.values())) for words, spans in rows.values())
    sentences = [Sentence(words, spans, _name(path)) for words, spans in found]
    marks = ((index, span) for index, one in enumerate(sentences) for span in one.spans)
    dataset.copies.note(path, {}, "\n".join(one.text for one in sentences), marks, sentences)
    return sentences


def _name(path: Path) -> str:
    """A project's export has a folder for each document, and in it a file for each annotator."""
    return path.parent.name if path.parent.parent.name in ("annotation", "curation") else path.name


def _plain(cell: str) -> str:
    return re.sub(r"\\(.)", r"\1", cell)


WEBANNO = TaggedFormat(_read, signature=_is_webanno)
