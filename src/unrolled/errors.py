"""The errors that a user can put right. They are printed without a traceback."""

import errno
import os
from difflib import get_close_matches
from pathlib import Path

_NO_MEMORY = ("can't allocate memory", "out of memory", "Storage size calculation overflowed")


class UserError(Exception):
    """A fault in a file or an input. The message says what is wrong and what to do about it.

    Example:
        >>> try:
        ...     unrolled.load("nowhere")
        ... except unrolled.UserError as error:
        ...     print(error)
        nowhere: holds no model. Give the folder of a model, such as best/STUDY/TASK.
    """


class InputError(UserError):
    """A fault at a known place in a file."""

    def __init__(self, path: Path, line: int | None, problem: str) -> None:
        super().__init__(f"{path}:{line}: {problem}" if line else f"{path}: {problem}")

    def __reduce__(self) -> tuple[type[UserError], tuple[str]]:
        """From a worker process, only the message comes back."""
        return UserError, (str(self),)


def suggest(wrong: object, valid: list[str]) -> str:
    """A sentence naming the nearest valid value, or all of them if none is near."""
    if near := get_close_matches(str(wrong), valid, n=1):
        return f"Did you mean '{near[0]}'?"
    return f"Choose from: {', '.join(valid)}." if valid else "There is none to choose from yet."


def plain_message(error: BaseException) -> str | None:
    """For an error that needs no traceback."""
    if isinstance(error, UserError):
        return str(error)
    if is_full_disk(error):
        return "the disk is full. Make room (try `unrolled prune`), and run it again."
    if isinstance(error, MemoryError) or any(sign in str(error) for sign in _NO_MEMORY):
        size = f" ({error})" if type(error) is MemoryError and str(error) else ""
        remedy = "Lower the model's `hidden`, `layers` or other sizes, or `batch_tokens`."
        return f"there is not enough memory{size}. {remedy}"
    return None


def is_full_disk(error: BaseException | None) -> bool:
    """Libraries wrap the system's error in their own, or only quote it."""
    signs = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "disk is full")
    return error is not None and (
        any(sign in str(error) for sign in signs) or is_full_disk(error.__context__)
    )
