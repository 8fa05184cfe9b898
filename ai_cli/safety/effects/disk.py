"""The files as they would be partway through a command: the real ones, under the changes so far."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from ai_cli.core.portable import IS_WINDOWS, drive_of, true_case, with_slashes
from ai_cli.core.records import Act, Step
from ai_cli.core.spelling import Spellings, folded

WALK_LIMIT = 200_000  # folder entries looked at for one command
_MAX_LINKS = 40
_MAX_PATH = 4096

Kind = Literal["file", "folder", "link", "other"]


class Entry(NamedTuple):
    kind: Kind
    origin: str | None = None  # the real path whose content it has
    link: str = ""
    changed: bool = False
    size: int = 0  # where there is no origin
    is_fresh: bool = False  # its modification time is now


class Disk:
    """A view of the real files with simulated changes on top.

    Paths are absolute, with no link among their folders, and spelt as stored; `resolve` makes them so.
    """

    def __init__(self, limit: int = WALK_LIMIT, blind: bool = False) -> None:
        self.allowance = limit
        self.blind = blind  # another machine's files, of which nothing is known
        self.changes: dict[str, Entry | None] = {}
        self.log: list[str] = []
        self.doubtful: set[str] = set()  # changed by a step that may not happen
        self.doubted: set[int] = set()  # the positions of such steps in the log
        self.relied_on_doubt = False  # something was concluded from a doubtful path
        self.modes_changed = False  # throughout some tree
        self._below: dict[str, set[str]] = {}  # for each folder, its children that lead to changes
        self._real: dict[str, Entry | None] = {}
        self._spellings = Spellings()
        self._put_as: dict[tuple[str, str], str] = {}  # the latest spelling of each changed name

    @property
    def exhausted(self) -> bool:
        return self.allowance < 0

    def fork(self, limit: int) -> "Disk":
        """A copy to make further changes on, with a new allowance and no doubts."""
        disk = Disk(limit, self.blind)
        disk.changes, disk.modes_changed, disk._real = dict(self.changes), self.modes_changed, self._real
        disk._below = {folder: set(paths) for folder, paths in self._below.items()}
        disk._spellings, disk._put_as = self._spellings, dict(self._put_as)
        return disk

    def trust(self) -> None:
        """Takes every change so far to have happened."""
        self.doubtful, self.relied_on_doubt = set(), False

    @contextmanager
    def separate_budget(self, limit: int) -> Iterator[None]:
        """Lets the block look at up to `limit` entries without using the allowance. For hints only."""
        allowance, relied_on_doubt, self.allowance = (
            self.allowance,
            self.relied_on_doubt,
            min(limit, self.allowance),
        )
        try:
            yield
        finally:
            self.allowance, self.relied_on_doubt = allowance, relied_on_doubt

    def entry(self, path: str) -> Entry | None:
        if self.doubtful and self.is_doubtful(path):
            self.relied_on_doubt = True
        return self.peek(path)

    def is_doubtful(self, path: str) -> bool:
        return not self.doubtful.isdisjoint(lineage(path))

    def peek(self, path: str) -> Entry | None:
        """As `entry`, but doesn't record that the answer may be uncertain."""
        if self.changes:
            for ancestor in lineage(path):
                if ancestor in self.changes:
                    entry = self.changes[ancestor]
                    if ancestor == path or entry is None:
                        return entry
                    if entry.kind != "folder" or entry.origin is None:
                        return None
                    inner = self.real(join(entry.origin, path[len(ancestor) :].lstrip("/")))
                    return inner._replace(is_fresh=True) if inner and entry.is_fresh else inner
        return self.real(path)

    def kind(self, path: str) -> Kind | None:
        entry = self.entry(path)
        return entry.kind if entry else None

    def real(self, path: str) -> Entry | None:
        if path not in self._real:
            self._real[path] = self._look(path)
        return self._real[path]

    def _look(self, path: str) -> Entry | None:
        if self.blind:
            return None
        try:
            mode = os.lstat(path).st_mode
            if stat.S_ISLNK(mode):
                return Entry("link", path, os.readlink(path))
        except (OSError, ValueError):
            return None
        return Entry("folder" if stat.S_ISDIR(mode) else "file" if stat.S_ISREG(mode) else "other", path)

    def resolve(self, path: str, follow: bool = True) -> str:
        """Follows links as the kernel does: in the last name only if asked to, or before a slash."""
        if len(path) > _MAX_PATH:
            return os.path.normpath(path)[:_MAX_PATH]
        if IS_WINDOWS:
            return _resolve_on_windows(path, follow)
        pending = path.split("/")[::-1]
        done, links = "", 0
        while pending:
            name = pending.pop()
            if name == "..":
                done = done.rpartition("/")[0]
            elif name not in ("", "."):
                here = self.spelt(f"{done}/{name}")
                link = self._link(here) if (follow or pending) and links < _MAX_LINKS else ""
                if link:
                    links += 1
                    pending += link.split("/")[::-1]
                done = here if not link else "" if link[0] == "/" else done
        return done or "/"

    def spelt(self, path: str) -> str:
        """The path with its last name as it is stored, where the disk takes other spellings for it."""
        folder, _, name = path.rpartition("/")
        if self.blind or self.changes.get(path):
            return path
        put = self._put_as.get((folder, folded(name)), path)
        if put != path and self.changes.get(put) and self._spellings.folds(folder):
            return put
        holder = self.peek(folder) if self.changes and folder else None
        origin = holder.origin if holder and holder.origin else folder  # it may have been moved
        return folder + self._spellings.stored(f"{origin}/{name}")[len(origin) :]

    def _link(self, path: str) -> str:
        if path.startswith(("/proc/", "/dev/fd", "/dev/std")):  # these would lead to our own files
            return ""
        entry = self.peek(path)
        if path in self.doubtful and any(each and each.link for each in (entry, self.real(path))):
            self.relied_on_doubt = True
        return entry.link if entry else ""

    def names(self, folder: str) -> list[str]:
        """What the folder holds, cut short once the allowance is spent."""
        entry = self.entry(folder)
        if entry is None or entry.kind != "folder":
            return []
        names = self._real_names(entry.origin) if entry.origin else []
        if self.exhausted:  # the way to each change stays open
            leading = (os.path.basename(path) for path in self._below.get(folder, ()) if self.peek(path))
            names = list(dict.fromkeys([*names, *sorted(leading)]))
        changed = [path for path in self._below.get(folder, ()) if path in self.changes]
        if not changed:
            return names
        self.allowance -= len(changed)
        self.relied_on_doubt = self.relied_on_doubt or not self.doubtful.isdisjoint(changed)
        present = {os.path.basename(path): self.changes[path] is not None for path in sorted(changed)}
        return [name for name, there in (dict.fromkeys(names, True) | present).items() if there]

    def _real_names(self, folder: str) -> list[str]:
        names = []
        try:
            with os.scandir(join(folder, "")) as found:
                for item in found:
                    self.allowance -= 1
                    if self.exhausted:
                        break
                    names.append(item.name)
                    if item.is_file(follow_symlinks=False):
                        self._real[item.path] = Entry("file", item.path)
        except OSError:
            pass  # what we may not list, the command may not either
        return names

    def walk(self, path: str) -> Iterator[tuple[str, Entry]]:
        """The path and all below it, parents first, with no link followed."""
        pending = [path]
        while pending:
            path = pending.pop()
            if entry := self.entry(path):
                yield path, entry
                if entry.kind == "folder":
                    pending += [join(path, name) for name in reversed(self.names(path))]

    def touched_below(self, folder: str) -> bool:
        return bool(self._below.get(folder))

    def apply(self, step: Step, link: str = "") -> None:
        path, act, tree, source = step.target
        self.modes_changed |= tree and act is Act.ATTRIBUTES
        old = self.peek(path)
        if act in (Act.DELETE, Act.MOVE):
            self._clear(path)
            self.put(path, None)
        elif source is not None and (brought := self.peek(source)):
            self._bring(source, path, brought)
        elif link:
            self.put(path, Entry("link", link=link, changed=True))
        elif old is None:
            kind: Kind = "folder" if step.is_folder else "file"
            self.put(path, Entry(kind, changed=True, size=step.size, is_fresh=not step.size))
        elif act is Act.CREATE:
            self.put(path, old)
        elif act is Act.WRITE and old.kind == "link":
            self.put(path, Entry("file", changed=True))
        else:
            self.put(path, old._replace(changed=True, is_fresh=old.is_fresh or act is not Act.ATTRIBUTES))

    def doubt_since(self, mark: int) -> None:
        self.doubtful.update(self.log[mark:])
        self.doubted.update(range(mark, len(self.log)))

    def _bring(self, source: str, path: str, entry: Entry) -> None:
        inside = [(old, self.changes[old]) for old in self._changes_below(source)]
        self.allowance -= len(inside)
        self._clear(path)
        self.put(path, entry)
        for old, change in inside if not self.exhausted else ():
            self.put(path + old[len(source) :], change)
            self.relied_on_doubt = self.relied_on_doubt or old in self.doubtful

    def _changes_below(self, folder: str) -> list[str]:
        found = list(self._below.get(folder, ()))
        for path in found:
            found += self._below.get(path, ())
        return [path for path in found if path in self.changes]

    def changed_within(self, path: str) -> list[str]:
        """The path itself, and the changed paths below it."""
        return [path, *self._changes_below(path)]

    def _clear(self, folder: str) -> None:
        for path in self._changes_below(folder):
            del self.changes[path]

    def put(self, path: str, entry: Entry | None) -> None:
        self.changes[path] = entry
        if entry:
            folder, _, name = path.rpartition("/")
            self._put_as[folder, folded(name)] = path
        self.doubtful.discard(path)
        self.log.append(path)
        while path != "/":
            parent = parent_of(path)
            siblings = self._below.setdefault(parent, set())
            if path in siblings:
                break
            siblings.add(path)
            path = parent


def _resolve_on_windows(path: str, follow: bool) -> str:
    """Resolves a path by Windows's rules.

    Windows takes `..` as text. A drive's top is `C:`, so that `parent_of` leads there.
    """
    path = with_slashes(os.path.realpath(path + "/") if follow else os.path.normpath(path)).rstrip("/")
    return true_case(path) if drive_of(path) else path or "/"


def join(folder: str, name: str) -> str:
    return folder + name if folder.endswith("/") else f"{folder}/{name}"


def parent_of(path: str) -> str:
    return path.rpartition("/")[0] or "/"


def lineage(path: str) -> Iterator[str]:
    """The path and each folder above it, but for the root."""
    while path:
        yield path
        path = path.rpartition("/")[0]
