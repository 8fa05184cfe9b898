"""Says in a few lines what a file holds: a table's first rows, a document's keys, a log's format.

Only a file's start is read. A text is masked before it is cut, since half a secret would escape masking.
"""

import json
import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, chain, islice, repeat

from ai_cli.core.errors import AiCliError
from ai_cli.safety.masking import MASK, is_secret_name, mask_file
from ai_cli.safety.masking.names import likelihood
from ai_cli.tables import logs, text
from ai_cli.tables.delimited import Delimited
from ai_cli.tables.formats import PLAIN_TEXT, format_of
from ai_cli.tables.reading import BROKEN_FILE, read_table
from ai_cli.tables.table import SAMPLE, Table

_DOCUMENTS = {".yaml": "YAML", ".yml": "YAML", ".toml": "TOML", ".geojson": "json", ".har": "json"}
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs"}
_LONGEST_CELL, _LONGEST_HEADER, _LONGEST_LINE, _LONGEST_OUTLINE = 32, 240, 160, 320  # characters
_SHORT_LINE = 100  # after a longer one, no second is shown
_SAMPLED_ITEMS = 20
_DEEPEST = 8
_UNREADABLE = (OSError, AiCliError, ValueError, RecursionError, *BROKEN_FILE)

Known = Sequence[str]


def shape_of(path: str, known: Known) -> str:
    """Empty for source code, prose, a binary file and one that can't be read. `known` are secrets."""
    ending = os.path.splitext(path)[1].lower()
    kind = format_of(path) or _DOCUMENTS.get(ending) or ("text" if ending in ("", *PLAIN_TEXT) else None)
    with suppress(*_UNREADABLE):
        if kind == "parquet":
            return f"Parquet with the columns {_fitting(read_table(path).headings, _LONGEST_HEADER, ', ')}"
        if kind and kind != "sqlite":
            return _of_text(path, kind, known)
    return ""


def _of_text(path: str, kind: str, known: Known) -> str:
    encoding = text.encoding_of(path, is_thorough=False)
    with text.open_text(path, encoding) as file:
        start = file.read(SAMPLE).removeprefix(text.BOM)
    if _is_binary(start.rstrip("\0")) or start.startswith("#!") or not start.strip("\0 \t\r\n"):
        return ""
    notes = [encoding.upper()] * (encoding != "utf-8") + ["CRLF"] * ("\r\n" in start)
    if kind in ("YAML", "TOML"):
        return _outline(kind, _settings(kind, _whole_lines(start)))
    if kind in ("json", "jsonl") or (kind not in ("csv", "tsv") and start.lstrip().startswith(('{"', "[{"))):
        values = _json_values(start)
        return _outline("JSON Lines" if len(values) > 1 else "JSON", values)
    with suppress(AiCliError):
        table = read_table(path)
        if isinstance(table, Delimited) and (kind in ("csv", "tsv") or _is_even(table)):
            return _of_table(table, notes, known)
    return _of_lines(path, kind, _whole_lines(start), notes, known)


def _is_binary(start: str) -> bool:
    """An export may have a stray NUL."""
    return len(re.findall(r"[\x00-\x08\x0e-\x1a]", start)) > 2 + len(start) // 50


def _whole_lines(start: str) -> str:
    return start if len(start) < SAMPLE - 1 else start.rpartition("\n")[0]


def _is_even(table: Table) -> bool:
    """Whether it is a table by more than a few commas in prose."""
    widths = {len(row) for row in table.rows}
    return len(table.rows) > 1 and widths == {len(table.headings)} != {1}


def _of_table(table: Delimited, notes: list[str], known: Known) -> str:
    if not table.has_header:
        notes = ["no header", *notes]
    elif table.header_at:
        notes = [f"header in row {table.header_at + 1}", *notes]
    # The last row of a sample may be followed by a line without end.
    count = min(2, len(table.rows) - (not table.is_whole))
    rows = islice((record.text for record in table.records() if record.cells is not None), max(count, 0))
    header = [table.quoted(cell) for cell in table.header or ()]
    lines = [_fitting(header, _LONGEST_HEADER, table.separator)] * table.has_header
    headings = table.header or next(iter(table.rows), [])  # which may be a header after all
    for row in rows:
        cells = _masked_cells(table.raw_cells(row)[0], headings, known)
        lines.append(_fitting(list(cells), _LONGEST_LINE, table.separator))
        if len(lines[-1]) > _SHORT_LINE:
            break
    kind = f"table with {_SEPARATORS.get(table.separator, table.separator)}"
    return _sample(kind if len(table.headings) > 1 else "table of one column", notes, lines)


def _masked_cells(cells: list[str], headings: list[str], known: Known) -> Iterator[str]:
    """A secret's name may stand above it, or before it as in `db_password,…`."""
    for cell, heading, before in zip(cells, chain(headings, repeat("")), ["", *cells], strict=False):
        is_secret = likelihood(heading) or is_secret_name(before.strip(' "'))
        yield MASK if is_secret and cell.strip(' "') else _cut(cell, known)


def _of_lines(path: str, kind: str, start: str, notes: list[str], known: Known) -> str:
    """Two lines of a log, in its format if that is known, or the first line of other text."""
    layout = logs.layout_of(start)
    is_log = bool(layout) or kind == "log"
    # What makes a line a secret may stand above it.
    first = "\n".join(start.splitlines()[: _SAMPLED_ITEMS * 2])
    lines = [line for line in mask_file(first, path, known).split("\n") if line.strip()]
    lines = [line for line in lines if layout and re.match(layout.line, line)] or lines
    count = 2 if is_log and all(len(line) <= _SHORT_LINE for line in lines[:1]) else 1
    size = _LONGEST_LINE if is_log else _SHORT_LINE
    shown = [line[:size] + "…" * (len(line) > size) for line in lines[:count]]
    return _sample("log" if is_log else "text", notes, shown) if shown else ""


def _sample(kind: str, notes: list[str], lines: list[str]) -> str:
    shown = (re.sub(r"[\x00-\x08\x0a-\x1f\x7f\ufeff]+", " ", line).rstrip(" ") for line in lines)
    return "\n".join([f"{', '.join([kind, *notes])}; it starts", *shown])


def _cut(cell: str, known: Known) -> str:
    shown = mask_file(cell, known=known, part=slice(0, _LONGEST_CELL))
    return shown if len(cell) <= _LONGEST_CELL else shown + "…" + '"' * cell.lstrip().startswith('"')


def _fitting(items: Sequence[str], size: int, separator: str) -> str:
    """Joins as many as fit, each of them whole."""
    count = sum(end <= size for end in accumulate(len(item) + 1 for item in items))
    return separator.join([*items[:count], *["…"] * (count < len(items))])


def _settings(kind: str, start: str) -> list[object]:
    if kind == "TOML":
        import tomllib

        # A long file's sample may end within a value.
        return [tomllib.loads(start if len(start) < SAMPLE // 2 else start.rpartition("\n[")[0] or start)]
    import yaml

    # The base loader builds only strings, lists and mappings, whatever tags the file has.
    try:
        return list(islice(yaml.load_all(start, yaml.BaseLoader), _SAMPLED_ITEMS))
    except yaml.YAMLError:
        return []


def _json_values(start: str) -> list[object]:
    """The one value of a JSON file, or the first few of JSON Lines."""
    values: list[object] = []
    rest, decoder = _closed(start) if len(start) >= SAMPLE - 1 else start, json.JSONDecoder(strict=False)
    with suppress(ValueError):
        while len(values) < _SAMPLED_ITEMS:
            value, end = decoder.raw_decode(rest := rest.lstrip())
            values, rest = [*values, value], rest[end:]
    return values


def _closed(start: str) -> str:
    """JSON that is cut short, up to its last comma, and with its brackets closed."""
    closers, end, needed = "", 0, ""
    for token in re.finditer(r'"(?:[^"\\]|\\.)*+"?|[][{},]', start):
        if token[0] == ",":
            end, needed = token.start(), closers
        elif token[0][0] != '"':
            closers = {"[": "]", "{": "}"}[token[0]] + closers if token[0] in "[{" else closers[1:]
    return start[:end] + needed if end else start


def _outline(kind: str, documents: list[object]) -> str:
    """The keys as jq's paths. Those near the top come first, and each is opened if there is room."""
    paths, pending = [""], deque([("", documents, 0)])
    while pending:
        path, values, depth = pending.popleft()
        inner = _inside(path, values)
        at = paths.index(path)
        opened = [*paths[:at], *inner, *paths[at + 1 :]]
        if inner and depth < _DEEPEST and (len(paths) == 1 or len(" ".join(opened)) < _LONGEST_OUTLINE):
            paths = opened
            pending.extend((each, inner[each], depth + 1) for each in islice(inner, _LONGEST_OUTLINE))
    return f"{kind} with the keys {_fitting(paths, _LONGEST_OUTLINE, ' ')}" if paths[0].strip(".[]") else ""


def _inside(path: str, values: list[object]) -> dict[str, list[object]]:
    """The values one level down, by their paths."""
    inner: dict[str, list[object]] = {}
    for value in values[:_SAMPLED_ITEMS]:
        if isinstance(value, list):
            inner.setdefault(f"{path or '.'}[]", []).extend(value[:_SAMPLED_ITEMS])
        elif isinstance(value, dict):
            for key, item in value.items():
                name = key if key.isidentifier() and key.isascii() else json.dumps(key, ensure_ascii=False)
                inner.setdefault(f"{path}.{name}", []).append(item)
    return inner
