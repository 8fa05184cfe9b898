"""Escapes a value for the small languages inside a command. The result still needs `quote`."""

from ai_cli.shell.quoting import quote, quote_path


def glob_literal(text: str) -> str:
    return _escaped(text, "\\*?[")


def regex_literal(text: str) -> str:
    """Escapes text for a basic regular expression, as grep and sed read by default."""
    return _escaped(text, "\\.*[^$")


def extended_regex_literal(text: str) -> str:
    return _escaped(text, "\\.*[^$+?(){}|")


def sed_pattern(text: str) -> str:
    """Escapes text for the place between sed's first two slashes."""
    return _escaped(text, "\\.*[^$/").replace("\n", "\\n")


def sed_replacement(text: str) -> str:
    return _escaped(text, "\\&/\n")


def string_literal(text: str) -> str:
    """Escapes text for the inside of a double-quoted string of awk, jq or JSON."""
    return _escaped(text, '\\"').replace("\n", "\\n").replace("\t", "\\t")


def quote_glob(pattern: str) -> str:
    """One bash word in which only `*` and `?` are special, and no match can be read as a flag."""
    if pattern[0] in "*?-~" and not pattern.startswith("~/"):
        pattern = "./" + pattern
    word = literal = ""
    for character in pattern:
        if character in "*?":
            word += (literal and (quote(literal) if word else quote_path(literal))) + character
            literal = ""
        else:
            literal += character
    return word + (literal and quote(literal))


def _escaped(text: str, special: str) -> str:
    return "".join("\\" + character if character in special else character for character in text)
