"""A set of files, as a request describes it. Each dialect renders it in its own way."""

from typing import Any, NamedTuple

from ai_cli.core.wording import size_text
from ai_cli.translation.mapper.meaning.values import Path

# What a command template can ask of a selection, as in `{files|whole}`.
VIEWS = ("gathered", "whole", "below", "regular", "unlinked", "inside-first")


class Test(NamedTuple):
    """One condition on a file.

    | kind | arguments |
    |---|---|
    | name, iname, path | globs, one of which must match |
    | printed, ipath | a glob for the path as find prints it; the same in any letter case |
    | name-regex, path-regex; iname-regex, ipath-regex | an extended regular expression that is found in it |
    | size | an operator, and bytes |
    | age | a time stamp, an operator, and seconds |
    | since | a time stamp, and a moment: a date or `today` or `yesterday`, with a time of day |
    | newer, same | another file |
    | owner, group, mode, target, inode, links | a value |
    | content, word, regex; icontent, iword, iregex | text that the file holds; the same in any letter case |
    | type | file, folder, link, socket, pipe, block-device or character-device |
    | is | empty, executable, readable, writable, broken, mine, ownerless, groupless or text |
    | holds | the name of an entry of the folder |
    | at | a path |
    | within | a folder's path |
    | under | a folder's name, as a glob |
    | not, any, all | tests |

    A time stamp is `modified`, `accessed` or `changed`.
    """

    kind: str
    arguments: tuple[Any, ...]


def reads_content(test: Test) -> bool:
    if test.kind in ("not", "any", "all"):
        return any(map(reads_content, test.arguments))
    return test.kind in ("content", "icontent", "word", "iword", "regex", "iregex") or test == (
        "is",
        ("text",),
    )


class Selection(NamedTuple):
    roots: tuple[Path, ...] = ()  # none: the working folder
    type: str = ""  # none: of any type
    tests: tuple[Test, ...] = ()
    exclusions: tuple[Test, ...] = ()
    destination: tuple[Test, ...] = ()  # where the command puts its result, which it must not take again
    min_depth: int = 0
    max_depth: int | None = None
    order: str = ""  # largest, smallest, newest, oldest, last-read, first-read or name
    limit: int | None = None
    skip: int = 0  # "all but the 3 newest"
    both: bool = False  # files and folders were both asked for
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
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        things = {"": "files and folders", "link": "symbolic links"}.get(self.type, self.type + "s")
        if self.limit:
            things = f"{self.limit} {self.order} {things}" if self.limit > 1 else f"{self.order} {self.type}"
        place = " and ".join("this folder" if root == "." else root for root in self.roots or (".",))
        depth = {None: " and below", 1: " itself"}.get(self.max_depth, f", {self.max_depth} levels deep")
        if self.min_depth > 1:
            place, depth = f"the subfolders of {place}", ""
        text = f"the {things} in {place}{depth}"
        if self.tests:
            text += " that are " + " and ".join(map(_describe, self.tests))
        if self.exclusions:
            text += ", except those " + " or ".join(map(_describe, self.exclusions))
        if self.skip:
            text += f", all but the {self.skip} {self.order}"
        return text + (f", by {self.order}" if self.order == "name" else "")


def spares_everything(found: Selection) -> bool:
    asked = [Test("type", (found.type,)), *(Test("within", (root.rstrip("/"),)) for root in found.roots)]
    asked += [part for test in found.tests for part in (test.arguments if test.kind == "all" else (test,))]
    return any(test in found.exclusions or Test("not", (test,)) in asked for test in asked)


_SIZES = {">": "larger than", "<": "smaller than", ">=": "at least", "<=": "at most", "=": "exactly"}
_AGES = {">": "more than", "<": "less than", "=": "just"}
_LEADS = {
    "name": "named", "iname": "named", "path": "at", "at": "at", "within": "in", "under": "in",
    "newer": "newer than", "target": "links to", "owner": "owned by", "group": "of the group",
    "mode": "of mode", "content": "found to contain", "icontent": "found to contain",
    "word": "found to contain", "iword": "found to contain", "regex": "found to match",
    "inode": "of inode", "links": "with a link count of", "same": "the same file as",
    "type": "of type", "is": "", "ipath": "at", "printed": "at", "holds": "holding",
    "iregex": "found to match",
    "name-regex": "named like", "iname-regex": "named like", "path-regex": "at", "ipath-regex": "at",
}  # fmt: skip


def _describe(test: Test) -> str:
    match test:
        case ("not", (inner,)):
            return "not " + _describe(inner)
        case ("any" | "all", tests):
            return (" or " if test.kind == "any" else " and ").join(map(_describe, tests))
        case ("size", (operator, size)):
            return f"{_SIZES[operator]} {size_text(size).replace('.0 ', ' ')}"
        case ("age", (stamp, operator, seconds)):
            return f"last {stamp} {_AGES[operator]} {_span(seconds)} ago"
        case ("since", (stamp, moment)):
            return f"{stamp} since {moment}"
    return f"{_LEADS[test.kind]} {' or '.join(map(str, test.arguments))}".lstrip()


def _span(seconds: int) -> str:
    units = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))
    name, count = next((name, seconds // size) for name, size in units if not seconds % size)
    return f"{count} {name}{'' if count == 1 else 's'}"
