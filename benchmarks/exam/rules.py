"""When an answer counts as doing what a reference does."""

import re
import shlex
from collections import Counter
from contextlib import suppress

from .sandbox import Run

REPORTERS = "date|uptime|w|ps|pstree|free|vmstat|df|lsof|lsblk|ifconfig|route|netstat"
VOLATILE = re.compile(rf"(^|\()({REPORTERS}|time|stat|env|sysctl|getconf -a|cat /proc)\b")
ASKS_OUTPUT = re.compile(r"(?i)\b(print|display|count|console)")
ASKS_ORDER = re.compile(r"(?i)\b(sort|order|reverse\b)")
ASKS_SHAPE = re.compile(r"(?i)\b(only|extract|remove|without|separated|last word|slash)\b")
ASKS_BLANKS = re.compile(r"(?i)\b(spaces|newline|wrapped)\b")
ASKS_DETAIL = re.compile(r"(?i)\b(details|long|information|size|its permissions)")
FILLER = re.compile(r"\s*(total \S+|\S+\s+total|\d+ director(y|ies).*|(.* )?\.\.?|)\s*")
Row = tuple[str, ...]


def telling(command: str, run: Run) -> bool:
    """Whether a reference did or printed something that a useless answer would not."""
    worked = (
        run.status == 0 or (run.status, command[:5]) == (1, "diff ") or run.status == 123
    )  # xargs, in part
    empty = re.fullmatch(r"[\s\0]*0?\s*|\s*wtmp begins .*\s*", run.output)
    return bool(run.changes) or (worked and not empty)


def same_command(one: str, two: str) -> bool:
    return _canonical(one) == _canonical(two)


def same_effect(request: str, answer: str, got: Run, command: str, want: Run) -> bool:
    if got.changes != want.changes or got.status in (126, 127) or not telling(command, want):
        return False
    if want.changes and not (want.output.strip() and ASKS_OUTPUT.search(request)):
        return True
    if got.status not in (0, 1, 123, want.status) or not got.output.strip():
        return False
    reports = re.fullmatch(rf"({REPORTERS})( -\w+)?", command)
    if reports and got.status == 0 and re.fullmatch(rf"{command}( -[a-zA-Z]+| aux\w*)+", answer):
        return True
    return same_output(request, got.output, want.output, bool(VOLATILE.search(command)))


def same_output(request: str, got: str, want: str, volatile: bool) -> bool:
    if got.rstrip("\n") == want.rstrip("\n") or ASKS_BLANKS.search(request):
        return got.rstrip("\n") == want.rstrip("\n")
    if "each" not in request and (_is_total(got, want) or _is_total(want, got)):
        return True
    shaped = bool(ASKS_SHAPE.search(request))
    mine, theirs = _rows(got, shaped), _rows(want, shaped)
    if not mine or not theirs:
        return False
    if not ASKS_DETAIL.search(request):  # of a long listing, only the names are needed
        theirs = [row[-1:] if _is_long_listing(row) else row for row in theirs]
    if volatile and re.search("[A-Za-z]", want) and _alike_but_for_numbers(mine, theirs):
        return True
    return _same_rows(request, mine, theirs)


def _same_rows(request: str, mine: list[Row], theirs: list[Row]) -> bool:
    shaped = bool(ASKS_SHAPE.search(request))
    given = {_plain(word.rstrip(".")) for word in request.split()} | {"-"}

    def covers(row: Row, wanted: Row) -> bool:
        """All their columns are there, except those that repeat the request; more are fine if it allows."""
        needed = Counter(word for word in wanted if word not in given) or Counter(wanted)
        bare = len(theirs) == 1 and needed.total() == 1 and not re.search(r"[./]", "".join(needed))
        room = 0 if shaped else 3 if bare else 12
        return needed <= Counter(row) and (Counter(w for w in row if w not in given) - needed).total() <= room

    def without_start(rows: list[Row]) -> list[Row]:
        return [row for row in rows if not (len(row) == 1 and row[0] in given and "/" in row[0])]

    if ASKS_ORDER.search(request):  # rows that tie on a leading number may come in any order
        pairs = zip(mine, theirs, strict=False)
        ties = sorted(mine) == sorted(theirs) and all(x[0] == y[0] and x[0].isdigit() for x, y in pairs)
        return ties or (len(mine) == len(theirs) and all(map(covers, mine, theirs)))
    if 1 in (len(mine), len(theirs)) and _words(mine) == _words(theirs):
        return True
    if abs(len(mine) - len(theirs)) == 1 and min(len(mine), len(theirs)) > 1:
        mine, theirs = without_start(mine), without_start(theirs)  # one side also lists the starting folder
    if len(mine) != len(theirs) or len(mine) > 500:
        return sorted(mine) == sorted(theirs)
    for wanted in sorted(theirs, key=len, reverse=True):
        if not (fits := [row for row in mine if covers(row, wanted)]):
            return False
        mine.remove(min(fits, key=len))
    return True


def _canonical(command: str) -> list[str]:
    with suppress(ValueError):
        command = " ".join(shlex.split(command.replace("|", " | ")))
    command = re.sub(r" (-print|-type f|-v|2>/dev/null)(?= |$)", "", command)
    return [
        "".join(sorted(word)) if re.fullmatch(r"-\w{1,3}", word) else re.sub(r"^\.?/|^\.$|/$", "", word)
        for word in command.split()
    ]


def _plain(word: str) -> str:
    """A word without quotes, a leading ./, a trailing /, a size unit or needless decimals."""
    word = re.sub(r"^(\./|/(?=.+/.))|(?<=.)/$", "", word.strip("'\",").lower())
    number = re.fullmatch(r"(\d+\.\d+|\d+(?=[kmg]))([kmg]i?b?)?", word)
    return f"{float(number[1]):.2f}".rstrip("0").rstrip(".") if number else word


def _rows(text: str, shaped: bool) -> list[Row]:
    lines = [line for line in text.splitlines() if not FILLER.fullmatch(line)] or text.splitlines()
    rows = (tuple(map(_plain, (line if shaped else line.replace(":", " ")).split())) for line in lines)
    return [row for row in rows if row]


def _words(rows: list[Row]) -> list[str]:
    return sorted(word for row in rows for word in row)


def _is_total(listing: str, number: str) -> bool:
    """wc's last line stands for the sum."""
    return listing.split()[-2:] == [number.strip(), "total"]


def _is_long_listing(row: Row) -> bool:
    return len(row) > 8 and any(re.fullmatch(r"[-dl][-rwxst]{9}", word) for word in row)


def _alike_but_for_numbers(mine: list[Row], theirs: list[Row]) -> bool:
    one, two = (Counter(re.sub(r"[\d.]+", "#", " ".join(row)) for row in side) for side in (mine, theirs))
    return (one & two).total() >= 0.8 * max(len(mine), len(theirs))
