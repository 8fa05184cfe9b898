"""The format of a pattern file, and the checks of one file by itself."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import UnionType
from typing import Literal, NamedTuple, TypedDict, cast, get_args, get_origin, is_typeddict

from ai_cli.core.errors import UsageError
from ai_cli.core.records import Category
from ai_cli.patterns import FOLDER
from ai_cli.translation.mapper.compiling.templates import TemplateError
from ai_cli.translation.mapper.grammar.library import FORMAT
from ai_cli.translation.mapper.meaning.patterns import Action, Does, Pattern, Way
from ai_cli.translation.mapper.render import commands
from ai_cli.translation.mapper.render.ways import is_condition

_DIALECTS = ("posix", "gnu", "bsd", "pwsh", "exact")

# `check_type` holds each file to these types.
_Texts = str | list[str]
_DoesTable = TypedDict("_DoesTable", {"action": Action, "from": _Texts, "into": str, "to": str}, total=False)


class _WayTable(TypedDict, total=False):
    posix: str
    gnu: str
    bsd: str
    pwsh: str
    exact: str
    explain: str
    warn: str
    gives: str
    needs: _Texts
    has: _Texts
    when: _Texts
    contains: dict[str, str]
    examples: dict[str, str]
    given: list[str] | dict[str, str]


class PatternTable(_WayTable, total=False):
    """It may also have each key that has a default in `Pattern`, and that is kept as it is written."""

    id: str
    say: _Texts
    noun: _Texts
    about: _Texts
    tags: str
    asks: dict[str, str]
    declines: _Texts
    defaults: dict[str, str]
    way: list[_WayTable]
    priority: int
    role: str
    traits: _Texts
    does: _DoesTable
    sets: _Texts
    clears: _Texts
    not_after: dict[str, str]


AS_WRITTEN = {key: Pattern.__annotations__[key] for key in Pattern._field_defaults} | {"category": Category}
_Rewordings = TypedDict("_Rewordings", {"stand-ins": dict[str, str]}, total=False)


class _RefusalTable(TypedDict):
    say: str
    reason: str


class TaskTable(TypedDict, total=False):
    request: str
    about: _Texts
    tags: str


class _Document(_Rewordings, total=False):
    format: int
    category: Category
    scope: str
    priority: int
    words: dict[str, _Texts]
    terms: dict[str, dict[str, str]]
    types: dict[str, str]
    synonyms: dict[str, str]
    rephrasings: dict[str, str]
    refusals: dict[str, _RefusalTable]
    same: dict[str, str]
    task: list[TaskTable]
    pattern: list[object]  # each is checked by itself, so that a fault is reported with its id


class PatternFile(NamedTuple):
    path: str
    scope: str
    is_shipped: bool
    document: _Document
    names: dict[tuple[str, str], str]  # the full name of what it defines, by section and short name


def read_file(path: str, table: Mapping[str, object]) -> PatternFile:
    with errors_in(path):
        if table.get("format") != FORMAT:
            raise TemplateError(f"this version of ai-cli reads files that start with format = {FORMAT}")
        check_type(table, _Document, "the file")
    document = cast(_Document, table)
    is_shipped = path.startswith(os.path.join(FOLDER, "requests", ""))
    stem = os.path.basename(path).removesuffix(".toml")
    scope = document.get("scope", stem) if is_shipped else f"user/{stem}"
    names = {}
    for section in ("words", "terms", "types"):
        for name in cast(Mapping[str, object], document.get(section, {})):
            home, _, short = name.rpartition(".") if is_shipped else ("", "", name)
            names[section, name] = f"{section}:{home or scope}.{short}"
            names.setdefault((section, short), names[section, name])
    return PatternFile(path, scope, is_shipped, document, names)


@contextmanager
def errors_in(where: str) -> Iterator[None]:
    try:
        yield
    except (TemplateError, commands.CommandError, re.error) as error:
        raise UsageError(f"{where}: {error}") from None


def check_type(value: object, kind: object, key: str) -> None:
    """Raises `TemplateError` unless the value of this key is of that type."""
    options = get_args(kind) if isinstance(kind, UnionType) else (kind,)
    kind = next((each for each in options if get_origin(each) is type(value)), options[0])
    if get_origin(kind) is Literal:
        if value not in get_args(kind):
            raise TemplateError(f"{key} should be one of {', '.join(get_args(kind))}")
    elif not isinstance(value, dict if is_typeddict(kind) else get_origin(kind) or cast(type, kind)):
        raise TemplateError(f"{key} has the wrong type")
    elif is_typeddict(kind) and isinstance(value, dict):
        types = kind.__annotations__ | (AS_WRITTEN if kind is PatternTable else {})
        for name, inner in value.items():
            if name not in types:
                raise TemplateError(f"unknown key {name}")
            check_type(inner, types[name], name)
    elif get_args(kind) and isinstance(value, (list, dict)):
        for inner in value.values() if isinstance(value, dict) else value:
            check_type(inner, get_args(kind)[-1], key)


def as_texts(value: _Texts) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


def keywords_of(text: str) -> list[str]:
    keywords = [keyword.strip() for keyword in text.split("|")]
    if any(" " in keyword for keyword in keywords):
        raise TemplateError(f'"{text}" should be single words, with | between them')
    return keywords


def rank_of(file: PatternFile, pattern: PatternTable) -> tuple[bool, int]:
    return file.is_shipped, -pattern.get("priority", file.document.get("priority", 0))


def does_of(pattern: PatternTable, slots: set[str], is_shipped: bool) -> Does:
    if (table := pattern.get("does")) is None:
        # Only shipped patterns are tested against their effects, so a user's is not taken on trust.
        only_shows = is_shipped and any(pattern.get(key) for key in ("noun", "lines", "finds"))
        return Does("query" if only_shows else "opaque")
    if "action" not in table:
        raise TemplateError("does needs an action")
    does = Does(table["action"], as_texts(table.get("from", [])), table.get("into", ""), table.get("to", ""))
    if unknown := {*does.sources, does.into, does.to} - {"", *slots}:
        raise TemplateError(f"does names {unknown.pop()}, which is no slot")
    return does


def _way(way: _WayTable, pattern: PatternTable, slots: set[str]) -> Way:
    written = {key: str(command) for key, command in way.items() if key in _DIALECTS}
    if not written:
        raise TemplateError(f"it has no command: give one of {', '.join(_DIALECTS)}")
    for dialect, command in written.items():
        if dialect not in ("pwsh", "exact"):
            commands.check(command, slots)
    for condition in as_texts(way.get("when", [])):
        if not is_condition(condition):
            raise TemplateError(f'unknown condition "{condition}"')
    for expression in way.get("contains", {}).values():
        re.compile(expression)
    given = way.get("given", pattern.get("given", []))
    return Way(
        commands=written,
        needs=as_texts(way.get("needs", [])),
        has=as_texts(way.get("has", [])),
        when=as_texts(way.get("when", [])),
        contains=way.get("contains", {}),
        explain=way.get("explain", pattern.get("explain", "")),
        warn=way.get("warn", pattern.get("warn", "")),
        gives=way.get("gives", pattern.get("gives", "")),
        examples=way.get("examples", {}),
        given=given if isinstance(given, dict) else dict.fromkeys(given, ""),
    )


def ways_of(pattern: PatternTable, slots: set[str]) -> tuple[Way, ...]:
    ways = [*pattern.get("way", ())]
    if not (ways or "otherwise" in pattern) or any(dialect in pattern for dialect in _DIALECTS):
        ways.append(pattern)
    elif "examples" in pattern:
        raise TemplateError("examples belong to the way that gives their command")
    return tuple(_way(way, pattern, slots) for way in ways)
