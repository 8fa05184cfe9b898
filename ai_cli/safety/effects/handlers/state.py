"""Builtins that change the shell's folder, variables or options."""

import os
from functools import partial

from ai_cli.safety.effects import roles
from ai_cli.safety.effects.expansion import calculate, check_subscript, set_variable
from ai_cli.safety.effects.handlers.output import printenv
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.scope import Ends, Scope
from ai_cli.safety.effects.values import LOCAL_DATA, SPLIT, UNKNOWN, is_known, unknown_from

_SHORT_OPTIONS = {"f": "noglob", "a": "allexport", "C": "noclobber", "k": "keyword", "P": "physical"}
_SHORT_OPTIONS |= {"e": "errexit", "B": "braceexpand", "H": "histexpand"}
# With these switched, the shell reads or runs later commands in ways that aren't followed.
_UNFOLLOWED = {"keyword", "braceexpand", "histexpand", "posix", "lastpipe", "cdable_vars", "autocd"}
_UNFOLLOWED |= {"interactive_comments", "interactive-comments", "globasciiranges", "globskipdots", "failglob"}


def cd(call: Invocation) -> None:
    scope = call.scope
    word = call.operands[0] if call.operands else scope.text("HOME") or "."
    word = scope.text("OLDPWD") or UNKNOWN if word == "-" else word
    call.ends = _enter(call, word or ".") if len(call.operands) < 2 else Ends.of(scope, False)


def _enter(call: Invocation, word: str) -> Ends:
    scope, disk = call.scope, call.disk
    call.ledger.note_use("mention", word, scope)
    searched = not word.startswith("/") and word.split("/")[0] not in (".", "..")
    bases = [base for base in scope.text("CDPATH").split(":") if base and searched]
    for base in [*bases, "."]:
        whole = os.path.join(scope.cwd, base, word)
        if not is_known(whole):
            return Ends([_moved(scope, UNKNOWN)], [scope])
        # bash takes `link/..` as text first, and as the kernel does only if that leads nowhere.
        physical = call.arguments.has("-P") or "physical" in scope.options
        real = disk.resolve(whole)
        for path in [real] if physical else ["/" + os.path.normpath(whole).lstrip("/"), real]:
            entry = disk.entry(disk.resolve(path))
            if entry and entry.kind == "folder" and disk.kind(real):
                open_to_us = entry.origin is None or (not entry.changed and os.access(entry.origin, os.X_OK))
                return Ends(
                    [_moved(scope, path)],
                    [scope.dead() if open_to_us and not disk.relied_on_doubt else scope],
                )
    moved = _moved(scope, os.path.normpath(whole))
    may_exist = disk.blind or disk.relied_on_doubt or call.ledger.unforeseen
    return Ends([moved if may_exist else moved.dead()], [scope.dead() if disk.blind else scope])


def _moved(scope: Scope, folder: str) -> Scope:
    moved = scope.set("OLDPWD", scope.cwd)._replace(cwd=folder)
    return moved.set("PWD", folder) if "PWD" in scope.variables else moved


def pushd(call: Invocation) -> None:
    scope = call.scope
    kept = scope.variables.get("DIRSTACK")
    stack = kept if isinstance(kept, tuple) else ()
    plain = not call.arguments.flags and not any(word.startswith("+") for word in call.operands)
    if plain and call.program == "pushd" and len(call.operands) == 1:
        ends, stack = _enter(call, call.operands[0]), (scope.cwd, *stack)
    elif plain and call.program == "popd" and stack:
        ends, stack = _enter(call, stack[0]), stack[1:]
    else:
        ends, stack = Ends([_moved(scope, UNKNOWN)], [scope]), ()
    call.ends = Ends([end.set("DIRSTACK", stack) for end in ends.success], ends.failure)


def declare(call: Invocation) -> None:
    """`export`, `local`, `declare` and `readonly`. A plain `name=value` has been assigned already."""
    scope, arguments = call.scope, call.arguments
    exports = (call.program == "export") != arguments.has("-n") or arguments.has("-x")
    if not call.operands or arguments.has("-p"):
        printenv(call)
    if call.program == "readonly" or arguments.has("-n", "-i", "-l", "-u", "-r", "-A", "-f"):
        scope = scope._replace(options=scope.options | {"unclear"})
    if arguments.has("-n") and call.program != "export":
        call.unclear("makes one variable stand for another")
    for word in call.operands:
        name, equals, value = word.partition("=")
        check_subscript(call.ledger, word)
        if not is_known(name) or value.startswith("("):
            call.unclear("sets variables that are known only when it runs")
            scope = scope._replace(opaque=True)
            continue
        is_local = call.program in ("local", "declare", "typeset") and not arguments.has("-g")
        call.shell.locals |= {name} if is_local else set()
        if equals or exports:
            scope = set_variable(call.ledger, scope, name, value if equals else scope.get(name), exports)
    call.ends = Ends.of(scope, True)


def unset(call: Invocation) -> None:
    scope = call.scope
    for name in call.operands:
        check_subscript(call.ledger, name)
        if not is_known(name) or name == "PATH":
            call.unclear("removes a variable that later commands may need")
        if not call.arguments.has("-v") and (call.arguments.has("-f") or scope.get(name) is None):
            scope = scope._replace(
                functions={key: body for key, body in scope.functions.items() if key != name}
            )
        if not call.arguments.has("-f"):
            scope = scope.set(name.partition("[")[0], (UNKNOWN + SPLIT,) if "[" in name else None)
    call.ends = Ends.of(scope, True)


def read(call: Invocation) -> None:
    """`read`, `mapfile` and `getopts` fill variables with what can't be known."""
    scope = call.scope
    value = unknown_from(call.shell.stdin.unknown, LOCAL_DATA)
    is_list = call.program in ("mapfile", "readarray")
    names = call.operands[1:2] if call.program == "getopts" else call.operands
    for name in (*names, *call.arguments.values("-a"), "MAPFILE" if is_list else "REPLY"):
        if not is_known(name):
            call.unclear("sets variables that are known only when it runs")
        scope = call.shell.assign(scope, name, value)
        if is_list or name in call.arguments.values("-a"):
            scope = scope.set(name, (value + SPLIT,))
    call.ends = Ends.of(scope)


def options(call: Invocation) -> None:
    """`set`."""
    scope, words = call.scope, list(call.operands)
    if not words:
        printenv(call)
    while words and words[0].startswith(("-", "+")) and words[0] not in ("--", "-"):
        word = words.pop(0)
        for letter in word[1:]:
            name = words.pop(0) if letter == "o" and words else _SHORT_OPTIONS.get(letter, letter)
            scope = _switch(call, scope, name, word[0] == "-")
    if words:
        if not is_known(words[0][:1]):
            scope = _switch(call, scope, UNKNOWN, True)
        scope = scope._replace(arguments=tuple(words[words[0] in ("--", "-") :]))
    call.ends = Ends.of(scope, True)


def shopt(call: Invocation) -> None:
    scope = call.scope
    for name in call.operands if call.arguments.has("-s", "-u") else ():
        scope = _switch(call, scope, name, call.arguments.has("-s"))
    call.ends = Ends.of(scope)


def _switch(call: Invocation, scope: Scope, name: str, on: bool) -> Scope:
    if name in _UNFOLLOWED or not is_known(name):
        call.unclear("changes how later commands are read")
    return scope._replace(options=scope.options | {name} if on else scope.options - {name})


def shift(call: Invocation) -> None:
    count, arguments = next(iter(call.operands), "1"), call.scope.arguments
    if not (count.isascii() and count.isdigit() and len(count) < 9) or any(
        SPLIT in each for each in arguments
    ):
        arguments = (UNKNOWN + SPLIT,)
    elif int(count) <= len(arguments):
        arguments = arguments[int(count) :]
    call.ends = Ends.of(call.scope._replace(arguments=arguments))


def let(call: Invocation) -> None:
    expression = " ".join(call.operands)
    check_subscript(call.ledger, expression)
    call.ends = Ends.of(calculate(call.ledger, call.scope, expression))


def alias(call: Invocation) -> None:
    scope = call.scope
    for name, _, text in (word.partition("=") for word in call.operands if "=" in word or not is_known(word)):
        call.shell.in_subshell(partial(roles.run_text, call, text or name, scope.dead()))
        scope = scope._replace(options=scope.options | {f"alias {name}"})
    call.ends = Ends.of(scope, True)
