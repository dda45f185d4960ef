"""A long job's progress: the bar that shows it, and the files that it resumes from.

There are a checkpoint and the one before it. Both torch's and numpy's are zips with checksums.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from tqdm import tqdm

from unrolled.storage import replacing


def progress_bar(title: str, done: int, total: int, shown: bool = True) -> tqdm:
    """In a log or a pipe, which several jobs may share, it adds a line now and then."""
    interval, ending = (0.5, "") if sys.stderr.isatty() else (15, "\n")
    layout = "{desc} {percentage:3.0f}% |{bar:12}| {elapsed}, {remaining} left{postfix}"
    return tqdm(
        desc=title,
        disable=not shown,
        initial=done,
        total=total,
        mininterval=interval,
        maxinterval=60,
        smoothing=0.05,
        bar_format=layout + ending,
    )


@contextmanager
def next_checkpoint(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to."""
    with replacing(path) as partial:
        yield partial
        if path.exists():
            path.replace(_previous(path))


def last_checkpoint(path: Path) -> Path | None:
    """The newest that is whole. A torn one is removed, so that it never displaces a good one."""
    for file in filter(Path.exists, (path, _previous(path))):
        try:
            with ZipFile(file) as archive:
                if archive.testzip() is None:
                    return file
        except (BadZipFile, EOFError, ValueError):
            pass
        print(f"warning: {file} is damaged. Going on from an earlier point.", file=sys.stderr)
        file.unlink()
    return None


def _previous(path: Path) -> Path:
    return path.with_name(f"previous-{path.name}")
