"""PowerShell's variables and the environment, as a command moves them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ai_cli.core.records import Act, Risk
from ai_cli.safety.effects.expansion import set_variable
from ai_cli.safety.effects.powershell import wildcards
from ai_cli.safety.effects.powershell.descriptions import language
from ai_cli.safety.effects.powershell.values import Item, Opaque, Value, marks_of, text_of
from ai_cli.safety.effects.scope import names_a_secret
from ai_cli.safety.effects.values import LOCAL_DATA, UNKNOWN, is_known

if TYPE_CHECKING:
    from ai_cli.safety.effects.powershell.interpreter import Interpreter

_CONSTANTS = {"true": True, "false": False, "null": None}
_SCOPES = ("global", "script", "local", "private", "variable", "using")
_STOPS = "erroractionpreference"


class Variables:
    def __init__(self, shell: "Interpreter", given: Mapping[str, str]) -> None:
        self._shell = shell
        self.values: dict[str, Value] = {
            name.lower(): value if is_known(value) else Opaque() for name, value in given.items()
        }
        self.assigned: list[str] = []  # in order, so that a branch can tell which it has set

    def get(self, written: str) -> Value:
        drive, name = self._split(written)
        shell = self._shell
        if drive == "env":
            return self._from_environment(name)
        if drive:  # `${C:\a.txt}` is that file's content
            shell.paths.read(shell.paths.full(written))
            return Opaque(UNKNOWN + LOCAL_DATA)
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        if name in self.values:
            return self.values[name]
        if name in ("home", "pwd", "profile"):
            profile = "Documents/PowerShell" if shell.on_windows else ".config/powershell"
            profile = f"{shell.home}/{profile}/Microsoft.PowerShell_profile.ps1"
            return {"home": shell.home, "pwd": Item(shell.scope.cwd), "profile": profile}[name]
        return Opaque() if shell.scope.opaque or _is_powershells(name) else None

    def assign(self, written: str, value: Value) -> None:
        drive, name = self._split(written)
        shell = self._shell
        if drive == "env":
            if not is_known(name):
                shell.unknown("sets variables that are known only when it runs")
            shell.scope = set_variable(shell.ledger, shell.scope, name, text_of(value) or None, export=True)
        elif drive:
            shell.paths.write(shell.paths.full(written), Act.WRITE)
        elif name == _STOPS:
            shell.may_have_stopped = True
        elif _is_powershells(name) and name not in language()["harmless_variables"]:
            shell.unknown(f"sets ${written}, which steers PowerShell itself")
        if not drive:
            self.values[name] = value
        self.assigned.append(f"{drive}:{name}")

    def widen_since(self, mark: int) -> None:
        """What has been assigned since then may or may not have been."""
        shell = self._shell
        for drive, _, name in (each.partition(":") for each in set(self.assigned[mark:])):
            if drive == "env":
                shell.scope = shell.scope.set(name, marks_of(shell.scope.text(name)))
            elif drive == "location":
                shell.scope = shell.scope._replace(cwd=UNKNOWN)
                shell.locations.clear()
            elif not drive:
                self.values[name] = Opaque(marks_of(self.values.get(name)))

    def note_shown(self, pattern: str) -> None:
        names = self._shell.scope.env
        shown = (
            name for name in names if not pattern or not is_known(pattern) or wildcards.matches(pattern, name)
        )
        if secret := next(filter(names_a_secret, shown), None):
            self._shell.ledger.concern(Risk.MEDIUM, f"shows $env:{secret}, which looks like a secret")

    def _from_environment(self, name: str) -> Value:
        scope = self._shell.scope
        if name in scope.variables:
            return scope.text(name) or None
        if name in scope.env and names_a_secret(name):
            self._shell.ledger.concern(Risk.MEDIUM, f"uses $env:{name}, which looks like a secret")
            return UNKNOWN + LOCAL_DATA
        return UNKNOWN if scope.opaque or name in ("PATH", "PSModulePath") else scope.env.get(name)

    def _split(self, written: str) -> tuple[str, str]:
        drive, colon, name = written.partition(":")
        drive, name = (drive.lower(), name) if colon else ("", written)
        if drive == "env":
            return drive, name.upper() if self._shell.on_windows else name
        name = name.lower()
        return "" if drive in _SCOPES else drive, "_" if name == "psitem" else name


def _is_powershells(name: str) -> bool:
    return name in language()["automatic_variables"] or name.startswith("ps") or name.endswith("preference")
