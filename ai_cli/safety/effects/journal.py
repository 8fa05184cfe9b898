"""What happens to files during a command, in order. It is kept only for a simulation."""

from typing import Literal, NamedTuple

from ai_cli.core.records import Step

Kind = Literal[
    "change",  # `step` is applied
    "fail",  # `step` can't be applied
    "blocked",  # a folder is to be made where the file `path` is
    "read",
    "mention",  # the path is listed, entered or measured
    "skip",  # `path` is not brought to `other`, which is there already
    "pack",  # `path` is put into `other`: an archive, or "" for another machine or a pipe
    "unpack",  # the files that this site writes come from an archive
    "limit",  # the walk limit was reached
    "unknown",  # something may happen that can't be followed
]


class Event(NamedTuple):
    kind: Kind
    path: str
    site: int  # the command as written; all turns of a loop share it
    other: str = ""
    step: Step | None = None
    link: str = ""  # what a new symlink says
    replaces: bool = False  # the old content goes, unlike in an edit
    empties: bool = False
    selected: bool = False  # the path comes from a pattern or a search
    sweep: str = ""  # the folder of which that takes everything
    certain: bool = True
    position: int = 0  # in the disk's log


class Source(NamedTuple):
    """Where a command that copies, moves, packs or deletes gets its files."""

    site: int
    path: str
    is_set: bool  # only some of what is in the folder `path`
    deletes: bool = False
    takes_all: bool = False  # the set is meant to be all files of the folder


class Journal:
    def __init__(self, is_on: bool = False, first_site: int = 0) -> None:
        self.is_on = is_on
        self.events: list[Event] = []
        self.sources: dict[Source, None] = {}
        self.tested: set[str] = set()  # paths whose existence the command asks about
        self.site = self.last_site = first_site
        self._sites: dict[int, int] = {}

    def enter(self, node: object) -> int:
        """Puts what follows down to this node of the syntax tree. Returns the site that was current."""
        outer = self.site
        if self.is_on:
            if id(node) not in self._sites:
                self.last_site = self._sites[id(node)] = self.last_site + 1
            self.site = self._sites[id(node)]
        return outer

    def withdraw_unknown(self) -> None:
        """For a call whose description gave up on it, and that is followed after all."""
        start = len(self.events)
        while start and self.events[start - 1].site == self.site:
            start -= 1
        self.events[start:] = [each for each in self.events[start:] if each.kind != "unknown"]

    def note_source(self, path: str, is_set: bool, deletes: bool = False, takes_all: bool = False) -> None:
        if self.is_on:
            self.sources[Source(self.site, path, is_set, deletes, takes_all)] = None

    def note(self, kind: Kind, path: str = "", other: str = "", certain: bool = True) -> None:
        if self.is_on:
            self.events.append(Event(kind, path, self.site, other, certain=certain))
