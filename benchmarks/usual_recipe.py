"""The usual LSTM language model in plain PyTorch, as the yardstick for language_model.py.

Tied 2 × 200 LSTM, full softmax, SGD at 20 (quartered when dev gets worse), clip 0.25, batch 20,
35 steps, dropout 0.2, float32.
"""

import math
import time
from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional as F

WIDTH, STEPS = 200, 35


class Model(nn.Module):
    def __init__(self, words: int) -> None:
        super().__init__()
        self.table = nn.Embedding(words, WIDTH)
        nn.init.uniform_(self.table.weight, -0.1, 0.1)
        self.bias = nn.Parameter(torch.zeros(words))
        self.lstm = nn.LSTM(WIDTH, WIDTH, 2, dropout=0.2)
        self.dropout = nn.Dropout(0.2)

    def losses(self, text: Tensor, batch: int) -> Iterator[Tensor]:
        """Each token's loss, a stretch of ``STEPS`` at a time."""
        columns, state = text[: len(text) // batch * batch].view(batch, -1).T.contiguous(), None
        for start in range(0, len(columns) - 1, STEPS):
            ids = columns[start : start + STEPS + 1]
            outputs, state = self.lstm(self.dropout(self.table(ids[:-1])), state)
            state = tuple(part.detach() for part in state)
            logits = F.linear(self.dropout(outputs), self.table.weight, self.bias)
            yield F.cross_entropy(logits.flatten(0, 1), ids[1:].flatten(), reduction="none")


def epochs(train: Tensor, dev: Tensor, words: int) -> Iterator[tuple[float, float]]:
    """After each epoch: the core-seconds of training so far, and the dev perplexity."""
    model, rate, best, seconds = Model(words), 20.0, math.inf, 0.0
    while True:
        started = time.process_time()
        for losses in model.train().losses(train, 20):
            model.zero_grad()
            losses.mean().backward()
            nn.utils.clip_grad_norm_(model.parameters(), 0.25)
            for weight in model.parameters():
                weight.data.add_(weight.grad, alpha=-rate)
        seconds += time.process_time() - started
        with torch.no_grad():
            perplexity = torch.cat(list(model.eval().losses(dev, 10))).mean().exp().item()
        rate, best = rate if perplexity < best else rate / 4, min(best, perplexity)
        yield seconds, perplexity
