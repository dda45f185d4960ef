"""A Kneser-Ney model as an ARPA file, which KenLM, SRILM and speech decoders read."""

import math
import re
from pathlib import Path

import numpy as np

from unrolled.language.kneser_ney import KneserNey
from unrolled.storage import replacing

_NEVER = -99.0  # by custom, the log-probability of <s>
_UNWRITABLE = re.compile(r"\s|^<(?=/?s>$)|<(?=U\+[0-9A-F]{4}>)")


def arpa_word(word: str) -> str:
    """A space, or the `<` of a word that would read as markup, becomes `<U+0020>` or the like."""
    return _UNWRITABLE.sub(lambda match: f"<U+{ord(match[0]):04X}>", word)


def write_arpa(model: KneserNey, path: Path) -> None:
    words = np.array(["<unk>", "</s>", *map(arpa_word, model.symbols.words), "<s>"], dtype=object)
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        file.write("\\data\\\n")
        file.writelines(f"ngram {n}={len(o.keys)}\n" for n, o in enumerate(model.orders, 1))
        grams = words
        for length, order in enumerate(model.orders, 1):
            scores, backoffs = (
                order.log_probability / math.log(10),
                order.log_backoff / math.log(10),
            )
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
