"""rsync, install and rename: not all that they change is foreseen, but the files that they overwrite are."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from ai_cli.core.files import are_equal
from ai_cli.core.records import Act, Risk, Step, Target
from ai_cli.safety.effects.disk import join
from ai_cli.safety.effects.handlers.copying import pairs
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.values import is_known, is_remote

_MAX_COMPARED = 2**16  # bytes; larger files differ if their sizes or times do


def rsync(call: Invocation) -> None:
    if call.ledger.journal.is_on:
        from ai_cli.safety.effects.handlers.transfers import follow_rsync

        if follow_rsync(call):
            return
    call.apply_operands()
    *sources, destination = call.operands or [""]
    folder = call.ledger.path(destination, call.scope)
    if not folder or is_remote(destination) or call.arguments.has("-b", "--ignore-existing"):
        return
    for word in sources:
        source = None if is_remote(word) else call.ledger.path(word, call.scope)
        if source:
            name = word.lstrip("/") if call.arguments.has("-R") else os.path.basename(word)
            inside = call.disk.kind(folder) == "folder"
            arrival = os.path.normpath(join(folder, name)) if inside else folder
            for old, new in _met(call, source, arrival):
                if _rsync_replaces(call, old, new):
                    _overwrite(call, old, new)
    if call.disk.exhausted:
        call.ledger.concern(Risk.HIGH, f"rsync may overwrite any number of files in {destination}")


def _met(call: Invocation, source: str, destination: str) -> Iterator[tuple[str, str]]:
    """Each file that is there already, with the one that is copied to it."""
    arguments, disk = call.arguments, call.disk
    excluded = [] if arguments.has("--include") else arguments.values("--exclude")
    pending = [(destination, source)]
    while pending:
        old, new = pending.pop()
        kinds = disk.kind(old), disk.kind(new)
        name = os.path.basename(new) + "/" * (kinds[1] == "folder")
        if new != source and any(fnmatchcase(name, p) or fnmatchcase(name, p + "/") for p in excluded):
            continue
        if kinds == ("file", "file"):
            yield old, new
        elif kinds == ("folder", "folder") and arguments.has("-a", "-r") and old != new:
            pending += [(disk.spelt(join(old, each)), join(new, each)) for each in disk.names(new)]


def _rsync_replaces(call: Invocation, old: str, new: str) -> bool:
    real = [
        each.origin for each in map(call.disk.peek, (old, new)) if each and each.origin and not each.changed
    ]
    try:
        first, second = map(os.stat, real)
        if call.arguments.has("-u") and first.st_mtime > second.st_mtime:
            return False
        if first.st_size == second.st_size <= _MAX_COMPARED:
            return not are_equal(real[0], real[1])
    except (OSError, ValueError):
        return True
    return (first.st_size, int(first.st_mtime)) != (second.st_size, int(second.st_mtime))


def _overwrite(call: Invocation, path: str, source: str | None) -> None:
    call.ledger.change(Step(Target(path, Act.WRITE, source=source)), call.scope, replaces=True)


def install(call: Invocation) -> None:
    call.apply_operands()
    for word, destination in () if call.arguments.has("-d", "-b", "--backup") else pairs(call):
        path = call.ledger.path(destination, call.scope, follow=False)
        if path and call.disk.kind(path) == "file":
            _overwrite(call, path, call.ledger.path(word, call.scope))
    call.succeeds = None


def rename(call: Invocation) -> None:
    """Notes the files that `rename` overwrites.

    util-linux's `rename OLD NEW FILE…` overwrites unless told not to. Perl's takes a rule, and doesn't.
    """
    call.apply_operands()
    if len(call.operands) < 3 or call.program != "rename" or call.arguments.has("-n", "-o", "-i", "-s"):
        return
    old, new, *words = call.operands
    if not is_known(old + new) or re.match(r"(s|y|tr)[/|#:,{]|.*\$_", old):
        return
    for word in words:
        folder, name = os.path.split(word)
        renamed = os.path.join(folder, name.replace(old, new, -1 if call.arguments.has("-a") else 1))
        source, path = (call.ledger.path(each, call.scope, follow=False) for each in (word, renamed))
        if source and path and source != path and call.disk.kind(source) == "file":
            _overwrite(call, path, source)
            call.ledger.change(Step(Target(source, Act.MOVE)), call.scope)
