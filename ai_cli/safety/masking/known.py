"""Finds a secret whose value is already known."""

import re
from collections.abc import Iterator

from ai_cli.safety.masking.names import word_set

_SHORTEST_INSIDE_A_WORD = 8
# The passwords of test set-ups. Masked wherever they appear, they would garble ordinary text.
_EVERYDAY = word_set("""password passwd secret postgres postgresql mysql mariadb redis mongo mongodb
    rabbitmq root admin administrator user guest test testing example default development production
    localhost docker ubuntu vagrant wordpress database""")


def is_everyday(secret: str) -> bool:
    """Whether it is likely to appear in other text by chance."""
    return secret.lower() in _EVERYDAY or len(secret) < 4


def is_distinctive(secret: str) -> bool:
    """Whether it is safe to mask in any file or output."""
    return not is_everyday(secret) and len(secret) >= (8 if secret.isalpha() else 6)


def places_of(secret: str, text: str) -> Iterator[tuple[int, int]]:
    """Finds where a known secret occurs.

    A short one counts only as a word of its own, or joined to a flag.
    """
    start = text.find(secret) if secret else -1
    while start >= 0:
        end = start + len(secret)
        if len(secret) >= _SHORTEST_INSIDE_A_WORD or _stands_alone(text, start, end):
            yield start, end
        start = text.find(secret, end)


def spellings(secret: str) -> list[str]:
    """The secret as it is, and as it is escaped inside a shell's or a program's quotes."""
    if secret.isalnum():
        return [secret]
    escaped = [secret.replace("'", quote) for quote in ("'\\''", "'\"'\"'", "''", "\\'")]
    for special in ('\\"', '\\"$`', "\\\"$`'!&;|<>()*?# "):
        escaped.append("".join(f"\\{letter}" if letter in special else letter for letter in secret))
    return list(dict.fromkeys([secret, *escaped]))


def _stands_alone(text: str, start: int, end: int) -> bool:
    before, after = text[max(0, start - 4) : start], text[end : end + 2]
    starts = re.search(r"(?:^|[^\w.]|(?<!\w)-[A-Za-z]{1,2}|\\n)\Z", before)
    return bool(starts) and not re.match(r"\w|\.\w", after)
