"""Resolves "it", "them" and "the copy", against the disk as the earlier steps leave it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import get_args

from ai_cli.translation.mapper.grammar.matcher import Match, Matcher, SlotType
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.patterns import Action
from ai_cli.translation.mapper.meaning.plan import Antecedent, Clause, Earlier
from ai_cli.translation.mapper.meaning.selection import Selection, Test, leaves, reads_content
from ai_cli.translation.mapper.meaning.values import (
    Declined,
    Glob,
    Implied,
    Path,
    Term,
    Value,
    edits_its_file,
    listed,
    only,
    paths_in,
)
from ai_cli.translation.mapper.render import ranking
from ai_cli.translation.mapper.render.fileset_rules import final_selection, with_stray_clauses
from ai_cli.translation.mapper.slots.names import RESERVED
from ai_cli.translation.mapper.slots.path_words import FOLDER_NOUNS, looks_like_path

_ARCHIVES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz")
_ARCHIVE_NOUNS = ("archive", "zip", "tarball", "tar")
_FILE_NOUNS = ("file", "script")
_PLACING = ("to", "into", "in", "inside", "under", "from")
_EVERYONE = frozenset(("all", "everyone", "everybody", "anyone", "them"))
_RENAME = "rename"  # a move within its folder
_ANY = frozenset((*get_args(Action), _RENAME))


def left_by(clause: Clause, earlier: Earlier) -> tuple[Earlier, Environment]:
    """What the next clause can refer to, and its environment."""
    from ai_cli.translation.mapper.resolve import destinations, disk

    with suppress(Declined):  # it is raised again if this parse is chosen
        clause = destinations.with_destination(clause)
    env, result = disk.after(clause), disk.result_of(clause)
    if clause.reading.pattern.enters:
        return Earlier(Implied("."), it=(Antecedent(Implied("."), _ANY),)), env
    paths = [path for path in paths_in(clause.reading.slots) if not isinstance(path, Glob)]
    gone = [path for path in paths if clause.env.exists(path) and not env.exists(path)]
    gone += clause.sources if result and clause.action == "move" and not env.exists(clause.sources[0]) else []
    source = clause.sources[0] if result else None
    original = None if source in gone or "spared" in clause.reading.slots else source
    referent = _referent(clause, earlier)
    if referent in gone and (result or clause.action != "delete"):
        referent = result
    it = _antecedents(clause, referent, original, result)
    referent = None if len(it) > 1 and referent == source else referent
    # With several sources, "it" may be the destination, and "them" the files.
    if clause.selection or clause.sources[1:] or only(Glob, *clause.sources):
        if clause.action == "move":
            referent = disk.moved_files(env) or None
        elif clause.action in ("copy", "archive"):
            referent = _files_left(clause.selection, clause) if clause.selection else tuple(clause.sources)
    named, is_gone = tuple(path for path in paths if path not in gone), clause.action in ("move", "delete")
    return Earlier(referent, None, original, result, named, it, _taken(clause), is_gone), env


def _taken(clause: Clause) -> Selection | None:
    """The files that a step lists, deletes or puts into a folder, if that leaves a rest."""
    pattern, slots = clause.reading
    is_put_away = clause.action in ("move", "copy") and pattern.does.into
    if "drops-copies" in pattern.traits or not (is_put_away or clause.action == "delete" or pattern.finds):
        return None
    if not clause.selection:
        paths = tuple(path for path in clause.sources if not isinstance(path, Glob))
        return Selection(tests=(Test("at", paths),)) if paths and len(paths) == len(clause.sources) else None
    with suppress(Declined):
        files = with_stray_clauses(clause.selection, slots)
        is_exact = not (files.limit or files.skip or files.rough_order)
        is_part = files.tests or any(test.globs and test.globs[0][0] != "." for test in files.exclusions)
        return files if is_exact and is_part else None
    return None


def left_by_change(clause: Clause) -> Earlier:
    """What the next request can refer to after a move, a copy or a deletion, whether or not that has run."""
    if clause.action not in ("move", "copy", "delete"):
        return Earlier()
    taken, to = _taken(clause), clause.destination if clause.reading.pattern.does.into else None
    is_gone = False
    with suppress(Declined):
        files = final_selection(*clause)
        is_gone = (
            ranking.matches(files, clause.env) == []
            if files
            else not any(map(clause.env.exists, clause.sources))
        )
    folders = (*(taken.roots if taken else ()), *([Path(to)] if to else []))
    return Earlier(named=folders if to else (), taken=taken, is_gone=is_gone and clause.action != "copy")


def left_by_request(clause: Clause, earlier: Earlier) -> Earlier:
    """What the next request can refer to. The clause may have run, so it must read the same after that."""
    pattern = clause.reading.pattern
    is_repeatable = clause.action in ("query", "create", "extract") or pattern.describes
    if not is_repeatable or pattern.category not in ("files", "text"):
        return left_by_change(clause)
    left = left_by(clause, earlier)[0]
    files_named = [text for text in only(str, *clause.reading.slots.values()) if clause.env.is_file(text)]
    if (
        not (left.it or clause.selection) and len(files_named) == 1 and pattern.category == "files"
    ):  # a slot of a type such as `.+\.zip` holds no `Path`
        left = left._replace(referent=(path := Path(files_named[0])), it=(Antecedent(path, _ANY),))
    is_report = clause.action == "query" and pattern.category == "files"
    if isinstance(files := left.referent, Selection) and (shown := final_selection(*clause)):
        # These are the files that the user has seen, however they were asked for.
        tests = tuple(test for test in shown.tests if test in files.tests or not reads_content(test))
        files = files._replace(tests=tests, max_depth=shown.max_depth, is_glob=False)
        if files.order == files.rough_order == "oldest":  # "old installers" may have shown them all
            files = files._replace(order="", limit=None, is_vague=False)
        elif pattern.finds:
            files = files._replace(rough_order="", is_vague=False)
        left = left._replace(referent=files)
    return left._replace(output=clause.reading if is_report else None)


def _referent(clause: Clause, earlier: Earlier) -> Path | tuple[Path, ...] | Selection | None:
    """The one thing that the clause is about, if there is just one."""
    pattern, slots = clause.reading
    if pattern.lines and "in" in slots and not edits_its_file(clause.reading):
        return None  # after a stage, "it" is that stage's output
    values = [slots.get(pattern.it)] if pattern.it else slots.values()
    things = [value for value in values if isinstance(listed(value)[0], (Path, Selection))]
    if len(things) != 1:
        return earlier.referent if isinstance(earlier.referent, Path) and earlier.referent in things else None
    if isinstance(things[0], Selection):
        return _files_left(things[0], clause)
    paths = tuple(only(Path, things[0]))
    return paths if len(paths) > 1 else paths[0]


def _files_left(files: Selection, clause: Clause) -> Selection | None:
    """The set, if the same words still describe it: after "compress the logs", no `*.log` is left."""
    pattern, slots = clause.reading
    try:
        files = with_stray_clauses(files, slots)
    except Declined:
        return None
    if not files.changes:  # after "search the PDFs for x", "them" is only some of the PDFs
        return files if pattern.finds or pattern.describes else None
    is_by_name = not files.order and all(test.globs for test in files.tests)
    is_kept = clause.action in ("copy", "archive", "write") or (is_by_name and clause.action == "edit")
    return files if is_kept else None


def _antecedents(clause: Clause, it: Value, source: Path | None, made: Path | None) -> tuple[Antecedent, ...]:
    """Where a step leaves two paths, what is then done with "it" may rule out one."""
    meanings: dict[Path, frozenset[str]]
    about = it if isinstance(it, Path) else None
    if about and (not made or clause.action == "extract"):
        meanings = {about: _ANY}
    elif not made:
        meanings = {}
    elif about and about.rstrip("/") not in (source and source.rstrip("/"), made.rstrip("/")):
        meanings = {about: _ANY - {"edit"}, made: frozenset({"edit", _RENAME})}  # "…, copy a.sh into it and"
    elif not source or "copied" in clause.reading.slots:
        meanings = {made: _ANY}
    elif clause.action == "archive":
        meanings = {made: _ANY, source: frozenset({"delete"})}
    elif clause.destination:
        meanings = {made: _ANY, source: frozenset({"delete", "move", "copy"})}
    else:  # a backup is made to be left alone
        meanings = {source: _ANY, made: frozenset({"move", "copy", _RENAME})}
    return tuple(Antecedent(_fresh_copy(path), actions) for path, actions in meanings.items())


def _fresh_copy(path: Path) -> Path:
    """A copy of the path, so that `fits` can tell "it" from a typed name. It is no longer a `NewPath`."""
    return Implied(path) if isinstance(path, Implied) else Path(path)


def fits(clause: Clause, done: list[Clause], earlier: Earlier, keys: list[str]) -> bool:
    """Whether the clause does with "it" or "them" something that this meaning of the word allows."""
    if clause.selection and clause.selection.inherited and _may_mean_others(clause, clause.selection, keys):
        return False
    is_plural = "them" in keys or (clause.selection and clause.selection.inherited)
    if is_plural and done and (before := done[-1]).action in ("copy", "move") and before.destination:
        # After a copy it is the originals that are deleted, and anything else may be meant for the copies.
        return (clause.action == "delete") == (before.action == "copy")
    is_rename = clause.action == "move" and (clause.reading.pattern.beside or not clause.destination)
    used = paths_in(clause.reading.slots)
    return all(
        (_RENAME if is_rename else clause.action) in actions
        for path, actions in earlier.it
        if any(each is path for each in used)
    )


def _may_mean_others(clause: Clause, files: Selection, keys: list[str]) -> bool:
    """Whether a step on the files just found may be meant for other files, or in another way."""
    if files.type == "folder" and clause.action in ("delete", "move") and "files" in keys:
        return True  # "those files" may be what the folders hold
    tests = list(leaves(files.tests + files.exclusions))
    if clause.action == "move" and "their" in keys:
        # Files "that contain a dot", and whose names are then changed, may have it in those names.
        return any(
            reads_content(test) and not any(map(str.isalnum, "".join(test.arguments))) for test in tests
        )
    # After "the files that the group can write", "the write permission" is the group's alone.
    mode = clause.reading.slots.get("mode")
    is_implied = isinstance(mode, Term) and mode.meaning.startswith("a-") and _EVERYONE.isdisjoint(keys)
    return is_implied and any(test.kind == "mode" for test in tests)


def _earlier_path(matcher: Matcher, at: int) -> Iterator[Match]:
    earlier, key = matcher.earlier, matcher.keys[at]
    if not (earlier.named or earlier.result or earlier.referent):
        return
    if key == "it" and earlier.it:
        paths = [path for path, _ in earlier.it]
        question = f'Does "it" mean {" or ".join(paths)}?'
        yield at + 1, 0, matcher.env.either(question, *paths, code="reference") if paths[1:] else paths[0]
    elif key == "there" and (folders := [path for path, _ in earlier.it if matcher.env.is_folder(path)]):
        yield at + 1, 0, _fresh_copy(folders[0])
    elif key == "there" and earlier.taken and not earlier.referent and len(earlier.named) == 1:
        yield at + 1, 0, earlier.named[0]
    elif key in ("original", "source") and earlier.original:
        nouns = FOLDER_NOUNS if matcher.env.is_folder(earlier.original) else _FILE_NOUNS
        yield at + 1 + (matcher.keys[at + 1] in nouns), 0, Path(earlier.original)
    elif key in ("that", "new", "resulting") and matcher.keys[at - 1] != "a":
        yield from _by_noun(matcher, at + 1, is_new=key != "that")
    elif at and matcher.keys[at - 1] == "the":
        yield from _by_noun(matcher, at, is_new=False)


def _earlier_archive(matcher: Matcher, at: int) -> Iterator[Match]:
    """It costs less than any file does, since the contents of an archive are not its bytes."""
    return ((end, cost - 2, p) for end, cost, p in matcher.paths("earlier-path", at) if p.endswith(_ARCHIVES))


def _by_noun(matcher: Matcher, at: int, is_new: bool) -> Iterator[Match]:
    """Reads "the folder" or "the copy", if just one path is such a thing and no name follows the noun."""
    earlier, noun = matcher.earlier, matcher.keys[at]
    end = at + 1 + (noun in _ARCHIVE_NOUNS and matcher.keys[at + 1] in ("file", "archive"))
    if noun == "\n" or _is_name(matcher, end):
        return
    if noun in ("result", "output", "copy", "duplicate", "backup"):
        is_place = noun == "backup" and (
            matcher.keys[at - 2] in _PLACING or matcher.keys[end] in FOLDER_NOUNS
        )
        is_made = earlier.original if noun in ("copy", "duplicate", "backup") else not earlier.output
        if earlier.result and is_made and not is_place and matcher.keys[end] != "of":
            yield end, 0, earlier.result
        return
    groups: list[list[Value]] = [[earlier.referent], [earlier.result], [] if is_new else [*earlier.named]]
    if not is_new and not isinstance(earlier.referent, Path):
        groups = [[*earlier.named, earlier.result]]
    for paths in groups:
        such = (path for path in paths if isinstance(path, Path) and _is_such(matcher.env, path, noun))
        if len(fitting := {matcher.env.absolute(path): path for path in such}) == 1:
            yield end, 1, Path(fitting.popitem()[1])
            return


def _is_name(matcher: Matcher, at: int) -> bool:
    key = matcher.keys[at]
    if key in RESERVED or key in FOLDER_NOUNS:
        return key in ("named", "called")
    is_keyword = key in matcher.library.vocabulary and not looks_like_path(key)
    return not is_keyword or matcher.env.exists(matcher.words[at].text)


def _is_such(env: Environment, path: Path, noun: str) -> bool:
    if env.is_folder(path):
        return noun in FOLDER_NOUNS
    return noun in _FILE_NOUNS or (noun in _ARCHIVE_NOUNS and path.endswith(_ARCHIVES))


SLOT_TYPES: dict[str, SlotType] = {"earlier-path": _earlier_path, "earlier-archive": _earlier_archive}
