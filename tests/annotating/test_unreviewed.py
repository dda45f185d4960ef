"""Tools also export what nobody looked at. That is never a label, and what was confirmed is."""

import json
import shutil
import subprocess

import pytest
from fixtures.suggestions import TOOLS, corrected, suggested
from hypothesis import given, settings
from hypothesis import strategies as st

from unrolled.errors import UserError
from unrolled.tasks.reading.loose_files import LooseFiles

KINDS = ["tagging", "classification", "multilabel"]


def read(path, kind, **options):
    files = LooseFiles.at([path], kind, options)
    found = [(one.text, one.labels) for one in files.examples()]
    return found, sum(n for note, n in files.warnings().items() if "dropped" in note)


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def label(kind, name):
    return [0, 3, name] if kind == "tagging" else name


def exported(records, labels):
    """As doccano does it: every text with what was imported beside it, and one user's labels."""
    pairs = enumerate(zip(records, labels, strict=True))
    return jsonl({"id": n} | one | {"label": own, "Comments": []} for n, (one, own) in pairs)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("by", ["importer", "member", "member of a project with no suggestions"])
@settings(max_examples=15)
@given(done=st.lists(st.tuples(st.booleans(), st.sampled_from([None, "Y", "NO_LABEL"]))))
def test_doccano_gives_exactly_what_was_reviewed(file, kind, by, done):
    done = [(True, "Y"), *(d for d in done if kind != "classification" or d[1] != "NO_LABEL")]
    texts = [f"Ada saw {n}" for n in range(len(done))]
    guesses = [["X"] if has or kind == "classification" else [] for has, _ in done]
    records = suggested(file("").parent, kind, dict(zip(texts, guesses, strict=True)))
    if "no suggestions" in by:
        records = [{"text": text} for text in texts]
    labels = [
        [label(kind, answer)] if answer else one["label"] if by == "importer" else []
        for one, (_, answer) in zip(records, done, strict=True)
    ]
    found, dropped = read(file(exported(records, labels), "ada.jsonl"), kind)
    answers = zip(texts, (answer for _, answer in done), strict=True)
    assert found == [(text, ["Y"] if x == "Y" else []) for text, x in answers if x]
    assert dropped == len(done) - len(found)


@pytest.mark.parametrize("kind", ["tagging", "multilabel"])
def test_a_removed_mark_counts_only_where_the_file_shows_that_it_was_there(tmp_path, file, kind):
    first = suggested(tmp_path, kind, {"Ada left": ["X"], "Eve left": ["X"]})
    second = suggested(tmp_path, kind, {"Bob left": ["X"]})  # imported by someone else
    own = exported(first + second, [[], first[1]["label"], []])
    assert read(file(own), kind) == ([("Ada left", [])], 2)
    joined = own + exported(first + second, [[], [], [label(kind, "Y")]])
    assert read(file(joined), kind)[0] == [("Bob left", ["Y"])]


def test_texts_confirmed_as_empty_outvote_a_label(tmp_path):
    for name, given_ in {"a": "X", "b": "NO_LABEL", "c": "NO_LABEL"}.items():
        text = exported([{"text": "Ada left"}], [[[0, 3, given_]]])
        (tmp_path / f"{name}.jsonl").write_text(text)
    assert read(tmp_path, "tagging")[0] == [("Ada left", [])]


SPAN = {"start": 0, "end": 3, "label": "X"}
# Each has a text with a label, one that nobody saw, and one that was confirmed to have none.
OTHERS = {
    "doccano with relations": [
        {"id": n, "entities": own, "relations": [], "Comments": []}
        for n, own in enumerate([[SPAN], [], [SPAN | {"label": "NO_LABEL"}]])
    ],
    "early doccano": [
        {"id": n, "annotations": own, "annotation_approver": who}
        for n, (own, who) in enumerate([([SPAN], None), ([], None), ([], "ada")])
    ],
    "Label Studio's short export": [
        {"annotator": 1, "annotation_id": 1, "label": [SPAN]},
        {"annotator": "", "annotation_id": None},
        {"annotator": 1, "annotation_id": 2},
    ],
    "Prodigy": [
        {"_input_hash": 1, "answer": "accept", "spans": [SPAN]},
        {"_input_hash": 2, "spans": []},
        {"_input_hash": 3, "answer": "accept"},
    ],
    "no key": [{"spans": [SPAN]}, {}, {"spans": []}],
    "null": [{"spans": [SPAN]}, {"spans": None}, {"spans": []}],
}


@pytest.mark.parametrize("name", OTHERS)
def test_other_exports_of_spans(file, name):
    records = [one | {"text": f"Ada saw {n}"} for n, one in enumerate(OTHERS[name])]
    assert read(file(jsonl(records)), "tagging") == ([("Ada saw 0", ["X"]), ("Ada saw 2", [])], 1)


@pytest.mark.parametrize(
    "content",
    [
        "id,text,label,Comments\n1,a,X,\n2,b,,\n3,c,NO_LABEL,\n",
        "text,label,annotator,annotation_id\na,X,1,1\nb,,,\nc,,1,2\n",
        "text,X,Y\na,1,0\nb,,\nc,0,0\n",
        '{"text": "a", "labels": ["X"]}\n{"text": "b"}\n{"text": "c", "labels": []}\n',
    ],
)
def test_other_exports_of_label_sets(file, content):
    assert read(file(content), "multilabel") == ([("a", ["X"]), ("c", [])], 1)


def test_fasttext_lines_that_nobody_labelled(file):
    content = "__label__X a\n b\n__label__UNREVIEWED __label__X c\n__label__Y d\n"
    assert read(file(content), "multilabel") == ([("a", ["X"]), ("d", ["Y"])], 2)


@pytest.mark.parametrize(
    "header",
    [
        "text,verdict,reviewed,guess,suggested_for",
        "Text,Label,Reviewed,Guess,Suggested_For",
        "text,label,reviewed,guess,",
    ],
)
def test_a_sheet_with_an_edited_header_still_knows_what_was_reviewed(file, header):
    rows = "".join(f"{r},{'' if header[-1] == ',' else 'csv'}\n" for r in ("a,X,,X", "b,Y,,X"))
    found = read(file(f"{header}\n{rows}", "a.csv"), "classification", label_column="verdict")
    assert found == ([("b", ["Y"])], 1)


PROJECTS = [
    {"encoding": "cp1252", "text_column": "body", "label_column": "verdict"},
    {"encoding": "utf-16-le", "text_column": "body"},
    {"relabel": {"très bien": "1", "1": "très bien"}},
]


@pytest.mark.parametrize("tool", [*TOOLS, "suggestions.csv"])
@pytest.mark.parametrize("kind", KINDS[1:])
@pytest.mark.parametrize("options", PROJECTS)
def test_a_round_reads_back_in_any_project(tmp_path, tool, kind, options):
    guesses = {"le café": ["très bien"], "= 東": ["1"]}
    suggested(tmp_path, kind, guesses, options.get("label_column"))
    path = corrected(tmp_path, tool)
    path.write_text(path.read_text("utf-8"), "utf-8-sig" if path.suffix == ".csv" else "utf-8")
    more = {"columns": ["body", "verdict"]} if kind == "multilabel" else {}
    assert read(path, kind, **options, **more) == (list(guesses.items()), 0)


def test_a_round_for_another_column_of_the_same_files_is_left_out(tmp_path):
    suggested(tmp_path, "classification", {"a": ["X"]}, "topic")
    with pytest.raises(UserError, match="1 suggestions dropped for naming another `label_column`"):
        read(corrected(tmp_path, "prodigy.jsonl"), "classification", label_column="mood")


def test_json_is_utf8_and_a_text_with_a_label_needs_no_names(file):
    options, record = PROJECTS[0], {"text": "le café", "label": "très bien"}
    found, _ = read(file(jsonl([record]), "a.jsonl"), "classification", **options)
    assert found == [("le café", ["très bien"])]
    with pytest.raises(UserError, match="should have the keys body, and verdict"):
        read(file(jsonl([record | {"verdikt": "x"}]), "a.jsonl"), "classification", **options)
    with pytest.raises(UserError, match=r"a\.jsonl:1: .*UTF-8, which JSON always is"):
        read(file(jsonl([record]).encode("cp1252"), "a.jsonl"), "classification", **options)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_ignores_a_round(tmp_path):
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    (folder := tmp_path / "round").mkdir()
    suggested(folder, "classification", {"a": ["X"]})
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=tmp_path) == b""
