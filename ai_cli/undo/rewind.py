"""Plays a journal backwards in memory, over the files as they are now. Nothing on disk changes."""

import stat
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate

from ai_cli.core.portable import IS_WINDOWS
from ai_cli.core.spelling import misspelt
from ai_cli.undo.comparison import Piece, Version
from ai_cli.undo.entry import Entry
from ai_cli.undo.journal import Op, Record
from ai_cli.undo.patches import Extent, extents_of
from ai_cli.undo.state import HIDDEN, FileState, Inode, is_folder, names_in, observe

# Stands in for a folder that the journal needs and that has gone since.
MISSING_FOLDER = FileState(stat.S_IFDIR | 0o755)


class Node:
    """What was `found` at `site` on disk, and the `state` that the journal winds it back to."""

    __slots__ = ("children", "emptied", "found", "parent", "pieces", "pinned", "site", "state")

    def __init__(self, parent: "Node | None", site: str, found: FileState | None) -> None:
        self.parent = parent
        self.site = site
        self.found = self.state = found
        self.children: dict[str, Node] | None = None  # only those that were looked at
        self.pieces: tuple[Piece, ...] | None = None  # where the bytes are, if not all at `site`
        self.emptied = False  # a folder that the journal removes on its way
        self.pinned = False  # other paths depend on its records

    def child(self, name: str, likely_site: str = "") -> "Node":
        if self.children is None:
            self.children = {}
        if name not in self.children:
            site = _shared(_below(self.site, name), likely_site)
            self.children[name] = Node(self, site, _found_in(self.found, site))
        return self.children[name]

    def place_in(self, folder: "Node | None", path: str) -> None:
        self.parent = folder
        if folder and folder.children:
            folder.children[path.rpartition("/")[2]] = self

    def names(self) -> set[str]:
        return {*(self.children or ()), *(names_in(self.site) if is_folder(self.found) else ())}

    def lineage(self) -> Iterator["Node"]:
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def pin(self) -> None:
        node: Node | None = self
        while node and not node.pinned:
            node.pinned = True
            node = node.parent

    @property
    def before(self) -> Version:
        return (
            Version(self.state, self.pieces) if self.pieces is not None else Version.at(self.site, self.state)
        )

    @property
    def bytes_needed(self) -> int:
        """How much of the file at `site`, from its start, an undo keeps or builds on."""
        return max((p.start + p.length for p in self.before.pieces if p.path == self.site), default=0)

    @property
    def now(self) -> Version:
        return Version.at(self.site, self.found)


class Rewind:
    def __init__(self, entry: Entry, steps: dict[int, Record]) -> None:
        self.root = Node(None, "", observe("/"))
        self.subjects: dict[int, Node] = {}  # what each step acts on
        self.touched: dict[Node, None] = {}  # in order, all that an undo replaces or moves
        self.moved: set[Node] = set()
        self.strays: list[Node] = []  # in a folder that goes, and unknown to the journal
        self.missing_folders: list[Node] = []
        self.shared: dict[Inode, FileState] = {}  # the oldest state of each hard-linked file
        self._entry = entry
        self._folders: dict[str, Node] = {"": self.root}
        # Where letter case is ignored, a name that has gone still finds the file of its new spelling.
        for path in sorted(misspelt(end for step in steps.values() for end in step.ends)):
            node = self.node_at(path)
            node.found = node.state = None
        for index in sorted(steps, reverse=True):
            self.subjects[index] = self._play(steps[index])

    def node_at(self, path: str) -> Node:
        if path == "/":
            return self.root
        folder, _, name = path.rpartition("/")
        if folder not in self._folders:
            node = self.root
            for part in filter(None, folder.split("/")):
                node = node.child(part)
            self._folders[folder] = node
        return self._folders[folder].child(name, path)

    def walk(self) -> Iterator[tuple[str, Node]]:
        """Each node that was looked at, with the path at which an undo leaves it."""
        pending = [("", self.root)]
        while pending:
            path, node = pending.pop()
            yield path, node
            pending += [(_below(path, name), child) for name, child in (node.children or {}).items()]

    def discard(self) -> None:
        """Breaks the tree's cycles, so that its memory is free at once."""
        for _, node in self.walk():
            node.parent = None

    def pairs(self) -> Iterator[tuple[str, Version, Version]]:
        """Each path that may differ, also inside a renamed folder: as it was, and as it is."""
        pending = [("", self.root, self.root.found)]
        while pending:
            path, node, found = pending.pop()
            in_place = node.site == path
            if not in_place or node in self.touched or node.state is not node.found:
                yield path, node.before, Version.at(path, found)
            if in_place:
                names = set(node.children or ())
            else:
                names = node.names() | set(names_in(path) if is_folder(found) else ())
            for name in names:
                child = node.child(name)
                below = _shared(_below(path, name), child.site)
                here = child.found if child.site == below else _found_in(found, below)
                pending.append((below, child, here))

    def _play(self, record: Record) -> Node:
        node = self.node_at(record.path)
        if record.op is Op.FOLDER_TIME:
            return node
        self.touched[node] = None
        if record.op is Op.MOVED:
            return self._move_back(node, record)
        state = record.state
        if state and (state.is_shared or state.inode in self.shared):
            self.shared[state.inode] = state
            node.pin()
        if record.op is Op.ATTRIBUTES:
            node.state = with_attributes_of(state, node.state)
            return node
        if state and record.op is Op.PATCH:
            pieces = _patched(node.before.pieces, self._entry.path_of(record.backup), state.size)
            self._become(node, state)
            node.pieces = pieces
            return node
        later = node.before.pieces if record.kept else ()
        head = tuple(_within(later, _offsets(later), 0, record.kept)) if later else ()
        self._become(node, state)
        tail = (
            (Piece(self._entry.path_of(record.backup), state.size - record.kept),)
            if state and record.backup
            else ()
        )
        node.pieces = head + tail
        return node

    def _become(self, node: Node, state: FileState | None) -> None:
        if is_folder(node.state) and not is_folder(state):
            self._empty(node)
        if state:
            self._need_folder(node.parent)
        node.state = state

    def _empty(self, folder: Node) -> None:
        pending = [folder]
        while pending:
            node = pending.pop()
            node.emptied = True
            for child in map(node.child, node.names()):
                if child.state:
                    if node is folder:
                        self.strays.append(child)
                    if is_folder(child.state):
                        pending.append(child)
                    child.state = None

    def _need_folder(self, node: Node | None) -> None:
        while node and not is_folder(node.state):
            if node.state is HIDDEN:  # for all we know, a folder
                return
            node.state = MISSING_FOLDER
            self.missing_folders.append(node)
            node = node.parent

    def _move_back(self, vacated: Node, record: Record) -> Node:
        arrived = self.node_at(record.other)
        self.touched[arrived] = None
        self.moved |= {vacated, arrived}
        vacated.pin()
        arrived.pin()
        self._become(vacated, None)
        self._need_folder(vacated.parent)
        source_folder, destination_folder = vacated.parent, arrived.parent
        arrived.place_in(source_folder, record.path)
        vacated.place_in(destination_folder, record.other)
        if arrived.children or vacated.children:
            self._folders = {"": self.root}
        return arrived


def with_attributes_of(old: FileState | None, current: FileState | None) -> FileState | None:
    """`current` with an earlier mode, owner and time. A file whose length has changed keeps its time."""
    if not old or not current or not current.mode:
        return current and old
    if stat.S_IFMT(old.mode) != stat.S_IFMT(current.mode):
        return current
    mtime = old.mtime if old.size == current.size or is_folder(old) else current.mtime
    return current._replace(mode=old.mode, uid=old.uid, gid=old.gid, mtime=mtime, xattrs=old.xattrs)


def _patched(pieces: tuple[Piece, ...], backup: str, size: int) -> tuple[Piece, ...]:
    """The first `size` bytes of `pieces`, with the backup's extents laid over them."""
    extents: list[Extent] = []
    with suppress(OSError):  # the check for conflicts names a missing backup
        extents = sorted(extents_of(backup))
    starts = [0, *(extent.offset + extent.length for extent in extents)]
    ends = [*(extent.offset for extent in extents), size]
    patched: list[Piece] = []
    offsets = _offsets(pieces)
    for number, (start, end) in enumerate(zip(starts, ends, strict=True)):
        patched += _within(pieces, offsets, start, end)
        patched += (Piece(backup, each.length, each.position) for each in extents[number : number + 1])
    return tuple(patched)


def _within(pieces: tuple[Piece, ...], offsets: list[int], start: int, end: int) -> Iterator[Piece]:
    for index in range(bisect_right(offsets, start) - 1, min(bisect_left(offsets, end), len(pieces))):
        first, last = max(start, offsets[index]), min(end, offsets[index + 1])
        if first < last:
            yield Piece(pieces[index].path, last - first, pieces[index].start + first - offsets[index])


def _offsets(pieces: tuple[Piece, ...]) -> list[int]:
    return [0, *accumulate(piece.length for piece in pieces)]


def _found_in(folder: FileState | None, path: str) -> FileState | None:
    """Never looks through a symlink, nor takes what can't be seen for absent."""
    return observe(path) if is_folder(folder) or folder is HIDDEN else None


def _shared(path: str, known: str) -> str:
    """Paths are a third of a large entry's memory, so each is kept once."""
    return known if path == known else path


def _below(folder: str, name: str) -> str:
    """On Windows, what lies below the top is the drives."""
    return name if IS_WINDOWS and not folder else f"{folder}/{name}"
