"""`ai-cli query` beside awk, on generated files. The argument is their size in GB, by default 1.

Memory is also measured at ten times that size, so the temporary folder needs room for that.
"""

import os
import random
import sys
from collections.abc import Callable
from datetime import date, datetime, timedelta

from measuring import AI_CLI, PYTHON_PASS, cost, medians, scratch

BLOCK_ROWS = 200_000
HEADER = "id,date,region,customer,product,qty,amount\n"
AGENT = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0 Safari/537.36"
SUM = "SELECT region, sum(amount) FROM '{}' GROUP BY region ORDER BY region"
AWK_SUM = "awk -F, '$7 ~ /^[-+.0-9]/ {sum[$3] += $7} END {for (key in sum) print key, sum[key]}' a.csv | sort"
PATHS = "SELECT path, count(*) FROM '{}' GROUP BY path ORDER BY 2 DESC LIMIT 10"
AWK_PATHS = "awk '{print $7}' a.log | sort | uniq -c | sort -rn | head"
HOURS = "SELECT date_trunc('hour', time), count(*) FROM 'a.log' GROUP BY 1 ORDER BY 1"
AWK_HOURS = "awk '{print substr($4, 2, 14)}' a.log | sort | uniq -c"

chance = random.Random(1)


def sale(number: int) -> str:
    day, region = date(2024, 1, 1) + timedelta(number % 700), chance.choice(["EU", "US", "APAC", "LATAM"])
    what = f"c{chance.randrange(5000)},product-{chance.randrange(300)},{chance.randint(1, 9)}"
    return f"{10_000_000 + number},{day},{region},{what},{chance.uniform(0, 1000):.2f}\n"


def hit(number: int) -> str:
    time = datetime(2026, 3, 1) + timedelta(seconds=number * 5)
    address = f"10.{chance.randrange(200)}.{chance.randrange(250)}.7"
    request = f"GET /shop/item/{chance.randrange(chance.randint(1, 900))} HTTP/1.1"
    reply = f"{chance.choice([200, 200, 200, 404, 500])} {chance.randrange(50_000)}"
    return f'{address} - - [{time:%d/%b/%Y:%X} +0000] "{request}" {reply} "https://example.com/" "{AGENT}"\n'


def generate(path: str, header: str, line: Callable[[int], str], size: float) -> None:
    """One block of lines, again and again."""
    block = [line(number).encode() for number in range(BLOCK_ROWS)]
    with open(path, "wb") as file:
        file.write(header.encode())
        while file.tell() < size:
            file.writelines(block)
        os.fsync(file.fileno())  # or writing would go on during the measurement


def query(sql: str) -> list[str]:
    return [AI_CLI, "query", sql]


def race(what: str, sql: str, script: str) -> None:
    ours, theirs = medians([query(sql), ["bash", "-c", script]], rounds=3)
    print(
        f"{what}: {theirs.seconds / ours.seconds:.2f}x as fast as awk"
        f" ({ours.seconds:.2f} s and {theirs.seconds:.2f} s), in {ours.megabytes:.0f} MB"
    )


def main() -> None:
    gigabytes = float(sys.argv[1]) if sys.argv[1:] else 1
    with scratch() as work:
        (work / "ten.csv").write_text(HEADER + "".join(map(sale, range(10))))
        bare, ten = medians([PYTHON_PASS, query(SUM.format("ten.csv"))], rounds=11)
        print(f"ten rows: {ten.seconds / bare.seconds:.1f}x of {bare.seconds * 1000:.0f} ms")
        generate("a.csv", HEADER, sale, gigabytes * 1e9)
        race(f"a grouped sum over {gigabytes:g} GB", SUM.format("a.csv"), AWK_SUM)
        os.remove("a.csv")
        generate("a.log", "", hit, gigabytes * 1e9)
        race(f"the top paths of {gigabytes:g} GB", PATHS.format("a.log"), AWK_PATHS)
        race(f"requests by hour of {gigabytes:g} GB", HOURS, AWK_HOURS)
        os.remove("a.log")
        for path, header, line, sql in (("b.csv", HEADER, sale, SUM), ("b.log", "", hit, PATHS)):
            generate(path, header, line, gigabytes * 1e10)
            large = cost(query(sql.format(path)))
            print(f"{path[2:]} of {gigabytes * 10:g} GB: {large.megabytes:.0f} MB, in {large.seconds:.1f} s")
            os.remove(path)


if __name__ == "__main__":
    main()
