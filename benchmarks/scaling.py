"""Tokenizing and pretraining on a corpus, and on one ten times as large with the same vocabulary.

Each stage is a whole process, start-up included. The models are tiny, so that what the corpus costs
is not lost beside them. The larger corpus is two shards.
"""

import tempfile
from contextlib import chdir

from made_up_study import STAGE, measured, write_study

WORDS = 1_000_000
STAGES = (
    "tokenize@text",
    "train_word2vec@word2vec",
    "train_bilm@bilm",
    "train_language_model@lstm",
)


def costs(words: int) -> list[tuple[float, float]]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_study(words)
        measured(*STAGE, "copy@text")
        return [measured(*STAGE, stage) for stage in STAGES]


def main() -> None:
    for stage, small, large in zip(STAGES, costs(WORDS), costs(10 * WORDS), strict=True):
        time, memory = (
            f"{a:.0f} to {b:.0f} {unit} ({b / a:.2f} times)"
            for a, b, unit in zip(small, large, ("s", "MB"), strict=True)
        )
        print(f"{stage}: {time}, {memory}")


if __name__ == "__main__":
    main()
