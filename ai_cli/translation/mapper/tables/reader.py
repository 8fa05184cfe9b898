"""Reads one clause about a table, from a word of the request to the furthest place where it can end."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise, product
from typing import NamedTuple

from ai_cli.core.locations import PROGRAM, own_command
from ai_cli.shell.dialects import dialect_of
from ai_cli.tables import plain_names
from ai_cli.translation.intent.words import Word
from ai_cli.translation.mapper.grammar.matcher import Match, Matcher
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.values import NewPath, Path, Reading, ShellText, Slots
from ai_cli.translation.mapper.tables.columns import Columns, UnreadError
from ai_cli.translation.mapper.tables.files import Files, files_in
from ai_cli.translation.mapper.tables.lexer import Lexer
from ai_cli.translation.mapper.tables.lookup import Lookup
from ai_cli.translation.mapper.tables.outcomes import Statement
from ai_cli.translation.mapper.tables.statements import statement_of
from ai_cli.translation.mapper.tables.tokens import Token

_COST = -20  # cut and awk would split quoted cells, and take a header for a row
_LINE_WORK_COST = 80
_MOST_ENDS = 5
_JOINED = r"([\w.%]*)([<>!=]=|<>|[<>=])([^<>=]*)|(non)-(.+)|(\d\d?:\d\d)(-)(\d\d?:\d\d)"


class Cut(NamedTuple):
    tokens: list[Token]
    matcher: Matcher  # has the words that the tokens count
    files: Files
    columns: Columns


def request(matcher: Matcher, start: int) -> Iterator[Match]:
    for end in _ends(matcher, start):
        for statement, files, _ in statements(matcher, start, end):
            yield (
                end,
                _LINE_WORK_COST if statement.is_line_work else _COST,
                _reading(statement, files, matcher),
            )
            return


def statements(
    matcher: Matcher, start: int, end: int, may_skip: bool = False
) -> Iterator[tuple[Statement, Files, list[Word]]]:
    """Each that these words can be read as, the likeliest first, with the words that it leaves unread."""
    for cut in cuts(matcher, start, end, may_skip):
        with suppress(UnreadError):
            unread = [cut.matcher.words[token.start] for token in cut.tokens if token.kind == "unread"]
            yield statement_of(cut.tokens, cut.files, cut.columns, matcher.env), cut.files, unread


def cuts(matcher: Matcher, start: int, end: int, may_skip: bool = False) -> Iterator[Cut]:
    """The ways to cut these words into tokens, the likeliest first. None if they name no table."""
    with suppress(UnreadError):
        matcher, start, end = _with_signs_apart(matcher, start, end)
        files = files_in(matcher, start, end)
        is_joined = len(files.tables) == 2 and (files.is_join or _speaks_of_partners(matcher.keys[start:end]))
        if files.is_join and not is_joined:
            return
        tables, env = files.tables if is_joined else files.tables[:1], matcher.env
        lookup = env.once(("columns", *map(id, tables)), lambda: Lookup(Columns(tables, matcher.library)))
        for tokens in Lexer(matcher, files, lookup).cuts(start, end, may_skip):
            yield Cut(tokens, matcher, files, lookup.columns)


def _with_signs_apart(matcher: Matcher, start: int, end: int) -> tuple[Matcher, int, int]:
    """With `qty>5`, `non-200` and `14:00-15:00` as several words each."""
    words = [part for word in matcher.words[start:end] for part in _parts(word, matcher.env)]
    if len(words) == end - start:
        return matcher, start, end
    return matcher.with_words(words), 0, len(words)


def _parts(word: Word, env: Environment) -> list[Word]:
    found = re.fullmatch(_JOINED, word.text) if word.key and not env.exists(word.text) else None
    if not found:
        return [word]
    spans = (found.span(group) for group in range(1, found.re.groups + 1) if found[group])
    texts = ((word.text[start:end], word.start + start, word.start + end) for start, end in spans)
    return [
        Word(text[1:-1], "", *span) if re.fullmatch(r"(['\"]).+\1", text) else Word(text, text.lower(), *span)
        for text, *span in texts
    ]


def _speaks_of_partners(keys: list[str]) -> bool:
    is_absent = not set(pairwise(keys)).isdisjoint([("not", "in"), ("missing", "from"), ("absent", "from")])
    return is_absent or ("on" in keys and not {"join", "joined", "merge", "match"}.isdisjoint(keys))


def _ends(matcher: Matcher, start: int) -> list[int]:
    places = range(len(matcher.words) - 1, start + 1, -1)
    joints = (
        at
        for at in places
        if matcher.read("words:words.joiner", at) or matcher.read("words:words.closing", at)
    )
    return [len(matcher.words), *joints][:_MOST_ENDS]


def _reading(statement: Statement, files: Files, matcher: Matcher) -> Reading:
    env = matcher.env
    dialect = dialect_of(env.place.shell)
    sources = [path for path in files.sources if path != statement.target]
    is_plain = statement.action == "query" and not files.tables[1:]
    text = plain_names.shortened(statement.sql, files.tables[0].headings) if is_plain else statement.sql
    slots: Slots = {
        "program": ShellText(_program(env)),
        "sql": ShellText(" ".join((*_options(statement, env), dialect.quote_sql(text)))),
        "what": statement.what,
        "note": "; ".join(statement.notes) or None,
        "file": tuple(sources) if sources[1:] else next(iter(sources), None),
    }
    if statement.target:
        slots["to"] = (NewPath if statement.action == "write" else Path)(statement.target)
    filled: Slots = {name: value for name, value in slots.items() if value is not None}
    return Reading(matcher.library.role(f"table-{statement.action}"), filled)


def _program(env: Environment) -> str:
    """By its path, if the shell wouldn't find it."""
    program = PROGRAM if env.programs is not None else own_command(env.place.env.get("PATH", ""))
    return dialect_of(env.place.shell).quote_program(program)


def _options(statement: Statement, env: Environment) -> list[str]:
    """Where the whole of a column leaves its meaning open, the user is asked."""
    quote = dialect_of(env.place.shell).quote
    options = [option if option.startswith("--") else quote(option) for option in statement.options]
    doubted = {it.type.options: it for it in statement.columns if it.type.options and it.table.is_whole}
    if doubted:
        question = " ".join(f"{column.heading} {column.type.doubt}." for column in doubted.values())
        options.append(env.either(f"{question} Which is it?", *map(" ".join, product(*doubted))))
    return options
