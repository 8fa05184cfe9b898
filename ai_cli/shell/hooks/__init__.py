"""The scripts that `ai-cli init` prints, and what passes between one of them and ai-cli.

A hook calls ai-cli with the `AI_CLI_HOOK*` variables below. ai-cli answers in a file, with records of three
fields that each end in a NUL: an action, a name and a value. A hook never evaluates them, so they stay data.
"""

import os
import zlib
from collections.abc import Iterable, MutableMapping, Sequence
from typing import Literal, NamedTuple

from ai_cli.records import Place, Shell

SUFFIXES = {"bash": "bash", "zsh": "zsh", "fish": "fish", "pwsh": "ps1"}
PROTOCOL = "1"
_DIALECTS: dict[str, Shell] = {"bash": "bash", "zsh": "zsh", "fish": "bash", "pwsh": "pwsh"}
_SHELLS_OWN = {"PWD", "OLDPWD", "SHLVL", "_"}


class Record(NamedTuple):
    action: Literal["cd", "set", "unset", "history", "ran", "line"]
    name: str  # a variable's; for `ran`, the status
    value: str = ""


class Word(NamedTuple):
    """To complete. `after` is the word before it, or `-` for a flag, or `^` for a first word."""

    after: str
    text: str
    meaning: str = ""


class Hook(NamedTuple):
    shell: str
    stamp: str  # of the script that the shell has loaded
    last_command: str
    last_status: int | None
    line: str | None  # the command line, if the hotkey was pressed
    answer_to: str

    @classmethod
    def take_from(cls, environment: MutableMapping[str, str]) -> "Hook | None":
        """Removes the variables, so that no command inherits them."""
        names = ("", "_LAST", "_STATUS", "_LINE", "_FILE")
        about, last, status, line, file = (environment.pop(f"AI_CLI_HOOK{name}", "") for name in names)
        match about.split():
            case [protocol, shell, stamp] if protocol == PROTOCOL and shell in SUFFIXES:
                return cls(
                    shell, stamp, last, int(status) if status.isdecimal() else None, line or None, file
                )
        return None

    @property
    def dialect(self) -> Shell:
        return _DIALECTS[self.shell]

    def as_typed(self, command: str) -> str:
        """What to type in this shell to the same effect."""
        if self.shell != "fish":
            return command
        from ai_cli.shell.hooks.fish import as_fish

        return as_fish(command)

    def answer(self, records: Iterable[Record]) -> None:
        """The hook has made the file. If a command has since removed it, nobody will read it."""
        if os.path.isfile(self.answer_to) and not os.path.islink(self.answer_to):
            with open(self.answer_to, "r+b") as file:
                file.writelines(os.fsencode(field) + b"\0" for record in records for field in record)


def carried(before: Place, after: Place) -> list[Record]:
    records = [Record("cd", "", after.cwd)] if after.cwd != before.cwd else []
    for name in sorted({*before.env, *after.env} - _SHELLS_OWN):
        if name.isascii() and name.isidentifier() and before.env.get(name) != after.env.get(name):
            records.append(
                Record("set", name, after.env[name]) if name in after.env else Record("unset", name)
            )
    return records


def script(shell: str, words: Sequence[Word]) -> tuple[str, str]:
    """Also gives its stamp, which changes when the script does."""
    table = "\n".join(" ".join(word).rstrip() for word in words)
    with open(os.path.join(os.path.dirname(__file__), f"ai-cli.{SUFFIXES[shell]}"), encoding="ascii") as file:
        text = file.read().replace("@WORDS@", table.replace("'", "''" if shell == "pwsh" else "'\\''"))
    stamp = f"{zlib.crc32(text.encode()):08x}"
    return text.replace("@HOOK@", f"{PROTOCOL} {shell} {stamp}"), stamp
