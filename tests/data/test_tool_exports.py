"""What annotation tools export: random examples come back, and nothing is lost in silence."""

import gzip
import json
from xml.sax.saxutils import escape

import numpy as np
import pytest
from fixtures.commands import run
from fixtures.data_files import read, table
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model
from hypothesis import given, settings
from hypothesis import strategies as st

from unrolled.data.examples import Sentence
from unrolled.data.readers.vectors import read_vectors
from unrolled.data.tags import to_spans, to_tags
from unrolled.errors import UserError
from unrolled.tasks.reading.inspection import inspections

SAVED = {
    "plain": str.encode,
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.rstrip("\n").encode()),
}
WORDS = st.sampled_from(["ada", "été", "null", "went", "42", "to"])
ROWS = st.lists(
    st.tuples(WORDS, st.sampled_from(["O", "O", "B-PER", "I-PER", "B-LOC"])), max_size=6
)


@st.composite
def sentences(draw):
    found = []
    for index, rows in enumerate(draw(st.lists(ROWS, min_size=2, max_size=4))):
        words, tags = zip((f"Name{index}", "B-PER"), ("saw", "O"), *rows, ("it", "O"), strict=True)
        found.append(Sentence(list(words), to_spans(tags)))
    return found


def warnings_of(path, kind=None):
    return " | ".join(note for one in inspections([path], kind, {}) for note in one["warnings"])


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def tags(one, scheme="bio"):
    return to_tags(one.spans, len(one.words), scheme)


def marks(one):
    def place(count):
        return len(" ".join([*one.words[:count], ""]))

    return [(place(start), place(end) - 1, label) for start, end, label in one.spans]


def named(one):
    return [{"start": a, "end": b, "labels": [x]} for a, b, x in marks(one)]


def columns(found, row, scheme="bio"):
    each = (enumerate(zip(one.words, tags(one, scheme), strict=True), 1) for one in found)
    return "\n".join("".join(row(n, *pair) + "\n" for n, pair in own) for own in each)


def task(text, *results, **more):
    done = [{"result": [{"value": value} for value in own]} for own in results]
    return {"data": {"text": text}, "annotations": [*done[:-1], done[-1] | more]}


def webanno(found):
    lines = [
        "#FORMAT=WebAnno TSV 3.3",
        "#T_SP=a.pos.POS|PosValue",
        "#T_SP=a.Name|identifier|value",
        "",
    ]
    for number, one in enumerate(found, 1):
        labels = {i: f"{x}[{number}{a}]" for a, b, x in one.spans for i in range(a, b)}
        lines += ["", f"#Text={one.text}"]
        lines += [
            f"{number}-{i + 1}\t0-1\t{w}\tNN\t_\t{labels.get(i, '_')}\t"
            for i, w in enumerate(one.words)
        ]
    return "\n".join(lines) + "\n"


def pubtator(found):
    return "\n".join(
        f"{n}|t|{one.text}\n{n}|a|\n"
        + "".join(f"{n}\t{a}\t{b}\t{one.text[a:b]}\t{x}\tD1\n" for a, b, x in marks(one))
        + f"{n}\tCID\tD1\tD2\n"
        for n, one in enumerate(found)
    )


SPAN_FILES = {
    "suffix.conll": lambda s: columns(s, lambda n, w, t: f"{w}\t{'-'.join(t.split('-')[::-1])}"),
    "bmes.conll": lambda s: columns(s, lambda n, w, t: f"{w} {t.replace('I-', 'M-')}", "bioes"),
    "blank.conll": lambda s: columns(s, lambda n, w, t: f"{w}\t{t}" + "\n\tO" * (n == 2)),
    "key.conllu": lambda s: columns(s, lambda n, w, t: f"{n}\t{w}" + "\t_" * 7 + f"\tA=b|Tag={t}"),
    "lists.csv": lambda s: table([("tokens", "tags"), *((x.words, tags(x)) for x in s)]),
    "numpy.csv": lambda s: table(
        [("tokens", "ner_tags"), *((np.array(x.words), np.array(tags(x))) for x in s)]
    ),
    "spaced.csv": lambda s: table(
        [("Text", "Labels"), *((x.text, " ".join(tags(x))) for x in s)], ";"
    ),
    "cells.csv": lambda s: table([("label", "text"), *((json.dumps(named(x)), x.text) for x in s)]),
    "groups.json": lambda s: json.dumps(
        [{"text": x.text, "a": named(x)[:1], "b": named(x)[1:]} for x in s], indent=1
    ),
    "spancat.jsonl": lambda s: jsonl({"text": x.text, "spans": {"sc": marks(x)}} for x in s),
    "pairs.jsonl": lambda s: jsonl(
        {"text": x.text, "entities": [{"span": [a, b], "type": t} for a, b, t in marks(x)]}
        for x in s
    ),
    "teach.jsonl": lambda s: jsonl(
        {"text": x.text, "_input_hash": 7, "_view_id": "ner", "answer": "accept", "spans": [span]}
        for x in s
        for span in [*named(x), {"start": 0, "end": 2, "label": "NO", "answer": "reject"}]
    ),
    "taxonomy.jsonl": lambda s: jsonl(
        task(
            x.text,
            [],
            [{"start": a, "end": b, "taxonomy": [[t]]} for a, b, t in marks(x)],
            ground_truth=True,
        )
        for x in s
    ),
    "webanno.tsv": webanno,
    "pubtator.txt": pubtator,
}


@pytest.mark.parametrize("name", SPAN_FILES)
@settings(max_examples=12)
@given(written=sentences(), saved=st.sampled_from(list(SAVED)))
def test_spans_come_back(file, name, written, saved):
    found, _ = read(file(SAVED[saved](SPAN_FILES[name](written)), name))
    assert [(one.words, one.spans) for one in found] == [(one.words, one.spans) for one in written]


CLASS_FILES = {
    "fasttext.txt": lambda rows: "".join(f"__label__{x.replace(' ', '_')} {t}\n" for t, x in rows),
    "cats.jsonl": lambda rows: jsonl(
        {"text": t, "cats": {"A": 0.0, "not A": 0.0, x: 1.0}} for t, x in rows
    ),
    "one-cat.jsonl": lambda rows: jsonl({"text": t, "cats": {"A": x == "A"}} for t, x in rows),
    "binary.jsonl": lambda rows: jsonl(
        {"text": t, "label": "A", "answer": "accept" if x == "A" else "reject"} for t, x in rows
    ),
    "older.jsonl": lambda rows: jsonl(
        {"id": t, "text": t, "annotations": [{"label": x, "user": user} for user in (1, 2)]}
        for t, x in rows
    ),
    "gaps.jsonl": lambda rows: jsonl(
        one
        for t, x in rows
        for one in ({"text": "a"}, {"text": "b", "label": np.nan}, {"text": t, "label": x})
    ),
}


@pytest.mark.parametrize("name", CLASS_FILES)
@settings(max_examples=12)
@given(
    more=st.lists(st.tuples(WORDS, st.sampled_from(["A", "not A"]))),
    saved=st.sampled_from(list(SAVED)),
)
def test_classes_come_back(file, name, more, saved):
    rows = [(f"{word} {n}", x) for n, (word, x) in enumerate([("a", "A"), ("b", "not A"), *more])]
    found, _ = read(file(SAVED[saved](CLASS_FILES[name](rows)), name))
    assert [(one.text, one.label.replace("_", " ")) for one in found] == rows


@settings(max_examples=20)
@given(
    st.lists(st.tuples(*[st.text("aé<&東", min_size=1)] * 2), min_size=1),
    st.sampled_from(list(SAVED)),
)
def test_tmx_and_questions_come_back(file, pairs, saved):
    units = "".join(
        f'<tu><tuv xml:lang="fr-FR"><seg>{escape(b)}</seg></tuv>\n'
        f'<tuv xml:lang="EN"><seg><bpt i="1">&lt;b></bpt>{escape(a)}</seg></tuv></tu>\n'
        for a, b in pairs
    )
    text = f'<?xml version="1.0"?>\n<tmx><header srclang="en"/><body>{units}</body></tmx>'
    path = file(SAVED[saved](text), "a.tmx")
    assert [(one.source, one.target) for one in read(path)[0]] == pairs
    assert [(one.target, one.source) for one in read(path, languages=["fr", "en"])[0]] == pairs
    rows = (
        {"context": f"x {a}", "question": b, "answers": {"text": [a], "answer_start": [2]}}
        for a, b in pairs
    )
    found, _ = read(file(SAVED[saved](jsonl(rows)), "a.jsonl"))
    assert [(one.answers[0].text, one.question) for one in found] == pairs


def test_labels_with_spaces_parts_of_speech_in_cells_and_a_file_with_no_breaks(file):
    (one,), _ = read(file("Head _ B-Job Title\nchef _ I-Job Title\nleft _ O\n"))
    assert one.spans == [(0, 2, "Job Title")]
    (one,), _ = read(file(table([("tokens", "tags"), (["a", "b"], ["DET", "NOUN"])]), "a.csv"))
    assert one.labels == ["DET", "NOUN"]
    found, notes = read(file("St B-LOC\n. I-LOC\nIves I-LOC\nwon O\n. O\n" * 20))
    assert [(len(one.words), one.spans) for one in found] == [(5, [(0, 3, "LOC")])] * 20
    assert notes == {"sentence breaks added to a file that has none": 19}


def test_annotators_are_outvoted_and_their_agreement_is_shown(tmp_path, file):
    versions = {"a": [], "b": [[0, 3, "LOC"]], "c": [[0, 3, "PER"]], "d": [[0, 3, "PER"]]}
    for name, spans in versions.items():
        (tmp_path / f"{name}.jsonl").write_text(jsonl([{"text": "Ada left", "label": spans}]))
    (one,), notes = read(tmp_path)
    assert one.labels == ["PER"]
    assert list(notes.items()) == [
        ("texts with several copies, kept once (annotators agree on 33% of the labels)", 1),
        ("texts whose copies disagree, given the commonest version or else the first", 1),
    ]
    votes = ([{"choices": [label]}] for label in "xyy")
    assert [one.label for one in read(file(jsonl([task("a", *votes)])))[0]] == ["y"]
    assert len(read(file(jsonl([{"text": "Ada left", "label": versions["c"]}] * 2)))[0]) == 2


@pytest.mark.parametrize(
    ("labels", "kept"), [([-1, 0, 1, 2], 3), ([-1, 0, 1], 3), ([-1, 1], 2), ([-1, *[0, 1] * 9], 18)]
)
def test_minus_one_is_no_label_unless_it_is_a_class(file, labels, kept):
    path = file(jsonl({"text": "a", "label": label} for label in labels))
    assert len(read(path)[0]) == kept
    assert len(read(path, relabel={-1: "bad"})[0]) == len(labels)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            jsonl([task("/data/upload/1/a.txt", [{"choices": ["x"]}])]),
            ":1: has the path of an upload",
        ),
        ("text,label\na,x\nb,x\n", "has only the class 'x'"),
        (b"PAR1\x15\x04\x15", "is Parquet, but cannot be read"),
        (b"%PDF-1.7\n", "is PDF"),
        ('<?xml version="1.0"?>\n<xmi:XMI>', "is UIMA's XMI.*Export WebAnno TSV 3"),
        ("<tmx>\n<body></tmx>", ":2: is not XML"),
        ("1|t|Ada\n1\t0\t3\tEve\tPER\n", ":2: the text has 'Ada'"),
        ("tokens,tags\n[a,['O']\n" + "['a'],['B-X']\n" * 2, ":2: has no list under `tokens`"),
        ("#FORMAT=WebAnno TSV 2\n", "Export version 3"),
    ],
)
def test_what_cannot_be_read_is_named(file, content, message):
    with pytest.raises(UserError, match=message):
        warnings_of(file(content))


@pytest.mark.parametrize(
    ("content", "kind", "warning"),
    [
        (
            "text,label\n" + "".join(f"a,c{n}\n" for n in range(9)),
            None,
            "nearly as many as their examples (such as 'c0'",
        ),
        (
            "text,label\na,['x']\nb,['y']\n",
            "classification",
            "look like tags, lists or JSON (\"['x']\"",
        ),
        (
            jsonl([{"text": "a b", "label": [[0, 1, "B-X"], [2, 3, "I-X"]]}]),
            None,
            "differ only by a tag's prefix ('B-X', 'I-X')",
        ),
        ("source\ttarget\nAda left\tB-PER O\n", "translation", "whose target looks like tags"),
        (
            jsonl([{"text": "a", "label": [], "more": {"x": [{"begin": 0, "stop": 1}]}}]),
            "tagging",
            "key 'more' holds spans that were not read",
        ),
        ("text,label\na,x\na,y\n", None, "occur with different labels"),
        ("text,label\na,x\nb,y\n", None, "too few to say anything"),
    ],
)
def test_the_last_check_warns(file, content, kind, warning):
    assert warning in warnings_of(file(content), kind)


def test_init_and_prepare_give_the_warnings_of_inspect(project, tmp_path, capsys):
    path = project.root / "inputs/odd.csv"
    path.write_text("text,label\n" + "".join(f"text {n},[{n}]\n" for n in range(30)))
    expected = warnings_of(path, "classification").split(" | ")
    said = project.run(
        "unrolled", "init", tmp_path / "new", "--task", "classification", "--train", path
    )
    assert len(expected) == 3
    assert all(warning in said for warning in expected)
    project.set("files.odd", "inputs/odd.csv")
    project.set("tasks.odd", {"kind": "classification", "data": {"source": "odd"}})
    project.build("copy@odd", "prepare@odd")
    said = capsys.readouterr().err
    assert all(warning[:30] in said for warning in expected)


def test_a_folder_shows_each_kind_of_file(tmp_path):
    (tmp_path / "a.txt").write_text("Plain words here.")
    (tmp_path / "b.conll").write_text("Ada B-PER\nleft O\n\n" * 4)
    (tmp_path / "c.jsonl").write_text(jsonl([{"text": "Eve came", "label": [[0, 3, "PER"]]}]))
    text, spans = map(json.loads, run("inspect", tmp_path, "--json").splitlines())
    assert (text["kind"], spans["kind"]) == ("text", "tagging")
    assert spans["samples"][-1] == "[Eve]PER came"
    with pytest.raises(UserError, match=r"\*\.xyz: matches no file"):
        run("inspect", tmp_path / "*.xyz")


def test_a_misspelt_format_is_not_taken_for_that_of_a_newer_study(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\nGood,yes\nBad,no\n")
    with pytest.raises(UserError, match=r"format: 'tabel' is not allowed\. Did you mean 'table'"):
        run("inspect", tmp_path / "a.csv", "--format", "tabel")


def test_binary_vectors_and_other_encodings(tmp_path):
    known = KeyedVectors(2)
    known.add_vectors(["été", "b"], np.array([[1, 2], [3, 4]], np.float32))
    known.save_word2vec_format(str(tmp_path / "w.bin.gz"), binary=True)
    words, vectors = read_vectors(tmp_path / "w.bin.gz")
    assert (words, vectors.tolist()) == (["été", "b"], [[1, 2], [3, 4]])
    model = FastText([["été", "b", "b"]], vector_size=4, min_count=1, bucket=10)
    save_facebook_model(model, str(tmp_path / "f.bin"))
    words, vectors = read_vectors(tmp_path / "f.bin", 1)
    assert (words, vectors[0].tolist()) == (["b"], pytest.approx(model.wv["b"]))
    (path := tmp_path / "cut.bin").write_bytes((tmp_path / "f.bin").read_bytes()[:60])
    with pytest.raises(UserError, match="is not word2vec's or fastText's binary format"):
        read_vectors(path)
    (path := tmp_path / "a.vec").write_bytes("café 1 2\n".encode("latin-1"))
    assert read_vectors(path, encoding="latin-1")[0] == ["café"]
