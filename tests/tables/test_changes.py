"""COPY, DELETE, UPDATE, INSERT and ALTER keep every byte that they have no reason to change."""

import gzip
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from querying import beyond_sample, done, read, refusal, write

TOP = "\ufeffPrices\r\n\r\nname;price\r\n"
ANN, BO, CY, DI = '"Ann; A";  9,50\r\n', '"Bo\r\nB" ;12\r\n', "Cy;\r\n", "Di;soon"
PRICES = TOP + ANN + BO + CY + DI
SALES = "date,city,n\n2026-03-04,Oslo,1.50\n2026-04-01,a/b,02\n2026-03-09,,3\n"


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("DELETE FROM 'a.csv' WHERE price < 10", TOP + BO + CY + DI),
        ("DELETE FROM 'a.csv' WHERE name <> 'Cy'", TOP + CY),
        ("UPDATE 'a.csv' SET price = price * 1.5", TOP + '"Ann; A";14,25\r\n"Bo\r\nB" ;18\r\n' + CY + DI),
        ("UPDATE 'a.csv' SET name = 'x\"y', price = NULL WHERE name = 'Di'", TOP + ANN + BO + CY + '"x""y";'),
        ("UPDATE 'a.csv' SET price = nullif(price, 12) WHERE price > 10", PRICES.replace(";12", ";")),
        ("INSERT INTO 'a.csv' VALUES ('E;d', 1.25)", PRICES + '\r\n"E;d";1,25\r\n'),
        ("INSERT INTO 'a.csv' BY NAME SELECT 3 AS Price", PRICES + "\r\n;3\r\n"),
        ("ALTER TABLE 'a.csv' RENAME price TO cost", PRICES.replace("price", "cost")),
        ("ALTER TABLE 'a.csv' DROP name", '\ufeffPrices\r\n\r\nprice\r\n  9,50\r\n12\r\n""\r\nsoon'),
        (
            "ALTER TABLE 'a.csv' ADD twice AS price * 2",
            f'{TOP[:-2]};twice\r\n{ANN[:-2]};"19"\r\n{BO[:-2]};"24"\r\nCy;;\r\nDi;soon;',
        ),
        ("COPY (FROM 'a.csv' ORDER BY name DESC) TO 'a.csv'", TOP + DI + "\r\n" + CY + BO + ANN),
        (
            "COPY (SELECT price, name FROM 'a.csv' WHERE price = 12) TO 'a.csv'",
            '\ufeffPrices\r\n\r\nprice;name\r\n12;"Bo\r\nB" \r\n',
        ),
    ],
    ids=range(12),
)
def test_a_change_keeps_the_rest(statement, expected):
    write("a.csv", PRICES)
    done(statement)
    assert read("a.csv") == expected
    assert os.listdir() == ["a.csv"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-8"])
def test_the_mark_stays_when_the_first_row_goes(encoding):
    write("a.csv", "\ufeffOslo,1\nZürich,2\n".encode(encoding))
    done("DELETE FROM 'a.csv' WHERE column2 = 1")
    assert Path("a.csv").read_bytes() == "\ufeffZürich,2\n".encode(encoding)


def test_a_new_number_is_written_as_the_old_one_was():
    write("a.csv", 'price,took\n"$1,200.50",1.5s\n($3.00),20ms\n')
    done("UPDATE 'a.csv' SET price = price * 2, took = took * 2")
    assert read("a.csv") == 'price,took\n"$2401.00",3000.0ms\n-$6.00,40ms\n'


def test_a_legacy_encoding_stays_or_the_change_is_refused():
    write("a.csv.gz", gzip.compress("city,n\nZürich,1\nSão Paulo,2\n".encode("cp1252")))
    assert "which has no 東" in refusal("UPDATE 'a.csv.gz' SET city = '東' WHERE n = 1")
    done("DELETE FROM 'a.csv.gz' WHERE n = 1")
    assert gzip.decompress(Path("a.csv.gz").read_bytes()) == "city,n\nSão Paulo,2\n".encode("cp1252")


def test_duplicates_go_and_blanks_stay():
    early, _ = beyond_sample(f"{'x' * 60},a@x\n")
    write("f.csv", f"name,email\n{early}B,\n\nC,b@x\nD,\nE,b@x\n")
    first = "SELECT min(rowid) FROM 'f.csv' GROUP BY email"
    done(f"DELETE FROM 'f.csv' WHERE email IS NOT NULL AND rowid NOT IN ({first})")
    assert read("f.csv") == f"name,email\n{'x' * 60},a@x\nB,\n\nC,b@x\nD,\n"


def test_without_a_match_the_file_is_not_written():
    write("a.csv", SALES)
    os.utime("a.csv", (1, 1))
    done("DELETE FROM 'a.csv' WHERE n > 99")
    assert (os.stat("a.csv").st_mtime, os.listdir()) == (1, ["a.csv"])


def test_links_and_mode_stay():
    write("a.csv", "n\n1\n2\n")
    os.chmod("a.csv", 0o640)
    os.link("a.csv", "hard.csv")
    os.symlink("a.csv", "soft.csv")
    done("DELETE FROM 'soft.csv' WHERE n = 1")
    assert (read("hard.csv"), os.path.islink("soft.csv")) == ("n\n2\n", True)
    assert os.stat("a.csv").st_mode & 0o777 == 0o640


@pytest.mark.unprivileged
@pytest.mark.skipif(os.geteuid() == 0, reason="root may write any file")
def test_a_read_only_file_is_refused():
    write("a.csv", SALES)
    os.chmod("a.csv", 0o444)
    assert "no permission to write" in refusal("DELETE FROM 'a.csv'")


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.json", '[\n  {"n": 1},\n  {"n": 2.0},\n  {"n": 1}\n]\n', '[\n  {"n": 2.0}\n]\n'),
        (
            "a.json",
            '{"v": 1, "items": [{"n": 3}, {"n": 1}, {"n":2}]}',
            '{"v": 1, "items": [{"n": 3}, {"n":2}]}',
        ),
        (
            "a.jsonl",
            '\ufeff{"n": 1}\r\n\r\n{"n":"\\u0032"}\r\n{"m": 1}',
            '\ufeff\r\n{"n":"\\u0032"}\r\n{"m": 1}',
        ),
        ("a.jsonl", '{"n":  20}\r\n' * 12_000 + '{"n": 1}\r\n', '{"n":  20}\r\n' * 12_000),
    ],
    ids=range(4),
)
def test_rows_of_json_are_deleted(name, before, after):
    write(name, before)
    done(f"DELETE FROM '{name}' WHERE n = 1")
    assert read(name) == after


def test_new_rows_go_above_the_totals():
    write("a.csv", "name,n\nA,1\nB,2\nTotal,3\n")
    done("INSERT INTO 'a.csv' SELECT * FROM 'a.csv' WHERE n = 1")
    assert read("a.csv") == "name,n\nA,1\nB,2\nA,1\nTotal,3\n"


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("'b.tsv'", SALES.replace(",", "\t")),
        ("'b.csv' (HEADER false, DELIMITER ';')", SALES.replace(",", ";").partition("\n")[2]),
        ("'b.jsonl'", '{"date":"2026-03-04","city":"Oslo","n":"1.50"}\n'),
    ],
)
def test_conversions_of_csv(target, expected):
    write("a.csv", SALES)
    done(f"COPY 'a.csv' TO {target}")
    assert read(target.split("'")[1]).startswith(expected)


def test_conversions_of_json_keep_its_values():
    items = [
        {"s": "", "t": "2026-03-04T10:00:00Z", "x": 0.12345678901234568, "m": 1, "o": {"a": [1]}},
        {"s": " e\u0301 ", "t": "2026-03-04T11:00:00Z", "x": 1e-7, "m": "one", "o": {"a": []}},
    ]
    write("a.jsonl", "\n".join(map(json.dumps, items)))
    done("COPY (FROM 'a.jsonl' WHERE x > 0) TO 'b.json'")
    assert json.loads(read("b.json")) == items
    done("COPY 'a.jsonl' TO 'b.csv'")
    assert read("b.csv").splitlines()[1:] == [
        ',2026-03-04T10:00:00Z,0.12345678901234568,1,"{""a"":[1]}"',
        ' e\u0301 ,2026-03-04T11:00:00Z,0.0000001,one,"{""a"":[]}"',
    ]


def test_a_long_json_id_keeps_its_digits():
    write("a.json", '[{"id": 12345678901234567890123}]')
    done("COPY 'a.json' TO 'b.csv'")
    assert read("b.csv") == "id\n12345678901234567890123\n"


def test_a_copy_gets_a_header_only_if_the_file_has_one_or_it_is_asked_for():
    write("a.csv", "x,1\ny,2\n")
    done("COPY 'a.csv' TO 'b.tsv'")
    done("COPY 'a.csv' TO 'b.csv' (HEADER)")
    assert (read("b.tsv"), read("b.csv")) == ("x\t1\ny\t2\n", "column1,column2\nx,1\ny,2\n")


def test_a_query_may_start_with_from():
    write("a.csv", SALES)
    done("COPY (FROM 'a.csv' SELECT city WHERE n < 2) TO 'b.csv'")
    assert read("b.csv") == "city\nOslo\n"


def test_loading_into_sqlite():
    write("sales.csv", "id,zip,price\n1,007,1.5\n2,,\n")
    done("COPY 'sales.csv' TO 'a.db'")
    assert "already exists" in refusal("COPY 'sales.csv' TO 'a.db'")
    with closing(sqlite3.connect("a.db")) as database:
        assert database.execute("SELECT * FROM sales").fetchall() == [(1, "007", 1.5), (2, None, None)]


@pytest.mark.parametrize(
    ("query", "key", "parts"),
    [
        ("'a.csv'", "city", {"Oslo": [1], "a_b": [2], "blank": [3]}),
        (
            "(SELECT *, strftime(date, '%Y-%m') AS month FROM 'a.csv')",
            "month",
            {"2026-03": [1, 3], "2026-04": [2]},
        ),
    ],
)
def test_a_split_gives_each_part_the_header(query, key, parts):
    write("a.csv", SALES)
    done(f"COPY {query} TO 'parts' (PARTITION_BY {key})")
    lines = SALES.splitlines(True)
    assert {path.stem: read(path) for path in Path("parts").iterdir()} == {
        name: "".join(lines[at] for at in [0, *numbers]) for name, numbers in parts.items()
    }
