"""Logs as tables."""

import csv
import gzip
import os
import re
from datetime import UTC, datetime, timedelta, timezone

import pytest
from querying import beyond_sample, done, read, rows, run, write

from ai_cli.tables.logs import layouts
from ai_cli.tables.reading import read_table

APP = """\
2026-03-04 14:05:09 ERROR Timed out after 30 s on 10.0.0.1
  at connect (db.js:4)
2026-03-04 14:06:00 INFO Started
2026-03-04 15:00:01 ERROR Timed out after 5 s on 10.0.0.22
"""


def hit(path="/", status=200, size=500, time="04/Mar/2026:14:05:09 +0100"):
    return f'10.0.0.1 - - [{time}] "GET {path} HTTP/1.1" {status} {size} "-" "curl/8.5"\n'


@pytest.mark.parametrize(
    ("name", "line"), [(name, line) for name, layout in layouts().items() for line in layout.examples]
)
def test_each_example_is_cut_alike_by_python_and_the_database(name, line):
    write("a.log", line + "\n")
    os.utime("a.log", (summer := datetime(2026, 7, 1).timestamp(), summer))
    table = read_table("a.log")
    assert table.layout == layouts()[name]
    assert list(csv.reader(run("FROM 'a.log'").out.splitlines())) == [table.headings, *table.rows]
    assert table.type_of("time" if "time" in table.headings else "ts").kind == "timestamp"


def test_fields_of_an_access_log():
    write("a.log", hit("/a?b=1", 404))
    assert run("FROM 'a.log'").out.splitlines() == [
        "address,time,method,path,status,bytes,agent",
        "10.0.0.1,04/Mar/2026:14:05:09 +0100,GET,/a?b=1,404,500,curl/8.5",
    ]


def test_rotated_logs_come_oldest_first():
    write("access.log", hit("/new", 500))
    write("access.log.1", hit("/older") + hit("/old", 500))
    write("access.log.2.gz", gzip.compress(hit("/oldest", 500, "-").encode()))
    assert rows("SELECT path, bytes FROM 'access.log*' WHERE status = 500") == [
        "/oldest,",
        "/old,500",
        "/new,500",
    ]


@pytest.mark.parametrize("odd", [b"", b"\xff\xfe"])
def test_late_lines_that_do_not_fit_are_counted_once(odd):
    early, count = beyond_sample(hit(size=1))
    late = hit("/late", 500, 7, "4/Mar/2026:23:00:00 +0200").replace("\n", "\r\n")
    write("a.log", f"{early * 5}nonsense\n\n{late}".encode() + b"more" + odd)
    reply = run("SELECT hour(time) AS h, sum(bytes) FROM 'a.log' WHERE path <> '/x' GROUP BY h ORDER BY h")
    assert reply.out.splitlines()[1:] == [f"14,{count * 5}", "23,7"]
    assert "2 lines of a.log are in another format" in reply.err


def test_lines_come_as_they_are():
    write("a.log", APP)
    assert run("SELECT line FROM 'a.log' WHERE level = 'INFO'").out == APP.splitlines(True)[2]


def test_messages_that_differ_in_numbers_are_one_pattern():
    write("a.log", APP)
    query = "SELECT pattern(message) AS p, count(*) FROM 'a.log' WHERE level = 'ERROR' GROUP BY p"
    assert rows(query) == ["Timed out after # s on #,2"]


def test_a_stack_trace_is_saved_with_its_line_and_never_deleted():
    write("a.log", APP)
    done("COPY (FROM 'a.log' WHERE level = 'ERROR') TO 'errors.log'")
    assert read("errors.log") == re.sub(".*INFO.*\n", "", APP)
    done("DELETE FROM 'a.log' WHERE level = 'ERROR'")
    assert read("a.log") == re.sub(".*ERROR.*\n", "", APP)


def test_the_last_hour_is_the_same_at_any_offset():
    def ago(minutes, hours):
        moment = datetime.now(UTC) - timedelta(minutes=minutes)
        return moment.astimezone(timezone(timedelta(hours=hours))).strftime("%d/%b/%Y:%H:%M:%S %z")

    times = [(70, -7), (50, -7), (70, 5.5), (50, 5.5), (50, -11)]
    write("a.log", "".join(hit(f"/{minutes}", time=ago(minutes, hours)) for minutes, hours in times))
    assert rows("SELECT path FROM 'a.log' WHERE time >= now() - INTERVAL 1 HOUR") == ["/50"] * 3


def test_syslog_takes_its_years_from_the_files_date():
    write("syslog", "Dec 31 23:59:00 web1 cron[1]: a\nJan  1 00:01:00 web1 cron[2]: b\n")
    os.utime("syslog", (moment := datetime(2026, 1, 5).timestamp(), moment))
    assert rows("SELECT min(time), max(time) FROM 'syslog'") == ["2025-12-31 23:59:00,2026-01-01 00:01:00"]


def test_logfmt_has_late_keys_and_durations():
    early, _ = beyond_sample(f'level=info msg="took=9s {"x" * 80}" took=5ms\n')
    write("a.log", f"{early}level=error took=1.5s code=7\n")
    assert rows("SELECT min(took), max(took), max(code) FROM 'a.log'") == ["5,1500,7"]


def test_logs_that_are_rotated_by_date_come_oldest_first_with_one_note():
    for name in ("a.log", "a.log-20260302", "a.log-20260301"):
        write(name, f"{hit(f'/{name}')}cut off\n")
    reply = run("SELECT path FROM 'a.log*'", "--no-header")
    assert reply.out.split() == ["/a.log-20260301", "/a.log-20260302", "/a.log"]
    assert reply.err.count("\n") == 1
    assert "3 lines of 3 files" in reply.err


@pytest.mark.parametrize(("at_start", "later"), [(300, 0), (3 << 20, 0), (0, 300)])
def test_a_line_after_the_nuls_of_a_truncation_is_a_row(at_start, later):
    lines, count = beyond_sample(hit())
    write("a.log", "\0" * at_start + lines + "\0" * later + hit())
    assert rows("SELECT address, count(*) FROM 'a.log' GROUP BY address") == [f"10.0.0.1,{count + 1}"]
