"""From a request to a proposal, or to the reason why there is none."""

from itertools import islice

from ai_cli.intent import check_length
from ai_cli.intent.words import Word, split
from ai_cli.mapper import doubts
from ai_cli.mapper.clauses import Clause
from ai_cli.mapper.library import Library
from ai_cli.mapper.misleading import check_sequence, objection
from ai_cli.mapper.rendering import Step, render, then, unquoted
from ai_cli.mapper.search import Found, Search
from ai_cli.mapper.surroundings import Surroundings
from ai_cli.mapper.values import Declined, Reading, stages_of
from ai_cli.records import NoAnswer, Proposal

MAX_WORDS = 80
_SUGGESTIONS = 3


def answer(request: str, library: Library, around: Surroundings) -> tuple[Proposal | NoAnswer, list[str]]:
    """Also gives the ids of the patterns that answered."""
    check_length(request)
    words = split(request)
    if not words or "\0" in request:
        return NoAnswer("There is no request to read."), []
    if len(words) > MAX_WORDS:
        return NoAnswer(f"Offline mode reads requests of up to {MAX_WORDS} words."), []
    if reason := objection(words, around):
        return NoAnswer(reason), []
    search = Search(library, around)
    try:
        if found := search.read(request, words) or _read_again(request, words, search, library, around):
            clauses, notes = _without_notation(request, words, found, library, around)
            doubts.check(clauses, [word.key for word in words], library)
            proposal = _with_kept_variables(_propose(clauses, notes), words, around)
            patterns = [stage.pattern["id"] for clause in clauses for stage in stages_of(clause.reading)]
            check_sequence(patterns)
            return proposal, patterns
    except Declined as declined:
        reason = str(declined)
    from ai_cli.mapper import declining, neighbours

    reason = reason or search.question or declining.reason(request, words, search.stop, library, around)
    near = (request for request, holds_anywhere in neighbours.nearest(words, library) if holds_anywhere)
    return NoAnswer(reason, tuple(islice(near, _SUGGESTIONS))), []


def _with_kept_variables(proposal: Proposal, words: list[Word], around: Surroundings) -> Proposal:
    if all("$" not in word.text for word in words):
        return proposal
    from ai_cli.mapper import notation

    kept = notation.kept_variables(words, proposal.command, around)
    notes = (f"{name} stays text, and is not replaced by its value" for name in kept)
    return proposal._replace(warnings=(*proposal.warnings, *notes))


def _without_notation(
    request: str, words: list[Word], found: Found, library: Library, around: Surroundings
) -> Found:
    if all(not word.quoted or set(word.text).isdisjoint("\\^$*+|[") for word in words):
        return found
    from ai_cli.mapper import notation

    command = " && ".join(render(*clause).command for clause in found[0])
    if not (sentences := notation.restatements(request, words, command)):
        return found
    for sentence in sentences:
        if sentence != request and (again := Search(library, around).read(sentence, split(sentence))):
            return again[0], [f'read as "{sentence}"', *again[1]]
    raise Declined(notation.DOUBT)


def _read_again(
    request: str, words: list[Word], search: Search, library: Library, around: Surroundings
) -> Found | None:
    from ai_cli.mapper import second_reading

    for sentence in () if search.question else second_reading.sentences(request, words):
        if found := Search(library, around).read(sentence, split(sentence)):
            return found[0], [f'read as "{sentence}"', *found[1]]
    return None


def _as_link(command: str) -> str:
    would_escape_chain = any(operator in unquoted(command) for operator in (" || ", "; "))
    return f"{{ {command}; }}" if would_escape_chain else command


def _render_for_these_tools(reading: Reading, around: Surroundings) -> Step:
    step = render(reading, around)
    if around.place.shell == "zsh" or around.dialect == "bsd":
        from ai_cli.mapper.fitting import check

        check(step.command, around)
    return step


def _propose(clauses: list[Clause], notes: list[str]) -> Proposal:
    if clauses[0].around.place.shell == "pwsh":
        from ai_cli.mapper import powershell

        write, as_link = powershell.render, powershell.as_link
    else:
        write, as_link = _render_for_these_tools, _as_link
    steps = [write(clause.reading, clause.around) for clause in clauses]
    commands = [as_link(step.command) if len(steps) > 1 else step.command for step in steps]
    for at in range(len(commands) - 1, 0, -1):
        if commands[at - 1].startswith("mkdir -p "):  # the next clause needn't make that folder again
            commands[at] = commands[at].removeprefix(f"{commands[at - 1]} && ")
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
