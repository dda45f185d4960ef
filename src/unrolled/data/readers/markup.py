"""Records whose spans are marked inside their text: a text a line, or in Rasa's YAML."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from unrolled.data.readers.lines import read_lines, read_whole
from unrolled.data.readers.reviewed import Record
from unrolled.errors import InputError

_TYPE = r"[^\W\d][\w-]*"
_STYLE = (
    r"(?i:[abipsu]|em|strong|code|span|div|li|ul|td|tr|h\d|sub|sup|url|img|quote)\b"  # no types
)
_TAG = re.compile(  # of which two enclose a span
    rf"""[<\[](?P<closes>/?)(?!{_STYLE})(?P<name>{_TYPE})
    (?:\s+(?i:type|label)=["']?(?P<type>[\w-]+)[^<>]*)?[>\]](?![(\{{])""",
    re.VERBOSE,
)
_LINK = re.compile(
    rf"\[(?P<text>[^\[\]]+)\](?:\((?P<name>{_TYPE})(?::[^()/]*)?\)|(?P<json>\{{[^{{}}]*\}}))"
)


def _unmarked(line: str) -> Record:
    """A tag that is never closed is text."""
    closed = {found["name"] for found in _TAG.finditer(line) if found["closes"]}
    tags = [found for found in _TAG.finditer(line) if found["name"] in closed]
    text, marks, opened, end = "", list[list[object]](), list[tuple[str, str, int]](), 0
    for found in tags or _LINK.finditer(line):
        text, end = text + line[end : found.start()], found.end()
        if not tags:
            label = found["name"] or str(json.loads(found["json"])["entity"])
            marks.append([len(text), len(text := text + found["text"]), label])
        elif not found["closes"]:
            opened.append((found["name"], found["type"] or found["name"], len(text)))
        elif opened and opened[-1][0] == found["name"]:
            _, label, start = opened.pop()
            marks += [[start, len(text), label]] if start < len(text) else []
        else:
            raise ValueError
    if opened:
        raise ValueError
    return {"text": text + line[end:], "entities": marks}


def _record(path: Path, number: int, line: str) -> Record:
    try:
        return _unmarked(line)
    except (KeyError, ValueError):
        remedy = "Write a span as [PER]Ada[/PER], <PER>Ada</PER> or [Ada](PER), on one line."
        raise InputError(path, number, f"has markup that does not pair up. {remedy}") from None


def has_markup(line: str) -> bool:
    is_closed = ("</" in line or "[/" in line) and any(tag["closes"] for tag in _TAG.finditer(line))
    return is_closed or bool(_LINK.search(line))


def read_marked_lines(path: Path, encoding: str) -> list[tuple[int, Record]]:
    return [(n, _record(path, n, line)) for n, line in read_lines(path, encoding) if line.strip()]


def is_yaml(path: Path) -> bool:
    return not {".yml", ".yaml"}.isdisjoint(suffix.lower() for suffix in path.suffixes[-2:])


def read_rasa(path: Path, encoding: str) -> Iterator[tuple[int, Record]]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        for item in YAML().load(read_whole(path, encoding))["nlu"]:
            given = item["examples"] if "intent" in item else ""
            lines = given.split("\n") if isinstance(given, str) else [one["text"] for one in given]
            for number, line in enumerate(lines, item.lc.key("examples")[0] + 2 if given else 0):
                if text := line.strip().removeprefix("- "):
                    yield number, _record(path, number, text) | {"intent": str(item["intent"])}
    except (YAMLError, AttributeError, KeyError, TypeError) as error:
        problem = "is YAML, but not Rasa's list of intents with `examples` under `nlu`."
        raise InputError(path, None, f"{problem} Correct it, or write it as JSON lines.") from error
