"""The string operators of `${name…}`: trimming, replacing and letter case."""

from ai_cli.safety.effects import globbing
from ai_cli.safety.effects.values import is_known, unknown_from
from ai_cli.shell.syntax import Text

_MAX_LENGTH = 1024  # matching takes the square of it


def transform(value: str, operator: str, argument: list[Text]) -> str:
    text = "".join(piece.value for piece in argument)
    if not is_known(value + text) or len(value) + len(text) > _MAX_LENGTH:
        return _keep_start(value, operator, text)
    if operator[0] in "#%":
        return _trim(value, operator, globbing.pattern_of(argument))
    if operator[0] == "/":
        return _replace(value, operator == "//", argument)
    if operator[0] in "^," and not text and value.isascii():
        length = len(value) if len(operator) == 2 else 1
        return (value[:length].upper() if operator[0] == "^" else value[:length].lower()) + value[length:]
    return unknown_from(value)


def _keep_start(value: str, operator: str, text: str) -> str:
    """Trimming the end of `./…` leaves something that is still no flag."""
    return ("./" if operator[0] == "%" and value.startswith("./") else "") + unknown_from(value, text)


def _trim(value: str, operator: str, pattern: str) -> str:
    fits = globbing.compiled(pattern).fullmatch
    lengths = range(len(value) + 1)
    for length in reversed(lengths) if len(operator) == 2 else lengths:
        if operator[0] == "#" and fits(value, 0, length):
            return value[length:]
        if operator[0] == "%" and fits(value, len(value) - length):
            return value[: len(value) - length]
    return value


def _replace(value: str, everywhere: bool, argument: list[Text]) -> str:
    sought, replacement = _halves(argument)
    if "&" in replacement or "\\" in replacement or sought.startswith("/") or len(value) > 256:
        return unknown_from(value)
    anchor = sought[0] if sought.startswith(("#", "%")) and not everywhere else ""
    fits = globbing.compiled(sought[len(anchor) :]).fullmatch
    result, start = "", 0
    while start <= len(value) and (sought or anchor):
        ends = [len(value)] if anchor == "%" else range(len(value), start - bool(anchor), -1)
        end = next((end for end in ends if fits(value, start, end)), None)
        if end is not None and not everywhere:
            return value[:start] + replacement + value[end:]
        if anchor == "#":
            break
        result += value[start : start + 1] if end is None else replacement
        start = start + 1 if end is None else end
    return result if everywhere and sought else value


def _halves(argument: list[Text]) -> tuple[str, str]:
    for index, piece in enumerate(argument):
        if not piece.quoted and "/" in piece.value:
            before, _, after = piece.value.partition("/")
            rest = "".join(later.value for later in argument[index + 1 :])
            return globbing.pattern_of([*argument[:index], Text(before, False)]), after + rest
    return globbing.pattern_of(argument), ""
