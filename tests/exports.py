"""The same labelled sentences, as each tool writes them."""

import csv
import io
import json

from openpyxl import Workbook

from unrolled.data.tags import to_tags

NAMES = ["O", "B-LOC", "I-LOC", "B-PER", "I-PER"]


def marked(sentence):
    """Its text, and each span as start, end, label and quote."""
    words = sentence.words
    starts = [len(" ".join([*words[:index], ""])) for index in range(len(words) + 1)]
    marks = [(starts[a], starts[b] - 1, x, " ".join(words[a:b])) for a, b, x in sentence.spans]
    return sentence.text, marks


def tags(sentence):
    return to_tags(sentence.spans, len(sentence.words), "bio")


def units(text, offset):
    """As a browser counts."""
    return len(text[:offset].encode("utf-16-le")) // 2


def studio_values(text, marks):
    return [
        {"start": units(text, a), "end": units(text, b), "text": quote, "labels": [label]}
        for a, b, label, quote in marks
    ]


RECORDS = {
    "doccano": lambda text, marks: {"id": 1, "text": text, "label": [m[:3] for m in marks]},
    "doccano with relations": lambda text, marks: {
        "text": text,
        "entities": [{"label": x, "start_offset": a, "end_offset": b} for a, b, x, _ in marks],
        "relations": [],
    },
    "prodigy": lambda text, marks: (
        {"text": text, "_input_hash": 1, "tokens": [{"text": "?"}], "answer": "accept"}
        | ({"spans": [{"start": a, "end": b, "label": x} for a, b, x, _ in marks]} if marks else {})
    ),
    "spacy": lambda text, marks: [text, {"entities": [m[:3] for m in marks]}],
    "label studio": lambda text, marks: {
        "data": {"text": text},
        "annotations": [{"result": [{"value": v} for v in studio_values(text, marks)]}],
    },
    "label studio, short": lambda text, marks: {"text": text, "own": studio_values(text, marks)},
}


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def delimited(rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def workbook(rows):
    book, content = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.create_sheet("Sheet2")
    book.save(content)
    return content.getvalue()


def tagged_files(sentences):
    """By name. A file called brat.ann needs brat.txt."""
    files = {}
    for name, record in RECORDS.items():
        records = [record(*marked(sentence)) for sentence in sentences]
        files[f"{name}.jsonl"], files[f"{name}.json"] = (
            jsonl(records),
            json.dumps(records, indent=1),
        )
    files["rows.jsonl"] = jsonl({"tokens": s.words, "ner_tags": tags(s)} for s in sentences)
    rows = [row for s in sentences for row in [*zip(s.words, tags(s), strict=True), ("", "")]]
    numbered = [("Sentence #", "Word", "POS", "Tag")] + [
        (f"Sentence: {number}" * (not index), word, "NN", tag)
        for number, s in enumerate(sentences)
        for index, (word, tag) in enumerate(zip(s.words, tags(s), strict=True))
    ]
    for name, table in (("blank rows", rows), ("numbered", numbered)):
        files[f"{name}.xlsx"] = workbook(table)
        for suffix, delimiter in (("csv", ","), ("txt", ";"), ("tsv", "\t")):
            files[f"{name}.{suffix}"] = delimited(table, delimiter)
    files["misc.conllu"] = "\n".join(
        "".join(
            f"{n}\t{word}\t_\tX\t_\t_\t_\t_\t_\tSpaceAfter=No|NER={tag}\n"
            for n, (word, tag) in enumerate(zip(s.words, tags(s), strict=True), 1)
        )
        for s in sentences
    )
    text, lines = "", []
    for own, marks in map(marked, sentences):
        for a, b, label, quote in marks:
            lines.append(f"T{len(lines)}\t{label} {len(text) + a} {len(text) + b}\t{quote}\n")
        text += own + "\r\n\r\n"
    return files | {"brat.txt": text, "brat.ann": "".join(lines)}
