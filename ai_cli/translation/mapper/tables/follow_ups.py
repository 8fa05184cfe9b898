"""Sentences that say a line in full, where it goes on from earlier requests about a table."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from itertools import islice

from ai_cli.core.errors import AiCliError
from ai_cli.tables import sql, statement
from ai_cli.tables.formats import PLAIN_TEXT, format_of
from ai_cli.tables.table import Settings
from ai_cli.translation.mapper.grammar.matcher import Matcher
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.values import Declined
from ai_cli.translation.mapper.tables import reader, suggestions
from ai_cli.translation.mapper.tables.columns import Column, UnreadError
from ai_cli.translation.mapper.tables.descriptions import quoted
from ai_cli.translation.mapper.tables.outline import Outline
from ai_cli.translation.mapper.tables.rewording import Rewording
from ai_cli.translation.mapper.tables.select import Select
from ai_cli.translation.mapper.tables.statements import statement_of
from ai_cli.translation.mapper.tables.tokens import Token

_MOST_CUTS = 6
_GOING_ON = r"(?i)^(?:(?:and|now|then|ok|okay|so|(?:what|how) about),? )+"
_SINGULAR = ("it", "its", "he", "she", "his", "her")


class Earlier:
    """A request that read tables and changed none."""

    def __init__(self, sentence: str, matcher_for: Callable[[str], Matcher]) -> None:
        """Raises `UnreadError` if it is no such request."""
        self._matcher_for = matcher_for
        for cut in self._cuts(sentence.rstrip("?. ")):
            with suppress(UnreadError, Declined):
                found = statement_of(cut.tokens, cut.files, cut.columns, cut.matcher.env)
                if found.select and not any(token.kind == "action" for token in cut.tokens):
                    self._outline, self._select = Outline(cut), found.select
                    return
        raise UnreadError

    def with_files(self, line: str) -> str:
        """The line as a question about the same files."""
        paths = self._outline.cut.files.paths(with_rotated=bool(self._outline.of("rotated")))
        return f"{line} in {' and '.join(map(quoted, paths))}"

    def continued(self, line: str, has_own_file: bool) -> Iterator[tuple[str, bool]]:
        """Each likely sentence, and whether it surely goes on from this request.

        Raises `UnreadError` after the last, if the line makes no sense without this request.
        """
        bare = re.sub(_GOING_ON, "", line)
        bare = re.sub(r"(?i)^split by", "by", bare) if self._select.figures else bare  # and not into files
        goes_on, (line, is_named) = bare != line, self._with_values(bare)
        is_dependent = False
        for cut in islice(self._cuts(line if has_own_file else self.with_files(line)), _MOST_CUTS):
            if any(token.kind == "action" for token in cut.tokens):
                return  # a change must say itself what it changes
            try:
                rewording = Rewording(self._outline, Outline(cut), has_own_file, goes_on)
            except (UnreadError, Declined):
                continue
            is_whole = is_named and not set(cut.matcher.keys) & {"those", "these", "them"}
            if rewording.amends or (rewording.refers_back and not is_whole):
                is_dependent = True
                yield from self._joined(rewording, line)
            elif not is_dependent and (is_named or not has_own_file):
                yield cut.matcher.request, False
        if is_dependent:
            raise UnreadError

    def on_its_own(self, line: str) -> str:
        """The line as a question about the same files, with any value that it points at."""
        with suppress(UnreadError):
            line = self._with_values(re.sub(_GOING_ON, "", line))[0]
        return self.with_files(line)

    def is_spoken_of(self, line: str) -> bool:
        return suggestions.is_spoken_of(self._matcher_for(self.with_files(line)), is_in_session=True)

    def _joined(self, rewording: Rewording, line: str) -> Iterator[tuple[str, bool]]:
        select, env = self._select, self._outline.cut.matcher.env
        is_singular = not set(line.lower().split()).isdisjoint(_SINGULAR)
        is_of_first = select.limit == 1 or (select.limit and is_singular)
        if rewording.amends:
            sentence = rewording.amended()
        elif is_of_first and len(select.keys) == 1 and not select.keys[0].derived:  # "what did it request"
            yield rewording.with_condition(_as_word(_first_value(select, select.keys[0], env))), False
            return
        elif select.limit or select.qualify or select.having or self._outline.of("beside"):
            raise UnreadError  # no conditions tell its rows
        else:
            sentence = rewording.with_earlier_rows()
        with suppress(UnreadError):
            if rewording.is_kept_by(Earlier(sentence, self._matcher_for)._outline):
                yield sentence, rewording.amends or self.is_spoken_of(line)

    def _cuts(self, sentence: str) -> Iterator[reader.Cut]:
        matcher = self._matcher_for(sentence)
        return reader.cuts(matcher, 0, len(matcher.words))

    def _with_values(self, line: str) -> tuple[str, bool]:
        """With "ip 192.0.2.7" for "that ip", and whether it had such words."""
        for found in re.finditer(r"(?i)\b(that|this|the same) (\w+)", line):
            cut = next(self._cuts(self.with_files(f"each {found[2]}")), None)
            token = cut.tokens[1] if cut and cut.tokens[1:] else None
            if not token or token.is_plural or token.kind not in ("column", "unit"):
                continue
            if token.kind == "unit" and found[1].lower() == "this":  # "this month" is today's
                continue
            if value := self._value_of(token):
                noun = f"{found[2]} " * (token.kind == "column")
                return line[: found.start()] + noun + value + line[found.end() :], True
        return line, False

    def _value_of(self, token: Token) -> str:
        """What the request gave for this column or period, or else the first that its result has."""
        select = self._select
        for part in self._outline.of("condition"):
            condition = part.condition
            if condition and (condition.column in token.columns or condition.period == token.detail != ""):
                named = [it for it in part.tokens if it.kind != "column"]
                return self._outline.words([part._replace(tokens=tuple(named))])
        shown = select.keys or select.columns or self._outline.cut.columns.all
        column = next((it for it in shown if it in token.columns or it.heading == token.detail), None)
        if not column:
            if token.kind == "unit" or token.is_number_column:
                return ""
            raise UnreadError
        value = _first_value(select, column, self._outline.cut.matcher.env)
        if token.kind == "unit":
            return f"{value} to {value[-5:-2]}59" if token.detail == "hour" else value
        return _as_word(value)


def _as_word(value: str) -> str:
    """A cell's text must stay a value in the sentence, and never name a file to read or write."""
    if '"' in value or format_of(value) or value.lower().endswith(PLAIN_TEXT):
        raise UnreadError
    return value if re.fullmatch(r"[\w./:@-]+", value) else f'"{value}"'


def _first_value(select: Select, column: Column, env: Environment) -> str:
    """Runs the earlier SELECT again. Raises `UnreadError` if it has several values and ranks none first."""
    from ai_cli.tables import execution

    select = copy(select)
    select.columns = select.columns or [column] * select.is_of_rows
    query = statement.parse(f"SELECT {sql.name(column.heading)}::VARCHAR FROM ({select.sql()})")
    sources = tuple(it._replace(paths=tuple(map(env.absolute, it.paths))) for it in query.sources)
    try:
        with execution.opened(query._replace(sources=sources), Settings()) as run:
            first, *others = run.values()
    except (AiCliError, OSError, ValueError):
        raise UnreadError from None
    is_ranked = any(order.is_descending for order in select.order[:1])
    if not (first and first.isprintable()) or ({*others} - {first} and not is_ranked):
        raise UnreadError
    return first
