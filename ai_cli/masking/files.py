"""Masks secrets in what the model is sent, and leaves source code readable.

In a command or a settings file, whatever follows `token =` is a secret. In a program, unless it is quoted,
it is mostly an expression, and a model that can't see it can't edit it.
"""

import re
from collections.abc import Iterable

from ai_cli.masking import MASK, secrets_in

_SHORTEST = 6
_EXPRESSION = r"[-+!*&]*[A-Za-z_][\w.]*(?:[(\[].*)|[(\[].*"
_PLAIN_NAME = r"[A-Za-z_][A-Za-z_.]*\d?[,:)\]}]*"
_KEYWORD = r"(?i)(true|false|null|none|yes|no|on|off|str|string)?\W*"
# Not shell scripts, where a bare word is a value.
_SOURCE = (
    r".*\.(pyi?|[cm]?[jt]sx?|go|rs|rb|java|kts?|scala|php|swift|[ch](pp)?|cc|cs|dart|lua|exs?|vue|svelte)"
)


def is_source(path: str) -> bool:
    return bool(re.fullmatch(_SOURCE, path))


def masked(text: str, known: Iterable[str], in_source: bool = False) -> str:
    """Lines keep their numbers."""
    found = dict.fromkeys(secrets_in(text))
    sure = [secret for secret in found if _is_secret_anywhere(secret, text)]
    for secret in sorted(filter(None, (*sure, *known)), key=len, reverse=True):
        text = text.replace(secret, "\n".join([MASK] * (secret.count("\n") + 1)))
    if len(sure) == len(found):
        return text
    return "\n".join(_masked_line(line, in_source) for line in text.split("\n"))


def _masked_line(line: str, in_source: bool) -> str:
    """A secret that may also be an ordinary word or a name is masked only where it is given."""
    for value in dict.fromkeys(secrets_in(line)):
        escaped = re.escape(value)
        line = re.sub(rf"""(?<=["']){escaped}(?=["'](?! *[:=]))""", MASK, line)
        is_long_enough = len(value) >= _SHORTEST or "pass" in line.lower()
        if not in_source and is_long_enough and not re.fullmatch(_KEYWORD, value):
            line = re.sub(rf"([:=] *| -p){escaped}(?!\w)", rf"\1{MASK}", line)
            line = re.sub(rf"""(?<![\w-]){escaped}(?!\w|["']? *[:=])""", MASK, line)
    return line


def _is_secret_anywhere(value: str, text: str) -> bool:
    if len(value) < _SHORTEST:
        return False
    if not (re.fullmatch(_EXPRESSION, value) or re.fullmatch(_PLAIN_NAME, value)):
        return True
    escaped = re.escape(value)
    is_password = rf"(?i:pass|secret|pwd|key)\w*[\"']? ?[:=] ?[\"']{escaped}[\"']"
    is_variable = rf"(?m:^(?:export )?[A-Z_0-9]+={escaped}\r?$)"
    return bool(re.search(rf"{is_password}|{is_variable}|:{escaped}@", text)) or (
        len(value) >= 30 and value.replace("_", "", 2).isalnum()
    )
