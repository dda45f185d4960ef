"""Translation memories in TMX."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from unrolled.data.readers.lines import read_whole
from unrolled.errors import InputError
from unrolled.tasks.translation.settings import ParallelData

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_CODES = ("bpt", "ept", "it", "ph", "ut")  # they hold the original's markup, and no text


def tmx_pairs(path: Path, settings: ParallelData) -> Iterator[tuple[str, ...]]:
    """From the header's source language, or as `languages` says. `en` also stands for `en-GB`."""
    try:
        root = ElementTree.fromstring(read_whole(path, settings.encoding).lstrip())
    except ElementTree.ParseError as error:
        raise InputError(
            path, error.position[0], f"is not XML ({error}). Export it again."
        ) from error
    units = [
        {
            _code(one.get(_LANGUAGE, one.get("lang", ""))): _text(one.find("{*}seg"))
            for one in unit.iterfind("{*}tuv")
        }
        for unit in root.iterfind(".//{*}tu")
    ]
    codes = list(Counter(code for unit in units for code in unit))
    source = next((_code(one.get("srclang", "")) for one in root.iterfind("{*}header")), "")
    bases = list(dict.fromkeys(code.partition("-")[0] for code in codes))
    usual = sorted(codes if len(codes) == 2 else bases, key=lambda code: not _is(source, code))
    wanted = list(map(_code, settings.languages or usual))
    if len(wanted) != 2 or not all(any(_is(code, own) for code in codes) for own in wanted):
        remedy = "Name two of them, as in `languages: [SOURCE, TARGET]`."
        raise InputError(path, None, f"has the languages {', '.join(codes) or '(none)'}. {remedy}")
    for unit in units:
        yield tuple(
            unit.get(own) or next((t for c, t in unit.items() if _is(c, own)), "") for own in wanted
        )


def _code(language: str) -> str:
    return language.lower().replace("_", "-")


def _is(code: str, wanted: str) -> bool:
    return f"{code}-".startswith(f"{wanted}-")


def _text(element: ElementTree.Element | None) -> str:
    if element is None or element.tag.rpartition("}")[2] in _CODES:
        return ""
    return (element.text or "") + "".join(_text(part) + (part.tail or "") for part in element)
