"""The files as they would be partway through a command: the real ones, under the changes so far."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby

from ai_cli.core.portable import IS_WINDOWS, drive_of, true_case, with_slashes
from ai_cli.core.records import Act, Step
from ai_cli.core.spelling import Spellings, folded
from ai_cli.safety.effects.real_files import Entry, Kind, by_folder, real_files

WALK_LIMIT = 200_000  # folder entries looked at for one command
_LISTED_FOR_EACH = 100  # entries that take less time to list than one file takes to judge
_REPEATS_FOR_ONE = 4  # an entry that is looked at again costs this much less
_MAX_LINKS = 40
_MAX_PATH = 4096
_REMOVING = (Act.DELETE, Act.MOVE)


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
        self._files = real_files()
        self._listed: set[str] = set()  # whole
        self._spellings = Spellings()
        self._put_as: dict[tuple[str, str], str] = {}  # the latest spelling of each changed name
        self._folders: dict[str, str] = {}  # where each word for a folder leads, if through no link
        self._passed: set[str] = set()  # the paths on the way to those

    @property
    def exhausted(self) -> bool:
        return self.allowance < 0

    def fork(self, limit: int) -> "Disk":
        """A copy to make further changes on, with a new allowance and no doubts."""
        disk = Disk(limit, self.blind)
        disk.changes, disk.modes_changed, disk._files = dict(self.changes), self.modes_changed, self._files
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
        changes = self.changes
        ancestor = path if changes else ""
        while ancestor and ancestor not in changes:
            ancestor = ancestor.rpartition("/")[0]
        if not ancestor:
            return self.real(path)
        entry = changes[ancestor]
        if ancestor == path or entry is None:
            return entry
        if entry.kind != "folder" or entry.origin is None:
            return None
        inner = self.real(join(entry.origin, path[len(ancestor) :].lstrip("/")))
        return inner._replace(is_fresh=True) if inner and entry.is_fresh else inner

    def kind(self, path: str) -> Kind | None:
        entry = self.entry(path)
        return entry.kind if entry else None

    def real(self, path: str) -> Entry | None:
        return None if self.blind else self._files.entry(path)

    def resolve(self, path: str, follow: bool = True) -> str:
        """Follows links as the kernel does: in the last name only if asked to, or before a slash."""
        if len(path) > _MAX_PATH:
            return os.path.normpath(path)[:_MAX_PATH]
        if IS_WINDOWS:
            return _resolve_on_windows(path, follow)
        folder, _, name = path.rpartition("/")
        if (start := self._plain_folder(folder)) is not None:
            return self._resolve_from(start, name, follow)[0]
        return self._resolve_from("", path, follow)[0]

    def _plain_folder(self, word: str) -> str | None:
        """Where it leads, if that is a folder and no link or doubt lies on the way. It is remembered."""
        if word not in self._folders and ".." not in word:
            path, links = self._resolve_from("", word, follow=True)
            if not links and (entry := self.peek(path)) and entry.kind == "folder":
                self._folders[word] = path.rstrip("/")
                self._passed.update(lineage(path))
        folder = self._folders.get(word)
        return None if folder and self.doubtful and self.is_doubtful(folder) else folder

    def _resolve_from(self, done: str, rest: str, follow: bool) -> tuple[str, int]:
        """With the number of links that it followed."""
        pending, links = rest.split("/")[::-1], 0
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
        return done or "/", links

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
        self.allowance -= len(changed) // _REPEATS_FOR_ONE + 1
        self.relied_on_doubt = self.relied_on_doubt or not self.doubtful.isdisjoint(changed)
        present = {path.rpartition("/")[2]: self.changes[path] is not None for path in sorted(changed)}
        return [name for name, there in (dict.fromkeys(names, True) | present).items() if there]

    def _real_names(self, folder: str) -> list[str]:
        if folder in self._listed:
            names = self._files.listing(folder).names
            self.allowance -= len(names) // _REPEATS_FOR_ONE + bool(names)
            return [] if self.exhausted else list(names)
        most = max(self.allowance, 0)
        names = self._files.listing(folder, most + 1).names
        self.allowance -= min(len(names), most + 1)
        if len(names) <= most:
            self._listed.add(folder)
        return names[:most]

    def changed_names(self, folder: str) -> set[str]:
        paths = self._below.get(folder, ())
        return {path.rpartition("/")[2] for path in paths if path in self.changes}

    def irregular_among(self, folder: str, names: list[str]) -> set[str]:
        """Of what `names` gave: all that isn't surely a regular file that is still as it really is."""
        listing = self._files.listed(folder)
        if not (listing and self._is_in_place(folder)):
            return set(names)
        others = listing.others if listing.is_whole else set(names) - listing.files
        others = others | self.changed_names(folder)
        return others.intersection(names) if others else others

    def regular_among(self, folder: str, names: list[str]) -> set[str]:
        """The names of regular files that are still as they really are. It may miss some."""
        if not self._is_in_place(folder):
            return set()
        start, changes = join(folder, ""), self.changes
        files = self._files.listing(folder, _LISTED_FOR_EACH * len(names)).files
        return {name for name in files.intersection(names) if start + name not in changes}

    def free_among(self, folder: str, names: set[str]) -> set[str]:
        """The names that nothing in the folder has or had, in any spelling. It may miss some."""
        entry = self.peek(folder)
        if not entry or entry.kind != "folder":
            return set()
        listing = self._files.listing(entry.origin, _LISTED_FOR_EACH * len(names)) if entry.origin else None
        start, spellings = join(folder, ""), {folded(name): name for name in names}
        if (listing and not listing.is_whole) or len(spellings) < len(names):
            return set()
        taken = set(map(folded, listing.names if listing else ()))
        return {
            name
            for key, name in spellings.items()
            if key not in taken and (folder, key) not in self._put_as and start + name not in self.changes
        }

    def _is_in_place(self, folder: str) -> bool:
        """Whether it is the real folder of that path, with the real files' times."""
        entry = self.peek(folder)
        is_real = entry and entry.kind == "folder" and entry.origin == folder and not entry.is_fresh
        return bool(is_real) and not self.is_doubtful(folder)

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
        if act in _REMOVING:
            self._clear(path)
            self.put(path, None)
        elif source is not None and (brought := self.peek(source)):
            self._bring(source, path, brought)
        elif link:
            self.put(path, Entry("link", link=link, changed=True))
        elif (old := self.peek(path)) is None:
            kind: Kind = "folder" if step.is_folder else "file"
            self.put(path, Entry(kind, changed=True, size=step.size, is_fresh=not step.size))
        elif act is Act.CREATE:
            self.put(path, old)
        elif act is Act.WRITE and old.kind == "link":
            self.put(path, Entry("file", changed=True))
        else:
            self.put(path, old._replace(changed=True, is_fresh=old.is_fresh or act is not Act.ATTRIBUTES))

    def apply_all(self, steps: Iterable[Step]) -> None:
        for act, group in groupby(steps, lambda step: step.target.act):
            row = list(group)
            if act in _REMOVING:
                self._put_all([step.target.path for step in row], [None] * len(row))
            elif not self._bring_files(row):
                for step in row:
                    self.apply(step)

    def _bring_files(self, steps: list[Step]) -> bool:
        """Applies them at once, if each brings a regular file and none takes what another brings."""
        paths, sources = [step.target.path for step in steps], [step.target.source or "" for step in steps]
        if not all(sources) or not set(paths).isdisjoint(sources):
            return False
        entries = list(map(self.peek, sources))
        if are_files := all(entry and entry.kind == "file" for entry in entries):
            self._put_all(paths, entries)
        return are_files

    def _put_all(self, paths: list[str], entries: list[Entry | None]) -> None:
        """Each takes the place of all that was at its path or below."""
        end = 0
        for folder, row in by_folder(paths):
            start, end = end, end + len(row)
            for path in self._below.keys() & row:
                self._clear(path)
            self.changes.update(zip(row, entries[start:end], strict=True))
            if entries[start]:
                self._put_as.update(((folder, folded(path[len(folder) + 1 :])), path) for path in row)
            self.doubtful.difference_update(row if self.doubtful else ())
            self.log += row
            self._forget_folders(row)
            self._note_way_to(row[0])
            self._below.setdefault(folder or "/", set()).update(row if folder else set(row) - {"/"})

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
        if folder not in self._below:
            return []
        found = list(self._below[folder])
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
        self._forget_folders([path])
        self._note_way_to(path)

    def _forget_folders(self, changed: list[str]) -> None:
        if not self._passed.isdisjoint(changed):
            self._folders, self._passed = {}, set()

    def _note_way_to(self, path: str) -> None:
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
