"""A fault in how a program is called."""

import difflib
from collections.abc import Iterable
from typing import NamedTuple

from ai_cli.translation.generator.usage.entries import Entry


class Misfit(NamedTuple):
    fault: str  # ends the sentence "The command …"
    is_sure: bool = True


def suggestion(word: str, real: Iterable[str], entry: Entry) -> str:
    """Names the real word that this one is close to, for the end of a fault. A far one would mislead."""
    if meant := entry.get("instead", {}).get(word):
        return f" (use {meant})"
    by_name = {each.lstrip("-"): each for each in sorted(real) if len(each.lstrip("-")) > 1}
    name = word.lstrip("-")
    starts = sorted((each for each in by_name if name.startswith(f"{each}-")), key=len, reverse=True)
    close = difflib.get_close_matches(name, by_name, 1, 0.8) or starts
    return f" (the nearest is {by_name[close[0]]})" if close else ""
