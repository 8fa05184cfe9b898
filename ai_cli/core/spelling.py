"""How a name is spelt on a disk that takes it in any letter case or Unicode form, as a Mac's does."""

import os
import sys
from collections.abc import Collection, Iterable

from ai_cli.core.paths import is_within
from ai_cli.core.portable import with_slashes


def system_folds_case() -> bool:
    """Whether this system's disks ignore letter case, unless they are set up not to."""
    return sys.platform in ("darwin", "win32")


def folded(text: str) -> str:
    """The same for all spellings of a name."""
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    return normalize("NFD", normalize("NFD", text).casefold())


class Spellings:
    """Asks the disk, since one machine may have both kinds. It remembers, so it serves for one moment."""

    def __init__(self) -> None:
        self._listings: dict[str, tuple[set[str], dict[str, str]]] = {}
        self._folding: dict[str, bool] = {}

    def stored(self, path: str) -> str:
        """The path with its last name as the folder lists it; as it is, if nothing is there."""
        folder, _, name = path.rpartition("/")
        if name.isascii() and not self._folds(folder, name):
            return path
        names, by_key = self._listing(folder)
        other = None if name in names else by_key.get(folded(name))
        return f"{folder}/{other}" if other and os.path.lexists(path) else path

    def stored_throughout(self, path: str) -> str:
        """As `stored`, for each name of a path that has no links."""
        done, *names = path.split("/")
        for name in names:
            done = self.stored(f"{done}/{name}")
        return done

    def folds(self, folder: str) -> bool:
        """Whether the folder ignores case or, if nothing in it can tell, the nearest one above it."""
        name = next((n for n in self._listing(folder)[0] if n.isascii() and n != n.swapcase()), None)
        if name:
            return self._folds(folder, name)
        return "/" in folder and self.folds(folder.rpartition("/")[0])

    def _folds(self, folder: str, name: str) -> bool:
        """False also where the name can't tell, since it is missing or has no letters."""
        if folder not in self._folding:
            if name == (other := name.swapcase()) or not os.path.lexists(f"{folder}/{name}"):
                return False
            is_found = os.path.lexists(f"{folder}/{other}")
            self._folding[folder] = is_found and not {name, other} <= self._listing(folder)[0]
        return self._folding[folder]

    def _listing(self, folder: str) -> tuple[set[str], dict[str, str]]:
        if folder not in self._listings:
            try:
                names = os.listdir(folder + "/")
            except (OSError, ValueError):
                names = []
            self._listings[folder] = set(names), {folded(name): name for name in names}
        return self._listings[folder]


def real_path(path: str) -> str:
    """As `os.path.realpath`, spelt as stored on any system, and with forward slashes."""
    return with_slashes(Spellings().stored_throughout(os.path.realpath(path)))


def misspelt(paths: Iterable[str]) -> set[str]:
    """Of paths that differ only in spelling, those that reach a file which has another's."""
    first: dict[str, str] = {}
    rivals: set[str] = set()
    for path in paths:
        if (other := first.setdefault(folded(path), path)) != path:
            rivals |= {path, other}
    spellings = Spellings()
    return {path for path in rivals if spellings.stored(path) != path}


def other_spellings(paths: Iterable[str], known: Collection[str]) -> set[str]:
    """Those of `known` that the disk takes for one of `paths`, or for a folder above one."""
    if not (shared := set(map(folded, misspelt(known)))):
        return set()
    met = {key for path in map(folded, paths) for key in shared if is_within(path, key)}
    return {path for path in known if folded(path) in met}
