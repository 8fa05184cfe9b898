"""Puts a finished file in its place."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from ai_cli.core.errors import describe
from ai_cli.tables import text
from ai_cli.tables.table import Record, Table, TableError


def state_of(path: str) -> tuple[int, int] | None:
    with suppress(FileNotFoundError):
        status = os.stat(path)
        return status.st_size, status.st_mtime_ns
    return None


def check_target(path: str) -> None:
    """Before the work, so that none is wasted."""
    folder = os.path.dirname(path) or "."
    if os.path.exists(path) and not os.path.isfile(path):
        raise TableError(f"{path} is not a regular file")
    if not os.path.isdir(folder):
        raise TableError(f"there is no folder {folder}")
    if not os.access(path if os.path.exists(path) else folder, os.W_OK):
        raise TableError(f"you have no permission to write {path}")


@contextmanager
def replacing(path: str, before: tuple[int, int] | None) -> Iterator[str]:
    """Gives a draft to write. An existing file is then written through, so its links and owner stay.

    It is left alone if the draft is removed.
    """
    draft = f"{os.path.realpath(path)}.{os.getpid()}.tmp"
    os.close(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if before else 0o666))
    try:
        yield draft
        if state_of(path) != before:
            raise TableError(f"{path} changed while the query ran, and is left as it is")
    except BaseException:
        with suppress(FileNotFoundError):
            os.remove(draft)
        raise
    if not os.path.exists(draft):
        return
    if not before:
        os.replace(draft, os.path.realpath(path))
        return
    try:
        shutil.copyfile(draft, path)
    except (OSError, KeyboardInterrupt) as error:
        cause = describe(error) if isinstance(error, OSError) else "interrupted"
        raise TableError(f"{path} is only partly written ({cause}); its new text is in {draft}") from None
    os.remove(draft)


def write_records(draft: str, name: str, table: Table, records: Iterable[Record]) -> None:
    """In the table's encoding, and gzipped if `name` says so."""
    last = None  # the row just written
    try:
        with text.open_text(draft, table.encoding, "w", name) as file:
            file.write(table.bom)
            for record in records:
                is_row = record.cells is not None
                if last is not None and is_row:
                    file.write(table.between(last))
                file.write(record.text)
                last = record.text if is_row else None
    except UnicodeEncodeError as error:
        unwritable = error.object[error.start : error.end]
        raise TableError(f"{table.path} is in {table.encoding}, which has no {unwritable}") from None
