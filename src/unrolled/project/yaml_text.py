"""Values as they stand in a parameter file."""

import json
import re
from typing import Any


def inline(value: Any) -> str:
    """On one line. Whatever is not a plain word is quoted, so no text can be taken for more."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(k)}: {inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(inline, value)) + "]"
    special = r"(?i)true|false|null|yes|no|on|off|y|n"
    if isinstance(value, str) and re.fullmatch(r"[A-Za-z][\w./-]*", value):
        return f'"{value}"' if re.fullmatch(special, value) else value
    return json.dumps(value, ensure_ascii=False)


def wrapped(key: str, keys: dict[str, Any]) -> list[str]:
    """A mapping on two lines, with its last entry on the second. ``key`` comes with its indent."""
    *first, last = (f"{inline(name)}: {inline(value)}" for name, value in keys.items())
    return [f"{key}: {{{', '.join(first)},", f"{' ' * (len(key) + 3)}{last}}}"]
