"""Finds the parts of the home folders that programs need in order to run."""

import glob
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from ai_cli.agent import prompt_data
from ai_cli.core.catalog import read_toml
from ai_cli.core.paths import is_within
from ai_cli.undo.state import names_in

VENVS = (".venv", "venv")
_MOST_LINKS = 40  # as in the kernel


class ToolChains:
    """Gathers `paths`: what stays readable in the `private` folders, and the links that lead to it.

    The model can write in `folders`, and a cloned project can hold any link. So what is found there is
    followed only to something that proves to be a Python installation or the project's own repository.
    """

    def __init__(
        self, homes: Sequence[str], private: Sequence[str], folders: Sequence[str], env: Mapping[str, str]
    ) -> None:
        self.paths: set[str] = set()
        self.settings = list(_located(_table()["settings"], homes, env))
        self._homes = homes
        self._private = private
        self._folders = folders
        self._prefixes: set[str] = set()
        self.add([*_located(_table()["paths"], homes, env), *self.settings])
        self.add(path for name in _table()["variables"].split() for path in _listed(env, name))
        for folder in _listed(env, "PATH"):
            self._add_programs(folder)
        for prefix in (sys.prefix, sys.base_prefix):
            self._add_prefix(prefix)
        for venv in _listed(env, "VIRTUAL_ENV"):
            self._add_venv(venv)
        for folder in folders:
            self._add_for_project(folder)
        # The workspace may be known by another name, which scripts and virtual environments hold.
        for name in (*_listed(env, "PWD"), *(os.path.join(h, name) for h in homes for name in names_in(h))):
            *links, real = resolving(name)
            if any(is_within(real, folder) or is_within(folder, real) for folder in folders):
                self._keep(links)

    def add(self, paths: Iterable[str]) -> None:
        for path in filter(os.path.exists, paths):
            *links, real = resolving(path)
            if not any(map(self._is_writable, links)):
                self._keep([*links, real])

    def _keep(self, paths: Iterable[str]) -> None:
        for path in paths:
            is_inside = any(is_within(path, folder) for folder in self._private)
            if is_inside and not any(is_within(folder, path) for folder in self._private):
                self.paths.add(path)

    def _is_writable(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in self._folders)

    def _add_programs(self, folder: str) -> None:
        """A folder of PATH, what its links lead to, and their libraries."""
        if any(map(self._is_writable, resolving(folder))):
            self._add_venv(os.path.dirname(folder))
            return
        self.add([folder])
        self._add_prefix_of(os.path.realpath(folder))
        is_at_home = os.path.realpath(folder) in self.paths
        with suppress(OSError), os.scandir(folder) as entries:
            for link in (entry.path for entry in entries if entry.is_symlink()):
                if (is_at_home or os.readlink(link).startswith(tuple(self._private))) and _is_program(link):
                    self._add_linked_program(link)

    def _add_linked_program(self, link: str) -> None:
        if not any(map(self._is_writable, steps := resolving(link))):
            self._keep(steps)
            self._add_prefix_of(os.path.dirname(steps[-1]))
            if package := re.match(r".*?/node_modules(?=/)", steps[-1]):
                self.add([package[0]])

    def _add_prefix_of(self, programs: str) -> None:
        prefix, name = os.path.split(programs)
        if name in ("bin", "sbin", "condabin"):
            self._add_prefix(prefix)

    def _add_prefix(self, prefix: str) -> None:
        if prefix in self._prefixes:
            return
        self._prefixes.add(prefix)
        parts = _table()["beside_bin"].split()
        if any(os.path.realpath(prefix) in (home, os.path.join(home, ".local")) for home in self._homes):
            parts.remove("share")  # every application's data
        elif any(os.path.exists(os.path.join(prefix, sign)) for sign in _table()["whole_prefix"].split()):
            parts = [""]
        self.add(os.path.join(prefix, part) for part in parts)
        self._add_venv(prefix)

    def _add_venv(self, venv: str) -> None:
        """A virtual environment, and the interpreter behind it."""
        if not os.path.isfile(os.path.join(venv, "pyvenv.cfg")):
            return
        *links, python = resolving(os.path.join(venv, "bin/python"))
        self._keep(resolving(venv)[:-1])
        self._add_prefix(os.path.realpath(venv))
        with suppress(OSError), open(os.path.join(venv, "pyvenv.cfg"), errors="replace") as file:
            named = re.findall(r"(?m)^home *= *(/.*?)\s*$", file.read(4096))  # where `python` is a copy
            for programs in (os.path.dirname(python), *named):
                *more, real = resolving(programs)
                if glob.glob("lib*/py*/os.py", root_dir=os.path.dirname(real)):
                    self._keep([*links, *more])
                    self._add_prefix_of(real)

    def _add_for_project(self, folder: str) -> None:
        for above in upwards(folder):
            self.add(os.path.join(above, name) for name in _table()["above"].split())
            for name in VENVS:
                self._add_venv(os.path.join(above, name))
        self.add(repository_kept_elsewhere(folder))


def resolving(path: str) -> list[str]:
    """Each symlink that is met on the way along an absolute path, and last the real path."""
    links: list[str] = []
    real, names = os.sep, path.split(os.sep)
    while names:
        step = os.path.normpath(os.path.join(real, names.pop(0)))
        if len(links) < _MOST_LINKS and os.path.islink(step):
            links.append(step)
            target = os.readlink(step)
            real, names = os.sep if os.path.isabs(target) else real, [*target.split(os.sep), *names]
        else:
            real = step
    return [*links, real]


def upwards(folder: str) -> Iterator[str]:
    yield folder
    while folder != (folder := os.path.dirname(folder)):
        yield folder


def repository_kept_elsewhere(folder: str) -> list[str]:
    """That of a linked work tree or a submodule, provided that it names this folder in return."""
    if not (own := path_in(folder, ".git", "gitdir: ")):
        return []
    if path_in(own, "gitdir", "") == os.path.join(folder, ".git"):
        common = os.path.dirname(os.path.dirname(own))
        return [common] if all(os.path.exists(f"{common}/{name}") for name in ("HEAD", "objects")) else []
    return [own] if path_in(own, "config", r"\s*worktree = ") == folder else []


def path_in(folder: str, name: str, before: str) -> str | None:
    if os.path.isfile(path := os.path.join(folder, name)):
        with suppress(OSError, ValueError), open(path, errors="surrogateescape") as file:
            if found := re.search(rf"(?m)^{before}(.+)", file.read(1 << 16)):
                return os.path.realpath(os.path.join(folder, found[1]))
    return None


def _located(names: str, homes: Sequence[str], env: Mapping[str, str]) -> Iterator[str]:
    moved = [
        (usual, path) for variable, usual in _table()["moved"].items() for path in _listed(env, variable)
    ]
    for name in names.split():
        yield from (os.path.join(home, name) for home in homes)
        yield from (path + name.removeprefix(usual) for usual, path in moved if is_within(name, usual))


def _listed(env: Mapping[str, str], variable: str) -> list[str]:
    paths = map(os.path.expanduser, env.get(variable, "").split(os.pathsep))
    return [os.path.normpath(path) for path in dict.fromkeys(paths) if os.path.isabs(path)]


def _is_program(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


@cache
def _table() -> dict[str, Any]:
    return read_toml(os.path.join(prompt_data.FOLDER, "tool_chains.toml"))
