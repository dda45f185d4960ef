"""Lists of classes, silver labels, and spans that are given as quoted strings."""

import random
from collections import Counter

import pytest
from fixtures.data_files import jsonl, made_up, read

from unrolled.data.readers.class_list import read_class_list, spelt_out
from unrolled.data.readers.quotes import MISSED, located
from unrolled.declaration import Job
from unrolled.errors import InputError, UserError
from unrolled.storage import write_json
from unrolled.tasks.kind import task_kind
from unrolled.tasks.reading.prepare import prepare_task
from unrolled.tasks.task_data import TaskData

TEXT = "Ada Chen met Adam in Oslo, and Ada left OSLO."


def marked(*quotes, text=TEXT):
    notes = Counter()
    return [(m.start, m.quote, m.label) for m in located(text, list(quotes), notes)], +notes


@pytest.mark.parametrize(
    "entities",
    [
        [{"text": "Ada Chen", "label": "PER"}, {"text": "Oslo", "label": "LOC"}],
        [{"entity": "Ada Chen", "type": "PER"}, {"entity": "Oslo", "type": "LOC"}],
        [{"word": "Ada Chen", "entity": "PER"}, {"word": "Oslo", "entity": "LOC"}],
        [["Ada Chen", "PER"], ["Oslo", "LOC"]],
        [["PER", "Ada Chen"], ["LOC", "Oslo"]],
        {"PER": ["Ada Chen"], "LOC": ["Oslo"], "ORG": []},
        {"Ada Chen": "PER", "Oslo": "LOC"},
    ],
)
def test_quoted_spans_are_read_in_the_shapes_that_language_models_give(tmp_path, entities):
    rows = [{"text": "Ada Chen visits Oslo.", "entities": entities}]
    (path := tmp_path / "a.jsonl").write_text(jsonl([*rows, {"text": "No.", "entities": []}]))
    examples, warnings = read(path)
    assert [one.bracketed() for one in examples] == ["[Ada Chen]PER visits [Oslo]LOC .", "No ."]
    assert not warnings


def test_a_quote_marks_whole_words_outside_longer_quotes():
    found, notes = marked(("Ada", "PER"), ("Ada Chen", "PER"), ("Oslo", "LOC"))
    assert found == [(0, "Ada Chen", "PER"), (21, "Oslo", "LOC"), (31, "Ada", "PER")]
    assert not notes


def test_misses_are_counted_and_case_and_spaces_are_forgiven():
    found, notes = marked(("Lima", "LOC"), ("da", "PER"), ("", "PER"), ("ada  chen", "PER"))
    assert (found, notes) == ([(0, "Ada Chen", "PER")], {MISSED: 3})
    assert marked(("U.S.", "LOC"), text="the U. S. (a+b)")[0] == [(4, "U. S.", "LOC")]
    assert marked(("東京", "LOC"), text="私は東京に行く")[0] == [(2, "東京", "LOC")]


def test_a_quote_that_is_listed_for_each_use_gives_its_types_in_turn():
    found, _ = marked(("Paris", "PER"), ("Paris", "LOC"), text="Paris left Paris")
    assert [label for *_, label in found] == ["PER", "LOC"]


@pytest.mark.parametrize("seed", range(10))
def test_quotes_give_what_their_offsets_give(tmp_path, seed):
    rng, placed, quoted = random.Random(seed), [], []
    for _ in range(10):
        words = (text := "😀 " * rng.randint(0, 1) + made_up(rng)).rstrip(".").split()[2:]
        names = [(word, rng.choice("AB")) for word in rng.sample(words, 2)]
        spans = [[text.index(word), text.index(word) + 5, label] for word, label in names]
        placed.append({"text": text, "spans": spans})
        quoted.append({"text": text, "spans": names})
    for name, rows in (("placed", placed), ("quoted", quoted)):
        (tmp_path / f"{name}.jsonl").write_text(jsonl(rows))
    assert read(tmp_path / "quoted.jsonl")[0] == read(tmp_path / "placed.jsonl")[0]


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("c.txt", "lost_card\tIt is gone, or stolen\n\nfees\n", "utf-8"),
        ("c.tsv", "class\tdescription\r\nlost_card\tIt is gone, or stolen\r\nfees\t\r\n", "utf-16"),
        ("c.csv", 'lost_card,"It is gone, or stolen"\nfees,\n', "utf-8-sig"),
        ("c.txt", "```\n# Ours\nlost_card;It is gone, or stolen\nfees;\n```\n", "utf-8"),
        (
            "c.csv",
            'Ours,,\nid,description,class\n1,"It is gone,\nor stolen",lost_card\n2,,fees',
            "utf-8",
        ),
        ("c.csv", "Label;Description\nlost_card;It is gone, or stolen\nfees;\n", "utf-8"),
    ],
)
def test_a_list_of_classes_is_read_as_it_is_saved(tmp_path, name, content, encoding):
    (tmp_path / name).write_bytes(content.encode(encoding))
    wanted = {"lost_card": "It is gone, or stolen", "fees": ""}
    assert read_class_list(tmp_path / name, "utf-8") == wanted


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\nb\na\n", r"c\.txt.*3.*'a' again"),
        ("a\n\tof b\n", r"c\.txt.*2.*no class"),
        ("a\n", "fewer than two"),
        ("a, b, c\n", "over two columns"),
        ('a\t"Why?" they ask\nb\n', r"c\.txt.*1.*quotation mark"),
        ('{"a": "b",\n"c": "d"}\n', "not a plain list"),
    ],
)
def test_a_faulty_list_is_refused_with_its_line(tmp_path, content, message):
    (path := tmp_path / "c.txt").write_text(content)
    with pytest.raises(InputError, match=message):
        read_class_list(path, "utf-8")


def test_a_name_is_spelt_out():
    names = ("card_arrival", "CardArrival", "CARD-ARRIVAL", "__label__card_arrival")
    assert set(map(spelt_out, names)) == {"card arrival"}


def prepared(folder, files, **data):
    for name, content in files.items():
        (folder / "raw" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "raw" / name).write_text(content)
    write_json(folder / "raw/_source.json", {"origin": "mine"})
    settings = task_kind("classification").data(source="mine", **data)
    (folder / "out").mkdir()
    prepare_task(Job(folder / "out", folder), folder / "raw", "classification", settings)
    return TaskData(folder / "out")


@pytest.mark.parametrize("folds", [None, 4])
def test_no_silver_label_is_scored_and_none_gives_a_scored_text_away(tmp_path, folds):
    rng = random.Random(0)
    checked, silver = ([made_up(rng) for _ in range(60)] for _ in range(2))
    copies = [checked[0], checked[1].upper(), f"Well. {checked[2]} Yes.", *checked[3:]]
    files = {
        "checked.jsonl": jsonl({"text": t, "label": "ab"[n % 2]} for n, t in enumerate(checked)),
        "guessed.csv": "text,label\n" + "".join(f"{text},a\n" for text in silver + copies),
    }
    data = prepared(tmp_path, files, silver="guessed.csv", folds=folds)
    for fold in data.folds():
        split = [one.words.text for s in ("train", "dev", "test") for one in fold.examples(s)]
        assert sorted(split) == sorted(checked)
        assert [one.words.text for one in fold.unchecked("silver")] == silver
    assert [n for note, n in data.about["warnings"].items() if "left out" in note] == [60]


def test_names_and_descriptions_are_examples_and_bound_the_silver_classes(tmp_path):
    files = {"c.txt": "lost_card\tIt is gone\n2\tfees\n"}
    files["s.csv"] = "text,label\nIt costs much,2.0\nI like it,Sure! The class is\n"
    data = prepared(tmp_path, files, classes="c.txt", silver="s.csv", folds=4)
    learned = [(one.text, one.label) for one in data.learned()]
    wanted = [("lost card", "lost_card"), ("It is gone", "lost_card"), ("fees", "2")]
    assert learned == [*wanted, ("It costs much", "2")]
    assert data.is_unscored and data.folds() == []


def test_a_bare_number_one_class_and_no_way_to_score_are_refused(tmp_path):
    with pytest.raises(UserError, match=r"c\.txt.*'1', which is no word"):
        prepared(tmp_path / "a", {"c.txt": "1\n2\n"}, classes="c.txt", folds=4)
    with pytest.raises(UserError, match=r"s\.csv.*only the class 'a'"):
        prepared(tmp_path / "c", {"s.csv": "text,label\nHi,a\nHo,a\n"}, silver="s.csv", folds=4)
    with pytest.raises(UserError, match="Set `folds`"):
        prepared(tmp_path / "b", {"c.txt": "a\nb\n"}, classes="c.txt")
