"""Raw text to sentences and words, each with its character offsets.

Words follow the Penn Treebank habits that the benchmark sets share: ``do n't``, ``it 's``,
``U.S.``, ``3,000`` and ``long-term``. Scripts written without spaces give one token a character.
French, Italian and Catalan also lose their elided articles: ``l' Europe``.

A *unit* names a set of rules: ``words`` or ``elided``, and then any habits, as in
``words+handles``. Characters that cannot be seen are passed over, though offsets count them.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex
import sentencex

SPACE = "▁"  # with the habit `spaces`, it starts a token that follows one
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰﾞﾟ〆〱-〵]"
_LETTER = rf"[\w--{UNSPACED}]"
_ALPHABETIC = rf"[[\p{{L}}\p{{M}}\u200c\u200d]--{UNSPACED}]"
_IN_ADDRESS = rf"[\w--{UNSPACED}--\p{{Hangul}}]"
_STEP = rf"(?:{_IN_ADDRESS}|[-/:%?#=&+~@!$*']|[.,;](?![A-Z][a-z]))"
ADDRESS = rf"https?://(?:{_STEP}|\({_STEP}*\))+(?<=[\w/)])"
# Joiners shape the letters of other scripts, and emoji. A wrapper may break a word at its hyphen.
_UNSEEN = regex.compile(
    r"\xad\r?\n[ \t]*|(?<=\p{L}-)\r?\n[ \t]*(?=\p{L})"
    r"|[\xad\u034f\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
    r"|(?<![\p{Extended_Pictographic}\p{Sk}\p{M}\u0600-\u0dff])[\u200c\u200d]"
)
_MAY_HIDE = re.compile(r"[\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_CLITIC = r"(?i:['’](?:s|re|ve|ll|d|m)\b)"
_NOT = r"(?i:n['’]t\b)"
_SHORT = "Mr|Mrs|Ms|Dr|Prof|St|Jr|Sr|Gen|Sen|Rep|Gov|Lt|Col|Sgt|Capt|Inc|Corp|Co|Ltd|vs"
_ELIDED = r"(?i:[cdjlmnst]|[a-z]*qu|(?:a|da|de|ne|que|su)ll|quest|un)['’](?=\p{L})"
_IN_ASCII = {_LETTER: r"\w", _IN_ADDRESS: r"\w", _ALPHABETIC: "[A-Za-z]"}
_IN_ASCII |= {r"\p{Lu}": "[A-Z]", r"\p{L}": "[A-Za-z]", r"\X": "."}
# What stands before a name, and so ends no sentence: an initial, or a short word with no vowel.
_BEFORE_NAME = regex.compile(
    r"(?r)(?<![\p{Latin}\p{Cyrillic}\p{Greek}\d'’])(?:\p{Lu}\p{M}*|[A-Z][b-df-hj-np-tv-xz]{1,3}"
    r"|Ste|Sta|Sto|Mme|Mlle|Sra|Dra|Prof|Dott|Univ|Dept|Inst|Bros|Pte|Pty|Assoc)\.\s*"
)
_CAPITALISED = regex.compile(r"(?r)\b\p{Lu}[\w-]*[.!?]\s*")
_OF_SENTENCES = {"whole_posts", "whole_names", "split_again"}  # habits that change no word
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

    words: list[str]  # `Quoted`, if they come from raw text
    starts: list[int]
    ends: list[int]

    def each(self) -> list[Token]:
        return list(map(Token, *self))


class Quoted(list[str]):
    """Words that know how they were written. The text is empty if that is not known."""

    __slots__ = ("text",)

    def __init__(self, words: Iterable[str], text: str) -> None:
        super().__init__(words)
        self.text = text


def quote_of(words: Sequence[str]) -> str:
    return words.text if isinstance(words, Quoted) else ""


def normalize(word: str) -> str:
    """Give one spelling to words that differ only in quotes, accent encoding or what is unseen."""
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", visible(word) or word).translate(_PLAIN)


def visible(text: str) -> str:
    may_hide = "-\n" in text or "-\r" in text or (not text.isascii() and _MAY_HIDE.search(text))
    return _UNSEEN.sub("", text) if may_hide else text


def _places(text: str) -> list[int]:
    """Where each character of its visible part stands."""
    edges = [0, *(edge for found in _UNSEEN.finditer(text) for edge in found.span()), len(text)]
    return [at for a, b in zip(edges[::2], edges[1::2], strict=True) for at in range(a, b)]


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
    return "+".join(["elided" if elides else "words", *sorted(set(habits) - _OF_SENTENCES)])


@cache
def _pattern(unit: str, is_ascii: bool) -> "regex.Pattern[str] | re.Pattern[str]":
    """For ASCII, the same rules run twice as fast in the standard library."""
    if unit == "spaced":
        return _SPACED
    rules = unit.split("+")
    if "characters" in rules:
        choices = []
    elif "split_symbols" in rules:
        choices = [f"{_ALPHABETIC}+", r"\d+"]
    else:
        choices = _words(rules)
    choices.append(r"(?!\s)\X")
    pattern = f"({'|'.join(filter(None, choices))})"
    if not is_ascii:
        return regex.compile(pattern, regex.VERSION1)
    for wide, narrow in _IN_ASCII.items():
        pattern = pattern.replace(wide, narrow)
    return re.compile(rf"(?=\S){pattern}", re.ASCII)


def _words(rules: list[str]) -> list[str]:
    splits_hyphens, splits_clitics = "split_hyphens" in rules, "whole_clitics" not in rules
    joints = "[&'’]" if splits_hyphens else "[-&'’]"
    before_joint = f"(?!{_CLITIC})" if splits_clitics else ""
    return [
        _ELIDED if "elided" in rules else "",
        r"[A-Za-z][a-z]++(?=[ ,])",  # the commonest case first, for speed
        ADDRESS,
        r"(?<!\w)[@#]\w+" if "handles" in rules else "",
        rf"(?:[A-Za-z]\.){{2,}}|(?:{_SHORT})\.|\p{{Lu}}\.(?=\s+\p{{Lu}})",
        r"\d+(?:[.,:/]\d+)+" + ("" if splits_hyphens else rf"(?:-{_LETTER}+)*"),
        rf"[A-Za-z]+(?={_NOT})|{_NOT}|(?<=[\w.]){_CLITIC}" if splits_clitics else "",
        rf"{_LETTER}+(?:{before_joint}{joints}{_LETTER}+)*",
        r"--+|\.\.+",
    ]


def tokenize(text: str, unit: str = "words") -> list[Token]:
    """Split one sentence into words with offsets."""
    return tokens_of(text, unit).each()


def tokens_of(text: str, unit: str = "words", offset: int = 0) -> Tokens:
    if unit != "spaced" and len(seen := visible(text)) < len(text):
        (found, starts, ends), places = _tokens(seen, unit, 0), _places(text)
        ends = [offset + places[end - 1] + 1 for end in ends]
        return Tokens(Quoted(found, text), [offset + places[start] for start in starts], ends)
    return _tokens(text, unit, offset)


def _tokens(text: str, unit: str, offset: int) -> Tokens:
    parts = _pattern(unit, text.isascii()).split(text)  # gaps and words by turns
    edges, found = list(accumulate(map(len, parts), initial=offset)), parts[1::2]
    if not text.isascii():
        found = list(map(normalize, found))
    if "+spaces" in unit:
        gaps = zip(parts[2::2], found[1:], strict=False)
        found[1:] = [SPACE + word if gap else word for gap, word in gaps]
    return Tokens(Quoted(found, text), edges[1:-1:2], edges[2::2])


def words(text: str, unit: str = "words") -> list[str]:
    """The words of :func:`tokenize` without their offsets, which is faster."""
    if not text.isascii() or "\n" in text or "+spaces" in unit:
        return tokens_of(text, unit).words
    return Quoted(_pattern(unit, True).findall(text), text)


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
    if len(seen := visible(text)) < len(text):
        places = _places(text)
        return [(places[a], places[b - 1] + 1) for a, b in _sentences(seen, language, habits)]
    return _sentences(text, language, habits)


def _sentences(text: str, language: str, habits: Sequence[str]) -> list[tuple[int, int]]:
    found, going_on = [], _CAPITALISED if "whole_names" in habits else _BEFORE_NAME
    for paragraph in _PARAGRAPH.finditer(text):
        flat = paragraph[0].replace("\r", " ").replace("\n", " ")
        whole = "whole_posts" in habits
        bounds = () if whole else sentencex.get_sentence_boundaries(language, flat)
        # Cutting at the starts alone means that no character can fall between two sentences.
        starts = (bound["start_index"] for bound in bounds[1:])
        cuts = [at for at in starts if not going_on.match(flat, 0, at)]
        for start, end in pairwise([0, *cuts, len(flat)]):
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


def splits_given(habits: Sequence[str]) -> bool:
    """Whether words that come already split are split further."""
    return "characters" in habits or "split_again" in habits


def tokenized_sentences(
    text: str, language: str = "en", habits: Sequence[str] = ()
) -> list[list[Token]]:
    return [tokens.each() for tokens in split_sentences(text, language, habits)]
