"""Reads "it", "that folder", "the original" and "the copy" as a path of the clause before."""

from collections.abc import Iterator

from ai_cli.translation.mapper.grammar.matcher import Match, Matcher, SlotType
from ai_cli.translation.mapper.meaning.values import Implied, Path
from ai_cli.translation.mapper.slots.names import RESERVED
from ai_cli.translation.mapper.slots.paths import FOLDER_NOUNS, looks_like_path

_ARCHIVES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz")
_ARCHIVE_NOUNS = ("archive", "zip", "tarball", "tar")
_FILE_NOUNS = ("file", "script")
_PLACING = ("to", "into", "in", "inside", "under", "from")
# After a copy or a move, a change of "its" mode or owner is meant for the file in its new place.
_OF_ACCESS = frozenset(
    ("executable", "read-only", "mode", "permissions", "chmod", "chown", "owner", "rename")
)
_OF_ARCHIVES = frozenset(
    ("move", "copy", "upload", "send", "size", "big", "list", "extract", "test", "verify")
)


def earlier_path(matcher: Matcher, at: int) -> Iterator[Match]:
    earlier, key = matcher.earlier, matcher.keys[at]
    if not (earlier.named or earlier.result or earlier.referent):
        return
    if key in ("it", "there"):
        if path := _meant_by_pronoun(matcher, at):
            yield at + 1, 0, path if isinstance(path, Implied) else Path(path)
    elif key in ("original", "source") and earlier.original:
        nouns = FOLDER_NOUNS if matcher.env.is_folder(earlier.original) else _FILE_NOUNS
        yield at + 1 + (matcher.keys[at + 1] in nouns), 0, Path(earlier.original)
    elif key in ("that", "new", "resulting") and matcher.keys[at - 1] != "a":
        yield from _by_noun(matcher, at + 1, is_new=key != "that")
    elif at and matcher.keys[at - 1] == "the":
        yield from _by_noun(matcher, at, is_new=False)


def earlier_archive(matcher: Matcher, at: int) -> Iterator[Match]:
    """It costs less than any file does, since the contents of an archive are not its bytes."""
    for end, cost, path in matcher.read("earlier-path", at):
        if path.endswith(_ARCHIVES):
            yield end, cost - 2, path


def _meant_by_pronoun(matcher: Matcher, at: int) -> Path | None:
    """Where the clause before left two paths, what is to be done with "it" may tell which."""
    result, referent = matcher.earlier.result, matcher.earlier.referent
    referent = referent if isinstance(referent, Path) else None
    if matcher.keys[at] == "there" or not result or (referent and referent.rstrip("/") == result.rstrip("/")):
        return referent
    clause = frozenset(_own_clause(matcher, at))
    if not referent:
        is_archive = result.endswith(_ARCHIVES) and matcher.earlier.original and clause & _OF_ARCHIVES
        is_packed = not result.endswith("/") and clause & {"gzip", "bzip2", "xz"}  # no folder can be
        return result if is_archive or is_packed or clause & _OF_ACCESS else None
    if referent == matcher.earlier.original:  # "back up a.txt and move it"
        return None if clause & {"move", "rename"} else referent
    if "executable" in clause:  # "create bin, copy a.sh into it and make it executable"
        return Path(result)
    return None if clause & _OF_ACCESS else referent


def _own_clause(matcher: Matcher, at: int) -> list[str]:
    ends = (end for end in range(at, len(matcher.keys)) if matcher.keys[end] in ("and", "then", ",", "\n"))
    return matcher.keys[: next(ends)]


def _by_noun(matcher: Matcher, at: int, is_new: bool) -> Iterator[Match]:
    """Only if just one path is such a thing, and no name follows the noun."""
    earlier, noun = matcher.earlier, matcher.keys[at]
    end = at + 1 + (noun in _ARCHIVE_NOUNS and matcher.keys[at + 1] in ("file", "archive"))
    if noun == "\n" or _is_name(matcher, end):
        return
    if noun in ("result", "output", "copy", "backup"):
        is_place = noun == "backup" and (
            matcher.keys[at - 2] in _PLACING or matcher.keys[end] in FOLDER_NOUNS
        )
        is_made = earlier.original if noun in ("copy", "backup") else not earlier.output
        if earlier.result and is_made and not is_place and matcher.keys[end] != "of":
            yield end, 0, earlier.result
        return
    groups = [[earlier.referent], [earlier.result], [] if is_new else [*earlier.named]]
    if not is_new and not isinstance(earlier.referent, Path):
        groups = [[*earlier.named, earlier.result]]
    for paths in groups:
        fitting = {matcher.env.absolute(path): path for path in paths if _is_such(matcher, path, noun)}
        if len(fitting) == 1:
            yield end, 1, Path(fitting.popitem()[1])
            return


def _is_name(matcher: Matcher, at: int) -> bool:
    key = matcher.keys[at]
    if key in RESERVED or key in FOLDER_NOUNS:
        return key in ("named", "called")
    is_keyword = key in matcher.library["vocabulary"] and not looks_like_path(key)
    return not is_keyword or matcher.env.exists(matcher.words[at].text)


def _is_such(matcher: Matcher, path: object, noun: str) -> bool:
    if not isinstance(path, Path):
        return False
    if matcher.env.is_folder(path):
        return noun in FOLDER_NOUNS
    return noun in _FILE_NOUNS or (noun in _ARCHIVE_NOUNS and path.endswith(_ARCHIVES))


SLOT_TYPES: dict[str, SlotType] = {
    "earlier-path": earlier_path,
    "earlier-archive": earlier_archive,
}
