"""Labels come back as they were meant, however a table joins or spells them."""

from collections import Counter

import pytest
from fixtures.data_files import read, table
from hypothesis import given
from hypothesis import strategies as st

from unrolled.data.examples import Categorised, Classified
from unrolled.data.readers.label_names import merge_spellings
from unrolled.errors import UserError
from unrolled.tasks.metric import is_imbalanced

NAMES = ["C#", "F# tools", "c++", "linq", "été"]


@given(
    st.lists(st.lists(st.sampled_from(NAMES), unique=True).map(sorted), min_size=1),
    st.sampled_from(["#", "|", ";", ",", ", "]),
)
def test_a_hash_in_a_label_is_no_separator(file, sets, separator):
    rows = [(f"text {n}", separator.join(own)) for n, own in enumerate(sets)]
    found, _ = read(file(table([("text", "labels"), *rows]), "a.csv"), "multilabel")
    assert [one.labels for one in found] == sets


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["A#b,C#d", "A#b", "C#d,E#f"], {"A#b", "C#d", "E#f"}),
        (["Toys, Games#Books", "Toys, Games", "Books"], {"Toys, Games", "Books"}),
        (["#a #b", "#b, #c", "#a"], {"a", "b", "c"}),
    ],
)
def test_a_file_that_has_two_separators(file, cells, labels):
    path = file(table([("text", "labels"), *enumerate(cells)]), "a.csv")
    assert {label for one in read(path, "multilabel")[0] for label in one.labels} == labels


@given(
    st.lists(st.lists(st.sampled_from(["0", "1"]), min_size=3, max_size=3), min_size=2),
    st.sampled_from(["?", "n/a", "l", "2", "0.5", "-1"]),
    st.data(),
)
def test_a_stray_cell_is_named_and_never_costs_its_column(file, marks, stray, data):
    row, column = data.draw(st.integers(0, len(marks) - 1)), data.draw(st.integers(0, 2))
    marks[row][column] = stray
    path = file(table([("text", *"abc"), *(("some text", *own) for own in marks)]), "a.csv")
    with pytest.raises(UserError) as error:
        read(path, "multilabel")
    assert f"a.csv:{row + 2}: has '{stray}' under '{'abc'[column]}'" in str(error.value)


def test_columns_may_be_ticked_in_other_ways(file):
    path = file("text,a,b,c\none,x,Yes,0.000e+00\ntwo,,no,1.000e+00\n", "a.csv")
    assert [one.labels for one in read(path, "multilabel")[0]] == [["a", "b"], ["c"]]


def test_a_column_of_counts_is_left_out_by_name(file):
    rows = [(f"text {n}", n % 2, "TRUE", likes) for n, likes in enumerate([0, 0, 1, 0, 7, 12])]
    found, notes = read(file(table([("text", "a", "b", "likes"), *rows]), "a.csv"), "multilabel")
    assert [one.labels for one in found] == [["b"], ["a", "b"]] * 3
    assert notes == {"columns left out for not holding 0 and 1 (likes)": 1}


@given(
    st.lists(st.tuples(st.integers(-2, 11), st.sampled_from(["{}", "{}.0", "{},00", "{}.0e+00"])))
)
def test_spellings_of_a_number_are_one_class(written):
    texts = [Classified(["a"], form.format(number)) for number, form in written]
    before, notes = [one.label for one in texts], Counter()
    merge_spellings(texts, notes)
    assert [float(one.label.replace(",", ".")) for one in texts] == [n for n, _ in written]
    assert len({one.label for one in texts}) == len({n for n, _ in written})
    assert {one.label for one in texts} <= set(before)
    assert notes.total() == sum(one.label != old for one, old in zip(texts, before, strict=True))


def test_a_models_spelling_wins_and_other_numbers_stay_apart():
    texts = [Categorised(["a"], ["1", "1.0", "1.1", "1.10", "01", "1,000", "TRUE"])]
    merge_spellings(texts, Counter(), ["1.0", "True"])
    assert texts[0].labels == ["01", "1,000", "1.0", "1.1", "1.10", "True"]


def test_relabel_and_minus_one_hold_for_any_spelling(file):
    path = file("text,label\na,0.0\nb,1.0\nc,2.0\nd,-1.0\n", "a.csv")
    assert [one.label for one in read(path, relabel={1: "good"})[0]] == ["0.0", "good", "2.0"]


@pytest.mark.parametrize(
    ("counts", "expected"),
    [([297, 3], True), ([100, 100, 5], True), ([60, 40], False), ([50, 30, 20], False)],
)
def test_imbalance(counts, expected):
    assert is_imbalanced(str(k) for k, n in enumerate(counts) for _ in range(n)) is expected
