"""Requests about tables and logs, answered and run. `table_rounds/` has the wide range of wordings."""

import os
import random
import subprocess
from pathlib import Path

import pytest
from other_shells import needs, place_in, run_in_powershell
from table_outcomes import run

from ai_cli.core.records import NoAnswer, Place, Proposal
from ai_cli.shell.dialects import dialect_of
from ai_cli.translation.mapper import loading, translate

QUOTED = '"id","amount"\n"1","5"\n"2","70"\n"3","8"\n'
DOLLARS = "item,price\nA,$5.00\nB,$12.50\n"
COMMAS = "item;price\nA;5,50\nB;12,25\n"
SALES = (
    "id,date,region,product,amount\n1,2026-01-05,EU,pen,10\n2,2026-02-07,US,ink,30\n3,2026-02-09,EU,ink,5\n"
)
STAFF = (
    "name,email,phone,age,city,state,smoker,joined\n"
    "Ann,a@x.org,555,30,Paris,first,yes,2026-03-01\n"
    "Bob,,556,45,Rome,new,no,2026-01-01\n"
    "Cy,c@x.org,,17,Paris,empty,no,2025-01-01\n"
    "Di,,,60,Oslo,open,no,2026-07-01\n"
)
BANK = "date,category,amount,balance\n2026-01-02,Income,30,30\n2026-01-03,Food,-5,25\n2026-01-04,Food,-7,18\n"
YEARS = "product,year,quantity,unit price\npen,2024,3,2\nink,2025,4,5\n"
HIT = '192.0.2.{} - - [04/Mar/2026:{}:00 +0000] "GET {} HTTP/1.1" {} {} "-" "curl/8"\n'
HITS = [
    HIT.format(1, "13:59", "/", 200, 500),
    HIT.format(2, "14:00", "/a?b=1", 500, 20),
    HIT.format(2, "14:30", "/a", 404, 1500),
    HIT.format(3, "14:31", "/ab", 503, 9),
]


def answer(words, **files):
    for name, text in files.items():
        Path(name.replace("_", ".")).write_bytes(text.encode())
    return translate(words, Place.here())


def output_of(words, **files):
    proposal = answer(words, **files)
    assert isinstance(proposal, Proposal), proposal
    return run(f"ai-cli query{proposal.command.partition(' query')[2]}")


@pytest.mark.parametrize(
    ("text", "words", "printed"),
    [
        (QUOTED, "sum the amount column in s.csv", "83\n"),
        (QUOTED, "sort s.csv by amount", "id,amount\n1,5\n3,8\n2,70\n"),
        (QUOTED, "second highest amount in s.csv", "id,amount\n3,8\n"),
        (DOLLARS, "sum the price column in s.csv", "17.5\n"),
        (DOLLARS, "sort s.csv by price", DOLLARS),
        (COMMAS, "sum the price column in s.csv", "17.75\n"),
        ("city,amount\nYork,1234567.25\n", "total amount per city in s.csv", "city,total\nYork,1234567.25\n"),
        ("city,amount\nA,246997.35\n", "average amount in s.csv", "246997.35\n"),
        ('id,note\n1,"a\nb"\n2,c\n', "how many rows are in s.csv", "2\n"),
        ('id,name\n1,"Doe, Jane"\n', "convert s.csv to tsv", "id\tname\n1\tDoe, Jane\n"),
        ('id,name\n1,"a;b"\n', "show s.csv with semicolons instead of commas", 'id;name\n1;"a;b"\n'),
        ("1,Ann,5\n2,Bo,7\n", "sum column 3 of s.csv", "12\n"),
        ("count,total\n1,5\n2,7\n", "total count in s.csv", "3\n"),
        (SALES, "s.csv amount>5 and region=eu", "id,date,region,product,amount\n1,2026-01-05,EU,pen,10\n"),
        (SALES, "count regions in s.csv", "region,count\nEU,2\nUS,1\n"),
        (SALES, "how many regions in s.csv", "2\n"),
        (SALES, "total amount in February in s.csv", "35\n"),
        (BANK, "total income in s.csv", "30\n"),
        (BANK, "total spent in s.csv", "12\n"),
        (BANK, "latest balance in s.csv", "balance,date\n18,2026-01-04\n"),
        (YEARS, "total quantity in 2025 in s.csv", "4\n"),
        (YEARS, "total by product in s.csv", "product,total\nink,20\npen,6\n"),
        (STAFF, "how many smokers and non smokers in s.csv", "smoker,count\nno,3\nyes,1\n"),
        (STAFF, "how many Paris vs Rome in s.csv", "city,count\nParis,2\nRome,1\n"),
        ("count,total\n7,5\n8,7\n", "count rows in s.csv", "2\n"),
        (SALES, "total amount per product", "product,total\nink,35\npen,10\n"),
    ],
)
def test_a_question_about_a_table(text, words, printed):
    assert output_of(words, s_csv=text) == printed


@pytest.mark.parametrize(
    ("words", "printed"),
    [
        ("how many 500 errors in access.log", "1\n"),
        ("count status codes in access.log", "status,count\n200,1\n404,1\n500,1\n503,1\n"),
        ("lines in access.log between 14:00 and 14:30", HITS[1]),
        ("how many requests to /a in access.log", "2\n"),
        ("top 404 urls in access.log", "path,count\n/a,1\n"),
        ("top ips", "address,count\n192.0.2.2,2\n192.0.2.1,1\n192.0.2.3,1\n"),
        ("unique visitors per day in access.log", "day,count\n2026-03-04,3\n"),
        ("average requests per hour in access.log", "2\n"),
    ],
)
def test_a_question_about_a_log(words, printed):
    assert output_of(words, access_log="".join(HITS)) == printed


@pytest.mark.parametrize(
    ("text", "words", "left"),
    [
        (QUOTED, "delete rows where amount is less than 10 from s.csv", '"id","amount"\n"2","70"\n'),
        (DOLLARS, "delete rows where price is less than 10 from s.csv", "item,price\nB,$12.50\n"),
        (COMMAS, "delete rows where price is less than 6 from s.csv", "item;price\nB;12,25\n"),
        ("id,v\n1,5\n2,\n3,20\n", "delete rows where v is less than 10 from s.csv", "id,v\n2,\n3,20\n"),
        ('id,note\n1,"one\ntwo"\n', "remove the note column from s.csv", "id\n1\n"),
        ("id,v\n1,Ann\n2,Ann\n3,\n4,\n", "dedupe s.csv by v", "id,v\n1,Ann\n3,\n4,\n"),
        ("name,pay\nAnn,5\n", "set pay to 60k for Ann in s.csv", "name,pay\nAnn,60000\n"),
        ("id,v\n1,5\n", "append b.csv to s.csv", "id,v\n1,5\n2,7\n"),
        ('a,b\n"1,5",x\n', "replace the commas with semicolons in s.csv", "a;b\n1,5;x\n"),
    ],
)
def test_a_change(text, words, left):
    output_of(words, s_csv=text, b_csv="id,v\n2,7\n")
    assert Path("s.csv").read_bytes() == left.encode()


@pytest.mark.parametrize(
    ("words", "left"),
    [
        ("delete rows where email or phone is empty", "Ann"),
        ("delete rows with missing email or phone", "Ann"),
        ("delete rows with no email or phone", "Ann Bob Cy"),
        ("delete rows without email and phone", "Ann Bob Cy"),
        ("delete rows where city, email or phone is blank", "Ann"),
        ("delete rows with missing city, email or phone", "Ann"),
        ("keep rows with email and phone", "Ann"),
        ("delete all rows except where city is Paris or age is over 50", "Ann Cy Di"),
        ("delete all rows except where city is Paris and age is over 20", "Ann"),
        ("delete rows where city is not Paris or age is under 20", "Ann"),
        ("delete rows where city does not contain Par or Rome", "Ann Bob Cy"),
        ("delete rows in January and March 2026", "Cy Di"),
        ("remove all smokers", "Bob Cy Di"),
    ],
)
def test_what_and_or_and_not_reach_over(words, left):
    output_of(f"{words} in s.csv", s_csv=STAFF)
    header, *rows = Path("s.csv").read_text().splitlines()
    assert (header, [row.split(",")[0] for row in rows]) == (STAFF.splitlines()[0], left.split())


@pytest.mark.parametrize(
    "words",
    [
        "delete the first row of s.csv",
        "delete empty rows from s.csv",
        "delete the new s.csv",
        "open s.csv",
        "remove email for Ann in s.csv",
        "how many managers in s.csv",
        "change the name of s.csv to root",
        "highest state name in s.csv",
    ],
)
def test_a_word_that_a_cell_or_a_heading_happens_to_have_makes_no_query(words):
    result = answer(words, s_csv=STAFF)
    assert not (isinstance(result, Proposal) and " query " in result.command)


@pytest.mark.parametrize("words", ["how many timeouts", "how many database errors", "count timeout errors"])
def test_a_word_of_a_logs_messages_is_looked_for(words):
    lines = ("ERROR database timeout", "ERROR disk full", "INFO started")
    log = "".join(f"2026-03-04 10:00:00 {line}\n" for line in lines)
    assert output_of(f"{words} in app.log", app_log=log) == "1\n"


def test_a_code_keeps_its_zeros_where_the_files_start_shows_none():
    rows = "".join(f"{number},10001\n" for number in range(9000))
    output_of("delete rows where zip is 02134 in s.csv", s_csv=f"id,zip\n{rows}1,02134\n2,2134\n")
    assert Path("s.csv").read_text() == f"id,zip\n{rows}2,2134\n"


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("delete rows where region is not Mars from s.csv", "no-value"),
        ("change the region to Asia in s.csv", "which-rows"),
        ("save the total amount of s.csv to s.csv", "own-input"),
        ("rows of s.csv where amount > 5 and region is EU or amount < 2", "ambiguous"),
        ("delete rows where amount is large from s.csv", "not-understood"),
        ("delete the rows of s.csv with an amout over 5", "not-understood"),
        ("The pen has left. In s.csv change the region from EU to Asia", "not-understood"),
        ("how many refunds in s.csv", "not-understood"),
    ],
)
def test_gets_a_question(words, code):
    result = answer(words, s_csv=SALES)
    assert isinstance(result, NoAnswer), result.command
    assert result.code == code


def test_a_choice_names_the_words_that_it_leaves_out_and_the_reason_names_the_columns():
    result = answer("total amount per region in s.csv for the auditors", s_csv=SALES)
    assert (result.options[0].unread, "sum(amount)" in result.options[0].command) == (("auditors",), True)
    assert "id, date, region, product, amount" in result.reason


def test_no_choice_changes_a_table_and_leaves_out_a_word_of_its_sentence():
    result = answer("delete the refunded EU rows of s.csv", s_csv=SALES)
    assert [option for option in result.options if "DELETE" in option.command] == []


def test_an_ambiguous_column_gets_a_choice_for_each_meaning():
    result = answer("sum of v in s.csv", s_csv="id;v\n1;1.234\n2;2.500\n")
    commands = (f"ai-cli query{option.command.partition(' query')[2]}" for option in result.options)
    assert list(map(run, commands)) == ["3.734\n", "3734\n"]


@pytest.mark.parametrize(
    ("words", "start"),
    [
        ("count the lines in s.csv", "wc"),
        ("first 2 lines of s.csv", "head"),
        ("lines containing pen in s.csv", "grep"),
        ("copy s.csv to s.json", "cp"),
        ("column 7 of access.log", "awk"),
        ("size of f.csv", "ls"),
    ],
)
def test_work_on_lines_and_files_stays_with_the_standard_tools(words, start):
    proposal = answer(words, s_csv=SALES, access_log="".join(HITS), f_csv="name,size\na,1\n")
    assert proposal.command.split()[0] == start


@pytest.mark.slow
def test_any_order_of_a_tables_words_gets_sql_that_runs_or_no_query():
    words = ["contains Par", "over 20", "in 2026", "in March", "top 2"]
    words += ["not", "except", "without", "and", "or", ",", "vs", "where", "is", "with", "missing", "empty"]
    words += ["email", "phone", "age", "city", "smoker", "joined", "Paris", "Rome", "rows", "delete", "keep"]
    words += ["count", "average", "per", "by", "latest", "unique"]
    chance, queries = random.Random(1), 0
    for _ in range(150):
        result = answer(f"{' '.join(chance.choices(words, k=chance.randint(1, 5)))} in s.csv", s_csv=STAFF)
        if isinstance(result, Proposal) and " query " in result.command:
            assert not run(f"ai-cli query{result.command.partition(' query')[2]}").startswith("ai-cli:"), (
                result
            )
            queries += 1
    assert queries > 15


@pytest.mark.usefixtures("few_patterns")
def test_a_users_own_pattern_goes_first():
    os.makedirs(loading.user_folder())
    pattern = 'id = "t"\nsay = "total {column:heading} in {file:file}"\nposix = "tally {column} {file}"\n'
    Path(loading.user_folder(), "own.toml").write_text(f"format = 1\n[[pattern]]\n{pattern}")
    assert answer("total amount in s.csv", s_csv=SALES).command == "tally 5 s.csv"


def test_the_program_is_called_by_its_path_only_if_the_shell_would_not_find_it(monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    program = answer("total amount in s.csv", s_csv=SALES).command.split()[0]
    monkeypatch.setenv("PATH", os.path.dirname(program))
    assert (os.path.isfile(program), answer("total amount in s.csv").command.split()[0]) == (True, "ai-cli")


@pytest.mark.parametrize("shell", ["bash", *(pytest.param(it, marks=needs(it)) for it in ("zsh", "pwsh"))])
def test_headings_and_values_stay_text_in_each_shell(shell, work):
    Path("it's.csv").write_text('order,"a ""b""",$(touch x)\nO\'Neil; --,1,2\n`id`!,3,4\n')
    requests = {
        "sum of column 2 in it's.csv where order is \"O'Neil; --\"": "1",
        'sum of column 3 in it\'s.csv where order is "`id`!"': "4",
    }
    place = place_in(work, shell)
    commands = [translate(words, place).command for words in requests]
    if shell == "pwsh":
        outputs = [output for output, _ in run_in_powershell([(work, command) for command in commands])]
    else:
        calls = (dialect_of(shell).argv(command, place.env) for command in commands)
        outputs = [subprocess.run(call, capture_output=True, text=True).stdout for call in calls]
    assert ([output.strip() for output in outputs], os.listdir()) == ([*requests.values()], ["it's.csv"])
