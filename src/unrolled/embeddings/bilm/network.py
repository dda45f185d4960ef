"""A bidirectional language model in the manner of ELMo (Peters et al. 2018)."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from unrolled.data.batching import map_batches
from unrolled.data.privacy import FEWEST_TEXTS, MARK
from unrolled.data.vocabulary import UNKNOWN, Vocabulary
from unrolled.embeddings.bilm.spec import BiLMModel
from unrolled.embeddings.interface import Words
from unrolled.language.symbols import UNKNOWN_WORD
from unrolled.nn.cells import State
from unrolled.nn.characters import CharacterCNN, spell, spell_boundaries
from unrolled.nn.layers import Dropout
from unrolled.nn.padding import pad_rows, real_steps, reverse, sent
from unrolled.nn.projected_lstm import ProjectedLSTM, ProjectedStack
from unrolled.nn.recurrent import Stack
from unrolled.nn.softmax import SampledSoftmax
from unrolled.saved.folders import read_description, read_weights, save_model

TIED_SCALE = 8  # softmax rows are small beside what the character encoder gives
_SHORTLIST = 100  # words that are tried in a blank


class BiLMNetwork(nn.Module):
    """Two separate stacks that share a character encoder and a softmax.

    They never meet, so neither can see the word it predicts. Every sentence starts from the same
    state, so its vectors depend on nothing else.
    """

    def __init__(
        self,
        settings: BiLMModel,
        vocabulary: Vocabulary,
        counts: Tensor | None = None,
        unit: str = "words",
    ) -> None:
        """``counts`` are of the softmax's classes: the vocabulary's ids, then the boundary."""
        super().__init__()
        self.settings = settings
        self.vocabulary = vocabulary
        self.unit = unit  # of its corpus
        self.mark = {MARK: FEWEST_TEXTS}  # empty if its words were chosen before that rule
        self.boundary = len(vocabulary)
        spelling, width = settings.characters, settings.width
        self.characters = CharacterCNN(**spelling.model_dump(exclude={"max_bytes"}))
        self.projection = nn.Linear(self.characters.width, width)
        self.norm = nn.Identity() if settings.projection else nn.LayerNorm(width)
        self.rightward, self.leftward = _stack(settings), _stack(settings)
        self.dropout = Dropout(settings.dropout)
        counts = torch.ones(self.boundary + 1) if counts is None else counts
        self.softmax = SampledSoftmax(width, counts, settings.samples)

    @property
    def predicts(self) -> bool:
        """ELMo's published files hold no softmax."""
        return bool(self.vocabulary.words)

    def forward(self, words: Words) -> Tensor:
        """(batch, time, 1 + layers, 2 * width): the token layer twice, then both directions."""
        right, left = (torch.stack(layers, 2)[:, 1:] for layers in self._read(words))
        return torch.cat([right, reverse(left, words.lengths)], -1)

    def read_on(
        self, sentence: Sequence[str], states: Sequence[list[State] | None] = (None, None)
    ) -> tuple[Tensor, list[list[State]]]:
        """One sentence's layers from given states, and each direction's states after its end."""
        words = Words([sentence], self.projection.weight.device)
        vectors = self.encode(words)
        x = torch.cat([vectors[-2:-1], vectors[words.index[0]], vectors[-1:]])[None]
        right, after_right = self.rightward(x, states[0])
        left, after_left = self.leftward(x.flip(1), states[1])
        sides = [torch.stack([x, *right], 2), torch.stack([x.flip(1), *left], 2).flip(1)]
        return torch.cat(sides, -1)[0, 1:-1], [after_right, after_left]

    def predictions(self, words: Words) -> tuple[Tensor, Tensor]:
        """Top states (2, tokens, width) and what each predicts (2, tokens), forward first.

        Each direction predicts every word and then the boundary at its far end.
        """
        ids = sent(torch.tensor(self.vocabulary.ids(words.distinct)), words.device)[words.index]
        ids = ids.masked_fill(~real_steps(words.lengths, ids.shape[1]), self.boundary)
        targets = torch.stack([ids, reverse(ids, words.lengths)])
        targets = nn.functional.pad(targets, (0, 1), value=self.boundary).flatten(1)
        real = real_steps(words.lengths + 1, ids.shape[1] + 1).flatten().nonzero()[:, 0]
        states = torch.stack([layers[-1] for layers in self._read(words)]).flatten(1, 2)
        return self.dropout(states.index_select(1, real)), targets[:, real]

    def encode(self, words: Words) -> Tensor:
        """The token layer of each distinct word, then of a sentence's start and of its end."""
        longest = self.settings.characters.max_bytes
        spellings = torch.cat([spell(words.distinct, longest), spell_boundaries(longest)])
        encoded = self.characters(sent(pad_rows(spellings), words.device))
        vectors = self.projection(encoded)[: len(spellings)]
        if self.settings.tied_words:
            ids = [*self.vocabulary.ids(words.distinct), self.boundary, self.boundary]
            rows = self.softmax.weight(sent(torch.tensor(ids), words.device))
            vectors = vectors + TIED_SCALE * rows
        return self.norm(vectors)

    def _read(self, words: Words) -> list[list[Tensor]]:
        """Each direction's layers in its own reading order, its opening boundary first."""
        vectors = self.encode(words)
        tokens = words.spread(vectors)
        directions = []
        for stack, opening, body in (
            (self.rightward, vectors[-2], tokens),
            (self.leftward, vectors[-1], reverse(tokens, words.lengths)),
        ):
            x = torch.cat([opening.expand(len(body), 1, -1), body], 1)
            directions.append([x, *stack(x)[0]])
        return directions

    def save(self, folder: Path) -> None:
        description = {"kind": "bilm", "unit": self.unit, "settings": self.settings.model_dump()}
        save_model(folder, description | self.mark, self.state_dict())
        self.vocabulary.save(folder)

    @classmethod
    def load(cls, folder: Path) -> "BiLMNetwork":
        description = read_description(folder)
        settings, unit = BiLMModel(**description["settings"]), description.get("unit", "words")
        model = cls(settings, Vocabulary.load(folder), unit=unit)
        model.load_state_dict(read_weights(folder))
        model.mark = {MARK: description[MARK]} if MARK in description else {}
        return model.eval()


def _stack(settings: BiLMModel) -> Stack | ProjectedStack:
    hidden, layers = settings.hidden, settings.layers
    if shape := settings.projection:
        cells = [
            ProjectedLSTM(shape.size, hidden, shape.cell_clip, shape.clip) for _ in range(layers)
        ]
        return ProjectedStack(cells, settings.dropout, shape.skip_connections)
    start = settings.learned_start
    return Stack(settings.cell, hidden, hidden, layers, settings.dropout, True, start)


@torch.no_grad()
def fill_blank(
    model: BiLMNetwork, left: list[str], right: list[str], count: int
) -> list[tuple[str, float]]:
    """The likeliest words, each with its share of the shortlist's probability.

    The shortlist goes by p(w | left) · p(w | right) / p(w). It is then ranked by the whole
    sentence's log-probability, as the mean of the two directions.
    """
    device, softmax = model.softmax.bias.device, model.softmax
    states, _ = model.predictions(Words([[*left, "_", *right]], device))
    sides = softmax.log_probabilities(torch.stack([states[0, len(left)], states[1, len(right)]]))
    guess = sides.sum(0) - softmax.frequency.log()
    guess[[UNKNOWN, model.boundary, *model.vocabulary.ids([UNKNOWN_WORD])]] = -torch.inf
    ids = guess.topk(min(max(_SHORTLIST, count), int(guess.isfinite().sum()))).indices
    words = [model.vocabulary.words[index - 1] for index in ids.tolist()]

    def log_probabilities(batch: list[str]) -> list[float]:
        states, targets = model.predictions(Words([[*left, w, *right] for w in batch], device))
        losses = softmax.exact_losses(states.flatten(0, 1), targets.flatten())
        return (-losses.view(2, len(batch), -1).sum(2).mean(0)).tolist()

    lengths = [len(left) + len(right) + 2] * len(words)
    shares = torch.tensor(map_batches(log_probabilities, words, lengths, 4096)).softmax(0)
    return sorted(zip(words, shares.tolist(), strict=True), key=lambda pair: -pair[1])[:count]
