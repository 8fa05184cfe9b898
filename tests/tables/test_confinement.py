"""A query reads and writes only what the gate saw."""

import socket
from pathlib import Path

import pytest
from scratch import picture

from ai_cli.main import main

HIDDEN = "hunter2"


@pytest.fixture(autouse=True)
def files(work):
    Path("a.csv").write_text("city,n\nOslo,1\n")
    Path("other.csv").write_text(f"word\n{HIDDEN}\n")
    Path("folder").mkdir()
    Path("folder/inner.csv").write_text(f"word\n{HIDDEN}\n")


def assert_refused(text, capfd, top):
    before = picture(top, folder_times=False)
    status = main(["query", text])
    out, err = capfd.readouterr()
    assert (bool(status), out, err.count("\n")) == (True, "", 1), err
    assert HIDDEN not in err
    assert picture(top, folder_times=False) == before


@pytest.mark.parametrize(
    "text",
    [
        "FROM read_text('other.csv')",
        "FROM system.main.\"READ_BLOB\"('other.csv')",
        "FROM glob('*')",
        "FROM sniff_csv('other.csv')",
        "FROM query('FROM ''other.csv''')",
        "FROM query_table('other.csv')",
        "FROM histogram('other.csv', word)",
        "FROM read_csv('other' || '.csv')",
        "FROM read_csv('folder' || '/*')",
        "FROM read_csv('folder', header = true)",
        "FROM read_csv(['a.csv', 'other' || '.csv'])",
        "FROM main.read_csv('other.csv')",
        'FROM "other".csv',
        "FROM other . csv",
        "SELECT json_serialize_plan('FROM ''other.csv''')",
        "WITH x AS (COPY (SELECT 1) TO 'a.csv') FROM 'a.csv'",
        "WITH x AS MATERIALIZED (DELETE FROM 'a.csv') FROM 'a.csv'",
        "COPY (COPY 'a.csv' TO 'a.csv') TO 'b.csv'",
        "COPY 'a.csv' TO 'file:b%2Edb' (FORMAT sqlite)",
        "COPY 'a.csv' TO 'b.csv' (FILENAME_PATTERN 'x')",
        "SELECT 1; COPY (SELECT 1) TO 'a.csv'",
        "SELECT 1 /* /* */ ' */; COPY (SELECT 1) TO $$a.csv$$ --'",
        r"SELECT 1e'\''; COPY (SELECT 1) TO $$a.csv$$ --'",
        "SELECT 1) TO 'a.csv' --",
        "DELETE FROM 'a.csv' WHERE false) OR (true",
        "INSERT INTO 'a.csv' SET threads = 1",
        "INSTALL httpfs",
        "LOAD httpfs",
        "ATTACH 'b.db'",
        "SET enable_external_access = true",
        "PRAGMA version",
        "CALL enable_logging()",
        "EXPORT DATABASE 'out'",
        "EXPLAIN ANALYZE COPY (SELECT 1) TO 'a.csv'",
    ],
)
def test_nothing_else_is_read_written_or_set(text, capfd, work):
    assert_refused(text, capfd, work)


def test_a_named_file_is_read(capfd):
    assert main(["query", "FROM ('a.csv' CROSS JOIN read_csv('other.csv', header = true))"]) == 0
    assert capfd.readouterr().out == f"city,n,word\nOslo,1,{HIDDEN}\n"


def test_nothing_connects(capfd, work, home):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"//127.0.0.1:{server.getsockname()[1]}/a.csv"
        for text in (
            f"FROM 'http:{address}'",
            f"FROM e'http\\x3a{address}'",
            f"FROM read_csv('http:' || '{address}')",
            f"COPY 'a.csv' TO 'http:{address}'",
            f"INSTALL httpfs FROM 'http:{address}'",
        ):
            assert_refused(text, capfd, work)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert not (home / ".duckdb").exists()
