"""How each shell is started, and how it reports the folder and the exports that a command leaves."""

import os
import sys
from collections.abc import Mapping

from ai_cli.core.errors import AiCliError
from ai_cli.core.portable import with_slashes
from ai_cli.core.records import Place, Shell
from ai_cli.shell.quoting import quote

NAMES: Mapping[Shell, str] = {"bash": "bash", "zsh": "zsh", "pwsh": "PowerShell"}

# A report is the folder and then each `NAME=value`, every field ending in a NUL. It is made by builtins
# alone, whatever the command has done to PATH. It is no EXIT trap, since bash with one can miss a Ctrl-C
# that comes just as it starts a program.
_RUN_AND_REPORT = (
    ' __ai_cli_command=$1; shift; eval -- "$__ai_cli_command"; { __ai_cli_report $? >TARGET; } 2>/dev/null'
)
_REPORTING_BASH = (
    "__ai_cli_report() { set +eux; local IFS=$'\\n' __ai_cli_name; builtin printf '%s\\0' \"$PWD\";"
    " for __ai_cli_name in $(builtin compgen -e);"
    ' do builtin printf "%s=%s\\0" "$__ai_cli_name" "${!__ai_cli_name}"; done; return "$1"; };'
)
_REPORTING_ZSH = (
    "__ai_cli_report() { emulate -LR zsh; local __ai_cli_name; builtin printf '%s\\0' \"$PWD\";"
    " for __ai_cli_name in ${(k)parameters[(R)*-export*]};"
    ' do builtin printf "%s=%s\\0" "$__ai_cli_name" "${(P)__ai_cli_name}"; done; return "$1"; };'
)


def users_shell(env: Mapping[str, str]) -> Shell:
    """The login shell if it is a dialect, and bash for any other. Windows has no login shell."""
    name = os.path.basename(env.get("SHELL", "")).lower()
    if name.startswith("zsh"):
        return "zsh"
    return "pwsh" if name.startswith("pwsh") or sys.platform == "win32" else "bash"


def program(shell: Shell) -> str:
    import shutil

    if path := shutil.which(shell):
        return path
    remedy = "; install PowerShell 7" if shell == "pwsh" else ""
    raise AiCliError(f"{shell} is not installed, or not on PATH{remedy}")


def argv(command: str, place: Place, report_to: int | str | None = None) -> list[str]:
    """No start-up file is read, since what it defines can't be judged.

    `report_to` is an open descriptor or, on Windows, a file's path.
    """
    path = program(place.shell)
    if place.shell == "pwsh":
        from ai_cli.shell.powershell import starting

        return [path, *starting.arguments(command, place.env, report_to)]
    start = [path, "-f", "-c"] if place.shell == "zsh" else [path, "-c"]
    if report_to is None:
        return [*start, "--", command, place.shell]
    script = (_REPORTING_ZSH if place.shell == "zsh" else _REPORTING_BASH) + _RUN_AND_REPORT
    target = f"&{report_to}" if isinstance(report_to, int) else quote(with_slashes(report_to))
    return [*start, script.replace("TARGET", target), place.shell, command]


def environment(place: Place) -> Mapping[str, str]:
    if place.shell != "pwsh":
        return place.env
    from ai_cli.shell.powershell import starting

    return {**place.env, **starting.QUIET}
