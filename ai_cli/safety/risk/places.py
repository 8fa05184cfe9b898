"""The paths that weigh more: the system's, the home folder, histories, start-up files and secrets."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby

from ai_cli.core import locations
from ai_cli.core.paths import is_within, relative
from ai_cli.core.portable import IS_WINDOWS, drive_of
from ai_cli.core.records import Act, Concern, Place, Risk, Target
from ai_cli.core.spelling import folded, real_path, system_folds_case
from ai_cli.safety.effects.disk import lineage
from ai_cli.safety.effects.secret_files import DISK, KEY_FOLDERS, ORDINARY_NAME, is_secret, may_be_secrets
from ai_cli.safety.risk import windows

_SYSTEM = (
    "/bin", "/boot", "/dev", "/etc", "/lib", "/lib32", "/lib64", "/opt", "/proc", "/run", "/sbin", "/snap",
    "/sys", "/usr", "/var", "/nix", "/System", "/Library", "/Applications", "/private/etc", "/private/var",
)  # fmt: skip
_SCRATCH = (
    "/var/tmp", "/var/folders", "/private/var/folders", "/private/var/tmp", "/dev/shm", "/run/user",
    "/run/media",
)  # fmt: skip
# Folders that the system can't lose.
_PILLARS = {"/", *_SYSTEM, "/home", "/Users", "/root", "/private", "/srv", "/var/lib", "/var/lib/dpkg"}
_PILLARS |= {f"/usr/{name}" for name in ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "share", "local")}
_PILLARS |= {"/etc/pam.d", "/etc/systemd", "/usr/lib/systemd", "/boot/grub", "/boot/efi", "/var/lib/rpm"}
_ADD_ONS = ("/opt", "/srv", "/usr/local")  # the system starts without what these hold
_VITAL = (
    r"(/private)?/etc/(passwd|shadow|group|sudoers|fstab)|/boot/(vmlinu|initr).*|/proc/sysrq-trigger"
    r"|(/usr)?/s?bin/(sh|bash|dash|init)|(/usr)?/lib(64)?(/[\w-]+-linux-\w+)?(/(libc\.so|ld-linux).*)?"
)
_START_UP = {".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".profile"}
_START_UP |= {".zshrc", ".zshenv", ".zprofile", ".zlogin", ".cshrc", ".tcshrc", ".kshrc", ".xprofile"}
_START_UP |= {".xinitrc", ".gitconfig", ".inputrc", ".pam_environment"}
_START_UP_FOLDERS = (
    ".config/fish", ".config/autostart", ".config/systemd", ".config/powershell", ".config/git",
    ".config/environment.d", ".bashrc.d", "Library/LaunchAgents",
)  # fmt: skip
_CAPITALISED = {
    name.lower(): name for name in ("Applications", "Keychains", "LaunchAgents", "Library", "System", "Users")
}
_DATA_VOLUME = "/system/volumes/data/"  # on a Mac, a second way to /Users and the like, though no link
_VERBS = {Act.DELETE: "deletes", Act.MOVE: "moves", Act.ATTRIBUTES: "changes the mode, owner or times of"}
_VERBS |= {Act.CREATE: "creates", Act.APPEND: "adds to", Act.WRITE: "writes to"}


class Places:
    def __init__(self, place: Place, overwritten: tuple[str, ...] = (), local: bool = True) -> None:
        self._place = place
        self._overwritten = overwritten
        self._local = local

    @cached_property
    def home(self) -> str:
        return self._real(
            self._place.env.get("USERPROFILE" if IS_WINDOWS else "HOME") or os.path.expanduser("~")
        )

    @cached_property
    def _own_folders(self) -> list[str]:
        return [
            self._real(folder) for folder in (locations.config_dir(), locations.data_dir()) if self._local
        ]

    @cached_property
    def _linked_start_up(self) -> set[str]:
        """Where start-up files really are, when a dotfiles repository holds them."""
        paths = (f"{self.home}/{name}" for name in (".bashrc", ".zshrc", ".profile", ".bash_profile"))
        return {real_path(path) for path in paths if self._local and os.path.islink(path)}

    def _real(self, path: str) -> str:
        return real_path(path) if self._local else path

    def name(self, path: str) -> str:
        cwd = self._place.cwd
        if is_within(path, cwd) and path != cwd != "/":
            return relative(path, cwd)
        return (
            "~" + path[len(self.home) :] if is_within(path, self.home) and path != self.home != "/" else path
        )

    def worth_weighing(self, targets: Iterable[Target]) -> Iterator[Target]:
        """Leaves out the files that have an ordinary name in an ordinary folder."""
        for (folder, act, tree), group in groupby(
            targets, lambda t: (t.path.rpartition("/")[0], t.act, t.tree)
        ):
            row, ordinary = list(group), f"{folder}/{ORDINARY_NAME}"
            if (
                len(row) < 3
                or tree
                or ordinary[0] != "/"
                or is_secret(ordinary)
                or self.weigh(Target(ordinary, act))
            ):
                yield from row
                continue
            names = folded("/".join([target.path[len(folder) + 1 :] for target in row])).split("/")
            if telling := {*may_be_secrets(names), *self._telling_names.intersection(names)}:
                yield from (target for target, name in zip(row, names, strict=True) if name in telling)

    @cached_property
    def _telling_names(self) -> set[str]:
        """Each name on the way to a weighty path, folded."""
        paths = (*_PILLARS, *_START_UP, *_START_UP_FOLDERS, *self._own_folders, *self._linked_start_up)
        return set(folded("/".join((*paths, self.home, ".git", "*"))).split("/"))

    def weigh(self, target: Target, listed: bool = True) -> Concern | None:
        """What more it means to change this path or, unless `listed`, something inside it."""
        if target.act is Act.CREATE and self._local and os.path.lexists(target.path):
            return None
        concern = self._weigh(target, listed)
        if self._local and system_folds_case() and (usual := self._as_usual(target.path)) != target.path:
            other = self._weigh(target._replace(path=usual), listed)
            return other if other and (not concern or other.risk > concern.risk) else concern
        return concern

    def _as_usual(self, path: str) -> str:
        """Spelt as this module would know it. The disk can't say that of a name that isn't there yet."""
        if (key := folded(path)).startswith(_DATA_VOLUME):
            key = key[len(_DATA_VOLUME) - 1 :]
        start, spelt = next((known for known in self._known_folders if is_within(key, known[0])), ("", ""))
        return spelt + "/".join(_CAPITALISED.get(name, name) for name in key[len(start) :].split("/"))

    @cached_property
    def _known_folders(self) -> list[tuple[str, str]]:
        """Each folded and as it is spelt, inner ones first."""
        tops = (self.home, self._place.cwd, *self._own_folders)
        return sorted(
            {(folded(each), each) for top in tops for each in lineage(top.rstrip("/"))}, reverse=True
        )

    def _weigh(self, target: Target, listed: bool) -> Concern | None:
        path, act, tree, _ = target
        verb = _VERBS[act] if listed or tree else f"{_VERBS[act]} files in"
        if wrecked := self._wrecked(target, listed):
            if not listed and path.endswith("/*"):
                return Concern(Risk.CRITICAL, f"deletes every file in {path[:-2] or '/'}, {wrecked}")
            return Concern(Risk.CRITICAL, f"{verb} {self.name(path)}, {wrecked}")
        if weighty := self._weighty(path, act, tree):
            return Concern(Risk.HIGH, f"{verb} {self.name(path)}, {weighty}")
        return None

    def _wrecked(self, target: Target, listed: bool) -> str | None:
        path, act, tree, _ = target
        removes = act in (Act.DELETE, Act.MOVE)
        if path[0] != "/" and drive_of(path) and (harm := windows.wrecked(target, listed)):
            return harm
        if path.startswith("/dev/") and act in (Act.WRITE, Act.APPEND) and self._is_disk(path):
            return "which is a disk"
        if (tree and act is not Act.CREATE) or (listed and act is Act.MOVE):
            if path in _PILLARS and not (act is Act.ATTRIBUTES and path in (self.home, *_ADD_ONS)):
                return "the home folder" if path == self.home else "which the system needs"
            if is_within(self.home, path) and act is not Act.ATTRIBUTES:
                return "the home folder" if path == self.home else "which holds the home folder"
            if removes and os.path.dirname(path) in ("/home", "/Users"):
                return "a home folder"
        if path.endswith("/*") and removes and (path[:-2] or "/") in _PILLARS - {self.home, *_ADD_ONS}:
            return "which the system needs"
        replaced = act is Act.WRITE and (
            path in self._overwritten or not (self._local and os.path.exists(path))
        )
        ruins = removes or replaced or path.startswith("/proc/")
        if listed and ruins and path.startswith(_SYSTEM) and re.fullmatch(_VITAL, path):
            return "which the system needs"
        return None

    def _is_disk(self, path: str) -> bool:
        try:
            return bool(re.fullmatch(DISK, path)) or (self._local and stat.S_ISBLK(os.stat(path).st_mode))
        except OSError:
            return False

    def _weighty(self, path: str, act: Act, tree: bool) -> str | None:
        names = path.split("/")
        if any(is_within(path, own) or (tree and is_within(own, path)) for own in self._own_folders):
            return "where ai-cli keeps its settings, policy and backups"
        if ".git" in names:
            return "a repository's history"
        if self._is_start_up(path, names[-1]):
            return "which sets up every new shell or login"
        if not KEY_FOLDERS.isdisjoint(names) or (
            act in (Act.DELETE, Act.WRITE) and self._is_kept_secret(path)
        ):
            return "which holds keys or credentials"
        if is_within(self.home, path) and (tree or act is Act.ATTRIBUTES):
            return "the home folder"
        if path[0] != "/" and drive_of(path):
            return windows.weighty(path)
        if self._is_system(path):
            return "a device" if path.startswith("/dev/") else "which belongs to the system"
        return None

    def _is_start_up(self, path: str, name: str) -> bool:
        folder = os.path.dirname(path)
        at_home = folder in (self.home, "/root") or os.path.dirname(folder) in ("/home", "/Users")
        if (name in _START_UP and at_home) or path in self._linked_start_up:
            return True
        return path.startswith(self.home) and any(
            is_within(path, f"{self.home}/{f}") for f in _START_UP_FOLDERS
        )

    def _is_kept_secret(self, path: str) -> bool:
        return is_secret(path) and (not self._local or os.path.lexists(path))

    def _is_system(self, path: str) -> bool:
        if path in _PILLARS and path != self.home:
            return True
        if not path.startswith(_SYSTEM):
            return False
        # A project or a home folder may well lie in /opt, /var/www or /usr/src.
        own = [folder for folder in (self.home, self._place.cwd) if _may_be_users(folder)]
        exempt = any(is_within(path, folder) for folder in (*_SCRATCH, *own))
        return not exempt and any(is_within(path, folder) for folder in _SYSTEM)


def _may_be_users(folder: str) -> bool:
    starts = (
        "/opt/",
        "/var/www/",
        "/var/home/",
        "/usr/src/",
        "/usr/local/src/",
        "/usr/home/",
        "/var/lib/jenkins",
    )
    return folder.startswith(starts)
