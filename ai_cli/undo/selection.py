"""Picks the steps of an entry that bring some of its paths back, for `undo N -- PATH`."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from ai_cli.core.errors import AiCliError
from ai_cli.core.paths import folders_above, is_within, relative
from ai_cli.core.spelling import other_spellings
from ai_cli.undo.databases import files_with
from ai_cli.undo.journal import Op, Record
from ai_cli.undo.state import is_folder


class NoSuchChangeError(AiCliError):
    pass


def steps_for(paths: Sequence[str], steps: dict[int, Record], cwd: str) -> set[int]:
    """Those at or below the paths, at the other ends of their moves, and the folders that they need.

    A path that no step has may be a pattern, since a shell can't expand one to files that have gone.
    """
    changes = {index: step.ends for index, step in steps.items() if step.op is not Op.FOLDER_TIME}
    changed = {end for ends in changes.values() for end in ends}
    known = changed | folders_above(changed)
    wanted: set[str] = set()
    for path in paths:
        depth = path.count("/")
        matches = (
            [path] if path in known else [p for p in known if p.count("/") == depth and fnmatchcase(p, path)]
        )
        _refuse_if_moved_with_folder(matches or [path], steps.values(), cwd)
        if not matches:
            raise NoSuchChangeError(
                f"that entry has no change of {relative(path, cwd)}; `undo diff` lists its files"
            )
        wanted.update(each for match in matches for each in files_with(match))
    wanted |= other_spellings(wanted, changed)
    while True:
        chosen = {index for index, ends in changes.items() if any(is_among(end, wanted) for end in ends)}
        ends = {end for index in chosen for end in changes[index]}
        if all(is_among(end, wanted) for end in ends):
            break
        wanted |= ends
    _refuse_if_moved_with_folder(wanted, (step for n, step in steps.items() if n not in chosen), cwd)
    above = folders_above(ends)
    for index, step in steps.items():
        is_needed = step.op is Op.NAME and is_folder(step.state) and step.path in above
        if is_needed or (step.op is Op.FOLDER_TIME and is_among(step.path, wanted)):
            chosen.add(index)
    return chosen


def is_among(path: str, folders: set[str]) -> bool:
    """Whether it is one of them, or lies below one."""
    return path in folders or not folders.isdisjoint(folders_above([path]))


def _refuse_if_moved_with_folder(paths: Iterable[str], steps: Iterable[Record], cwd: str) -> None:
    above = folders_above(paths := list(paths))
    for folder in (end for step in steps if step.op is Op.MOVED for end in step.ends if end in above):
        path = next(path for path in paths if is_within(path, folder))
        raise AiCliError(f"{relative(path, cwd)} moved with {relative(folder, cwd)}; name that folder")
