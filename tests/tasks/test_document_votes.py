import torch
from torch.testing import assert_close

from unrolled.data.examples import Sentence
from unrolled.data.vocabulary import Vocabulary
from unrolled.embeddings.interface import Embedder, Words
from unrolled.runtime.decoders import document_votes
from unrolled.tasks.tagging.model import TaggerNetwork
from unrolled.tasks.tagging.spec import Tagging
from unrolled.tasks.word_network import Transduced


def test_a_worked_example():
    tags = ["O", "B-LOC", "I-LOC", "B-PER"]
    texts = [("OSLO wins", "a"), ("Oslo", "a"), ("oslo", "a"), ("Oslo", "b"), ("Oslo Oslo", "")]
    chances = torch.eye(4)[[3, 0, 1, 0, 3, 1, 1]]
    chances[3] = torch.tensor([0.4, 0.1, 0.3, 0.2])
    sentences = [Sentence(text.split(), document=name) for text, name in texts]
    votes = torch.from_numpy(document_votes(sentences, chances.numpy(), tags))
    expected = torch.zeros(7, 4)
    expected[[0, 2, 3]] = torch.tensor([[0, 0.7, 0.7, 0.1], [0, 0.2, 0.2, 0.6], [0, 0.5, 0.5, 0.5]])
    assert_close(votes, expected)


def test_a_tagger_follows_the_document_and_nothing_outside_it():
    settings = Tagging(kind="tagging", data={"source": "x"}, model={"document_votes": 3})
    tagger = TaggerNetwork(settings, Embedder(), Vocabulary([]), ["LOC"]).eval()
    sure = {"Oslo": 9, "OSLO": -1}  # the score of a place against O

    def scores(batch):
        words = Words([sentence.words for sentence in batch], tagger.device)
        found = torch.full((len(words.distinct), len(tagger.tags)), -20.0)
        found[:, 0] = 0
        found[:, tagger.tags.index("S-LOC")] = torch.tensor(
            [sure.get(w, -9) for w in words.distinct]
        )
        return Transduced(words.spread(found), words.spread(found), words.lengths)

    tagger.forward = scores
    texts = [("OSLO WINS", "a"), ("", "a"), ("we like Oslo", "a"), ("OSLO WINS", "b")]
    found = tagger.predict([Sentence(text.split(), document=name) for text, name in texts])
    assert found == [[(0, 1, "LOC")], [], [(2, 3, "LOC")], []]
