"""Whether a rule's regex could match a word of which only the start is known."""

import re

from ai_cli.safety.effects.values import NUMBER, is_known, known_start

_GROUP = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_LITERAL_START = r"(?:(?:[\w=@:/-]|\\[+|])(?![?*{]))*"


def may_match(regex: str, word: str) -> bool:
    """`of=…` doesn't match `^if=`, whatever the rest is. Where that can't be told, it may."""
    if is_known(plain := word.replace(NUMBER, "1")):
        return bool(re.search(regex, plain))
    anchored = re.fullmatch(r"(?:\(\?[is]+\))?\^(.*)", regex)
    if not anchored or "|" in re.sub(_GROUP, "", anchored[1]).replace("\\|", ""):
        return True
    pattern, start = anchored[1], known_start(word).lower()
    if pattern.startswith("[^/]*:"):  # how a remote path is told from a local one
        return ":" in start.partition("/")[0] or "/" not in start
    choice = re.match(r"\((?:\?:)?([^()?][^()]*)\)(?![?*{])", pattern)
    prefixes = [_literal_start(each) for each in (choice[1].split("|") if choice else [pattern])]
    return any(prefix.startswith(start) or start.startswith(prefix) for prefix in prefixes)


def _literal_start(pattern: str) -> str:
    found = re.match(_LITERAL_START, pattern)
    return found[0].replace("\\", "").lower() if found else ""
