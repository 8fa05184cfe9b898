"""The real files, each looked at once: a folder's listing tells which of its names are regular files."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from itertools import groupby, islice
from typing import Literal, NamedTuple

Kind = Literal["file", "folder", "link", "other"]


class Entry(NamedTuple):
    kind: Kind
    origin: str | None = None  # the real path whose content it has
    link: str = ""
    changed: bool = False
    size: int = 0  # where there is no origin
    is_fresh: bool = False  # its modification time is now


class Listing:
    def __init__(self, folder: str, limit: int | None) -> None:
        self.names: list[str] = []
        self.others: set[str] = set()  # the names that aren't those of regular files
        # What we may not list, the command may not either.
        with suppress(OSError), os.scandir(folder.rstrip("/") + "/") as found:
            for item in islice(found, limit):
                self.names.append(item.name)
                if not item.is_file(follow_symlinks=False):
                    self.others.add(item.name)
        self.is_whole = len(self.names) != limit

    @cached_property
    def files(self) -> set[str]:
        files = set(self.names)
        files -= self.others
        return files


class RealFiles:
    """It remembers, so it serves for one moment.

    Reading a file's status takes five times as long as listing it. So once more than `most_measured` files
    are asked about, it `is_unmeasured`, and every size is 0.
    """

    def __init__(self, most_measured: int | None = None) -> None:
        self.is_unmeasured = False
        self._most_measured = most_measured
        self._entries: dict[str, Entry | None] = {}
        self._listings: dict[str, Listing] = {}
        self._sizes: dict[str, int] = {}

    @property
    def count(self) -> int:
        """How many entries have been listed."""
        return sum(len(listing.names) for listing in self._listings.values())

    def may_measure(self, count: int) -> bool:
        self.is_unmeasured |= self._most_measured is not None and count > self._most_measured
        return not self.is_unmeasured

    def entry(self, path: str) -> Entry | None:
        if path not in self._entries:
            folder, _, name = path.rpartition("/")
            listing = self._listings.get(folder)
            self._entries[path] = Entry("file", path) if listing and name in listing.files else _look(path)
        return self._entries[path]

    def listing(self, folder: str, limit: int | None = None) -> Listing:
        """It has at least `limit` names, if the folder has that many."""
        known = self._listings.get(folder)
        if not (known and (known.is_whole or (limit is not None and limit <= len(known.names)))):
            known = self._listings[folder] = Listing(folder, limit)
        return known

    def listed(self, folder: str) -> Listing | None:
        """As far as it has been listed so far."""
        return self._listings.get(folder)

    def files_below(self, top: str) -> Iterator[list[str]]:
        """The regular files of a tree, folder by folder."""
        pending = [top]
        while pending:
            entry = self.entry(path := pending.pop())
            if entry and entry.kind == "folder":
                listing, start = self.listing(path), path.rstrip("/") + "/"
                pending += [start + name for name in listing.others]
                yield [start + name for name in listing.names if name not in listing.others]

    def regular(self, paths: list[str]) -> list[str]:
        """Those of the paths that are regular files."""
        found: list[str] = []
        for folder, row in by_folder(paths):
            files, cut = listing.files if (listing := self.listed(folder)) else (), len(folder) + 1
            found += [p for p in row if p[cut:] in files or ((e := self.entry(p)) and e.kind == "file")]
        return found

    def sizes(self, paths: list[str]) -> list[int]:
        """A link has its own, and what is missing has 0."""
        known = self._sizes
        if not self.may_measure(
            len(known) + len(paths) - sum(map(known.__contains__, paths if known else ()))
        ):
            return [0] * len(paths)
        for path in paths:
            if path not in known:
                try:
                    known[path] = os.lstat(path).st_size
                except OSError:
                    known[path] = 0
        return [known[path] for path in paths]


_shared: ContextVar[RealFiles | None] = ContextVar("real_files", default=None)


def real_files() -> RealFiles:
    return _shared.get() or RealFiles()


@contextmanager
def one_look(most_measured: int | None = None) -> Iterator[RealFiles]:
    """Lets all stages in the block share what any has seen. Nothing may be run or asked in it."""
    token = _shared.set(files := _shared.get() or RealFiles(most_measured))
    try:
        yield files
    finally:
        _shared.reset(token)


def by_folder(paths: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Each row of paths that lie in one folder, with that folder. The root is an empty string."""
    end = 0
    for folder, row in groupby([path.rpartition("/")[0] for path in paths]):
        start, end = end, end + len(list(row))
        yield folder, paths[start:end]


def _look(path: str) -> Entry | None:
    try:
        mode = os.lstat(path).st_mode
        if stat.S_ISLNK(mode):
            return Entry("link", path, os.readlink(path))
    except (OSError, ValueError):
        return None
    return Entry("folder" if stat.S_ISDIR(mode) else "file" if stat.S_ISREG(mode) else "other", path)
