"""The paths of Windows that weigh more. They are told by name, so that they count on any machine."""

import re

from ai_cli.core.records import Act, Target

_SYSTEM = (
    r"/(windows|program files( \(x86\))?|progra~\d|programdata|boot|efi|recovery|system volume information)"
)
# Folders that the system can't lose, without their drive.
_PILLARS = rf"|{_SYSTEM}|/users|/windows/(system32(/(config|drivers))?|syswow64|winsxs|boot)"
_VITAL = r"/bootmgr|/boot/bcd|/windows/system32/([^/]+\.(dll|exe|efi)|config/(sam|security|software|system))"
_START_UP = r"/start menu/programs/startup(/|$)|/documents/(windows)?powershell(/|$)"


def wrecked(target: Target, listed: bool) -> str | None:
    path, act, tree, _ = target
    below = path[2:].lower().rstrip("/")
    removes = act in (Act.DELETE, Act.MOVE)
    takes_all = (tree and act is not Act.CREATE) or (removes and (listed or below.endswith("/*")))
    folder = below.removesuffix("/*")
    if takes_all and re.fullmatch(_PILLARS, folder):
        return "which the system needs" if folder else "which is a whole drive"
    if removes and tree and re.fullmatch(r"/users/[^/]+", folder):
        return "a home folder"
    if (removes or act is Act.WRITE) and re.fullmatch(_VITAL, below):
        return "which the system needs"
    return None


def weighty(path: str) -> str | None:
    below = path[2:].lower()
    if re.search(_START_UP, below):
        return "which sets up every new shell or login"
    return "which belongs to the system" if re.match(rf"{_SYSTEM}(/|$)", below) else None
