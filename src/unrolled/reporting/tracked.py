"""What git may keep of a report. Any other line may quote the user's text."""

from collections.abc import Iterable


class _Tracked(str):
    __slots__ = ()


def tracked(lines: Iterable[str]) -> list[str]:
    """Marks lines that hold only numbers, and the names of labels, systems and settings."""
    return [_Tracked(line) for line in lines]


def only_tracked(lines: list[str]) -> list[str]:
    return [line for line in lines if isinstance(line, _Tracked)]
