"""Turns a plan into its command, step by step on the simulated disk, and verifies that by its effects."""

import os
import re

from ai_cli.core.records import Proposal
from ai_cli.shell.dialects import Dialect, dialect_of
from ai_cli.translation.mapper.meaning.plan import Clause, Parse
from ai_cli.translation.mapper.meaning.values import Declined, Glob, Path, Settled, only, paths_in, stages_of
from ai_cli.translation.mapper.render.fileset_rules import final_selection
from ai_cli.translation.mapper.render.steps import Step, render, then, unquoted
from ai_cli.translation.mapper.resolve import destinations

_AFTER_MKDIR = r"mkdir -p [^&;\n]*&&[^&;\n]*"
_SAMPLED = 2000  # folder entries


def propose(parse: Parse) -> Proposal:
    """Raises `Declined` where a step has no command, or the steps would go wrong together."""
    clauses = resolved(parse.clauses)
    steps = [_written(clause) for clause in clauses]
    commands = [step.command for step in steps]
    dialect = dialect_of(clauses[0].env.place.shell)
    if not clauses[0].env.has_samples:
        _verify(clauses, commands, dialect)
    if len(commands) > 1:
        commands = [_grouped(command, dialect) for command in commands]
    for at in range(len(commands) - 1, 0, -1):
        if commands[at - 1].startswith("mkdir -p "):  # the next clause needn't make that folder again
            commands[at] = commands[at].removeprefix(f"{commands[at - 1]} && ")
    explanation = ""
    for step in steps:
        explanation = then(explanation, step.explanation)
    notes = [*parse.notes, *(f'read "{path.said}" as {path}' for path in _settled(parse.clauses))]
    return Proposal(
        command=dialect.join(commands),
        source="pattern",
        category=clauses[-1].reading.pattern.category,
        explanation=explanation,
        only_shows=all(map(_only_shows, clauses)),
        steps=tuple(commands) if len(commands) > 1 else (),
        warnings=tuple(dict.fromkeys([*notes, *(text for step in steps for text in step.warnings)])),
    )


def _only_shows(clause: Clause) -> bool:
    patterns = [stage.pattern for stage in stages_of(clause.reading)]
    return clause.action == "query" and all(it.does.action == "query" and not it.is_users for it in patterns)


def _settled(clauses: list[Clause]) -> list[Settled]:
    stages = (stage for clause in clauses for stage in stages_of(clause.reading))
    return [path for stage in stages for path in only(Settled, *stage.slots.values())]


def resolved(clauses: list[Clause]) -> list[Clause]:
    """Each clause as it is to run, in the environment that those before it leave."""
    if len(clauses) == 1:
        return [destinations.with_destination(clauses[0])]
    from ai_cli.translation.mapper.resolve import disk, scope, states

    clauses = list(states.with_states(clauses))
    done: list[Clause] = []
    for clause in scope.with_one_meaning(clauses):
        if done:
            _check_entered(done)
        env = disk.after(done[-1]) if done else clause.env
        done.append(destinations.with_destination(clause._replace(env=env)))
    return done


def _check_entered(done: list[Clause]) -> None:
    """No step follows one that enters a missing folder, unless a program such as git may have made that."""
    (pattern, slots), env = done[-1]
    folder = slots.get(pattern.enters)
    is_known = not any(clause.action in ("opaque", "extract") for clause in done[:-1])
    if is_known and isinstance(folder, Path) and not env.is_folder(folder):
        raise Declined(
            f"There is no folder {folder} to go to. Give its path, or create it first.", "no-folder"
        )


def _verify(clauses: list[Clause], commands: list[str], dialect: Dialect) -> None:
    """Raises `Declined` for the gravest hazard in the effects of a command of several steps."""
    are_shipped = not any(clause.reading.pattern.is_users for clause in clauses)
    has_steps = len(commands) > 1 or any(mark in unquoted(commands[0]) for mark in ("&&", ";", "\n"))
    if not has_steps or (are_shipped and all(clause.action == "query" for clause in clauses)):
        return
    from ai_cli.safety import verify

    place = clauses[0].env.place
    if are_shipped:  # they do the same in bash, whose parser starts faster than PowerShell's
        place = place._replace(shell="bash")
        if dialect.family == "powershell":
            commands = [render(*clause).command for clause in clauses]
    steps = [
        verify.Step(command, _named(clause), only_shows=clause.action == "query")
        for clause, command in zip(clauses, commands, strict=True)
    ]
    # One step after a `mkdir` can't collide with another, so a sample of its files shows where it reaches.
    is_one_step = are_shipped and len(steps) == 1 and re.fullmatch(_AFTER_MKDIR, unquoted(commands[0]))
    for hazard in verify.hazards(steps, place, _SAMPLED if is_one_step else None):
        # A shipped pattern may overwrite a draft of its own.
        if not (are_shipped and len(steps) == 1 and hazard.code == "result-overwritten"):
            raise Declined(hazard.message, hazard.code)


def _named(clause: Clause) -> tuple[str, ...] | None:
    """Where a step may change files, if its pattern says. What it makes unnamed lies beside its source."""
    if clause.action in ("opaque", "query", "extract"):
        return None
    paths = paths_in(clause.reading.slots)
    named = [clause.env.absolute(path) for path in paths]
    if clause.action != "delete" or any(isinstance(path, Glob) for path in paths):
        named += [os.path.dirname(path) for path in named]
    if files := final_selection(*clause):
        named += map(clause.env.absolute, files.folders)
    return tuple(named) if clause.sources or files else None


def _written(clause: Clause) -> Step:
    """The step in the user's shell."""
    dialect = dialect_of(clause.env.place.shell)
    if dialect.family == "powershell":
        from ai_cli.translation.mapper.render import powershell

        return powershell.render(*clause)
    step = render(*clause)
    if not dialect.has_bash_builtins or "bsd" in (clause.env.dialect, clause.env.dialect_for(step.command)):
        from ai_cli.translation.mapper.render import portability

        portability.check(step.command, clause.env)
        if not clause.reading.pattern.is_users:
            return step._replace(command=portability.fitted(step.command, clause.env))
    return step


def _grouped(command: str, dialect: Dialect) -> str:
    """The step written so that an `&&` beside it holds for all of it."""
    if dialect.family == "powershell":
        from ai_cli.translation.mapper.render import powershell

        return powershell.as_link(command)
    is_list = any(operator in unquoted(command) for operator in (" || ", "; "))
    return f"{{ {command}; }}" if is_list else command
