"""cp, mv and ln, whose destination depends on what is already there."""

import os
import re
from collections.abc import Iterator
from math import inf

from ai_cli.core.paths import is_within
from ai_cli.core.records import Act, Risk, Step, Target
from ai_cli.core.spelling import folded
from ai_cli.safety.effects.batches import representatives
from ai_cli.safety.effects.disk import Disk, join, parent_of
from ai_cli.safety.effects.handlers.files import make_folders
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.real_files import Entry
from ai_cli.safety.effects.respelling import note_respelling
from ai_cli.safety.effects.values import SPLIT, is_known

_BACKUP_METHODS = ("numbered", "t", "existing", "nil", "simple", "never")
_NUMBERED = re.compile(r"(.*)\.~([1-9][0-9]*)~", re.DOTALL)
_NAMERS = {"mktemp", "uuidgen", "expr"}  # each call gives another name


def cp(call: Invocation) -> None:
    arguments = call.arguments
    choice = arguments.last_of("-L", "-H", "-P", "-d", "-a")
    follow = choice in ("-L", "-H") or (choice is None and not call.tree)
    meets_a_file = False
    for word, destination in pairs(call):
        call.ledger.read(word, call.scope)
        source = call.ledger.path(word, call.scope, follow)
        if arguments.has("--parents"):
            make_folders(call, os.path.dirname(destination.rstrip("/")))
        path = call.locate(destination.rstrip("/") or "/", Act.WRITE, follow=False)
        meets_a_file |= not path or bool(call.disk.entry(path))
        if source == "/dev/null":
            call.ledger.note_emptied(destination, call.scope)
        if path and source:
            with call.shell.perhaps(arguments.has("-s") or (call.tree and choice == "-L")):
                _copy(call, source, path, must_be_folder=destination.endswith("/"))
        elif path:
            call.note(call.ledger.write_unknown(path, call.scope))
    if meets_a_file:
        _allow_for_skipping(call)


def _allow_for_skipping(call: Invocation) -> None:
    """The status after a file was passed over differs from version to version."""
    if call.arguments.has("-n", "-i", "-u", "--update") and not call.succeeds:
        call.succeeds = None


def _copy(call: Invocation, source: str, path: str, must_be_folder: bool) -> None:
    disk = call.disk
    pending = [(source, path)]
    while pending:
        source, path = pending.pop()
        kind = disk.kind(source)
        if kind == "folder" and call.tree and disk.kind(merged := disk.resolve(path)) == "folder":
            if call.arguments.has("-a", "-p", "--preserve"):
                call.ledger.change(Step(Target(merged, Act.ATTRIBUTES)), call.scope, False)
            if not is_within(merged, source):
                pending += [(join(source, n), disk.spelt(join(merged, n))) for n in disk.names(source)]
            elif merged != source:
                call.ledger.cannot_foresee("cp copies a folder into itself")
        elif kind == "folder":
            possible = call.tree and disk.entry(path) is None
            call.note(_arrive(call, source, path, possible))
        else:
            _copy_file(call, source, path, kind is not None and not must_be_folder)
        must_be_folder = False


def _copy_file(call: Invocation, source: str, path: str, possible: bool) -> None:
    disk, arguments = call.disk, call.arguments
    through = disk.resolve(path)
    if through in ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty"):
        return
    if through != path:
        replaces_link = disk.kind(source) == "link" or arguments.has("--remove-destination", "-l", "-s")
        if arguments.has("-f") and not replaces_link:  # it removes what it can't open
            call.ledger.change(Step(Target(path, Act.WRITE)), call.scope, False)
        path = path if replaces_link else through
    call.ledger.check_other_names(path)
    if arguments.has("-l"):
        call.ledger.linked |= {source, path}
    call.note(_arrive(call, source, path, possible and source != path and disk.kind(path) != "folder"))


def mv(call: Invocation) -> None:
    if _changes_only_spelling(call):
        return
    disk, meets_a_file = call.disk, False
    # A backup may take the name that a later file arrives under.
    endings = ("~", _backup_suffix(call)) if _backs_up(call) else ()
    may_meet_backup = any(word.endswith(endings) for word in call.operands)
    for word, destination in pairs(call, in_batches=not may_meet_backup):
        source = call.locate(word.rstrip("/") or word, Act.MOVE, follow=False, tree=True)
        path = call.locate(destination.rstrip("/") or "/", Act.WRITE, follow=False)
        meets_a_file |= not path or bool(disk.entry(path))
        if path == "/dev/null":
            call.ledger.concern(Risk.HIGH, f"throws {word} away")
        if source is None or path is None:
            _note_blind_move(call, source, destination, path)
        if source is None:
            if path:
                call.note(call.ledger.write_unknown(path, call.scope))
            continue
        kind = disk.kind(source)
        moves: bool | None = kind is not None or None
        if path:
            there = disk.kind(path)
            fits = there is None or (there == "folder") == (kind == "folder")
            fits = (fits and not (there == "folder" and disk.names(path))) or _backs_up(call)
            fits = fits and not is_within(path, source)
            fits = fits and (kind == "folder" or not (destination.endswith("/") or word.endswith("/")))
            moves = _arrive(call, source, path, kind is not None and fits and not word.endswith("/."))
        step = Step(Target(source, Act.MOVE, kind in ("folder", None) and _may_be_folder(word, kind)))
        call.note(call.ledger.change(step, call.scope, moves))
    if meets_a_file:
        _allow_for_skipping(call)


def _changes_only_spelling(call: Invocation) -> bool:
    if len(call.operands) != 2 or call.arguments.has("-t"):
        return False
    word, destination = call.operands
    if folded(os.path.basename(word.rstrip("/"))) != folded(os.path.basename(destination.rstrip("/"))):
        return False
    source = call.ledger.path(word.rstrip("/"), call.scope, follow=False)
    skips = call.arguments.last_of("-n", "-i", "-f") == "-n"
    return note_respelling(call.ledger, source, destination.rstrip("/"), call.scope, skips)


def _note_blind_move(call: Invocation, source: str | None, destination: str, path: str | None) -> None:
    """Records a move with an unknown end, to detect collisions later.

    Unknown names that are written alike may well be the same, unless a counter has moved on between.
    """
    ledger, arguments = call.ledger, call.arguments
    if arguments.last_of("-n", "-i", "-f") in ("-n", "-i") or _backs_up(call):
        return
    if destination.endswith("/") or destination.removesuffix(SPLIT) in ledger.unknown_folders:
        return
    if path or (source and call.disk.kind(source) == "file"):
        is_generated = not _NAMERS.isdisjoint(ledger.programs[-5:])
        fresh = ledger.counter_changes + (len(ledger.programs) if is_generated else 0)
        ledger.blind_moves.append((destination, 0 if path else fresh, source))


def _may_be_folder(word: str, kind: str | None) -> bool:
    return kind == "folder" or not os.path.splitext(word)[1]


def ln(call: Invocation) -> None:
    disk, arguments = call.disk, call.arguments
    if len(call.operands) == 1 and not arguments.has("-t"):
        call.operands.append(".")
    for word, destination in pairs(call, enters_links=not arguments.has("-n")):
        path = call.locate(destination, Act.WRITE, follow=False)
        source = call.ledger.path(word, call.scope, follow=arguments.has("-L"))
        if path is None:
            continue
        there = disk.kind(path)
        replaces = arguments.has("-f", "-i", "-b", "--backup") and there != "folder"
        happens = True if there is None else replaces and (None if arguments.has("-i") else True)
        act = Act.WRITE if replaces and there else Act.CREATE
        if source is None:
            call.ledger.vague += 1
            happens = happens and None
        elif there and not replaces:
            call.ledger.note_skip(source, path, call.scope)
        if arguments.has("-s"):
            link = (source if arguments.has("-r") else word) if source else "?"
            call.note(call.ledger.change(Step(Target(path, act)), call.scope, happens, True, link or "?"))
        else:
            call.ledger.linked |= {source or path, path}
            happens = happens if source is None or disk.kind(source) in ("file", "link") else False
            call.note(call.ledger.change(Step(Target(path, act, source=source)), call.scope, happens, True))


def pairs(call: Invocation, enters_links: bool = True, in_batches: bool = False) -> Iterator[tuple[str, str]]:
    """Each source with the word for where it arrives."""
    call.succeeds = True
    arguments, sources = call.arguments, list(call.operands)
    folder = arguments.value("-t")
    taken = sources if folder is not None else sources[:-1] or sources
    for word in taken if call.ledger.journal.is_on else ():
        call.ledger.note_source(word, call.scope)
    if folder is None:
        if len(sources) < 2 and not any(SPLIT in word for word in sources):
            call.ledger.vague += 1
            call.succeeds = False
            return
        last = sources.pop() if len(sources) > 1 else sources[0]
        if last in call.ledger.unordered:
            call.ledger.cannot_foresee("which path a pattern puts last depends on the locale")
        path = call.ledger.path(last, call.scope, enters_links)
        is_folder = path is not None and (
            call.disk.kind(path) == "folder" or (call.disk.blind and last.endswith("/"))
        )
        if arguments.has("-T") or (len(sources) == 1 and not is_folder):
            yield sources[0], last
            return
        folder = last
    if (path := call.ledger.path(folder, call.scope)) and not call.disk.blind:
        folder = path  # it is opened once, so moving a link to it changes nothing
    batched = representatives(call.ledger, sources, call.scope, into=path) if in_batches and path else None
    for word in batched or sources:
        name = word.lstrip("/") if arguments.has("--parents") else os.path.basename(word.rstrip("/"))
        yield word, join(folder, "." if name == ".." else name.rstrip("/"))


def _arrive(call: Invocation, source: str, path: str, possible: bool) -> bool | None:
    arguments, disk = call.arguments, call.disk
    happens: bool | None = possible
    choice = (
        arguments.last_of("-n", "-i", "-f") if call.program.endswith("mv") else arguments.last_of("-n", "-i")
    )
    keeps = choice == "-n" or "--update=none" in arguments.words
    if possible and disk.entry(path):
        happens = False if keeps else None if choice == "-i" or arguments.has("-u") else True
    if source != path and disk.peek(path) and disk.peek(source):
        if keeps or (arguments.has("-u") and is_up_to_date(disk, source, path)):
            call.ledger.note_skip(source, path, call.scope)
            happens = False if call.ledger.journal.is_on else happens
        elif choice == "-i":
            call.ledger.note_skip(source, path, call.scope, certain=False)
        elif arguments.has("-u") and call.ledger.journal.is_on:
            happens = possible
        if happens is not False and _backs_up(call):
            _back_up(call, path, happens)
    if path.endswith("~"):  # it may take a backup's number
        call.ledger.backups_listed_at.pop(parent_of(path), None)
    is_folder = disk.kind(source) == "folder"
    if not possible and disk.kind(path) == "folder":
        return False
    if happens and disk.kind(parent_of(path)) != "folder":
        happens = None if call.ledger.elevated else False
    step = Step(Target(path, Act.WRITE, is_folder, source), is_folder)
    happens = call.ledger.change(step, call.scope, happens, replaces=True)
    keeps_times = call.program.endswith("mv") or arguments.has("-p", "-a", "--preserve", "-l")
    if happens is not False and call.scope.live and not keeps_times and (entry := disk.peek(path)):
        disk.changes[path] = entry._replace(is_fresh=True)
    return happens


def is_up_to_date(disk: Disk, source: str, path: str) -> bool:
    """Whether the file at `path` is no older than `source`. One that the command has written is new."""

    def modified(entry: Entry | None) -> float:
        try:
            return os.lstat(entry.origin).st_mtime if entry and entry.origin and not entry.is_fresh else inf
        except OSError:
            return inf

    return modified(disk.peek(path)) >= modified(disk.peek(source))


def _backup_method(call: Invocation) -> str:
    if not call.arguments.has("-b", "--backup", "-S"):
        return "none"
    return call.arguments.value("--backup") or call.scope.text("VERSION_CONTROL") or "existing"


def _backup_suffix(call: Invocation) -> str:
    return call.arguments.value("-S") or call.scope.text("SIMPLE_BACKUP_SUFFIX") or "~"


def _backs_up(call: Invocation) -> bool:
    return _backup_method(call) not in ("none", "off")


def _back_up(call: Invocation, path: str, happens: bool | None) -> None:
    """Renames what is at `path`, as `--backup` does."""
    method, (folder, name) = _backup_method(call), os.path.split(path)
    suffix = _backup_suffix(call)
    if method not in _BACKUP_METHODS or not is_known(suffix) or "/" in suffix:
        call.ledger.cannot_foresee(f"the names of {call.name}'s backups are known only when it runs")
        return
    numbers = _backup_numbers(call, folder)
    if method in ("numbered", "t") or (name in numbers and method in ("existing", "nil")):
        numbers[name] = numbers.get(name, 0) + 1
        suffix = f".~{numbers[name]}~"
    is_folder = call.disk.kind(path) == "folder"
    backup = Step(Target(path + suffix, Act.WRITE, is_folder, path), is_folder)
    call.ledger.change(backup, call.scope, happens, replaces=True)
    call.ledger.change(Step(Target(path, Act.MOVE, is_folder)), call.scope, happens)


def _backup_numbers(call: Invocation, folder: str) -> dict[str, int]:
    """The highest for each name. The folder is listed once for each call or, among too many files, once."""
    known, listed_at, now = (
        call.ledger.backup_numbers,
        call.ledger.backups_listed_at,
        len(call.ledger.programs),
    )
    if folder not in known or not (call.disk.exhausted or listed_at.get(folder) == now):
        listed_at[folder] = now
        found = filter(None, map(_NUMBERED.fullmatch, call.disk.names(folder)))
        known[folder] = dict(sorted((each[1], int(each[2])) for each in found))
    return known[folder]
