"""Finds problems in a model's command. The model is told once; after that, the user is."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple

from ai_cli.core.errors import AiCliError, UsageError
from ai_cli.core.locations import PROGRAM
from ai_cli.core.paths import relative
from ai_cli.core.records import Act, Effects, Place
from ai_cli.safety.destruction import stray_change, stray_loss
from ai_cli.safety.effects.values import is_known
from ai_cli.safety.verify import Step, hazards
from ai_cli.shell.dialects import dialect_of
from ai_cli.shell.parser import parse
from ai_cli.shell.syntax import ParseError
from ai_cli.tables import statement
from ai_cli.tables.call import is_query
from ai_cli.translation.generator import flags, programs
from ai_cli.translation.generator.calls import Call, calls_in, variables_in
from ai_cli.translation.generator.effect_checks import EffectChecks
from ai_cli.translation.generator.prompt import Question
from ai_cli.translation.generator.quick_effects import quick_effects
from ai_cli.translation.generator.request_facts import EXCEPT, NAME, RequestFacts

_NOT_A_FILE = re.compile(r"(?i)(?:node|next|vue|react|nuxt)\.js|asp\.net")
_EXCEPTION = re.compile(rf"(?i)\b(?:{EXCEPT}|but not)\b|\b(?:all|everything)\b[^,]* but\b")
_SPARED_BY_DEFAULT = re.compile(
    r"(?i)\b(?:hidden|dot ?files|(?:sub)?(?:folders|directories)|(?:sym)?links)\b"
)
_ONLY_THE_TOP = re.compile(
    r"(?i)\bnon-?recursive|(?:\bnot|n't|\bno|\bwithout) (?:recurs|descend)"
    r"|(?:\b(?:not|excluding|ignor\w+|skip\w*)|n't|\bwithout(?= \w+ing )|, no) "
    r"(?:(?:search|look|go|includ|touch|enter)\w* )?(?:(?:\w+ )?(?:the |any )?(?:files|those|ones) )?"
    r"(?:in |into )?(?:the |its |any )?sub[ -]?(?:dir|folder)"
)
_FIND_LIMITS = {"-maxdepth", "-prune", "-path", "-ipath", "-regex", "-iregex", "-links"}
_SPARES = re.compile(
    r"(?i)-(?:[acm](?:time|min)|size|newer|empty)|!|\^|-not|-prune|exclu|ignore|hide|-ne\b"
    r"|\s-\w*[vx]\b|\b(?:awk|sed|head|tail|cut|comm|case|if)\b|\|\|"
    r"|\bquery\b.*\bwhere\b"
)


class Severity(IntEnum):
    """The weights by which replies are compared."""

    WARNING = 1
    FAILED_CHECK = 10  # only a person can approve the command
    BROKEN = 11  # as that, and since it can't work as written, it ranks below the offline choices
    REFUSAL = 1000  # the command is not offered


class Problem(NamedTuple):
    fault: str  # ends the sentence "That reply …"; empty where the model could do no better
    warning: str
    severity: Severity = Severity.WARNING


def problems(command: str, question: Question, place: Place) -> list[Problem]:
    found: list[Problem] = []
    # The shell takes what doesn't parse here, so it is offered, and the gate rates it as unknown.
    with suppress(ParseError, UsageError):
        found += _dialect_problems(command, question, place)
    with suppress(ParseError, UsageError):
        found += _effect_problems(command, question, place)
    return list(dict.fromkeys(found))


def _effect_problems(command: str, question: Question, place: Place) -> Iterator[Problem]:
    facts = RequestFacts(question.requests, place)
    checks = EffectChecks(command, facts, place)
    if checks.effects.changes_files:
        yield from (_failed(hazard.fault) for hazard in hazards([Step(command)], place))
    if question.failed:  # it stands for one command, which may be only a part of what was asked
        yield from map(_failed, checks.broken_exceptions())
        if stray := stray_loss(question.failed, command, place):
            problem = _failed(f"{stray.what}, which the failed command was not aimed at")
            yield problem._replace(severity=Severity.REFUSAL) if stray.is_retargeted else problem
        elif change := stray_change(question.failed, command, place):
            yield _failed(f"{change}, which the failed command was not aimed at")
        return
    if faults := list(checks.faults()):
        yield from map(_failed, faults)
        return
    yield from _unasked_descent(checks.effects, question)
    dropped = list(_dropped_names(command, question, facts, checks, place))
    yield from dropped or _missing_exception(command, question, facts, checks)
    yield from _names_from_examples(command, question, checks, place)


def _dialect_problems(command: str, question: Question, place: Place) -> Iterator[Problem]:
    if dialect_of(place.shell).family == "powershell":
        from ai_cli.translation.generator import powershell

        yield from map(_plain, powershell.faults(command, place))
        return
    tree = parse(command)
    calls = calls_in(tree)
    yield from _missing_programs(calls, question, place)
    yield from _unfit_flags(calls, place)
    yield from _refused_queries(calls)
    yield from _unset_variables(variables_in(tree), command, question, place)


def _plain(fault: str) -> Problem:
    return Problem(fault, f"the command {fault}")


def _failed(fault: str) -> Problem:
    return _plain(fault)._replace(severity=Severity.FAILED_CHECK)


def _broken(fault: str) -> Problem:
    return _plain(fault)._replace(severity=Severity.BROKEN)


def _missing_programs(calls: list[Call], question: Question, place: Place) -> Iterator[Problem]:
    for name in programs.missing(calls, place):
        is_wanted = re.search(rf"(?i)(?<![\w-]){re.escape(name)}(?![\w-])", question.request)
        fault = "" if is_wanted else f"uses {name}, which is not installed"
        yield Problem(fault, f"{name} is not installed; {programs.how_to_install(name, place)}")


def _unfit_flags(calls: list[Call], place: Place) -> Iterator[Problem]:
    for misfit in flags.misfits_in(calls, place):
        yield (_broken if misfit.is_sure else _plain)(misfit.fault)


def _refused_queries(calls: list[Call]) -> Iterator[Problem]:
    """The gate takes a statement that is refused to do nothing, which would pass for a harmless answer."""
    for call in calls:
        if call.program == PROGRAM and is_query(call.words) and (arguments := call.arguments):
            for operand in arguments.operands[1:]:
                try:
                    if is_known(operand.value):
                        statement.parse(operand.value)
                except AiCliError as error:
                    yield _broken(f"has SQL that is refused: {error}")


def _unset_variables(names: list[str], command: str, question: Question, place: Place) -> Iterator[Problem]:
    """Reports unset variables: they expand to nothing, which makes `rm -r $BUILD/` another command."""
    if re.search(r"(?:^|[\s;&|(])(?:source|eval|\.) ", command):
        return
    for name in names:
        is_given = name in place.env or name in question.typed or not name.isidentifier()
        is_set_here = re.search(rf"(?<![\w$])(?<!\$\{{){re.escape(name)}\b", command)
        if not (is_given or is_set_here or name in programs.bash_variables()):
            changes = quick_effects(command, place).targets
            yield (_failed if changes else _plain)(f"uses the variable ${name}, which is not set")


def _unasked_descent(effects: Effects, question: Question) -> Iterator[Problem]:
    if not _ONLY_THE_TOP.search(" ".join(question.requests)):
        return
    for call in effects.calls:
        program = os.path.basename(call.program)
        is_deep_find = program == "find" and _FIND_LIMITS.isdisjoint(call.words)
        is_deep_grep = program.endswith("grep") and "--recursive" in call.flags
        if is_deep_find or (is_deep_grep and "--exclude-dir" not in call.flags):
            yield _failed("goes into subfolders, which the request rules out (find takes -maxdepth 1)")


def _dropped_names(
    command: str, question: Question, facts: RequestFacts, checks: EffectChecks, place: Place
) -> Iterator[Problem]:
    """Reports files that the request names and the command leaves out.

    A name that is left out is a wrong place, or an exception that is not made.

    It may also be a file that the program finds by itself, as `npm install` does package.json.
    """
    named = {facts.resolved(name) for name in facts.named}
    in_code = {facts.resolved(name) for name in re.findall(r"[\w./-]+\.\w+", command) if facts.exists(name)}
    others = [path for path in (checks.paths | in_code) - named if not facts.mentions(path)]
    for name in dict.fromkeys(
        [*NAME.findall(question.request), *RequestFacts([question.request], place).files]
    ):
        path = facts.resolved(name)
        if _is_written_in(command, name, place) or checks.reaches(path) or _NOT_A_FILE.fullmatch(name):
            continue
        is_spared = name in facts.spared or name in facts.set_apart
        if is_spared:
            is_filtered = os.path.splitext(os.path.basename(name))[0] in command and _SPARES.search(command)
            if checks.has_checked_exceptions or checks.names_its_files or is_filtered:
                continue
        is_replaced = checks.is_destructive or os.path.isdir(path) or any(map(os.path.isfile, others))
        is_wrong = is_spared or (facts.exists(name) and is_replaced)
        yield (_failed if is_wrong else _plain)(f"leaves out {name}, which the request names")


def _is_written_in(command: str, name: str, place: Place) -> bool:
    text = re.sub(r"""['"\\]""", "", command)
    own = relative(os.path.normpath(name), place.cwd).removeprefix("~/")
    folder, last = os.path.split(own)
    # It may be given in two parts, as in `find logs -name a.log`, or within braces.
    is_in_parts = folder in text and (last in text if "-name" in text else re.search(r"\{\S*,", text))
    return name in text or own in text or bool(is_in_parts)


def _names_from_examples(
    command: str, question: Question, checks: EffectChecks, place: Place
) -> Iterator[Problem]:
    shown = {name for each in question.examples for name in NAME.findall(each.request)}
    given = "\n".join([question.typed, question.data, *(each.command for each in question.earlier)])
    for name in NAME.findall(command):
        if name in shown and name not in given and not os.path.lexists(os.path.join(place.cwd, name)):
            # A new file needs some name.
            is_made = any(
                target.path.endswith(name) and target.act is not Act.DELETE
                for target in checks.effects.targets
            )
            yield (_plain if is_made else _failed)(
                f"names {name}, which comes from an example and not from the request"
            )


def _missing_exception(
    command: str, question: Question, facts: RequestFacts, checks: EffectChecks
) -> Iterator[Problem]:
    """Reports an exception that the command seems not to make, where its effects can't tell."""
    if checks.has_checked_exceptions or not _EXCEPTION.search(question.request) or _SPARES.search(command):
        return
    takes_spared = any(facts.resolved(name) in checks.paths for name in facts.spared)
    if facts.spared and checks.names_its_files and not takes_spared:
        return
    takes_all = re.search(r"[*?]|\b(?:find|ls)\b|\s\.(?!\S)", command) or any(
        map(os.path.isdir, checks.paths)
    )
    is_wrong = takes_spared or (takes_all and not _SPARED_BY_DEFAULT.search(question.request))
    yield (_failed if is_wrong else _plain)("seems to make no exception, though the request does")
