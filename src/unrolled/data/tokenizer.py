"""Raw text to sentences and words, each with its character offsets.

Words follow the Penn Treebank habits that the benchmark sets share: ``do n't``, ``it 's``,
``U.S.``, ``3,000`` and ``long-term``. Scripts written without spaces give one token a character.
French, Italian and Catalan also lose their elided articles: ``l' Europe``.

A *unit* names a set of rules: ``words`` or ``elided``, and then any habits, as in
``words+handles``.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import regex
import sentencex

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[\w--{_UNSPACED}]"
_CLITIC = r"(?i:['’](?:s|re|ve|ll|d|m)\b)"
_NOT = r"(?i:n['’]t\b)"
_SHORT = "Mr|Mrs|Ms|Dr|Prof|St|Jr|Sr|Gen|Sen|Rep|Gov|Lt|Col|Sgt|Capt|Inc|Corp|Co|Ltd|vs"
_ELIDED = r"(?i:[cdjlmnst]|[a-z]*qu|(?:a|da|de|ne|que|su)ll|quest|un)['’](?=\p{L})"
_IN_ASCII = {_LETTER: r"\w", r"\p{Lu}": "[A-Z]", r"\p{L}": "[A-Za-z]", r"\X": "."}
_SPACED = re.compile(r"([^ \t\r\n]+)")
_INK = r"[\S\x1c-\x1f]"  # Unicode's white space lacks these four, which Python's has
_PARAGRAPH = re.compile(rf"{_INK}.*(?:\n[^\S\n\x1c-\x1f]*{_INK}.*)*")
_ELIDING = ("fr", "it", "ca")
_NAMES = {
    "en": "english eng",
    "fr": "french fra fre français francais",
    "de": "german deu ger deutsch",
    "es": "spanish spa español",
    "it": "italian ita italiano",
    "ca": "catalan cat",
    "pt": "portuguese por",
    "nl": "dutch nld dut",
    "ru": "russian rus",
    "zh": "chinese zho chi",
    "ja": "japanese jpn",
}
_PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "—": "--"})
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_ESCAPES = {**_BRACKETS, "``": '"', "''": '"', "`": "'"}


class Token(NamedTuple):
    """A word in its normal form; ``text[start:end]`` is how it was written."""

    word: str
    start: int
    end: int


class Tokens(NamedTuple):
    """A sentence's words and their offsets, without an object for each."""

    words: list[str]
    starts: list[int]
    ends: list[int]

    def each(self) -> list[Token]:
        return list(map(Token, *self))


def normalize(word: str) -> str:
    """Give one spelling to words that differ only in quote style or accent encoding."""
    return word if word.isascii() else unicodedata.normalize("NFC", word).translate(_PLAIN)


def unescaped(word: str) -> str:
    """Also undoes the Treebank's escapes for brackets and quotes."""
    return normalize(_ESCAPES.get(word, word))


def fault_of_language(language: str) -> str:
    """A name would be taken for an unknown language, and change the rules in silence."""
    base = language.lower().replace("_", "-").split("-")[0]
    code = next((code for code, names in _NAMES.items() if base in names.split()), None)
    if code is None and regex.fullmatch("[a-z]{2,3}", base):
        return ""
    remedy = f"Write {code or 'one such as fr'}."
    return f"'{language}' is not a language code that is known here. {remedy}"


def unit_of(language: str, habits: Sequence[str] = ()) -> str:
    """Which rules split a language's words."""
    elides = language.lower().replace("_", "-").split("-")[0] in _ELIDING
    return "+".join(["elided" if elides else "words", *sorted(set(habits) - {"whole_posts"})])


@cache
def _pattern(unit: str, is_ascii: bool) -> "regex.Pattern[str] | re.Pattern[str]":
    """For ASCII, the same rules run twice as fast in the standard library."""
    if unit == "spaced":
        return _SPACED
    rules = unit.split("+")
    splits_hyphens, splits_clitics = "split_hyphens" in rules, "whole_clitics" not in rules
    joints = "[&'’]" if splits_hyphens else "[-&'’]"
    before_joint = f"(?!{_CLITIC})" if splits_clitics else ""
    choices = [
        _ELIDED if "elided" in rules else "",
        r"[A-Za-z][a-z]++(?=[ ,])",  # the commonest case first, for speed
        r'https?://[^\s<>"]*[\w/]',
        r"(?<!\w)[@#]\w+" if "handles" in rules else "",
        rf"(?:[A-Za-z]\.){{2,}}|(?:{_SHORT})\.|\p{{Lu}}\.(?= \p{{Lu}})",
        r"\d+(?:[.,:/]\d+)+" + ("" if splits_hyphens else rf"(?:-{_LETTER}+)*"),
        rf"[A-Za-z]+(?={_NOT})|{_NOT}|(?<=[\w.]){_CLITIC}" if splits_clitics else "",
        rf"{_LETTER}+(?:{before_joint}{joints}{_LETTER}+)*",
        r"--+|\.\.+",
        r"(?![\s\ufeff\u200b])\X",
    ]
    pattern = f"({'|'.join(filter(None, choices))})"
    if not is_ascii:
        return regex.compile(pattern, regex.VERSION1)
    for wide, narrow in _IN_ASCII.items():
        pattern = pattern.replace(wide, narrow)
    return re.compile(rf"(?=\S){pattern}", re.ASCII)


def tokenize(text: str, unit: str = "words") -> list[Token]:
    """Split one sentence into words with offsets."""
    return tokens_of(text, unit).each()


def tokens_of(text: str, unit: str = "words", offset: int = 0) -> Tokens:
    parts = _pattern(unit, text.isascii()).split(text)  # gaps and words by turns
    edges, found = list(accumulate(map(len, parts), initial=offset)), parts[1::2]
    return Tokens(found if text.isascii() else [*map(normalize, found)], edges[1:-1:2], edges[2::2])


def words(text: str, unit: str = "words") -> list[str]:
    """The words of :func:`tokenize` without their offsets, which is faster."""
    found: list[str] = _pattern(unit, text.isascii()).findall(text)
    return found if text.isascii() else [normalize(word) for word in found]


def spaced_words(text: str) -> list[str]:
    """The words of text that is already tokenized."""
    found = text.split()
    return found if text.isascii() else [normalize(word) for word in found]


def split(text: str, unit: str) -> list[str]:
    """A line's tokens, as a corpus has them: by our rules, ``spaced`` or as ``characters``."""
    if unit == "characters":
        return list(text)
    return spaced_words(text) if unit == "spaced" else words(text, unit)


def sentences(text: str, language: str = "en", habits: Sequence[str] = ()) -> list[tuple[int, int]]:
    """The start and end of each sentence. A blank line ends one; a single line break does not."""
    found = []
    for paragraph in _PARAGRAPH.finditer(text):
        flat = paragraph[0].replace("\r", " ").replace("\n", " ")
        whole = "whole_posts" in habits
        bounds = () if whole else sentencex.get_sentence_boundaries(language, flat)
        cuts = [bound["start_index"] for bound in bounds]
        # Cutting at the starts alone means that no character can fall between two sentences.
        for start, end in zip([0, *cuts[1:]], [*cuts[1:], len(flat)], strict=True):
            piece = flat[start:end]
            if piece.strip():
                first = paragraph.start() + start + len(piece) - len(piece.lstrip())
                found.append((first, first + len(piece.strip())))
    return found


def split_sentences(text: str, language: str = "en", habits: Sequence[str] = ()) -> list[Tokens]:
    """Offsets count from the start of the text. No sentence is empty."""
    unit = unit_of(language, habits)
    found = (tokens_of(text[a:b], unit, a) for a, b in sentences(text, language, habits))
    return [tokens for tokens in found if tokens.words]


def tokenized_sentences(
    text: str, language: str = "en", habits: Sequence[str] = ()
) -> list[list[Token]]:
    return [tokens.each() for tokens in split_sentences(text, language, habits)]
