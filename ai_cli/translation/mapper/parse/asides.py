"""Words that can be taken out: those that ask nothing, and asides that the command meets anyway."""

from collections.abc import Iterable, Iterator
from itertools import combinations

from ai_cli.translation.mapper.grammar.matcher import FILLER, Matcher
from ai_cli.translation.mapper.slots.names import RESERVED

_MOST_ASIDES = 3
_NEGATING = ("not", "no", "non", "never", "without", "except", "but", "or", "only", "nor", "unless", "if")
_DESCRIBES = (
    "named", "called", "ending", "starting", "beginning", "matching", "containing", "having", "with", "whose",
    "that", "which", "like",
)  # fmt: skip
_BEFORE_VALUE = (*_DESCRIBES, "for", "word", "text", "string", "not", "non")
_Aside = tuple[int, int, str]  # its first word, the word after its last, and what the command must match


def without_asides(matcher: Matcher) -> Iterator[tuple[list[str], str]]:
    """What some of the asides claim, and the request's other words. As few as can be are taken out."""
    asides = list(_asides(matcher))
    for count in range(1, len(asides) + 1) if len(asides) <= _MOST_ASIDES else ():
        for chosen in combinations(asides, count):
            if text := _without(matcher, ((start, end) for start, end, _ in chosen)):
                yield [claim for _, _, claim in chosen], text


def without_harmless(matcher: Matcher) -> Iterator[tuple[str, bool]]:
    """The request without the words of `harmless.toml`, and whether its command may then only show."""
    done: list[tuple[int, int]] = []
    for classes in (("adverb", "adjective"), ("adverb", "adjective", "in-query")):
        runs = [run for at in range(len(matcher.words)) for run in _harmless(matcher, at, classes)]
        if runs != done and (text := _without(matcher, done := runs)):
            yield text, "in-query" in classes


def _harmless(matcher: Matcher, at: int, classes: tuple[str, ...]) -> list[tuple[int, int]]:
    keys, library = matcher.keys, matcher.library
    for name in (name for name in classes if keys[at] in library.keywords(f"words:harmless.{name}")):
        is_value = keys[at - 1] in _BEFORE_VALUE or matcher.env.exists(matcher.words[at].text)
        lacks_noun = name != "adverb" and keys[at + 1] in RESERVED
        # The word after it may be the typo of one that it does narrow: "the current directoryt".
        lacks_noun |= name == "in-query" and keys[at + 1] not in library.vocabulary
        if not (is_value or lacks_noun or matcher.read("words:harmless.meant", at)):
            return [(at, at + 1)]
    return []


def _without(matcher: Matcher, runs: Iterable[tuple[int, int]]) -> str:
    edges = [0, *(edge for run in runs for edge in run), len(matcher.words)]
    kept = (matcher.typed(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b)
    return " ".join(kept).strip(" ,")


def _asides(matcher: Matcher) -> Iterator[_Aside]:
    at, tables = 0, matcher.library.asides
    while at < len(matcher.words):
        before = [key for key in matcher.keys[:at] if key not in FILLER]
        is_negated = before[-1:] and before[-1] in _NEGATING
        found = [] if is_negated else [match for table in tables for match in matcher.terms(table, at)]
        if not found:
            at += 1
            continue
        end, _, term = max(found, key=lambda match: match[0])
        while matcher.keys[end - 1] in FILLER:
            end -= 1
        is_bracketed = at > 0 and matcher.words[at - 1].text == "("
        # In "excluding folders ending with old", the last words belong to the aside.
        goes_on = matcher.keys[end - 1] in ("folders", "directories") and matcher.keys[end] in _DESCRIBES
        if not goes_on and (not is_bracketed or matcher.keys[end] in (",", "\n")):
            yield at - is_bracketed, min(end + is_bracketed, len(matcher.words)), term.meaning
        at = end + is_bracketed


def hold(claims: Iterable[str], command: str) -> bool:
    """Quoted text is the user's, and shows nothing. A format for stat or find is the pattern's."""
    import re

    outline = re.sub(r"((?:stat -c|-printf) '[^']*')|'[^']*'", lambda found: found[1] or "''", command)
    return all(re.search(claim, outline) for claim in claims)
