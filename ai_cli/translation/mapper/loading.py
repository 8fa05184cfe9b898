"""Loads the compiled patterns, and compiles them if they have changed."""

import os
from collections.abc import Mapping

from ai_cli.core import catalog, locations
from ai_cli.translation.mapper.grammar.library import Library

_loaded: dict[tuple[tuple[str, int, int], ...], Library] = {}


def user_folder() -> str:
    return os.path.join(locations.config_dir(), "patterns")


def load() -> Library:
    """Kept between calls for as long as the user's files stay as they are."""
    folder = user_folder()
    try:
        with os.scandir(folder) as entries:
            stamp = tuple((entry.path, entry.stat().st_mtime_ns, entry.stat().st_size) for entry in entries)
    except OSError:
        stamp = ()
    if stamp not in _loaded:
        _loaded[stamp] = Library(catalog.load("requests", _compile, folder))
    return _loaded[stamp]


def _compile(documents: catalog.Documents) -> Mapping[str, object]:
    from ai_cli.translation.mapper.compiling.compiler import compile_documents

    return compile_documents(documents)
