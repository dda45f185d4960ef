"""Interpolated modified Kneser-Ney (Chen and Goodman 1998), unpruned, of any order.

    p(w | h) = (a(hw) − D(a(hw))) / Σ_v a(hv) + γ(h) · p(w | h less its first word)

``a`` is the count of a longest n-gram, or of one that starts a line. For any other it is the
number of different words seen before it. γ(h) is the share that the discounts D set free, and
the unigrams are interpolated with the uniform distribution. No n-gram crosses a line's end.
"""

import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from unrolled.errors import InputError
from unrolled.language.symbols import END, Stream, Symbols
from unrolled.storage import read_json, replacing, write_json

Ids = NDArray[np.int64]
_FALLBACK = np.array([0, 0.5, 1, 1.5])  # discounts, where there is too little text to estimate them
_NEVER = -99.0  # by custom, the log-probability of <s>
_UNWRITABLE = re.compile(r"\s|^<(?=/?s>$)|<(?=U\+[0-9A-F]{4}>)")


class Order(NamedTuple):
    """The n-grams of one length, as arrays of (n-grams,). An n-gram's id is its place here."""

    keys: Ids  # sorted: its context's id one order down × (symbols + 1) + its last word
    log_probability: NDArray[np.float32]
    log_backoff: NDArray[np.float32]  # log γ of the n-gram as a context


class KneserNey:
    """The start of a line is one more symbol, ``len(symbols)``, which is never predicted."""

    def __init__(self, symbols: Symbols, orders: list[Order]) -> None:
        self.symbols, self.orders = symbols, orders
        self.start, self.base = len(symbols), len(symbols) + 1

    @classmethod
    def fit(cls, symbols: Symbols, stream: Stream, order: int) -> "KneserNey":
        base = len(symbols) + 1
        keys, suffixes, counts = _count(_with_starts(stream, base - 1), base, order)
        orders: list[Order] = []
        lower = np.array([1 / len(symbols)])
        for key, suffix, count in zip(keys, suffixes, counts, strict=True):
            context, discount = key // base, _discounts(count)[np.minimum(count, 3)]
            totals = np.bincount(context, count, len(lower))
            freed = np.bincount(context, discount, len(lower))
            gamma = np.divide(freed, totals, out=np.ones(len(lower)), where=totals > 0)
            lower = (count - discount) / totals[context] + gamma[context] * lower[suffix]
            if orders:
                orders[-1].log_backoff[:] = np.log(gamma)
            zeros = np.zeros(len(key), np.float32)
            orders.append(Order(key, np.log(lower).astype(np.float32), zeros))
        return cls(symbols, orders)

    def score(self, stream: Stream) -> NDArray[np.float32]:
        """(tokens,): log p of every token."""
        text = _with_starts(stream, self.start)
        ids, scores = text, self.orders[0].log_probability[text]
        for shorter, order in zip(self.orders, self.orders[1:], strict=False):
            context = np.append(-1, ids[:-1])
            scores[context >= 0] += shorter.log_backoff[context[context >= 0]]
            ids = _find(order.keys, context * self.base + text)
            scores[ids >= 0] = order.log_probability[ids[ids >= 0]]
        return scores[text != self.start]

    def advance(
        self, ids: list[int], state: list[int] | None = None
    ) -> tuple[NDArray[np.float32], list[int]]:
        """(symbols,): log p of every symbol after ``ids``, and the state from which to go on."""
        contexts = state or []  # the ids of the known n-grams that end here, shortest first
        for word in ids:
            keys = [] if word == END else [context * self.base + word for context in contexts]
            longer = zip(self.orders[1:], keys, strict=False)
            known = (_find(order.keys, np.array([key]))[0] for order, key in longer)
            contexts = [self.start if word == END else word, *(i for i in known if i >= 0)]
        scores = self.orders[0].log_probability[: self.start].copy()
        for context, shorter, order in zip(contexts, self.orders, self.orders[1:], strict=False):
            scores += shorter.log_backoff[context]
            seen = slice(*order.keys.searchsorted([context * self.base, (context + 1) * self.base]))
            scores[order.keys[seen] % self.base] = order.log_probability[seen]
        return scores, contexts

    def save(self, folder: Path) -> None:
        description = {"kind": "kneser_ney", "settings": {"order": len(self.orders)}}
        write_json(folder / "model.json", description)
        self.symbols.save(folder)
        tables = {
            f"{length}.{name}": array
            for length, order in enumerate(self.orders, 1)
            for name, array in order._asdict().items()
        }
        save_file(tables, folder / "weights.safetensors")

    @classmethod
    def load(cls, folder: Path) -> "KneserNey":
        path = folder / "weights.safetensors"
        try:
            tables = load_file(path)
        except (OSError, SafetensorError) as error:
            problem = f"cannot be read ({error}). Restore or refit it."
            raise InputError(path, None, problem) from error
        lengths = range(1, read_json(folder / "model.json")["settings"]["order"] + 1)
        orders = [Order(*(tables[f"{n}.{name}"] for name in Order._fields)) for n in lengths]
        return cls(Symbols.load(folder), orders)


def _with_starts(stream: Stream, start: int) -> Ids:
    firsts = np.append(0, np.flatnonzero(stream[:-1] == END) + 1)
    return np.insert(stream.astype(np.int64), firsts, start)


def _count(text: Ids, base: int, order: int) -> tuple[list[Ids], list[Ids], list[Ids]]:
    """For each length: the keys, the id of each n-gram less its first word, and the counts a."""
    predicted = text != base - 1
    keys, suffixes = [np.arange(base)], [np.zeros(base, np.int64)]
    counts = [np.bincount(text[predicted], minlength=base)]
    ids = text  # of the n-gram that ends at each place, or −1
    for _ in range(1, order):
        ends = np.flatnonzero((ids[:-1] >= 0) & predicted[1:]) + 1
        key, inverse, count = np.unique(
            ids[ends - 1] * base + text[ends], return_inverse=True, return_counts=True
        )
        suffix = np.empty(len(key), np.int64)
        suffix[inverse] = ids[ends]
        before = np.bincount(suffix, minlength=len(counts[-1]))  # none if it starts a line
        counts[-1] = np.where(before > 0, before, counts[-1])
        ids = np.full(len(text), -1)
        ids[ends] = inverse
        keys.append(key)
        suffixes.append(suffix)
        counts.append(count)
    return keys, suffixes, counts


def _discounts(counts: Ids) -> NDArray[np.float64]:
    """For counts k from 0 to 3: D_k = k − (k + 1) Y n_(k+1) / n_k, Y = n_1 / (n_1 + 2 n_2)."""
    n, k = np.bincount(np.minimum(counts, 5), minlength=6), np.arange(1, 4)
    if not n[1:5].all():
        return _FALLBACK
    estimates = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[2:5] / n[1:4]
    return np.append(0, estimates) if (estimates > 0).all() else _FALLBACK


def _find(keys: Ids, wanted: Ids) -> Ids:
    """The place of each, or −1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    places = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
    return np.where(keys[places] == wanted, places, -1)


def arpa_word(word: str) -> str:
    """A space, or the `<` of a word that would read as markup, becomes `<U+0020>` or the like."""
    return _UNWRITABLE.sub(lambda match: f"<U+{ord(match[0]):04X}>", word)


def write_arpa(model: KneserNey, path: Path) -> None:
    """As an ARPA file, which KenLM, SRILM and speech decoders read."""
    words = np.array(["<unk>", "</s>", *map(arpa_word, model.symbols.words), "<s>"], dtype=object)
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        file.write("\\data\\\n")
        file.writelines(f"ngram {n}={len(o.keys)}\n" for n, o in enumerate(model.orders, 1))
        grams = words
        for length, order in enumerate(model.orders, 1):
            scores = order.log_probability / math.log(10)
            backoffs = order.log_backoff / math.log(10)
            if length == 1:
                scores[model.start] = _NEVER
            else:
                grams = grams[order.keys // model.base] + " " + words[order.keys % model.base]
            file.write(f"\n\\{length}-grams:\n")
            file.writelines(
                f"{score:.7g}\t{gram}" + (f"\t{backoff:.7g}\n" if backoff else "\n")
                for score, gram, backoff in zip(
                    scores.tolist(), grams, backoffs.tolist(), strict=True
                )
            )
        file.write("\n\\end\\\n")
