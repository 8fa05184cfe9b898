"""What a PowerShell command would do, as the same record that a bash command gives."""

import re

from ai_cli.core.portable import IS_WINDOWS, drive_of
from ai_cli.core.records import Effects, Place
from ai_cli.safety.effects.disk import Disk
from ai_cli.safety.effects.ledger import Ledger
from ai_cli.safety.effects.powershell.interpreter import Interpreter
from ai_cli.safety.effects.scope import Scope
from ai_cli.shell.syntax import too_deep

_QUICK_LIMIT = 2000  # folder entries
_USUAL_ON_WINDOWS = {
    "SYSTEMROOT": "C:/Windows", "WINDIR": "C:/Windows", "SYSTEMDRIVE": "C:", "HOMEDRIVE": "C:",
    "PROGRAMFILES": "C:/Program Files", "PROGRAMFILES(X86)": "C:/Program Files (x86)",
    "PROGRAMDATA": "C:/ProgramData", "USERPROFILE": "C:/Users/user",
    "APPDATA": "C:/Users/user/AppData/Roaming", "LOCALAPPDATA": "C:/Users/user/AppData/Local",
}  # fmt: skip
_MEANT_FOR_WINDOWS = r"(?i)\b[a-z]:[\\/]|\benv:(" + "|".join(map(re.escape, _USUAL_ON_WINDOWS)) + ")"


def follow(command: str, place: Place, walk_limit: int) -> Effects:
    effects = _follow(command, place, walk_limit, IS_WINDOWS)
    if IS_WINDOWS or not re.search(_MEANT_FOR_WINDOWS, command):
        return effects
    # It may be copied to the machine that it was written for, so what it would do there counts too.
    there = _follow(command, place._replace(env={**_USUAL_ON_WINDOWS, **place.env}), walk_limit, True)
    reaches = (target for target in there.reaches if drive_of(target.path))
    return effects._replace(reaches=(*effects.reaches, *reaches))


def run(command: str, ledger: Ledger, place: Place) -> Scope:
    """Follows a command on the ledger's disk, and gives the state that it ends in."""
    shell = Interpreter(ledger, place, IS_WINDOWS)
    shell.run_text(command)
    return shell.scope._replace(live=True)


def _follow(command: str, place: Place, walk_limit: int, on_windows: bool) -> Effects:
    """A glance tells whether it changes files at all, and only then is every file looked at."""
    for limit in (min(walk_limit, _QUICK_LIMIT), walk_limit):
        ledger = Ledger(Disk(limit), place.cwd)
        try:
            Interpreter(ledger, place, on_windows).run_text(command)
        except RecursionError:
            raise too_deep() from None
        effects = ledger.effects()
        if not (ledger.disk.exhausted and effects.changes_files and limit < walk_limit):
            break
    return effects
