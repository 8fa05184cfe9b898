"""Reads a repository's refs and commits from two versions of its files.

It runs no git, since it also works inside a rehearsal, where the command may have changed git's settings.
"""

import os
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress

from ai_cli.core.git_changes import RepositoryChange, git_record, ref_kind
from ai_cli.undo.comparison import Version
from ai_cli.undo.state import observe

_BEFORE, _AFTER = _SIDES = (0, 1)
_OBJECT_BYTES = 1 << 16  # enough for a commit's header and subject
_UNFINISHED = {
    "rebase-merge/head-name": "rebase",
    "rebase-apply/next": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}

_Changed = Mapping[str, tuple[Version, Version]]


def compare_repositories(changed: _Changed) -> dict[str, RepositoryChange]:
    """Each repository's change, under the path of one of its changed files."""
    by_folder: defaultdict[str, dict[str, tuple[Version, Version]]] = defaultdict(dict)
    for path, versions in changed.items():
        if (record := git_record(path)) and any(each.pieces for each in versions):
            by_folder[record[0]][record[1]] = versions
    found = {}
    for folder, files in by_folder.items():
        config = {"config": changed[path]} if (path := f"{folder}/config") in changed else {}
        found[f"{folder}/{min(files)}"] = _Repository(folder, files | config).change()
    return {path: change for path, change in found.items() if any(change.head)}


def _renames(refs: tuple[tuple[str, str, str], ...]) -> tuple[tuple[str, str], ...]:
    """A ref that went, and one of its kind that came at the same commit."""
    gone = {(ref_kind(name)[0], old): name for name, old, new in refs if not new}
    came = {(ref_kind(name)[0], new): name for name, old, new in refs if not old}
    return tuple((gone[key], came[key]) for key in gone if key in came)


class _Repository:
    def __init__(self, folder: str, changed: _Changed) -> None:
        self._folder = folder
        self._changed = changed
        self._packed = [self._packed_refs(side) for side in _SIDES]

    def change(self) -> RepositoryChange:
        old_head, new_head = (self._text("HEAD", side).removeprefix("ref: ") for side in _SIDES)
        names = {name for name in self._changed if name.startswith("refs/") and not name.endswith(".lock")}
        names |= {name for name, _ in self._packed[_BEFORE].items() ^ self._packed[_AFTER].items()}
        ids = (
            (name, self._id(name, _BEFORE), self._id(name, _AFTER)) for name in sorted(names - {"refs/stash"})
        )
        refs = tuple((name, old, new) for name, old, new in ids if old != new)
        tips = [old_head, new_head, *(tip for ref in refs for tip in ref[1:])]
        old, new = map(self._stashes, _SIDES)
        renames = _renames(refs)
        renamed = {name for pair in renames for name in pair}
        return RepositoryChange(
            (old_head, new_head),
            tuple(ref for ref in refs if ref[0] not in renamed),
            renames,
            tuple(self._commits_from(tips)),
            (tuple(old[id] for id in old if id not in new), tuple(new[id] for id in new if id not in old)),
            (self._unfinished(_BEFORE), self._unfinished(_AFTER)),
            "index" in self._changed,
            self._bytes("config", _BEFORE) != self._bytes("config", _AFTER),
        )

    def _bytes(self, name: str, side: int) -> bytes:
        path = f"{self._folder}/{name}"
        version = self._changed[name][side] if name in self._changed else Version.at(path, observe(path))
        try:
            return b"".join(version.chunks())
        except OSError:
            return b""

    def _text(self, name: str, side: int) -> str:
        return os.fsdecode(self._bytes(name, side)).strip()

    def _packed_refs(self, side: int) -> dict[str, str]:
        lines = (line.partition(" ") for line in self._text("packed-refs", side).splitlines())
        return {name: id for id, _, name in lines if name.startswith("refs/")}

    def _id(self, ref: str, side: int) -> str:
        """An annotated tag that was just made gives its commit. A ref to another ref gives none."""
        id = self._text(ref, side) or self._packed[side].get(ref, "")
        tag = self._object(id, "tag")
        return tag.split("\n")[0].removeprefix("object ") if tag else id if id.isalnum() else ""

    def _object(self, id: str, kind: str) -> str:
        """The text of an object of this kind, if it exists on one side only, so that git may not know it."""
        name = f"objects/{id[:2]}/{id[2:]}"
        sides = [side for side in _SIDES if name in self._changed and self._changed[name][side].state]
        with suppress(zlib.error):
            data = (
                zlib.decompressobj().decompress(self._bytes(name, *sides), _OBJECT_BYTES)
                if len(sides) == 1
                else b""
            )
            header, _, text = os.fsdecode(data).partition("\0")
            return text if header.startswith(f"{kind} ") else ""
        return ""

    def _commits_from(self, tips: list[str]) -> Iterator[tuple[str, tuple[str, ...], str]]:
        seen = set()
        while tips:
            if (id := tips.pop()) not in seen and (commit := self._object(id, "commit")):
                seen.add(id)
                header, _, message = commit.partition("\n\n")
                parents = tuple(line[7:] for line in header.split("\n") if line.startswith("parent "))
                tips += parents
                yield id, parents, message.partition("\n")[0]

    def _stashes(self, side: int) -> dict[str, str]:
        """Each one's message by its id, from the lines of the stash's log: `OLD NEW AUTHOR<tab>MESSAGE`."""
        log = self._text("logs/refs/stash", side) if self._id("refs/stash", side) else ""
        lines = (line.partition("\t") for line in log.splitlines())
        return {fields.partition(" ")[2].partition(" ")[0]: message for fields, _, message in lines}

    def _unfinished(self, side: int) -> str:
        return next((what for name, what in _UNFINISHED.items() if self._bytes(name, side)), "")
