"""Asks about a file that nearly fits an exception, since a slip in its name would spare nothing."""

import os
import unicodedata
from collections.abc import Iterator
from difflib import get_close_matches
from fnmatch import fnmatchcase
from itertools import islice

from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import Selection, Test
from ai_cli.translation.mapper.meaning.values import Declined

_MOST_FOLDERS_SEEN = 200
_LIKENESS = 0.85
_TWINS = {"*.yml": "*.yaml", "*.yaml": "*.yml", "*.jpg": "*.jpeg", "*.jpeg": "*.jpg", "*.tar": "*.tar.*"}


def check(selection: Selection, env: Environment) -> None:
    roots = selection.roots or (".",)
    doubtful = [
        (kind, spared)
        for kind, arguments in selection.exclusions
        for spared in (arguments if kind in ("name", "iname", "at") else ())
        if _may_miss(kind, spared, roots, env)
    ]
    if not doubtful:
        return
    folders = (folder for root in roots for folder in os.walk(env.absolute(root)))
    seen = [
        os.path.join(folder, name)
        for folder, inner, files in islice(folders, _MOST_FOLDERS_SEEN)
        for name in inner + files
    ]
    names = sorted(set(map(os.path.basename, seen)))
    at_risk = [name for name in names if not any(_fits(name, test) for test in selection.exclusions)]
    for kind, spared in doubtful:
        if kind == "at":
            near = [os.path.relpath(path, env.place.cwd) for path in seen if path.endswith(os.sep + spared)]
        elif spared.startswith("*."):
            for twin in _of_same_kind(spared.lower(), at_risk, selection.tests):
                raise Declined(f"{twin} is no {spared} file. Name it too, if it is to be spared.")
            continue
        else:
            near = [] if spared in names else _alike(spared, names)
        if near:
            raise Declined(f"I see no {spared} to spare, but there is {near[0]}. Is that the one?")


def _may_miss(kind: str, spared: str, roots: tuple[str, ...], env: Environment) -> bool:
    """If not, the folders needn't be walked."""
    if kind != "at" and not set(spared).isdisjoint("*?[\\"):
        return spared.startswith("*.")
    places = (".", *roots) if kind == "at" else roots
    return not any(env.exists(os.path.join(place, spared)) for place in places)


def _fits(name: str, test: Test) -> bool:
    if test.kind == "iname":
        return any(fnmatchcase(name.lower(), glob.lower()) for glob in test.arguments)
    return test.kind == "name" and any(fnmatchcase(name, glob) for glob in test.arguments)


def _of_same_kind(glob: str, names: list[str], tests: tuple[Test, ...]) -> Iterator[str]:
    kind = Test("iname", (glob, _TWINS.get(glob, glob)))
    wanted = [test for test in tests if test.kind in ("name", "iname")]
    return (name for name in names if all(_fits(name, test) for test in (kind, *wanted)))


def _alike(name: str, names: list[str]) -> list[str]:
    by_plain = {_plain(other): other for other in names}
    return [by_plain[near] for near in get_close_matches(_plain(name), by_plain, 1, _LIKENESS)]


def _plain(name: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", name.lower()) if not unicodedata.combining(c))
