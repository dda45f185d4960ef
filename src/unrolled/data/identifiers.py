"""Words that look like a number of an account, an address, a key or a password.

It errs towards too many. A word that is taken for one here is only left out of that text's
count, so an ordinary word is still learned from the other texts that have it.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

import regex

_WORD = regex.compile(
    r"""
    ^(?!(?:19|20)\d\ds?$) (?:\D*+\d){4}                    # four digits, other than a year
    | (?<![a-zA-Z\d]) (?=[a-zA-Z]*+\d) (?=\d*+[a-zA-Z]) [a-zA-Z\d]{6}  # letters among digits
    | ^(?:.*?[a-z][A-Z]){3}+                               # letters in a random case
    | [a-zA-Z]{32} | ^(?=.{16})[^_]*+_+[a-zA-Z] | (?i:\b[a-f]{12})  # keys with no digit
    | @\w | :// | \w=\w | \w\.[a-z]{2,}/ | \bwww\.         # addresses, handles and links
    | (?i:\w\.(?:com|org|net|edu|gov|info|io|co|uk|de|fr|cn|jp|ru)\b)
    """,
    regex.VERBOSE,
)
# The rest are sought in words that are joined by spaces, wherever the tokenizer cut them.
_LINK = r"(?:\ ?[-.@/\\:?=&#%+~!$*^])++\ ?\w++"
_CHAIN = regex.compile(rf"\b\w++(?:{_LINK})++")
_SECRET = (
    r"\b(?:pass(?:word|code|phrase|wort)|passwd|pwd|pin|cvv|otp|token|secret|key|login|username"
    r"|mot\ de\ passe|contraseña|senha|wachtwoord|пароль)|密\ ?[码碼]|パ\ ?ス\ ?ワ\ ?ー\ ?ド"
)
_GROUPS = regex.compile(
    rf"""
    \d(?:[-\ ().+/–]{{0,5}}+\d){{6,}}                      # seven digits, in any groups
    | \b[A-Z]{{2}}\d\d(?:\ [A-Z\d]{{1,4}}\b){{3,}}         # an IBAN
    | \b[A-Z\d]{{4,6}}(?:\ ?-\ ?[A-Z\d]{{4,6}}\b){{2,}}    # a licence key
    | @\ \w++                                              # a handle
    | (?i:(?:{_SECRET})(?:\ (?:is|was|ist|est|es|是|为|は)\b|\ ?[:=：])++)
      [\ "'«]*+\K\w++(?:{_LINK})*+                         # what follows "password:"
    """,
    regex.VERBOSE,
)


@lru_cache(1 << 16)
def is_identifier(word: str) -> bool:
    """By its own look, whatever stands around it."""
    return len(word) > 64 or bool(_WORD.search(word))


def identifiers(words: Sequence[str]) -> set[int]:
    """The places of the words that are one, or a part of one."""
    found = {place for place, word in enumerate(words) if is_identifier(word)}
    text = " ".join(words)
    spans = [match.span() for match in _GROUPS.finditer(text)]
    spans += [m.span() for m in _CHAIN.finditer(text) if is_identifier(m[0].replace(" ", ""))]
    if spans:
        starts = list(accumulate((len(word) + 1 for word in words), initial=0))
        for start, end in spans:
            found.update(range(bisect_right(starts, start) - 1, bisect_left(starts, end)))
    return found
