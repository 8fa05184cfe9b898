"""Follows rsync, tar and zip file by file. Only a simulation needs that, not a risk rating."""

import os
from collections.abc import Callable
from fnmatch import fnmatchcase
from math import inf

from ai_cli.core.paths import is_within
from ai_cli.core.records import Act, Step, Target
from ai_cli.safety.effects.disk import join, parent_of
from ai_cli.safety.effects.handlers.copying import is_up_to_date
from ai_cli.safety.effects.handlers.files import make_folders
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.values import UNKNOWN, is_known, is_remote

_FOLLOWED = {
    "-a", "-r", "-l", "-u", "--exclude", "--ignore-existing", "--remove-source-files", "--delete", "--mkpath",
    "-v", "-q", "-h", "-P", "-z", "-c", "-p", "-t", "-o", "-g", "-i", "-H", "-A", "-X", "-E", "-S", "-W",
    "-e", "--partial", "--stats", "--info", "--bwlimit",
}  # fmt: skip


def follow_rsync(call: Invocation) -> bool:
    """Applies the copy to the disk. False if its options or paths are beyond that."""
    ledger, arguments = call.ledger, call.arguments
    *words, destination = call.operands or [""]
    local = [word for word in words if not is_remote(word)]
    for word in local:
        ledger.note_source(word, call.scope)
    sources = [ledger.path(word, call.scope, follow=False) for word in local]
    folder = "" if is_remote(destination) else ledger.path(destination, call.scope)
    plain = all(flag.spec and _FOLLOWED.intersection(flag.spec["names"]) for flag in arguments.flags)
    plain = plain and all(map(is_known, arguments.words))
    if not (plain and words and local == words and all(sources)) or folder is None:
        return False
    is_one_file = len(words) == 1 and call.disk.kind(sources[0] or "") != "folder"
    enters = not is_one_file or destination.endswith("/") or call.disk.kind(folder) == "folder"
    if not folder:
        call.apply_operands()
    elif enters:
        make_folders(call, destination)
    for word, source in zip(words, filter(None, sources), strict=True):
        ledger.note_use("read", word, call.scope)
        name = "" if word.endswith(("/", "/.", "..")) or word == "." else os.path.basename(word)
        if arguments.has("--exclude") or not arguments.has("-a", "-r"):
            ledger.note_source(word, call.scope, is_set=call.disk.kind(source) == "folder")
        _transfer(call, source, join(folder, name) if folder and name and enters else folder, name)
    call.succeeds = None
    return True


def _transfer(call: Invocation, top: str, arrival: str, top_name: str) -> None:
    """Copies `top` to `arrival`, which is empty for another machine."""
    disk, arguments = call.disk, call.arguments
    is_whole = not arguments.has("--exclude", "--remove-source-files") and arguments.has("-a")
    pending = [(top, arrival, top_name)]
    while pending:
        source, path, name = pending.pop()
        kind = disk.kind(source)
        if kind is None or (name and _is_excluded(call, name, kind == "folder")):
            continue
        if kind != "folder":
            if kind == "file" or arguments.has("-a", "-l"):
                _transfer_file(call, source, path)
        elif is_whole and not (path and (disk.entry(path) or is_within(path, source))):
            _bring(call, source, path)
        elif arguments.has("-a", "-r") and source != arrival:
            names = disk.names(source)
            if path:
                make_folders(call, path)
            for extra in sorted({*disk.names(path)} - {*names}) if path and arguments.has("--delete") else ():
                is_folder = disk.kind(join(path, extra)) == "folder"
                if not _is_excluded(call, os.path.join(name, extra), is_folder):
                    with call.ledger.selection():
                        call.ledger.change(Step(Target(join(path, extra), Act.DELETE, is_folder)), call.scope)
            pending += [
                (join(source, n), path and disk.spelt(join(path, n)), os.path.join(name, n)) for n in names
            ]


def _transfer_file(call: Invocation, source: str, path: str) -> None:
    disk, arguments = call.disk, call.arguments
    if path and disk.entry(path):
        is_newer = arguments.has("-u") and not is_up_to_date(disk, path, source)
        if is_newer or arguments.has("--ignore-existing") or disk.kind(path) == "folder":
            call.ledger.note_skip(source, path, call.scope)
            return
    if _bring(call, source, path) and arguments.has("--remove-source-files"):
        call.ledger.change(Step(Target(source, Act.MOVE)), call.scope)


def _bring(call: Invocation, source: str, path: str) -> bool:
    if not path:
        if call.scope.live:
            call.ledger.journal.note("pack", source)
        return True
    is_folder = call.disk.kind(source) == "folder"
    step = Step(Target(path, Act.WRITE, is_folder, source), is_folder)
    possible = source != path and call.disk.kind(parent_of(path)) == "folder"
    return call.ledger.change(step, call.scope, possible, replaces=True) is not False


def _is_excluded(call: Invocation, name: str, is_folder: bool) -> bool:
    """Whether an `--exclude` pattern matches.

    `name` is the path from the top of the transfer. A pattern matches its last parts, or all after `/`.
    """
    parts = name.split("/")
    for pattern in call.arguments.values("--exclude"):
        wanted = pattern.strip("/").split("/")
        if pattern.endswith("/") and not is_folder:
            continue
        if "**" in pattern and fnmatchcase("/" + name, "*" * (pattern[0] != "/") + pattern.rstrip("/")):
            return True
        tail = parts if pattern.startswith("/") else parts[-len(wanted) :]
        if len(tail) == len(wanted) and all(map(fnmatchcase, tail, wanted)):
            return True
    return False


def follow_tar(call: Invocation, archive: str) -> None:
    arguments = call.arguments
    if arguments.has("--delete", "-A"):
        return
    patterns = arguments.values("--exclude") + [".git", ".gitignore"] * arguments.has("--exclude-vcs")

    def is_excluded(name: str) -> bool:
        return any(fnmatchcase(name, each) or fnmatchcase(name, f"*/{each}") for each in patterns)

    listed = _listed(call, "\0" if "--null" in arguments.words else "\n") if arguments.has("-T") else []
    words = [os.path.join(*arguments.values("-C"), word) for word in call.operands]
    if arguments.values("-T") not in ([], ["-"]) or arguments.has("-X") or arguments.values("-C")[1:]:
        listed = None
    recurses, follows = "--no-recursion" not in arguments.words, arguments.has("-h")
    _pack(call, archive, words, listed, is_excluded if patterns else None, recurses, follows)


def follow_zip(call: Invocation, archive: str, words: list[str]) -> None:
    arguments = call.arguments
    if arguments.has("-d"):
        return
    # `-x` takes all the words after it.
    start = min(
        (flag.position for flag in arguments.flags if flag.written in ("-x", "--exclude")), default=inf
    )
    extra = [each.value for each in arguments.operands[1:] if each.position > start]
    patterns = arguments.values("-x") + extra

    def is_excluded(name: str) -> bool:
        return any(fnmatchcase(os.path.normpath(name), os.path.normpath(each)) for each in patterns)

    listed = None if arguments.has("-i") else _listed(call, "\n") if arguments.has("-@") else []
    words, recurses, follows = words[: len(words) - len(extra)], arguments.has("-r"), not arguments.has("-y")
    _pack(call, archive, words, listed, is_excluded if patterns else None, recurses, follows)


def _listed(call: Invocation, end: str) -> list[str] | None:
    """The names on its input, if they are known."""
    stdin = call.shell.stdin
    with call.ledger.selection():
        call.ledger.sweeps |= stdin.sweeps
        for sample in stdin.samples or [UNKNOWN]:
            call.ledger.note_source(sample, call.scope)
    text = stdin.text() if stdin.exact else None
    return None if text is None else list(filter(None, text.split(end)))


def _pack(
    call: Invocation,
    archive: str,
    words: list[str],
    listed: list[str] | None,
    is_excluded: Callable[[str], bool] | None,
    recurses: bool,
    follows: bool,
) -> None:
    ledger, disk = call.ledger, call.disk
    is_partial = is_excluded is not None or listed is None or not recurses
    for word in words:
        is_folder = disk.kind(ledger.path(word, call.scope) or "/") == "folder"
        ledger.note_source(word, call.scope, is_set=is_partial and is_folder)
    if listed is None or not all(map(is_known, [*words, *call.arguments.words])) or call.arguments.doubts:
        ledger.journal.note("unknown")
        return
    if not call.scope.live:
        return
    ledger.journal.withdraw_unknown()
    into = "" if archive in ("-", "/dev/stdout") else ledger.path(archive, call.scope) or ""
    pending = words + listed
    while pending:
        word = pending.pop()
        path = ledger.path(word, call.scope, follows)
        if path is None or (is_excluded and is_excluded(word.rstrip("/"))) or path == into:
            continue
        is_folder = disk.kind(path) == "folder"
        if is_folder and is_partial:
            pending += [join(word, name) for name in disk.names(path)] if recurses else []
        elif disk.entry(path):
            ledger.journal.note("pack", path, into)
            if call.arguments.has("--remove-files", "-m") and (named := ledger.path(word, call.scope, False)):
                ledger.change(Step(Target(named, Act.MOVE, disk.kind(named) == "folder")), call.scope)
