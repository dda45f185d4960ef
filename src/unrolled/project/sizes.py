"""Seeds, fractions and pretraining that suit the size of a user's data."""

from unrolled.project.own_data import OwnData
from unrolled.settings.base import between
from unrolled.tasks.starting import Keys, NetworkKeys

_BILM_WORDS = 2_500_000  # that the biLM reads in all, if the text has fewer: a few core-minutes


def seeds(data: OwnData) -> list[int]:
    """A verdict takes three runs. Each fold is one, with a seed of its own."""
    return [1] if data.folds else [1, 2, 3]


def fractions(data: OwnData) -> list[float]:
    """Of the labels, for the curve."""
    return [0.5, 1] if data.examples < 200 else [0.25, 1]


def back_translated_words(data: OwnData) -> int:
    """At most. Ten times the pairs take about four times as long to train on."""
    return between(100_000, 10 * data.tokens, 20_000_000)


def word2vec(words: int, most: float | None) -> Keys:
    """``most`` are the words that there is time for the biLM to read."""
    vectors: Keys = {
        "corpus": "plain",
        "size": 50 if words < 1_000_000 else 100,
        "min_count": 1 if words < 20_000 else 2 if words < 1_000_000 else 3,
        "epochs": between(3, 6_000_000 / words, 10),
    }
    if most and words > 5 * most:
        vectors["fraction"] = float(f"{5 * most / words:.2g}")
    return vectors


def bilm_epochs(words: int, most: float | None) -> float:
    epochs = between(1, _BILM_WORDS / words, 6)
    return float(f"{most / words:.2g}") if most and epochs * words > most else epochs


def bilm(words: int, distinct: int, most: float | None) -> NetworkKeys:
    read, epochs = min(words, most or words), bilm_epochs(words, most)
    hidden = 64 if read < 200_000 else 128 if read < 10_000_000 else 256
    model: Keys = {"hidden": hidden}
    # Some words must fall outside it, or the biLM never learns what to do with an unknown one.
    model["vocabulary"] = between(3, min(max(2000, read / 50), distinct / 2), 16000)
    model["dropout"] = 0.1 if epochs > 1 else 0
    model["characters"] = {"filters": {2: 16, 3: 32, 4: 32, 5: 16}}
    training: Keys = {"epochs": epochs, "batch_tokens": between(256, read / 200, 1024)}
    training |= {"learning_rate": 0.008 if hidden < 256 else 0.004}
    return NetworkKeys(model, training | {"evaluations_per_epoch": 1})
