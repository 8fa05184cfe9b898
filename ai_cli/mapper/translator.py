"""From a request to a proposal, or to the reason why there is none."""

from collections.abc import Iterator

from ai_cli.intent import check_length
from ai_cli.intent.words import Word, split
from ai_cli.mapper.clauses import Clause, ClauseReader
from ai_cli.mapper.library import Library
from ai_cli.mapper.rendering import render, then
from ai_cli.mapper.surroundings import Surroundings
from ai_cli.mapper.values import Declined
from ai_cli.records import NoAnswer, Proposal

MAX_WORDS = 80


def answer(request: str, library: Library, around: Surroundings) -> tuple[Proposal | NoAnswer, list[str]]:
    """Also gives the ids of the patterns that answered."""
    check_length(request)
    words = split(request)
    if not words or "\0" in request:
        return NoAnswer("There is no request to read."), []
    if len(words) > MAX_WORDS:
        return NoAnswer(f"Offline mode reads requests of up to {MAX_WORDS} words."), []
    furthest = 0
    try:
        for attempt, notes in _attempts(words, library, around):
            reader = ClauseReader(request, attempt, library)
            if clauses := reader.read(around):
                return _propose(clauses, notes), [clause.reading.pattern["id"] for clause in clauses]
            furthest = max(furthest, reader.furthest)
    except Declined as declined:
        reason: str | None = str(declined)
    else:
        reason = None
    from ai_cli.mapper import declining

    reason = reason or declining.reason(request, words, furthest, library, around)
    return NoAnswer(reason, declining.suggestions(words, library, around)), []


def _attempts(
    words: list[Word], library: Library, around: Surroundings
) -> Iterator[tuple[list[Word], list[str]]]:
    """The words as typed; then with plain verbs; then with typos mended, each of which is told."""
    yield words, []
    from ai_cli.mapper import spelling

    plain = spelling.with_plain_verbs(words, library["vocabulary"])
    if plain != words:
        yield plain, []
    for mended, notes in spelling.without_typos(plain, library["vocabulary"], around):
        yield mended, notes


def _propose(clauses: list[Clause], notes: list[str]) -> Proposal:
    steps = [render(clause.reading, clause.around) for clause in clauses]
    commands = [step.command for step in steps]
    if len(commands) > 1:
        commands = [f"{{ {text}; }}" if " || " in text or "; " in text else text for text in commands]
    explanation = ""
    for step in steps:
        explanation = then(explanation, step.explanation)
    return Proposal(
        command=" && ".join(commands),
        source="pattern",
        category=clauses[-1].reading.pattern["category"],
        explanation=explanation,
        steps=tuple(commands) if len(commands) > 1 else (),
        warnings=tuple(dict.fromkeys([*notes, *(warning for step in steps for warning in step.warnings)])),
    )
