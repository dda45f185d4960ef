"""Every dev and test token's log-probability, and the perplexities and mixtures made from them.

A mixture is a linear interpolation, p = Σ λ_m p_m, with the weights fitted on dev.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from unrolled.declaration import Job
from unrolled.errors import UserError
from unrolled.language.symbols import Symbols
from unrolled.scoring.results import Results, Score

SPLITS = ("dev", "test")
TokenScores = dict[str, NDArray[np.float32]]  # by split, each (tokens,)
_FILE = "tokens.safetensors"
_ROUNDS, _TOLERANCE = 2000, 1e-6  # of EM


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


def fit_weights(scores: NDArray[np.float32]) -> NDArray[np.float64]:
    """By EM, from (models, tokens) log-probabilities. The likelihood has a single peak."""
    probabilities = np.exp(scores - scores.max(0), dtype=np.float64)
    weights = np.full(len(scores), 1 / len(scores))
    for _ in range(_ROUNDS):
        before, mixture = weights, weights @ probabilities  # (models,) and (tokens,)
        weights = weights * (probabilities @ (1 / mixture)) / scores.shape[1]
        if np.abs(weights - before).max() < _TOLERANCE:
            break
    return weights


def mixed(scores: NDArray[np.float32], weights: NDArray[np.float64]) -> NDArray[np.float32]:
    """(models, tokens) and (models,) to (tokens,)."""
    top = scores.max(0)
    return (top + np.log(weights @ np.exp(scores - top, dtype=np.float64))).astype(np.float32)


def mix(job: Job, rows: dict[str, list[Path]]) -> None:
    """The mix stage. ``rows`` gives each system its members' folders."""
    results = Results([], details={"weights": {}})
    for system, folders in rows.items():
        if any(Symbols.load(folder) != Symbols.load(folders[0]) for folder in folders):
            raise UserError(
                f"The models of '{system}' have different vocabularies. Give them the same "
                "`vocabulary` and `min_count`."
            )
        members = [Results.load(folder).scores[0] for folder in folders]
        tokens = [load_tokens(folder) for folder in folders]
        scores = {split: np.stack([member[split] for member in tokens]) for split in SPLITS}
        weights = fit_weights(scores["dev"])
        fraction, adapts = max(m.fraction for m in members), any(m.adapts for m in members)
        row = ScoreRow(members[0].dataset, system, None, fraction, adapts)
        results.scores.extend(row.scores({s: mixed(scores[s], weights) for s in SPLITS}))
        shares = zip(members, weights.tolist(), strict=True)
        results.details["weights"][system] = {member.system: share for member, share in shares}
    results.save(job.output)
