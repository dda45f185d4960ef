"""A training step of an LSTM layer in bfloat16 on one core: our loop against torch's kernel."""

import time
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from unrolled.nn.cells import wide_lstm
from unrolled.settings.training import Compute
from unrolled.training.device import claim_device


def seconds(layer: Callable[[], tuple[Tensor, object]]) -> float:
    times = []
    for _ in range(8):
        started = time.process_time()
        with torch.autocast("cpu", torch.bfloat16):
            outputs = layer()[0]
        outputs.sum().backward()
        times.append(time.process_time() - started)
    return min(times)


def main() -> None:
    with claim_device(Compute(device="cpu"), 1):
        for width in (128, 256, 384, 512, 1024):
            cell, zero = nn.LSTM(width, width, batch_first=True), torch.zeros(1, 64, width)
            x = torch.randn(64, 32, width, dtype=torch.bfloat16, requires_grad=True)
            w, u, b, _ = cell.parameters()
            ratio = seconds(partial(cell, x)) / seconds(partial(wide_lstm, x, zero, zero, w, u, b))
            print(f"{width} units: {ratio:.2f} times as fast")


if __name__ == "__main__":
    main()
