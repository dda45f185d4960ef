"""Tables, trees, SQuAD's JSON and CoNLL-2012's columns."""

import csv
import io
import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unrolled.data.dataset import Dataset
from unrolled.data.readers.table import read_cells
from unrolled.errors import InputError
from unrolled.tasks.answering.squad import read_squad
from unrolled.tasks.classification.spec import KIND, ClassifiedData
from unrolled.tasks.coreference.columns import read_documents
from unrolled.tasks.entailment.spec import TABLE, InferenceData
from unrolled.tasks.roles.columns import read_propbank, read_propositions

COLUMNS = {"text_column": ["text"], "label_column": ["label"]}
CELL = st.lists(st.sampled_from(["a", "NA", "null", ",", ";", '"', "x\ny", "é", "1"]), min_size=1)
TREES = ClassifiedData(source="x", format="trees")


def cells(path):
    return [row for _, row, _ in read_cells(path, "utf-8", COLUMNS, Counter())]


@given(st.lists(st.lists(CELL.map(" ".join), min_size=2, max_size=2)), st.sampled_from(",;\t"))
def test_a_spreadsheets_file_gives_its_rows(file, rows, delimiter):
    text = io.StringIO()
    header = [["My labels", "", "", ""], ["", "", "", ""], ["id", " Label", "TEXT", ""]]
    body = [[str(n), label, words, ""] for n, (words, label) in enumerate(rows)]
    csv.writer(text, delimiter=delimiter).writerows([*header, *body, ["", "", "", ""]])
    assert cells(file("\ufeff" + text.getvalue())) == rows
    lines = (json.dumps({"label": label, "text": words}) for words, label in [["a", 0], *rows])
    assert cells(file("\n\n".join(lines))) == [["a", "0"], *rows]


@pytest.mark.parametrize("last", ['ends "', 'a "b" c'])
def test_quotes_in_an_unquoted_tsv_are_text(file, last):
    assert cells(file(f'text\tlabel\n" starts\t1\n{last}\t0\n')) == [['" starts', "1"], [last, "0"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("words,label\na,b", r"no header row with text, and label\. .*`text_column`"),
        ('text,label\n"a\nb",c\nwell, yes,d', "data:4: has 3 cells, not 2"),
        ('text,label\na,b\n"open,c\nd,e', "data:3: cannot be read"),
        ('{"text": "a", "label": 1}\n{"label": 2}', "data:2: should have the keys"),
        ('{"text": "a", "label": [1, 2]}', "data:1: has a list"),
        ('{"text": "a", "label": 1}\n{oops', "data:2: is not JSON"),
        ("\n", "is empty"),
    ],
)
def test_a_tables_fault_names_its_line(file, text, message):
    with pytest.raises(InputError, match=message):
        cells(file(text))


def test_sick_and_snli_give_the_same_pairs(file):
    sick = (
        "pair_ID\tsentence_A\tsentence_B\tscore\tentailment_judgment\r\n1\tIt's hot.\tNo\t2\tno\r\n"
    )
    rows = [("It's hot.", "No", "no"), ("a", "b", "-"), ("", "b", "no")]
    keys, notes = ("sentence1", "sentence2", "gold_label"), Counter()
    snli = "\n".join(json.dumps(dict(zip(keys, row, strict=True))) for row in rows)
    for text in (sick, snli):
        path = file(text)
        (pair,) = TABLE.read(path, Dataset(path.parent, InferenceData(source="x"), ""), notes)
        assert (pair.premise, pair.hypothesis, pair.label) == (
            ["It", "'s", "hot", "."],
            ["No"],
            "no",
        )
    assert list((+notes).values()) == [1, 1]


def read_classified(path, settings, notes):
    return KIND.read(path, Dataset(path.parent, settings, ""), notes)


def test_trees_give_phrases_and_can_be_relabelled(file):
    path = file("(4 (2 -LRB-) (3 (2 2\u00a01\\/2) (4 stars)))\n\n(2 so)\n")
    first, _ = read_classified(path, TREES, Counter())
    assert (first.words, first.label) == (["(", "2\u00a01/2", "stars"], "4")
    assert first.phrases == [(0, 1, "2"), (1, 2, "2"), (2, 3, "4"), (1, 3, "3")]
    binary = ClassifiedData(source="x", format="trees", relabel={2: None, 3: "up", 4: "up"})
    (only,) = read_classified(path, binary, notes := Counter())
    assert (only.label, only.phrases) == ("up", [(2, 3, "up"), (1, 3, "up")])
    assert notes == {"examples dropped for the label 2": 1}


@pytest.mark.parametrize(
    "line", ["(1 a", "(1 a))", "(1 a) (1 b)", "a", "((1 a))", "(1 (2) a)", ")"]
)
def test_a_broken_tree_names_its_line(file, line):
    with pytest.raises(InputError, match="data:2: is not one tree"):
        read_classified(file(f"(1 a)\n{line}"), TREES, Counter())


def squad(*answers):
    qas = [
        {"id": f"q{n}", "question": "What?", "answers": [{"text": t, "answer_start": s}] * bool(t)}
        for n, (t, s) in enumerate(answers)
    ]
    return json.dumps({"data": [{"paragraphs": [{"context": "😀 a red-hot mill", "qas": qas}]}]})


def test_squad_counts_what_it_adjusts_and_refuses_a_wrong_offset(file):
    found = read_squad(file(squad(("mill", 12), ("red", 4), ("", 0))), "utf-8", notes := Counter())
    assert [question.answers for question in found] == [[("mill", 12)], [("red", 4)]]
    assert list((+notes).values()) == [1, 1]
    with pytest.raises(InputError, match="question q1: the context does not have 'mill' at 13"):
        read_squad(file(squad(("a", 2), ("mill", 13))), "utf-8", notes)
    with pytest.raises(InputError, match=r"should have `data`.*article 1"):
        read_squad(file('{"data": [{}]}'), "utf-8", notes)


ONTONOTES = """#begin document (a); part 000
a 0 0 Ada   NNP (TOP(S(NP*) -    -  - - (PERSON) (ARG0*)  (ARG0*) (1)
a 0 1 wants VBZ (VP*        want 01 1 - *        (V*)     *       -
a 0 2 her   PRP (NP*        -    -  - - *        (ARG1*   (ARG1*  (2|(1)
a 0 3 #     NN  *)          -    -  - - *        *        *)      2)
a 0 4 given VBN (VP*        give 01 1 - *        *        (V*)    -
a 0 5 up    RP  *))         -    -  - - *        *)       (C-V*)  -
a 0 6 /.    .   *))         -    -  - - *        *        *       -

a 0 0 It    PRP (TOP*)      -    -  - - *        (2)
#end document
#begin document (a); part 001
a 1 0 It    PRP (TOP*)      -    -  - - *        (2)
#end document
"""


def test_conll2012_gives_roles_without_the_predicate_and_clusters_by_part(file):
    found = read_propositions(file(ONTONOTES), "utf-8", Counter())
    assert found[0].words == ["Ada", "wants", "her", "#", "given", "up", "."]
    assert [(one.predicate, one.spans) for one in found] == [
        (1, [(0, 1, "ARG0"), (2, 6, "ARG1")]),
        (4, [(0, 1, "ARG0"), (2, 4, "ARG1")]),
    ]
    documents = read_documents(file(ONTONOTES), "utf-8", Counter())
    assert [d.clusters for d in documents] == [[[(0, 1), (2, 3)], [(2, 4), (7, 8)]], [[(0, 1)]]]


@given(st.dictionaries(st.tuples(st.integers(0, 5), st.integers(1, 4)), st.booleans()))
def test_nested_mentions_round_trip_with_an_empty_last_column(file, mentions):
    """Mentions of one width share an entity or not, and so never nest within it."""
    marks, expected = [[] for _ in range(9)], {}
    for (start, width), flag in sorted(mentions.items()):
        entity = 100 * width + 10 * (start % width) + flag
        expected.setdefault(entity, []).append((start, start + width))
        marks[start].append(f"({entity}" + ")" * (width == 1))
        marks[start + width - 1] += [f"{entity})"] * (width > 1)
    text = "".join(f"d\t0\t{i}\tw\t_\t_\t{'|'.join(own)}\n" for i, own in enumerate(marks))
    (document,) = read_documents(file(text), "utf-8", Counter())
    assert sorted(document.clusters) == sorted(expected.values())


@pytest.mark.parametrize(
    ("read", "old", "new", "message"),
    [
        (read_documents, "      2)", "      -", "data:4: opens a mention that never ends"),
        (read_documents, "(2|(1)", "(1)", "data:5: closes 2, which is not open"),
        (read_documents, "(2|(1)", "B-PER", "data:4: has 'B-PER' in its last column"),
        (read_documents, "-\n\n", "-\n", "data:9: does not follow the word before"),
        (read_documents, "0 0 It  ", "0 0 [WORD]", r"data:10: has \[WORD\]"),
        (read_propositions, "*)       (C-V*)", "*  *", "data:4: opens a role that never ends"),
        (read_propositions, "(C-V*)", "B-V", "data:7: has 'B-V' as a role"),
        (read_propositions, "(C-V*)", "", "data:7: should have as many columns"),
    ],
)
def test_a_conll2012_fault_names_its_line(file, read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(file(ONTONOTES.replace(old, new)), "utf-8", Counter())


def test_propbank_takes_its_words_from_the_treebank(tmp_path):
    (folder := tmp_path / "reviews/00").mkdir(parents=True)
    masked = "d 0 0 [WORD] X * - - (ARG0*)\nd 0 1 [WORD] X * go go.01 (V*)\n"
    treebank = ""
    for name, words in (("1", "Ada goes"), ("2", "Ada goes on"), ("3", "Hello")):
        (folder / f"{name}.xml.gold_skel").write_text(masked)
        rows = ("\t".join([str(n), w, "_", "X", *"______"]) for n, w in enumerate(words.split(), 1))
        treebank += f"# newdoc id = reviews-{name}\n" + "\n".join(rows) + "\n\n"
    (path := tmp_path / "ud.conllu").write_text(treebank)
    (found,) = read_propbank(path, sorted(folder.iterdir())[:2], notes := Counter())
    assert (found.words, found.predicate, found.spans) == (["Ada", "goes"], 1, [(0, 1, "ARG0")])
    assert sorted(notes.values()) == [1, 1, 2]
