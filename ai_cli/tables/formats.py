"""Tells a file's format by its name."""

import os
import re
from typing import Literal

Format = Literal["csv", "tsv", "json", "jsonl", "parquet", "sqlite", "log"]

_ENDINGS: dict[str, Format] = {
    "csv": "csv", "psv": "csv", "tsv": "tsv", "tab": "tsv", "json": "json", "jsonl": "jsonl",
    "ndjson": "jsonl", "parquet": "parquet", "db": "sqlite", "sqlite": "sqlite", "sqlite3": "sqlite",
    "log": "log",
}  # fmt: skip
PLAIN_TEXT = (".txt", ".dat", ".out")  # may hold a table too
UNWRITABLE = (".xlsx", ".xls", ".ods", ".xml", ".html", ".htm", ".pdf", ".md", ".yaml", ".yml")
_LOG_NAMES = ("syslog", "messages", "secure", "maillog", "access_log", "error_log")


def is_gzipped(path: str) -> bool:
    return path.lower().endswith(".gz")


def _unrotated(path: str) -> str:
    """The name without `.gz` and a rotation's number or date: `a.log` of `a.log.2.gz` or `a.log-20260301`."""
    name = os.path.basename(path)
    name = name[:-3] if is_gzipped(name) else name
    return name.rstrip("0123456789.-_*") if name[-1:] in "0123456789*" and ".sqlite" not in name else name


def oldest_first(path: str) -> tuple[str, int, str]:
    """A sort key that puts `a.log.2.gz` before `a.log.1`, and `a.log-20260301` before `a.log`."""
    if rotated := re.fullmatch(r"(.*)\.(\d{1,3})(\.gz)?", path):
        return rotated[1], -int(rotated[2]), ""
    dated = re.fullmatch(r"(.*log)[-._](\d[-\d_]{5,})(\.gz)?", path)
    return (dated[1], -1, dated[2]) if dated else (path, 0, "")


def format_of(path: str) -> Format | None:
    name = _unrotated(path).lower()
    if name in _LOG_NAMES:
        return "log"
    return _ENDINGS.get(name.rpartition(".")[2]) if "." in name else None


def stem_of(path: str) -> str:
    name = _unrotated(path)
    return name.rpartition(".")[0] or name or os.path.basename(path)


def alias_of(path: str) -> str:
    """What a query calls the file."""
    return re.sub(r"\W", "_", stem_of(path))
