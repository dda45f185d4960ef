"""Text in shards and blocks gives what it would in one piece, and absurd sizes are refused."""

import gzip
import io
import random
from collections import Counter
from zipfile import ZipFile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from unrolled.data import corpus, limits, tokenize_corpus
from unrolled.data.batching import shuffled_batches
from unrolled.data.corpus import Corpus, pieces
from unrolled.data.readers.lines import read_document, read_lines
from unrolled.data.readers.records import read_records
from unrolled.data.readers.text import read_text
from unrolled.data.readers.workbook import read_workbook
from unrolled.embeddings.bilm import pretrain
from unrolled.embeddings.word2vec.pretrain import _text
from unrolled.errors import UserError
from unrolled.language.symbols import END, Symbols
from unrolled.settings.data import TextSource
from unrolled.storage import digest

LENGTHS = st.lists(st.integers(0, 12), min_size=1, max_size=40)


@pytest.fixture(autouse=True, scope="module")
def small_blocks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(corpus, "BLOCK", 7)
        yield


@given(LENGTHS, st.integers(1, 14))
def test_pieces_are_those_cut_one_sentence_at_a_time(lengths, longest):
    sizes = [min(longest, n - done) for n in lengths for done in range(0, n, longest)]
    assert pieces(np.cumsum([0, *lengths]), longest).tolist() == np.cumsum([0, *sizes]).tolist()


def test_workers_shards_and_blocks_change_no_byte(project, monkeypatch):
    folder = project.root / "data/prepared/tiny/corpora/plain"
    project.build("copy@text", "tokenize@plain")
    whole = digest(folder)
    monkeypatch.setattr(tokenize_corpus, "SHARD", 100)
    monkeypatch.setattr(tokenize_corpus, "BLOCK", 11)
    project.set("corpora.plain.workers", 2)
    project.build("tokenize@plain")
    assert digest(folder) == whole

    with (project.root / "inputs/text.txt").open("a") as file:
        file.write("\n\n" + "x" * (limits.WORD + 1))
    with pytest.raises(UserError, match=r"^inputs/text.txt:302: has a word of 100,001 characters"):
        project.build("copy@text", "tokenize@plain")


def test_streams_and_shares_of_a_corpus_are_those_of_its_sentences(project, tmp_path):
    project.build("copy@text", "tokenize@plain")
    corpus = Corpus(project.root / "data/prepared/tiny/corpora/plain")
    ids, offsets = corpus.split("train")
    sentences = [one.tolist() for one in np.split(ids, offsets[1:-1])]
    stream = Symbols.of(corpus, 1000, 1).stream(corpus, "train")
    assert stream.tolist() == [i for one in sentences for i in (*np.add(one, 2), END)]
    ids, offsets, counts = _text(corpus, 0.25, tmp_path)
    assert [one.tolist() for one in np.split(ids, offsets[1:-1])] == sentences[::4]
    assert Counter(dict(enumerate(counts))) == Counter(ids.tolist())


@pytest.mark.parametrize("size", [1024, 5000])
def test_an_epoch_in_shards_has_every_sentence_once(monkeypatch, size):
    monkeypatch.setattr(pretrain, "SHARD", size)
    lengths = np.array(random.Random(0).choices(range(1, 30), k=4321))
    cut = pretrain.Shards(np.cumsum([0, *lengths]), 200, seed=1)
    first, second = (list(pretrain.Epoch(cut, epoch)) for epoch in (0, 1))
    assert len(first) == len(second)
    assert sorted(np.concatenate(second)) == list(range(4321))
    assert max(len(batch) * (lengths[batch].max() + 1) for batch in first) <= 200
    assert np.concatenate(first).tolist() != np.concatenate(second).tolist()
    assert pretrain.Epoch(cut, 1)[-3].tolist() == second[-3].tolist()  # as after a resume
    assert np.ptp(np.concatenate(first[:20])) > 4000  # a shard draws on the whole corpus
    plain = np.concatenate(shuffled_batches(lengths + 1, 200, 1, 1)).tolist()
    assert (np.concatenate(second).tolist() == plain) == (cut.count == 1)


def test_reading_stops_at_the_limit_of_a_compressed_line(file, monkeypatch):
    monkeypatch.setattr(limits, "LINE", 100_000)
    torn = gzip.compress(b"one\n" + b"a" * 10_000_000)[:-100]  # its end is never reached
    with pytest.raises(UserError, match=r"data:2: is longer than the limit of 100,000"):
        list(read_lines(file(torn)))
    assert len(next(read_lines(file("a" * 100_000)))[1]) == 100_000
    endless = file(gzip.compress(b"[\n" + b"{},\n" * 1_000_000)[:-100])
    with pytest.raises(UserError, match="has to be read whole"):
        read_document(endless, "utf-8")
    with pytest.raises(UserError, match="has to be read whole"):
        list(read_records(endless, "utf-8", Counter()))


def test_a_sentence_has_a_limit_but_a_line_of_many_has_none(file, project):
    spaced = TextSource(source="x", format="tokenized")
    with pytest.raises(UserError, match=r"data:2: has a sentence of 1,000,001 words"):
        list(read_text(file("a\n" + "b " * 1_000_001), spaced))
    unspaced = TextSource(source="x", format="lines", language="zh")
    assert len(list(read_text(file("我们走吧。" * 21_000), unspaced))) == 21_000
    with (project.root / "inputs/names.conll").open("a") as labels:
        labels.write("\n" + "on\tO\n" * 100_001)
    with pytest.raises(UserError, match=r"names.conll: has a sentence of 100,001 .* 'on on"):
        project.build("copy@names", "prepare@ner")


def test_a_workbook_is_measured_before_it_is_unpacked(file, monkeypatch):
    book, saved = Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "text", "stray"
    book.save(saved)
    with pytest.raises(UserError, match="17,179,869,184 cells"):
        read_workbook(file(saved.getvalue()))
    monkeypatch.setattr(limits, "WORKBOOK", 100_000)
    with ZipFile(saved, "a") as archive:
        archive.writestr("padding", " " * 100_000)
    with pytest.raises(UserError, match="bytes, and the limit"):
        read_workbook(file(saved.getvalue()))
