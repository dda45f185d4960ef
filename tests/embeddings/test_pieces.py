"""A table of pieces suits the text of its students."""

from collections import Counter

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers

from unrolled.data.vocabulary import WordPieces
from unrolled.embeddings.pieces.extract import _in_scripts, _narrowed

STEMS = ["Oslo", "os", "lo", "Tromsø", "vej", "Москва", "да", "東京", "の", "1", "."]
LETTERS = sorted(set("".join(STEMS).lower() + "".join(STEMS).upper() + "x"))


def pieces_of(family, **options):
    if family == "unigram":
        vocabulary = ["<s>", "<unk>", "▁", *LETTERS, *(f"▁{stem}" for stem in STEMS)]
        tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in vocabulary], 1))
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    else:
        vocabulary = dict.fromkeys(["<s>", "<unk>", *LETTERS, *(f"##{x}" for x in LETTERS), *STEMS])
        ids = {piece: index for index, piece in enumerate(vocabulary)}
        tokenizer = Tokenizer(models.WordPiece(ids, unk_token="<unk>"))
        tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.add_special_tokens(["<s>", "<unk>", "<mask>"])
    return WordPieces(tokenizer, 1, **options)


@pytest.mark.parametrize("family", ["unigram", "wordpiece"])
@pytest.mark.parametrize(
    ("text", "same", "gone"),
    [
        ("vej", "Oslo Tromsø solo 1 .", "Москва"),
        ("да", "Москва xx 1", "Oslo"),
        ("の", "東京", "да"),
    ],
)
def test_only_the_texts_scripts_are_kept_and_split_as_before(family, text, same, gone):
    whole = pieces_of(family)
    tokenizer, kept = _in_scripts(whole, Counter(whole.split(text)))
    cut = WordPieces(tokenizer, kept.index(whole.unknown))
    assert tokenizer.get_vocab_size() == len(kept)
    for word in same.split():
        assert [kept[piece] for piece in cut.split(word)] == whole.split(word)
    assert whole.split(gone)[0] not in kept


def test_with_no_text_every_piece_is_kept():
    whole = pieces_of("unigram")
    assert len(_in_scripts(whole, Counter())[1]) == whole.tokenizer.get_vocab_size()


def test_the_components_are_those_of_the_weighted_rows():
    from sklearn.decomposition import PCA

    draw = np.random.default_rng(0)
    table, counts = draw.normal(size=(40, 6)) * np.arange(1, 7), draw.integers(0, 5, 40)
    expected = PCA(3).fit(np.repeat(table, counts, 0)).transform(table)
    expected /= np.sqrt((expected**2).mean(1, keepdims=True))
    found = _narrowed(torch.tensor(table).float(), torch.tensor(counts).float(), 3)
    assert found.abs().numpy() == pytest.approx(np.abs(expected), abs=1e-3)


@pytest.mark.parametrize("family", ["unigram", "wordpiece"])
def test_a_word_in_one_case_is_read_in_the_case_that_is_known(family):
    plain, any_case = pieces_of(family), pieces_of(family, any_case=True)
    for written, read in {"OSLO": "Oslo", "oslo": "Oslo", "VEJ": "vej", "oSLO": "oSLO"}.items():
        assert any_case.split(written) == plain.split(read)
    assert plain.split("OSLO") != plain.split("Oslo")
