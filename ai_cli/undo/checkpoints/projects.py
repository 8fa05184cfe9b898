"""Which folder a checkpoint holds, and what it leaves out of it."""

import os
import re
import stat
from collections.abc import Collection, Iterator

from ai_cli.core.files import text_of
from ai_cli.core.paths import is_within
from ai_cli.core.portable import with_slashes

_REPOSITORIES = (".git", ".hg", ".jj", ".svn")
_MANIFESTS = ("pyproject.toml", "package.json", "Cargo.toml", "go.mod", "pom.xml", "Gemfile", "composer.json")
# Other programs work in these all the time, and a comparison would take that for the command's doing.
_SHARED = (
    r"(?i)(/private)?/(dev|proc|run|sys|System)(/.*)?|(/private)?/(boot|home|media|mnt|opt|srv|tmp|Users|Volumes)"
    r"|/usr(/local)?(/(s?bin|lib\w*|share))?|(/private)?/var(/\w+)?|/(s?bin|lib\w*|Library|Applications)"
    r"|\w:/(Windows(/.*)?|Users|Program[^/]*)?"
)
_SHARED_AT_HOME = r"/(\.cache|\.config|\.local(/share|/state)?|Library(/[^/]+)?|AppData(/[^/]+)?)"
_OWN_MEMORY = "/dev/shm/"

# Tools rewrite these whenever they run, so a change in one is nobody's work.
CACHES = frozenset(("__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".DS_Store"))
_REBUILDABLE = CACHES | {"node_modules", ".tox", ".nox", ".gradle", ".next", ".nuxt", ".parcel-cache"}
_MARKS_OF_REBUILDABLE = ("pyvenv.cfg", "CACHEDIR.TAG")


def projects_of(folder: str, home: str) -> list[str]:
    """The repository or project around `folder`, then `folder` itself: the first that fits is to be used."""
    above = list(_own_folders_from(folder, home))
    marked = (
        each
        for marks in (_REPOSITORIES, _MANIFESTS)
        for each in above
        if any(os.path.lexists(f"{each}/{mark}") for mark in marks)
    )
    return list(dict.fromkeys([next(marked, folder), folder])) if above else []


def _own_folders_from(folder: str, home: str) -> Iterator[str]:
    while folder and os.path.isdir(folder) and not _is_shared(folder, home):
        yield folder
        folder = folder.rpartition("/")[0]


def _is_shared(folder: str, home: str) -> bool:
    if is_within(home, folder) or "/" not in folder or os.stat(folder).st_mode & stat.S_ISVTX:
        return True
    if is_within(folder, home) and home != "/":
        return bool(re.fullmatch(_SHARED_AT_HOME, folder[len(home) :]))
    return bool(re.fullmatch(_SHARED, folder)) and not folder.startswith((_OWN_MEMORY, "/run/media/"))


def repository_elsewhere(root: str) -> str | None:
    """The `.git` that holds the history of a linked worktree or a submodule."""
    try:
        pointer = text_of(f"{root}/.git", 4096).removeprefix("gitdir: ").strip()
    except OSError:
        return None
    above, git, _ = with_slashes(os.path.realpath(os.path.join(root, pointer))).partition("/.git/")
    return f"{above}/.git" if pointer and git else None


def is_rebuildable(folder: str, names: Collection[str]) -> bool:
    return folder.rpartition("/")[2] in _REBUILDABLE or any(mark in names for mark in _MARKS_OF_REBUILDABLE)


def lies_in_rebuildable(below_root: str) -> bool:
    return not _REBUILDABLE.isdisjoint(below_root.split("/"))


def is_named(folder: str, command: str) -> bool:
    """Whether the command speaks of the folder, other than to run a program from it."""
    name = re.escape(folder.rpartition("/")[2])
    return bool(re.search(rf"(?<![\w.-]){name}(?![\w.-]|[/\\](\.?bin|Scripts)[/\\])", command))


def is_transient(folder: str, name: str) -> bool:
    """A lock or a daemon's socket in a repository. Brought back, it would only stand in git's way."""
    return name.endswith((".lock", ".ipc")) and "/.git/" in f"{folder}/"
