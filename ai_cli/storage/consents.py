"""The kept answers to whether a hosted model may see content. None lies in a project's folder."""

import os
from typing import Any, NamedTuple

from ai_cli.config.files import read_state, write_state
from ai_cli.core import locations
from ai_cli.core.paths import is_within

FORMAT = 1


class Consents(NamedTuple):
    """Folders have their symlinks resolved."""

    always: dict[str, list[str]]  # the servers, by folder
    never: list[str]  # for every server, and for all that lies below

    def forbids(self, *paths: str) -> bool:
        return any(is_within(path, folder) for path in paths for folder in self.never)

    def allows(self, server: str, folder: str, path: str) -> bool:
        """Whether a request that is made in `folder` may take along what comes from `path`."""
        return server in self.always.get(folder, ()) and is_within(path, folder)


def read() -> Consents:
    return read_state(_path(), FORMAT, _consents, "remove it to be asked again") or Consents({}, [])


def allow(folder: str, server: str) -> None:
    always, never = read()
    _write(Consents(always | {folder: sorted({*always.get(folder, ()), server})}, never))


def forbid(folder: str) -> None:
    always, never = read()
    _write(Consents(always, sorted({*never, folder})))


def forget(folder: str | None) -> bool:
    """Forgets one folder's answers, or all. Returns whether there were any."""
    always, never = before = read()
    always = {each: servers for each, servers in always.items() if folder not in (None, each)}
    after = Consents(always, [each for each in never if folder not in (None, each)])
    if after != before:
        _write(after)
    return after != before


def _consents(document: dict[str, Any]) -> Consents:
    always = {folder: list(map(str, servers)) for folder, servers in document["always"].items()}
    return Consents(always, list(map(str, document["never"])))


def _write(consents: Consents) -> None:
    write_state(_path(), FORMAT, consents._asdict(), "the answer")


def _path() -> str:
    return os.path.join(locations.config_dir(), "consent.json")
