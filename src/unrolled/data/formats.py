"""How a format of files is recognised and read. ``FORMATS`` in kinds.py is the table of them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Generic, NoReturn, TypeVar

from unrolled.data.dataset import Dataset, S
from unrolled.data.detect import Head
from unrolled.data.examples import Content, E
from unrolled.errors import InputError
from unrolled.kinds import FORMATS, imported


@dataclass(frozen=True, kw_only=True)
class Detectable:
    """A format with neither test is read only when it is asked for, or is its kind's first."""

    # Whether a file is in this format, and so suits this kind of task rather than another.
    signature: Callable[[Head], bool] | None = None
    # Whether a file is in this format, once the kind is known. Left out, the signature decides.
    test: Callable[[Head], bool] | None = None


@dataclass(frozen=True)
class Format(Detectable, Generic[S, E]):
    """Of labelled files."""

    # It counts its warnings in the Counter. If the file says which split is which, so does it.
    read: Callable[[Path, Dataset[S], Counter[str]], list[E] | dict[str, list[E]]]
    content: Content | None = None  # its kind gets the files that hold this and have no signature
    # Of a split's files, those to read. It is for a format that keeps an example in several.
    select: Callable[[list[Path], Counter[str]], list[Path]] = lambda paths, notes: paths
    # Of a format that only several files together show: which of some files are in it, by their
    # encoding, and how those are read. ``read`` then refuses a file that comes alone.
    takes: Callable[[list[Path], str], list[Path]] = lambda paths, encoding: []
    read_together: Callable[[list[Path], Dataset[S], Counter[str]], list[E]] = lambda *given: []


def refusing(problem: str) -> Callable[[Path, object, object], NoReturn]:
    """The ``read`` of a format whose files only mean something together."""

    def refuse(path: Path, dataset: object, notes: object) -> NoReturn:
        raise InputError(path, None, problem)

    return refuse


F = TypeVar("F", bound=Detectable)


class Formats(Generic[F]):
    """One kind's lines of the table. Their modules are imported at the first use."""

    def __init__(self, kind: str) -> None:
        self.lines = [line for line in FORMATS if line[0] == kind]

    @cached_property
    def named(self) -> list[tuple[str, F]]:
        return [(name, imported(":".join(place.rsplit(".", 1)))) for _, name, place in self.lines]

    def __contains__(self, name: str) -> bool:
        return any(line[1] == name for line in self.lines)

    def __getitem__(self, name: str) -> F:
        return dict(self.named)[name]

    def recognise(self, head: Head) -> bool:
        return any(form.signature(head) for _, form in self.named if form.signature)

    def detect(self, path: Path, encoding: str) -> str | None:
        """The last one whose test the file passes. None leaves it to the first."""
        tests = [(name, test) for name, f in self.named[1:] if (test := f.test or f.signature)]
        if not tests:
            return None
        head = Head(path, encoding)
        return next((name for name, test in reversed(tests) if test(head)), None)
