"""Has DuckDB read one file: as it is where that works, and else from a plain copy."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ai_cli.tables import sql
from ai_cli.tables.database import Database
from ai_cli.tables.delimited import Delimited
from ai_cli.tables.formats import is_gzipped
from ai_cli.tables.json_rows import JsonRows
from ai_cli.tables.logs import PAIR, Log
from ai_cli.tables.table import Record, Table, unique
from ai_cli.tables.usage import Usage

UNEVEN = "ai-cli: read a copy"  # an error's text, where a file turns out less plain than its start
LINE = "line"  # a log's whole line, unless the log has a column of that name
_LONGEST_ROW = 1 << 24
_EXACT_CSV = "auto_detect = false, quote = '\"', escape = '\"', allow_quoted_nulls = true"


class Scan(NamedTuple):
    query: str
    types: dict[str, str]  # DuckDB's, by heading
    misfits: str = ""  # the sequence that counts the lines that are left out


def scan(table: Table, database: Database, usage: Usage, is_copied: bool) -> Scan:
    if is_copied := is_copied or table.needs_copy or table.encoding != "utf-8":
        with open(path := database.scratch(), "w", encoding="utf-8", errors="replace", newline="") as file:
            table.write_copy(file, _rows_counted(table))
        source = sql.string(path)
    else:
        source = database.literal(table.path)
    packed = "'gzip'" if is_gzipped(table.path) and not is_copied else "'none'"
    if isinstance(table, Delimited):
        return _delimited(table, f"{source}, compression = {packed}", usage, is_copied)
    if isinstance(table, Log):
        return _log(table, f"{source}, compression = {packed}", usage, database)
    if isinstance(table, JsonRows):
        return _json(f"{source}, compression = {packed.replace('none', 'uncompressed')}", database)
    query = f"FROM read_parquet({source})"
    return Scan(query, dict(database.columns(query)))


def _rows_counted(table: Table) -> Iterator[Record]:
    misfits = 0
    for record in table.records():
        if record.cells is not None:
            yield record
        elif isinstance(table, Log) and record.text.strip():
            misfits += 1
    if isinstance(table, Log):
        table.note_misfits(misfits)


def _delimited(table: Delimited, source: str, usage: Usage, is_copy: bool) -> Scan:
    columns = ", ".join(f"{sql.string(heading)}: 'VARCHAR'" for heading in table.headings)
    layout = f"delim = {sql.string(',' if is_copy else table.separator)}"
    layout += f", header = {table.has_header and not is_copy}"
    layout += f", max_line_size = {_LONGEST_ROW}" if is_copy else ""
    query = f"FROM read_csv({source}, {_EXACT_CSV}, {layout}, columns = {{{columns}}})"
    if not (is_copy or table.is_whole):
        query += f" WHERE {_is_row(table, usage)}"
    return Scan(query, dict.fromkeys(table.headings, "VARCHAR"))


def _is_row(table: Delimited, usage: Usage) -> str:
    """Stops at an empty row or a second header. To look at every cell would take a fifth longer."""
    full = [heading for heading in table.headings if all(table.column(heading))]
    looked_at = [next(filter(usage.needs, full), full[0])] if full else table.headings
    cell = f"coalesce({', '.join(map(sql.name, looked_at))})"
    is_row = f"{cell} <> {sql.string(looked_at[0])} AND {cell} <> ' '"
    return f"CASE WHEN {is_row} THEN true ELSE error('{UNEVEN}') END"


def _json(source: str, database: Database) -> Scan:
    # DuckDB would guess whether the day or the month comes first.
    options = f"{source}, records = true, maximum_object_size = {_LONGEST_ROW}"
    guessing = "sample_size = -1, dateformat = 'none', timestampformat = 'none', map_inference_threshold = -1"
    found = database.columns(f"FROM read_json({options}, {guessing}, field_appearance_threshold = 0)")
    types = {name: "VARCHAR" if kind in ("TIME", "UUID") else kind for name, kind in found}
    columns = ", ".join(f"{sql.string(name)}: {sql.string(kind)}" for name, kind in types.items())
    return Scan(f"FROM read_json({options}, format = 'auto', columns = {{{columns}}})", types)


def _log(table: Log, source: str, usage: Usage, database: Database) -> Scan:
    layout = table.layout
    lines = (
        f"FROM read_csv({source}, auto_detect = false, header = false, delim = '', quote = '', escape = '',"
        f" strict_mode = false, max_line_size = {_LONGEST_ROW // 8}, columns = {{text: 'VARCHAR'}})"
    )
    fields = table.fields
    if layout.pairs and not table.is_whole:
        keys = f"SELECT DISTINCT unnest(regexp_extract_all(text, {sql.string(PAIR)}, 1)) {lines} ORDER BY 1"
        fields = list(dict.fromkeys([*fields, *(key for (key,) in database.rows(keys))]))
    elif not table.is_whole:
        fields = [name for name in re.compile(layout.line).groupindex if name in (*fields, *usage.mentioned)]
    headings = dict(zip(unique(fields), fields, strict=True))
    needed = {heading: field for heading, field in headings.items() if usage.needs(heading)}
    # Each group that is captured slows the match.
    groups = [name for name in re.compile(layout.line).groupindex if name in needed.values()]
    regex = re.sub(r"\(\?P<(\w+)>", lambda it: "(" if it[1] in groups else "(?:", layout.line)
    misfits = database.counter()
    fits = f"regexp_full_match(text, {sql.string(regex)})"
    kept = f"CASE WHEN {fits} THEN true WHEN trim(text) <> '' THEN nextval('{misfits}') < 0 END"
    parts = f", regexp_extract(text, {sql.string(f'^{regex}$')}, {sql.strings(groups)}) AS parts" * bool(
        groups
    )
    cells = {heading: _field(table, field) for heading, field in needed.items()}
    cells |= {} if LINE in map(str.lower, headings) or LINE not in usage.mentioned else {LINE: "text"}
    items = ", ".join(f"{value} AS {sql.name(heading)}" for heading, value in cells.items()) or "1"
    query = f"SELECT {items} FROM (SELECT text{parts} {lines} WHERE {kept})"
    return Scan(query, dict.fromkeys(cells, "VARCHAR"), misfits)


def _field(table: Log, field: str) -> str:
    if table.layout.pairs:
        other = r'(?:[^ "]|"(?:[^"\\]|\\.)*")*'
        pair = sql.string(rf'^(?:{other} )*?{re.escape(field)}=(?:"((?:[^"\\]|\\.)*)"|([^ ]*)).*|.*')
        return rf"""replace(regexp_replace(text, {pair}, '\1\2'), '\"', '"')"""
    value = f"nullif(parts.{sql.name(field)}, {sql.string(table.layout.blank)})"
    if field == "time" and table.is_yearless:
        day, year = f"regexp_replace({value}, ' +', ' ')", int(table.latest[:4])
        is_later = f"strftime(try_strptime('2000 ' || {day}, '%Y %b %d %X'), '%m %d') > '{table.latest[5:]}'"
        return f"CASE WHEN {is_later} THEN '{year - 1} ' ELSE '{year} ' END || {day}"
    return value
