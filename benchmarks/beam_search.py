"""Beam search at width 5 over batches, against the same model given one sentence at a time.

Both sides translate the task's test sentences in float32 on one core, from text to text. They take
turns on blocks, so that a busy machine slows both. Run the study first, or name another folder.
"""

import sys
import time
from pathlib import Path

from unrolled.settings.training import Compute
from unrolled.storage import read_jsonl
from unrolled.tasks.translation.model import TranslatorNetwork, n_best
from unrolled.tasks.translation.settings import Decoding
from unrolled.training.device import claim_device

BLOCK = 500  # sentences


def main(folder: str = "results/translation/variants/seed-1") -> None:
    sources = [row["source"] for row in read_jsonl(Path(folder, "test.jsonl"))]
    decoding, batched, alone, same = Decoding(beam=5), 0.0, 0.0, 0
    with claim_device(Compute(device="cpu"), 0):
        models = [TranslatorNetwork.load(Path(folder))]
        n_best(models, ["warm up"], decoding)
        for first in range(0, len(sources), BLOCK):
            block, started = sources[first : first + BLOCK], time.process_time()
            together = n_best(models, block, decoding)
            between = time.process_time()
            apart = [n_best(models, [source], decoding)[0] for source in block]
            batched, alone = batched + between - started, alone + time.process_time() - between
            same += sum(a[0].text == b[0].text for a, b in zip(together, apart, strict=True))
    print(f"in batches: {len(sources) / batched:.1f} sentences a second")
    print(f"one at a time: {len(sources) / alone:.1f} sentences a second")
    print(
        f"{alone / batched:.1f} times as many; {same} of {len(sources)} translations are the same."
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
