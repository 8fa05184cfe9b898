"""Applies find's tests to all the regular files of a folder at once."""

import os
from collections.abc import Callable
from typing import NamedTuple

from ai_cli.safety.effects import globbing
from ai_cli.safety.effects.disk import join
from ai_cli.safety.effects.handlers.find_syntax import ACTIONS, SETTINGS, Search, Term
from ai_cli.safety.effects.handlers.find_tests import NAME_TESTS, PATH_TESTS, Found, status_test
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.values import is_known

# Gives those of the names in a folder that pass. Raises `OSError` where a file's status can't be read.
Filter = Callable[[Found, list[str]], list[str]]


class Sieve(NamedTuple):
    """No action is reached by a file that fails `passing`."""

    passing: Filter
    action: Term | None  # the only one, if each file that passes is sure to reach it


def sieve_of(call: Invocation, search: Search) -> Sieve:
    term = search.expression
    if not _acts(term):
        term = Term("-a", operands=(term, Term("-print")))
    filters: list[Filter] = []
    while term.name in ("-a", "-o"):
        first, *others = (at for at, operand in enumerate(term.operands) if _acts(operand))
        for operand in term.operands[:first]:
            if not (test := _filter(call, search, operand)):
                return Sieve(_all_of(filters), None)
            filters.append(test if term.name == "-a" else _negated(test))
        if others:
            break
        term = term.operands[first]
    return Sieve(_all_of(filters), term if term.name in ACTIONS else None)


def _acts(term: Term) -> bool:
    return term.name in ACTIONS or any(map(_acts, term.operands))


def _filter(call: Invocation, search: Search, term: Term) -> Filter | None:
    """`None` for a test that must be tried on each file by itself."""
    name, word = term.name, term.words[0] if term.words else ""
    if term.operands:
        parts = [part for operand in term.operands if (part := _filter(call, search, operand))]
        if name == "," or len(parts) < len(term.operands):
            return None
        if name == "-o":
            return _negated(_all_of([*map(_negated, parts)]))
        return _negated(parts[0]) if name == "!" else _all_of(parts)
    if not is_known(word):
        return None
    if name in (*SETTINGS, "-prune", "-false", "-type"):
        passes = "f" in word.split(",") if name == "-type" else name != "-false"
        return lambda folder, names: names if passes else []
    if name in NAME_TESTS:
        return lambda folder, names: globbing.matching(word, names, name.startswith("-i"))
    if name in PATH_TESTS:
        return lambda folder, names: _by_path(word, join(folder.word, ""), names, name.startswith("-i"))
    if call.disk.modes_changed or not (test := status_test(call, search, term)):
        return None
    return lambda folder, names: [each for each in names if test(os.lstat(f"{folder.path}/{each}"))]


def _by_path(pattern: str, start: str, names: list[str], ignore_case: bool) -> list[str]:
    if pattern.endswith("/*"):  # then only the folder counts
        return names if globbing.matches(pattern, start, ignore_case) else []
    words = globbing.matching(pattern, [start + name for name in names], ignore_case)
    return [word[len(start) :] for word in words]


def _all_of(filters: list[Filter]) -> Filter:
    def passing(folder: Found, names: list[str]) -> list[str]:
        for each in filters:
            names = each(folder, names)
        return names

    return passing


def _negated(test: Filter) -> Filter:
    def failing(folder: Found, names: list[str]) -> list[str]:
        passed = set(test(folder, names))
        return [name for name in names if name not in passed] if passed else names

    return failing
