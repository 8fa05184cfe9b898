"""The read-only tools: list, read, search and the map of the repository."""

import difflib
import fnmatch
import os
import re
import signal
import stat
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import accumulate, islice, takewhile
from typing import NamedTuple

from ai_cli.agent.decoding import decoded, lines_of
from ai_cli.agent.secret_files import TOOLS_FOLDERS
from ai_cli.agent.secrets import Secrets
from ai_cli.agent.workspace import TaskWorkspace, ToolError
from ai_cli.core.formatting import counted, size_text
from ai_cli.pipeline.write_diffs import MaskPart
from ai_cli.safety.effects.secret_files import is_secret
from ai_cli.safety.masking import MASK

FILE_LIMIT = 8 << 20
_MOST_ENTRIES, _MOST_MATCHES, _MOST_MAPPED, _LONGEST_MATCH = 500, 200, 300, 300
_SEARCH_SECONDS = 10
_DEFINITION = (
    r"(?m)^(?:(?:export|default|pub|public|async) )*"
    r"(?:def|class|function|func|fn|struct|enum|trait|interface|type) +(?:\([^)\n]*\) *)?(\w+)"
)
_CODE = (".py", ".js", ".jsx", ".ts", ".tsx", ".go", ".rs", ".rb", ".java", ".kt", ".php", ".swift")


class Excerpt(NamedTuple):
    text: str
    whole_lines: range  # counted from 0


def list_directory(workspace: TaskWorkspace, path: str = ".", depth: int = 1) -> str:
    folder = workspace.resolve(path or ".")
    os.scandir(folder).close()  # for the error that a walk passes over
    rows = [
        _row(entry, folder) for entry in islice(_walk(workspace, folder, max(depth, 1)), _MOST_ENTRIES + 1)
    ]
    if len(rows) > _MOST_ENTRIES:
        rows[-1] = f"[only the first {_MOST_ENTRIES} entries are listed]"
    return "\n".join(rows) or "The folder is empty."


def excerpt(
    text: str, room: int, start_line: int = 1, end_line: int | None = None, mask: MaskPart | None = None
) -> Excerpt:
    """The whole lines that fit in `room` characters, with a closing note if some are left out."""
    lines = lines_of(text)
    first, last = max(start_line, 1), min(end_line or len(lines), len(lines))
    if first > last:
        raise ToolError(f"there are no such lines; it has {counted(len(lines), 'line')}")
    ends = list(
        takewhile(lambda end: end <= room + 1, accumulate(len(x) + 1 for x in lines[first - 1 : last]))
    )
    start = _offset(lines, first - 1)
    stop = start + (ends[-1] - 1 if ends else room)
    shown = mask(text, start, stop) if mask else text[start:stop]
    if not ends:
        shown += f" [this line is cut short; it has {len(lines[first - 1]):,} characters]"
    if (count := len(ends) or 1) < len(lines):
        end = first + count - 1
        onwards = f"; no more fit, so go on with start_line={end + 1}" if end < last else ""
        shown += f"\n[lines {first}-{end} of {len(lines)}{onwards}]"
    return Excerpt(shown, range(first - 1, first - 1 + len(ends)))


def search_files(
    workspace: TaskWorkspace, secrets: Secrets, pattern: str, path: str = ".", glob: str = "*"
) -> str:
    try:
        wanted = re.compile(pattern)
    except (re.error, OverflowError, RecursionError):
        wanted = re.compile(re.escape(pattern))  # `add(` is meant as it stands
    top = workspace.resolve(path or ".")
    matches: list[str] = []
    os.stat(top)
    try:
        with _time_limit(_SEARCH_SECONDS):
            for match in _matches(workspace, secrets, top, wanted, glob or "*"):
                if len(matches) == _MOST_MATCHES:
                    return "\n".join([*matches, f"[only the first {_MOST_MATCHES} matches are listed]"])
                matches.append(match)
    except _TimeUpError:
        matches.append(f"[the search was stopped after {_SEARCH_SECONDS} s; narrow it]")
    return "\n".join(matches) or "Nothing matches."


def repository_map(workspace: TaskWorkspace, path: str = ".") -> str:
    top = workspace.resolve(path or ".")
    listed = workspace.git("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", top)
    if listed is None:
        names = [workspace.name(file) for file in islice(_files(workspace, top), 20 * _MOST_MAPPED)]
    else:
        names = listed.split("\0")[:-1]
    rows = git_changes(workspace, _MOST_MAPPED)
    for name in sorted(sorted(names, key=lambda name: name.count("/"))[:_MOST_MAPPED]):
        definitions = []
        with suppress(OSError, ToolError):
            definitions = (
                re.findall(_DEFINITION, text_of(workspace.resolve(name))) if name.endswith(_CODE) else []
            )
        rows.append(f"{name}: {', '.join(definitions[:12])}" if definitions else name)
    if len(names) > _MOST_MAPPED:
        rows.append(f"[{len(names) - _MOST_MAPPED:,} deeper files are left out]")
    return "\n".join(rows) or "There are no files."


def nearest_paths(workspace: TaskWorkspace, path: str) -> str:
    """Says how to go on after a path that doesn't exist."""
    by_name: defaultdict[str, list[str]] = defaultdict(list)
    for file in islice(_files(workspace, workspace.root), 20 * _MOST_MAPPED):
        by_name[os.path.basename(file)].append(workspace.name(file))
    name = os.path.basename(path)
    close = [name] if name in by_name else difflib.get_close_matches(name, by_name, cutoff=0.5)
    if nearest := [file for each in close for file in by_name[each]]:
        return f"did you mean {' or '.join(nearest[:3])}?"
    return "list_directory shows what there is, and write_file makes a new file"


def git_changes(workspace: TaskWorkspace, most: int) -> list[str]:
    if not (status := workspace.git("status", "--short", "--branch", "--ignore-submodules=all", "--", ".")):
        return []
    branch, *changes = status.splitlines()
    rest = [f"[and {len(changes) - most:,} more]"] if len(changes) > most else []
    return [f"git: {branch.lstrip('# ')}, {counted(len(changes), 'change')}", *changes[:most], *rest, ""]


def text_of(path: str) -> str:
    return read(path)[1]


def read(path: str) -> tuple[bytes, str]:
    """A text file's bytes and its text, which is not masked yet."""
    if is_secret(path):
        raise ToolError("that file may hold keys or credentials, so the file tools don't read it")
    if "\0" in (text := decoded(data := bytes_of(path))):
        raise ToolError("that file is not UTF-8 text")
    return data, text


def bytes_of(path: str) -> bytes:
    found = os.stat(path)
    if not stat.S_ISREG(found.st_mode):
        what = "a folder; list_directory shows its files" if os.path.isdir(path) else "not an ordinary file"
        raise ToolError(f"that is {what}")
    if found.st_size > FILE_LIMIT:
        raise ToolError(f"that file is larger than {size_text(FILE_LIMIT)}; use a command on it")
    with open(path, "rb") as file:
        return file.read()


def _matches(
    workspace: TaskWorkspace, secrets: Secrets, top: str, wanted: re.Pattern[str], glob: str
) -> Iterator[str]:
    for path in _files(workspace, top) if os.path.isdir(top) else [top]:
        name = workspace.name(path)
        if fnmatch.fnmatch(name, glob) or fnmatch.fnmatch(os.path.basename(name), glob.removeprefix("**/")):
            with suppress(OSError, ToolError):
                for n, line in _matching_lines(text_of(path), wanted, partial(secrets.mask_part, path)):
                    yield f"{name}:{n + 1}: {line[:_LONGEST_MATCH]}"


def _matching_lines(text: str, wanted: re.Pattern[str], mask: MaskPart) -> Iterator[tuple[int, str]]:
    """Each with its index, and masked. They are masked a batch at a time, since few of many are shown."""
    lines = text.split("\n")
    found = (n for n, line in enumerate(lines) if wanted.search(line))
    while batch := list(islice(found, _MOST_MATCHES + 1)):
        first, last = batch[0], batch[-1]
        end = _offset(lines, last) + min(len(lines[last]), _LONGEST_MATCH)
        shown = mask(text, _offset(lines, first), end).split("\n")
        yield from ((n, shown[n - first]) for n in batch if shown[n - first] != MASK)


def _offset(lines: list[str], index: int) -> int:
    return sum(map(len, lines[:index])) + index


def _files(workspace: TaskWorkspace, top: str) -> Iterator[str]:
    return (entry.path for entry in _walk(workspace, top, 50) if entry.is_file(follow_symlinks=False))


def _walk(workspace: TaskWorkspace, folder: str, depth: int) -> Iterator[os.DirEntry[str]]:
    """No symlink is followed."""
    entries = []
    with suppress(OSError), os.scandir(folder) as found:
        entries = sorted(found, key=lambda entry: entry.name)
    for entry in entries:
        if not workspace.hides(entry.path):
            yield entry
            if depth > 1 and entry.is_dir(follow_symlinks=False) and entry.name not in TOOLS_FOLDERS:
                yield from _walk(workspace, entry.path, depth - 1)


def _row(entry: os.DirEntry[str], top: str) -> str:
    name = os.path.relpath(entry.path, top)
    if entry.is_symlink():
        return f"{name} -> {os.readlink(entry.path)}"
    return f"{name}/" if entry.is_dir() else f"{name} ({size_text(entry.stat().st_size)})"


class _TimeUpError(Exception):
    pass


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Limits the block's time by a signal, the only thing that stops a regular expression."""

    def ring(*_: object) -> None:
        raise _TimeUpError

    if sys.platform == "win32":  # which has no such signal, and leaves it to Ctrl-C
        yield
        return
    earlier = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)
