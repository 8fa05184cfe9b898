"""What a SELECT gives."""

import pytest
from querying import refusal, rows, run, write

ORDERS = """\
id,day,zip,price,version,paid
1,03/14/2026,02134,$10.50,3.10,TRUE
2,03/15/2026,2134,$9,3.1,false
3,04/01/2026,99501,,3.10,true
4,04/02/2026,99501,call,3.9,false
"""


@pytest.fixture(autouse=True)
def _files(work):
    write("o.csv", ORDERS)
    write("c.csv", "ID;name\n1;Ann\n2;Bo\nx9;Cy\n")
    write("d.csv", "id,size\n1,1.50\n7,2.00\n")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT * FROM 'o.csv' WHERE price > 9.5", ORDERS.splitlines()[1:2]),
        ("SELECT price, day FROM 'o.csv' ORDER BY price LIMIT 2", ["$9,03/15/2026", "$10.50,03/14/2026"]),
        ("SELECT id FROM 'o.csv' WHERE price < 10 OR price <> 9", ["1", "2"]),
        ("SELECT id FROM 'o.csv' WHERE zip = '02134'", ["1"]),
        ("SELECT id FROM 'o.csv' WHERE paid = 'true' AND day >= '2026-04-01'", ["3"]),
        ("SELECT id FROM 'o.csv' WHERE id LIKE '2%' OR day LIKE '04/02%'", ["2", "4"]),
        ("SELECT count(*) FROM 'o.csv' WHERE id = '1.4' OR id = 'abc'", ["0"]),
        ("SELECT version, count(*) FROM 'o.csv' GROUP BY 1 ORDER BY 1", ["3.1,1", "3.10,2", "3.9,1"]),
        ("WITH t AS (SELECT price AS p FROM 'o.csv') SELECT max(p) FROM t", ["10.5"]),
        ("SELECT id FROM 'o.csv' WHERE price > (SELECT avg(price) FROM 'o.csv')", ["1"]),
        ("SELECT name, price FROM 'o.csv' JOIN 'c.csv' USING (id) ORDER BY name", ["Ann,$10.50", "Bo,$9"]),
        ("SELECT c.name FROM 'c.csv' c LEFT JOIN 'o.csv' o ON o.id = c.id WHERE o.id IS NULL", ["Cy"]),
        ("SELECT name FROM 'c.csv' WHERE id NOT IN (SELECT id FROM 'd.csv')", ["Bo", "Cy"]),
        ("SELECT * FROM 'o.csv' RIGHT JOIN 'd.csv' USING (id) WHERE size > 1.7", ["7,,,,,,2.00"]),
        ("FROM 'd.csv' SELECT size WHERE size > 1.7", ["2"]),
        (
            "SELECT a.size, b.size, a.size + 1 AS size FROM 'd.csv' a, 'd.csv' b WHERE a.size < b.size",
            ["1.50,2.00,2.5"],
        ),
        (
            "SELECT size AS s, *, size FROM 'd.csv' ORDER BY s DESC FETCH FIRST 1 ROWS ONLY",
            ["2.00,7,2.00,2.00"],
        ),
        ("SELECT median(size), quantile_cont(size, 0.25) FROM 'd.csv'", ["1.75,1.625"]),
        ("SELECT * EXCLUDE (id) FROM 'd.csv' WHERE id > 1", ["2.00"]),
        ("SELECT id FROM 'd.csv' UNION SELECT id FROM 'o.csv' ORDER BY 1 DESC LIMIT 2", ["7", "4"]),
        ("SELECT sum(size) * 1e7, 0.1::DOUBLE + 0.2, 1e-7 FROM 'd.csv'", ["35000000,0.3,0.0000001"]),
    ],
)
def test_answers(query, expected):
    assert rows(query) == expected


def test_a_cell_that_is_no_number_is_left_out_and_said():
    reply = run("SELECT count(*), avg(price) FROM 'o.csv'")
    assert reply.out == "count(*),avg(price)\n4,9.75\n"
    assert reply.err == "ai-cli: 1 cell in price of o.csv is no number, and left out: call\n"


def test_codes_that_look_like_numbers_are_grouped_as_written():
    write("a.csv", "code,phone\n12E3,555 123 456\n")
    assert rows("SELECT code, phone, count(*) FROM 'a.csv' GROUP BY ALL") == ["12E3,555 123 456,1"]


def test_one_unnamed_value_comes_bare():
    assert run("SELECT count(*) FROM 'o.csv'").out == "4\n"


def test_json_output_has_numbers_only_where_nothing_is_lost():
    assert rows("SELECT id, zip, price FROM 'o.csv' LIMIT 1", "--format", "jsonl") == [
        '{"id":1,"zip":"02134","price":"$10.50"}'
    ]


def test_a_wrong_heading_is_answered_with_the_right_ones():
    message = refusal("SELECT prize FROM 'o.csv' WHERE price > 1")
    assert '"price"' in message
    assert "as written" not in message


def test_a_heading_has_a_plain_name_unless_that_is_taken():
    write("a.csv", "Sales Rep,Price ($),Tax (%),Tax\nAnn,3,1,7\nAnn,4,1,7\n")
    assert rows("SELECT Sales_Rep, sum(Price), sum(Tax) FROM 'a.csv' GROUP BY Sales_Rep") == ["Ann,7,14"]
    assert rows("""SELECT -"Price ($)" AS Price FROM 'a.csv' ORDER BY Price""") == ["-4", "-3"]


def test_a_cast_to_text_keeps_leading_zeros():
    write("a.csv", "zip,n\n01234,1\n98765,2\n")
    assert rows("SELECT sum(n) FROM 'a.csv' WHERE zip::VARCHAR LIKE '0%'") == ["1"]


def test_a_limit_that_parts_a_tie_says_so():
    write("a.csv", "team,n\na,5\nb,2\nb,3\nc,1\n")
    ranked = "SELECT team, sum(n) AS total FROM 'a.csv' GROUP BY team ORDER BY total DESC, team LIMIT {}"
    assert ["a tie" in run(ranked.format(limit)).err for limit in (1, 2, 3)] == [True, False, False]
