"""N-best lists in Moses format: ``SENTENCE ||| TEXT ||| FEATURES ||| SCORE``, counted from 0."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

from unrolled.data.readers.lines import read_lines
from unrolled.errors import InputError
from unrolled.tasks.translation.sentences import Candidate

_ENTITIES = {"&amp;": "&", "&#124;": "|", "&lt;": "<", "&gt;": ">", "&apos;": "'", "&quot;": '"'}
_ENTITIES |= {"&#91;": "[", "&#93;": "]"}
_ENTITY = re.compile("|".join(_ENTITIES))


def read_nbest(path: Path, sentences: int, encoding: str = "utf-8") -> list[list[Candidate]]:
    """Each sentence's candidates in the file's order. Fields after the score are ignored."""
    lists: list[list[Candidate]] = [[] for _ in range(sentences)]
    numbering = f"Number the {sentences:,} prepared sentences from 0, and give each a candidate."
    for number, line in read_lines(path, encoding):
        if not line.strip():
            continue
        try:
            sentence, text, _, total, *_ = line.split("|||")
            index, score = int(sentence), float(total)
        except ValueError:
            problem = "is not a candidate. Write it as `SENTENCE ||| TEXT ||| FEATURES ||| SCORE`."
            raise InputError(path, number, problem) from None
        if not math.isfinite(score):
            raise InputError(path, number, f"has the score {score}. Give it a finite one.")
        if not 0 <= index < sentences:
            raise InputError(path, number, f"is for sentence {index}. {numbering}")
        plain = _ENTITY.sub(lambda found: _ENTITIES[found[0]], " ".join(text.split()))
        lists[index].append(Candidate(plain, score))
    if [] in lists:
        raise InputError(path, None, f"has nothing for sentence {lists.index([])}. {numbering}")
    return lists


def nbest_lines(index: int, candidates: list[Candidate]) -> Iterator[str]:
    for text, score in candidates:
        escaped = text.replace("&", "&amp;").replace("|", "&#124;")
        yield f"{index} ||| {escaped} ||| model= {score:.6g} ||| {score:.6g}"
