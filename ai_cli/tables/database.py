"""A DuckDB connection that can open the query's own files and a scratch folder, and nothing else."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any, Self

import duckdb

from ai_cli.tables import sql
from ai_cli.tables.table import TableError

MEMORY = "1GB"  # what doesn't fit goes to the scratch folder
_BATCH = 10_000


class DatabaseError(TableError):
    def __init__(self, error: Exception) -> None:
        self.text = str(error)
        # The rest quotes the SQL as it was rewritten, or gives advice for DuckDB's own shell.
        said = re.split(r"\n+(?:LINE \d|\s*Candidate functions|Possible |Original Line)", self.text)[0]
        super().__init__(" ".join(re.sub(r"^[\w ]+ Error: ", "", said).split()))


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise DatabaseError(error) from None
    except RuntimeError as error:
        if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt) or "interrupt" in str(error):
            raise KeyboardInterrupt from None
        raise


class Database:
    def __init__(self, readable: list[str]) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="ai-cli-query-")
        self._numbers = count()
        off = (
            "autoinstall_known_extensions", "autoload_known_extensions", "allow_persistent_secrets",
            "python_enable_replacements", "enable_external_file_cache",
        )  # fmt: skip
        config: dict[str, Any] = {"memory_limit": MEMORY, "temp_directory": self.scratch()}
        self._connection = duckdb.connect(config=config | dict.fromkeys(off, False))
        paths = [os.path.abspath(path) for path in readable if _is_literal(path)]
        self.run(
            "SET enable_progress_bar = true; SET enable_progress_bar_print = false;"
            f" SET allowed_paths = {sql.strings(paths)}; SET allowed_configs = ['TimeZone'];"
            f" SET allowed_directories = {sql.strings([self._folder.name])};"
            " SET enable_external_access = false; SET lock_configuration = true"
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.interrupt()
        self._connection.close()
        self._folder.cleanup()

    def interrupt(self) -> None:
        """Without this, DuckDB answers Ctrl-C only when each of its threads has finished its task."""
        self._connection.interrupt()

    def scratch(self) -> str:
        """A new path, which is gone once the database is closed."""
        return os.path.join(self._folder.name, str(next(self._numbers)))

    def counter(self) -> str:
        """The name of a new sequence, whose `nextval` a query can call."""
        self.reset(name := f"counter_{next(self._numbers)}")
        return name

    def reset(self, counter: str) -> None:
        self.run(f"CREATE OR REPLACE SEQUENCE {counter}")

    def count_of(self, counter: str) -> int:
        return int(next(self.rows(f"SELECT nextval('{counter}')"))[0]) - 1

    def literal(self, path: str) -> str:
        """The file's name in SQL. One that DuckDB would misread is copied."""
        return sql.string(os.path.abspath(path) if _is_literal(path) else shutil.copy(path, self.scratch()))

    def run(self, statement: str) -> None:
        with _translated():
            self._connection.execute(statement)

    def rows(self, query: str) -> Iterator[tuple[Any, ...]]:
        with _translated():
            self._connection.execute(query)
            while batch := self._connection.fetchmany(_BATCH):
                yield from batch

    def columns(self, query: str) -> list[tuple[str, str]]:
        """The names and types of its result. It is not run."""
        return [(name, kind) for name, kind, *_ in self.rows(f"DESCRIBE {query}")]

    def syntax_tree(self, query: str) -> dict[str, Any]:
        """Raises `TableError` unless it is exactly one SELECT."""
        found = json.loads(next(self.rows(f"SELECT json_serialize_sql({sql.string(query)})"))[0])
        if found["error"] and found["error_type"] == "parser":
            raise TableError(found["error_message"])
        if found["error"] or len(found["statements"]) != 1:
            raise TableError("only a SELECT can stand there")
        tree: dict[str, Any] = found["statements"][0]["node"]
        return tree

    def progress(self) -> float | None:
        """The share of the running statement that is done. Another thread may ask."""
        with suppress(duckdb.Error):
            if (percent := self._connection.query_progress()) > 0:
                return percent / 100
        return None


def _is_literal(path: str) -> bool:
    """Not with wildcards, a backslash that is no separator, or bytes that aren't UTF-8."""
    return not re.search(r"[*?[\\\ud800-\udfff]", os.path.abspath(path).replace(os.sep, "/"))
