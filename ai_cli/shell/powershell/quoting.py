"""The one place where a value becomes PowerShell text."""

import re

# PowerShell takes typographic quotes for plain ones.
_SINGLE_QUOTES = "'\u2018\u2019\u201a\u201b"
_SPECIAL_IN_DOUBLE_QUOTES = '`$"\u201c\u201d\u201e'
_ESCAPES = {"\t": "`t", "\n": "`n", "\r": "`r", "\0": "`0"}
# A bare word that starts with a digit may be read as a number (`1kb`, `007`, `.5`), and lose its spelling.
_BARE = r"(?a)(?:[A-Za-z_/]|\.(?!\d))[\w./:=+@%~-]*|0|[1-9]\d{0,8}"
# With a dot or a colon, a word that starts with one dash is cut in two.
_FLAG = r"(?a)-[\w=/-]*|--\w[\w./:=+@%~-]*"


def string(value: str) -> str:
    """A string literal, in printable characters. In an expression nothing may stand bare."""
    if value.isprintable():
        return "'" + "".join(each * 2 if each in _SINGLE_QUOTES else each for each in value) + "'"
    return '"' + _expandable(value) + '"'


def quote(value: str) -> str:
    """One argument that stands for exactly `value`, and never for a parameter."""
    return value if re.fullmatch(_BARE, value) else string(value)


def quote_path(path: str) -> str:
    """As `quote`. Only a leading `~/` means home, and nothing is taken for a drive such as `env:`."""
    if path.rstrip("/") == "~":
        return "$HOME"
    if path.startswith("~/"):
        return f'"$HOME{_expandable(path[1:])}"'
    return quote("./" + path if re.match(r"~|[^/\\]{2,}:|\d+$", path) else path)


def quote_for_program(word: str) -> str:
    """An argument of a native program, whose flags stay bare where they can."""
    return word if re.fullmatch(_FLAG, word) else quote(word)


def wildcard_literal(text: str) -> str:
    """Escapes wildcards, for `-like` and `-Path`."""
    return re.sub(r"[`*?\[\]]", r"`\g<0>", text)


def regex_literal(text: str) -> str:
    return re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", text)


def filled(command: str, holes: str, values: dict[str, str]) -> str:
    """Puts each value where `holes` finds its key, quoted so that it stays text where it lands."""

    def within(found: re.Match[str]) -> str:
        if found[0] in values:
            return quote_path(value) if (value := values[found[0]]).startswith("~/") else string(value)
        special = "['\u2018-\u201b]" if found[0][0] == "'" else '[`$"\u201c-\u201e]'
        escape = r"\g<0>\g<0>" if found[0][0] == "'" else r"`\g<0>"
        return re.sub(holes, lambda hole: re.sub(special, escape, values[hole[0]]), found[0])

    return re.sub(f"""(?s){holes}|'[^']*'|"(?:`.|[^"`])*\"""", within, command)


def _expandable(value: str) -> str:
    return "".join(map(_escape, value))


def _escape(character: str) -> str:
    if character in _SPECIAL_IN_DOUBLE_QUOTES:
        return "`" + character
    if character.isprintable():
        return character
    return _ESCAPES.get(character, f"`u{{{ord(character):x}}}")
