"""Completion values for each slot type. Those that depend on the machine are looked up on Tab."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from ai_cli.core.records import Blank, Place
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


def values_of(blank: Blank) -> Values | None:
    """By its name, else by its slot's type, else by its kind."""
    slot_type = blank.slot_type.rpartition(":")[2]
    names = (blank.name.rstrip("0123456789"), slot_type, slot_type.rpartition(".")[2], blank.kind)
    known = (_VALUES.get(_SAME.get(name, name), ("", None))[1] for name in names)
    return next(filter(None, known), None)


def _these(*values: str) -> Values:
    return lambda place: values


def _listening_ports(place: Place) -> list[str]:
    ports: set[int] = set()
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        with suppress(OSError), open(table) as rows:
            ports.update(int(row[1][-4:], 16) for row in map(str.split, rows) if row[3] == _LISTENING)
    if not ports:
        names = (line for line in _lines(place, "lsof -nP -iTCP -sTCP:LISTEN -Fn") if line.startswith("n"))
        ports.update(int(port) for name in names if (port := name.rpartition(":")[2]).isdecimal())
    return [str(port) for port in sorted(ports)]


def _running_programs(place: Place) -> list[str]:
    return sorted({line.strip().rpartition("/")[2] for line in _lines(place, "ps -x -o comm=")} - {"ps"})


def _users(place: Place) -> list[str]:
    if sys.platform == "win32":
        return []
    import pwd

    return sorted(user.pw_name for user in pwd.getpwall())


def _groups(place: Place) -> list[str]:
    if sys.platform == "win32":
        return []
    import grp

    return sorted(group.gr_name for group in grp.getgrall())


def _hosts(place: Place) -> list[str]:
    """Those that ssh is set up for or has met, and the machine's own list."""
    ssh = os.path.join(place.env.get("HOME", ""), ".ssh")
    names: list[str] = []
    for path, listed in (
        (f"{ssh}/config", r"(?im)^\s*Host[ \t=]+([^#\n]+)"),
        (f"{ssh}/known_hosts", r"(?m)^(\w\S*)"),
        ("/etc/hosts", r"(?m)^[\d.]+[ \t]+([^#\n]+)"),
    ):
        with suppress(OSError), open(path, errors="replace") as file:
            names += " ".join(re.findall(listed, file.read())).replace(",", " ").split()
    return [name for name in dict.fromkeys(names) if re.fullmatch(r"[\w.-]+", name)]


def _services(place: Place) -> list[str]:
    rows = _lines(place, "systemctl list-unit-files --type=service --no-legend --no-pager")
    return [row.split()[0].removesuffix(".service") for row in rows if row.strip() and "@." not in row]


def _refs(*folders: str) -> Values:
    words = "for-each-ref", "--sort=-creatordate", "--format=%(refname:short)"
    return lambda place: git.lines(place, *words, *(f"refs/{folder}" for folder in folders))


def _output(command: str) -> Values:
    return lambda place: [line for line in _lines(place, command) if "<none>" not in line]


def _lines(place: Place, command: str) -> list[str]:
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(
            command.split(), env=place.env, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
        )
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
    "group": ("a group", _groups),
    "host": ("a host", _hosts),
    "service": ("a service", _services),
    "container": ("a container", _output("docker ps -a --format {{.Names}}")),
    "network": ("a network", _output("docker network ls --format {{.Name}}")),
    "volume": ("a volume", _output("docker volume ls --quiet")),
    "docker.reference": ("an image", _output("docker images --format {{.Repository}}:{{.Tag}}")),
    "branch": ("a branch", _refs("heads")),
    "tag": ("a tag", _refs("tags")),
    "ref": ("a branch or a tag", _refs("heads", "tags", "remotes")),
    "remote": ("a remote", lambda place: git.lines(place, "remote")),
}
# Other names of blanks and of their types.
_SAME = {
    "age": "duration", "extension": "extensions", "user": "users.login", "owner": "users.login",
    "hostname": "host", "services.unit": "service", "process.own-name": "process.program",
    "docker.label": "container", "docker.tagged": "docker.reference", "existing-branch": "branch",
    "usual-branch": "branch", "git.version": "tag", "revision": "ref",
}  # fmt: skip
