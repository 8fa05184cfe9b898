"""Files as people save them."""

import gzip
import json

import pytest
from querying import beyond_sample, done, refusal, rows, run, write

SUMS = "SELECT city, sum(amount) FROM '{}' GROUP BY city ORDER BY city"
PLAIN = "city,amount\nOslo,1200.5\nZürich,-3\nOslo,0.25\n"
OBJECTS = [
    {"city": "Oslo", "amount": 1200.5},
    {"city": "Zürich", "amount": -3},
    {"city": "Oslo", "amount": 0.25},
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "\ufeffCity;AMOUNT\r\nOslo;1.200,50\r\n\r\nZürich;-3\r\n;\r\nOslo;0,25"),
        ("a.csv", 'Sales, 2026\n\ncity,amount\n Oslo ,"$1,200.50"\nZürich,($3.00)\nOslo, $0.25\n'),
        ("a.csv", "sep=|\n" + PLAIN.replace(",", "|")),
        ("a.csv", PLAIN + "Total,1197.75\n\nExported on Monday\n"),
        ("a.csv", PLAIN.replace("\n", "\r").encode("cp1252")),
        ("a.txt", PLAIN.replace(",", "\t").encode("utf-16")),
        ("a.csv.gz", gzip.compress(PLAIN.encode(), mtime=0)),
        ("a.json", json.dumps({"count": 3, "data": {"tags": {}, "items": OBJECTS}, "next": None}, indent=1)),
        ("a.jsonl", "\n".join(map(json.dumps, OBJECTS)).replace("city", "City", 1)),
        ("a[1].csv", PLAIN),
    ],
    ids=range(10),
)
def test_a_table_reads_the_same_however_it_is_saved(name, content):
    write(name, content)
    assert rows(SUMS.format(name)) == ["Oslo,1200.75", "Zürich,-3"]


@pytest.mark.parametrize(
    ("late", "added", "note"),
    [
        ("Oslo,0.125\n", ".125", ""),
        ("Oslo,about 5\n", "", "1 cell in amount of a.csv is no number, and left out: about 5"),
        ("\n,\n  , \ncity,amount\nOslo,\n", "", ""),
        ("Oslo\nOslo,0.5,,\n", ".5", ""),
        (' Oslo , "0.5"\r\n', ".5", ""),
        ("Total,99\n", "", "is left out: Total,99"),
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
def test_late_rows_may_be_unlike_the_first(name, late, added, note):
    early, count = beyond_sample("Oslo" + " " * 40 + ",2\n")
    content = f"city,amount\n{early}{late}".encode()
    write(name, gzip.compress(content) if name.endswith("gz") else content)
    reply = run(SUMS.format(name))
    assert reply.out.splitlines()[1:] == [f"Oslo,{count * 2}{added}"]
    assert note in reply.err.replace(".gz", "") if note else not reply.err


def test_a_late_accent_decides_the_encoding_and_a_note_names_it():
    early, count = beyond_sample("Oslo" + " " * 60 + ",2\n")
    write("a.csv", f"city,amount\n{early * 5}Zürich Süd,1\n".encode("cp1252"))
    reply = run(SUMS.format("a.csv"))
    assert reply.out.splitlines()[1:] == [f"Oslo,{count * 10}", "Zürich Süd,1"]
    assert "cp125" in reply.err
    assert "--encoding" in reply.err
    assert run(SUMS.format("a.csv"), "--encoding", "cp1251") == (0, reply.out.replace("ü", "ь"), "")


def test_a_name_that_is_no_text_is_reached_by_a_wildcard():
    write("caf\udce9.csv", "n\n1\n")
    assert "not text in this locale" in refusal("FROM 'caf\udce9.csv'")
    assert rows("FROM 'caf*.csv'") == ["1"]


def test_stray_bytes_are_said():
    write("a.csv", b"a\nx\xff\n")
    assert "not utf-8" in run("FROM 'a.csv'", "--encoding", "utf-8").err


def test_late_cells_can_settle_or_change_a_type():
    early, count = beyond_sample(f"n/a,12345,01/02/2026,{'x' * 40}\n")
    write("a.csv", f"n,zip,day,pad\n{early}4,02134,13/01/2026,x\n")
    query = "SELECT day, zip, sum(n), count(*) FROM 'a.csv' GROUP BY day, zip ORDER BY day"
    assert rows(query) == ["2026-01-13,02134,4,1", f"2026-02-01,12345,,{count}"]


@pytest.mark.parametrize(
    ("content", "query", "cause"),
    [
        ("d\n01/02/2026\n", "max(d)", "d of a.csv has 01/02/2026, and the day or the month could come first"),
        ("a;n\nx;1.234\n", "sum(n)", "--decimal point or --decimal comma"),
        ("n\n$5\n€6\n", "sum(n)", "mixes units"),
        ("n\nfive\n", "sum(n)", "n of a.csv holds text, such as five"),
        ("a,n\nx,1\nAcme, Inc.,2\n", "count(*)", "row 3 of a.csv has 3 cells"),
        ('a,n\nx,"1\ny,2\n', "count(*)", "never closed"),
        ('n,a\n1,"x\n2,y\n3,"z"\n', "count(*)", "never closed"),
        ("a,n\n" + beyond_sample("x" * 50 + ",1\n")[0] + "y,2,3\n", "count(*)", "has 3 cells"),
        ("a,n\n" + beyond_sample("x" * 50 + ",1\n")[0] + 'y,"2\nz,3\n', "count(*)", "never closed"),
    ],
    ids=range(9),
)
def test_what_is_ambiguous_or_broken_is_refused_with_its_cause(content, query, cause):
    write("a.csv", content)
    assert cause in refusal(f"SELECT {query} FROM 'a.csv'")


def test_options_settle_doubts():
    write("a.csv", "d;n\n01/02/2026;1.234\n")
    assert rows("SELECT max(d), sum(n) FROM 'a.csv'", "--dates", "mdy", "--decimal", "comma") == [
        "2026-01-02,1234"
    ]


def test_dates_in_usual_spellings():
    cells = [
        "2026-03-14",
        "14.03.2026",
        "3/14/26",
        '"Mar 14, 2026"',
        "14-Mar-2026",
        "3/14/2026 2:05 PM",
        "1773500000",
    ]
    names = [f"t{at}_at" for at in range(len(cells))]
    write("a.csv", f"{','.join(names)}\n{','.join(cells)}\n")
    days = ", ".join(f"strftime({name}, '%Y-%m-%d')" for name in names)
    assert rows(f"SELECT {days} FROM 'a.csv'") == [",".join(["2026-03-14"] * len(cells))]


def test_times_with_offsets_are_compared_as_instants():
    write("a.csv", "t\n" + "2026-03-04T10:00:00+01:00\n" * 40 + "2026-03-04T10:30:00+02:00\n")
    reply = run("SELECT min(t) FROM 'a.csv'")
    assert reply.out == "2026-03-04 09:30:00\n"
    assert "UTC+01:00" in reply.err


def test_quotation_marks_are_text_in_a_tsv_file_without_quoting():
    write("a.tsv", 'said\tn\n"Hi" she said\t1\n"open\t2\n5" nail\t3\n')
    assert rows("SELECT length(said), n FROM 'a.tsv'") == ["13,1", "5,2", "7,3"]


def test_a_file_without_a_header_has_numbered_columns():
    write("a.csv", "Oslo,1\nLima,2\n")
    assert rows("SELECT count(column1), sum(column2) FROM 'a.csv'") == ["2,3"]


def test_several_files_are_one_table_by_their_headings():
    write("a.csv", "city,amount\nOslo,1\n")
    write("b.csv", "Amount;CITY;note\n2.5;Oslo;x\n")
    write("c.jsonl", '{"amount": 4, "city": "Oslo"}\n')
    assert rows("SELECT filename, rowid, amount FROM '*.csv'") == ["a.csv,0,1", "b.csv,1,2.5"]
    assert rows("SELECT city, sum(amount) FROM ['c.jsonl', 'a.csv', 'b.csv'] GROUP BY city") == ["Oslo,7.5"]


def test_json_has_nested_keys_late_keys_and_mixed_types():
    early, count = beyond_sample(json.dumps({"n": 1, "city": "x" * 60, "to": {"city": "Oslo"}}) + "\n")
    write("a.jsonl", early + '{"n": "2.5", "late": "y", "to": {"city": "Lima"}}\n')
    query = """SELECT "to".city, sum(n), max(late) FROM 'a.jsonl' GROUP BY 1 ORDER BY 1"""
    assert rows(query) == ["Lima,2.5,y", f"Oslo,{count},"]


def test_json_with_more_than_its_rows_says_so():
    write("a.json", '[{"a": 1}]\n[{"a": 2}]\n')
    assert "goes on after its array" in refusal("FROM 'a.json'")
    write("a.jsonl", '{"a": 1}\n' * 9000 + '{"a": \n')
    assert "not valid JSON at line 900" in refusal("FROM 'a.jsonl'")


def test_a_json_item_may_be_longer_than_the_sample():
    write("a.jsonl", json.dumps({"id": 1, "parts": [{"text": "x" * 100_000}]}) + '\n{"id": 2}\n')
    assert rows("SELECT id FROM 'a.jsonl'") == ["1", "2"]


def test_parquet_goes_there_and_back():
    write("a.csv", PLAIN)
    done("COPY 'a.csv' TO 'a.parquet'")
    assert rows(SUMS.format("a.parquet")) == ["Oslo,1200.75", "Zürich,-3"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_long_export_is_read_without_its_title_and_totals(encoding):
    early, count = beyond_sample(f"Oslo{' ' * 40};-1.000,25 €\r\n")
    late = "Lima;12,5 €\r\nLima;(1,00 €)\r\nLima;1.2,50 €\r\n"
    write("a.csv", f"Sales;\r\n\r\ncity;amount\r\n{early}{late}Total;5,00 €\r\n;\r\n".encode(encoding))
    reply = run(SUMS.format("a.csv"), "--no-header")
    assert dict(line.split(",") for line in reply.out.split()) == {
        "Oslo": f"{count * -1000.25:.12g}",
        "Lima": "11.5",
    }
    assert "Total;5,00" in reply.err
    assert "1.2,50" in reply.err
