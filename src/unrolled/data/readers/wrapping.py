"""From what Label Studio, Prodigy and doccano export, to a plain record for each annotator."""

from collections import Counter, defaultdict
from typing import Any

Record = dict[str, Any]  # a JSON object or a table's row, as the user's file has it
PARTIAL = "_partial"  # the record answers one question about its text, and others may add to it
DENIED = "_denied"  # a label that the text was said not to have


def unwrapped(record: Record, notes: Counter[str]) -> list[Record]:
    if isinstance(record.get("data"), dict):
        return _label_studio(record, notes)
    if "_input_hash" in record or record.get("answer") in ("accept", "reject", "ignore"):
        return _prodigy(record, notes)
    return _older_doccano(record)


def _prodigy(record: Record, notes: Counter[str]) -> list[Record]:
    answer, label = record.get("answer", "accept"), record.get("label")
    if isinstance(label, str) and not {"spans", "accept"} & set(record) and answer != "ignore":
        return [record | {PARTIAL: True} | ({DENIED: label} if answer == "reject" else {})]
    if answer != "accept":
        notes["records dropped for being rejected or ignored"] += 1
        return []
    if isinstance(spans := record.get("spans"), list):
        kept = [
            s
            for s in spans
            if not (isinstance(s, dict) and s.get("answer") in ("reject", "ignore"))
        ]
        notes["spans dropped for being rejected"] += len(spans) - len(kept)
        record = record | {"spans": kept, PARTIAL: record.get("_view_id") == "ner"}
    return [{"label": record["accept"], **record} if "accept" in record else record]


def _older_doccano(record: Record) -> list[Record]:
    """Its `annotations` are classes or spans, each with its `user`."""
    entries, users = record.get("annotations"), defaultdict(list)
    if not (
        isinstance(entries, list) and all(isinstance(e, dict) and "label" in e for e in entries)
    ):
        return [record]
    for entry in entries:
        users[entry.get("user")].append(entry)
    rest = {key: value for key, value in record.items() if key != "annotations"}
    if all(
        key == "label" or "user" in key or key in ("id", "prob", "document")
        for e in entries
        for key in e
    ):
        found = [
            {"label": [e["label"] for e in own], "annotator": who} for who, own in users.items()
        ]
    else:
        found = [{"annotations": own, "annotator": who} for who, own in users.items()]
    return [rest | one for one in found] or [record]


def _label_studio(task: Record, notes: Counter[str]) -> list[Record]:
    done = task.get("annotations") or task.get("completions") or []
    done = [one for one in done if not one.get("was_cancelled")]
    notes["tasks dropped for having no annotation"] += not done
    records = []
    for index, one in enumerate([one for one in done if one.get("ground_truth")][:1] or done):
        spans, choices = [], list[str]()
        for result in one["result"]:
            value = result.get("value", {})
            paths = ["/".join(path) for path in value.get("taxonomy", [])]
            if "start" not in value:
                choices += [*value.get("choices", []), *paths]
                notes["relations and other results left out"] += not {"choices", "taxonomy"} & set(
                    value
                )
            elif {"choices", "rating"} & set(value) or isinstance(value.get("text"), list):
                notes["attributes of spans left out"] += 1
            else:
                spans.append({"labels": paths or value.get("hypertextlabels", []), **value})
        own = {"spans": spans} | ({"label": choices} if choices else {})
        who = {"id": task.get("id"), "annotator": f"#{index}", "annotation_id": f"#{index}"}
        records.append({**task["data"], **own, **who})
    return records


def with_denials(
    records: list[tuple[int, Record]], notes: Counter[str]
) -> list[tuple[int, Record]]:
    """Where all were asked about one label, a no is a class. Otherwise it names none."""
    if len({one["label"] for _, one in records if one.get(PARTIAL) and "spans" not in one}) == 1:
        return [
            (n, one | {"label": f"not {one[DENIED]}"} if DENIED in one else one)
            for n, one in records
        ]
    kept = [(number, one) for number, one in records if DENIED not in one]
    notes["records dropped for being rejected or ignored"] += len(records) - len(kept)
    return kept
