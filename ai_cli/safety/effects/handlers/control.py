"""Builtins that steer a command's course, or run more of it in the same shell."""

from ai_cli.safety.effects import roles
from ai_cli.safety.effects.dispatch import run_program
from ai_cli.safety.effects.expansion import check_subscript
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.scope import Ends
from ai_cli.safety.effects.values import UNKNOWN, Stream, is_known

_KINDS = {"-f": "file", "-d": "folder", "-L": "link", "-h": "link"}


def jump(call: Invocation) -> None:
    """`exit`, `return`, `break` and `continue`."""
    kind = "exit" if call.program == "logout" else call.program
    catcher = call.shell.jumps.get(kind)
    if catcher is not None and call.scope.live:
        catcher.append(call.scope)
    if kind in ("break", "continue") and call.operands not in ([], ["1"]):
        call.ledger.disk.relied_on_doubt = True
    elif catcher is not None or kind == "exit":
        call.ends = Ends.of(call.scope.dead())


def status(call: Invocation) -> None:
    call.succeeds = call.program != "false"
    call.output = Stream.of("")


def test(call: Invocation) -> None:
    """Handles `test` and `[`.

    Only the plainest tests are decided; for any other, both outcomes are followed.
    """
    words = call.operands if call.program == "test" else call.operands[:-1]
    for word in words:
        check_subscript(call.ledger, word)
    negated = len(words) > 2 and words[0] == "!"
    outcome = _decide(call, words[negated:]) if all(map(is_known, words)) else None
    call.succeeds = None if outcome is None else outcome != negated


def _decide(call: Invocation, words: list[str]) -> bool | None:
    match words:
        case ["-z" | "-n" as operator, text]:
            return bool(text) == (operator == "-n")
        case [left, "=" | "==" | "!=" as operator, right] if call.program != "[[":
            return (left == right) == (operator != "!=")
        case ["-e" | "-f" | "-d" | "-L" | "-h" as operator, word]:
            path = call.ledger.path(word, call.scope, follow=_KINDS.get(operator) != "link")
            if (
                path is None
                or call.disk.blind
                or call.ledger.unforeseen
                or path.startswith(("/dev", "/proc"))
            ):
                return None
            kind = call.disk.kind(path)
            call.ledger.journal.tested.add(path)
            if call.disk.relied_on_doubt or (kind != "folder" and word.endswith("/")) or ".." in word:
                return None
            return kind is not None if operator == "-e" else kind == _KINDS[operator]
    return None


def evaluate(call: Invocation) -> None:
    call.ends = roles.run_text(call, " ".join(call.operands), call.scope)


def source(call: Invocation) -> None:
    call.apply_operands()
    call.ends = Ends.of(call.scope._replace(opaque=True))


def trap(call: Invocation) -> None:
    """Its action runs later, when the folder and the variables may be others."""
    if len(call.operands) < 2 or call.operands[0] in ("", "-"):
        return
    scope = call.scope
    later = scope._replace(variables=dict.fromkeys(scope.variables, UNKNOWN), opaque=True)
    before = len(call.ledger.targets)
    call.shell.in_subshell(lambda: roles.run_text(call, call.operands[0], later.dead()))
    if len(call.ledger.targets) > before or not {"EXIT", "0"}.issuperset(call.operands[1:]):
        call.ledger.cannot_foresee("a trap may run at any point")


def same_shell(call: Invocation) -> None:
    """`command`, `builtin` and `time`, after which a `cd` or an `exit` still counts."""
    if call.operands and not call.arguments.has("-o") and "=" not in call.operands[0]:
        call.wrapped = True
        timed = call.program == "time"
        call.ends = (
            call.shell.call(call.operands, call.scope)
            if timed
            else run_program(call.shell, call.operands, call.scope)
        )
    else:
        call.apply_operands()
