"""Texts with one label each: in a table, in fastText's lines, or as bracketed trees."""

import re
from collections import Counter
from functools import partial
from pathlib import Path

from unrolled.data.dataset import HELD_OUT, SPLITS, Dataset
from unrolled.data.detect import Head
from unrolled.data.examples import Classified, Content
from unrolled.data.formats import Format, refusing
from unrolled.data.readers import aligned
from unrolled.data.readers.classes import label_column, read_classes, relabelled
from unrolled.data.readers.lines import is_plain, read_lines, read_whole
from unrolled.data.readers.table import NoHeader, read_grid
from unrolled.data.tags import WordSpan
from unrolled.data.tokenizer import unescaped, unit_of, words
from unrolled.errors import InputError
from unrolled.tasks.classification.spec import ClassifiedData

_Dataset = Dataset[ClassifiedData]
_PART = re.compile(r"\([^() \t]*|\)|[^() \t]+")  # a no-break space can be part of a word


def _read_table(path: Path, dataset: _Dataset, notes: Counter[str]) -> list[Classified]:
    settings = dataset.settings
    try:
        texts = read_classes(path, dataset, notes, Classified, "text_column")
    except NoHeader:
        named = settings.text_column or settings.label_column
        grid = [] if named else [cells for _, cells in read_grid(path, settings.encoding)]
        if (column := label_column(grid)) is None:
            raise
        rows = [[cells[1 - column], cells[column]] for cells in grid]
        if " " not in rows[0][0] and all(label != rows[0][1] for _, label in rows[1:]):
            notes[f"first rows taken for a header: {', '.join(rows.pop(0))}"] += 1
        texts = [Classified(words(text, unit_of(settings.language)), label) for text, label in rows]
    return relabelled(texts, settings.relabel, notes)


def _has_trees(head: Head) -> bool:
    return head.mostly(r"\s*\(\S+ .*\)\)\s*")


def _read_trees(path: Path, dataset: _Dataset, notes: Counter[str]) -> list[Classified]:
    """One a line, whose nodes are labels: ``(3 (2 quite) (3 good))``."""
    texts, relabel = [], dataset.settings.relabel
    for number, line in read_lines(path, dataset.settings.encoding):
        if line.strip():
            if (text := _tree(line)) is None:
                problem = "is not one tree. Balance its brackets, and start each with a label."
                raise InputError(path, number, problem)
            renamed = ((span, relabel.get(span.label, span.label)) for span in text.phrases)
            text.phrases = [span._replace(label=label) for span, label in renamed if label]
            texts.append(text)
    return relabelled(texts, relabel, notes)


def _tree(line: str) -> Classified | None:
    words, phrases, opened = list[str](), list[WordSpan](), list[tuple[int, str]]()
    for part in _PART.findall(line):
        if part == "(" or (not opened and (words or part[0] != "(")):
            return None
        if part[0] == "(":
            opened.append((len(words), part[1:]))
        elif part == ")":
            start, label = opened.pop()
            phrases.append(WordSpan(start, len(words), label))
        else:
            words.append(unescaped(re.sub(r"\\([/*])", r"\1", part)))
    if opened or any(phrase.start == phrase.end for phrase in phrases):
        return None
    return Classified(words, phrases[-1].label, phrases[:-1])


def _read_aligned(paths: list[Path], dataset: _Dataset, notes: Counter[str]) -> list[Classified]:
    settings, unit = dataset.settings, unit_of(dataset.settings.language)
    files = aligned.read_aligned(paths, settings.encoding, aligned.are_class_lines, notes)
    texts = [Classified(words(text, unit), label) for _, rows in files for _, text, label in rows]
    return relabelled(texts, settings.relabel, notes)


def _in_folders(paths: list[Path], encoding: str) -> list[Path]:
    """Files of plain text that lie in several folders, and any that lie above those."""
    plain = [path for path in paths if is_plain(path)]
    firsts = {path.parent: path for path in reversed(_deepest(plain))}
    if not 1 < len(firsts) < len(plain) or 2 * len(plain) <= len(paths):
        return []
    if any(folder.name.lower() in SPLITS or HELD_OUT.fullmatch(folder.name) for folder in firsts):
        return []
    heads = [Head(path, encoding) for path in list(firsts.values())[:5]]
    is_labelled = (
        head.fasttext or head.json or _has_trees(head) or head.content() for head in heads
    )
    return [] if all(is_labelled) else plain


def _deepest(paths: list[Path]) -> list[Path]:
    """Those at the depth at which most are."""
    depths = Counter(len(path.absolute().parts) for path in paths)
    usual = max(depths, key=lambda depth: (depths[depth], depth), default=0)
    return [path for path in paths if len(path.absolute().parts) == usual]


def _read_folders(paths: list[Path], dataset: _Dataset, notes: Counter[str]) -> list[Classified]:
    settings, unit, kept = dataset.settings, unit_of(dataset.settings.language), _deepest(paths)
    notes["files left out for lying outside the classes' folders"] += len(paths) - len(kept)
    texts = ((read_whole(path, settings.encoding), path.absolute().parent.name) for path in kept)
    return relabelled(
        [Classified(words(t, unit), name) for t, name in texts], settings.relabel, notes
    )


_ALONE = "is not enough by itself."
ALIGNED = Format(
    refusing(f"{_ALONE} Give a file with a text on each line, and one with their classes."),
    takes=partial(aligned.taken, is_labels=aligned.are_class_lines),
    read_together=_read_aligned,
)
FOLDERS = Format(
    refusing(f"{_ALONE} Give a folder for each class, with a file of plain text for each example."),
    takes=_in_folders,
    read_together=_read_folders,
)
TABLE = Format(_read_table, Content.LABELLED_TEXTS)
TREES = Format(
    _read_trees, test=_has_trees, signature=lambda head: _has_trees(head) and not head.json
)
FASTTEXT = Format(_read_table, signature=lambda head: head.fasttext and not _has_trees(head))
