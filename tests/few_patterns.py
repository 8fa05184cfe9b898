"""A user's file has all patterns compiled anew. That is quick where most of the shipped are left out."""

import os
from contextlib import contextmanager

import pytest
from ai_cli.patterns import FOLDER

from ai_cli.core import catalog
from ai_cli.core.catalog import read_toml
from ai_cli.translation.mapper import loading

REQUESTS = os.path.join(FOLDER, "requests", "")
KEPT = ("files/folder_listing", "files/deleting", "archives/unpacking", "text/counting")


def _read_few(path):
    """Other files keep their words, and the patterns that code or other patterns rely on."""
    document = read_toml(path)
    if path.startswith(REQUESTS) and not path.removeprefix(REQUESTS).startswith(KEPT):
        document["pattern"] = [it for it in document.get("pattern", ()) if it.keys() & {"role", "sets"}]
        document.pop("task", None)
    return document


@contextmanager
def compiling_few(scratch):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AI_CLI_HOME", str(scratch / "unused"))
        loading.load()  # so that the index which all tests share is never made of the few
        patch.undo()
        patch.setattr(catalog, "read_toml", _read_few)
        yield
