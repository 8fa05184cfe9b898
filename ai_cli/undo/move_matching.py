"""Finds which file went where, from the versions of the changed paths alone."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping

from ai_cli.undo.comparison import Version
from ai_cli.undo.state import is_folder

_Sides = dict[str, tuple[Hashable, Version]]  # by path, with what a move keeps of it


def find_sources(changed: Mapping[str, tuple[Version, Version]]) -> dict[str, str]:
    """Maps each path to which a file has moved, to the path that it had before.

    A move keeps a file's mode, size and time. One to another disk is a copy, so there content decides.
    An inode's device is left out, since a rehearsal's overlay has its own.
    """
    left, came = _replaced(changed, 0), _replaced(changed, 1)
    shared = {look for look, _ in left.values()} & {look for look, _ in came.values()}
    left, came = ({path: each for path, each in side.items() if each[0] in shared} for side in (left, came))
    sources = _pair(left, came, lambda _, version: version.state and version.state.number)
    sources |= _pair(left, came, lambda path, version: (path.rpartition("/")[2], _checksum(version)))
    return sources | _pair(left, came, lambda _, version: _checksum(version))


def _replaced(changed: Mapping[str, tuple[Version, Version]], side: int) -> _Sides:
    """The files on this side, and its folders where the other side has none."""
    return {
        path: ((state.mode, state.mtime, state.target, 0 if is_folder(state) else state.size), version)
        for path, versions in changed.items()
        if (state := (version := versions[side]).state)
        if not (is_folder(state) and is_folder(versions[1 - side].state))
    }


def _checksum(version: Version) -> Hashable:
    """Of its first megabyte. A file that can't be read matches no other."""
    try:
        return zlib.crc32(next(version.chunks()))
    except OSError:
        return object()


def _pair(left: _Sides, came: _Sides, key: Callable[[str, Version], Hashable]) -> dict[str, str]:
    """Takes the pairs that look alike and agree in `key` out of both sides."""
    if not (left and came):
        return {}
    waiting: defaultdict[Hashable, list[str]] = defaultdict(list)
    for path in sorted(left, reverse=True):
        look, version = left[path]
        waiting[look, key(path, version)].append(path)
    sources = {}
    for path in sorted(came):
        look, version = came[path]
        if candidates := waiting.get((look, key(path, version))):
            del came[path], left[source := candidates.pop()]
            if source != path:
                sources[path] = source
    return sources
