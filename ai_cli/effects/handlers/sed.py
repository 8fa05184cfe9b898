"""sed, whose script can write files and run commands."""

import re
import sys

from ai_cli.effects import roles
from ai_cli.effects.invocation import Invocation
from ai_cli.effects.values import NUMBER, is_known
from ai_cli.records import Act, Risk, Step, Target
from ai_cli.shell.tools import is_added

_PLAIN_COMMANDS = "{}=dDgGhHnNpPxzF"


class _UnclearError(Exception):
    pass


def sed(call: Invocation) -> None:
    arguments = call.arguments
    operands, suffix = list(call.operands), arguments.value("-i") or ""
    if arguments.has("-i") and not suffix and operands and _is_bsds(call, operands[0]):
        suffix = operands.pop(0)  # BSD's -i always takes a word
    scripts = arguments.values("-e")
    if not arguments.has("-e", "-f") and operands:
        scripts = [operands.pop(0)]
    _note_script(call, "\n".join(scripts).replace(NUMBER, "1"))
    call.ledger.vague += arguments.has("-i") and not operands
    for word in operands:
        if arguments.has("-i"):
            _edit(call, word, suffix)
        else:
            roles.apply(call, "read", [word])


def _is_bsds(call: Invocation, after_i: str) -> bool:
    is_on_bsd = sys.platform != "linux" and call.program == "sed"
    return is_on_bsd and (
        call.written == "/usr/bin/sed" or not after_i or not is_added(call.scope.env, "sed")
    )


def _note_script(call: Invocation, script: str) -> None:
    try:
        if not is_known(script):
            raise _UnclearError
        uses = _Script(script).uses()
    except _UnclearError:
        call.unclear("has a script that can't be read beforehand")
        return
    for role, text in uses:
        if role == "run":
            call.ledger.unknown_code("sed's e command", "sed runs text as a command")
        else:
            roles.apply(call, role, [text])


def _edit(call: Invocation, word: str, suffix: str) -> None:
    """sed writes a new file in the old one's place, so a link is replaced and not followed."""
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


class _Script:
    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0

    def uses(self) -> list[tuple[str, str]]:
        """Each file that the script reads or writes and each command that it runs, with its role."""
        uses: list[tuple[str, str]] = []
        self._take(r"[\s;]*")
        while self._at < len(self._text):
            self._address()
            if self._take(r"[ \t]*,[ \t]*"):
                self._address()
            self._take(r"[ \t!]*")
            uses += self._command(self._take("."))
            self._take(r"[\s;]*")
        return uses

    def _command(self, letter: str) -> list[tuple[str, str]]:
        if letter and letter in "rRwW":
            return [("read" if letter in "rR" else "write", self._take(r"[^\n]*").lstrip())]
        if letter == "e":
            return [("run", ""), ("shell", self._take(r"[^\n]*"))]
        if letter in ("s", "y"):
            delimiter = self._take(".")
            self._delimited(delimiter, is_regex=letter == "s")
            self._delimited(delimiter, is_regex=False)
            flags = self._take(r"[gpiImMe0-9 \t]*")
            return [("run", "")] * ("e" in flags) + (self._command("w") if self._take("w") else [])
        skipped = {"#": r"[^\n]*", **dict.fromkeys("aic", r"(?s)(?:[^\n\\]|\\.?)*+")}
        skipped |= dict.fromkeys(":btTv", r"[ \t]*[^\s;}]*") | dict.fromkeys("qQlL", r"[ \t]*\d*")
        if not letter or letter not in (*skipped, *_PLAIN_COMMANDS):
            raise _UnclearError
        self._take(skipped.get(letter, ""))
        return []

    def _address(self) -> None:
        opener = self._take(r"/|\\.")
        if opener:
            self._delimited(opener[-1], is_regex=True)
        self._take(r"[IM]*" if opener else r"[\d$~+]*")

    def _delimited(self, delimiter: str, is_regex: bool) -> None:
        while not (delimiter and self._text.startswith(delimiter, self._at)):
            # A delimiter between brackets is only a character.
            bracket = r"\[\^?+\]?+(?:\[:\w+:\]|[^]\n]){0,256}+\]|" if is_regex else ""
            if not self._take(rf"(?s){bracket}\\.|[^\n]"):
                raise _UnclearError
        self._at += 1

    def _take(self, pattern: str) -> str:
        found = re.compile(pattern).match(self._text, self._at)
        self._at = found.end() if found else self._at
        return found[0] if found else ""
