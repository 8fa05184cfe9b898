"""From a request to a proposal, or to the reason why there is none."""

from itertools import islice

from ai_cli.core.records import NoAnswer, Proposal
from ai_cli.translation.intent import check_length
from ai_cli.translation.intent.words import Word, split
from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.meaning.environment import Environment, Forks
from ai_cli.translation.mapper.meaning.plan import Clause, Parse
from ai_cli.translation.mapper.meaning.values import Declined, Reading, stages_of
from ai_cli.translation.mapper.parse import doubts, readings
from ai_cli.translation.mapper.parse.misleading import check_sequence, objection
from ai_cli.translation.mapper.render.steps import Step, render, then, unquoted
from ai_cli.translation.mapper.resolve import clashes, destinations

MAX_WORDS = 80
_SUGGESTIONS = 3


def answer(request: str, library: Library, env: Environment) -> tuple[Proposal | NoAnswer, list[str]]:
    """Also gives the ids of the patterns that answered."""
    check_length(request)
    words = split(request)
    if not words or "\0" in request:
        return NoAnswer("There is no request to read."), []
    if len(words) > MAX_WORDS:
        return NoAnswer(f"Offline mode reads requests of up to {MAX_WORDS} words."), []
    if reason := objection(words, env):
        return NoAnswer(reason), []
    forks = Forks()
    try:
        found = readings.read(request, words, library, env._replace(forks=forks))
        if found.parses:
            proposal, patterns = _checked(found.parses[0], words, library, env)
            for question, (count, code) in list(forks.met.items()):
                options = {proposal.command: proposal}
                for number in range(1, count):
                    other = readings.read(
                        request, words, library, env._replace(forks=Forks({question: number}))
                    )
                    for parse in other.parses[:1]:
                        each = _checked(parse, words, library, env)[0]
                        options.setdefault(each.command, each)
                if len(options) > 1:
                    return NoAnswer(question, code=code, options=tuple(options.values())), []
            return proposal, patterns
    except Declined as declined:
        return NoAnswer(str(declined), _suggestions(words, library), code=declined.code), []
    from ai_cli.translation.mapper.search import reasons

    why = reasons.reason(request, words, found.stop, library, env)
    code = "missing-value" if found.question else why.code
    return NoAnswer(found.question or str(why), _suggestions(words, library), code=code), []


def _suggestions(words: list[Word], library: Library) -> tuple[str, ...]:
    from ai_cli.translation.mapper.search import neighbours

    near = (request for request, holds_anywhere in neighbours.nearest(words, library) if holds_anywhere)
    return tuple(islice(near, _SUGGESTIONS))


def _checked(
    parse: Parse, words: list[Word], library: Library, env: Environment
) -> tuple[Proposal, list[str]]:
    clauses, keys = parse.clauses, [word.key for word in words]
    doubts.check(clauses, keys)
    clauses = list(map(destinations.resolve, clauses))
    clauses = [clause if clause.env.is_changed else clashes.settle(clause) for clause in clauses]
    if len(clauses) > 1:
        from ai_cli.translation.mapper.parse import sequences
        from ai_cli.translation.mapper.resolve import states

        sequences.check(clauses, keys)
        states.check(clauses)
    proposal = _with_kept_variables(_propose(clauses, list(parse.notes)), words, env)
    patterns = [stage.pattern.id for clause in clauses for stage in stages_of(clause.reading)]
    check_sequence(patterns)
    return proposal, patterns


def _with_kept_variables(proposal: Proposal, words: list[Word], env: Environment) -> Proposal:
    if all("$" not in word.text for word in words):
        return proposal
    from ai_cli.translation.mapper.parse import notation

    kept = notation.kept_variables(words, proposal.command, env)
    notes = (f"{name} stays text, and is not replaced by its value" for name in kept)
    return proposal._replace(warnings=(*proposal.warnings, *notes))


def _as_link(command: str) -> str:
    would_escape_chain = any(operator in unquoted(command) for operator in (" || ", "; "))
    return f"{{ {command}; }}" if would_escape_chain else command


def _render_for_these_tools(reading: Reading, env: Environment) -> Step:
    step = render(reading, env)
    if env.place.shell == "zsh" or env.dialect == "bsd":
        from ai_cli.translation.mapper.render.portability import check

        check(step.command, env)
    return step


def _propose(clauses: list[Clause], notes: list[str]) -> Proposal:
    if clauses[0].env.place.shell == "pwsh":
        from ai_cli.translation.mapper.render import powershell

        write, as_link = powershell.render, powershell.as_link
    else:
        write, as_link = _render_for_these_tools, _as_link
    steps = [write(clause.reading, clause.env) for clause in clauses]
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
        category=clauses[-1].reading.pattern.category,
        explanation=explanation,
        steps=tuple(commands) if len(commands) > 1 else (),
        warnings=tuple(dict.fromkeys([*notes, *(warning for step in steps for warning in step.warnings)])),
    )
