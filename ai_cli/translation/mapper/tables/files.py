"""Finds the tables that a clause reads, and the file that it writes."""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from ai_cli.tables.formats import PLAIN_TEXT, format_of, oldest_first, stem_of
from ai_cli.tables.table import Record, Settings, Table
from ai_cli.translation.mapper.grammar.matcher import FILLER, Matcher
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.values import Glob, Path
from ai_cli.translation.mapper.slots.tables import table_at
from ai_cli.translation.mapper.tables.columns import UnreadError, parts_of

_BEFORE_TARGET = ("to", "into", "as", "called", "named", "onto", ">", "\u2192")
_JOINING = ("join", "joined", "match", "link", "compare")
_SAVING = frozenset(("save", "store", "put", "write", "export", "copy", "create", "make"))
_MOST_TABLES = 6
_LONGEST_NAME = 4  # words


class Files(NamedTuple):
    sources: list[Path]
    tables: list[Table]  # one for each source; of a pattern, its first match
    target: str
    target_at: int
    spans: dict[int, int]  # from the first word of each to the position after it

    @property
    def is_join(self) -> bool:
        """Files with much the same headings are one table."""
        first, *others = ({parts_of(heading) for heading in table.headings} for table in self.tables)
        return any(len(first & other) * 5 < len(first | other) * 3 for other in others)

    def paths(self, with_rotated: bool) -> list[str]:
        """Those that are read as one table. A log's parts come in the order of time."""
        paths = [path.rstrip("*") + "*" if with_rotated else path for path in self.sources]
        return sorted(paths, key=oldest_first) if len({*map(stem_of, paths)}) == 1 else paths


def files_in(matcher: Matcher, start: int, end: int) -> Files:
    """Raises `UnreadError` unless the words name tables that can be read."""
    found = Files([], [], "", -1, {})
    at = start
    while at < end:
        after, path = _path_at(matcher, at, end)
        if path and not found.target and _is_target(matcher, start, at, path, bool(found.sources)):
            found = found._replace(target=path, target_at=at)
        elif path and path not in found.sources:
            found.sources.append(path)
        found.spans.update({at: after} if path else {})
        at = after
    found = found._replace(sources=_as_pattern(found.sources, matcher.env))
    if not 0 < len(found.sources) <= _MOST_TABLES:
        raise UnreadError
    return found._replace(tables=[_table_of(path, matcher.env) for path in found.sources])


def _as_pattern(paths: list[Path], env: Environment) -> list[Path]:
    """`a.log*` for a log with all its rotated copies, into which the shell has expanded that."""
    if len(paths) < 3 or format_of(base := min(paths, key=len)) != "log":
        return paths
    return [Glob(f"{base}*")] if {*paths} == {*_matches(f"{base}*", env)} else paths


def _matches(pattern: str, env: Environment) -> list[str]:
    folder, pattern = os.path.split(pattern)
    names = sorted(name for name in env.names_in(folder or ".") if fnmatchcase(name, pattern))
    return [os.path.join(folder, name) for name in names]


def _path_at(matcher: Matcher, at: int, end: int) -> tuple[int, Path | None]:
    text, env = matcher.words[at].text, matcher.env
    for after in range(min(at + _LONGEST_NAME, end), at + 1, -1):  # with spaces, and no quotes
        if format_of(name := matcher.typed(at, after)) and env.is_file(name):
            return after, Path(name)
    if format_of(text) or (text.lower().endswith(PLAIN_TEXT) and "." in text[1:]):
        is_file = "." in text or "/" in text or env.is_file(text)
        return at + 1, (Glob if "*" in text and not env.exists(text) else Path)(text) if is_file else None
    for after, _, path in (
        matcher.paths("settled-path", at) if matcher.keys[at] in ("the", "my", "our") else ()
    ):
        if after <= end and format_of(path):
            return after, path
    return at + 1, None


def _is_target(matcher: Matcher, start: int, at: int, path: Path, follows_source: bool) -> bool:
    """A missing file is no target unless the words say so, since its name may be mistyped."""
    before = ["", *(key for key in matcher.keys[start:at] if key not in FILLER)]
    is_new = not (isinstance(path, Glob) or matcher.env.exists(path))
    is_saved = before[-1] in ("in", "file") and not _SAVING.isdisjoint(before[-5:] if not is_new else before)
    is_partner = (
        before[-1] == "to" and not {*_JOINING}.isdisjoint(before) and "on" not in before and not is_new
    )
    is_led = before[-1] in _BEFORE_TARGET or (is_new and before[-1] in (*_SAVING, "csv", "json"))
    is_named = (is_led or is_saved) and not is_partner and (follows_source or is_new)
    return follows_source and "from" not in before[-2:] if format_of(path) == "sqlite" else is_named


def _table_of(path: str, env: Environment) -> Table:
    if isinstance(path, Glob):
        path = next((match for match in _matches(path, env) if env.text_of(match, 1)), "")
    if not env.exists(path) and format_of(path) in ("csv", "tsv"):
        return _Unseen(path, Settings(), "utf-8", "")
    if not (table := table_at(path, env) if env.is_file(path) else None):
        raise UnreadError
    is_one_object = (
        format_of(path) == "json" and len(table.rows) == 1 and env.text_of(path).lstrip()[:1] == "{"
    )
    if is_one_object or (path.lower().endswith(PLAIN_TEXT) and len(table.headings) < 2):
        raise UnreadError
    if table.is_log and _matches(f"{path}?*", env):
        table.is_whole = False  # its rotated copies may be read with it, and have other values
    return table


class _Unseen(Table):
    """A file that isn't there yet, which can still be counted or converted."""

    def __init__(self, path: str, settings: Settings, encoding: str, start: str) -> None:
        super().__init__(path, settings, encoding, start)
        self.headings, self.rows = [], []

    def records(self) -> Iterator[Record]:
        return iter(())
