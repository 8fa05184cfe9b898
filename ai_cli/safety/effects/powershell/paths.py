"""Where PowerShell's paths lead: either slash, `~`, drives, and wildcards that ignore letter case."""

import os
import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ai_cli.core.portable import IS_WINDOWS, drive_of, is_absolute, true_case
from ai_cli.core.records import Act, Risk, Target
from ai_cli.safety.effects.disk import join
from ai_cli.safety.effects.powershell import wildcards
from ai_cli.safety.effects.powershell.values import Item, Maybe, Value, bare, maybe, text_of, unrolled
from ai_cli.safety.effects.real_files import Entry
from ai_cli.safety.effects.values import UNKNOWN, is_known, known_start, shown

if TYPE_CHECKING:
    from ai_cli.safety.effects.powershell.interpreter import Interpreter

_SWEEPING = ("*", "*.*", "**")
_REGISTRY = r"(?i)HK[A-Z_]+:.*|Registry:.*"
_VITAL_KEYS = r"(?i)(HKLM:|Registry::(HKLM|HKEY_LOCAL_MACHINE))(/(SYSTEM|SOFTWARE|SAM|SECURITY))?(/\0\?)?"
_HIDDEN_ON_WINDOWS = 2


class Paths:
    """Resolves and lists PowerShell's paths.

    A full path has slashes and no `.` or `..`. One on a drive such as `Env:` starts with that.
    """

    def __init__(self, shell: "Interpreter") -> None:
        self._shell = shell
        self._ledger = shell.ledger
        self._disk = shell.ledger.disk

    def full(self, word: str, cwd: str | None = None) -> str:
        """Makes a path absolute. PowerShell takes `link/..` as text, not as the kernel does."""
        cwd = cwd or self._shell.scope.cwd
        word = re.sub(r"(?i)^(Microsoft\.PowerShell\.Core/)?FileSystem::", "", word.replace("\\", "/"))
        if word == "~" or word.startswith("~/"):
            word = self._shell.home + word[1:]
        if word.startswith("\0"):
            return word
        if self._shell.on_windows and word.startswith("//"):
            return "UNC:" + word[1:]  # shares and `\\?\` paths aren't followed
        drive = _drive(word)
        rest = word[len(drive) :]
        if not drive:
            drive = _drive(cwd)
            rest = rest if rest.startswith("/") else f"{cwd[len(drive) :]}/{rest}"
        elif drive.upper() == drive_of(cwd) and not rest.startswith("/"):
            rest = f"{cwd[2:]}/{rest}"
        if rest.startswith("\0") or (not is_known(rest) and "/.." in rest):
            return UNKNOWN
        path = posixpath.normpath("/" + rest.lstrip("/"))
        if drive.endswith("::"):
            return drive + path[1:]
        return true_case((drive_of(drive + "/") or drive) + path.rstrip("/")) if drive else path

    def is_here(self, path: str) -> bool:
        """Whether the path is on this machine's file system, or unknown."""
        return is_absolute(path) or path.startswith("\0")

    def entry(self, path: str, follow: bool = True) -> Entry | None:
        return self._disk.entry(self.real(path, follow)) if is_known(path) and is_absolute(path) else None

    def real(self, path: str, follow: bool = True) -> str:
        """Resolves the symlinks in a path."""
        return self._disk.resolve(path, follow)

    def is_folder(self, path: str) -> bool:
        entry = self.entry(path)
        return entry is not None and entry.kind == "folder"

    def is_hidden(self, path: str) -> bool:
        if not IS_WINDOWS:
            return path.rpartition("/")[2].startswith(".")
        try:
            return bool(getattr(os.lstat(path), "st_file_attributes", 0) & _HIDDEN_ON_WINDOWS)
        except OSError:
            return False

    def children(self, folder: str, hidden_too: bool) -> list[str]:
        inside = (join(folder, name) for name in sorted(self._disk.names(self.real(folder)), key=str.lower))
        return [path for path in inside if hidden_too or not self.is_hidden(path)]

    def named(self, value: Value, literal: bool, hidden_too: bool = False) -> list[Value]:
        """Each full path that a parameter's value names. One that is in doubt is a `Maybe`."""
        found: list[Value] = []
        for each in unrolled(value):
            word = text_of(bare(each))
            if not word:
                continue
            paths = [self.full(word)] if literal else self.matching(word, hidden_too)
            found += map(maybe, paths) if isinstance(each, Maybe) else paths
        return found

    def matching(self, word: str, hidden_too: bool) -> list[Value]:
        """The paths that a wildcard matches.

        A word with no wildcard names its path whether or not that exists.
        """
        cwd = (
            re.sub(r"[`*?\[\]]", r"`\g<0>", self._shell.scope.cwd)
            if is_known(self._shell.scope.cwd)
            else None
        )
        pattern = self.full(word, cwd)
        if not wildcards.is_pattern(pattern):
            return [wildcards.unescape(pattern)]
        self._ledger.selecting = True
        start = re.split(r"(?<!`)[*?\[]", known_start(pattern))[0].rpartition("/")[0]
        folder, names = wildcards.unescape(start) or "/", pattern[len(start) + 1 :].split("/")
        if names[0] in _SWEEPING:
            self.note_sweep(folder, False)
        unlisted = [Maybe(join(folder, UNKNOWN) if "/" in known_start(pattern) else UNKNOWN)]
        if not is_known(pattern) or not is_absolute(pattern):
            return unlisted
        found = [folder]
        for name in names:
            found = [path for each in found for path in self._matching_in(each, name, hidden_too)]
        return found + (unlisted if self._disk.exhausted else [])

    def _matching_in(self, folder: str, pattern: str, hidden_too: bool) -> Iterator[str]:
        if not wildcards.is_pattern(pattern):
            path = join(folder, wildcards.unescape(pattern))
            return iter([path] if self.entry(path, follow=False) else [])
        paths = self.children(folder, hidden_too)
        return (path for path in paths if wildcards.matches(pattern, os.path.basename(path)))

    def note_sweep(self, folder: str, deep: bool) -> None:
        key = self.real(folder) if is_absolute(folder) and is_known(folder) else folder
        self._ledger.sweeps[key] = deep or self._ledger.sweeps.get(key, False)

    def read(self, path: str) -> None:
        if self.is_here(path):
            self._ledger.read(path, self._shell.scope)
        elif path.lower().startswith("env:"):
            self._shell.variables.note_shown(path[5:])
        else:
            self._ledger.account.reads.append(shown(path))

    def write(self, path: str, act: Act, tree: bool = False) -> bool | None:
        if not self.is_here(path):
            self.change_elsewhere(path, act, tree)
            return None
        return self._ledger.write(path, self._shell.scope, act, tree)

    def locate(self, path: str, act: Act, tree: bool = False) -> str | None:
        """The file that is to be changed, with no last link followed; or `None`, with a note of why not."""
        if self.is_here(path):
            return self._ledger.locate(path, self._shell.scope, act, follow=False, tree=tree)
        self.change_elsewhere(path, act, tree)
        return None

    def change_elsewhere(self, path: str, act: Act, tree: bool = False) -> None:
        ledger, drive = self._ledger, path.partition(":")[0]
        if drive.lower() == "env":
            self._shell.variables.assign("env:" + path[5:], None if act is Act.DELETE else UNKNOWN)
        elif re.fullmatch(_REGISTRY, path):
            ledger.beyond("a change to the registry")
            wrecks = act is Act.DELETE and re.fullmatch(_VITAL_KEYS, path)
            verb = "deletes" if act is Act.DELETE else "changes"
            ledger.concern(Risk.CRITICAL if wrecks else Risk.HIGH, f"{verb} {path} in the registry")
        elif drive_of(path):
            self._change_on_windows(path, act, tree)
        else:
            ledger.unknown_code(path, f"changes {path}, on a drive that isn't followed")
            if act is Act.DELETE and drive.lower() not in ("variable", "alias", "function"):
                ledger.concern(Risk.HIGH, f"deletes {path}")

    def _change_on_windows(self, path: str, act: Act, tree: bool) -> None:
        """Notes a change on a Windows drive that this machine doesn't have."""
        ledger, folder = self._ledger, known_start(path).rpartition("/")[0]
        ledger.vague += 1
        is_wide = act is Act.DELETE and (tree or not is_known(path))
        ledger.concern(Risk.HIGH if is_wide else Risk.MEDIUM, f"changes {path}, which is a Windows path")
        if is_known(path):
            ledger.reaches.append(Target(path, act, tree))
        elif folder in ledger.sweeps:
            ledger.reaches += [Target(folder, act, tree or ledger.sweeps[folder]), Target(f"{folder}/*", act)]
        else:
            ledger.reaches.append(Target(folder, act))


def _drive(path: str) -> str:
    """`C:`, `Env:`, or a provider's name such as `Registry::`."""
    found = re.match(r"[^/:\0]+::?", path)
    return found[0] if found else ""


def as_items(paths: list[Value]) -> list[Value]:
    return [Maybe(Item(path.value)) if isinstance(path, Maybe) else Item(path) for path in paths]
