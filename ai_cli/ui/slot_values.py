"""Completion values for each slot type. Those that depend on the machine are looked up on Tab."""

import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from ai_cli.core.records import Place
from ai_cli.shell import git

_SECONDS = 2
_LISTENING = "0A"  # in /proc/net/tcp
_BY_SIZE = ("larger", "bigger", "smaller", "heavier", "lighter")

Values = Callable[[Place], Iterable[str]]


def values_for(kinds: Iterable[str], before: list[str], place: Place) -> Iterator[tuple[str, str]]:
    """Yields values with their descriptions. `before` holds the preceding words, which narrow the kind."""
    for kind in kinds:
        if kind == "name" and before[-2:] in (["owned", "by"], ["belonging", "to"]):
            kind = "users.login"
        if kind == "duration" and set(before[-2:]) & set(_BY_SIZE):
            continue
        meaning, values = _VALUES.get("branch" if kind.endswith(("branch", "git.ref")) else kind, ("", None))
        yield from ((value, meaning) for value in (values(place) if values else ()))


def _these(*values: str) -> Values:
    return lambda place: values


def _listening_ports(place: Place) -> list[str]:
    ports: set[int] = set()
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        with suppress(OSError), open(table) as rows:
            ports.update(int(row[1][-4:], 16) for row in map(str.split, rows) if row[3] == _LISTENING)
    if not ports:
        names = (
            line for line in _lines("lsof", "-nP", "-iTCP", "-sTCP:LISTEN", "-Fn") if line.startswith("n")
        )
        ports.update(int(port) for name in names if (port := name.rpartition(":")[2]).isdecimal())
    return [str(port) for port in sorted(ports)]


def _running_programs(place: Place) -> list[str]:
    return sorted({line.strip().rpartition("/")[2] for line in _lines("ps", "-x", "-o", "comm=")} - {"ps"})


def _users(place: Place) -> list[str]:
    if sys.platform == "win32":
        return []
    import pwd

    return sorted(user.pw_name for user in pwd.getpwall())


def _branches(place: Place) -> list[str]:
    return git.lines(
        place, "for-each-ref", "--sort=-committerdate", "--format=%(refname:short)", "refs/heads"
    )


def _lines(*command: str) -> list[str]:
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS)
        return done.stdout.decode(errors="replace").splitlines()
    return []


_VALUES: dict[str, tuple[str, Values | None]] = {
    "size": ("a size", _these("100KB", "1MB", "10MB", "100MB", "1GB")),
    "duration": ("a time", _these("1 hour", "1 day", "7 days", "30 days", "1 year")),
    "date": ("a date", _these("yesterday", "today")),
    "mode": ("permissions", _these("644", "755", "600", "700")),
    "extensions": ("an extension", _these(".log", ".txt", ".md", ".json", ".py")),
    "port": ("listening", _listening_ports),
    "process.program": ("running", _running_programs),
    "users.login": ("a user", _users),
    "variable": ("a variable", lambda place: sorted(place.env)),
    "branch": ("a branch", _branches),
}
