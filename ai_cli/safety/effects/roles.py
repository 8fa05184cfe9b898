"""What it means for a word to have a role in a description."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from ai_cli.core.records import Act, Place, Risk, Step, Target
from ai_cli.safety.effects.disk import Disk
from ai_cli.safety.effects.expansion import set_variable
from ai_cli.safety.effects.ledger import Ledger
from ai_cli.safety.effects.scope import Ends, Scope
from ai_cli.safety.effects.values import DOWNLOADED, KEYBOARD, LOCAL_DATA, UNKNOWN, is_known, shown

if TYPE_CHECKING:
    from ai_cli.safety.effects.invocation import Invocation

_ACTS = {"write": Act.WRITE, "edit": Act.WRITE, "append": Act.APPEND, "create": Act.CREATE}
_ACTS |= {"delete": Act.DELETE, "attributes": Act.ATTRIBUTES, "device": Act.WRITE}
CHANGING = {*_ACTS, "into", "purge"}
TEXTS = ("shell", "remote")
ELSEWHERE = Place("/home/remote", {"HOME": "/home/remote"})  # a login on a machine that we can't see

_STANDARD_INPUT = ("-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0")
_HANG_UPS = ("", "Q", "QUIT")  # piped in only so that a client doesn't wait
# To dash, `[[ a > b ]]` writes b, `((a))` runs a, `&> a b` runs b, and `$'\'` is a whole string.
_ONLY_BASH = r"\[\[\s[^]]{0,500}[>|&]|(?<!\$)\(\(|&>>?\s*+[^\s;|&)]{1,500}+[ \t]++[^\s;|&)]|\$'[^']*\\'"


def apply(call: "Invocation", role: str, words: list[str]) -> None:
    """The first word has the role; the others are its arguments, where the role takes any."""
    if role == "create" and _is_there(call, words[0]):
        return
    if role in _ACTS:
        if words[0] != "-" or role in ("delete", "attributes"):
            _cover_link(call, role, words[0])
            done = call.ledger.write(words[0], call.scope, _ACTS[role], call.tree, edits=role == "edit")
            call.note(done or None)  # a program may pass over a path that it can't change, and still succeed
    elif role in _ROLES:
        _ROLES[role](call, words)


def _is_there(call: "Invocation", word: str) -> bool:
    path = call.ledger.path(word, call.scope)
    return bool(path and not call.ledger.unforeseen and call.disk.kind(path) == "file")


def _cover_link(call: "Invocation", role: str, word: str) -> None:
    """Notes a symlink itself as a target, since some programs replace it and don't write through it."""
    path = call.ledger.path(word, call.scope, follow=False)
    entry = call.disk.peek(path) if path and not path.startswith("/dev/") else None
    if role in ("write", "edit") and path and entry and entry.link:
        call.ledger.change(Step(Target(path, Act.WRITE)), call.scope, happens=False)


def apply_to_input(call: "Invocation", role: str) -> None:
    stdin = call.shell.stdin
    if role == "send":
        if stdin is not KEYBOARD and stdin.value().strip() not in _HANG_UPS:
            _note_sent(call, "what is piped into it")
        return
    text = stdin.value()
    if role == "shell" and stdin is KEYBOARD:
        call.ledger.unknown_code(call.name, f"{call.name} runs whatever is typed into it")
        return
    with call.shell.reading(KEYBOARD):
        apply(call, role, [text])


def _read(call: "Invocation", words: list[str]) -> None:
    if words[0] != "-":
        call.ledger.read(words[0], call.scope)
        call.marks += LOCAL_DATA


def _mention(call: "Invocation", words: list[str]) -> None:
    """Notes a path that is listed or measured.

    A subcommand such as `git add` may well be given a path that is gone.
    """
    call.ledger.note_use("mention", words[0], call.scope, if_there=bool(call.arguments.subcommands))


def _plain(call: "Invocation", words: list[str]) -> None:
    """Notes a word with no role as a use, if it happens to be a file."""
    call.ledger.note_use("mention", words[0], call.scope, if_there=True)


def _into(call: "Invocation", words: list[str], act: Act = Act.WRITE) -> None:
    if words[0] in ("-", "/dev/null"):
        return
    call.ledger.cannot_foresee(f"{call.name} changes files in {words[0]} that can't be listed beforehand")
    if path := call.locate(words[0], act, follow=True):
        call.ledger.reaches.append(Target(path, act, tree=act is Act.DELETE))


def _purge(call: "Invocation", words: list[str]) -> None:
    call.ledger.concern(Risk.HIGH, f"{call.name} may delete anything in {words[0]}")
    _into(call, words, Act.DELETE)


def _send(call: "Invocation", words: list[str]) -> None:
    _read(call, words)
    _note_sent(call, "its input" if words[0] in _STANDARD_INPUT else words[0])


def _note_sent(call: "Invocation", what: str) -> None:
    call.ledger.beyond("data sent over the network")
    call.ledger.concern(Risk.HIGH, f"{call.name} sends {what} to another machine")


def _chdir(call: "Invocation", words: list[str]) -> None:
    call.scope = call.scope._replace(cwd=call.ledger.path(words[0] or ".", call.scope) or UNKNOWN)


def _assignment(call: "Invocation", words: list[str]) -> None:
    name, _, value = words[0].partition("=")
    call.scope = set_variable(call.ledger, call.scope, name, value, export=True)


def run_command(call: "Invocation", words: list[str]) -> Ends:
    from ai_cli.safety.effects.dispatch import run_program

    call.wrapped = True
    with call.shell.catching("exit", "return", "break", "continue"):
        return run_program(call.shell, words, call.scope)


def run_text(call: "Invocation", text: str, scope: Scope) -> Ends:
    """Follows shell text. A part of it that is unknown may be any code; the rest is still judged."""
    if not is_known(text):
        call.ledger.vague += 1
        call.ledger.unknown_call()
        if shown(text).strip() == "…":
            what = "downloaded code" if DOWNLOADED in text else "commands that can't be read beforehand"
            call.marks += LOCAL_DATA
            call.ledger.cannot_foresee(f"the code given to {call.name} may change any file")
            call.ledger.concern(Risk.HIGH, f"{call.name} runs {what}")
            return Ends.of(scope._replace(opaque=True))
        _note_unknown_code(call, text)
        text = shown(text)
        text = text.replace("…", "${_}")
    if "sh" in scope.options and re.search(_ONLY_BASH, text):
        call.ledger.unknown_code(
            "a command for sh", "uses bash's syntax, which sh may read as something else"
        )
    with call.shell.nested():
        return call.shell.run_text(text, scope)


def _shell(call: "Invocation", words: list[str]) -> None:
    scope = call.scope.for_child()._replace(arguments=tuple(words[2:]))
    scope = scope.set("0", words[1]) if len(words) > 1 else scope
    if not call.program.startswith("bash"):
        scope = scope._replace(options=frozenset({"sh"}))
    before = len(call.ledger.targets)
    call.shell.in_subshell(lambda: run_text(call, words[0], scope))
    if call.ledger.elevated and len(call.ledger.targets) > before and ("$" in words[0] or "~" in words[0]):
        call.ledger.cannot_foresee("another user's shell has other variables")


def _elsewhere(call: "Invocation", words: list[str], as_text: bool) -> None:
    shell, here = call.shell, call.ledger
    there = Ledger(Disk(blind=True), ELSEWHERE.cwd)
    scope = Scope(ELSEWHERE.cwd, ELSEWHERE.env, opaque=True)
    outer = call.scope
    shell.ledger = call.ledger = there
    call.scope = scope
    with shell.captured():
        shell.in_subshell(lambda: run_text(call, words[0], scope) if as_text else run_command(call, words))
    shell.ledger = call.ledger = here
    call.scope, call.wrapped = outer, False
    effects = there.effects()
    here.elsewhere.append(effects)
    here.calls += effects.calls
    here.unknown_programs += effects.unknown_programs
    call.marks += DOWNLOADED
    if effects.changes_files or effects.beyond_files:
        here.beyond("changes on another machine or in a container")


def _script(call: "Invocation", words: list[str]) -> None:
    ledger = call.ledger
    if words[0] in _STANDARD_INPUT:
        apply_to_input(call, "shell" if is_shell(call) else "code")
        return
    if words[0].startswith("-") and DOWNLOADED in call.shell.stdin.unknown:  # as in `php -- --quiet`
        ledger.concern(Risk.HIGH, "runs downloaded code")
    if DOWNLOADED in words[0] or call.follows_download:
        ledger.concern(Risk.HIGH, "runs downloaded code")
    ledger.unknown_code(words[0], f"{call.name} runs {words[0]}, which may do anything")


def is_shell(call: "Invocation") -> bool:
    command = call.arguments.command
    rules = command.get("when", ())
    return command.get("code") == "source" or any(rule.get("stdin") == "shell" for rule in rules)


def _code(call: "Invocation", words: list[str]) -> None:
    from ai_cli.safety.effects.harmless_code import is_harmless
    from ai_cli.safety.effects.inline_code import note_plain_harm

    if words[0] == "-":  # as in `pwsh -Command -`
        words = [call.shell.stdin.value()]
    if is_harmless(call, words[0]):
        call.marks += LOCAL_DATA
        return
    _note_unknown_code(call, words[0])
    note_plain_harm(call, shown(words[0]))


def _note_unknown_code(call: "Invocation", text: str) -> None:
    if DOWNLOADED in text:
        call.ledger.concern(Risk.HIGH, "runs downloaded code")
    call.marks += LOCAL_DATA
    call.ledger.unknown_code(f"the code given to {call.name}", f"{call.name} runs code that can't be judged")


def _sql(call: "Invocation", words: list[str]) -> None:
    from ai_cli.safety.effects.sql import note_statements

    note_statements(call, words[0])


_ROLES: dict[str, Callable[["Invocation", list[str]], object]] = {
    "read": _read,
    "": _plain,
    "path": _mention,
    "into": _into,
    "purge": _purge,
    "send": _send,
    "chdir": _chdir,
    "assignment": _assignment,
    "command": run_command,
    "shell": _shell,
    "remote": lambda call, words: _elsewhere(call, words, as_text=True),
    "remote-command": lambda call, words: _elsewhere(call, words, as_text=False),
    "script": _script,
    "code": _code,
    "sql": _sql,
}
