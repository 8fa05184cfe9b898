"""Finds the files of a set that are copies of another, so that a command can name those it deletes."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache
from typing import NamedTuple

from ai_cli.core.files import has_content
from ai_cli.core.formatting import counted, some_of
from ai_cli.shell import quoting
from ai_cli.shell.powershell import quoting as powershell
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import Selection, fits
from ai_cli.translation.mapper.meaning.values import Declined, Path, ShellText, Slots
from ai_cli.translation.mapper.render import find, ranking

_SAMPLE = 1 << 16  # bytes
_MOST_READ = 8 << 30
_LONGEST_COMMAND = 60_000  # characters; Linux takes no argument of 128 KB


class _File(NamedTuple):
    path: Path
    real: str
    inode: tuple[int, int]
    size: int
    modified: int


_PREFERENCES: dict[str, Callable[[_File], int]] = {
    "oldest": lambda file: file.modified,
    "newest": lambda file: -file.modified,
}


def removals(selection: Selection, preference: str, mark: str, env: Environment) -> Slots:
    """The commands that delete the copies, or only those whose name has a match for the glob `mark`.

    Each copy is compared again just before it goes, so that a command run later never takes the last.
    """
    key = ("duplicates", find.command(selection, env), selection.order, preference)
    pairs = env.once(key, lambda: _pairs(selection, preference, env))
    pairs = [(kept, copy) for kept, copy in pairs if fits(os.path.basename(copy), [f"*{mark}*"])]
    if not pairs:
        raise Declined(f"There is nothing to do: I found no such duplicates among {selection}.", "no-files")
    steps, length = [], 0
    for kept, copy in pairs:
        steps.append("cmp {0} {1} && rm {1}".format(*map(quoting.quote_path, (kept, copy))))
        if (length := length + len(steps[-1].encode(errors="replace"))) > _LONGEST_COMMAND:
            break
    pairs, left = pairs[: len(steps)], len(pairs) - len(steps)
    form = (
        "if ((Get-FileHash -LiteralPath {0}).Hash -eq (Get-FileHash -LiteralPath {1}).Hash) "
        "{{ Remove-Item -LiteralPath {1} -Force }}"
    )
    return {
        "removals": ShellText(" && ".join(steps)),
        "pwsh_removals": ShellText("; ".join(form.format(*map(powershell.quote_path, it)) for it in pairs)),
        "copies": counted(len(pairs), "duplicate"),
        "originals": some_of(list(dict.fromkeys(kept for kept, _ in pairs))),
        "left": left or None,
    }


def _pairs(selection: Selection, preference: str, env: Environment) -> list[tuple[Path, Path]]:
    """The file that stays, and a copy of it. Empty files, hard links and the targets of links all stay."""
    paths = None if selection.order else ranking.matches(selection, env)
    links = ranking.matches(Selection(selection.roots, "link"), env)
    if paths is None or links is None:
        raise Declined("I can't list those files beforehand. Name one folder, in a request of its own.")
    linked = set(map(os.path.realpath, links))
    files = [
        _File(
            ranking.as_written(path, selection, env), path, (it.st_dev, it.st_ino), it.st_size, it.st_mtime_ns
        )
        for path in dict.fromkeys(paths)
        if os.access(path, os.R_OK) and has_content(path) and (it := os.lstat(path))
    ]
    groups = _alike([files], lambda file: file.size)
    groups = _by_content(_by_content(groups, _SAMPLE), None)
    prefer = _PREFERENCES.get(preference, lambda file: file.real not in linked)
    pairs = []
    for group in groups:
        kept = min(group, key=lambda it: (prefer(it), it.path.count("/"), len(it.path), it.modified, it.path))
        pairs += [(kept.path, it.path) for it in group if it.inode != kept.inode and it.real not in linked]
    return sorted(pairs)


def _by_content(groups: list[list[_File]], limit: int | None) -> list[list[_File]]:
    if sum(min(file.size, limit or file.size) for group in groups for file in group) > _MOST_READ:
        raise Declined("There is too much here to compare. Name a subfolder, or a kind of file.")
    return _alike(groups, lambda file: _digest(file, limit))


def _alike(groups: Iterable[list[_File]], key: Callable[[_File], Hashable]) -> list[list[_File]]:
    parts = defaultdict(list)
    for number, group in enumerate(groups):
        for file in group:
            parts[number, key(file)].append(file)
    return [part for part in parts.values() if part[1:]]


@lru_cache(maxsize=100_000)  # a command is written several times
def _digest(file: _File, limit: int | None) -> bytes:
    try:
        with open(file.real, "rb") as opened:
            return (
                hashlib.sha256(opened.read(limit)) if limit else hashlib.file_digest(opened, "sha256")
            ).digest()
    except OSError:
        return os.fsencode(file.real)
