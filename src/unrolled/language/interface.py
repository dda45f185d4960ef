"""What every saved language model can do: score text, and write it."""

from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from unrolled.declaration import Job
from unrolled.language.kneser_ney import KneserNey
from unrolled.language.settings import Samples, Sampling
from unrolled.language.symbols import END, UNKNOWN, Stream, Symbols
from unrolled.saved.folders import LANGUAGE_MODELS, model_kind
from unrolled.storage import write_json


class AnyLanguageModel(Protocol):
    symbols: Symbols

    def score(self, stream: Stream) -> NDArray[np.float32]:
        """(tokens,): log p of every token."""

    def advance(self, ids: list[int], state: Any = None) -> tuple[NDArray[np.float32], object]:
        """(symbols,): log p of every symbol after ``ids``, and the state from which to go on."""


def load_language_model(folder: Path) -> AnyLanguageModel:
    if model_kind(folder, LANGUAGE_MODELS) == "kneser_ney":
        return KneserNey.load(folder)
    from unrolled.language.neural import NeuralModel  # torch takes a second to import

    return NeuralModel.load(folder)


def sampling_probabilities(scores: NDArray[np.float32], how: Sampling) -> NDArray[np.float64]:
    """(symbols,) to draw from: temperature first, then top-k, then the nucleus of what is left."""
    order = np.argsort(-scores, kind="stable")[: how.top_k if how.temperature else 1]
    with np.errstate(over="ignore"):
        below_best = (scores[order] - scores[order[0]]).astype(np.float64)
        kept = np.exp(below_best / (how.temperature or 1))
    kept[kept.cumsum() - kept >= how.top_p * kept.sum()] = 0
    probabilities = np.zeros(len(scores))
    probabilities[order] = kept / kept.sum()
    return probabilities


def generate(model: AnyLanguageModel, prompt: str, length: int, how: Sampling, seed: int) -> str:
    """What follows the prompt, which starts a line. The unknown word is never written."""
    random, state = np.random.default_rng(seed), None
    ids, written = [END, *model.symbols.encode(prompt).tolist()], []
    for _ in range(length):
        scores, state = model.advance(ids, state)
        scores[UNKNOWN] = -np.inf
        ids = [int(random.choice(len(scores), p=sampling_probabilities(scores, how)))]
        written += ids
    return model.symbols.decode(written)


def write_samples(job: Job, model_folder: Path, settings: Samples) -> None:
    """The sample stage."""
    model = load_language_model(model_folder)
    samples = [
        {
            "prompt": prompt,
            "sampling": how.model_dump(exclude_defaults=True),
            "text": generate(model, prompt, settings.length, how, settings.seed),
        }
        for prompt in settings.prompts
        for how in settings.sampling
    ]
    write_json(job.output / "samples.json", {"model": settings.model, "samples": samples})
