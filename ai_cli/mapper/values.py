"""What reading a request yields. Nothing here knows how a command is written."""

from typing import Any, NamedTuple

Slots = dict[str, Any]


class Path(str):
    """A path that the request takes to exist."""


class NewPath(Path):
    """A path that the command makes."""


class Glob(Path):
    """A path with wildcards."""


class Term(NamedTuple):
    """What a pattern file says that some words mean, and the slots that those words filled."""

    meaning: str
    slots: Slots


class Reading(NamedTuple):
    """A pattern with its slots filled. As a slot's value it stands for that command's output."""

    pattern: dict[str, Any]
    slots: Slots


class Declined(Exception):  # noqa: N818 (an outcome, not a fault)
    """The words were understood, and still there is no command. The message says why, or asks."""
