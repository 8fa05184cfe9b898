"""A compiled pattern. `docs/patterns.md` describes each key."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from ai_cli.core.records import Category

Action = Literal["copy", "move", "delete", "create", "edit", "write", "archive", "extract", "query", "opaque"]
FILES_CHANGED = "files-changed"  # the state that every step which changes files sets
EDITED = "edited"  # the state that an edit sets for its file


class Does(NamedTuple):
    """What a pattern does to files, and the slots that name them."""

    action: Action
    sources: tuple[str, ...] = ()  # what it takes
    into: str = ""  # the folder that receives them
    to: str = ""  # the path that it writes


class Way(NamedTuple):
    """One of a pattern's commands, and when it is used."""

    commands: Mapping[str, str]  # by dialect
    needs: tuple[str, ...]
    has: tuple[str, ...]
    when: tuple[str, ...]
    contains: Mapping[str, str]
    explain: str
    warn: str
    gives: str
    examples: Mapping[str, str]
    given: Mapping[str, str]


class Pattern(NamedTuple):
    id: str
    file: str
    rank: tuple[bool, int]  # the lowest wins a tie: the user's first, then by priority
    slots: tuple[str, ...]
    defaults: Mapping[str, str]
    declines: tuple[str, ...]
    ways: tuple[Way, ...]
    does: Does
    traits: frozenset[str]
    sets: tuple[str, ...]  # states that hold after it
    clears: tuple[str, ...]
    not_after: Mapping[str, str]  # states in which it would go wrong, each with the question to ask
    category: Category | None = None
    otherwise: str = ""
    it: str = ""
    enters: str = ""
    makes: str = ""
    inside: str = ""
    beside: str = ""
    lines: bool = False
    finds: bool = False
    describes: bool = False
    comes_last: bool = False
    summarises: bool = False
    names: bool = False
    pools: bool = False
    counts: bool = False

    @property
    def example(self) -> str:
        """A request that it answers in any folder, if it has one."""
        return next(
            (
                text
                for way in self.ways
                if not (way.has or way.contains or way.given)
                for text in way.examples
            ),
            "",
        )

    @property
    def is_users(self) -> bool:
        return self.id.startswith("user/")
