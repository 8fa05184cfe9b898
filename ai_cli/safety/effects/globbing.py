"""Shell patterns and braces. In a pattern, a backslash makes the next character plain."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import TypeVar

from ai_cli.shell.syntax import Text

_Atom = TypeVar("_Atom")
_MAX_BRACE_WORDS = 10_000
_MAX_BRACE_WORK = 500_000
_CLASSES = {
    "alpha": r"[^\W\d_]",
    "alnum": r"[^\W_]",
    "digit": "[0-9]",
    "xdigit": "[0-9a-fA-F]",
    "lower": "[a-zß-öø-ÿ]",
    "upper": "[A-ZÀ-ÖØ-Þ]",
    "space": r"\s",
    "blank": r"[ \t]",
    "punct": r"[^\w\s]|_",
    "cntrl": r"[\x00-\x1f\x7f]",
    "print": r"[^\x00-\x1f\x7f]",
    "graph": r"[^\x00-\x20\x7f]",
    "ascii": r"[\x00-\x7f]",
    "word": r"\w",
}
_TOKEN = r"(?s)\\.|\[[!^]?+\]?+(?:\[:\w+:\]|\\.|[^]]){0,256}+\]|."


def escape(text: str) -> str:
    return re.sub(r"[\\*?\[\]!^-]", r"\\\g<0>", text)


def pattern_of(pieces: Sequence[Text]) -> str:
    return "".join(escape(piece.value) if piece.quoted else piece.value for piece in pieces)


def unescape(pattern: str) -> str:
    return re.sub(r"(?s)\\(.)", r"\1", pattern) if "\\" in pattern else pattern


def is_pattern(pattern: str) -> bool:
    if not ("*" in pattern or "?" in pattern or "[" in pattern):
        return False
    return any(token in "*?" or (token[0] == "[" and token != "[") for token in re.findall(_TOKEN, pattern))


def matches(pattern: str, text: str, ignore_case: bool = False) -> bool:
    if pattern.endswith("*") and re.fullmatch(r"[\w.-]*\*", pattern) and not ignore_case:
        return text.startswith(pattern[:-1])
    return compiled(pattern, ignore_case).fullmatch(text) is not None


def matching(pattern: str, texts: list[str], ignore_case: bool = False) -> list[str]:
    if re.fullmatch(r"\*[\w.-]*", pattern) and not ignore_case:
        ending = pattern[1:]
        return [text for text in texts if text.endswith(ending)]
    return list(filter(compiled(pattern, ignore_case).fullmatch, texts))


@lru_cache(maxsize=256)
def compiled(pattern: str, ignore_case: bool = False) -> re.Pattern[str]:
    runs = [""]
    for token in re.findall(_TOKEN, pattern):
        if token == "*":
            runs.append("")
        else:
            runs[-1] += "." if token == "?" else _bracket(token) if len(token) > 2 else re.escape(token[-1])
    # Atomic groups keep a pattern with many stars from taking exponential time.
    middle = "".join(f"(?>.*?{run})" for run in runs[1:-1])
    last = ".*" + runs[-1] if len(runs) > 1 else ""
    return re.compile(runs[0] + middle + last, re.DOTALL | (re.IGNORECASE if ignore_case else 0))


def _bracket(token: str) -> str:
    negated = token[1] in "!^"
    choices = []
    members = re.findall(r"(?s)\[:(\w+):\]|\\?(.)(?:-\\?(.))?", token[1 + negated : -1])
    for name, first, last in members:
        if name:
            choices.append(_CLASSES.get(name, "(?!)"))
        elif first <= (last or first):
            choices.append(f"[{re.escape(first)}-{re.escape(last or first)}]")
    either = "|".join(choices) or "(?!)"
    return f"(?!{either})." if negated else f"(?>{either})"


def expand_braces(atoms: Sequence[str | _Atom]) -> list[list[str | _Atom]] | None:
    """The words that these unquoted characters and other atoms stand for, or `None` for too many."""
    done: list[list[str | _Atom]] = []
    pending = [list(atoms)]
    work = 0
    while pending:
        word = pending.pop()
        group = _first_group(word)
        if group is None:
            done.append(word)
            continue
        start, end, choices = group
        work += len(word) * len(choices)
        if work > _MAX_BRACE_WORK or len(done) + len(pending) + len(choices) > _MAX_BRACE_WORDS:
            return None
        pending += [[*word[:start], *choice, *word[end + 1 :]] for choice in reversed(choices)]
    return done


def _first_group(word: list[str | _Atom]) -> tuple[int, int, Sequence[Sequence[str | _Atom]]] | None:
    groups = []
    opened: list[list[int]] = []  # for each open brace, where it and its commas stand
    for index, atom in enumerate(word):
        if atom == "{":
            opened.append([index])
        elif atom == "," and opened:
            opened[-1].append(index)
        elif atom == "}" and opened:
            groups.append([*opened.pop(), index])
    for marks in sorted(groups):
        start, end = marks[0], marks[-1]
        if len(marks) > 2:
            return start, end, [word[left + 1 : right] for left, right in pairwise(marks)]
        inside = word[start + 1 : min(end, start + 64)]
        if items := _sequence("".join(atom if isinstance(atom, str) else "?" for atom in inside)):
            return start, end, items
    return None


def _sequence(text: str) -> list[str]:
    found = re.fullmatch(
        r"(?a)(?:([-+]?\d+)\.\.([-+]?\d+)|([a-zA-Z])\.\.([a-zA-Z]))(?:\.\.[-+]?(\d+))?", text
    )
    if not found:
        return []
    first, last = (int(found[1]), int(found[2])) if found[1] else (ord(found[3]), ord(found[4]))
    direction = 1 if first <= last else -1
    numbers = range(first, last + direction, direction * (int(found[5] or 1) or 1))[: _MAX_BRACE_WORDS + 1]
    if not found[1]:
        return [chr(number) for number in numbers]
    padded = any(re.match(r"-?0\d", end) for end in (found[1], found[2]))
    width = max(len(found[1]), len(found[2])) if padded else 0
    return [f"{number:0{width}}" for number in numbers]
