"""Finds which file went where, from the versions of the changed paths alone."""

import zlib
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Mapping

from ai_cli.undo.comparison import Version
from ai_cli.undo.state import is_folder

_Versions = dict[str, Version]


def find_sources(changed: Mapping[str, tuple[Version, Version]]) -> dict[str, str]:
    """Maps each path to which a file has moved, to the path that it had before.

    A move keeps a file's mode, size and time. One to another disk is a copy, so there content decides.
    An inode's device is left out, since a rehearsal's overlay has its own.
    """
    left = {path: old for path, (old, new) in changed.items() if _is_replaced(old, new)}
    came = {path: new for path, (old, new) in changed.items() if _is_replaced(new, old)}
    if not (shared := {*map(_look, left.values())} & {*map(_look, came.values())}):
        return {}
    left, came = ({path: v for path, v in side.items() if _look(v) in shared} for side in (left, came))
    sources = _pair(left, came, lambda _, version: version.state and version.state.number)
    sources |= _pair(left, came, lambda path, version: (path.rpartition("/")[2], _checksum(version)))
    return sources | _pair(left, came, lambda _, version: _checksum(version))


def _is_replaced(version: Version, other: Version) -> bool:
    """Whether `version` is a file, or a folder where the other version is none."""
    return bool(version.state) and not (is_folder(version.state) and is_folder(other.state))


def _look(version: Version) -> Hashable:
    state = version.state
    assert state
    return state.mode, state.mtime, state.target, 0 if is_folder(state) else state.size


def _checksum(version: Version) -> Hashable:
    """Of its first megabyte. A file that can't be read matches no other."""
    try:
        return zlib.crc32(next(version.chunks()))
    except OSError:
        return object()


def _pair(left: _Versions, came: _Versions, key: Callable[[str, Version], Hashable]) -> dict[str, str]:
    """Takes the pairs that agree in their look and `key` out of both sides."""
    waiting: defaultdict[Hashable, deque[str]] = defaultdict(deque)
    for path in sorted(left) if came else ():
        waiting[_look(left[path]), key(path, left[path])].append(path)
    sources = {}
    for path in sorted(came) if left else ():
        if candidates := waiting.get((_look(came[path]), key(path, came[path]))):
            del came[path], left[source := candidates.popleft()]
            if source != path:
                sources[path] = source
    return sources
