"""Parquet files, which have their own types."""

from collections.abc import Iterator

from ai_cli.tables.database import Database
from ai_cli.tables.table import Record, Settings, Table, TableError

_SAMPLE_ROWS = 500


class Parquet(Table):
    def __init__(self, path: str, settings: Settings) -> None:
        super().__init__(path, settings, "utf-8", "")
        with Database([path]) as database:
            scan = f"read_parquet({database.literal(path)})"
            self.headings = [name for name, _ in database.columns(f"FROM {scan}")]
            sample = database.rows(f"SELECT COLUMNS(*)::VARCHAR FROM {scan} LIMIT {_SAMPLE_ROWS}")
            self.rows = [[cell or "" for cell in row] for row in sample]
        self.is_whole = len(self.rows) < _SAMPLE_ROWS

    def records(self) -> Iterator[Record]:
        raise TableError(f"{self.path} can't be changed row by row; use COPY (SELECT …) TO")
