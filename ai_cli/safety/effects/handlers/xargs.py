"""xargs, which runs a command on the words that arrive on its input."""

import re

from ai_cli.safety.effects import roles
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.loops import for_each
from ai_cli.safety.effects.values import KEYBOARD, LOCAL_DATA, SPLIT, UNKNOWN, Stream, is_known

_MAX_LINE = 100_000  # past about this many bytes xargs starts another command


def xargs(call: Invocation) -> None:
    arguments, shell = call.arguments, call.shell
    source = Stream(UNKNOWN + LOCAL_DATA) if arguments.has("-a") else shell.stdin
    command = call.operands or ["echo"]
    marker = arguments.value("-I") or arguments.value("-J") or arguments.value("-i")
    marker = marker or ("{}" if arguments.has("-i") else None)
    scope = call.scope

    def run(items: list[str]) -> None:
        words = [word.replace(marker, items[0]) for word in command] if marker else command + items
        with shell.reading(KEYBOARD):
            roles.run_command(call, words)

    def try_samples(samples: list[str]) -> None:
        call.scope = scope.dead()
        for sample in samples:
            run(
                [sample]
                if marker or arguments.value("-n") == "1"
                else [sample, sample]
                if source.samples
                else [sample + SPLIT]
            )
        call.scope = scope

    def act(items: list[str]) -> None:
        size = 1 if marker else int(arguments.value("-n") or len(items) or 1)
        whole = size == 1 or (source.exact and sum(map(len, items)) + len(items) < _MAX_LINE)
        if not whole and _order_matters(command):
            call.ledger.cannot_foresee("how xargs groups its words is known only when it runs")
        if not items and not marker and not arguments.has("-r"):
            run([])
        with shell.perhaps(arguments.has("-P", "-p")):
            for start in range(0, len(items), size):
                if not shell.over_budget:
                    run(items[start : start + size])

    for_each(shell, source, try_samples, lambda: _items(call, source, bool(marker)), act)
    call.succeeds = None


def _order_matters(command: list[str]) -> bool:
    """Whether a word's place among the others may change what happens to it."""
    into_folder = any(word.startswith(("-t", "--target-directory")) for word in command)
    alike = ("rm", "rmdir", "touch", "mkdir", "chmod", "chown", "chgrp", "gzip", "gunzip", "sed", "truncate")
    return not (command[0] in alike or (command[0] in ("cp", "mv") and into_folder))


def _items(call: Invocation, source: Stream, by_line: bool) -> list[str] | None:
    arguments = call.arguments
    count = arguments.value("-n") or "1"
    if arguments.has("-L", "-l", "-E", "-e", "-s", "-J") or not re.fullmatch("[1-9][0-9]{0,5}", count):
        return None
    text = source.text()
    delimiter = "\0" if arguments.has("-0") else arguments.value("-d")
    if text is None:
        return None
    if delimiter is not None:
        delimiter = {"\\n": "\n", "\\0": "\0", "\\t": "\t"}.get(delimiter, delimiter)
        items = text.removesuffix(delimiter).split(delimiter) if text and len(delimiter) == 1 else []
        return items if len(delimiter) == 1 and all(map(is_known, items)) else None
    if re.search(r"""['"\\\0]""", text):
        return None
    return re.findall(r"[^ \t\n][^\n]*" if by_line else r"[^ \t\n]+", text)
