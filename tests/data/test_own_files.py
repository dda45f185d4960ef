"""Files as tools and people save them, through detection, `inspect` and `score`."""

import gzip
import json
import subprocess
import sys
import textwrap

import pytest
from fixtures.tiny_study import tagged_sentences
from fixtures.tiny_tasks import write_files
from fixtures.tool_exports import (
    NAMES,
    RECORDS,
    delimited,
    jsonl,
    marked,
    tagged_files,
    tags,
    workbook,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from unrolled.cli import app
from unrolled.data.examples import Sentence
from unrolled.data.readers.columns import untagged
from unrolled.data.tags import to_spans
from unrolled.errors import UserError
from unrolled.tasks.reading.inspection import inspection
from unrolled.tasks.reading.loose_files import LooseFiles

WORDS = st.sampled_from(["ada", "NA", "null", "zoë", "😀", ",", ";", '"', "=", "東", "007", "#"])
ROWS = st.lists(st.tuples(WORDS, st.sampled_from(NAMES)), max_size=5)
SENTENCES = st.lists(ROWS, min_size=2, max_size=3).map(
    lambda found: [sentence([("then", "B-PER"), *rows, ("ends", "O")]) for rows in found]
)
SAVED = {
    "plain": str.encode,
    "Notepad": lambda text: ("\ufeff" + text.replace("\r", "").replace("\n", "\r\n")).encode(),
    "PowerShell": lambda text: text.rstrip("\r\n").encode("utf-16"),
    "compressed": lambda text: gzip.compress(text.encode()),
}


def sentence(rows):
    words, labels = zip(*rows, strict=True)
    return Sentence(list(words), to_spans(labels))


def read(*paths, kind=None, **options):
    files = LooseFiles.at(paths, kind, options)
    return files.examples(), files.warnings()


def command(*arguments):
    done = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    return json.loads(done.stdout)


@settings(max_examples=20)
@given(SENTENCES, st.sampled_from(list(SAVED)))
def test_every_export_gives_the_same_spans(file, sentences, saved):
    files = tagged_files(sentences)
    file(files.pop("brat.txt"), "brat.txt")
    for name, content in files.items():
        path = file(content if isinstance(content, bytes) else SAVED[saved](content), name)
        found = [(s.words, s.spans) for s in read(path)[0]]
        assert found == [(s.words, s.spans) for s in sentences], name


def test_numbered_tags_are_named_or_assumed_with_a_warning_or_refused(file):
    gold = [sentence(rows) for rows in tagged_sentences(5, 0)]
    path = file(
        jsonl({"tokens": s.words, "ner_tags": list(map(NAMES.index, tags(s)))} for s in gold)
    )
    assert read(path, tag_names=NAMES) == (gold, {})
    found, warnings = read(path)
    assert [[span[:2] for span in s.spans] for s in found] == [
        [x[:2] for x in s.spans] for s in gold
    ]
    assert "tag_names" in next(iter(warnings))
    with pytest.raises(UserError, match=r"data:1: has numbers for tags.*`tag_names"):
        read(file(jsonl([{"tokens": ["a", "b"], "ner_tags": [0, 2]}])))


def test_spans_that_do_not_fit_words_are_counted(file):
    text = "Oslo-based Ada Lee left. Then Mrs. Chen came. She stayed."
    spans = [[0, 4, "LOC"], [11, 18, "PER"], [15, 18, "PER"], [35, 49, "X"], [24, 25, "X"]]
    records = [{"text": text, "label": spans}, {"text": "No.", "answer": "reject"}]
    found, warnings = read(file(jsonl(records)), tokenizing=[])
    quotes = [[" ".join(s.words[a:b]) for a, b, _ in s.spans] for s in found]
    assert quotes == [["Ada Lee", "Lee"], []]
    assert [s.inexact for s in found] == [[(0, 4, "LOC")], [(35, 49, "X")]]
    assert len({s.document for s in found}) == 1
    assert warnings == {
        "spans that overlap an earlier one, and are scored but not learned (see `kind: spans`)": 1,
        "spans dropped for holding no word": 1,
        "records dropped for being rejected or ignored": 1,
    }


def test_an_elided_article_is_no_part_of_a_french_name(file):
    path = file(jsonl([{"text": "Aujourd'hui l’Europe", "label": [[14, 20, "LOC"]]}]))
    (found,), warnings = read(path, language="fr")
    assert (found.words, found.spans, warnings) == (
        ["Aujourd'hui", "l'", "Europe"],
        [(2, 3, "LOC")],
        {},
    )


def test_a_brat_folder_survives_new_line_endings_and_says_what_it_leaves_out(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"Hello.\r\n\r\nAda likes Lima.\r\n")
    (tmp_path / "a.ann").write_text(
        "T1\tPER 8 11\tAda\nT2\tLOC 18 22\tLima\nR1\tIn Arg1:T1 Arg2:T2\n"
    )
    (tmp_path / "b.txt").write_text("Not labelled yet.")
    (tmp_path / "annotation.conf").write_text("[entities]\nPER\n")
    found = command("inspect", tmp_path)
    assert (found["format"], found["sentences"], found["labels"]) == (
        "brat",
        2,
        {"PER": 1, "LOC": 1},
    )
    assert len(found["warnings"]) == 4  # and that it is too little
    (tmp_path / "a.txt").write_text("Edited. Hello.\n\nAda likes Lima.\n")
    with pytest.raises(UserError, match=r"a\.ann:1: the text has .* not 'Ada'\. Restore"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (jsonl([{"text": "a", "label": [[0, 1, "X"]]}]) + "{oops", "data:2: is not JSON"),
        (
            '[\n{"text": "a", "label": [[0, 1, "X"]]},\n{"text": "a", "label": [[0, 9, "X"]]}]',
            "data:3",
        ),
        ('[\n{"text": "a", "label": [[0, 1, "X"]]},\n', "is not JSON"),
        (jsonl([{"txt": "a", "label": [[0, 1, "X"]]}]), "data:1: has no text.*`text_column`"),
        (jsonl([{"text": "a", "label": [[0, 1]]}]), "data:1: span 1 should be"),
        (jsonl([{"text": "a\ud83d", "label": [[0, 1, "X"]]}]), "data:1: has half of an emoji"),
        (jsonl([{"tokens": ["a"], "ner_tags": ["O", "O"]}]), "data:1: has 1 words but 2 tags"),
        ("café\tB-X\n".encode("cp1252"), "data:1: is not valid utf-8.*`encoding`"),
        ('{\n"data": [\n{"text": "a", "label": "x"},\n7]}', ":4: is not a JSON object"),
        (b"PK\x03\x04 and no more", "no xlsx workbook"),
    ],
)
def test_a_fault_names_its_place(file, content, message):
    with pytest.raises(UserError, match=message):
        read(file(content))


@pytest.mark.parametrize("saved", SAVED)
def test_classes_and_pairs_come_from_any_table(file, saved):
    rows = [[f'Yes, "{n}" is NA', ["good", "bad"][n % 2]] for n in range(6)]
    studio = [
        {"data": {"text": t}, "annotations": [{"result": [{"value": {"choices": [x]}}]}]}
        for t, x in rows
    ]
    classes = {
        "a.csv": "sep=;\n" + delimited([["My set"], [], ["Text", "Label"], *rows], ";"),
        "b.tsv": delimited([row[::-1] for row in rows], "\t"),
        "c.json": json.dumps([{"text": text, "label": [label]} for text, label in rows]),
        "d.json": json.dumps(studio, indent=2),
        "boxed.json": json.dumps(
            {"meta": {"data": []}, "data": [{"text": t, "label": x} for t, x in rows]}, indent=1
        ),
    }
    paths = [file(SAVED[saved](text), name) for name, text in classes.items()]
    for path in [*paths, file(workbook([["My set"], [], ["Text", "Label"], *rows]), "e.xlsx")]:
        found = [(one.text, one.label) for one in read(path)[0]]
        assert found == [(f'Yes , " {n} " is NA', row[1]) for n, row in enumerate(rows)], path

    rows = [[f"one, {n}", f"un; {n}"] for n in range(6)]
    pairs = {
        "f.tsv": delimited(rows, "\t"),
        "g.csv": delimited([["English", "French"], *rows], ","),
        "h.csv": delimited([["id", "target", "source"], *([0, b, a] for a, b in rows)], ";"),
        "i.txt": delimited([[*row, "CC-BY 2.0"] for row in rows], "\t"),
    }
    paths = [file(SAVED[saved](text), name) for name, text in pairs.items()]
    for path in [*paths, file(workbook(rows), "j.xlsx")]:
        assert [[one.source, one.target] for one in read(path)[0]] == rows, path
    nested = file(SAVED[saved](jsonl({"translation": {"fr": b, "en": a}} for a, b in rows)))
    assert [[p.source, p.target] for p in read(nested, languages=["en", "fr"])[0]] == rows


def test_a_table_of_words_goes_by_its_header_and_slips_are_pointed_out(file):
    rows = [["My labels"], ["Tag", "POS", "Word", "sent_id"], ["B-PER", "N", "Ada", 1], []]
    rows += [["O", "V", "ran", 1], ["B-Per", "N", "Chen", 2], ["O", "P", ".", 2]]
    for path in (file(delimited(rows, "\t")), file(workbook(rows), "a.xlsx")):
        found, warnings = read(path)
        assert [(one.text, one.labels) for one in found] == [
            ("Ada ran", ["PER"]),
            ("Chen .", ["Per"]),
        ]
        assert warnings == {"labels that look alike but are kept apart (PER, Per)": 2}
        found, _ = read(path, kind="labelling", word_column=3, tag_column=2)
        assert [one.labels for one in found] == [["N", "V"], ["N", "P"]]
    assert "may lack the breaks" in next(iter(read(file("a O\nb B-X\n" * 300 + "\nc O\n"))[1]))


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("d1 1 Ada B-X\nd1 2 ran O\nd1 3 . O", {}, ["[Ada]X ran ."]),
        ("1-1\t0-3\tAda\tB-X\n1-2\t4-7\tran\tO", {}, ["[Ada]X ran"]),
        ("1 Ada B-X\n2-3 du O\n2 de O\n3 le O", {}, ["[Ada]X de le"]),
        ("Ada PERSON\nLee PERSON\nran O\nfar O\n. O", {}, ["[Ada Lee]PERSON ran far ."]),
        ("TOKEN\tNE-LIT\nAda\tB-X\nran\tO", {}, ["[Ada]X ran"]),
        ("id,token,tag\n1,a,B-X\n1,b,O\n2,c,B-X\n2,d,O", {}, ["[a]X b", "[c]X d"]),
        ("id,token,tag\n1,a,B-X\n2,b,O\n1,c,B-X\n2,d,O", {}, ["[a]X b", "[c]X d"]),
        ("sentence,word,label\n1,a,B-X\n2,c,B-X", {}, ["[a]X", "[c]X"]),
        ("Sentence #,Word,POS,Tag\nS 1,a,N,B-X\n,b,V,O", {"tag_column": 4}, ["[a]X b"]),
        ("token\tpos\tner\na\tN\tB-X\nb\tV\tO", {"kind": "labelling"}, ["a/N b/V"]),
        ("# newdoc\nBerlin\tNE\nlacht\tV", {"kind": "labelling"}, ["Berlin/NE lacht/V"]),
        ('{"tokens": ["a"], "tags": ["N"]}', {"kind": "labelling"}, ["a/N"]),
        ('{"text": "a b", "ents": [{"start": 2, "end": 3, "label": "X"}]}', {}, ["a [b]X"]),
        (
            '{"text": "😀 Ada", "label": [[3, 6, "X"]]}\n'
            '{"text": "😀在北京住", "label": [[3, 5, "X"]]}',
            {},
            ["😀 [Ada]X", "😀 在 [北 京]X 住"],
        ),
        ("Satz\tKlasse\na b\t0\nc\t0\nd\t0\ne\t1", {}, ["a b → 0", "c → 0", "d → 0"]),
        ("English\tSwedish\na b\tc d\ne f\tg h", {}, ["a b → c d", "e f → g h"]),
        ('id,text\n1,"Hi, you."\n2,Go.', {}, ["Hi , you .", "Go ."]),
        ("\tIt rained.\n\tWe left.", {}, ["It rained .", "We left ."]),
    ],
)
def test_layouts_that_are_easily_misread(file, text, options, expected):
    data = {key: value for key, value in options.items() if key != "kind"}
    assert inspection(LooseFiles.at([file(text)], options.get("kind"), data))["samples"] == expected


def test_nested_spans_need_a_choice_and_a_chosen_column_is_named(file):
    path = file("1 Bayern B-ORG B-LOC\n2 in O O\n3 Rom B-LOC O")
    with pytest.raises(UserError, match="columns 3 and 4 could hold the tags"):
        LooseFiles.at([path], "tagging", {}).examples()
    assert read(path)[0][0].labels == ["ORG", "LOC", "LOC"]
    assert "not 'sentiment'" in next(iter(read(file("text,category,sentiment\na,b,c"))[1]))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-DOCSTART- O\n\n1996-08-22 CD O\n\n1 CD O\n2 CD O", [["1996-08-22"], ["1", "2"]]),
        ("# newpar\n#\turl\tday\n1-2\tdu\tO\n1\tde\tO\n2\tle\tO", [["de", "le"]]),
        ("word\ttag\n#\tO\n#sun\tO\n\n# a note\nb\tO", [["#", "#sun"], ["b"]]),
    ],
)
def test_the_words_to_tag_are_found_in_any_columns(text, expected):
    assert [words for _, words in untagged(enumerate(text.split("\n")))] == expected


def test_a_workbooks_numbers_and_formulas_stay_as_they_were_typed(file):
    found, _ = read(file(workbook([["text", "label"], ["=) nice", 1.0], [12, True]]), "a.xlsx"))
    assert [(one.text, one.label) for one in found] == [("= ) nice", "1"), ("12", "TRUE")]


def test_text_is_found_in_any_layout(file, tmp_path):
    texts = [f"Day {n} was{' very' * (n % 13)} long, they said." for n in range(60)]
    layouts = {
        "text": textwrap.fill(" ".join(texts), 70),
        "lines": "\n".join(text.replace(".", " today") for text in texts),
        "tokenized": "\n".join(text.replace(",", " ,").replace(".", " .") for text in texts),
        "jsonl": jsonl({"id": 1, "text": text} for text in texts),
    }
    for name, content in layouts.items():
        (tmp_path / f"{name}.gz").write_bytes(gzip.compress(content.encode()))
        found = command("inspect", tmp_path / f"{name}.gz")
        assert (found["format"], found["sentences"]) == (name, 60)
    assert command("inspect", tmp_path / "*.gz")["tokens"] == 4 * found["tokens"]
    assert command("inspect", tmp_path / "lines.gz", "--format", "text")["sentences"] == 1
    assert command("inspect", file("我们走吧。你好！"))["tokens"] == 8


def test_inspect_knows_every_kind(file, tmp_path):
    write_files(tmp_path / "more")
    found = {path.name: command("inspect", path) for path in (tmp_path / "more").iterdir()}
    assert {name: (one["kind"], one["format"], one["examples"]) for name, one in found.items()} == {
        "nested.jsonl": ("spans", "spans", 30),
        "topics.csv": ("multilabel", "table", 30),
        "trees.txt": ("classification", "trees", 30),
        "pairs.csv": ("entailment", "table", 30),
        "questions.json": ("answering", "squad", 60),
        "stories.conll": ("roles", "conll2012", 60),
    }
    found = command("inspect", file("a b\n\nc\u2028d\n", "x.en"), file("e\nf\ng\n", "x.fr"))
    assert (found["format"], found["pairs"], len(found["warnings"])) == ("parallel", 2, 2)
    with pytest.raises(UserError, match=r"has 3 lines but .* has 1"):
        command("inspect", file("a\nb\nc", "x.en"), file("e", "x.fr"))
    found = command("inspect", file("A DT\ncat NN\nsat VB\n\nA DT\ndog NN\n"))
    assert (found["kind"], found["tokens"], "spans" in found) == ("labelling", 5, False)


def test_score_reads_any_scheme_and_format_and_refuses_other_words(file):
    gold = file("a B-X\nb E-X\nc B-X\nd E-X\n\ne S-Y\nf O\n", "gold")
    merged = file("a B-X\nb I-X\nc I-X\nd E-X\n\ne I-Y\nf O\n", "predicted")
    expected = {"precision": 50, "recall": 100 / 3, "f1": 40}
    assert command("score", gold, merged) == pytest.approx(expected, abs=1e-3)
    exported = file(jsonl(RECORDS["doccano"](*marked(s)) for s in read(gold)[0]))
    assert command("score", gold, exported)["f1"] == 100
    with pytest.raises(UserError, match=r"sentence 2 is nothing, but .* has 'e f'"):
        command("score", gold, file("a O\nb O\nc O\nd O\n"))
    parts = file("A DT\ncat NN\nsat VB\n\nA DT\n", "gold"), file("A DT\ncat VB\nsat VB\n\nA DT\n")
    assert command("score", *parts) == {"accuracy": 75}


@pytest.mark.parametrize("arguments", [["--help"], ["tag", "--help"], ["inspect"]])
def test_help_and_inspect_do_not_import_torch(file, arguments):
    given = [str(file("Ada B-PER\n"))] * (arguments == ["inspect"])
    program = ["-X", "importtime", "-c", "from unrolled.cli import main; main()"]
    done = subprocess.run([sys.executable, *program, *arguments, *given], capture_output=True)
    imported = {line.split()[-1] for line in done.stderr.decode().splitlines()}
    assert done.returncode == 0
    assert "typer" in imported
    assert not {"torch", "mlflow", "snakemake", "dvc"} & imported


def test_every_command_has_an_example():
    for one in app.registered_commands:
        assert f"unrolled {one.callback.__name__.replace('_', '-')} " in one.callback.__doc__
