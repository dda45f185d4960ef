"""Suggestions in the forms that annotation tools import. `readers/reviewed.py` takes them back."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

from unrolled.data.readers.reviewed import COLUMN, FLAG, MARK, NO_LABEL, ROUND, UNREVIEWED
from unrolled.data.spreadsheet import write_csv
from unrolled.runtime.predictor import Record


def write_for_tools(
    folder: Path, answers: list[Record], labels: list[str], several: bool, column: str | None = None
) -> None:
    """With ``several``, a text has any number of labels. ``column`` is the task's `label_column`.

    The JSON is ASCII and the CSV has a byte-order mark, so no project's `encoding` misreads them.
    """
    marks, about = "spans" in answers[0], {COLUMN: column} if column else {}
    (folder / ".gitignore").write_text("# These files quote your text.\n*\n", "utf-8")
    (folder / "label-studio.xml").write_text(_configuration(labels, marks, several), "utf-8")
    tasks = ",\n".join(json.dumps(_label_studio(one, about)) for one in answers)
    (folder / "label-studio.json").write_text(f"[\n{tasks}\n]\n", "utf-8")
    types = [*labels, NO_LABEL] if marks or several else labels
    (folder / "doccano-labels.json").write_text(json.dumps([{"text": x} for x in types]), "utf-8")
    own = about | {ROUND: hashlib.sha256(tasks.encode()).hexdigest()[:12]}
    _write_lines(folder / "doccano.jsonl", (_doccano(one, several) | own for one in answers))
    _write_lines(folder / "prodigy.jsonl", (_prodigy(one, labels, about) for one in answers))
    if not marks:
        rows = [_row(one, several) | about for one in answers]
        write_csv(folder / "suggestions.csv", list(rows[0]), rows, "utf-8-sig")  # for Excel


def _write_lines(path: Path, records: Iterable[Record]) -> None:
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records), "utf-8")


def _configuration(labels: list[str], marks: bool, several: bool) -> str:
    view, item = ElementTree.Element("View"), "Label" if marks else "Choice"
    group = ElementTree.SubElement(view, f"{item}s", name="label", toName="text")
    if not marks:
        group.set("choice", "multiple" if several else "single")
    for label in labels:
        ElementTree.SubElement(group, item, value=label)
    ElementTree.SubElement(view, "Text", name="text", value="$text")
    ElementTree.indent(view)
    return ElementTree.tostring(view, "unicode") + "\n"


def _label_studio(one: Record, about: Record) -> Record:
    """Guesses are predictions, which become annotations only when a person submits them."""
    values = [
        {key: span[key] for key in ("start", "end", "text")} | {"labels": [span["label"]]}
        for span in one.get("spans", ())
    ]
    values += [{"choices": one["labels"]}] if one.get("labels") else []
    form = {
        "from_name": "label",
        "to_name": "text",
        "type": "labels" if "spans" in one else "choices",
    }
    result = [{"id": f"guess{n}", **form, "value": value} for n, value in enumerate(values)]
    return {
        "data": {"text": one["text"], MARK: "label-studio"} | about,
        "predictions": [{"model_version": "unrolled", "result": result}],
    }


def _doccano(one: Record, several: bool) -> Record:
    """It counts an emoji as two characters."""
    if "spans" not in one:
        guess = one["labels"] or [NO_LABEL]
        labels = [*guess, UNREVIEWED] if several else [f"{UNREVIEWED} {guess[0]}"]
        return {"text": one["text"], "label": labels, MARK: "doccano"}
    text, spans = one["text"], [(s["start"], s["end"], s["label"]) for s in one["spans"]]
    for label in [UNREVIEWED] if spans else [NO_LABEL, UNREVIEWED]:
        spans.append((len(text) + 1, len(text + FLAG), label))
        text += FLAG

    def place(offset: int) -> int:
        return len(text[:offset].encode("utf-16-le")) // 2

    return {"text": text, "label": [[place(a), place(b), x] for a, b, x in spans], MARK: "doccano"}


def _prodigy(one: Record, labels: list[str], about: Record) -> Record:
    record = {"text": one["text"], "meta": {MARK: "prodigy"} | about}
    if "spans" not in one:
        return record | {"options": [{"id": x, "text": x} for x in labels], "accept": one["labels"]}
    tokens = [
        token | {"id": index, "ws": one["text"].startswith(" ", token["end"])}
        for index, token in enumerate(one["tokens"])
    ]
    return record | {"tokens": tokens, "spans": one["spans"]}


def _row(one: Record, several: bool) -> Record:
    guess = json.dumps(one["labels"], ensure_ascii=False) if several else one["labels"][0]
    return {"text": one["text"], "label": guess, "reviewed": "", "guess": guess, MARK: "csv"}
