"""What Label Studio, Prodigy and doccano export, as a plain record for each annotator.

Only the records that a person saw are labels.
"""

from collections import Counter, defaultdict
from typing import Any

from unrolled.data.examples import SUGGESTED, in_group
from unrolled.data.readers.label_names import plain

Record = dict[str, Any]  # a JSON object or a table's row, as the user's file has it
PARTIAL = "_partial"  # the record answers one question about its text, and others may add to it
DENIED = "_denied"  # a label that the text was said not to have
MARK = "suggested_for"  # a key or a column, which names the tool
COLUMN = "suggested_as"  # the `label_column` of the task that it was suggested for, if it has one
CHANCE = "suggested_by_chance"  # so it may be scored, like any other labelled text
ROUND = "suggested_round"  # tells one file of suggestions from another in a doccano project
# doccano exports every text, seen or not. So each has this label, which the annotator removes.
UNREVIEWED = "UNREVIEWED"
# Unless a project is shared, only the importer has that label. Anyone can give a text this one.
NO_LABEL = "NO_LABEL"
FLAG = " [?]"  # ends a text for doccano once for each of these, to give it a span of its own
FORMULA = ("=", "+", "-", "@", "\t", "\r")  # a cell that starts so is written after an apostrophe
SHEET = {"text", "reviewed", "guess"}  # tell our spreadsheet even without its mark
_DECLINED = ("reject", "ignore")  # Prodigy's answers, other than "accept"
_LABEL_KEYS = ("label", "labels", "entities", "cats", "annotations", "spans")
_OF_SHEET = (*SHEET, MARK, COLUMN, CHANCE)
_UNOPENED = (
    "texts dropped for having no label, since doccano also exports those that nobody opened "
    f"(give the label {NO_LABEL} to a text that has none)"
)


def unwrapped(record: Record, notes: Counter[str]) -> list[Record]:
    if isinstance(record.get("data"), dict):
        return _label_studio(record, notes)
    if "_input_hash" in record or record.get("answer") in ("accept", *_DECLINED):
        return _prodigy(record, notes)
    turns = record.get("messages") or record.get("conversations")
    if isinstance(turns, list) and all(isinstance(turn, dict) for turn in turns):
        return [_chat(turns) | record]
    return _older_doccano(record)


def _chat(turns: list[Record]) -> Record:
    """As for tuning a language model: the user's last turn is a text, and the answer its label."""
    roles = (str(one.get("role", one.get("from"))).strip().lower() for one in turns)
    said = {
        role: one.get("content", one.get("value")) for role, one in zip(roles, turns, strict=True)
    }
    text, label = said.get("user", said.get("human")), said.get("assistant", said.get("gpt"))
    return {"text": text, "label": label}


def _prodigy(record: Record, notes: Counter[str]) -> list[Record]:
    answer, label = record.get("answer", "accept"), record.get("label")
    if isinstance(label, str) and not {"spans", "accept"} & set(record) and answer != "ignore":
        return [record | {PARTIAL: True} | ({DENIED: label} if answer == "reject" else {})]
    if answer != "accept":
        notes["records dropped for being rejected or ignored"] += 1
        return []
    if isinstance(spans := record.get("spans"), list):
        kept = [s for s in spans if not (isinstance(s, dict) and s.get("answer") in _DECLINED)]
        notes["spans dropped for being rejected"] += len(spans) - len(kept)
        record = record | {"spans": kept, PARTIAL: record.get("_view_id") == "ner"}
    return [{"label": record["accept"], **record} if "accept" in record else record]


def _older_doccano(record: Record) -> list[Record]:
    """Its `annotations` are classes or spans, each with its `user`."""
    entries, users = record.get("annotations"), defaultdict(list)
    if not isinstance(entries, list):
        return [record]
    if not all(isinstance(entry, dict) and "label" in entry for entry in entries):
        return [record]
    for entry in entries:
        users[entry.get("user")].append(entry)
    rest = {key: value for key, value in record.items() if key != "annotations"}
    keys = {key for entry in entries for key in entry if "user" not in key}
    if keys <= {"label", "id", "prob", "document"}:
        given = {who: {"label": [e["label"] for e in marks]} for who, marks in users.items()}
    else:
        given = {who: {"annotations": marks} for who, marks in users.items()}
    return [rest | labels | {"annotator": who} for who, labels in given.items()] or [record]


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
                is_other = not {"choices", "taxonomy"} & set(value)
                notes["relations and other results left out"] += is_other
            elif {"choices", "rating"} & set(value) or isinstance(value.get("text"), list):
                notes["attributes of spans left out"] += 1
            else:
                spans.append({"labels": paths or value.get("hypertextlabels", []), **value})
        labels = {"spans": spans} | ({"label": choices} if choices else {})
        who = {"id": task.get("id"), "annotator": f"#{index}", "annotation_id": f"#{index}"}
        records.append({**task["data"], **labels, **who})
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


def document_of(record: Record, group_column: str | None) -> str:
    """How the names of its examples' documents start."""
    mark = SUGGESTED if noted(record, MARK) and not noted(record, CHANCE) else ""
    if not group_column:
        return mark
    meta, wanted = record.get("meta"), group_column.casefold()
    cells = (meta if isinstance(meta, dict) else {}) | record
    value = next((v for key, v in cells.items() if key.strip().casefold() == wanted), None)
    is_blank = value is None or value != value  # pandas writes NaN
    return mark if is_blank else mark + in_group(plain(str(value)))


def noted(record: Record, key: str) -> object:
    """What `suggest` wrote beside the text."""
    meta = record.get("meta")
    return record.get(key) or (meta.get(key) if isinstance(meta, dict) else None)


def is_answered(record: Record) -> bool:
    """Whether Prodigy, Label Studio or an early doccano says that a person dealt with it."""
    return any(map(record.get, ("answer", "annotation_id", "annotation_approver")))


def reviewed(
    records: list[tuple[int, Record]], notes: Counter[str], may_have_none: bool
) -> list[tuple[int, Record]]:
    """Of one file's. With ``may_have_none``, a text without labels would be learned as such."""
    rounds, kept = _rounds_with_marks([one for _, one in records]), []
    for number, record in records:
        if {key.lower() for key in record} >= SHEET:
            record = {_own_name(key): _as_typed(value) for key, value in record.items()}
            record |= {MARK: "csv"} if record["guess"] else {}
        elif noted(record, MARK) == "csv":
            record = {key: _as_typed(value) for key, value in record.items()}
        is_suggested = noted(record, MARK) == "doccano"
        if is_suggested and isinstance(record.get("text"), str):
            record = record | {"text": record["text"].removesuffix(FLAG).removesuffix(FLAG)}
        if not _was_seen(record):
            notes["suggestions dropped for not being reviewed"] += 1
        elif not may_have_none:
            kept.append((number, record))
        elif _is_doccano(record):
            lost_its_mark = is_suggested and str(record.get(ROUND)) in rounds
            if _has_labels(record) or is_answered(record) or lost_its_mark:
                kept.append((number, _confirmed(record)))
            else:
                notes[_UNOPENED] += 1
        elif _lacks_answer(record) and not _has_labels(record):
            notes["tasks dropped for having no annotation"] += 1
        else:
            kept.append((number, record))
    return kept


def _was_seen(record: Record) -> bool:
    """Only a suggestion has labels that nobody may have seen."""
    match noted(record, MARK):
        case "doccano":
            return not _is_marked(record)
        case "csv" if not is_answered(record):
            if str(record.get("reviewed") or "").lower() not in ("", "no", "n", "false", "0"):
                return True
            others = [value for key, value in record.items() if key not in _OF_SHEET]
            given = [record["label"]] if "label" in record else others  # it may be renamed
            return "guess" in record and record["guess"] not in given
        case "prodigy" | "label-studio":
            return is_answered(record)
    return True


def _is_marked(record: Record) -> bool:
    return UNREVIEWED in str([value for key, value in record.items() if key != "text"])


def _rounds_with_marks(records: list[Record]) -> set[str]:
    """Where some marks are left, the file's owner had them all, and removed the others."""
    ours = [record for record in records if noted(record, MARK) == "doccano"]
    if len({str(record.get("text")) for record in ours}) < len(ours):  # several members' files
        return set()
    return {str(record.get(ROUND)) for record in ours if _is_marked(record)}


def _is_doccano(record: Record) -> bool:
    """By the keys that one or another of its versions writes."""
    if noted(record, MARK) == "doccano":
        return True
    has_keys = bool({"Comments", "data", "annotation_approver"} & set(record))
    return has_keys and "id" in record and bool({"label", "entities", "annotations"} & set(record))


def _lacks_answer(record: Record) -> bool:
    """Prodigy's streams and Label Studio's short exports can hold what nobody was shown."""
    is_task = "_input_hash" in record or {"annotator", "annotation_id"} <= set(record)
    return is_task and not is_answered(record)


def _has_labels(record: Record) -> bool:
    return any(record.get(key) not in (None, "", "[]", []) for key in _LABEL_KEYS)


def _confirmed(record: Record) -> Record:
    """Without `NO_LABEL`. If nothing is left it gets an annotator, which gives it a vote."""
    found = dict(record)
    for key in _LABEL_KEYS:
        if isinstance(labels := record.get(key), list):
            found[key] = [one for one in labels if _name_of(one) != NO_LABEL]
        elif isinstance(labels, str):
            found[key] = "#".join(one for one in labels.split("#") if one != NO_LABEL)
    return found if _has_labels(found) else {"annotator": "doccano"} | found


def _name_of(label: object) -> object:
    """Of a class, or of a span in either of doccano's shapes."""
    if isinstance(label, dict):
        return label.get("label")
    return label[-1] if isinstance(label, list) and label else label


def _own_name(key: str) -> str:
    return key.lower() if key.lower() in (*_OF_SHEET, "label") else key


def _as_typed(cell: object) -> object:
    if isinstance(cell, str) and cell[:1] == "'" and cell[1:].startswith(FORMULA):
        return cell[1:]
    return cell
