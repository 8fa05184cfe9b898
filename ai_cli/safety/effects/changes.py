"""Lists the files that a command's steps would leave different."""

import os
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Literal

from ai_cli.core.records import Act, Change, Effects, Step, without_holders
from ai_cli.safety.effects.disk import Disk, join
from ai_cli.safety.effects.modes import may_change
from ai_cli.safety.effects.real_files import Entry, RealFiles, by_folder, one_look

LIST_LIMIT = 1_000_000  # folder entries looked at for one list

_Kind = Literal["deleted", "modified"]


def survey(effects: Effects, limit: int) -> tuple[tuple[Change, ...], bool]:
    """The net changes that a walk of `limit` entries finds, sorted by path, and whether those are all.

    Where the files are too many to measure, one change may stand for all the like ones of its folder.
    """
    with one_look() as files:
        steps = list(map(Step, effects.targets) if effects.steps is None else effects.steps)
        comparison = _Comparison(files, limit, steps)
    changes = sorted(comparison.changes(), key=attrgetter("path"))
    if sources := comparison.sources(changes):
        from ai_cli.core.moves import mark_moves

        changes = mark_moves(changes, sources)
    if (mode := only_mode(steps)) and files.may_measure(len(changes)):
        changes = [change for change in changes if _takes_mode(change.path, mode)]
    if files.is_unmeasured and any(map(attrgetter("size"), changes)):  # some sizes would mislead
        changes = [change._replace(size=0) if change.size else change for change in changes]
    return tuple(without_holders(changes)), not (comparison.before.exhausted or comparison.after.exhausted)


def only_mode(steps: Sequence[Step]) -> str:
    """The mode, if setting that one is all that the steps do."""
    mode = steps[0].mode if steps else ""
    return mode if all(step.mode == mode for step in steps if mode) else ""


def _takes_mode(path: str, mode: str) -> bool:
    try:
        return may_change(mode, os.lstat(path).st_mode)
    except OSError:
        return True


class _Comparison:
    """Regular files that only share their folder's fate are taken by the folder, and not one by one."""

    def __init__(self, files: RealFiles, limit: int, steps: list[Step]) -> None:
        self.before, self.after = Disk(limit), Disk(limit)
        self._files = files
        self._steps = steps
        self._count = 0  # of the regular files that are deleted or modified
        self._brings_files = any(step.target.source for step in steps)
        self._arrivals: dict[str, str] = {}  # for a file's real path, another that gets it as it is

    def changes(self) -> list[Change]:
        steps = self._steps
        deleted = [step.target.path for step in steps if step.target.act is Act.DELETE]
        if len(deleted) == len(steps) == len(self._files.regular(deleted)):
            return self._of_files(list(dict.fromkeys(deleted)), "deleted")
        end = len(steps)
        while end and steps[end - 1].target.act is Act.ATTRIBUTES:
            end -= 1
        start, modified = 0, dict[str, list[str]]()
        for at in [at for at, step in enumerate(steps) if step.target.tree]:
            if steps[at].target.act is Act.ATTRIBUTES:
                self.after.apply_all(steps[start:at])
                modified.update(self._change_tree(steps[at], is_final=at >= end))
                start = at + 1
        self.after.apply_all(steps[start:])
        self._files.may_measure(sum(map(len, modified.values())))
        changes = self._differences()
        for folder, names in modified.items():
            own = self.after.changed_names(folder)
            changes += self._of_names(folder, [name for name in names if name not in own], "modified")
        return changes

    def sources(self, changes: list[Change]) -> dict[str, str]:
        """Maps each path to which a file has moved, to its old path. Of several copies, one counts."""
        return {
            self._arrivals[path]: path
            for path, kind, *_ in (changes if self._arrivals else ())
            if path in self._arrivals
            if kind == "deleted" or ((entry := self.after.peek(path)) and entry.origin != path)
        }

    def _change_tree(self, step: Step, is_final: bool) -> dict[str, list[str]]:
        """Applies it throughout a tree. If no later step can move them, regular files are only returned."""
        disk, pending = self.after, [step.target.path]
        reached, files = [step], dict[str, list[str]]()
        while pending:
            if (entry := disk.peek(path := pending.pop())) and not entry.link:
                reached.append(Step(step.target._replace(path=path)))
                names, start = disk.names(path), join(path, "")
                others = disk.irregular_among(path, names) if is_final else set(names)
                files[path] = [name for name in names if name not in others]
                pending += [start + name for name in others]
        disk.apply_all(reached)
        return files

    def _differences(self) -> list[Change]:
        changed = self.after.changes
        gone = self._files.regular([path for path, entry in changed.items() if entry is None])
        brought = {
            path: entry.origin
            for path, entry in changed.items()
            if entry
            and entry.kind == "file"
            and entry.origin
            and not (entry.changed or self.before.real(path))
        }
        changes = self._of_files(gone, "deleted") + self._of_new_files(list(brought), list(brought.values()))
        pending = list(set(changed).difference(gone, brought))
        while pending:
            path = pending.pop()
            old, new = self.before.real(path), self.after.peek(path)
            if old and new and new.origin != path and self.before.resolve(path, follow=False) != path:
                old = None  # it was found under another spelling
            was_folder, is_folder = (entry is not None and entry.kind == "folder" for entry in (old, new))
            if was_folder and is_folder and new and new.origin == path:
                changes += [Change(path, "modified", is_folder=True)] if new.changed else []
                continue
            if new and new.origin and new.origin != path and not new.changed:
                self._arrivals[new.origin] = path
            if was_folder or is_folder:
                files, others = self._inside(path, new.origin if new and is_folder else None)
                changes += files
                pending += others
            if old and (new is None or (is_folder and not was_folder)):
                changes.append(Change(path, "deleted", self._size(old), was_folder))
            elif new and (old is None or (was_folder and not is_folder)):
                changes.append(Change(path, "created", self._size(new), is_folder))
            elif new and new != old and not is_folder:
                changes.append(Change(path, "modified", self._size(new)))
        return changes

    def _inside(self, folder: str, origin: str | None) -> tuple[list[Change], Iterator[str]]:
        """For a folder that goes or comes: the changes of its regular files, and the other paths in it."""
        old, new, start = self.before.names(folder), self.after.names(folder), join(folder, "")
        own = self.after.changed_names(folder)  # which are compared anyway
        if old and not new:
            others = self.before.irregular_among(folder, old)
            left_out = others | own
            changes = self._of_names(folder, [name for name in old if name not in left_out], "deleted")
        elif origin and not old:
            others = self.before.irregular_among(origin, new)
            names = [name for name in new if name not in others and name not in own]
            changes = self._of_new_files([start + n for n in names], [join(origin, n) for n in names])
        else:
            changes, others = [], {*old, *new}
        return changes, (start + name for name in others - own)

    def _of_names(self, folder: str, names: list[str], kind: _Kind) -> list[Change]:
        start = join(folder, "")
        # A move is told by its two ends, and a repository's fate by the names of its files.
        self._count += len(names)
        if (
            names
            and not self._files.may_measure(self._count)
            and not self._brings_files
            and ".git/" not in start
        ):
            return [Change(start + min(names), kind, stands_for=len(names))]
        paths = [start + name for name in names]
        return [Change(path, kind, size) for path, size in zip(paths, self._files.sizes(paths), strict=True)]

    def _of_files(self, paths: list[str], kind: _Kind) -> list[Change]:
        rows = ((folder, [path[len(folder) + 1 :] for path in row]) for folder, row in by_folder(paths))
        return [change for folder, names in rows for change in self._of_names(folder, names, kind)]

    def _of_new_files(self, paths: list[str], origins: list[str]) -> list[Change]:
        self._arrivals.update(zip(origins, paths, strict=True))
        return [
            Change(path, "created", size)
            for path, size in zip(paths, self._files.sizes(origins), strict=True)
        ]

    def _size(self, entry: Entry) -> int:
        return (
            entry.size if entry.kind == "folder" or not entry.origin else self._files.sizes([entry.origin])[0]
        )
