"""What the mapper may look at: the folder, the installed programs, and who the user is."""

import os
import stat
import time
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from ai_cli.core.portable import IS_WINDOWS, with_slashes
from ai_cli.core.records import Place
from ai_cli.shell.dialects import dialect_of
from ai_cli.shell.tools import tools

if TYPE_CHECKING:
    from ai_cli.safety.simulation import Simulation
else:  # slow to import, and `Environment` would compile its name if that were quoted
    Simulation = object

_KINDS = {stat.S_IFDIR: "folder", stat.S_IFREG: "file", stat.S_IFLNK: "link"}
_PROJECT_FILE_LIMIT = 1 << 20
_SECONDS_FOR_WALKS = 5
_LATE_WALK_LIMIT = 300
_INBOXES = ("downloads", "download", "desktop")
# Each may come in GNU's make on a system of BSD's, or the other way round, apart from the rest.
_SEPARATE_TOOLS = ("sed", "stat", "date", "du", "tar", "grep")


_Option = TypeVar("_Option")
_Seen = TypeVar("_Seen")


class Fork(NamedTuple):
    sides: int
    code: str  # of its question
    labels: Sequence[str]  # each side in a few words, where the explanations would look alike


class Forks:
    """The points at which a request can mean several things, each by its question, and the sides to take."""

    def __init__(self, taken: Mapping[str, int] | None = None) -> None:
        self.taken = taken or {}
        self.met: dict[str, Fork] = {}


class Environment(NamedTuple):
    place: Place
    dialect: str  # gnu or bsd: whose find is on the PATH
    is_root: bool
    programs: Collection[str] | None = None  # None: those on the PATH
    made: tuple[str, ...] = ()  # what earlier steps say that they make; a folder's path ends in a slash
    is_changed: bool = False  # an earlier clause may have changed files
    today: str = ""  # as YYYY-MM-DD; none: by the clock
    has_samples: bool = False  # they stand in for missing values, so what would happen to files can't be told
    forks: Forks | None = None
    simulation: Simulation | None = None  # of the earlier steps that change files
    seen: dict[Hashable, Any] | None = None  # a request is read many times, and the disk is looked at once
    deadline: float = float("inf")  # in the thread's processor time

    @classmethod
    def of(cls, place: Place) -> "Environment":
        dialect = _dialect(place, "find")
        return cls(place, dialect, is_root=hasattr(os, "geteuid") and os.geteuid() == 0)

    def for_request(self) -> "Environment":
        """Starts the memory and the time of one request, unless this is part of one."""
        if self.seen is not None:
            return self
        return self._replace(seen={}, deadline=time.thread_time() + _SECONDS_FOR_WALKS)

    @property
    def is_late(self) -> bool:
        return time.thread_time() > self.deadline

    def walk_limit(self, usual: int) -> int:
        """How many entries a walk may see. Once time is up, a large tree counts as too large."""
        return min(usual, _LATE_WALK_LIMIT) if self.is_late else usual

    def once(self, key: Hashable, look: Callable[[], _Seen]) -> _Seen:
        """What `look` finds on the disk as the earlier steps leave it."""
        seen, key = {} if self.seen is None else self.seen, (self.place.cwd, id(self.simulation), key)
        if key not in seen:
            seen[key] = look()
        found: _Seen = seen[key]
        return found

    def either(
        self, question: str, *options: _Option, code: str = "ambiguous", labels: Sequence[str] = ()
    ) -> _Option:
        """One of several meanings. The request is read with each, and the user is asked if they differ."""
        if self.forks is None:
            return options[0]
        self.forks.met[question] = Fork(len(options), code, labels)
        return options[self.forks.taken.get(question, 0)]

    def is_inbox(self, folder: str) -> bool:
        """Whether files arrive there from elsewhere, to be sorted."""
        return os.path.basename(self.absolute(folder)).lower() in _INBOXES

    def dialect_for(self, command: str) -> str:
        """Whose tools this command would meet."""
        words = command.split() if self.programs is None else ()
        program = next((name for name in _SEPARATE_TOOLS if name in words), None)
        return _dialect(self.place, program) if program else self.dialect

    def absolute(self, path: str) -> str:
        path = dialect_of(self.place.shell).with_slashes(path)
        if path == "~" or path.startswith("~/"):
            path = self.place.env.get("USERPROFILE" if IS_WINDOWS else "HOME", "~") + path[1:]
        return with_slashes(os.path.normpath(os.path.join(self.place.cwd, path)))

    def real(self, path: str) -> str:
        """The absolute path, with its links followed."""
        return os.path.realpath(self.absolute(path))

    def numbered(self, start: str, end: str = "") -> str:
        """The first free path that has a number from 2 up between these."""
        return next(path for number in count(2) if not self.exists(path := f"{start}{number}{end}"))

    def simulate(self, command: str) -> "Simulation":
        """The disk as it would be after the earlier steps and this bash command."""
        from ai_cli.safety.simulation import WALK_LIMIT, simulate

        before = self.simulation or simulate([], self.place._replace(shell="bash"))
        return self.once(("after", command), lambda: before.then(command, self.walk_limit(WALK_LIMIT)))

    def exists(self, path: str) -> bool:
        return self._kind(path, follow=False) is not None

    def is_folder(self, path: str) -> bool:
        return self._kind(path) == "folder"

    def is_file(self, path: str) -> bool:
        return self._kind(path) == "file"

    def is_link(self, path: str) -> bool:
        return self._kind(path, follow=False) == "link"

    def _kind(self, path: str, follow: bool = True) -> str | None:
        if (left := path.rpartition("/..")[0]) and "/../" in path + "/" and not self.is_folder(left):
            return None  # `absolute` takes `..` as text
        full = self.absolute(path)
        if self.simulation:
            disk = self.simulation.disk
            entry = disk.peek(full := disk.resolve(full, follow))
            if entry or full in disk.changes:
                return entry.kind if entry else None
        else:
            with suppress(OSError, ValueError):
                return _KINDS.get(stat.S_IFMT(os.stat(full, follow_symlinks=follow).st_mode), "other")
        return "folder" if full + "/" in self.made else "file" if full in self.made else None

    def names_in(self, folder: str) -> list[str]:
        if self.simulation:
            return self.simulation.disk.names(self.simulation.disk.resolve(self.absolute(folder)))
        full = self.absolute(folder)
        _, folders, files = self.once(("names", full), lambda: next(os.walk(full), ("", [], [])))
        return folders + files

    def has_subfolders(self, path: str) -> bool:
        return any(self.is_folder(f"{path}/{name}") for name in self.names_in(path))

    def origin(self, path: str) -> tuple[str, bool]:
        """The real file that the path's content comes from, and whether an earlier step changed it."""
        full = self.absolute(path)
        entry = self.simulation.disk.peek(self.simulation.disk.resolve(full)) if self.simulation else None
        if entry:
            return entry.origin or "", entry.changed or not entry.origin
        return "" if self.simulation else full, full in self.made

    def text_of(self, path: str, limit: int = _PROJECT_FILE_LIMIT) -> str:
        """The start of a file, or nothing. After an earlier step's edit, it is the text before that."""
        from ai_cli.core.files import text_of

        try:
            return text_of(self.origin(path)[0], limit)
        except OSError:
            return ""

    def has_program(self, name: str) -> bool:
        if self.programs is not None:
            return name in self.programs
        folders = self.place.env.get("PATH", os.defpath).split(os.pathsep)
        names = [name + ending for ending in (".exe", ".cmd", ".bat")] if IS_WINDOWS else [name]
        return any(os.access(os.path.join(folder, each), os.X_OK) for folder in folders for each in names)


def _dialect(place: Place, program: str) -> str:
    """A PowerShell form is written from the reading that GNU's tools would get."""
    is_bsd = dialect_of(place.shell).uses_unix_tools and tools(place.env, program) == "BSD"
    return "bsd" if is_bsd else "gnu"
