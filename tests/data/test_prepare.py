from pathlib import Path

import numpy as np
import pytest
from fixtures.data_files import TASKS, stored_sentences
from hypothesis import given
from hypothesis import strategies as st

from unrolled.data.batching import shuffled_batches
from unrolled.data.corpus import Corpus, pieces
from unrolled.data.examples import Sentence
from unrolled.data.splits import complete_splits
from unrolled.errors import UserError
from unrolled.tasks.task_data import TaskData


def test_a_corpus_keeps_all_its_text_and_counts_only_train(project):
    lines = [f"Line {number} ends here ." for number in range(100)]
    Path("inputs/text.txt").write_text("\n".join(lines))
    project.build("copy@text", "tokenize@plain")
    splits = [stored_sentences(split) for split in ("train", "dev", "test")]
    assert all(splits)
    assert [line for split in splits for line in split] == lines
    corpus = Corpus(Path("data/prepared/tiny/corpora/plain"))
    counts = dict(zip(corpus.words, corpus.counts, strict=True))
    assert (counts["Line"], counts["0"], counts["99"]) == (len(splits[0]), 1, 0)
    assert list(corpus.counts) == sorted(corpus.counts, reverse=True)


def test_a_withheld_word_keeps_its_place_and_is_never_counted(project):
    Path("inputs/text.txt").write_text("The <unk> sat .\n" * 9)
    project.set("corpora.plain.text", {"source": "text", "format": "wikitext"})
    project.build("copy@text", "tokenize@plain")
    corpus = Corpus(Path("data/prepared/tiny/corpora/plain"))
    assert (corpus.words, corpus.counts.tolist()) == (["The", "sat", ".", ""], [7, 7, 7, 0])
    assert corpus.split("dev")[0].tolist() == [0, 3, 1, 2]


@pytest.mark.parametrize("text", ["X:1\nK:D\n|:DFA:|\n\n" * 12, "acgt" * 500])
def test_every_split_of_a_symbol_stream_has_symbols_and_none_is_lost(project, text):
    Path("inputs/text.txt").write_text(text)
    project.set("corpora.plain.text", {"source": "text", "format": "characters"})
    project.build("copy@text", "tokenize@plain")
    corpus = Corpus(Path("data/prepared/tiny/corpora/plain"))
    parts = ["".join(corpus.words[i] for i in corpus.split(s)[0]) for s in ("train", "dev", "test")]
    assert all(parts)
    assert "".join(parts) == text.replace("\n", "")


def test_characters_and_words_do_not_share_a_corpus(project):
    project.set("corpora.plain.text", ["text", {"source": "text", "format": "characters"}])
    with pytest.raises(UserError, match="mixes characters with words"):
        project.build("copy@text", "tokenize@plain")


def test_a_dev_or_test_file_is_never_training_text(project):
    Path("inputs/texts").mkdir()
    for name in "abc":
        Path(f"inputs/texts/{name}.txt").write_text(f"{name}\n{name}\n{name}\n")
    project.set("files.text", "inputs/texts")
    source = {"source": "text", "format": "tokenized", "dev": "b.txt", "test": "c*"}
    project.set("corpora.plain.text", source)
    project.build("copy@text", "tokenize@plain")
    assert [set(stored_sentences(s)) for s in ("train", "dev", "test")] == [{"a"}, {"b"}, {"c"}]


def test_errors_name_the_users_own_file(project):
    Path("inputs/names.conll").write_text("a O\nb O\nc\n")
    with pytest.raises(UserError, match=r"^inputs/names\.conll:3: "):
        project.build("copy@names", "prepare@ner")
    project.set("tasks.ner.data.train", "name.conll")
    with pytest.raises(UserError, match=r"Did you mean 'names\.conll'"):
        project.build("prepare@ner")


def test_unseen_labels_and_repeated_sentences_are_counted(project):
    Path("inputs/own").mkdir()
    Path("inputs/own/train").write_text("a B-X\n\nb O\n\nd B-X\n")
    Path("inputs/own/held").write_text("a B-X\n\nc B-Y\n")
    project.set("files.names", "inputs/own")
    project.set("tasks.ner.data", {"source": "names", "dev": "held", "test": "held"})
    project.build("copy@names", "prepare@ner")
    warnings = TaskData(TASKS / "ner").about["warnings"]
    assert warnings["test spans of type Y, which train lacks"] == 1
    assert warnings["test examples left unscored, since train has their text or group"] == 1
    assert [one.words for one in TaskData(TASKS / "ner").examples("test")] == [["c"]]


def test_duplicate_pairs_go_before_the_split(project):
    project.build("copy@pairs", "prepare@translation")
    data = TaskData(TASKS / "translation")
    sources = [pair.source for split in ("train", "dev", "test") for pair in data.examples(split)]
    assert sorted(sources) == sorted(set(Path("inputs/pairs/all.en").read_text().splitlines()))


def test_subwords_are_learned_from_train_alone(project):
    for side in ("en", "fr"):
        Path(f"inputs/pairs/held.{side}").write_text("жук жук жук\n" * 50)
    held = "held.{language}"
    data = {"source": "pairs", "languages": ["fr", "en"], "train": "*.{language}"}
    project.set("tasks.translation.data", data | {"dev": held, "test": held})
    project.build("copy@pairs", "prepare@translation")
    learned = (TASKS / "translation/source.spm").read_bytes()
    assert b"rouge" in learned
    assert "ж".encode() not in learned
    assert any("rouge" in pair.source for pair in TaskData(TASKS / "translation").examples("train"))


def test_a_file_that_looks_held_out_is_not_pooled_into_train(project):
    Path("inputs/own").mkdir()
    for name in ("latest.conll", "eng.testb"):
        Path("inputs/own", name).write_text(Path("inputs/names.conll").read_text())
    project.set("files.names", "inputs/own")
    with pytest.raises(UserError, match=r"inputs/own/eng\.testb: looks like held-out"):
        project.build("copy@names", "prepare@ner")


def test_a_small_correction_moves_few_test_sentences():
    train = [Sentence([str(number)]) for number in range(1000)]
    before, after = (
        {s.text for s in complete_splits({"train": kept, "dev": [], "test": []})["test"]}
        for kept in (train, train[5:])
    )
    assert len(before & after) >= 95


def test_a_huge_document_stays_in_train():
    train = [Sentence([f"{d}"], document=f"d{d}") for d in range(30)]
    for huge in range(30):
        splits = complete_splits({"train": train + [train[huge]] * 100, "dev": [], "test": []})
        assert len(splits["train"]) > 100


def test_documents_are_split_whole():
    train = [Sentence([f"{d}.{s}"], document=f"d{d}") for d in range(20) for s in range(3)]
    splits = complete_splits({"train": train, "dev": [], "test": []})
    assert [len(found) for found in splits.values()] == [48, 6, 6]
    assert sum(len({s.document for s in found}) for found in splits.values()) == 20


@given(st.lists(st.integers(1, 40), min_size=1), st.integers(1, 100))
def test_batches_cover_everything_once_within_their_budget(lengths, tokens):
    first, again, second = (shuffled_batches(lengths, tokens, 1, epoch) for epoch in (0, 0, 1))
    assert sorted(np.concatenate(first)) == list(range(len(lengths)))
    assert all(len(b) == 1 or len(b) * max(lengths[i] for i in b) <= tokens for b in first)
    assert [list(batch) for batch in first] == [list(batch) for batch in again]
    assert len(first) == len(second)


def test_long_sentences_are_cut_and_not_shortened():
    assert list(pieces(np.array([0, 2, 9, 12]), 3)) == [0, 2, 5, 8, 9, 12]
