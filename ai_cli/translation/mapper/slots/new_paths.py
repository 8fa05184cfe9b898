"""Slot types for paths that a command is to make."""

import os
from collections.abc import Iterator

from ai_cli.shell.quoting import looks_remote
from ai_cli.translation.mapper.grammar.matcher import VALUE_COST, Match, Matcher, SlotType
from ai_cli.translation.mapper.meaning.values import NewPath
from ai_cli.translation.mapper.slots.names import several
from ai_cli.translation.mapper.slots.paths import (
    LONGEST_NAME,
    MISSING_COST,
    NOT_NAMES,
    NOT_PLACES,
    has_choices,
    is_glob,
    is_introduced,
    looks_like_path,
    written,
)

_KINDS_OF_LINK = ("hard", "relative", "absolute", "broken", "dangling", "desktop")


def new_path(matcher: Matcher, at: int) -> Iterator[Match]:
    """One word, or quoted."""
    text = written(matcher, at)
    if text and matcher.keys[at] not in NOT_NAMES and not (matcher.keys[at] and is_glob(text)):
        is_plain = matcher.keys[at] and not looks_like_path(text)
        may_say_how = matcher.keys[at] in NOT_PLACES.split() or matcher.keys[at].endswith("ly")
        may_say_how |= matcher.keys[at] in _KINDS_OF_LINK and any("link" in key for key in matcher.keys)
        if not (is_plain and may_say_how and not is_introduced(matcher, at)):
            yield at + 1, VALUE_COST + MISSING_COST + 1, NewPath(f"./{text}" if looks_remote(text) else text)


def new_file(matcher: Matcher, at: int) -> Iterator[Match]:
    """A new path that is plainly a file's: it has an extension, or is called a file."""
    for end, cost, value in matcher.read("newpath", at):
        is_file = "." in os.path.basename(value).rstrip(".") or "file" in matcher.keys[max(at - 2, 0) : at]
        is_file |= os.path.basename(os.path.dirname(value)) in ("bin", "sbin") and not value.endswith("/")
        old = matcher.words[at - 2].text if at > 2 else ""  # as in "copy Makefile to Makefile2"
        is_file |= value.startswith(old) and os.path.isfile(matcher.env.absolute(old)) and value[-1] != "/"
        if (is_file or matcher.env.exists(value)) and not matcher.env.is_folder(value):
            yield end, cost - 2, value


def new_name(matcher: Matcher, at: int) -> Iterator[Match]:
    """As `new_path`, or several unquoted words, as in `create folder Tax Returns 2024`."""
    if at and matcher.keys[at - 1] in ("my", "our"):
        return
    yield from matcher.read("newpath", at)
    for end in range(at + 1, min(at + LONGEST_NAME, len(matcher.words)) + 1):
        key = matcher.keys[end - 1]
        is_possessive = key in ("my", "our") and end == at + 1
        if (
            (key in NOT_NAMES and not is_possessive)
            or not key
            or is_glob(key)
            or has_choices(key)
            or matcher.is_clipped(end - 1)
        ):
            return
        if end > at + 1:
            if matcher.keys[at][0] == "-" or looks_like_path(matcher.keys[end - 2]) or key.endswith("ly"):
                return
            yield end, 2 * VALUE_COST * (end - at), NewPath(matcher.typed(at, end))


SLOT_TYPES: dict[str, SlotType] = {
    "newpath": new_path,
    "newpaths": several("newpath"),
    "newname": new_name,
    "newfile": new_file,
    "newfiles": several("newfile"),
}
