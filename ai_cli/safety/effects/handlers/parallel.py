"""GNU parallel, which runs shell text once for each input."""

import os
import re
from itertools import islice, product

from ai_cli.safety.effects import roles
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.loops import for_each
from ai_cli.safety.effects.values import KEYBOARD, LOCAL_DATA, UNKNOWN, Stream, is_known

_MARKER = r"\{(\d?)(\.|/|//|/\.)?\}"
_MAX_JOBS = 2000


def parallel(call: Invocation) -> None:
    groups: list[list[str]] = [[]]
    from_file = call.arguments.has("-a")
    for word in call.operands:
        from_file |= word.startswith("::::")
        if word.startswith(":::"):
            groups.append([])
        else:
            groups[-1].append(word)
    words, *lists = groups
    if marker := call.arguments.value("-I"):
        words = [word.replace(marker, "{}") for word in words]
    scope = call.scope

    def run(inputs: list[str]) -> None:
        with call.shell.reading(KEYBOARD), call.shell.perhaps():
            roles.apply(call, "shell", _job(words, inputs, call.arguments.has("-q")))

    def try_samples(samples: list[str]) -> None:
        call.scope = scope.dead()
        for sample in samples:
            run([sample])
        call.scope = scope

    def act(items: list[str]) -> None:
        for item in items:
            if not call.shell.over_budget:
                run([item])

    if lists and not from_file:
        with call.ledger.selection():
            for inputs in islice(product(*lists), _MAX_JOBS):
                run(list(inputs))
        return
    source = Stream(UNKNOWN + LOCAL_DATA) if from_file else call.shell.stdin
    end = "\0" if call.arguments.has("-0") else "\n"
    for_each(call.shell, source, try_samples, lambda: _lines(source.text(), end), act)


def _lines(text: str | None, end: str) -> list[str] | None:
    items = None if text is None else [item for item in text.split(end) if item]
    return items if all(map(is_known, items or ())) else None


def _job(words: list[str], inputs: list[str], quoted: bool) -> list[str]:
    """The text and the arguments of an `sh -c` that does the same. With no command, an input is one."""
    if not words:
        return [" ".join(inputs)]
    arguments: list[str] = []

    def fill(found: re.Match[str]) -> str:
        value = inputs[min(int(found[1] or 1), len(inputs)) - 1]
        if found[2] and "/" in found[2]:
            value = os.path.dirname(value) or "." if found[2] == "//" else os.path.basename(value)
        arguments.append(os.path.splitext(value)[0] if found[2] and "." in found[2] else value)
        return f'"${{{len(arguments)}}}"'

    if quoted:
        filled = [re.sub(_MARKER, lambda _: inputs[0], word) for word in words]
        return ['"$@"', "parallel", *filled, *(inputs if filled == words else [])]
    text = re.sub(_MARKER, fill, " ".join(words))
    return [text, "parallel", *arguments] if arguments else [f'{text} "$@"', "parallel", *inputs]
