"""`unrolled init` on 200,000 labelled sentences, beside an earlier checkout.

    python benchmarks/large_init.py CHECKOUT

The sentences are made up, and are given once as CoNLL and once as JSON lines with offsets.
"""

import json
import os
import random
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from itertools import accumulate
from pathlib import Path

from made_up_study import ROOT, measured

SENTENCES, WORDS = 200_000, 30_000


def sentences(count: int) -> Iterator[list[tuple[str, str]]]:
    """Words by Zipf's law, of which one in eight is a name."""
    draw, weights = random.Random(0), list(accumulate(1 / rank for rank in range(1, WORDS + 1)))
    spellings = ["".join("aeioulmnrs"[int(digit)] for digit in f"5{n}0") for n in range(WORDS)]
    for _ in range(count):
        words = draw.choices(spellings, cum_weights=weights, k=draw.randint(5, 30))
        tags = draw.choices(["O", "B-PER", "B-LOC", "B-ORG"], [21, 1, 1, 1], k=len(words))
        pairs = zip(words, tags, strict=True)
        yield [*((word if tag == "O" else word.title(), tag) for word, tag in pairs), (".", "O")]


def write_files(count: int) -> None:
    with Path("labels.conll").open("w") as columns, Path("labels.jsonl").open("w") as records:
        for pairs in sentences(count):
            print(*(f"{word} {tag}" for word, tag in pairs), "", sep="\n", file=columns)
            starts = accumulate((len(word) + 1 for word, _ in pairs), initial=0)
            placed = zip(starts, pairs, strict=False)
            spans = [[at, at + len(word), tag[2:]] for at, (word, tag) in placed if tag != "O"]
            text = " ".join(word for word, _ in pairs)
            print(json.dumps({"text": text, "label": spans}), file=records)


def main(earlier: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_files(SENTENCES)
        for form in ("conll", "jsonl"):
            found = []
            for name, checkout in (("before", earlier), ("now", ROOT)):
                os.environ["PYTHONPATH"] = str(checkout / "src")
                found.append(measured("unrolled", "init", name + form, "--train", f"labels.{form}"))
            (slow, large), (seconds, size) = found
            print(
                f"{form}: {seconds:.0f} core-seconds against {slow:.0f} ({seconds / slow:.2f}), "
                f"and {size:,.0f} MB against {large:,.0f} ({size / large:.2f})",
                flush=True,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
