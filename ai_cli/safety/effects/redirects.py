"""What a command's redirects read and write."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from ai_cli.core.records import Act, Risk
from ai_cli.safety.effects.scope import Scope
from ai_cli.safety.effects.values import LOCAL_DATA, PIPE, UNKNOWN, Stream, unknown_from
from ai_cli.shell.syntax import Redirect, Substitution

if TYPE_CHECKING:
    from ai_cli.safety.effects.interpreter import Interpreter

_PRINT_NOTHING = ("", ":", "true", "echo -n", "printf", "cat /dev/null")


@contextmanager
def redirect(
    shell: "Interpreter", redirects: list[Redirect], scope: Scope, words: list[str] | None = None
) -> Iterator[bool | None]:
    """Applies them around a command, and tells whether they can all be opened. A simple one has `words`."""
    if not redirects:
        yield True
        return
    stdin, diverted = shell.stdin, False
    opened: list[bool | None] = []
    ledger = shell.ledger
    with ledger.charged_to(ledger.shell_account), ledger.file_use() as (inputs, truncated):
        for each in redirects:
            reads = each.operator.startswith("<")
            if reads:
                stream = _open_input(shell, each, scope)
                stdin = stream if each.descriptor in ("", "0") else stdin
            else:
                opened.append(_open_output(shell, each, scope, words))
            diverted |= not reads and (each.descriptor != "2" or each.operator == ">&")
            if each.descriptor.startswith("{"):
                shell.ledger.cannot_foresee("a redirect sets a variable")
    reading = nullcontext() if stdin is shell.stdin else shell.reading(stdin)
    with reading, shell.captured() as output, ledger.file_use() as (read_inside, _):
        yield False if False in opened else None if None in opened else True
    ledger.note_emptied_inputs(truncated, inputs + read_inside)
    shell.output += [Stream.joined(output)] if diverted else output


def _open_input(shell: "Interpreter", each: Redirect, scope: Scope) -> Stream:
    ledger, expander = shell.ledger, shell.expander(scope)
    if each.operator.startswith("<<"):
        return Stream.of(expander.text(each.target) + ("\n" if each.operator == "<<<" else ""))
    first, *others = each.target.parts
    if isinstance(first, Substitution) and first.kind == "<" and not others:
        return shell.output_of(first.body, scope)
    words = expander.fields(each.target)
    for word in words if each.operator != "<&" else ():
        ledger.read(word, scope)
        if word.startswith(("/dev/tcp/", "/dev/udp/")):
            ledger.beyond("a network connection")
            ledger.concern(Risk.HIGH, f"opens a raw connection to {word.split('/')[3]}")
        elif each.operator == "<>" or each.descriptor in ("1", "2"):  # /dev/stdout would open it anew
            ledger.write(word, scope, Act.WRITE)
    if words == ["/dev/null"]:
        return Stream.of("")
    return Stream(unknown_from(UNKNOWN + LOCAL_DATA, *words))


def _open_output(
    shell: "Interpreter", each: Redirect, scope: Scope, command: list[str] | None
) -> bool | None:
    words = shell.expander(scope).fields(each.target)
    if len(words) != 1:
        shell.ledger.vague += 1
        return False
    word = words[0]
    if word.startswith(PIPE) or (each.operator == ">&" and (word == "-" or word.rstrip("-").isdigit())):
        return True
    if each.operator in (">", ">|") and command is not None and " ".join(command).strip() in _PRINT_NOTHING:
        shell.ledger.note_emptied(word, scope)
    selecting, shell.ledger.selecting = shell.ledger.selecting, False
    appends = each.operator.endswith(">>")
    if not appends:
        shell.ledger.note_truncated(word, scope)
    opened = shell.ledger.write(word, scope, Act.APPEND if appends else Act.WRITE)
    shell.ledger.selecting = selecting
    return None if "noclobber" in scope.options else opened
