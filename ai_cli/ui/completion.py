"""Completes slash commands, phrasings and paths."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from ai_cli.errors import AiCliError
from ai_cli.mapper import phrasings
from ai_cli.session import Session
from ai_cli.shell.quoting import quote_path
from ai_cli.ui.builtins import BUILTINS
from ai_cli.ui.screen import visible

_MOST = 100
_LAST_WORD = re.compile(r"""(?:^|(?<=[\s!]))(?:"[^"]*|'[^']*|[^\s"'!]*)$""")
_BARE_WORDS = ("undo", "redo", "help", "exit")


class LineCompleter(Completer):
    def __init__(self, session: Session) -> None:
        self._session = session

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        line = document.text_before_cursor.lstrip()
        name, space, rest = line.lower().partition(" ")
        builtin = BUILTINS.get(name.removeprefix("/")) if name.startswith("/") or name == "undo" else None
        if space and builtin and builtin.choices:
            yield from _starting_with(rest, builtin.choices)
        if name.startswith("/") and not space:
            for known, (_, _, does, _) in BUILTINS.items():
                if f"/{known}".startswith(name):
                    yield Completion(f"/{known}", -len(name), display_meta=does)
        elif not (builtin and builtin.choices and name.startswith("/")):
            # A name in the folder is what the user is more likely to be in the middle of.
            paths = list(islice(self._paths(line), _MOST)) if space or line.startswith("!") else []
            if paths and not line.endswith(" "):
                yield from paths
            else:
                yield from islice(_starting_with(line, self._phrasings), _MOST)
                yield from paths

    @cached_property
    def _phrasings(self) -> Sequence[str]:
        with suppress(AiCliError):  # a broken pattern file is reported when the line is sent
            return [*_BARE_WORDS, *phrasings()]
        return _BARE_WORDS

    def _paths(self, line: str) -> Iterator[Completion]:
        if not (last := _LAST_WORD.search(line)):
            return
        folder, start = os.path.split(last[0].lstrip("\"'"))
        with (
            suppress(OSError, ValueError),
            os.scandir(os.path.join(self._session.place.cwd, os.path.expanduser(folder))) as entries,
        ):
            fitting = [e for e in entries if e.name.startswith(start) and (start or e.name[0] != ".")]
            for entry in sorted(fitting, key=lambda entry: entry.name):
                slash = "/" if entry.is_dir() else ""
                path = os.path.join(folder, entry.name) + slash
                text = quote_path(path) if line.startswith("!") else _quoted_for_english(path)
                if text.isprintable():
                    yield Completion(text, -len(last[0]), display=visible(entry.name + slash))


def _starting_with(typed: str, candidates: Sequence[str]) -> Iterator[Completion]:
    lowered = typed.lower()
    return (Completion(text, -len(typed)) for text in candidates if text.lower().startswith(lowered))


def _quoted_for_english(path: str) -> str:
    if not any(character in path for character in " \"',*?"):
        return path
    return f"'{path}'" if '"' in path else f'"{path}"'
