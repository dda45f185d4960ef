"""Linear interpolation, p = Σ λ_m p_m, with the weights fitted on dev."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unrolled.declaration import Job
from unrolled.errors import UserError
from unrolled.language.scores import SPLITS, ScoreRow, load_tokens
from unrolled.language.symbols import Symbols
from unrolled.scoring.results import Results

_ROUNDS, _TOLERANCE = 2000, 1e-6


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
