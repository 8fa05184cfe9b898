"""find's tests on one file, with its rounding. `None` is "can't be told"."""

import operator
import os
import re
import stat
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

from ai_cli.safety.effects import globbing
from ai_cli.safety.effects.handlers.find_syntax import Search, Term
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.real_files import Entry
from ai_cli.safety.effects.values import is_known

NAME_TESTS = ("-name", "-iname")
PATH_TESTS = ("-path", "-ipath", "-wholename", "-iwholename")
_UNITS = {"c": 1, "w": 2, "b": 512, "": 512, "k": 2**10, "M": 2**20, "G": 2**30}
_COMPARISONS = {"+": operator.gt, "-": operator.lt, "": operator.eq}
_TYPES = {"f": "file", "d": "folder", "l": "link"}
_ACCESS = {"-readable": os.R_OK, "-writable": os.W_OK, "-executable": os.X_OK}
_NUMBERS = {"-links": "st_nlink", "-inum": "st_ino", "-uid": "st_uid", "-gid": "st_gid"}


class Found(NamedTuple):
    word: str  # as find prints it
    path: str
    entry: Entry
    depth: int


Test = Callable[[Found], bool | None]
_StatusTest = Callable[[os.stat_result], bool]


def compile_test(call: Invocation, search: Search, term: Term) -> Test:
    name, word = term.name, term.words[0] if term.words else ""
    if not is_known(word):
        return lambda found: None
    if name in NAME_TESTS + PATH_TESTS:
        fits = globbing.compiled(word, name.startswith("-i")).fullmatch
        if name in NAME_TESTS:
            return lambda found: bool(fits(found.word.rstrip("/").rpartition("/")[2] or "/"))
        return lambda found: bool(fits(found.word))
    if name == "-type":
        kinds = {_TYPES.get(letter, "other") for letter in word.split(",")}
        return lambda found: found.entry.kind in kinds and (found.entry.kind != "other" or None)
    if name in ("-regex", "-iregex"):
        regex = _regex(search, term)
        # What a dot matches beyond ASCII depends on the locale.
        return lambda found: bool(regex.fullmatch(found.word)) if regex and found.word.isascii() else None
    if name == "-xtype" and word == "l":
        return lambda found: found.entry.kind == "link" and _dangles(call, found.path)
    if name in _ACCESS:
        return lambda found: os.access(origin, _ACCESS[name]) if (origin := _untouched(call, found)) else None
    if name == "-samefile":
        return _same_file(call, word)
    return _by_status(call, status_test(call, search, term), name)


def _same_file(call: Invocation, word: str) -> Test:
    path = call.ledger.path(word, call.scope, follow=False)
    other = call.disk.entry(path) if path else None

    def same_file(found: Found) -> bool | None:
        if other is None or found.path == path or "folder" in (other.kind, found.entry.kind):
            return found.path == path if other else None
        if other.origin != path or found.entry.origin != found.path:
            return None if found.path in call.ledger.linked or found.entry.origin == path else False
        try:
            return os.path.samestat(os.lstat(found.path), os.lstat(path or ""))
        except OSError:
            return None

    return same_file


def _dangles(call: Invocation, path: str) -> bool:
    return call.disk.kind(call.disk.resolve(path)) in (None, "link")


def _untouched(call: Invocation, found: Found) -> str | None:
    """Its real path, if its size, mode and times will still be what they are now."""
    same = (
        found.entry.origin == found.path
        and not found.entry.changed
        and not call.disk.touched_below(found.path)
    )
    return found.path if same and not call.disk.modes_changed else None


def _by_status(call: Invocation, test: _StatusTest | None, name: str) -> Test:
    def by_status(found: Found) -> bool | None:
        try:
            if test and _untouched(call, found):
                return test(os.lstat(found.path))
            status = _expected_status(found.entry, name) if call.ledger.journal.is_on else None
            return test(status) if test and status else None
        except OSError:
            return None

    return by_status


def _expected_status(entry: Entry, test: str) -> os.stat_result | None:
    """The status of a file that an earlier step copied, moved or wrote, if known for this test."""
    is_about_time = test in ("-mtime", "-mmin", "-newer", "-newermt")
    if is_about_time and entry.is_fresh:
        now = time.time()
        return os.stat_result((0,) * 10, {"st_mtime": now, "st_mtime_ns": int(now * 10**9)})
    is_as_before = (
        entry.kind == "file" and not entry.changed and (is_about_time or test in ("-size", "-empty"))
    )
    return os.lstat(entry.origin) if is_as_before and entry.origin else None


def status_test(call: Invocation, search: Search, term: Term) -> _StatusTest | None:
    name, word = term.name, term.words[0] if term.words else ""
    number = re.fullmatch(r"(?a)([-+]?)(\d{1,18}(?:\.\d+)?)([cwbkMG]?)", word)
    if name == "-empty":
        return lambda status: stat.S_ISREG(status.st_mode) and status.st_size == 0
    if name == "-perm":
        return _permissions(word)
    if name in ("-user", "-group", "-nouser", "-nogroup"):
        return _owner(name, word)
    if name in ("-newer", "-newermt"):
        moment = _moment(call, word) if name == "-newermt" else _modified(call, word)
        return None if moment is None else lambda status: status.st_mtime_ns > moment
    if number is None:
        return None
    compare, amount = _COMPARISONS[number[1]], float(number[2])
    if name == "-size":
        return lambda status: compare(-(-status.st_size // _UNITS[number[3]]), amount)
    if name in _NUMBERS:
        return lambda status: compare(getattr(status, _NUMBERS[name]), int(amount))
    if name[1:2] in "acm" and name[2:] in ("time", "min") and not number[3] and not search.has("-daystart"):
        return _age(name, number[1], amount)
    return None


def _age(name: str, sign: str, amount: float) -> _StatusTest:
    """Builds the test for `-mtime` and its relatives.

    Days are rounded down, so `+7` is eight days or more; minutes are rounded up.
    """
    now, field = time.time(), f"st_{name[1]}time"
    unit = 86400 if name.endswith("time") else 60
    newest = (amount if unit == 86400 else amount - 1) * unit

    def test(status: os.stat_result) -> bool:
        age: float = now - getattr(status, field)
        if sign == "-":
            return age < amount * unit + (unit == 86400)
        return age > newest + unit if sign == "+" else newest < age <= newest + unit

    return test


def _permissions(word: str) -> _StatusTest | None:
    found = re.fullmatch(r"([-/]?)(?:([0-7]{1,4})|([ugoa]+)[=+]([rwx]+))", word)
    if not found:
        return None
    who = sum({"u": 0o100, "g": 0o10, "o": 1}[each] for each in set((found[3] or "").replace("a", "ugo")))
    bits = (
        int(found[2], 8) if found[2] else who * sum({"r": 4, "w": 2, "x": 1}[each] for each in set(found[4]))
    )
    if found[1] == "/":
        return lambda status: not bits or bool(status.st_mode & bits)
    return lambda status: status.st_mode & (bits if found[1] else 0o7777) == bits


def _owner(name: str, word: str) -> _StatusTest | None:
    if sys.platform == "win32":
        return None
    import grp
    import pwd

    if name == "-nouser":
        users = {user.pw_uid for user in pwd.getpwall()}
        return lambda status: status.st_uid not in users
    if name == "-nogroup":
        groups = {group.gr_gid for group in grp.getgrall()}
        return lambda status: status.st_gid not in groups
    try:
        number = pwd.getpwnam(word).pw_uid if name == "-user" else grp.getgrnam(word).gr_gid
    except KeyError:
        number = int(word) if re.fullmatch("[0-9]{1,10}", word) else -1
    return lambda status: (status.st_uid if name == "-user" else status.st_gid) == number


def _modified(call: Invocation, word: str) -> int | None:
    path = call.ledger.path(word, call.scope, follow=False)
    entry = call.disk.entry(path) if path else None
    if entry is None or entry.origin is None or entry.origin != path or entry.changed:
        return None
    return os.lstat(entry.origin).st_mtime_ns


def _moment(call: Invocation, word: str) -> int | None:
    from datetime import datetime

    if call.scope.get("TZ") != os.environ.get("TZ") or not re.fullmatch(
        r"\d{4}-\d\d-\d\d( [\d:]{5,8})?", word
    ):
        return None
    try:
        return int(datetime.fromisoformat(word).timestamp()) * 10**9
    except (ValueError, OverflowError):
        return None


def _regex(search: Search, term: Term) -> re.Pattern[str] | None:
    """Compiles a `-regex` pattern, if it is fast and means the same to Python."""
    kinds = [each.words[0] for each in search.terms if each.name == "-regextype" and each.words]
    extended = search.has("-E") or kinds in (["posix-extended"], ["posix-egrep"], ["egrep"])
    text = term.words[0]
    if not extended:
        text = re.sub(
            r"\\?[(|)]|\\.",
            lambda m: (
                {"(": "\\(", ")": "\\)", "|": "\\|"}.get(m[0]) or (m[0][1] if m[0][1] in "(|)" else m[0])
            ),
            text,
        )
    risky = r"\\[^.()|/+*?\[\]-]|[{}]|\[[^]]*[\[\\]|[)*+?(|][*+?]|.\^(?<!\[\^)|\$.|--|&&|~~|\|\|"
    if (kinds and not extended) or re.search(risky, text) or len(re.findall(r"[*+?(]", text)) > 4:
        return None
    try:
        return re.compile(text, re.DOTALL | (re.IGNORECASE if term.name == "-iregex" else 0))
    except re.error:
        return None
