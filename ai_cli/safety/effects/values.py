"""Words and output whose text is only partly known.

No real word holds a NUL, so a NUL and a letter stand for each stretch that can't be known. What is
known around it stays: `logs/` followed by a mark can't be a flag, and lies in `logs`.
"""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

UNKNOWN = "\0?"
NUMBER = "\0#"
NAMES = "\0N"  # no word of it starts with a dash
DOWNLOADED = "\0D"  # it came from the network
LOCAL_DATA = "\0L"  # it came from a local file
SPLIT = "\0S"  # it may be several words
PIPE = "/dev/fd/63"  # what a process substitution expands to


def is_known(word: str) -> bool:
    return "\0" not in word


def is_remote(word: str) -> bool:
    """Whether rsync or tar takes it for a path on another machine."""
    return ":" in word.partition("/")[0]


def known_start(word: str) -> str:
    return word.partition("\0")[0]


def may_be_flag(word: str) -> bool:
    """Whether an unknown stretch could turn out to be an option."""
    if NAMES in word and UNKNOWN not in word:
        return False
    return SPLIT in word or (word.startswith("\0") and not word.startswith(NUMBER))


def unknown_from(*words: str) -> str:
    """An unknown value that remembers where these came from."""
    text = "".join(words)
    return UNKNOWN + DOWNLOADED * (DOWNLOADED in text) + LOCAL_DATA * (LOCAL_DATA in text)


def shown(word: str) -> str:
    return word if is_known(word) else re.sub(r"(?s)(?:\0.?)+", "…", word)


class Stream(NamedTuple):
    """What one stage hands to the next. `text` is worked out only on demand, since it may take a walk."""

    unknown: str = UNKNOWN
    text: Callable[[], str | None] = lambda: None
    exact: bool = True  # else only some of the text's items may arrive, in any order
    samples: tuple[str, ...] = ()  # what the paths in it look like, without the walk
    sweeps: tuple[tuple[str, bool], ...] = ()  # folders of which it lists everything, and if to any depth
    filtered: bool = False  # a stage such as `head` passes on only some of the text's items
    ordered: bool = False  # its items are sorted in a way that is followed

    @classmethod
    def of(cls, text: str) -> "Stream":
        return cls(text=lambda: text) if is_known(text) else cls(unknown_from(text))

    @classmethod
    def joined(cls, streams: Iterable["Stream"]) -> "Stream":
        return cls(unknown_from(*(stream.unknown for stream in streams)))

    def value(self) -> str:
        text = self.text() if self.exact else None
        return self.unknown if text is None or "\0" in text else text


KEYBOARD = Stream()
