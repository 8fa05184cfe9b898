"""A set of files, as a request describes it. Each dialect renders it in its own way."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple, get_args

from ai_cli.core.formatting import size_text
from ai_cli.translation.mapper.meaning.values import Path

# What a command template can ask of a selection, as in `{files|whole}`.
VIEWS = ("gathered", "whole", "below", "regular", "unlinked", "inside-first", "visible", "loose", "nested")

Order = Literal[
    "",
    "largest",
    "smallest",
    "newest",
    "oldest",
    "last-read",
    "first-read",
    "last-created",
    "first-created",
    "name",
]
FileType = Literal["", "file", "folder", "link", "socket", "pipe", "block-device", "character-device"]
ORDERS: dict[str, Order] = {name: name for name in get_args(Order)}
FILE_TYPES: dict[str, FileType] = {name: name for name in get_args(FileType)}
# What each order goes by, a size or a time stamp, and whether the highest comes first.
RANKINGS = {
    "largest": ("size", True), "smallest": ("size", False),
    "newest": ("modified", True), "oldest": ("modified", False),
    "last-read": ("accessed", True), "first-read": ("accessed", False),
    "last-created": ("created", True), "first-created": ("created", False),
}  # fmt: skip
STAT_FIELDS = {"size": "st_size", "modified": "st_mtime_ns"}  # for the keys of rankings that `stat` has
TIME_UNITS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}
DEPTH_LABELS = ("not in subfolders", "in subfolders too")
NOT_LETTER = "[![:alpha:]]"  # what stands beside a whole word in a name


class Test(NamedTuple):
    """One condition on a file.

    | kind | arguments |
    |---|---|
    | name, iname, path | globs, one of which must match |
    | printed, ipath | a glob for the path as find prints it; the same in any letter case |
    | name-regex, path-regex; iname-regex, ipath-regex | an extended regular expression that is found in it |
    | size | an operator; `amount` is in bytes |
    | age | a time stamp and an operator; `amount` is in seconds |
    | since | a time stamp, and a moment: a date or `today` or `yesterday`, with a time of day |
    | newer | another file, and the time stamp to compare with its change, if not `modified` |
    | same | another file |
    | owner, group, uid, gid, mode, target, inode, links, fstype | a value |
    | content, word, regex; icontent, iword, iregex | text that the file holds; the same in any letter case |
    | type | file, folder, link, socket, pipe, block-device or character-device |
    | is | empty, executable, readable, writable, broken, mine, ownerless, groupless or binary |
    | is, for a link | to-folder or to-file |
    | archive | unpacked; it becomes `at` before a command is written |
    | holds | the name of an entry of the folder |
    | at | a path |
    | within | a folder's path |
    | under | a folder's name, as a glob |
    | not, any, all | none; they join `parts` |

    A time stamp is `modified`, `accessed`, `changed` or `created`.
    """

    kind: str
    arguments: tuple[str, ...] = ()
    parts: tuple["Test", ...] = ()
    amount: int = 0

    @property
    def globs(self) -> tuple[str, ...]:
        """Those for a name, if it is a test of the name."""
        return self.arguments if self.kind in ("name", "iname") else ()


EMPTY = Test("is", ("empty",))
BINARY = Test("is", ("binary",))
HIDDEN = Test("name", (".*",))
UNPACKED = Test("archive", ("unpacked",))


def negated(test: Test) -> Test:
    return test.parts[0] if test.kind == "not" else Test("not", parts=(test,))


def all_of(tests: Iterable[Test]) -> Test:
    parts = tuple(tests)
    return parts[0] if len(parts) == 1 else Test("all", parts=parts)


def any_of(tests: Iterable[Test]) -> Test:
    parts = tuple(tests)
    if len({test.kind for test in parts}) == 1 and parts[0].kind in ("name", "iname", "path"):
        return Test(parts[0].kind, tuple(glob for test in parts for glob in test.arguments))
    return parts[0] if len(parts) == 1 else Test("any", parts=parts)


def leaves(tests: Iterable[Test]) -> Iterator[Test]:
    """The single conditions, without what joins or negates them."""
    for test in tests:
        yield from leaves(test.parts) if test.parts else (test,)


def reads_content(test: Test) -> bool:
    searches = ("content", "word", "regex")
    return any(leaf.kind.removeprefix("i") in searches or leaf == BINARY for leaf in leaves((test,)))


def fits(name: str, globs: Iterable[str], any_case: bool = True) -> bool:
    """Whether one of find's patterns matches the name."""
    from fnmatch import fnmatchcase

    fold = str.lower if any_case else str
    for glob in globs:
        first, *escaped = fold(glob).replace("[:alpha:]", "a-zA-Z").split("\\")
        if fnmatchcase(fold(name), first + "".join(f"[{part[:1]}]{part[1:]}" for part in escaped)):
            return True
    return False


class Selection(NamedTuple):
    roots: tuple[Path, ...] = ()  # none: the working folder
    type: FileType = ""  # none: of any type
    tests: tuple[Test, ...] = ()
    exclusions: tuple[Test, ...] = ()
    included: tuple[Path, ...] = ()  # the files and folders that are named after "including"
    destination: tuple[Test, ...] = ()  # where the command puts its result, which it must not take again
    projects: tuple[Test, ...] = ()  # those below its folders, out of which nothing is moved
    min_depth: int = 0
    max_depth: int | None = None
    order: Order = ""
    is_top: bool = False  # the order was said as "the largest", which also limits their number
    rough_order: Order = ""  # that of a word such as "large", which sets no bound
    limit: int | None = None
    skip: int = 0  # "all but the 3 newest"
    both: bool = False  # files and folders were both asked for
    spares_folders: bool = False  # "everything but the subfolders"
    deep: bool = False  # subfolders were asked for
    is_glob: bool = False  # its depth is 1 only because it was written as a shell glob
    with_root: bool = False  # the starting folder was asked for too
    follows: bool = False  # goes through symbolic links
    stays: bool = False  # keeps to one file system
    is_vague: bool = False  # enough to list by, but not to change by
    changes: bool = False  # the command changes these files
    whole_folders: bool = False  # a folder is taken with all that it holds
    without_sizes: bool = False  # ranked by size, and only the names are asked for
    inside_first: bool = False  # what a folder holds comes before the folder
    inherited: bool = False  # "them"
    rest: Literal["", "known", "unknown"] = ""  # "the rest", and whether it is known of what
    with_hidden: bool = False  # hidden files were asked for too
    skips_git: bool = False  # there may be a repository among them
    skips_binary: bool = False  # the command's own grep is to pass over binary files
    unpacks: bool = False  # the command's own grep is to read gzipped files too
    other_tests: tuple[Test, ...] = ()  # in place of `tests`, if a condition is only for the last kind named
    kind_or_verb: str = ""  # a kind that may as well start a second order, as "archive" may
    notes: tuple[str, ...] = ()

    @property
    def folders(self) -> tuple[Path, ...]:
        """Where the search starts."""
        return self.roots or (Path("."),)

    @property
    def globs(self) -> list[str]:
        return [glob for test in self.tests for glob in test.globs]

    @property
    def is_aged(self) -> bool:
        return any(test.kind in ("age", "since") for test in leaves(self.tests))

    @property
    def may_take_folders(self) -> bool:
        return self.type in ("", "folder")

    def __str__(self) -> str:
        things = {"": "files and folders", "link": "symbolic links"}.get(self.type, self.type + "s")
        if self.limit:
            things = f"{self.limit} {self.order} {things}" if self.limit > 1 else f"{self.order} {self.type}"
        place = " and ".join("this folder" if root == "." else root for root in self.folders)
        depth = {None: " and below", 1: " itself"}.get(self.max_depth, f", {self.max_depth} levels deep")
        if self.min_depth > 1:
            place, depth = f"the subfolders of {place}", ""
        text = place if self.max_depth == 0 and not self.tests else f"the {things} in {place}{depth}"
        if self.tests:
            text += " that are " + " and ".join(map(_describe, self.tests))
        if self.exclusions:
            text += ", except those that are " + " or ".join(map(_describe, self.exclusions))
        if self.skip:
            text += f", {'after' if self.limit else 'all but'} the {self.skip} {self.order}"
        return text + (f", by {self.order}" if self.order == "name" else "")


_SIZES = {">": "larger than", "<": "smaller than", ">=": "at least", "<=": "at most", "=": "exactly"}
_AGES = {">": "more than", "<": "less than", "=": "just"}
_LEADS = {
    "name": "named", "name-regex": "named like", "within": "in", "under": "in", "holds": "holding",
    "path": "at", "path-regex": "at", "printed": "at", "at": "at", "type": "of type", "is": "",
    "newer": "newer than", "target": "links to", "owner": "owned by", "group": "of the group",
    "content": "found to contain", "word": "found to contain the word", "regex": "found to match",
    "mode": "of mode", "inode": "of inode", "links": "with a link count of", "same": "the same file as",
    "fstype": "on a file system of type",
}  # fmt: skip


def _describe(test: Test) -> str:
    match test.kind, test.arguments:
        case "not", _ if test.parts[0].kind == "since":
            return "{} before {}".format(*test.parts[0].arguments)
        case "name" | "under", (".*",):
            return "hidden" if test.kind == "name" else "in a hidden folder"
        case "not", _:
            return "not " + _describe(test.parts[0])
        case "any" | "all", _:
            return (" or " if test.kind == "any" else " and ").join(map(_describe, test.parts))
        case "size", (operator,):
            return f"{_SIZES[operator]} {size_text(test.amount).replace('.0 ', ' ')}"
        case "age", (stamp, operator):
            count, unit = in_units(test.amount, TIME_UNITS)
            span = f"{count} {unit}{'s' * (count != 1)}"
            return f"{'last ' * (stamp != 'created')}{stamp} {_AGES[operator]} {span} ago"
        case "is", ("to-folder" | "to-file" as state,):
            return f"links to a {state[3:]}"
        case "uid" | "gid", (bound,):
            return f"of a {test.kind} {'above' if bound[0] == '+' else 'below'} {bound[1:]}"
        case "newer", (path, stamp):
            return f"{stamp} after {path} was modified"
        case "since", (stamp, moment):
            return f"{stamp} since {moment}"
    if any(NOT_LETTER in glob for glob in test.globs):
        return "named with the word " + " or ".join(glob for glob in test.globs if NOT_LETTER not in glob)
    lead = _LEADS.get(test.kind) or _LEADS.get(test.kind.removeprefix("i"), "")
    return f"{lead} {' or '.join(test.arguments)}".lstrip()


def in_units(amount: int, units: Mapping[str, int]) -> tuple[int, str]:
    """The amount in the first of the units that divides it."""
    return next((amount // size, name) for name, size in units.items() if amount % size == 0)
