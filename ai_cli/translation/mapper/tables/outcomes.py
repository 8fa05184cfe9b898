"""Writes the statement that shows a SELECT, or saves it."""

import os
from typing import Literal, NamedTuple

from ai_cli.tables import sql
from ai_cli.tables.formats import UNWRITABLE, format_of, stem_of
from ai_cli.translation.mapper.meaning.values import Declined
from ai_cli.translation.mapper.tables.columns import Column, UnreadError
from ai_cli.translation.mapper.tables.conditions import Condition
from ai_cli.translation.mapper.tables.draft import Draft
from ai_cli.translation.mapper.tables.files import Files
from ai_cli.translation.mapper.tables.select import Select
from ai_cli.translation.mapper.tables.tokens import Token


class Statement(NamedTuple):
    action: Literal["query", "write", "edit"]
    sql: str
    what: str
    target: str = ""
    options: tuple[str, ...] = ()
    is_line_work: bool = False  # a pattern for text, if one reads the request, does as well
    notes: tuple[str, ...] = ()
    columns: tuple[Column, ...] = ()  # those that it computes with
    select: Select | None = None


class Output(NamedTuple):
    """What a request says of where its result goes."""

    files: Files
    said: dict[str, Token]  # by kind
    is_shown: bool  # it has a word such as "show"
    says_all: bool  # or one such as "every"

    def detail(self, kind: str) -> str | None:
        return self.said[kind].detail if kind in self.said else None

    @property
    def goes_elsewhere(self) -> bool:
        """Whether what would be a change is saved to another file, or only shown."""
        is_other = self.files.target not in ("", self.files.sources[0])
        return is_other or (self.is_shown and "in-place" not in self.said)

    def beside_source(self, ending: str) -> str:
        source = self.files.sources[0]
        return os.path.join(os.path.dirname(source), stem_of(source) + ending)


def of_select(draft: Draft, output: Output) -> Statement:
    select, files = draft.select, output.files
    kind, _, separator = (output.detail("format") or "").partition(" ")
    kind = kind or "sqlite" * (output.detail("save") == "load" and not files.target)
    target = files.target or _usual_target(draft, output, kind)
    own, table = format_of(files.sources[0]), files.tables[0]
    is_converted = bool(kind) or (bool(target) and format_of(target) not in (None, own))
    is_combined = len(files.sources) > 1 and (own in ("csv", "tsv", "json") or files.is_join)
    if select.is_everything and not (is_combined or (is_converted and output.detail("save") != "copy")):
        raise UnreadError
    if select.is_of_whole_rows and table.is_log and not (is_converted or select.joined_on):
        select.whole_row = "line"
    elif (
        select.is_of_whole_rows
        and table.nested
        and table.is_whole
        and (kind or format_of(target)) in ("csv", "tsv")
    ):
        select.whole_row = ", ".join(_with_heading(column) for column in draft.columns.all)
    found = (
        _saved(draft, output, target, kind, separator) if target else _shown(draft, output, kind, separator)
    )
    is_pretty_json = select.is_everything and (own, kind) == ("json", "table")
    return found._replace(
        is_line_work=is_pretty_json or (not (is_converted or is_combined) and _is_line_work(draft))
    )


def _with_heading(column: Column) -> str:
    is_nested = column.heading in column.table.nested and "." in column.heading
    return f"{column.sql} AS {sql.name(column.heading.replace('.', '_'))}" if is_nested else column.sql


def _usual_target(draft: Draft, output: Output, kind: str) -> str:
    """ "Save it" means in place, and "save it as JSON" beside the source."""
    verb = output.detail("save")
    if "in-place" in output.said or (verb == "" and not kind and "combine" not in output.said):
        return output.files.sources[0]
    if kind == "sqlite":
        return output.beside_source(".db")
    if kind == "parquet" or (verb in ("", "to") and kind not in ("", "table")):
        path = output.beside_source(f".{kind}")
        return draft.env.numbered(output.beside_source("-"), f".{kind}") if draft.env.exists(path) else path
    return ""


def is_of_lines(draft: Draft, condition: Condition) -> bool:
    """Whether it only looks for text, or for "the ERROR lines" of a log."""
    columns = draft.columns
    says_lines = any("lines" in noun.detail for noun in draft.nouns) and columns.is_log
    is_in_text = condition.column in (columns.of_role("level"), columns.of_role("message"))
    is_named = any(token.kind == "column" for token in draft.said)
    return not is_named and (condition.is_search or (says_lines and is_in_text))


def _is_line_work(draft: Draft) -> bool:
    select = draft.select
    is_sorted = select.order and not draft.columns.is_log
    is_by_cells = select.keys or select.excluded or select.is_distinct or draft.used or is_sorted
    if select.columns and not (select.where or select.order or select.is_distinct):
        # "The size of a.csv" may not be about a column.
        return len(select.columns) == 1 and not any(it.is_labelled or it.is_plural for it in draft.said)
    if (is_by_cells and not draft.found) or [figure.sql for figure in select.figures] not in (
        [],
        ["count(*)"],
    ):
        return False
    if draft.found:
        return not (select.keys or select.order) and all(
            is_of_lines(draft, it.condition) for it in draft.found
        )
    says_rows = any("lines" not in noun.detail for noun in draft.nouns)
    return not (select.where or says_rows) or (draft.columns.is_log and not select.figures)


def _shown(draft: Draft, output: Output, kind: str, separator: str) -> Statement:
    is_unsaved = "save" in output.said and not kind and "combine" not in output.said
    if "table" in output.said or is_unsaved:
        raise UnreadError
    options = ("--separator", separator) if separator else ("--format", kind) * bool(kind)
    options += ("--no-header",) * ("no-header" in output.said)
    select = draft.select
    if select.whole_row == "line" and select.is_excerpt and output.files.tables[0].has_traces and not options:
        options = ("--traces",)
    form = (
        f", with {separator} between cells"
        if separator
        else f", as {kind.upper()}" * (kind not in ("", "table"))
    )
    return Statement("query", select.sql(), f"Shows {select.words()}{form}", options=options)


def _saved(draft: Draft, output: Output, target: str, kind: str, separator: str) -> Statement:
    select, env, sources = draft.select, draft.env, output.files.sources
    own = format_of(target)
    is_sqlite = "sqlite" in (own, kind)
    if kind == "table" or target.lower().endswith(UNWRITABLE) or ("table" in output.said and not is_sqlite):
        raise UnreadError
    is_source = any(env.real(target) == env.real(path) for path in sources)
    is_part = select.where or select.limit or select.qualify or not select.is_of_whole_rows
    if is_source and (not select.is_of_rows or (is_part and "in-place" not in output.said) or sources[1:]):
        if not output.files.target:
            raise UnreadError
        raise Declined(
            f"That would leave only that result in {target}. Save it to another file.", "own-input"
        )
    name = str(output.said["table"].slots["text"]) if "table" in output.said else ""
    options = {
        f"FORMAT {kind}": kind not in ("", own),
        f"DELIMITER {sql.string(separator or ',')}": separator
        or kind == own == format_of(sources[0]) == "csv",
        "HEADER false": "no-header" in output.said,
        f"TABLE {sql.string(name)}": name,
    }
    given = ", ".join(option for option, is_given in options.items() if is_given)
    statement = f"COPY {select.as_source()} TO {sql.string(target)}{f' ({given})' * bool(given)}"
    if is_sqlite:
        what = f"Loads {select.words()} into the new table {name or stem_of(sources[0])} of {target}"
        return Statement("edit" if env.exists(target) else "write", statement, what, target)
    if is_source:
        return Statement("edit", statement, f"Replaces the rows of {target} with {select.words()}", target)
    return Statement("write", statement, f"Saves {select.words()} in {target}", target)
