"""The scripts that `ai-cli init` prints, and what passes between one of them and ai-cli.

A hook calls ai-cli with the `AI_CLI_HOOK*` variables below, and a private file. It holds records of three
fields that each end in a NUL: an action, a name and a value. The hook writes its report there, and ai-cli
replaces that with its answer. Records are data, but for `run`: a command that the user has approved, and that
only their own shell can run.
"""

import os
import zlib
from collections.abc import Iterable, MutableMapping, Sequence
from typing import Literal, NamedTuple

from ai_cli.core.records import Place
from ai_cli.shell.dialects import BASH, POWERSHELL, ZSH, Dialect
from ai_cli.shell.hooks.shell_state import Report, ShellState
from ai_cli.shell.hooks.typed import Typed, typed_lines

SUFFIXES = {"bash": "bash", "zsh": "zsh", "fish": "fish", "pwsh": "ps1"}
PROTOCOL = "1"
# What ai-cli writes and runs for each shell that has a hook.
HOOK_DIALECTS = {"bash": BASH, "zsh": ZSH, "fish": BASH, "pwsh": POWERSHELL}
_SHELLS_OWN = {"PWD", "OLDPWD", "SHLVL", "_"}


class Record(NamedTuple):
    action: Literal["cd", "set", "unset", "history", "ran", "line", "noted", "run"]
    name: str  # a variable's; for `ran`, the status; for `run`, `save` if it changes files
    value: str = ""


class Word(NamedTuple):
    """A completion. `after` is the word before it, or `-` for a flag, or `^` for a first word."""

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
    typed: tuple[Typed, ...] = ()  # run with Enter since the hook was last told `noted`, oldest first
    reports: bool = False  # an older hook makes no report
    state: ShellState | None = None
    id: str = ""  # tells this shell from the user's others; an older hook has none
    runs: bool = False  # it can be answered with `run`
    fault: str = ""  # why Enter is unprotected there, if the hook knows; `off` is by the user's choice
    is_hidden: bool = False  # the calling line begins with a space, which keeps it from the history

    @classmethod
    def take_from(cls, environment: MutableMapping[str, str]) -> "Hook | None":
        """Reads the hook's variables and removes them, so that no command inherits them."""
        names = ("", "_LAST", "_STATUS", "_LINE", "_FILE")
        about, last, status, line, file = (environment.pop(f"AI_CLI_HOOK{name}", "") for name in names)
        match about.split():
            case [protocol, shell, stamp] if protocol == PROTOCOL and shell in SUFFIXES:
                ended, report = int(status) if status.isdecimal() else None, take_report(file)
                if report:
                    typed = typed_lines(report.get("typed", ()), report.get("running", ()))
                else:
                    typed = (Typed(last, status=ended),) if last.strip() else ()
                hook = cls(
                    shell, stamp, last, ended, line or None, file, typed, bool(report), ShellState.of(report)
                )
                return hook._replace(
                    id=_value(report, "shell"),
                    runs="runs" in report,
                    is_hidden="hidden" in report,
                    fault=_value(report, "fault"),
                )
        return None

    @property
    def dialect(self) -> Dialect:
        return HOOK_DIALECTS[self.shell]

    def as_typed(self, command: str) -> str:
        """What to type in this shell to the same effect."""
        if self.shell != "fish":
            return command
        from ai_cli.shell.hooks.fish import as_fish

        return as_fish(command)

    def answer(self, records: Iterable[Record]) -> None:
        """Writes the reply to the hook's file, unless a command has removed that file."""
        if _is_plain_file(self.answer_to):
            with open(self.answer_to, "ab") as file:
                file.writelines(os.fsencode(field) + b"\0" for record in records for field in record)


def take_report(path: str) -> dict[str, list[tuple[str, str]]]:
    """Each action's names and values. Empties the file, for the answer."""
    report: dict[str, list[tuple[str, str]]] = {}
    if _is_plain_file(path):
        with open(path, "r+b") as file:
            fields = iter(os.fsdecode(file.read()).split("\0"))
            file.truncate(0)
        for action, name, value in zip(fields, fields, fields, strict=False):
            report.setdefault(action, []).append((name, value))
    return report


def _value(report: Report, action: str) -> str:
    return report[action][-1][1] if action in report else ""


def _is_plain_file(path: str) -> bool:
    return os.path.isfile(path) and not os.path.islink(path)


def carried(before: Place, after: Place) -> list[Record]:
    records = [Record("cd", "", after.cwd)] if after.cwd != before.cwd else []
    for name in sorted({*before.env, *after.env} - _SHELLS_OWN):
        if name.isascii() and name.isidentifier() and before.env.get(name) != after.env.get(name):
            records.append(
                Record("set", name, after.env[name]) if name in after.env else Record("unset", name)
            )
    return records


def script(shell: str, words: Sequence[Word]) -> tuple[str, str]:
    """The hook's script, and a stamp that changes when the script does."""
    from ai_cli.shell.hooks.readers import POWERSHELL_READER, READER

    table = "\n".join(" ".join(word).rstrip() for word in words)
    text = _source(SUFFIXES[shell])
    text = text.replace("@WORDS@", table.replace("'", HOOK_DIALECTS[shell].escaped_single_quote))
    text = text.replace("@READER@", READER).replace("@POWERSHELL_READER@", POWERSHELL_READER)
    stamp = f"{zlib.crc32(text.encode()):08x}"
    return text.replace("@HOOK@", f"{PROTOCOL} {shell} {stamp}"), stamp


def _source(name: str) -> str:
    """The file ai-cli.NAME, in which a line `# include OTHER` stands for ai-cli.OTHER."""
    with open(os.path.join(os.path.dirname(__file__), f"ai-cli.{name}"), encoding="ascii") as file:
        return "".join(_source(line.split()[2]) if line.startswith("# include ") else line for line in file)
