"""Replays a simulation's changes, and tells whether a file's content is still anywhere afterwards."""

from collections import defaultdict
from collections.abc import Iterator

from ai_cli.core.files import are_equal
from ai_cli.core.records import Act, Step, Target
from ai_cli.safety.effects.disk import Disk, lineage
from ai_cli.safety.effects.journal import Event
from ai_cli.safety.effects.real_files import Entry

_PACKED = "/\0"  # the folder that holds archives' members; no real path has a NUL


class Contents:
    """Content is known by its origin: its real path, or a made-up name if a command wrote it."""

    def __init__(self, walk_limit: int) -> None:
        self.disk = Disk(walk_limit)
        # For each member, its archive's origin, or "" if it was sent away.
        self._archives: dict[str, str] = {}
        self._members: dict[str, list[str]] = defaultdict(list)
        self._holders: dict[str, list[str]] | None = None

    @property
    def next_origin(self) -> str:
        """The name that the next written content gets."""
        return f"\0{len(self.disk.log)}"

    def apply(self, event: Event, step: Step) -> None:
        path, act, _, source = step.target
        self._holders = None
        is_new = event.replaces or self.disk.peek(path) is None
        if act in (Act.WRITE, Act.APPEND) and is_new and not (source or event.link or step.is_folder):
            self.disk.put(path, Entry("file", self.next_origin, changed=True))
        elif act is not Act.ATTRIBUTES:
            self.disk.apply(step, event.link)

    def pack(self, path: str, archive: str) -> None:
        member, entry = f"{_PACKED}/{len(self._archives)}", self.disk.peek(archive) if archive else None
        self._holders = None
        self._archives[member] = entry.origin or "" if entry else ""
        self._members[self._archives[member]].append(member)
        self.disk.apply(Step(Target(member, Act.WRITE, source=path)))

    def files(self, path: str) -> Iterator[tuple[str, Entry]]:
        """The regular files at or below `path`."""
        return ((each, entry) for each, entry in self.disk.walk(path) if entry.kind == "file")

    def originals_in(self, origin: str) -> list[str]:
        """The user's own files and folders that this content stands for: itself, or what was packed in it."""
        members = self._members.get(origin, ())
        packed = (self.disk.peek(each) for member in members for each in self.disk.changed_within(member))
        inner = [entry.origin for entry in packed if entry and entry.origin and entry.origin != origin]
        return [each for each in [origin, *inner] if not each.startswith("\0")]

    def survives(self, origin: str, unedited: bool = False, seen: tuple[str, ...] = ()) -> bool:
        if self._holders is None:
            self._holders = defaultdict(list)
            for path, entry in self.disk.changes.items():
                if entry and entry.origin:
                    self._holders[entry.origin].append(path)
        copies = (path + origin[len(top) :] for top in lineage(origin) for path in self._holders.get(top, ()))
        for path in (origin, *copies):
            entry = self.disk.peek(path)
            if entry and entry.origin == origin and not (unedited and entry.changed):
                archive = self._archives.get("/".join(path.split("/")[:3]))
                if not archive or (archive not in seen and self.survives(archive, seen=(*seen, archive))):
                    return True
        return False

    def are_alike(self, one: Entry, other: Entry | None) -> bool:
        if other is None or one.kind != other.kind or one.changed or other.changed:
            return one == other
        if one.origin == other.origin or not (one.origin and other.origin):
            return one.origin == other.origin
        try:
            return are_equal(one.origin, other.origin)
        except OSError:
            return False
