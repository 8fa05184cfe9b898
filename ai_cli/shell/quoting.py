"""The one place where a value becomes shell text."""

import os

_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-")


def quote(value: str) -> str:
    """One word of bash or zsh that stands for exactly `value`, in printable characters."""
    if value and _PLAIN.issuperset(value) and (value[0] != "=" or value == "="):  # to zsh, `=ls` is /bin/ls
        return value
    if value.isprintable():
        return "'" + value.replace("'", "'\\''") + "'"
    return "$'" + "".join(map(_escape, value)) + "'"


def quote_path(path: str) -> str:
    """As `quote`, but a leading `~/` still means home and a leading dash can't be read as a flag."""
    if path in ("~", "~/"):
        return path
    if path.startswith("~/"):
        return "~/" + quote(path[2:])
    return quote("./" + path if path.startswith("-") else path)


def _escape(character: str) -> str:
    if character in "'\\":
        return "\\" + character
    if character.isprintable():
        return character
    return "".join(f"\\x{byte:02x}" for byte in os.fsencode(character))
