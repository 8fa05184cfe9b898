"""Generated tables in varied dialects, whose answers plain Python knows."""

import csv
import io
import random
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import pytest
from querying import done, rows, write

CITIES = ["Oslo", "São Paulo", "Zürich", "Acme, Inc.", 'The "Hub"', "Two\nlines", "a;b|c"]
SWAPPED = str.maketrans(".,", ",.")
AMOUNTS = [
    "{}".format,
    "{:,}".format,
    lambda it: f"${it:,}" if it >= 0 else f"(${-it:,})",
    lambda it: f"{it:,} €".translate(SWAPPED),
    lambda it: f"{it}".translate(SWAPPED),
]
DAYS = ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%b %d, %Y", "%Y-%m-%dT09:30:00Z"]


class Row(NamedTuple):
    city: str
    day: date
    amount: Decimal | None
    text: str


def generated(seed):
    """Writes `a.csv`. Gives its rows, and a function from some of them to the bytes of such a file."""
    chance = random.Random(seed)
    separator, newline = chance.choice(",;\t|"), chance.choice(["\n", "\r\n"])
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    spell, day_format = chance.choice(AMOUNTS), chance.choice(DAYS)
    encoding = chance.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"])
    order = chance.sample(range(4), 4)

    def line(*cells):
        text = io.StringIO()
        writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=newline)
        writer.writerow(cells[at] for at in order)
        return text.getvalue()

    def row(number):
        city, day = chance.choice(CITIES), date(2026, 1, 20) + timedelta(chance.randrange(90) * bool(number))
        amount = Decimal(chance.randrange(-50_000, 500_000)).scaleb(-2) if number % 7 != 3 else None
        cell = chance.choice(["", "n/a"]) if amount is None else spell(amount)
        return Row(city, day, amount, line(city, day.strftime(day_format), cell, "note " * 12))

    top = chance.choice(["", "", f"Report{newline}{newline}", f"sep={separator}{newline}"])
    top += line(*map(chance.choice([str.lower, str.upper]), ["city", "day", "amount", "note"]))
    table = [row(number) for number in range(chance.choice([3, 40, 900]))]
    bottom = chance.choice(["", newline, line("", "", "", "")])

    def saved(kept):
        return (top + "".join(each.text for each in kept) + bottom).encode(encoding)

    write("a.csv", saved(table))
    return table, saved


@pytest.mark.parametrize("seed", range(24))
def test_grouped_sums(seed):
    table, _ = generated(seed)
    groups = defaultdict(list)
    for row in table:
        groups[row.city, row.day.month].append(row.amount)
    expected = {
        key: (len(amounts), sum(filter(None, amounts)) if set(amounts) != {None} else None)
        for key, amounts in groups.items()
    }
    lines = rows("SELECT city, month(day), count(*), sum(amount) FROM 'a.csv' GROUP BY ALL")
    found = csv.reader(line + "\n" for line in lines)
    assert {(a, int(b)): (int(n), Decimal(total) if total else None) for a, b, n, total in found} == expected


@pytest.mark.parametrize("seed", range(100, 112))
def test_rows_that_stay_keep_their_bytes(seed):
    table, saved = generated(seed)
    done("DELETE FROM 'a.csv' WHERE amount < 2000 AND day < '2026-03-15'")
    kept = [row for row in table if row.amount is None or row.amount >= 2000 or row.day >= date(2026, 3, 15)]
    assert Path("a.csv").read_bytes() == saved(kept)
