"""Two formats of opinions: SemEval-2022's structured sentiment, and an archive of MPQA."""

import tarfile
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from unrolled.data.examples import Sentence
from unrolled.data.marked_text import MarkedText, is_blank
from unrolled.data.readers.lines import read_document
from unrolled.data.readers.reviewed import Record
from unrolled.data.tags import to_spans
from unrolled.data.tokenizer import tokens_of, unescaped
from unrolled.errors import InputError
from unrolled.tasks.tagging.spec import TaggedFormat

_SHAPE = "a `text`, and `opinions` that each have a `Target` and a `Polarity`"


def read_opinions(path: Path, encoding: str, notes: Counter[str]) -> list[Sentence]:
    """As in task 10: each opinion's target, with its polarity."""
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


def _sentence(record: Record, notes: Counter[str]) -> Sentence:
    text: str = record["text"]
    polarities: dict[tuple[int, int], Counter[str]] = defaultdict(Counter)
    for opinion in record["opinions"]:
        quotes, parts = opinion["Target"]
        notes["discontinuous targets kept as their parts"] += len(parts) > 1
        for quote, part in zip(quotes, parts, strict=True):
            start, end = map(int, part.split(":"))
            if (found := text[start:end]) != quote:
                raise ValueError(f"the text has {found!r} at {part}, not {quote!r}")
            polarities[start, end][opinion["Polarity"].strip()] += 1
    mixed = sum(len(counts) > 1 for counts in polarities.values())
    notes["targets of mixed polarity given the commonest, or else the first"] += mixed
    marks = [(*place, counts.most_common(1)[0][0]) for place, counts in polarities.items()]
    document, tokens = str(record.get("sent_id", "")).rpartition("-")[0], tokens_of(text, "spaced")
    if any(is_blank(text[start:end]) for start, end, _ in marks):
        raise ValueError("a target holds no word")
    if not tokens.words:
        return Sentence([])
    marked = MarkedText(text, marks, document).sentence([tokens], marks, len(text))
    return replace(marked, words=list(marked.words))  # they came split, with spaces between them


def read_mpqa(path: Path, layer: str, fold: int) -> dict[str, list[Sentence]]:
    """Irsoy and Cardie's opinion expressions, in one of the ten standard folds."""
    try:
        return _read_fold(path, layer, fold)
    except (tarfile.TarError, EOFError, KeyError, ValueError, IndexError) as error:
        problem = f"is not a whole mpqa-opexps.tar.gz ({error}). Use the catalog's mpqa_opexps."
        raise InputError(path, None, problem) from error


def _read_fold(path: Path, layer: str, fold: int) -> dict[str, list[Sentence]]:
    with tarfile.open(path) as archive:
        files = {m.name: f.read().decode() for m in archive if (f := archive.extractfile(m))}
    # Dev is what a fold's lists leave of the subset, and is the same in every fold.
    split_of = dict.fromkeys(files["datasplit/doclist.mpqaOriginalSubset"].split(), "dev")
    for split in ("train", "test"):
        split_of |= dict.fromkeys(files[f"datasplit/filelist_{split}{fold}"].split(), split)
    documents = [line.split()[-1] for line in files["sentenceid.txt"].splitlines()]
    blocks = files[f"{layer}.txt"].strip("\n").split("\n\n")
    splits: dict[str, list[Sentence]] = {"train": [], "dev": [], "test": []}
    for document, block in zip(documents, blocks, strict=True):
        if document in split_of:
            rows = [line.split("\t") for line in block.split("\n")]
            words = [unescaped(row[0]) for row in rows]
            spans = to_spans([row[-1] for row in rows], layer.upper())
            splits[split_of[document]].append(Sentence(words, spans, document))
    return splits


OPINIONS = TaggedFormat(
    lambda path, dataset, notes: read_opinions(path, dataset.settings.encoding, notes),
    test=lambda head: head.json and any("opinions" in record for record in head.records[:1]),
)
MPQA = TaggedFormat(
    lambda path, dataset, _: read_mpqa(path, dataset.settings.layer, dataset.settings.fold)
)
