"""CoNLL-U, labels in columns, opinion targets, word senses and word vectors."""

import gzip
import json
from collections import Counter

import conllu
import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

from unrolled.data.readers.conll import read_conll_labels
from unrolled.data.readers.conllu import read_conllu
from unrolled.data.readers.senses import read_semcor, read_sense_test
from unrolled.data.readers.vectors import read_vectors
from unrolled.errors import InputError
from unrolled.tasks.labelling.spec import LabelledData
from unrolled.tasks.tagging.opinions import read_opinions

DATA = LabelledData(source="x")
WORD = st.sampled_from(["a", "_", "#", "=", "1-2", "New York", "é", "a\u00a0b"])


def row(index, word, tag):
    return "\t".join([str(index), word, "_", tag, tag.lower(), *"_____"]) + "\n"


@given(st.lists(st.lists(st.tuples(WORD, st.sampled_from(["X", "SYM"])), min_size=1), min_size=1))
def test_conllu_gives_the_syntactic_words_as_the_library_does(file, sentences):
    text = "".join(
        f"# newdoc\n# text = a = b\n{row('1-2', 'both', '_')}"
        + "".join(row(index, *token) for index, token in enumerate(tokens, 1))
        + f"{row('1.1', 'unsaid', 'X')}\n"
        for tokens in sentences
    )
    expected = [s.filter(id=lambda i: isinstance(i, int)) for s in conllu.parse(text)]
    found = read_conllu(file(text.replace("\n", "\r\n").rstrip()), "utf-8")
    assert [s.words for s in found] == [[token["form"] for token in s] for s in expected]
    assert [s.labels for s in found] == [[token["upos"] for token in s] for s in expected]
    assert len({s.document for s in found}) == len(sentences)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("2 b _ X", "ten columns"),
        (row(1, "b", "X"), "should be word 2"),
        (row(2, "b", "_"), "no upos"),
    ],
)
def test_a_conllu_fault_names_its_line(file, second, message):
    with pytest.raises(InputError, match=f"data:2: .*{message}"):
        read_conllu(file(row(1, "a", "X") + second), "utf-8")


def test_labels_in_columns_are_never_spans(file):
    text = "# sent_id = 3\n1 # x SYM\n2 Ada x B-X\n3 's x POS\n\n1 Go x VB\n"
    found = [
        (s.words, s.labels)
        for s in read_conll_labels(file(text), LabelledData(source="x", tag_column=4), Counter())
    ]
    assert found == [(["#", "Ada", "'s"], ["SYM", "B-X", "POS"]), (["Go"], ["VB"])]
    for unclear, remedy in (
        (text, "columns 2 to 4 could be labels. Set `tag_column`"),
        ("NN cat\nNN dog\n", "more labels than there are words"),
        (row(1, "a", "X"), "Set `format: conllu`"),
    ):
        with pytest.raises(InputError, match=remedy):
            read_conll_labels(file(unclear), DATA, Counter())


REVIEW = "The room and beds were hard"


def opinion(polarity, *places):
    quotes = [REVIEW[slice(*map(int, place.split(":")))] for place in places]
    return {"Target": [quotes, list(places)], "Polarity": polarity}


def test_opinion_targets_take_their_polarity_and_odd_ones_are_counted(file):
    opinions = [opinion("Negative", "4:8"), *[opinion("Positive", "4:8")] * 2, opinion("Positive")]
    opinions += [opinion("Negative", "13:17", "23:27"), opinion("Negative", "13:15")]
    records = [{"sent_id": "hotel-1", "text": REVIEW, "opinions": opinions}]
    notes = Counter()
    (sentence,) = read_opinions(file(json.dumps(records)), "utf-8", notes)
    assert sentence.spans == [(1, 2, "Positive"), (3, 4, "Negative"), (5, 6, "Negative")]
    assert sentence.inexact == [(13, 15, "Negative")]
    assert sentence.document == "hotel"
    assert sorted(note.split()[0] for note in +notes) == [
        "discontinuous",
        "targets",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[\n{"text" 3}]', "data:2: is not JSON"),
        ("{}", "should be a list"),
        ('[{"text": "a"}]', "sentence 1 should have"),
        (json.dumps([{"text": "a", "opinions": [opinion("Good", "5:9")]}]), "has '' at 5:9"),
    ],
)
def test_a_fault_in_opinions_is_named(file, text, message):
    with pytest.raises(InputError, match=message):
        read_opinions(file(text), "utf-8", Counter())


def test_both_sense_formats_give_the_same_instances(file):
    semcor = (
        "<s snum=1>\n<wf cmd=ignore pos=CC>&</wf>\n<punc>``</punc>\n"
        "<wf cmd=done lemma=set_off lexsn=2:38:00::;2:36:00::>set_off</wf>\n"
        "<wf cmd=done lemma=tiny lexsn=5:00:00:small:00>tiny</wf>\n</s>\n"
    )
    xml = (
        '<corpus><text id="d"><sentence><wf>&amp;</wf><wf>``</wf>\n'
        '<instance id="a" lemma="set_off" pos="VERB">set off</instance>'
        '<instance id="b" lemma="tiny" pos="ADJ">tiny</instance></sentence></text></corpus>'
    )
    key = "a set_off%2:38:00:: set_off%2:36:00::\nb tiny%5:00:00:small:00\n"
    (one,), (other,) = read_semcor(file(semcor)), read_sense_test(file(xml), file(key, "key"))
    assert one.words == other.words == ["&", '"', "set", "off", "tiny"]
    assert one.instances == other.instances
    assert one.instances[0][:3] == (2, 4, ("set_off", "VERB"))
    with pytest.raises(InputError, match="key: has no sense for b"):
        read_sense_test(file(xml), file(key.splitlines()[0], "key"))
    with pytest.raises(InputError, match="data:2: is not well-formed"):
        read_sense_test(file(xml[:-3]), file(key, "key"))
    with pytest.raises(InputError, match="data:2: should be one <wf>"):
        read_semcor(file(semcor.replace("&</wf>", "&")))


@pytest.mark.parametrize("header", [True, False])
@given(words=st.lists(WORD | st.just("3"), min_size=1, unique=True), width=st.integers(2, 5))
def test_vectors_that_gensim_wrote_come_back(file, header, words, width):
    written = KeyedVectors(width)
    written.add_vectors(
        ["the", *words], np.random.default_rng(0).normal(size=(1 + len(words), width))
    )
    written.save_word2vec_format(str(path := file("")), write_header=header)
    as_fasttext = gzip.compress(path.read_bytes().replace(b"\n", b" \r\n"))
    found, vectors = read_vectors(file(as_fasttext))
    assert found == written.index_to_key
    assert np.array_equal(vectors, written.vectors)
    assert read_vectors(path, limit=1)[0] == ["the"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 1.0 2.0\nb 1.0\n", "data:2: should be a word and 2 finite numbers"),
        ("a 1.0 2.0\nb 1.0 2.0 3.0\n", "data:2: should be"),
        ("a 1.0 2.0\nb 1.0 nan\n", "data:2: should be"),
        ("a 1,0 2,0\n", "data:1: should be"),
        ("3 2\na 1.0 2.0\n", "promises 3 words and holds 1"),
        ("\n", "holds no vectors"),
    ],
)
def test_a_fault_in_vectors_names_its_line(file, text, message):
    with pytest.raises(InputError, match=message):
        read_vectors(file(text))
