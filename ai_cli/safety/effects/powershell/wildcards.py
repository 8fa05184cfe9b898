"""PowerShell's wildcards: `*`, `?` and `[a-c]`, with a backtick to make the next character plain."""

import re

from ai_cli.safety.effects import globbing

_TOKEN = r"(?s)`.|\[[^]]+\]|."


def is_pattern(text: str) -> bool:
    return any(token in "*?" or token[0] == "[" for token in re.findall(r"(?s)\0.|`.|.", text))


def unescape(pattern: str) -> str:
    return re.sub(r"`([`*?\[\]])", r"\1", pattern)


def matches(pattern: str, text: str, ignore_case: bool = True) -> bool:
    return globbing.compiled(_as_glob(pattern), ignore_case).fullmatch(text) is not None


def passes_filter(pattern: str, name: str) -> bool:
    """Whether a name passes `-Filter`. `-Filter` has DOS's rules: no brackets, and `*.*` is everything."""
    plain = re.sub(r"[`\[\]]", r"`\g<0>", pattern)
    return matches(plain, name) or (plain.endswith(".*") and matches(plain[:-2], name))


def _as_glob(pattern: str) -> str:
    if re.fullmatch(r"[\w*?. -]*", pattern):
        return pattern
    return "".join(map(_token_as_glob, re.findall(_TOKEN, pattern)))


def _token_as_glob(token: str) -> str:
    if len(token) > 2:  # `!` and `^` negate nothing
        return "[" + re.sub(r"[\\!^\[]", r"\\\g<0>", token[1:-1]) + "]"
    return token if token in "*?" else globbing.escape(token[-1])
