"""Word vectors and biLMs."""

import re
from collections.abc import Iterable, Sequence, Sized
from difflib import get_close_matches
from pathlib import Path
from typing import Any, ClassVar, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from unrolled.data import limits, tokenizer
from unrolled.data.vocabulary import UNKNOWN, Vocabulary
from unrolled.embeddings.bilm.network import fill_blank
from unrolled.embeddings.interface import Words, load_embedding, unit_of_embedding
from unrolled.errors import UserError
from unrolled.kinds import EMBEDDINGS
from unrolled.nn.padding import real_steps
from unrolled.saved.folders import Location, model_kind
from unrolled.training.device import named_device, without_tf32

Text = str | Sequence[str]  # raw, or as words
_FILLED, _WORD = 1000, 1000  # words of a sentence with a blank, and characters of a word
_SUGGESTED = 20000  # the commonest words, among which a near spelling is sought


class Embedding(nn.Module):
    """Any embedding, as a `torch.nn.Module` that turns sentences into vectors.

    It starts frozen and in evaluation mode. Call `requires_grad_(True)` to train it as a part of
    your own network. The gradients of a biLM's word table are then sparse.

    Args:
        path: The embedding's folder.
        device: Where it runs: `"cpu"`, `"cuda"` or `"cuda:N"`.

    Attributes:
        kind: The type of embedding, such as `"word2vec"` or `"bilm"`.
        width: The length of a word's vector in one layer.

    Example:
        >>> embedding = unrolled.Embedding("results/starter/embeddings/bilm")
        >>> embedding.kind, embedding.width
        ('bilm', 192)
    """

    _KINDS: ClassVar[tuple[str, ...]] = EMBEDDINGS

    def __init__(self, path: Location, *, device: str = "cpu") -> None:
        super().__init__()
        self.kind = model_kind(Path(path), self._KINDS)
        self._unit = unit_of_embedding(Path(path))
        self._inner = load_embedding(Path(path))
        self.width: int = self._inner.width
        self.to(named_device(device)).requires_grad_(False).eval()

    def tokenize(self, sentence: str) -> list[str]:
        """Split a sentence into tokens, in the way that the embedding's training text was split.

        Args:
            sentence: Raw text.

        Returns:
            The tokens, in the order of the vectors that `embed` gives.

        Example:
            >>> embedding.tokenize("We can't wait.")
            ['We', 'ca', "n't", 'wait', '.']
        """
        limits.check_text(sentence, "sentence")
        return tokenizer.split(sentence, self._unit)

    def _words(self, sentence: Text, most: int = limits.EMBEDDED) -> list[str]:
        if isinstance(sentence, str | bytes) or not isinstance(sentence, Iterable):
            words = self.tokenize(sentence)
        else:
            for word in (words := list(sentence)):
                limits.check_text(word, "word")
            words = list(map(tokenizer.normalize, words))
        if fault := limits.fault_of_words(words, most):
            raise UserError(f"The text {fault}")
        return words

    @without_tf32()
    def forward(self, sentences: Sequence[Text]) -> tuple[Tensor, Tensor]:
        """Embed a batch of sentences as torch tensors. Use it by calling the embedding itself.

        Args:
            sentences: A list, in which each sentence is raw text or a list of words.

        Returns:
            The vectors, of shape (batch, layers, time, width), with zeros after each sentence's
            end; and a mask of shape (batch, time), which is true where there is a token.

        Example:
            >>> vectors, mask = embedding([["We", "must", "act", "."], "Raw text works too."])
            >>> vectors.shape, mask.sum(1)
            (torch.Size([2, 3, 5, 192]), tensor([4, 5]))
        """
        if isinstance(sentences, str) or not isinstance(sentences, Sized) or not len(sentences):
            raise UserError("Give a list of sentences, each a text or a list of words.")
        rows = list(map(self._words, sentences))
        device, lengths = next(self.parameters()).device, list(map(len, rows))
        layers = self._inner.layers(Words([row or [""] for row in rows], device))[:, : max(lengths)]
        real = real_steps(torch.tensor(lengths, device=device), max(lengths))
        return (layers * real[..., None, None]).transpose(1, 2), real

    @torch.no_grad()
    def embed(self, sentence: Text) -> NDArray[np.float32]:
        """Embed one sentence as a numpy array.

        Args:
            sentence: Raw text, or a list of words.

        Returns:
            An array of shape (layers, tokens, width). A biLM's first layer ignores the context.

        Example:
            >>> embedding.embed("We must act.").shape
            (3, 4, 192)
        """
        return self([sentence])[0][0].cpu().numpy()


class BiLM(Embedding):
    """A bidirectional language model, in which a word's vector depends on its sentence.

    Example:
        >>> bilm = unrolled.BiLM("results/starter/embeddings/bilm")
    """

    _KINDS = ("bilm",)

    @without_tf32()
    def fill(self, sentence: str, count: int = 5) -> list[tuple[str, float]]:
        """Offer words for a blank, judged by the text on both sides of it.

        Args:
            sentence: Raw text with exactly one blank, written as `___`.
            count: How many words to offer.

        Returns:
            The likeliest words, best first. Each comes with its share of the probability among
            the candidates that were tried, of which there are 100, or `count` if that is more.

        Raises:
            UserError: If the model is an imported ELMo, which cannot predict words.

        Example:
            >>> bilm.fill("God ___ America.", count=2)
            [('bless', 0.29...), ('in', 0.11...)]
        """
        self._words(sentence, _FILLED)
        sides, bilm = re.split("_{3,}", sentence), self._inner.get_submodule("pretrained")
        if len(sides) != 2:
            raise UserError(f"The sentence has {len(sides) - 1} blanks. Write exactly one, as ___.")
        if not bilm.predicts:
            raise UserError("An imported ELMo has no softmax. Use a biLM trained here.")
        return fill_blank(cast(Any, bilm), self.tokenize(sides[0]), self.tokenize(sides[1]), count)


class WordVectors(Embedding):
    """Word2vec's vectors, or those of a vector file: one for each word, whatever its sentence.

    Example:
        >>> word2vec = unrolled.WordVectors("results/starter/embeddings/word2vec")
    """

    _KINDS = ("word2vec",)

    def neighbours(self, word: str, count: int = 10) -> list[tuple[str, float]]:
        """Find the words whose vectors are nearest to a word's.

        Args:
            word: It is looked up as written, and then in lower case.
            count: How many words to give.

        Returns:
            The nearest other words, each with its cosine similarity, nearest first.

        Raises:
            UserError: If the word has no vector.

        Example:
            >>> word2vec.neighbours("France", count=2)
            [('germany', 0.90...), ('denmark', 0.84...)]
        """
        return self._nearest({self._row(word): 1}, count)

    def analogy(self, a: str, b: str, c: str, count: int = 5) -> list[tuple[str, float]]:
        """Complete the analogy "`a` is to `b` as `c` is to what?".

        Args:
            a: The first word of the known pair.
            b: The second word of the known pair.
            c: The word whose counterpart is sought.
            count: How many words to give.

        Returns:
            The other words that are nearest to b − a + c, each with its cosine, nearest first.

        Raises:
            UserError: If one of the three words has no vector.

        Example:
            >>> word2vec.analogy("he", "his", "she", count=2)
            [('her', 0.67...), ('mother', 0.62...)]
        """
        signs: dict[int, int] = {}
        for word, sign in ((a, -1), (b, 1), (c, 1)):
            signs[self._row(word)] = signs.get(self._row(word), 0) + sign
        return self._nearest(signs, count)

    @property
    def _vocabulary(self) -> Vocabulary:
        return cast(Vocabulary, self._inner.vocabulary)

    def _row(self, word: str) -> int:
        limits.check_text(word, "word", _WORD)
        word = tokenizer.normalize(word)
        if row := next(filter(None, self._vocabulary.ids([word, word.lower()])), 0):
            return row
        near = get_close_matches(word.lower(), self._vocabulary.words[:_SUGGESTED], n=1)
        remedy = f"Did you mean '{near[0]}'?" if near else "Try a commoner word."
        raise UserError(f"'{word}' has no vector. {remedy}")

    @torch.no_grad()
    @without_tf32()
    def _nearest(self, signs: dict[int, int], count: int) -> list[tuple[str, float]]:
        table = self._inner.get_parameter("pretrained.weight")
        rows = list(signs)
        query = table.new_tensor(list(signs.values())) @ F.normalize(table[rows], dim=1)
        cosines = table @ F.normalize(query, dim=0) / table.norm(dim=1).clamp(min=1e-12)
        cosines[[UNKNOWN, *rows]] = -torch.inf
        best, found = cosines.topk(max(0, min(count, len(table) - 1 - len(rows))))
        words = (self._vocabulary.words[row - 1] for row in found.tolist())
        return list(zip(words, best.tolist(), strict=True))
