"""Opens a file as the kind of table that its name and its start show it to be."""

import os
import zlib

from ai_cli.core.files import has_content
from ai_cli.tables import text
from ai_cli.tables.formats import format_of
from ai_cli.tables.table import SAMPLE, Settings, Table, TableError

BROKEN_FILE = (EOFError, zlib.error, UnicodeError)
_NO_SETTINGS = Settings()
_OTHER_FILES = {"PK\x03\x04": "a zip archive or a workbook", "SQLite format": "a SQLite database"}


def read_table(path: str, settings: Settings = _NO_SETTINGS, is_thorough: bool = False) -> Table:
    """Raises `TableError` or `OSError`. With `is_thorough`, the whole file decides its encoding."""
    if not has_content(path):
        raise TableError(f"{path} {_why_unread(path)}")
    kind = format_of(path)
    if kind == "parquet":
        from ai_cli.tables.parquet import Parquet

        return Parquet(path, settings)
    try:
        encoding = settings.encoding or text.encoding_of(path, is_thorough)
        with text.open_text(path, encoding) as file:
            start = file.read(SAMPLE)
    except BROKEN_FILE as error:
        raise TableError(f"{path} is damaged: {error}") from None
    if other := next((what for mark, what in _OTHER_FILES.items() if start.startswith(mark)), None):
        raise TableError(f"{path} is {other}; save the table as CSV")
    if not (bare := start.lstrip(f"{text.BOM} \t\r\n")):
        raise TableError(f"{path} is empty")
    if kind in ("json", "jsonl") or (kind not in ("csv", "tsv") and bare.startswith(('{"', "[{"))):
        from ai_cli.tables.json_rows import JsonRows

        return JsonRows(path, settings, encoding, start)
    if kind not in ("csv", "tsv"):
        from ai_cli.tables import logs

        if (layout := logs.layout_of(bare)) or kind == "log":
            return logs.Log(path, settings, encoding, start, layout)
    from ai_cli.tables.delimited import Delimited

    return Delimited(path, settings, encoding, start)


def _why_unread(path: str) -> str:
    if not os.path.exists(path):
        return "does not exist"
    return "is empty" if os.path.isfile(path) else "is not a regular file"
