"""What only an administrator may do."""

import os
import re
from collections.abc import Iterator

from ai_cli.core.portable import user_id
from ai_cli.translation.fixes.failed_command import SHELLS_OWN, Call, FailedCommand, Fix

_PACKAGE_CHANGES = (
    "install reinstall remove purge autoremove update upgrade full-upgrade dist-upgrade add del"
)
_SERVICE_CHANGES = "start stop restart reload enable disable mask unmask daemon-reload"
_NEEDS_ROOT = {
    **dict.fromkeys(("apt", "apt-get", "dnf", "yum", "zypper", "apk", "snap"), _PACKAGE_CHANGES),
    "systemctl": _SERVICE_CHANGES,
}
_ALWAYS_NEEDS_ROOT = "useradd userdel usermod groupadd groupdel adduser deluser iptables ufw modprobe visudo"
# As root these would leave files in the user's project or home that the user can't change.
_NEVER_AS_ROOT = ("brew", "pip", "pip3", "npm", "yarn", "cargo", "git", "ssh", "scp")
_REFUSAL = (
    r"(?i)permission denied(?! \()|operation not permitted|are you root|must be (run as )?root"
    r"|(superuser|root) privileges|authentication (is )?required|unless you are root"
)


def fix(case: FailedCommand) -> Fix | None:
    if (
        user_id() == 0
        or not case.has_program("sudo")
        or any(call.program in ("sudo", "doas") for call in case.calls)
    ):
        return None
    for call in case.calls_here:
        if found := _through_tee(call, case):
            return found
        may_run_as_root = call.program not in (*_NEVER_AS_ROOT, *SHELLS_OWN.split()) or call.program == "kill"
        if may_run_as_root and (reason := next(_reasons(call, case), None)):
            return Fix(case.inserting(call.name.start, "sudo "), reason)
    return None


def _reasons(call: Call, case: FailedCommand) -> Iterator[str]:
    action = next(iter(call.arguments.named()), "") if call.arguments else ""
    if call.program in _ALWAYS_NEEDS_ROOT.split():
        yield f"{call.program} needs an administrator"
    if action in _NEEDS_ROOT.get(call.program, "").split() and not call.has("--user"):
        yield f"{call.program} {action} needs an administrator"
    for word in call.operands("read"):
        if (path := case.path_of(word)) and os.path.exists(path) and not _may(os.R_OK, path):
            yield f"you may not read {word.text}"
    for word in call.operands("write", "append", "edit", "create", "delete", "attributes"):
        if (path := case.path_of(word)) and _is_locked(path, by_its_folder=word in call.operands("delete")):
            yield f"you may not change {word.text}"
    if len(case.calls) == 1 and re.search(_REFUSAL, case.error_text):
        yield "permission was denied"


def _through_tee(call: Call, case: FailedCommand) -> Fix | None:
    """The user's own shell opens a redirect's file, so `sudo` in front would not help."""
    if len(call.redirects) != 2 or call.redirects[0].text not in (">", ">>"):
        return None
    operator, target = call.redirects
    is_last = all(word.end < operator.start for word in (call.name, *call.words))
    if not (is_last and (path := case.path_of(target)) and _is_locked(path, by_its_folder=False)):
        return None
    tee = f"| sudo tee {'-a ' if operator.text == '>>' else ''}{target.text} > /dev/null"
    command = f"{case.command[: operator.start].rstrip()} {tee}{case.command[target.end :]}"
    return Fix(command, f"you may not change {target.text}")


def _is_locked(path: str, by_its_folder: bool) -> bool:
    if by_its_folder and not os.path.lexists(path):
        return False
    decisive = os.path.dirname(path.rstrip("/")) if by_its_folder or not os.path.exists(path) else path
    is_anothers = os.path.exists(decisive) and os.stat(decisive).st_uid != user_id()
    return is_anothers and not _may(os.W_OK, decisive)


def _may(mode: int, path: str) -> bool:
    return os.access(path, mode, effective_ids=True)
