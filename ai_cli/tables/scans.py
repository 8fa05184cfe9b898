"""Has DuckDB read one file: as it is where that works, and else from a plain copy."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from ai_cli.tables import sql
from ai_cli.tables.database import Database
from ai_cli.tables.delimited import TOTAL, Delimited
from ai_cli.tables.formats import is_gzipped
from ai_cli.tables.json_rows import JsonRows
from ai_cli.tables.logs import PAIR, Layout, Log
from ai_cli.tables.table import LONGEST_ROW, Record, Table, unique
from ai_cli.tables.usage import Usage

LINE = "line"  # a log's whole line, unless the log has a column of that name
_UNEVEN, _NEEDS_COPY = "ai-cli: look at every cell", "ai-cli: read a copy"
_UNREADABLE = (_NEEDS_COPY, "CSV Error", "CSV Parser", "Malformed JSON", "in file", "non-record JSON")
_EXACT_CSV = "auto_detect = false, quote = '\"', escape = '\"', allow_quoted_nulls = true"
_NO_SEPARATOR = "\U0010ffff"  # for whole lines; DuckDB takes an empty one for NUL
_GROUP = r"\(\?P<(\w+)>"


class Care(IntEnum):
    """Each is slower than the one before, and is taken when a file turns out less plain than its start."""

    QUICK = 0  # one cell tells whether a line is a row
    EVERY_CELL = 1
    COPIED = 2  # Python cuts the file into rows


class Scan(NamedTuple):
    query: str
    misfits: str = ""  # the sequence that counts the lines that are left out


def care_after(error: str) -> Care:
    if _UNEVEN in error:
        return Care.EVERY_CELL
    return Care.COPIED if any(sign in error for sign in _UNREADABLE) else Care.QUICK


def is_copied(table: Table, care: Care) -> bool:
    is_text = isinstance(table, Delimited | JsonRows | Log)
    is_encoded = table.encoding != "utf-8" and not isinstance(table, Delimited)
    return is_text and (care == Care.COPIED or table.is_whole or table.needs_copy or is_encoded)


def scan(table: Table, database: Database, usage: Usage, care: Care) -> Scan:
    if is_copied(table, care):
        with open(path := database.scratch(), "w", encoding="utf-8", errors="replace", newline="") as file:
            table.write_copy(file, _rows_checked(table))
        care, source, packed = Care.COPIED, sql.string(path), False
    elif isinstance(table, Delimited) and table.needs_trimming:
        table.write_trimmed(path := database.scratch())
        source, packed = sql.string(path), False
    else:
        source, packed = database.literal(table.path), is_gzipped(table.path)
    options = f"{source}, compression = '{'gzip' if packed else 'uncompressed'}'"
    if isinstance(table, Delimited):
        return _delimited(table, options, usage, care)
    if isinstance(table, Log):
        return _log(table, options, usage, database)
    return (
        _json(table, options, database)
        if isinstance(table, JsonRows)
        else Scan(f"FROM read_parquet({source})")
    )


def _rows_checked(table: Table) -> Iterator[Record]:
    misfits, stray = 0, re.compile("[\udc80-\udcff]").search
    for record in table.records():
        if record.cells is None:
            misfits += bool(record.text.strip())
            continue
        if not record.text.isascii() and stray(record.text):
            table.note(f"{table.path} has bytes that are not {table.encoding}, read as ?; see --encoding")
        yield record
    if isinstance(table, Log):
        table.misfits = misfits


def _delimited(table: Delimited, source: str, usage: Usage, care: Care) -> Scan:
    columns = ", ".join(f"{sql.string(heading)}: 'VARCHAR'" for heading in table.headings)
    scan = f"FROM read_csv({source}, {_EXACT_CSV}, columns = {{{columns}}}"
    if care == Care.COPIED:
        return Scan(f"{scan}, delim = ',', header = false, max_line_size = {LONGEST_ROW})")
    layout = f"delim = {sql.string(table.separator)}, header = {table.has_header}"
    return Scan(f"{scan}, {layout}) WHERE {_is_row(table, usage, care)}")


def _is_row(table: Delimited, usage: Usage, care: Care) -> str:
    """SQL that is false for an empty row or a second header. To look at every cell takes a fifth longer."""
    header = dict(zip(table.headings, map(sql.string, table.header or table.headings), strict=True))
    full = [heading for heading in table.headings if all(table.column(heading))]
    if care == Care.QUICK and full and not (table.bom or is_gzipped(table.path)):
        heading = next(filter(usage.needs, full), full[0])
        is_filled = f"{sql.name(heading)} >= '!' AND {sql.name(heading)} <> {header[heading]}"
        return f"CASE WHEN {is_filled} THEN true ELSE error('{_UNEVEN}') END"
    names = list(map(sql.name, table.headings))
    is_header = " AND ".join(f"suffix({sql.name(heading)}, {cell})" for heading, cell in header.items())
    cases = [f"WHEN {is_header} THEN false"] * (table.has_header and len(header) > 1)
    if is_gzipped(table.path):  # its last row can't be looked at beforehand
        first = f"coalesce({', '.join(names)})"
        cases.append(f"WHEN regexp_full_match({first}, {sql.string(TOTAL)}) THEN error('{_NEEDS_COPY}')")
    cases.append(f"WHEN {names[0]} >= '!' THEN true")
    return f"CASE {' '.join(cases)} ELSE regexp_matches(concat({', '.join(names)}), '\\S') END"


def _json(table: JsonRows, source: str, database: Database) -> Scan:
    options = f"{source}, records = true, maximum_object_size = {LONGEST_ROW}"
    # DuckDB would guess whether the day or the month comes first.
    guessing = "sample_size = -1, dateformat = 'none', timestampformat = 'none', map_inference_threshold = -1"
    found = database.columns(f"FROM read_json({options}, {guessing}, field_appearance_threshold = 0)")
    types = {name: re.sub(r"^(DATE|TIME.*|UUID)$", "VARCHAR", kind) for name, kind in found}
    labels = (name for name in table.headings if types.get(name) == "DOUBLE" and table.type_of(name).is_label)
    types |= dict.fromkeys(labels, "JSON")  # a long id would lose digits
    columns = ", ".join(f"{sql.string(name)}: {sql.string(kind)}" for name, kind in types.items())
    return Scan(f"FROM read_json({options}, format = 'auto', columns = {{{columns}}})")


def _log(table: Log, source: str, usage: Usage, database: Database) -> Scan:
    layout = table.layout
    lines = (
        f"FROM read_csv({source}, auto_detect = false, header = false, delim = '{_NO_SEPARATOR}',"
        f" quote = '', escape = '', strict_mode = false, max_line_size = {LONGEST_ROW // 8},"
        " columns = {text: 'VARCHAR'})"
    )
    fields = table.fields
    if layout.pairs and not table.is_whole:
        keys = f"SELECT DISTINCT unnest(regexp_extract_all(text, {sql.string(PAIR)}, 1)) {lines} ORDER BY 1"
        fields = list(dict.fromkeys([*fields, *(key for (key,) in database.rows(keys))]))
    elif not layout.pairs:
        fields = [name for name in re.findall(_GROUP, layout.whole) if name in (*fields, *usage.mentioned)]
    headings = dict(zip(unique(fields), fields, strict=True))
    found = {heading: _found(layout, field) for heading, field in headings.items() if usage.needs(heading)}
    misfits = database.counter()
    fits = f"regexp_matches(text, {_capturing(layout.line)})"
    is_padded = f"WHEN text < chr(1) THEN error('{_NEEDS_COPY}')"  # with NULs, which a copy leaves out
    kept = f"CASE {is_padded} WHEN {fits} THEN true WHEN trim(text) <> '' THEN nextval('{misfits}') < 0 END"
    parts = "".join(f", {value} AS part{at}" for at, value in enumerate(found.values()))
    cells = {heading: _field(table, headings[heading], f"part{at}") for at, heading in enumerate(found)}
    # All are named, so that a message can list them.
    cells = dict.fromkeys(headings, "CAST(NULL AS VARCHAR)") | cells
    if LINE in usage.mentioned and LINE not in map(str.lower, headings):
        cells[LINE] = "text"
    items = ", ".join(f"{value} AS {sql.name(heading)}" for heading, value in cells.items())
    return Scan(f"SELECT {items} FROM (SELECT text{parts} {lines} WHERE {kept})", misfits)


def _capturing(regex: str, field: str = "") -> str:
    """As an SQL string that is anchored at the start, and captures no other group."""
    return sql.string("^" + re.sub(_GROUP, lambda it: "(" if it[1] == field else "(?:", regex))


def _found(layout: Layout, field: str) -> str:
    """SQL for a field's text. The shorter the match, the sooner it is done."""
    if layout.pairs:
        other = r'(?:[^ "]|"(?:[^"\\]|\\.)*")*'
        pair = sql.string(rf'^(?:{other} )*?{re.escape(field)}=(?:"((?:[^"\\]|\\.)*)"|([^ ]*)).*|.*')
        return rf"""replace(regexp_replace(text, {pair}, '\1\2'), '\"', '"')"""
    usual = re.match(rf".*\(\?P<{field}>.*?(?={_GROUP}|$)", layout.usual)
    return f"regexp_extract(text, {_capturing(usual[0], field)}, 1)" if usual else _matched(layout, field)


def _matched(layout: Layout, field: str) -> str:
    regex = layout.line if f"<{field}>" in layout.line else f"{layout.whole}$"
    return f"regexp_extract(text, {_capturing(regex, field)}, 1)"


def _field(table: Log, field: str, part: str) -> str:
    layout = table.layout
    if f"<{field}>" in layout.usual:
        is_usual = f"{part} NOT IN ('', {sql.string(layout.blank)})"
        other = f"nullif(nullif({_matched(layout, field)}, ''), {sql.string(layout.blank)})"
        return f"CASE WHEN {is_usual} THEN {part} WHEN {part} = '' THEN {other} END"
    if field == "time" and table.is_yearless:
        day, year = f"replace({part}, '  ', ' ')", int(table.latest[:4])
        is_later = f"strftime(try_strptime('2000 ' || {day}, '%Y %b %d %X'), '%m %d') > '{table.latest[5:]}'"
        return f"CASE WHEN {is_later} THEN '{year - 1} ' ELSE '{year} ' END || {day}"
    return f"nullif(nullif({part}, ''), {sql.string(layout.blank)})"
