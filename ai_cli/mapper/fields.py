"""The slot type for facts about a file that are to be printed, as in "its size, owner and path"."""

from collections.abc import Iterator

from ai_cli.mapper.matcher import Match, Matcher

_COST = 2  # a pattern that is made for one fact goes first
_PATH = "%n"


def fields(matcher: Matcher, at: int) -> Iterator[Match]:
    """As stat's directives. The path comes last, unless it was given a place."""
    for end, cost, terms in matcher.read("bare-fields", at):
        directives = tuple(dict.fromkeys(term.meaning for term in terms))
        if directives != (_PATH,):
            yield end, cost + _COST, directives if _PATH in directives else (*directives, _PATH)
