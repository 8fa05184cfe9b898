"""Takes the name of a program out of a request, whose command must then run it. See `programs.toml`."""

from collections.abc import Iterator

from ai_cli.translation.mapper.grammar.matcher import Matcher
from ai_cli.translation.mapper.render import commands


def without_program(matcher: Matcher, starts: list[int]) -> Iterator[tuple[str, str]]:
    """Each program that is named, with the request's other words. `starts` are the ends of its openings."""
    size = len(matcher.words)
    for at in reversed(starts):
        for end, _, slots in matcher.read("words:wording.program-first", at):
            if end < size and matcher.keys[end] != "," and isinstance(slots, dict):
                yield _program(matcher, str(slots["program"])), matcher.typed(end, size)
    for at in range(1, size):
        for end, _, slots in matcher.read("words:wording.program-last", at) if at >= size - 4 else ():
            if end == size and isinstance(slots, dict):
                yield _program(matcher, str(slots["program"])), matcher.typed(0, at)
    for at, key in enumerate(matcher.keys[:size]):
        program = _program(matcher, key)
        if program in matcher.library.keywords("words:named_programs.tool") and size > 1:
            yield from ((program, text) for text in _rest(matcher, at, starts))


def _program(matcher: Matcher, name: str) -> str:
    aliases = matcher.library.phrases("stand-ins", name.lower())
    tools = matcher.library.keywords("words:named_programs.tool")
    return next(
        (it for phrase, each in aliases for it in each if it in tools and not phrase[1:]), name.lower()
    )


def _rest(matcher: Matcher, at: int, starts: list[int]) -> Iterator[str]:
    """The request without this word: "delete the git tag v1", "list them in docker", "ls by size"."""
    size = len(matcher.words)
    if at in starts:
        yield matcher.movable(at + 1 + (matcher.keys[at + 1] == ","), size)
        for end, _, job in matcher.terms("terms:named_programs.job", at):
            if end == size:
                yield commands.describe(job.meaning, job.slots, matcher.env)
    # "Print the chmod commands that…" asks for a dry run.
    elif not (matcher.keys[at + 1] == "commands" or matcher.env.exists(matcher.words[at].text)):
        has_preposition = matcher.keys[at - 1] in ("in", "with", "using", "via")
        is_last = matcher.keys[at + 1] in (",", "\n")
        if not is_last or has_preposition:
            yield f"{matcher.movable(0, at - is_last)} {matcher.movable(at + 1, size)}".strip()
