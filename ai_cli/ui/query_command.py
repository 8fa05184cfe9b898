"""`ai-cli query 'SQL'`: shows a result, or makes a change."""

import argparse
import codecs
import re
import shutil
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ai_cli.core.errors import UsageError
from ai_cli.tables import statement as statements
from ai_cli.tables.table import Settings
from ai_cli.ui.console import Console
from ai_cli.ui.parser import Parser

if TYPE_CHECKING:
    from ai_cli.tables.execution import Shown

_DESCRIPTION = """\
Runs one SQL statement, in DuckDB's dialect, over CSV, TSV, JSON, JSON Lines, Parquet and log files.

  SELECT city, sum(amount) FROM 'sales.csv' GROUP BY city
  SELECT path, count(*) FROM 'access.log*' WHERE status = 404 GROUP BY path
  DESCRIBE 'sales.csv'
  COPY (SELECT * FROM 'sales.csv' WHERE city = 'Oslo') TO 'oslo.csv'
  DELETE FROM 'sales.csv' WHERE amount < 10"""
_MARKS = {"point": ".", "comma": ",", None: ""}


def run_query(argv: Sequence[str], console: Console) -> int:
    arguments = _parser().parse_args(argv)
    if re.search("[\ud800-\udfff]", arguments.sql):
        raise UsageError(
            "the SQL has bytes that are not text in this locale; in a file's name, put * for them"
        )
    statement = statements.parse(arguments.sql)
    settings = Settings(_known(arguments.encoding), _MARKS[arguments.decimal], arguments.dates or "")
    if arguments.separator and arguments.format not in (None, "csv"):
        raise UsageError("--separator is for CSV")
    arguments.format = arguments.format or ("csv" if arguments.separator else None)
    if statement.target and (arguments.format or arguments.no_header):
        raise UsageError("that option is for a SELECT; COPY has (FORMAT …, DELIMITER …, HEADER false)")
    if arguments.traces and (statement.target or arguments.format):
        raise UsageError("--traces is for a SELECT of a log's lines, with no --format")
    from ai_cli.tables import execution

    is_drawn = arguments.format == "table" or (not arguments.format and sys.stdout.isatty())
    with execution.opened(statement, settings) as run, _stopping_on_signals(run.interrupt):
        done = ""
        if statement.target:
            with console.err.working("Working", run.progress):
                done = run.change()
        else:
            style = arguments.format, not arguments.no_header, arguments.separator or "", is_drawn
            with console.err.working("Reading", run.progress):
                shown = run.select_with_traces() if arguments.traces else run.select(*style)
            _show(shown, console, is_drawn)
        for note in filter(None, (*run.notes(), done * sys.stderr.isatty())):
            console.notice(note)
    return 0


def _show(shown: "Shown", console: Console, is_drawn: bool) -> None:
    if is_drawn or sys.stdout.isatty():
        from ai_cli.ui.table_view import draw

        draw(console.data, shown, is_drawn)
    else:
        with open(shown.path, "rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
    sys.stdout.flush()


@contextmanager
def _stopping_on_signals(interrupt: Callable[[], None]) -> Iterator[None]:
    """Each acts as Ctrl-C does, so that no draft or scratch copy stays behind."""

    def stop(*_: object) -> None:
        interrupt()
        raise KeyboardInterrupt

    ending = (getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name))
    before = {it: signal.signal(it, stop) for it in ending if signal.getsignal(it) != signal.SIG_IGN}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _known(encoding: str | None) -> str:
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise UsageError(f"there is no encoding {encoding}") from None
    return codecs.lookup(encoding).name if encoding else ""


def _parser() -> Parser:
    parser = Parser(
        prog="ai-cli query",
        description=_DESCRIPTION,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("sql", metavar="SQL")
    formats = ("table", "csv", "tsv", "json", "jsonl")
    add("--format", choices=formats, help="default: table on a terminal, and else csv")
    add("--separator", choices=(",", ";", "|"), metavar="MARK", help="between the cells of CSV: , or ; or |")
    add("--no-header", action="store_true", help="leave out the line of headings")
    add("--traces", action="store_true", help="show a log's lines with the stack traces below them")
    add("--dates", choices=("dmy", "mdy"), help="whether 01/02/2026 has the day or the month first")
    add("--decimal", choices=("point", "comma"), help="the decimal mark of numbers such as 1,234")
    add("--encoding", metavar="NAME", help="the files' encoding, such as cp1250")
    return parser
