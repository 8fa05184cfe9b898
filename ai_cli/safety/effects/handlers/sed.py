"""sed, whose script can write files and run commands."""

import sys

from ai_cli.core.records import Act, Risk, Step, Target
from ai_cli.safety.effects import roles
from ai_cli.safety.effects.handlers.sed_script import Command, UnclearError, parse, run
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.regexes import MAX_LINE, Syntax
from ai_cli.safety.effects.values import NUMBER, Stream, is_known
from ai_cli.shell.tools import is_added

_ROLES = {"r": "read", "R": "read", "w": "write", "W": "write", "e": "shell"}
_PRINTING = "pP=laicrRFe"
_FOLLOWED = {"-e", "--expression", "-n", "--quiet", "--silent", "-E", "-r", "--regexp-extended"}
_MAX_TEXT = 2**16
_ORDINARY_LINES = ["Some words.", "42", "# a note", "NAME=value", "text"]


def sed(call: Invocation) -> None:
    arguments = call.arguments
    operands, suffix = list(call.operands), arguments.value("-i") or ""
    if arguments.has("-i") and not suffix and operands and _is_bsds(call, operands[0]):
        suffix = operands.pop(0)  # BSD's -i always takes a word
    scripts = arguments.values("-e")
    if not arguments.has("-e", "-f") and operands:
        scripts = [operands.pop(0)]
    script = "\n".join(scripts)
    commands = _read_script(call, script.replace(NUMBER, "1"))
    commands = None if arguments.has("-f") or NUMBER in script else commands
    syntax: Syntax = "extended" if arguments.has("-E") else "basic"
    if commands and not operands and arguments.spellings <= _FOLLOWED and not script.startswith("#n"):
        call.output = _filtered(call, commands, syntax)
    call.ledger.vague += arguments.has("-i") and not operands
    for word in operands:
        if arguments.has("-i"):
            if (
                not suffix
                and commands is not None
                and empties(call, word, commands, syntax, arguments.has("-n"))
            ):
                call.ledger.note_emptied(word, call.scope, follow=arguments.has("--follow-symlinks"))
            _edit(call, word, suffix)
        else:
            roles.apply(call, "read", [word])


def _is_bsds(call: Invocation, after_i: str) -> bool:
    is_on_bsd = sys.platform != "linux" and call.program == "sed"
    return is_on_bsd and (
        call.written == "/usr/bin/sed" or not after_i or not is_added(call.scope.env, "sed")
    )


def _read_script(call: Invocation, script: str) -> list[Command] | None:
    """Notes each file that the script reads or writes, and each command that it runs."""
    try:
        if not is_known(script):
            raise UnclearError
        commands = parse(script)
    except UnclearError:
        call.unclear("has a script that can't be read beforehand")
        return None
    for command in commands:
        if command.letter == "e" or "e" in command.flags:
            call.ledger.unknown_code("sed's e command", "sed runs text as a command")
        if role := _ROLES.get(command.letter):
            roles.apply(call, role, [command.text])
    return commands


def _edit(call: Invocation, word: str, suffix: str) -> None:
    """Notes an in-place edit.

    sed writes a new file in the old one's place, so a link is replaced and not followed.
    """
    path = call.locate(word, Act.WRITE, follow=call.arguments.has("--follow-symlinks"))
    if path is None:
        return
    happens = call.disk.kind(call.disk.resolve(path)) == "file"
    if set(suffix) & set("*/\0"):
        call.ledger.cannot_foresee("sed makes up the names of its backups")
    elif suffix:
        call.ledger.change(Step(Target(path + suffix, Act.WRITE, source=path)), call.scope, happens)
    if call.disk.kind(path) != "folder":
        call.ledger.change(Step(Target(path, Act.WRITE)), call.scope, happens)
    call.ledger.concern(Risk.MEDIUM, "sed edits files in place")


def empties(call: Invocation, word: str, commands: list[Command], syntax: Syntax, quiet: bool) -> bool:
    """Whether nothing but blanks is left of a file. One that can't be read is taken to be ordinary text."""
    if quiet and not any(command.letter in _PRINTING or "p" in command.flags for command in commands):
        return True
    path = call.ledger.path(word, call.scope)
    text = call.ledger.content(path, _MAX_TEXT) if path else None
    if text is None and (quiet or any(map(_depends_on_text, commands))):
        return False
    lines = _ORDINARY_LINES if text is None else text.removesuffix("\n").split("\n")
    try:
        return any(map(str.strip, lines)) and not any(map(str.strip, run(commands, lines, syntax, quiet)))
    except UnclearError:
        return False


def _depends_on_text(command: Command) -> bool:
    return command.negated or any(each[0] != "/" and each not in ("1", "$") for each in command.addresses)


def _filtered(call: Invocation, commands: list[Command], syntax: Syntax) -> Stream:
    """Predicts sed's output, so that names made with it can be checked for collisions."""
    stdin = call.shell.stdin

    def text() -> str | None:
        given = stdin.value()
        if not is_known(given) or len(given) > MAX_LINE or not given.endswith("\n"):
            return None
        try:
            lines = list(run(commands, given[:-1].split("\n"), syntax, call.arguments.has("-n")))
        except UnclearError:
            return None
        call.ledger.guessed = True
        return "".join(line + "\n" for line in lines)

    return Stream(call.marks, text)
