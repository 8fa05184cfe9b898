"""The frozen records that cross packages.

They are named tuples because importing `dataclasses` would cost a one-shot call a tenth of its time.
No field's whole annotation is quoted, since `NamedTuple` would start Python's compiler to check it.
Paths are `str` with `surrogateescape`, so a name keeps its bytes.
"""

import os
from collections.abc import Callable, Mapping
from enum import IntEnum, StrEnum
from typing import Literal, NamedTuple

from ai_cli.core.paths import folders_above
from ai_cli.core.portable import with_slashes

Category = Literal["files", "text", "system", "process", "network", "git", "packages", "dev"]
Shell = Literal["bash", "zsh", "pwsh"]


class Place(NamedTuple):
    """Where a line is read, judged and run. A session's `cd` and `export` move it."""

    cwd: str
    env: Mapping[str, str]
    shell: Shell = "bash"  # the one dialect that is written, judged and run
    variables: Mapping[str, str] = {}  # these two are those of a shell that is already running
    options: frozenset[str] = frozenset()

    @classmethod
    def here(cls) -> "Place":
        return cls(with_slashes(os.getcwd()), dict(os.environ))


class Intent(NamedTuple):
    """What kind of line this is. For a built-in, `text` is its name and `arguments` the rest."""

    kind: Literal["empty", "builtin", "shell", "request"]
    text: str
    category: Category | None = None
    arguments: tuple[str, ...] = ()


class Proposal(NamedTuple):
    """A command for a request. `source` is `pattern`, `literal` or a back end's name."""

    command: str
    source: str
    category: Category | None = None
    explanation: str = ""
    steps: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    least_risk: int = 0  # a model's own `Risk`, which can only raise the verdict
    failed_checks: tuple[str, ...] = ()  # of a model's command; only a person can approve it then
    is_broken: bool = False  # one of those shows that it can't work as written
    only_shows: bool = False  # it comes from shipped patterns that change nothing

    def warned(self, *warnings: str) -> "Proposal":
        """With these before its own warnings."""
        return self._replace(warnings=(*warnings, *self.warnings))


class Blank(NamedTuple):
    """A value that is still needed. It stands in the command as `<name>`."""

    name: str
    kind: str  # such as file, folder, path, new file, new path, name, text, number, port, size or date
    ending: str = ""  # that a file is expected to have
    slot_type: str = ""
    sample: str = ""  # a value that fits


class Origin(NamedTuple):
    """The request, in the patterns' own words, that an option stands for."""

    request: tuple[str | Blank, ...]
    pattern: str  # the id of the one that must read it; none if any may
    template: str  # the same with slots for its values, and below the user's words without theirs
    phrase: str
    example: str = ""  # a request that shows a model this option, if that is near enough


class Option(NamedTuple):
    """A command that a request may mean. It can't be run while values are missing."""

    proposal: Proposal
    missing: tuple[Blank, ...] = ()
    unread: tuple[str, ...] = ()  # the request's words that it doesn't account for
    origin: Origin | None = None  # none for one meaning of a request that was read
    label: str = ""  # what sets it apart from the question's other options

    @property
    def command(self) -> str:
        return self.proposal.command

    @property
    def explanation(self) -> str:
        return f"{self.label}. {self.proposal.explanation}" if self.label else self.proposal.explanation


MAX_CANDIDATES = 3  # the options that `--json` gives

# The codes of a `NoAnswer` that only say that the patterns can't read or can't do the request.
_OFFLINE_LIMITS = frozenset((
    "not-understood", "missing-value", "name-needed", "quotes-needed", "referent", "negation", "topic",
    "unset-variable", "stray-quote", "notation", "self-correction", "ellipsis", "definition", "no-date",
    "described-text", "no-form", "no-way", "no-column", "one-file", "setting", "pipe-to-program",
    "platform", "shell", "binary", "not-text", "exact-age", "no-repeats",
))  # fmt: skip


class NoAnswer(NamedTuple):
    """Why there is no command, and requests near this one that would get one."""

    reason: str
    suggestions: tuple[str, ...] = ()
    words: str = ""  # a model's answer to a question
    code: str = ""  # the kind of question that `reason` asks
    options: tuple[Option, ...] = ()  # what the request may mean, the likeliest first

    @property
    def needs_user(self) -> bool:
        """Whether it asks about a hazard or an ambiguity, at which a model could only guess."""
        return bool(self.code and self.code not in _OFFLINE_LIMITS)


class Backend(NamedTuple):
    """How to reach a model. What is `None` is the provider's to choose."""

    name: str  # gemini, ollama or openai
    model: str | None = None
    url: str | None = None
    key: str | None = None
    timeout: float = 60  # seconds, for a whole answer
    window: int | None = None  # tokens
    meter: Callable[[str, int, tuple[int, int]], None] | None = None  # is told the model, replies and tokens
    local_only: bool = False  # it is refused if its server would pass the prompt on


class Act(StrEnum):
    """What a command does to a path. Each may also create it, except `DELETE` and `MOVE`."""

    CREATE = "create"  # leaves alone what is already there
    WRITE = "write"
    APPEND = "append"
    ATTRIBUTES = "attributes"  # mode, owner or times
    DELETE = "delete"
    MOVE = "move"  # the path goes away; where it arrives is a target of its own


class Target(NamedTuple):
    """A path that a command is foreseen to change.

    `path` is absolute, with every symlink resolved that the program itself would follow.
    With `tree`, the act reaches all that lies below. `source` is what a copy or a move brings here.
    """

    path: str
    act: Act
    tree: bool = False
    source: str | None = None


class Step(NamedTuple):
    """A target that is expected to change, and what is then at its path."""

    target: Target
    is_folder: bool = False
    size: int = 0
    mode: str = ""  # that chmod is given, where its outcome can be told


class Risk(IntEnum):
    LOW = 0
    MEDIUM = 1
    HIGH = 2
    CRITICAL = 3

    def __str__(self) -> str:
        return self.name.lower()


class Concern(NamedTuple):
    """A reason for a level that doesn't come from the paths. Unknown code is high without full undo."""

    risk: Risk
    reason: str
    unknown_code: bool = False


class Call(NamedTuple):
    """One use of a program, as a policy sees it. What the shell does itself has an empty `program`."""

    program: str
    words: tuple[str, ...] = ()  # subcommands by their main names, then operands
    flags: frozenset[str] = frozenset()  # in all their spellings
    described: bool = True
    quiet: bool = True  # it only reads
    reads: tuple[str, ...] = ()


class Effects(NamedTuple):
    """What a command would do, as far as its text and the files as they are now can tell."""

    targets: tuple[Target, ...] = ()
    unforeseen: tuple[str, ...] = ()  # why files outside `targets` may change too
    beyond_files: tuple[str, ...] = ()  # what no restored file takes back: a push, a signal
    programs: tuple[str, ...] = ()  # each program that is started, wrappers too, as written
    elevated: bool = False  # some part runs as another user
    unknown_programs: tuple[str, ...] = ()
    steps: tuple[Step, ...] | None = None  # the targets less those kept just in case; `None` for all
    reaches: tuple[Target, ...] = ()  # places in which paths that can't be listed change
    overwritten: tuple[str, ...] = ()  # files whose content is replaced, not edited
    concerns: tuple[Concern, ...] = ()
    calls: tuple[Call, ...] = ()
    elsewhere: tuple["Effects", ...] = ()  # what runs on another machine or in a container
    # The targets that are meant to be unrecoverable. One with `Act.ATTRIBUTES` is a folder below which
    # files that can't be listed are.
    shredded: tuple[Target, ...] = ()
    work_folders: tuple[str, ...] = ()  # in which the programs with unforeseen changes run; "" if unknown
    # The programs and scripts that it or its scripts and tasks may run: a name, or an absolute path.
    started: tuple[str, ...] = ()
    scripts: tuple[str, ...] = ()  # the scripts and task files that were looked into for their commands

    @property
    def changes_files(self) -> bool:
        return bool(self.targets or self.unforeseen)


class Coverage(StrEnum):
    """How much of a command `undo` will take back."""

    FULL = "full"
    PARTIAL = "partial"
    NONE = "none"


class Change(NamedTuple):
    """One file that is, or would be, changed. A folder is listed only when nothing in it is."""

    path: str
    kind: Literal["created", "modified", "deleted"]
    size: int = 0
    is_folder: bool = False
    diff: str = ""
    move: tuple[str, ...] = ()  # if it was moved here: its old and new path, or those of its moved folder
    stands_for: int = 1  # at a first look at very many: how many files of its folder change as it does
    repository: tuple[object, ...] = ()  # on one file of a git repository, the fields of a `RepositoryChange`
    empty_parents: tuple[str, ...] = ()  # of a deleted folder: those that go with it, and held no file

    @property
    def moved_from(self) -> str:
        return self.move[0] + self.path[len(self.move[1]) :] if self.move else ""


def without_holders(changes: list[Change]) -> list[Change]:
    """Leaves out each folder that holds another of the changes."""
    if not (folders := [change for change in changes if change.is_folder]):
        return changes
    holders = folders_above(c.path for c in changes if not (c.is_folder and c.kind == "deleted")) | {"/"}
    empty = {each.path for each in folders if each.kind == "deleted"} - holders
    holders |= folders_above(each.path for each in folders)
    return [
        c._replace(empty_parents=tuple(sorted(folders_above([c.path]) & empty))) if c.path in empty else c
        for c in changes
        if not (c.is_folder and c.path in holders)
    ]


class Rehearsal(NamedTuple):
    """What a command did in the sandbox."""

    status: int
    changes: tuple[Change, ...]
    doubts: tuple[str, ...]  # why the real run may do more
    read_only: tuple[str, ...]  # folders that it tried to write, and that had no overlay
    output: bytes  # these two are only the start of what it printed
    errors: bytes


class Verdict(NamedTuple):
    """A command's risk, and the reasons for it, gravest first."""

    risk: Risk
    reasons: tuple[str, ...] = ()
    impact: tuple[Change, ...] | None = None  # the files that it hits, where all were counted
    counts: tuple[str, ...] = ()  # those of the reasons that only count its files
