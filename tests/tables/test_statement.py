"""What a statement is taken to read and write, held against DuckDB's own reading of it."""

import json
from contextlib import suppress

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ai_cli.core.errors import UsageError
from ai_cli.tables import sql
from ai_cli.tables.call import is_query
from ai_cli.tables.statement import parse


@pytest.fixture(scope="module")
def engine():
    with duckdb.connect(config={"enable_external_access": False, "threads": 1}) as connection:
        yield connection


def tree_of(engine, text):
    """Without positions. `None` if it doesn't parse."""
    found = engine.execute("SELECT json_serialize_sql(?)", [text]).fetchone()[0]
    tree = json.loads(found, object_hook=lambda node: {k: v for k, v in node.items() if "location" not in k})
    return None if tree["error"] else tree["statements"]


def test_a_name_is_quoted_wherever_duckdb_takes_it_for_a_keyword(engine):
    kinds = dict(engine.execute("SELECT keyword_name, keyword_category FROM duckdb_keywords()").fetchall())
    assert {word for word in kinds if kinds[word] in ("reserved", "type_function")} <= sql.RESERVED
    assert kinds.keys() >= sql.RESERVED
    for word in kinds.keys() - sql.RESERVED:
        query = f'SELECT {word}, max({word}) FROM (SELECT 7 AS "{word}") WHERE {word} > 1 GROUP BY {word}'
        assert engine.execute(query).fetchall() == [(7, 7)], word


@pytest.mark.parametrize(
    "text",
    [
        "SELECT /* a /* b */ ' */ 1 -- ' \r + 2",
        r"SELECT e'it\'s \x41\101\n\q''', E'\\', e'\xc3\xa9'",
        "SELECT $$a'; --$$, $x$ $$ $x$, $é$b$é$",
        "SELECT\u00a01\u200bAS\ufeff€uro,\u3000'a\u00a0b'",
        "SELECT x'41', date'2026-03-04', 1.5e3, 2-/**/-1, 'a'\n  || \"b\"\"--\"",
    ],
)
def test_plain_sql_means_the_same(engine, text):
    assert tree_of(engine, sql.plain(text)) == tree_of(engine, text) is not None


PIECES = [*"'\"\\$;e1ax€ \n\u00a0,()-/*", "--", "/*", "*/", "$$", "e'", "''"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join))
def test_duckdb_finds_the_same_strings_in_what_it_is_given(text):
    try:
        plain = sql.plain(text)
    except UsageError:
        return
    assert sql.plain(plain) == plain
    ours = [len(plain[: each.start].encode()) for each in sql.tokens(plain) if each.kind == "string"]
    theirs = [at for at, kind in duckdb.tokenize(plain) if kind == duckdb.token_type.string_const]
    assert [at + (plain.encode()[at] == ord("x")) for at in theirs] == ours


@pytest.mark.parametrize(
    ("text", "reads"),
    [
        ("FROM 'a.csv' SELECT 'no.csv', 'other.csv'", "a.csv"),
        ("TABLE 'a.csv'", "a.csv"),
        ('SUMMARIZE "a.csv";', "a.csv"),
        ("SELECT * FROM data/a.csv x, ['b.csv', 'c*.csv']", "data/a.csv b.csv c*.csv"),
        ("FROM (('a.csv' JOIN 'b.csv' USING (id)) JOIN 'c.csv' ON n IN ('x', 'y'))", "a.csv b.csv c.csv"),
        ("FROM 'a.csv', LATERAL (FROM 'b.csv'), LATERAL read_csv('c.csv', sep = ';')", "a.csv b.csv c.csv"),
        ("FROM x: 'a.csv', y: 'b.csv'", "a.csv b.csv"),
        ("FROM 'a.csv' UNION DISTINCT FROM 'b.csv'", "a.csv b.csv"),
        ("WITH t AS (FROM 'a.csv') SELECT (SELECT 1 FROM 'b.csv') FROM t", "a.csv b.csv"),
        ("UNPIVOT 'a.csv' ON x, y", "a.csv"),
        ("FROM 'a.csv' PIVOT (sum(n) FOR c IN ('x', 'y'))", "a.csv"),
        ("SELECT trim((c) FROM 'x'), c IS NOT DISTINCT FROM 'y' FROM 'a.csv' ORDER BY 1, 'z'", "a.csv"),
        ("SELECT 1 /* /* */ FROM 'no.csv' */ FROM\u2003$$a.csv$$, e'\\x62.csv' -- , 'no.csv'", "a.csv b.csv"),
        ("FROM (VALUES ('x'), ('y')), (SELECT 'z', 'w')", ""),
    ],
)
def test_the_files_that_a_query_reads(text, reads):
    statement = parse(text)
    assert (statement.reads, statement.target) == (reads.split(), "")


@pytest.mark.parametrize(
    ("text", "change", "target"),
    [
        ("COPY 'a.csv' TO 'b.json'", "copy", "b.json"),
        ("COPY (FROM 'a.csv') TO b.db (TABLE 't')", "load", "b.db"),
        ("COPY 'a.csv' TO 'b' (FORMAT SQLite)", "load", "b"),
        ("COPY 'a.csv' TO 'b.db' (PARTITION_BY (city))", "split", "b.db"),
        ("INSERT INTO 'b.csv' FROM 'a.csv'", "insert", "b.csv"),
        ("DELETE FROM 'a.csv' WHERE n < 1 -- why", "delete", "a.csv"),
        ("UPDATE a.csv SET copy = (copy + 1), b = 2 WHERE n = 1", "update", "a.csv"),
        ("ALTER TABLE 'a.csv' RENAME COLUMN a TO b", "rename", "a.csv"),
    ],
)
def test_the_file_that_a_change_writes(text, change, target):
    statement = parse(text)
    assert (statement.change, statement.target, statement.reads) == (change, target, ["a.csv"])


WORDS = "select from ( ) [ ] , : join 'a.csv' a.csv read_csv copy to delete where update set = alter table as"


@settings(max_examples=300)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=8).map(" ".join))
def test_any_text_is_read_or_refused(text):
    with suppress(UsageError):
        statement = parse(text)
        assert {*statement.reads, statement.target} <= {"a.csv", ""}


@pytest.mark.parametrize(
    ("words", "is_sql"),
    [
        (["SELECT 1"], True),
        (["--format", "json", "SELECT 1"], True),
        (["from'a.csv'", "--dry-run"], True),
        (["--yes", "DELETE FROM a.csv"], True),
        (["-- total\nSELECT 1"], True),
        (["SELCT * FROM 'a.csv'"], True),
        (["DROP TABLE a"], True),
        ([], True),
        (["the", "dns", "for", "example.com"], False),
        (["dns for example.com"], False),
        (["--dry-run", "the", "dns"], False),
        (["from", "the", "database"], False),
        (["example.com"], False),
    ],
)
def test_sql_is_told_from_a_request(words, is_sql):
    assert is_query(["query", *words]) == is_sql
    assert not is_query(["--yes", "query", *words])
