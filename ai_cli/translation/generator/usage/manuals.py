"""Reads the flags that a program's manual or `--help` names. No formatter is run."""

import gzip
import os
import re
import subprocess
import zlib
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum
from functools import cache
from typing import NamedTuple

_SECTIONS = ("1", "8")
_HELP_SECONDS = 2
_MAX_LINKS = 3

_DASH = re.compile(r"\\(?:\((?:hy|mi|en)|\[(?:hy|mi|en)\])")
_INVISIBLE = re.compile(r"\\(?:f(?:\[\w*\]|\(..|.)|\*(?:\(..|\[\w*\]|.)|s[-+]?\d|[&^,/|%:c])")
_MDOC_FLAG = re.compile(r"\bFl ((?:Fl )?)(\S+)")
_SYNOPSIS_BUNDLE = re.compile(r"(?m)(?:^\.Op |\[ ?)-([A-Za-z\d@%,?]{2,}) ?(?:\]|$)")
_MENTION = re.compile(r"-(?<![\w-]-)-?(?:\[no-?\]-?)?[A-Za-z\d][\w-]*")
_HEADING = re.compile(
    r"\n(?:\.(?:TP|HP|TQ)\b.*\n(?:\.PD.*\n)?(?:\.[BIR]{1,2} )?|\.I[Pt] |(?=-.*\n\.RS\b))[ \"]*(-.*)"
)
_HELP_HEADING = re.compile(r"(?m)^[ \t]+(-\S+(?: \S+)*)")


class Takes(Enum):
    NOTHING = "nothing"
    VALUE = "a value"
    UNCLEAR = "an optional value, or the text doesn't say"


class Manual(NamedTuple):
    text: str
    flags: dict[str, Takes]
    is_mdoc: bool = False  # as the manuals of BSD's tools are

    def has_heading(self, word: str) -> bool:
        """Whether a paragraph starts with this word, as that of a subcommand does."""
        start = r"\n\.(?:PP|TP|IP|It)\b.*\n?(?:\.[BIR]{1,2} )?\"?"
        return re.search(rf"{start}{re.escape(word)}(?: [\[<A-Z].*)?\"?\n", self.text) is not None


def page(program_path: str, suffix: str = "") -> Manual | None:
    """The page of a program, or with `-log` that of `git log`, from the tree that the program is in.

    A page from elsewhere on MANPATH may be that of another variant or version.
    """
    real = os.path.realpath(program_path)
    for path in (program_path, real):
        found = (_page_in(folder, os.path.basename(path) + suffix) for folder in _folders(path, real))
        if manual := next(filter(None, found), None):
            return manual
    return None


def named_page(program_path: str, name: str) -> Manual | None:
    found = (_page_in(folder, name) for folder in _folders(program_path, os.path.realpath(program_path)))
    return next(filter(None, found), None)


def _folders(*program_paths: str) -> list[str]:
    prefixes = [os.path.dirname(os.path.dirname(path)).rstrip("/") or "/usr" for path in program_paths]
    return [f"{prefix}/{name}" for prefix in dict.fromkeys(prefixes) for name in ("share/man", "man")]


def _page_in(folder: str, name: str) -> Manual | None:
    paths = (_stored(f"{folder}/man{section}/{name}.{section}") for section in _SECTIONS)
    path = next(filter(None, paths), None)
    return _read(path) if path else None


def _stored(path: str) -> str | None:
    return next(filter(os.path.isfile, (path, f"{path}.gz")), None)


@cache
def _read(path: str) -> Manual | None:
    source = _source(path, _MAX_LINKS)
    if source is None:
        return None
    text = _INVISIBLE.sub("", _DASH.sub("-", source.replace("\\-", "-"))).replace("\\ ", " ")
    if is_mdoc := "\n.Sh " in text:
        text = _MDOC_FLAG.sub(lambda flag: f"-{'-' * bool(flag[1])}{flag[2]}", text)
        text = re.sub(r" Op (?=Ar|Ns|=)| Oo ", " [", text)
    headings = (line.partition('" ')[0] if line.count('"') == 1 else line for line in _HEADING.findall(text))
    return Manual(text, _flags(text, headings), is_mdoc)


def _source(path: str, links_left: int) -> str | None:
    """With the pages that it includes. `None` if any can't be read, since a part would pass for the whole."""
    try:
        with (gzip.open if path.endswith(".gz") else open)(path, "rb") as file:
            text = file.read().decode(errors="replace")
    except (OSError, EOFError, zlib.error):
        return None
    for name in re.findall(r"\n\.so +(\S+)", "\n" + text):
        folder = os.path.dirname(path)
        other = _stored(os.path.join(os.path.dirname(folder), name)) or _stored(os.path.join(folder, name))
        if not (included := other and links_left and _source(other, links_left - 1)):
            return None
        text += "\n" + included
    return text


@cache
def help_text(program_path: str) -> Manual | None:
    """Runs the program, so it is only for a system's tool whose `--help` is known to do nothing but print."""
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(
            [program_path, "--help"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env={},
            timeout=_HELP_SECONDS,
        )
        text = (done.stdout + done.stderr).decode(errors="replace")
        if headings := _HELP_HEADING.findall(text):
            return Manual(text, _flags(text, headings))
    return None


def _flags(text: str, headings: Iterable[str]) -> dict[str, Takes]:
    """Every flag that is mentioned anywhere counts as real. Only a heading tells what one takes."""
    told: dict[str, Takes] = {}
    for heading in headings:
        rest = re.sub(r'[\s",|/:]|\bor\b', "", _MENTION.sub("", heading))
        takes = Takes.NOTHING if not rest else Takes.UNCLEAR if rest.lstrip("=")[:1] == "[" else Takes.VALUE
        for name in _names(heading):
            told[name] = takes if told.get(name, takes) is takes else Takes.UNCLEAR
    bundled = (f"-{letter}" for letters in _SYNOPSIS_BUNDLE.findall(text) for letter in letters)
    return dict.fromkeys([*_names(text), *bundled], Takes.UNCLEAR) | told


def _names(text: str) -> set[str]:
    names = set(_MENTION.findall(text))
    both_ways = (re.sub(r"\[no-?\]-?", no, name) for name in names if "[" in name for no in ("", "no-"))
    return {name for name in names if "[" not in name}.union(both_ways)
