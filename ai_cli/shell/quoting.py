"""The one place where a value becomes shell text."""

import os

from ai_cli.core.portable import drive_of

_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-")


def quote(value: str) -> str:
    """One word of bash or zsh that stands for exactly `value`, in printable characters."""
    if value and _PLAIN.issuperset(value) and (value[0] != "=" or value == "="):  # to zsh, `=ls` is /bin/ls
        return value
    if value.isprintable():
        return "'" + value.replace("'", "'\\''") + "'"
    return "$'" + "".join(map(_escape, value)) + "'"


def quote_path(path: str) -> str:
    """As `quote`, but a leading `~/` still means home and no program can take the path for anything else."""
    if path in ("~", "~/"):
        return path
    if path.startswith("~/"):
        return "~/" + quote(path[2:])
    if path.startswith("./~") and _PLAIN.issuperset(path[3:]):
        return path
    first = path.partition("/")[0]
    # For a flag, zsh's `cd +1`, a file of arguments, an operator of find, or an assignment of awk.
    is_mistakable = first.startswith(("-", "+", "@")) or first in ("!", "(", ")", ",")
    is_mistakable |= "=" in first and first.partition("=")[0].isidentifier()
    return quote("./" + path if is_mistakable else path)


def as_relative(name: str) -> str:
    """A path read from a folder's listing, written so that a first `~` in it doesn't mean home."""
    return "./" + name if name.partition("/")[0] == "~" else name


def looks_remote(path: str) -> bool:
    """Whether scp, rsync and tar would read the path as `host:path`."""
    return ":" in path.partition("/")[0][1:] and not drive_of(path.replace("\\", "/"))


def _escape(character: str) -> str:
    if character in "'\\":
        return "\\" + character
    if character.isprintable():
        return character
    return "".join(f"\\x{byte:02x}" for byte in os.fsencode(character))
