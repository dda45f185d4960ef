"""Beam search with one translator, or with the mean of several translators' probabilities."""

from collections.abc import Sequence
from typing import Protocol

import torch
from torch import Tensor

from unrolled.data.batching import map_batches
from unrolled.nn.cells import State, selected
from unrolled.nn.search import beam_search
from unrolled.tasks.translation.encoder_decoder import DecoderOutput, Memory
from unrolled.tasks.translation.sentences import Candidate
from unrolled.tasks.translation.settings import Decoding
from unrolled.tasks.translation.subwords import END, START, Subwords

_HYPOTHESIS_TOKENS = 16384  # in a batch: source pieces times the beam


class Searchable(Protocol):
    """What the search asks of a translator."""

    source: Subwords
    target: Subwords

    @property
    def device(self) -> torch.device: ...

    def encode(self, texts: list[str]) -> tuple[Memory, State]: ...

    def decode(self, previous: Tensor, memory: Memory, state: State) -> DecoderOutput: ...

    def logits(self, outputs: Tensor) -> Tensor: ...


@torch.no_grad()
def n_best(
    models: Sequence[Searchable], sources: list[str], decoding: Decoding, count: int = 1
) -> list[list[Candidate]]:
    """Up to ``count`` distinct translations of each source, best first."""
    lengths = [len(models[0].source.encode(source)) + 1 for source in sources]
    return map_batches(
        lambda batch: search(models, batch, decoding, count),
        sources,
        lengths,
        max(1, _HYPOTHESIS_TOKENS // decoding.beam),
    )


def search(
    models: Sequence[Searchable], sources: list[str], decoding: Decoding, count: int = 1
) -> list[list[Candidate]]:
    """The same for one batch. A blank source has a blank translation."""
    hypotheses = Hypotheses(models, sources, decoding.beam)
    pieces = torch.stack([memory.real.sum(1) for memory in hypotheses.memories]).amax(0)
    found = beam_search(
        hypotheses, 2 * pieces + 10, decoding.beam, decoding.length_penalty, (START, END), count
    )
    lists = []
    for source, ranked in zip(sources, found, strict=True):
        scores: dict[str, float] = {} if source.strip() else {"": 0}
        for tokens, score in ranked if source.strip() else ():
            scores.setdefault(models[0].target.decode(tokens), score)
        lists.append([Candidate(*entry) for entry in scores.items()])
    return lists


class Hypotheses:
    """Each model's state for ``beam`` hypotheses a source."""

    def __init__(self, models: Sequence[Searchable], sources: list[str], beam: int) -> None:
        self.models, self.beam = models, beam
        rows = torch.arange(len(sources), device=models[0].device).repeat_interleave(beam)
        encoded = [model.encode(sources) for model in models]
        self.memories = [memory for memory, _ in encoded]
        self.states = [selected(state, rows) for _, state in encoded]

    def step(self, previous: Tensor) -> Tensor:
        logits = []
        for index, (model, memory) in enumerate(zip(self.models, self.memories, strict=True)):
            decoded = model.decode(previous.reshape(-1, 1), memory, self.states[index])
            self.states[index] = decoded.state
            logits.append(model.logits(decoded.outputs.view(*previous.shape, -1)))
        if len(logits) == 1:
            return logits[0].log_softmax(-1)
        total = logits[0].softmax(-1)
        for other in logits[1:]:
            total += other.softmax(-1)
        return total.div_(len(logits)).log_()

    def keep(self, inputs: Tensor, parents: Tensor) -> None:
        self.states = selected(self.states, (inputs[:, None] * self.beam + parents).flatten())
        if len(inputs) < len(self.memories[0].real):
            self.memories = [memory.of(inputs) for memory in self.memories]
