"""Masks secrets in what the model is sent, and leaves source code readable.

In a shell command, whatever follows `token =` is a secret. In a program it is mostly an expression, and
a model that can't see it can't edit it.
"""

import re
from collections.abc import Iterable

from ai_cli.masking import MASK, secrets_in

_SHORTEST = 6
_EXPRESSION = r"[-+!*&]*[A-Za-z_][\w.]*(?:[(\[].*)|[(\[].*"
_PLAIN_NAME = r"[A-Za-z_][A-Za-z_.]*\d?[,:)\]}]*"


def masked(text: str, known: Iterable[str]) -> str:
    """Lines keep their numbers."""
    found = [secret for secret in dict.fromkeys(secrets_in(text)) if _is_secret(secret, text)]
    for secret in sorted(filter(None, (*found, *known)), key=len, reverse=True):
        text = text.replace(secret, "\n".join([MASK] * (secret.count("\n") + 1)))
    return text


def _is_secret(value: str, text: str) -> bool:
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
