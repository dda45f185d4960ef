"""Every dev and test token's log-probability: what perplexities and mixtures are made from."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from unrolled.scoring.results import Score

SPLITS = ("dev", "test")
TokenScores = dict[str, NDArray[np.float32]]  # by split, each (tokens,)
_FILE = "tokens.safetensors"


def perplexity(scores: NDArray[np.float32]) -> float:
    with np.errstate(over="ignore"):
        return float(np.exp(-scores.mean(dtype=np.float64)))


def counted(symbols: int, unknown: NDArray[np.bool_]) -> str:
    """What a test perplexity is over. Models with the same sentence compare."""
    return (
        f"Perplexity is exact, over {symbols:,} symbols and all {len(unknown):,} test tokens, end "
        f"marks included. {unknown.mean():.1%} of them are the unknown word."
    )


def save_tokens(folder: Path, tokens: TokenScores) -> None:
    save_file(tokens, folder / _FILE)


def load_tokens(folder: Path) -> TokenScores:
    return load_file(folder / _FILE)


@dataclass(frozen=True)
class ScoreRow:
    """Whose perplexities they are."""

    dataset: str
    system: str
    seed: int | None = None
    fraction: float = 1
    adapts: bool = False

    def scores(self, tokens: TokenScores) -> list[Score]:
        score = partial(Score, task="language_model", metric="perplexity", **vars(self))
        return [score(split=split, value=perplexity(tokens[split])) for split in SPLITS]
