"""Completes slash commands, what the grammar expects next, names in the folder, earlier lines and values.

It runs in a thread of its own, so a large folder or a slow look-up never holds up a key.
"""

import heapq
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice
from threading import Lock

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from ai_cli.core.errors import AiCliError
from ai_cli.core.records import Blank, Place
from ai_cli.pipeline.session import Session
from ai_cli.shell.quoting import as_relative, quote_path
from ai_cli.translation.intent import MAX_REQUEST_LENGTH
from ai_cli.translation.mapper import phrasings
from ai_cli.translation.mapper.completion import Expected, expected
from ai_cli.ui.builtins import BUILTINS
from ai_cli.ui.screen import from_visible, visible
from ai_cli.ui.slot_values import values_for, values_of

_MOST = 100
_FEW_KINDS = 6  # with more, nearly anything could follow, and sizes or ports would be noise
_FEW_KEYWORDS = 12
_FEW_PATHS = 8  # ahead of the examples
_LAST_WORD = re.compile(r"""(?:^|(?<=[\s!]))(?:"[^"]*|'[^']*|[^\s"'!]*)$""")
_BARE_WORDS = ("undo", "redo", "fix", "query", "doctor", "help", "exit")
_FILE_KINDS = re.compile(r"file|path|input|target|selection|archive")
_FOLDER_KINDS = re.compile(r"folder|places")


class LineCompleter(Completer):
    """`mapper_lock` is held by whichever thread is using the mapper. `earlier` gives lines, oldest first."""

    def __init__(self, session: Session, mapper_lock: Lock, earlier: Callable[[], Sequence[str]]) -> None:
        self._session = session
        self._mapper_lock = mapper_lock
        self._earlier = earlier

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        line = document.text_before_cursor.lstrip()
        name, space, rest = line.lower().partition(" ")
        builtin = BUILTINS.get(name.removeprefix("/")) if name.startswith("/") or name == "undo" else None
        if space and builtin and builtin.choices:
            yield from _starting_with(rest, builtin.choices)
        if name.startswith("/") and not space:
            for known, each in BUILTINS.items():
                if f"/{known}".startswith(name):
                    yield Completion(f"/{known}", -len(name), display_meta=each.does)
        elif not (builtin and builtin.choices and name.startswith("/")) and len(line) <= MAX_REQUEST_LENGTH:
            word = last[0] if (last := _LAST_WORD.search(line)) else ""
            is_shell_text = line.startswith(("!", "/")) or self._session.options.literal
            found = self._in_shell_text(line, word) if is_shell_text else self._in_english(line, word)
            yield from islice(_distinct(line, found), _MOST)

    def _in_shell_text(self, line: str, word: str) -> Iterable[Completion]:
        is_program = word and "/" not in word and re.search(r"(^!?|[|;&])\s*$", line[: -len(word)])
        names = self._programs(word) if is_program else self._paths(word, quote_path)
        return names or self._recalled(line)

    def _in_english(self, line: str, word: str) -> Iterable[Completion]:
        before = line[: len(line) - len(word)]
        kinds, keywords = self._expected(before)
        values: list[Completion] = []
        if len(kinds) <= _FEW_KINDS:
            for value, meaning in values_for(kinds, before.lower().split(), self._session.place):
                values += _starting_with(word, [value], meaning)
        # Where the grammar can't read the line, a model may still take the request.
        wants_files = any(map(_FILE_KINDS.search, kinds)) or bool(before and not (kinds or keywords))
        wants_paths = wants_files or any(map(_FOLDER_KINDS.search, kinds))
        paths = self._paths(word, _quoted_for_english, not wants_files) if wants_paths else []
        if values and not word and "duration" in kinds:
            paths = []
        if values or (paths and (word or len(kinds) <= _FEW_KINDS)):
            return [*values, *paths]
        likeliest = sorted(keywords, key=lambda keyword: -keywords[keyword])
        words = list(_starting_with(word, filter(str.isalpha, likeliest)))
        if not word and len(words) > _FEW_KEYWORDS:
            words = []
        examples = islice(_starting_with(line, self._phrasings), _MOST)
        found = [*self._recalled(line), *words, *paths[:_FEW_PATHS], *examples, *paths]
        return found or (self._paths(word, _quoted_for_english) if before else [])

    def _expected(self, before: str) -> Expected:
        with (
            self._mapper_lock,
            suppress(AiCliError),
        ):  # a broken pattern file is reported when the line is sent
            return expected(before, self._session.place)
        return Expected({}, {})

    @cached_property
    def _phrasings(self) -> Sequence[str]:
        with self._mapper_lock, suppress(AiCliError):
            return [*_BARE_WORDS, *phrasings()]
        return _BARE_WORDS

    def _recalled(self, line: str) -> Iterator[Completion]:
        return _starting_with(line, reversed(self._earlier()), "asked before")

    def _programs(self, start: str) -> list[Completion]:
        names: set[str] = set()
        for folder in os.get_exec_path(dict(self._session.place.env)):
            with suppress(OSError):
                names.update(name for name in os.listdir(folder) if name.startswith(start))
        return list(_starting_with(start, (name for name in sorted(names) if quote_path(name) == name)))

    def _paths(self, word: str, quoted: Callable[[str], str], only_folders: bool = False) -> list[Completion]:
        folder, start = os.path.split(word.lstrip("\"'"))
        names = _names(self._session.place, folder, start, "/" if only_folders else "")
        texts = (
            (quoted(os.path.join(folder, name) if folder else as_relative(name)), name)
            for name in names[: _MOST - 1]
        )
        found = [Completion(text, -len(word), visible(name)) for text, name in texts if text.isprintable()]
        return found + _more(word, names)


class ValueCompleter(Completer):
    """For a line that holds one value, so nothing is quoted. Odd characters of a name are escaped."""

    def __init__(self, blank: Blank, ending: str, place: Place) -> None:
        self._blank = blank
        self._ending = ending  # files that have it are offered, if there are any
        self._place = place

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed, blank = document.text_before_cursor, self._blank
        if (values := values_of(blank)) or not re.search("file|folder|path", blank.kind):
            yield from _starting_with(typed, values(self._place) if values else ())
            return
        folder, start = os.path.split(from_visible(typed))
        is_folder = blank.kind == "folder" or blank.kind.startswith("new")
        names = _names(self._place, folder, start, "/" if is_folder else self._ending)
        if not (is_folder or blank.ending) and all(name.endswith("/") for name in names):
            names = _names(self._place, folder, start, "")
        for name in sorted(names[: _MOST - 1], key=lambda name: name.endswith("/")):
            yield Completion(visible(os.path.join(folder, name)), -len(typed), visible(name))
        yield from _more(typed, names)


def _names(place: Place, folder: str, start: str, ending: str) -> list[str]:
    """The first names in a folder that start so: its folders, and its files with this ending."""
    with suppress(OSError, ValueError):
        path = os.path.join(place.cwd, os.path.expanduser(folder))
        listing = _listing(path, os.stat(path).st_mtime_ns)
        fitting = (name for name in listing if name.startswith(start) and (start or name[0] != "."))
        return heapq.nsmallest(_MOST, (name for name in fitting if name.lower().endswith(("/", ending))))
    return []


def _more(typed: str, names: list[str]) -> list[Completion]:
    """Or Tab would fill in what only the first hundred have in common."""
    return [Completion(typed, -len(typed), "...", "type more")] if len(names) >= _MOST else []


@lru_cache(maxsize=4)
def _listing(folder: str, modified: int) -> list[str]:
    """A folder's name ends in a slash. `modified` is only there to outdate the cache."""
    with os.scandir(folder) as entries:
        return [entry.name + "/" * entry.is_dir() for entry in entries]


def _starting_with(typed: str, candidates: Iterable[str], meaning: str = "") -> Iterator[Completion]:
    lowered = typed.lower()
    fitting = (text for text in candidates if text.lower().startswith(lowered) and text.isprintable())
    return (Completion(text, -len(typed), display_meta=meaning) for text in fitting)


def _distinct(line: str, completions: Iterable[Completion]) -> Iterator[Completion]:
    seen: set[str] = set()
    for completion in completions:
        if (result := line[: len(line) + completion.start_position] + completion.text) not in seen:
            seen.add(result)
            yield completion


def _quoted_for_english(path: str) -> str:
    if not any(character in path for character in " \"',*?"):
        return path
    return f"'{path}'" if '"' in path else f'"{path}"'
