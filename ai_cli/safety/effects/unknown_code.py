"""Looks for signs that unknown code reaches beyond files: in its words, and in a script's or a task's text.

All of this only adds to a call's concerns. Changes to the project's own files are left to undo.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

from ai_cli.core.files import start_of
from ai_cli.core.portable import IS_WINDOWS
from ai_cli.core.records import Risk
from ai_cli.safety.effects.descriptions import Spec, describe
from ai_cli.safety.effects.inner_commands import MAX_COMMANDS, note_commands, note_script
from ai_cli.safety.effects.interpreter import Interpreter
from ai_cli.safety.effects.ledger import Ledger
from ai_cli.safety.effects.roles import is_shell
from ai_cli.safety.effects.scope import Scope
from ai_cli.safety.effects.task_files import find_task_file
from ai_cli.safety.effects.values import NUMBER, is_known, shown
from ai_cli.safety.effects.verbs import find_verb
from ai_cli.shell.quoting import quote

if TYPE_CHECKING:
    from ai_cli.safety.effects.invocation import Invocation

_INSTALLED = r"^/|env/|node_modules/|vendor/"  # folders of other people's programs
_WINDOWS_PROGRAM = r"(?i)\.(?:exe|bat|cmd)$"


def note_program(shell: Interpreter, words: list[str], scope: Scope) -> None:
    """Looks for signs of harm in a call of a program that has no description."""
    name, *arguments = words
    runs_in_windows = not IS_WINDOWS and _is_windows_program(name, shell.ledger, scope)
    if runs_in_windows:
        shell.ledger.beyond("changes that a Windows program makes")
        shell.ledger.concern(Risk.HIGH, f"{name} runs in Windows, where what it changes can't be saved")
    tool = re.sub(f"{_WINDOWS_PROGRAM}|@.*", "", os.path.basename(name))  # `npx vercel@latest`
    if is_known(tool) and has_subcommands(describe(tool)):
        _try_words(shell, [tool, *arguments], scope)
    elif not runs_in_windows:
        _note_words(shell, shown(name), name, arguments, scope)
    if "/" in name:
        note_script(shell, name, arguments, scope)


def _is_windows_program(name: str, ledger: Ledger, scope: Scope) -> bool:
    """Whether this is a Windows executable.

    WSL starts these outside Linux, unwatched. A file that was built here may have such a name too.
    """
    if not re.search(_WINDOWS_PROGRAM, name):
        return False
    path = ledger.path(name, scope) if "/" in name else None
    entry = ledger.disk.peek(path) if path else None
    if entry is None or entry.kind != "file":
        return True
    if entry.origin is None:
        return False
    with suppress(OSError):
        return not start_of(entry.origin, 4).startswith((b"\x7fELF", b"#!"))
    return True


def note_call(call: "Invocation") -> None:
    """Looks for signs of harm in a described call that runs a script, a task or an unknown subcommand."""
    arguments, shell = call.arguments, call.shell
    is_own = "/" in call.written and not re.search(_INSTALLED, call.written)
    if is_own and not has_subcommands(describe(call.program)):  # `./reset` is not the terminal's
        _note_verb(call.ledger, call.written, call.written, arguments.words)
        note_script(shell, call.written, arguments.words, call.scope)
    for flag in arguments.flags:
        if flag.spec and flag.values and flag.spec["values"][0]["role"] in ("script", "task"):
            _note_code(call, flag.spec["values"][0]["role"], flag.values[0], arguments.words[flag.end :])
    named = [operand for operand in arguments.operands if operand.spec["role"] in ("script", "task")]
    for value, spec, position in named if named and named[0].spec["role"] == "task" else named[:1]:
        rest = arguments.words[position + 1 :]
        if spec["many"] and spec["role"] == "task":  # the others are tasks of their own
            rest = [word for word in arguments.words if word.startswith("-") or "=" in word]
        _note_code(call, spec["role"], value, rest)
    last = arguments.subcommands[-1] if arguments.subcommands else None
    if any(doubt.startswith("the unknown subcommand") for doubt in arguments.doubts) and call.operands:
        value, _, position = arguments.operands[0]
        _note_words(shell, f"{call.name} {shown(value)}", value, arguments.words[position + 1 :], call.scope)
    elif last and last.spec["names"] == ["*"] and last.spec.keys().isdisjoint(("beyond", "risk")):
        _note_code(call, "task", last.value, arguments.words[last.position + 1 :])
    elif not named and "tasks" in arguments.command:  # `npm test`, or a bare `make`
        for name in dict.fromkeys((last.value, last.spec["names"][0]) if last else [None]):
            _note_task_text(call, name, [])


def _note_code(call: "Invocation", role: str, name: str, arguments: list[str]) -> None:
    subject = call.name if call.name.endswith(f" {shown(name)}") else f"{call.name} {shown(name)}"
    if role == "task" and name.replace(NUMBER, "1").startswith("\0"):
        call.ledger.beyond("whatever the task does beyond files")
        call.ledger.concern(Risk.HIGH, f"{call.name} runs a task whose name is known only when it runs")
        return
    if role == "script" and is_shell(call):
        note_script(call.shell, name, arguments, call.scope)
    elif role == "script":
        call.ledger.note_started(name, call.scope)
    has_text = role == "task" and _note_task_text(call, name, arguments)
    program = os.path.basename(name)
    if not has_text and is_known(name) and has_subcommands(describe(program)):
        # `python manage.py flush`, or `pnpm prisma migrate reset`, which runs the package's program
        _try_words(call.shell, [program, *arguments], call.scope)
        arguments = []
    _note_words(call.shell, subject, name, arguments, call.scope)


def _note_words(shell: Interpreter, subject: str, name: str, arguments: list[str], scope: Scope) -> None:
    for index, word in enumerate(arguments[:MAX_COMMANDS]):  # it may be a wrapper, as `dotenv --` is
        text = re.sub("^(npm|pnpm|yarn|bun):", r"\1 run ", word)  # concurrently's short form
        inner = text.split() if " " in text else arguments[index:]
        description = describe(inner[0]) if inner and is_known(inner[0]) else None
        follows_dashes = index > 0 and arguments[index - 1] == "--"
        if description and inner[1:] and (follows_dashes or inner[1] in description["subcommands"]):
            _try_words(shell, inner, scope)
            if " " not in text:
                break
    _note_verb(shell.ledger, subject, name, arguments)


def _note_verb(ledger: Ledger, subject: str, name: str, arguments: Sequence[str]) -> None:
    if verb := find_verb(name, arguments):
        does = "destroy data or resources" if verb.destroys else "change a server or a database"
        ledger.beyond("whatever it changes in a database, on a server or in the cloud")
        ledger.concern(Risk.HIGH, f'{subject} may {does}, going by the word "{verb.word}"')


def has_subcommands(description: Spec | None) -> bool:
    """Whether the program takes subcommands.

    Such a tool isn't mistaken for a script of the same name, as `init` or `reset` may be.
    """
    if description is None:
        return False
    has_tasks = any(slot["role"] == "task" for slot in description.get("operands", ()))
    return bool(description["subcommands"]) or "by_verb" in description or has_tasks


def _note_task_text(call: "Invocation", name: str | None, arguments: list[str]) -> bool:
    """Judges the commands of this task, or of the default one. Returns whether it has any."""
    kind, folder = call.arguments.command.get("tasks"), call.ledger.path(".", call.scope)
    if not kind or not folder:
        return False
    given = call.arguments.value("-f")
    file = find_task_file(kind, call.disk, folder, call.ledger.path(given, call.scope) if given else None)
    if file is None:
        return False
    call.ledger.scripts.append(file.path)
    name = name or file.default
    passed_on = [shown(word) for word in arguments if word != "--"] if kind.endswith(".json") else []
    scope = call.scope.for_child()._replace(cwd=file.folder, opaque=True)
    for task, command in islice(file.steps(name), MAX_COMMANDS):
        text = f"{command} {' '.join(map(quote, passed_on))}" if task == name else command
        note_commands(call.shell, text, scope, f"in the task {task}, ")
    return name in file.commands


def _try_words(shell: Interpreter, words: list[str], scope: Scope) -> None:
    note_commands(shell, " ".join(quote(shown(word)) for word in words), scope)
