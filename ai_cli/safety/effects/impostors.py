"""Whether a described name leads to another program than the described one."""

import os

from ai_cli.core import locations
from ai_cli.core.paths import is_within
from ai_cli.safety.effects.ledger import Ledger
from ai_cli.safety.effects.scope import Scope

_SYSTEM_PROGRAMS = (
    "/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin", "/opt/homebrew/bin",
)  # fmt: skip


def is_impostor(ledger: Ledger, written: str, scope: Scope) -> bool:
    """A file of the project's is one, and so is one that the command has made."""
    if f"alias {written}" in scope.options:
        return True
    if os.path.basename(written) == locations.PROGRAM:
        return not _is_ours(ledger, written, scope)
    if "/" in written:
        return os.path.dirname(written) not in _SYSTEM_PROGRAMS
    in_project = not is_within(scope.env.get("HOME", "/"), ledger.cwd) and ledger.cwd.count("/") > 1
    for folder in scope.env.get("PATH", "/bin").split(":"):
        local = not folder.startswith("/") or (in_project and is_within(folder, ledger.cwd))
        local = local and folder not in _SYSTEM_PROGRAMS and not _is_installed_tool(written, folder, scope)
        if local or ledger.disk.touched_below(folder):
            path = ledger.path(f"{folder or '.'}/{written}", scope, follow=False)
            found = path and ledger.disk.peek(path) and (local or path in ledger.disk.changes)
            if path is None or found:
                return not _found_earlier(written, folder, scope)
    return False


def _is_ours(ledger: Ledger, written: str, scope: Scope) -> bool:
    """Only this very installation reads SQL as the gate does. A name that leads nowhere runs nothing."""
    folders = scope.env.get("PATH", "").split(":")
    for word in [written] if "/" in written else [f"{folder or '.'}/{written}" for folder in folders]:
        if (path := ledger.path(word, scope)) is None:
            return False
        if (entry := ledger.disk.peek(path)) and entry.kind != "folder":
            return entry.origin == path and not entry.changed and locations.is_own_program(path)
    return "/" not in written


def _is_installed_tool(name: str, folder: str, scope: Scope) -> bool:
    """The virtual environment that the user has activated may hold its own tools, but not an `ls`."""
    activated = folder == f"{scope.env.get('VIRTUAL_ENV')}/bin"
    return activated and (name.startswith(("python", "pip", "pytest")) or not os.path.exists(f"/bin/{name}"))


def _found_earlier(name: str, folder: str, scope: Scope) -> bool:
    folders = scope.env.get("PATH", "").split(":")
    earlier = folders[: folders.index(folder)] if folder in folders else []
    return any(each.startswith("/") and os.access(f"{each}/{name}", os.X_OK) for each in earlier)
