"""Translates a pattern's examples, for the test suite and `ai-cli patterns check`. No command is run."""

import os
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from ai_cli.core.records import NoAnswer, Option, Place
from ai_cli.translation.intent.words import split
from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.patterns import Pattern, Way
from ai_cli.translation.mapper.search.binding import Binder
from ai_cli.translation.mapper.search.blanks import SAMPLE_SHAPES
from ai_cli.translation.mapper.search.choices import choices_of
from ai_cli.translation.mapper.search.matches import matches
from ai_cli.translation.mapper.search.operations import hit_of
from ai_cli.translation.mapper.search.query import Query
from ai_cli.translation.mapper.search.scoring import scored
from ai_cli.translation.mapper.translator import answer, taken_by, written

_TEMPLATE_SYNTAX = r"\{[^}]*\}|<[\w.-]+>|\([^()]*\|[^()]*\)|\[[a-z |]+\]|\w\(e?s\)"


def problems(pattern: Pattern, library: Library) -> Iterator[str]:
    for way in pattern.ways:
        with staged(way) as env:
            for request, expected in way.examples.items():
                result, used = answer(request, library, env)
                if isinstance(result, NoAnswer):
                    yield f'"{request}" gets no answer: {result.reason}'
                elif pattern.id not in used:
                    yield f'"{request}" is taken by {", ".join(used)}, which gives: {result.command}'
                elif result.command != expected:
                    yield f'"{request}" gives {result.command} instead of {expected}'
                elif marks := [
                    m for m in re.findall(_TEMPLATE_SYNTAX, result.explanation) if m not in request + expected
                ]:
                    yield f'"{request}" is explained with template syntax: {marks[0]}'
    if not pattern.ways:
        return
    with staged(pattern.ways[-1]) as env:
        for request in pattern.declines:
            if split(request) and pattern.id in taken_by(request, library, env):
                yield f'"{request}" should be declined, but gives: {answer(request, library, env)[0][0]}'


def offer(operation: int, request: str, library: Library, env: Environment) -> Option | None:
    """What one operation offers for a request, however the search would rank it."""
    query, write = Query(request, library, env), partial(written, library)
    found = matches(hit_of(operation, query.wanted, library), query, Binder(query))
    return next((choice.option for match in found for choice in choices_of(scored(match), write)), None)


def task_problems(library: Library, of_user: bool) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        env = Environment(Place(folder, {"HOME": os.path.join(folder, ".home")}), "gnu", is_root=False)
        with zipfile.ZipFile(os.path.join(folder, "unpacked.zip"), "w") as archive:  # some tasks need one
            archive.writestr("unpacked/one", "")
            archive.extractall(folder)
        for number, about, is_users in library.tasks:
            # A kept pick may be read only with a file of some kind, which its slot's type doesn't say.
            requests = (about, *(f"{about} {shape.format(1)}" for shape in SAMPLE_SHAPES if is_users))
            if is_users == of_user and not any(offer(number, each, library, env) for each in requests):
                yield f'the task "{about}": no pattern reads its request'


@contextmanager
def staged(way: Way) -> Iterator[Environment]:
    """A scratch folder with the way's files, on a machine with just its programs."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (dict.fromkeys(way.has[:1], "") | dict(way.given)).items():
            path = os.path.join(folder, name)
            if not os.path.normpath(path).startswith(folder + os.sep):
                continue
            os.makedirs(os.path.dirname(path), exist_ok=True)
            if text.startswith("-> "):
                os.symlink(text[3:], path)
            elif text.startswith("=> "):
                with zipfile.ZipFile(path, "w") as archive:
                    archive.writestr(text[3:], way.given.get(text[3:], ""))
            elif not name.endswith("/"):
                with open(path, "w", encoding="utf-8") as file:
                    file.write(text)
        dialect = "gnu" if way.commands.keys() & {"gnu", "posix", "exact"} else "bsd"
        place = Place(folder, {"HOME": os.path.join(folder, ".home")})
        if way.commands.keys() == {"pwsh"}:
            dialect, place = "gnu", place._replace(shell="pwsh")
        yield Environment(place, dialect, is_root=False, programs=way.needs)
