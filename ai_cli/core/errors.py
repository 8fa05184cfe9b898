"""Errors that a user can act on. Each is shown as one line, never as a traceback."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

NO_SPACE = (errno.ENOSPC, errno.EDQUOT)

FAILED = 1
USAGE = 2
NO_COMMAND = 125
DECLINED = 126
INTERRUPTED = 130
CLOSED_PIPE = 141


class AiCliError(Exception):
    """The message names the cause and, where there is one, the remedy."""

    status = FAILED


class UsageError(AiCliError):
    """A flag, a setting or one of the user's own files is wrong."""

    status = USAGE


class LimitError(UsageError):
    """Input is past a stated limit."""


class NoCommandError(AiCliError):
    """There is nothing to propose, or no model to ask."""

    status = NO_COMMAND


class DeclinedError(AiCliError):
    """The user said no, or can't be asked."""

    status = DECLINED


@contextmanager
def despite_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in NO_SPACE:
            raise


def describe(error: OSError) -> str:
    """An operating system's error without Python's `[Errno n]`."""
    cause = error.strerror or str(error)
    name = error.filename
    if isinstance(name, bytes):
        name = name.decode(errors="surrogateescape")
    return f"{name}: {cause}" if isinstance(name, str) else cause
