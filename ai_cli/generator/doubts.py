"""What speaks against a command that would run. The model is told once; after that, the user is."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from ai_cli.errors import UsageError
from ai_cli.generator import flags, programs
from ai_cli.generator.calls import Call, calls_in, variables_in
from ai_cli.generator.glance import effects_at_a_glance
from ai_cli.generator.instructions import EXAMPLES
from ai_cli.generator.prompt import Question
from ai_cli.records import Place
from ai_cli.shell.parser import parse
from ai_cli.shell.syntax import ParseError
from ai_cli.wording import relative

_NAME = re.compile(
    r"(?<![\w/.~:@*$\\-])(?:(?:~|\.\.?)?(?:/[\w.+-]+)+|[\w-]{2,}(?:/[\w.-]+)*\.[a-z]\w{0,3}(?:\.\w+)*)\b(?![*?/])"
)
_NOT_A_FILE = re.compile(r"(?i)(?:node|next|vue|react|nuxt)\.js|asp\.net")
_LOOKS = re.compile(
    r"(?i)(?:please )?(?:show|list|print|display|count|find|search|how many|what|which|calculate)s?\b"
)
_CHANGES = re.compile(
    r"(?i)\b(?:add|append|archiv|back|chang|chmod|chown|compress|conver|cop|creat|delet|extract|install|into|make"
    r"|mov|output|put|remov|renam|replac|rid|sav|set|stor|touch|updat|writ|zip)|\b(?:and|then|to)\b|[,;]"
)
_EXCEPTION = re.compile(r"(?i)\b(?:except|excluding|other than|apart from|but not)\b|\ball\b[^,]* but\b")
_SPARES = re.compile(
    r"(?i)!|\^|-not|-prune|exclu|ignore|hide|-ne\b|\s-\w*[vx]\b|\b(?:awk|sed|head|tail|cut|comm|case|if)\b|\|\|"
)


class Doubt(NamedTuple):
    fault: str  # ends the sentence "That reply …"; empty where the model could do no better
    warning: str


def doubts(command: str, question: Question, place: Place) -> list[Doubt]:
    try:
        found = [
            *_of_the_dialect(command, question, place),
            *(list(_dropped_names(command, question, place)) or _unmade_exception(command, question)),
            *_borrowed_names(command, question, place),
            *_unheeded_words(command, question),
            *_unasked_changes(command, question, place),
        ]
    except (ParseError, UsageError):
        return []  # the shell takes it, so it is offered, and the gate rates it as unknown
    return list(dict.fromkeys(found))


def _of_the_dialect(command: str, question: Question, place: Place) -> Iterator[Doubt]:
    if place.shell == "pwsh":
        from ai_cli.generator import powershell

        yield from map(_plain, powershell.faults(command, place))
        return
    tree = parse(command)
    calls = calls_in(tree)
    yield from _missing_programs(calls, question, place)
    yield from _unfit_flags(calls, place)
    yield from _unset_variables(variables_in(tree), command, question, place)


def _plain(fault: str) -> Doubt:
    return Doubt(fault, f"the command {fault}")


def _missing_programs(calls: list[Call], question: Question, place: Place) -> Iterator[Doubt]:
    for name in programs.missing(calls, place):
        is_wanted = re.search(rf"(?i)(?<![\w-]){re.escape(name)}(?![\w-])", question.request)
        fault = "" if is_wanted else f"uses {name}, which is not installed"
        yield Doubt(fault, f"{name} is not installed; {programs.how_to_install(name, place)}")


def _unfit_flags(calls: list[Call], place: Place) -> Iterator[Doubt]:
    for call in calls:
        yield from map(_plain, flags.misfits(call, place))


def _unset_variables(names: list[str], command: str, question: Question, place: Place) -> Iterator[Doubt]:
    """It would be read as nothing, and `rm -r $BUILD/` is then another command."""
    if re.search(r"(?:^|[\s;&|(])(?:source|eval|\.) ", command):
        return
    for name in names:
        is_given = name in place.env or name in question.typed or not name.isidentifier()
        is_set_here = re.search(rf"(?<![\w$])(?<!\$\{{){re.escape(name)}\b", command)
        if not (is_given or is_set_here or name in programs.bashs_variables()):
            yield _plain(f"uses the variable ${name}, which is not set")


def _dropped_names(command: str, question: Question, place: Place) -> Iterator[Doubt]:
    """A name that is left out is a wrong place, or an exception that is not made."""
    text = re.sub(r"""['"\\]""", "", command)
    for name in _NAME.findall(question.request):
        own = relative(os.path.normpath(name), place.cwd).removeprefix("~/")
        folder, last = os.path.split(own)
        # It may be given in two parts, as in `find logs -name a.log`, or within braces.
        is_in_parts = folder in text and (last in text if "-name" in text else re.search(r"\{\S*,", text))
        if not (name in text or own in text or is_in_parts or _NOT_A_FILE.fullmatch(name)):
            yield _plain(f"leaves out {name}, which the request names")


def _borrowed_names(command: str, question: Question, place: Place) -> Iterator[Doubt]:
    shown = {name for each in (*EXAMPLES, *question.examples) for name in _NAME.findall(each.request)}
    given = "\n".join([question.typed, question.piped, *(each.command for each in question.earlier)])
    for name in _NAME.findall(command):
        if name in shown and name not in given and not os.path.lexists(os.path.join(place.cwd, name)):
            yield _plain(f"names {name}, which comes from an example and not from the request")


def _unmade_exception(command: str, question: Question) -> Iterator[Doubt]:
    """A small model tends to act on the very files that were to be spared."""
    if _EXCEPTION.search(question.request) and not _SPARES.search(command):
        yield _plain("seems to make no exception, though the request does")


def _unheeded_words(command: str, question: Question) -> Iterator[Doubt]:
    """They may ask nothing of the command, so only the user is told."""
    for example in question.examples:
        if example.left_out and command.split() == example.command.split():
            yield Doubt("", f'the command does nothing about "{example.left_out}"')


def _unasked_changes(command: str, question: Question, place: Place) -> Iterator[Doubt]:
    if not question.thread and _LOOKS.match(question.request) and not _CHANGES.search(question.request):
        effects = effects_at_a_glance(command, place)
        if effects.targets or effects.reaches:
            yield _plain("changes files, though the request only asks to see something")
