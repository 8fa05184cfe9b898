"""An incident in logs and questions about exports, with follow-ups. The last line's answer is run."""

import gzip
import os
from pathlib import Path

import pytest
from driving import Bystander
from table_outcomes import run

from ai_cli.config import from_environment
from ai_cli.core.records import Intent, NoAnswer, Place, Proposal
from ai_cli.pipeline.proposer import Proposer
from ai_cli.pipeline.session import Options, Session

HIT = '{} - - [0{}/Mar/2026:{}:00 +0000] "{} HTTP/1.1" {} {} "-" "curl/8"\n'
OLDEST = [HIT.format("2001:db8::1", 2, "09:00", "GET /", 200, 9000)]
OLDER = [
    HIT.format("192.0.2.1", 3, "23:50", "GET /cart", 502, 10),
    HIT.format("2001:db8::1", 3, "23:58", "GET /", 404, 10),
]
NEWEST = [
    HIT.format("192.0.2.1", 4, "00:10", "GET /cart", 500, 10),
    HIT.format("192.0.2.7", 4, "03:00", "GET /.env", 404, 10),
    HIT.format("192.0.2.7", 4, "03:01", "POST /login", 401, 10),
    HIT.format("192.0.2.7", 4, "03:07", "POST /login", 401, 10),
    HIT.format("192.0.2.1", 4, "04:00", "POST /login", 200, 900),
]
APP = [
    "2026-03-03 23:40:00 INFO idle\n",
    "2026-03-03 23:49:00 INFO deploy v2\n",
    "2026-03-03 23:50:00 ERROR no column\n  File db.py\n",
    "2026-03-03 23:51:00 INFO idle\n",
]
ERRORS = (
    "2026/03/03 23:50:00 [error] 8#8: *1 connect() failed, client: 2001:db8::1, upstream: 127.0.0.1\n"
    "2026/03/03 23:50:01 [error] 8#8: *2 connect() failed, client: 2001:db8::1, request: GET /a\n"
    "2026/03/03 23:50:02 [warn] 8#8: *3 slow, client: 192.0.2.1, request: GET /b\n"
)
SALES = """\ufeffSales report;;;;;

Order Date;Region;Customer Name;Product;Units Sold;Revenue (€)
05.12.2025;North;Ana Silva;Desk;1;4.500,00 €
07.02.2026;North;Diana Ng;Desk;2;3.000,50 €
09.03.2026;South;Diana Ng;Lamp;5;2.000,00 €
13.03.2026;North;Ana Silva;Desk;3;20,00 €
14.04.2026;South;Diana Ng;Lamp;4;100,00 €
Total;;;;15;9.620,50 €
"""
SIGNED = """Date,Description,Amount (GBP),Balance
13/01/2026,SALARY,"£1,000.00","£1,000.00"
14/01/2026,SPOTIFY UK,-£10.00,£990.00
20/02/2026,Lidl,-£30.00,£960.00
20/02/2026,Lidl,-£5.00,£955.00
"""
NEWEST_FIRST = """Posted Date,Payee,Money Out,Money In,Balance
20 Feb 2026,Lidl,5.00,,955.00
20 Feb 2026,Lidl,30.00,,960.00
14 Jan 2026,Uber,31.00,,990.00
13 Jan 2026,Acme,,1021.00,1021.00
"""
INVOICES = """Invoice #,Client,Issued,Amount ($),Status
A-1,Birch,2026-03-09,100,Overdue
A-2,Birch,2026-01-05,70,Unpaid
A-3,Cobalt,2026-04-20,900,Paid
A-4,Cobalt,2026-02-01,120,Unpaid
A-5,Birch,2026-02-11,5000,Void
"""
HOURS = """User,Project,Start date,Duration,Amount
Sam,Audit,2026-03-02,01:30:00,900
Sam,Site,2026-03-02,25:15:00,10
Lena,Audit,2026-03-03,00:45:00,20
Lena,Site,2026-03-03,,
"""
ORDERS = """Name,Created at,Total,Lineitem quantity,Lineitem name
#1001,2026-03-02,40,1,Mug
#1001,2026-03-02,,5,Hoodie
#1002,2026-03-03,10,1,Mug
"""
REVENUE = "total revenue in Sales (final).csv"


@pytest.fixture(autouse=True)
def files():
    texts = {"access.log": NEWEST, "access.log.1": OLDER, "app.log": APP, "error.log": ERRORS}
    for name, lines in (texts | {"Sales (final).csv": SALES, "bank.csv": NEWEST_FIRST}).items():
        Path(name).write_bytes("".join(lines).encode())
    Path("access.log.2.gz").write_bytes(gzip.compress("".join(OLDEST).encode()))
    for name, text in {"invoices.csv": INVOICES, "toggl.csv": HOURS, "orders.csv": ORDERS}.items():
        Path(name).write_text(text)
    Path("signed.csv").write_bytes(SIGNED.encode("cp1252"))


class Silent(Bystander):
    can_pick, notice = False, print


def answer(*lines):
    place = Place(os.getcwd(), dict(os.environ))
    session = Session(from_environment(place), place, Options("print"))
    for line in lines:
        proposer = Proposer(Intent("request", line), session, Silent())
        found = proposer.first()
        proposer.remember(*(found, 0) if isinstance(found, Proposal) else (None, None))
    return found


def output_of(session):
    proposal = answer(*session.split(" / "))
    assert isinstance(proposal, Proposal), proposal
    return run(f"ai-cli query{proposal.command.partition(' query')[2]}")


@pytest.mark.parametrize(
    ("session", "printed"),
    [
        (
            "when did the 5xx start and stop in all access logs",
            "first,last\n2026-03-03 23:50:00,2026-03-04 00:10:00\n",
        ),
        ("first 5xx in access.log access.log.1", OLDER[0]),
        ("errors in app.log / error 404 in all the access logs", OLDER[1] + NEWEST[1]),
        ("who hit /login the most in access.log", "address,count\n192.0.2.7,2\n"),
        (
            "failed logins per 5 minutes in access.log",
            "period,count\n2026-03-04 03:00:00,1\n2026-03-04 03:05:00,1\n",
        ),
        ("how many 404s on March 4 in access.log / and on March 3 in access.log.1", "1\n"),
        ("5xx in access.log / which ips got them", "address\n192.0.2.1\n"),
        ("most common errors in error.log", "pattern,count\nconnect() failed,2\n"),
        ("top client in error.log", "address,count\n2001:db8::1,2\n"),
        ("1 line before the first error in app.log", APP[1] + APP[2]),
        ("how many requests from 2001:db8::1 in access.log / including rotated", "2\n"),
        ("5xx in access.log* / count by url / just the 502s", "path,count\n/cart,1\n"),
        ("top ips in access.log / what did that ip do before its first POST", NEWEST[1]),
        ("404s in access.log* / errors in app.log / how many GET requests", "5\n"),
        (f"{REVENUE} / only March / now by region", "Region,total\nSouth,2000\nNorth,20\n"),
        (f"{REVENUE} / in March / what about December?", "4500\n"),
        (f"{REVENUE} / per month / top 1", "month,total\n2025-12,4500\n"),
        (f"{REVENUE} / by region / sort by region descending", "Region,total\nSouth,2100\nNorth,7520.5\n"),
        ("orders over 4.000 € in the sales file / how many of those", "1\n"),
        (f"{REVENUE} / in March / how many orders that are not North", "2\n"),
        (
            "payments in signed.csv, largest first / just the first 1",
            SIGNED.split("\n")[0] + "\n20/02/2026,Lidl,-£30.00,£960.00\n",
        ),
        ("revenue of Ana in the sales file", "4520\n"),
        ("which product sold the most units in the sales file", "Product,total\nLamp,9\n"),
        ("revenue in Q1 vs Q2 in the sales file", "quarter,total\n2026-Q1,5020.5\n2026-Q2,100\n"),
        ("how much did I pay Spotify in signed.csv / and Lidl?", "35\n"),
        ("what is my balance in signed.csv", "Balance,Date\n£955.00,20/02/2026\n"),
        (
            "income and spending in January per month in signed.csv",
            "month,total_income,total_spending\n2026-01,1000,10\n",
        ),
        ("where did I spend the most in bank.csv", "Payee,total\nLidl,35\n"),
        ("how many requests between 3:00 and 4:00 in access.log", "3\n"),
        ("how many requests in access.log from 2:30 to 3:59 / and between 4 and 5", "1\n"),
        ("how many requests in access.log between 3 and 4am", "3\n"),
        ("how many requests on 2026-03-03 in access.log", "2\n"),  # all are in a rotated copy
        ("count 404s across all the access logs", "2\n"),
        ("how many people hit /login in access.log", "2\n"),
        ("which ip downloaded the most data in access.log", "address,total\n192.0.2.1,910\n"),
        ("revenue excluding desks in the sales file", "2100\n"),
        ("average Lidl bill in signed.csv", "17.5\n"),
        ("highest amount for Lidl in signed.csv", "30\n"),
        ("how many Lidl transactions under 20 in signed.csv", "1\n"),
        ("how much do I spend per month on average in signed.csv", "22.5\n"),
        ("who owes me money", "Client,total\nBirch,170\nCobalt,120\n"),
        ("overdue in invoices.csv / total invoiced per client", "Client,total\nBirch,5170\nCobalt,1020\n"),
        ("what does Birch still owe in invoices.csv", "170\n"),
        ("total amount in the first quarter of 2026 in invoices.csv", "5290\n"),
        ("total of Mug orders in orders.csv", "50\n"),
        ("Birch rows in invoices.csv / average amount of those who paid", "900\n"),
        ("sum of overdue invoices in invoices.csv", "100\n"),
        ("last invoice in invoices.csv", "Invoice #,Issued\nA-3,2026-04-20\n"),
        ("total hours in toggl.csv / per project", "Project,total\nSite,25.25\nAudit,2.25\n"),
        ("how long did Sam work in toggl.csv", "26.75\n"),
        ("average hours per day in toggl.csv", "13.75\n"),
        ("last payment in bank.csv", "".join(NEWEST_FIRST.splitlines(True)[:2])),
    ],
)
def test_the_answer_is_right(session, printed):
    assert output_of(session) == printed


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("how many unpaid invoices in invoices.csv", ["4\n", "2\n"]),
        ("how many clients owe more than 150 in invoices.csv", ["1\n", "0\n"]),
        ("how many orders in orders.csv", ["2\n", "3\n"]),
        ("how many hoodies were sold in orders.csv", ["5\n", "1\n"]),
        ("how many requests since 2026-03-03 23:55 in access.log", ["6\n", "5\n"]),
        ("average transaction in signed.csv", ["15\n", "1000\n"]),
    ],
)
def test_a_question_with_two_meanings_gets_both(line, printed):
    commands = [option.command.partition(" query")[2] for option in answer(line).options]
    assert [run(f"ai-cli query{command}") for command in commands] == printed


@pytest.mark.parametrize(
    ("line", "word", "heading"),
    [
        ("how many mugs went to Norway", "Norway", "Total"),
        ("was there a spike in access.log", "spike", "path"),
    ],
)
def test_an_unknown_word_is_named_beside_the_columns(line, word, heading):
    found = answer(line)
    assert word in found.options[0].unread[-1]
    assert heading in found.reason


def test_a_heading_is_shown_without_quotes():
    assert answer("total amount in invoices.csv").command.endswith(
        """query "SELECT sum(Amount) FROM 'invoices.csv'\""""
    )


def test_a_result_is_saved_and_the_session_goes_on():
    session = "5xx in all access logs / save that as evidence.txt"
    output_of(session)
    assert Path("evidence.txt").read_text() == OLDER[0] + NEWEST[0]
    os.remove("evidence.txt")
    assert output_of(f"{session} / only the 500s") == NEWEST[0]


def test_only_a_command_that_reads_is_run_again_to_be_saved():
    assert answer("grep deploy app.log", "save that as a.txt").command.endswith("deploy app.log > a.txt")
    assert isinstance(answer("touch b.txt", "save that as a.txt"), NoAnswer)


@pytest.mark.parametrize(
    "lines",
    [
        ("payments to Lidl in bank.csv", "delete the Lidl rows"),
        ("biggest payment in bank.csv", "delete it"),
        ("sort bank.csv by payee", "save it"),
        ("errors in access.log", "what does that error mean"),
        ("which ips in access.log", "what did that ip request"),  # there are several, and none is first
        ("top 2 payments in bank.csv", "what is their total"),
        ("first 2 requests in access.log", "how many of those have status 404"),
    ],
)
def test_a_follow_up_changes_no_table_and_guesses_no_rows(lines):
    found = answer(*lines)
    assert isinstance(found, NoAnswer)
    assert not any("DELETE" in option.command or "COPY" in option.command for option in found.options)


def test_a_line_with_its_own_answer_keeps_it():
    assert answer(REVENUE, "now show the date").command == "date"


NET_PRICES = """Order date,Customer,Net price (EUR)
2026-03-01,Ann,5
2026-01-01,Cy,8
2026-04-01,Ann,4
2026-02-01,Bo,1
"""


@pytest.mark.parametrize(
    ("question", "row"),
    [
        ("customer of the first order", "Cy"),
        ("net price of the last order", "4"),
        ("which customer spent the most", "Ann"),
    ],
)
def test_order_and_net_are_also_words_of_a_table(question, row):
    Path("orders.csv").write_text(NET_PRICES)
    assert output_of(f"{question} in orders.csv").splitlines()[-1].replace(",", " ").split()[0] == row
