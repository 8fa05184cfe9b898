"""What differs between bash, zsh and PowerShell: `dialect_of(place.shell)` gives one shell's `Dialect`."""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Literal

from ai_cli.core.errors import AiCliError
from ai_cli.core.portable import with_slashes
from ai_cli.core.records import Shell
from ai_cli.shell import quoting

Family = Literal["posix", "powershell"]

# A report is the folder and then each `NAME=value`, every field ending in a NUL. It is made by builtins
# alone, whatever the command has done to PATH. It is no EXIT trap, since bash with one can miss a Ctrl-C
# that comes just as it starts a program.
_RUN_AND_REPORT = (
    ' __ai_cli_command=$1; shift; eval -- "$__ai_cli_command"; { __ai_cli_report $? >TARGET; } 2>/dev/null'
)


def suits_double_quotes(text: str) -> bool:
    """Whether no shell expands any of it there, or takes any of it but `"` for their end."""
    return text.isprintable() and set(text).isdisjoint("$`\\!\u201c\u201d\u201e")


class Dialect(ABC):
    """How commands for one shell are written and started."""

    shell: Shell  # as in `--shell`; also its program's name
    name: str  # for people
    family: Family  # selects the parser, the effects analysis, the renderer and the checks of a model's reply
    fence_languages: frozenset[str]  # the labels of a Markdown code block that holds its commands
    escaped_single_quote: str  # stands for `'` inside single quotes
    escaped_double_quote: str  # stands for `"` inside double quotes
    own_pattern_form: str | None = None  # the key of a pattern's command that is written for it alone
    uses_unix_tools = True  # so it matters whether they are GNU's or BSD's
    has_cmdlets = False
    has_bash_builtins = False  # `shopt`, `compgen` and the like
    has_global_aliases = False  # an alias may replace any word, not only the first
    imports_functions = False  # from the environment, after `export -f`
    backslash_separates_paths = False
    steps_run_separately = True  # the steps of `a && b` still work when each gets its own shell
    allows_terminal_relay = True  # it still works when it prints to another terminal than it reads
    _install_hint = ""

    @abstractmethod
    def quote(self, value: str) -> str:
        """One argument that stands for exactly `value`."""

    @abstractmethod
    def quote_path(self, path: str) -> str:
        """As `quote`, but a leading `~/` means home and the path can't be mistaken for an option."""

    @abstractmethod
    def argv(self, command: str, env: Mapping[str, str], report_to: int | str | None = None) -> list[str]:
        """The arguments that run `command`. No start-up file is read, since what it defines can't be judged.

        The shell writes its last folder and its exports to `report_to`: a descriptor or, on Windows, a path.
        """

    def quote_program(self, program: str) -> str:
        """A command's first word. PowerShell runs a path only after `&`."""
        return "& " * (self.has_cmdlets and os.path.isabs(program)) + self.quote_path(program)

    def quote_sql(self, sql: str) -> str:
        """As `quote`, but in double quotes where that spares escaping the SQL's own."""
        if not suits_double_quotes(sql) or "'" not in sql:
            return self.quote(sql)
        return '"' + sql.replace('"', self.escaped_double_quote) + '"'

    def environment(self, env: Mapping[str, str]) -> Mapping[str, str]:
        """The variables to start it with."""
        return env

    def program(self) -> str:
        """The path of its executable."""
        import shutil

        if path := shutil.which(self.shell):
            return path
        raise AiCliError(f"{self.shell} is not installed, or not on PATH{self._install_hint}")

    def join(self, steps: Iterable[str]) -> str:
        """One command that runs each step if the one before it succeeded."""
        return " && ".join(steps)

    def with_slashes(self, path: str) -> str:
        """A path as typed in this shell, with `/` as its only separator."""
        return path.replace("\\", "/") if self.backslash_separates_paths else path


class _Posix(Dialect):
    family = "posix"
    fence_languages = frozenset({"bash", "sh", "zsh"})
    escaped_single_quote = "'\\''"
    escaped_double_quote = '\\"'
    _options: tuple[str, ...]
    _report_function: str

    def quote(self, value: str) -> str:
        return quoting.quote(value)

    def quote_path(self, path: str) -> str:
        return quoting.quote_path(path)

    def argv(self, command: str, env: Mapping[str, str], report_to: int | str | None = None) -> list[str]:
        start = [self.program(), *self._options]
        if report_to is None:
            return [*start, "--", command, self.shell]
        target = f"&{report_to}" if isinstance(report_to, int) else self.quote(with_slashes(report_to))
        script = self._report_function + _RUN_AND_REPORT.replace("TARGET", target)
        return [*start, script, self.shell, command]


class _Bash(_Posix):
    shell = "bash"
    name = "bash"
    has_bash_builtins = True
    imports_functions = True
    _options = ("-c",)
    _report_function = (
        "__ai_cli_report() { set +eux; local IFS=$'\\n' __ai_cli_name; builtin printf '%s\\0' \"$PWD\";"
        " for __ai_cli_name in $(builtin compgen -e);"
        ' do builtin printf "%s=%s\\0" "$__ai_cli_name" "${!__ai_cli_name}"; done; return "$1"; };'
    )


class _Zsh(_Posix):
    shell = "zsh"
    name = "zsh"
    has_global_aliases = True
    _options = ("-f", "-c")
    _report_function = (
        "__ai_cli_report() { emulate -LR zsh; local __ai_cli_name; builtin printf '%s\\0' \"$PWD\";"
        " for __ai_cli_name in ${(k)parameters[(R)*-export*]};"
        ' do builtin printf "%s=%s\\0" "$__ai_cli_name" "${(P)__ai_cli_name}"; done; return "$1"; };'
    )


class _PowerShell(Dialect):
    """Its helper modules are imported on use, so that bash and zsh don't pay for them at start-up."""

    shell = "pwsh"
    name = "PowerShell"
    family = "powershell"
    fence_languages = frozenset({"powershell", "pwsh", "ps", "ps1"})
    escaped_single_quote = "''"
    escaped_double_quote = '`"'
    own_pattern_form = "pwsh"
    uses_unix_tools = False
    has_cmdlets = True
    backslash_separates_paths = True
    steps_run_separately = False  # they may share variables
    allows_terminal_relay = False
    _install_hint = "; install PowerShell 7"

    def quote(self, value: str) -> str:
        from ai_cli.shell.powershell.quoting import quote

        return quote(value)

    def quote_path(self, path: str) -> str:
        from ai_cli.shell.powershell.quoting import quote_path

        return quote_path(path)

    def argv(self, command: str, env: Mapping[str, str], report_to: int | str | None = None) -> list[str]:
        from ai_cli.shell.powershell import starting

        return [self.program(), *starting.arguments(command, env, report_to)]

    def environment(self, env: Mapping[str, str]) -> Mapping[str, str]:
        from ai_cli.shell.powershell import starting

        return {**env, **starting.QUIET}


BASH, ZSH, POWERSHELL = _Bash(), _Zsh(), _PowerShell()
DIALECTS: Mapping[Shell, Dialect] = {dialect.shell: dialect for dialect in (BASH, ZSH, POWERSHELL)}


def dialect_of(shell: Shell) -> Dialect:
    return DIALECTS[shell]


def users_shell(env: Mapping[str, str]) -> Shell:
    """The login shell if it is one of the dialects; otherwise bash, or PowerShell on Windows."""
    name = os.path.basename(env.get("SHELL", "")).lower()
    default = POWERSHELL if sys.platform == "win32" else BASH
    return next((each for each in (ZSH, POWERSHELL) if name.startswith(each.shell)), default).shell
