"""tar, unzip and zip. What an archive holds is read from its index, within bounds."""

import os
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import NamedTuple

from ai_cli.core.files import has_content
from ai_cli.core.records import Act, Risk, Step, Target
from ai_cli.safety.effects import roles
from ai_cli.safety.effects.disk import join
from ai_cli.safety.effects.handlers.files import make_folders
from ai_cli.safety.effects.handlers.searching import read_secrets
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.secret_files import is_secret
from ai_cli.safety.effects.values import is_known, is_remote

_STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1")
_MAX_MEMBERS = 20_000
_MAX_UNPACKED = 256 * 2**20  # a packed tar must be unpacked to be listed
_MAX_ZIP = 2**30


class Member(NamedTuple):
    name: str
    is_folder: bool
    size: int
    link: str = ""


def tar(call: Invocation) -> None:
    arguments, ledger = call.arguments, call.ledger
    archive = arguments.value("-f") or call.scope.text("TAPE") or "-"
    if call.scope.get("TAR_OPTIONS"):
        call.unclear("takes more options from TAR_OPTIONS")
    if is_remote(archive) and not arguments.has("--force-local"):
        ledger.beyond("work on another machine")
        ledger.concern(Risk.HIGH, f"tar uses an archive on another machine, {archive}")
    elif arguments.has("-c", "-r", "-u", "-A", "--delete"):
        _pack(call, archive)
    else:
        roles.apply(call, "read", [archive])
    if arguments.has("-x") and arguments.has("-O"):
        _note_printed(call, archive, call.operands, _tar_members)
    if arguments.has("-x") and not arguments.has("-O"):
        folders = arguments.values("-C")
        folder = os.path.join(".", *folders)
        strip = arguments.value("--strip-components") or "0"
        plain = len(folders) < 2 and not (folders and call.operands) and re.fullmatch("[0-9]{1,3}", strip)
        members = _members(call, archive, _tar_members) if plain else None
        if members is not None:
            members = [m._replace(name="/".join(_names(m.name)[int(strip) :])) for m in members]
        certain = not call.operands and not arguments.has("--exclude")
        _extract(call, archive, members, folder, certain, replaces=not arguments.has("-k"))


def _note_printed(
    call: Invocation, archive: str, wanted: list[str], read: Callable[[str], list[Member] | None]
) -> None:
    """Notes secret members that are printed as files that are read."""
    with call.disk.separate_budget(_MAX_MEMBERS):
        names = [member.name for member in _members(call, archive, read) or ()] if is_known(archive) else []
    picked = [n for n in names if not wanted or any(fnmatchcase(n, f"{each}*") for each in wanted)]
    for name in filter(is_secret, wanted + picked):
        roles.apply(call, "read", [join(archive, name)])


def _pack(call: Invocation, archive: str) -> None:
    roles.apply(
        call,
        "write" if call.arguments.has("-c") else "edit" if _exists(call, archive) else "write",
        [archive],
    )
    excluded = call.arguments.values("--exclude")
    for word in call.operands:
        word = os.path.join(*call.arguments.values("-C"), word)
        roles.apply(call, "read", [word])
        if archive in _STANDARD_OUTPUT:
            read_secrets(call, word, lambda name, _: not any(fnmatchcase(name, each) for each in excluded))
        if call.arguments.has("--remove-files"):
            roles.apply(call, "purge", [word])
    if call.ledger.journal.is_on:
        from ai_cli.safety.effects.handlers.transfers import follow_tar

        follow_tar(call, archive)


def _exists(call: Invocation, word: str) -> bool:
    path = call.ledger.path(word, call.scope)
    return bool(path and call.disk.peek(path))


def _names(member: str) -> list[str]:
    return [name for name in member.split("/") if name]


def unzip(call: Invocation) -> None:
    if not call.operands:
        return
    arguments, archive = call.arguments, call.operands[0]
    archive = archive if _exists(call, archive) else archive + ".zip"
    if arguments.has("-p"):
        roles.apply(call, "read", [archive])
        _note_printed(call, archive, call.operands[1:], _zip_members)
        return
    call.ledger.concern(Risk.MEDIUM, "")
    plain = not call.scope.get("UNZIP") and not call.scope.get("UNZIPOPT") and not set("*?[") & set(archive)
    members = _members(call, archive, _zip_members) if plain else None
    wanted = call.operands[1:]
    if members and wanted and not arguments.has("-x") and not re.search(r"[\0\[\\]", "".join(wanted)):
        members = [m for m in members if any(fnmatchcase(m.name, each) for each in wanted)]
    if members is not None and arguments.has("-j"):
        members = [m._replace(name=os.path.basename(m.name)) for m in members if not m.is_folder]
    folder = arguments.value("-d") or "."
    if folder != ".":
        make_folders(call, folder)
    certain = len(call.operands) == 1 and not arguments.has("-x", "-f")
    call.ledger.note_use("read", archive, call.scope)
    _extract(call, archive, members, folder, certain, replaces=arguments.has("-o"))


def zip_files(call: Invocation) -> None:
    archive, *words = call.operands or ["-"]
    if archive != "-" and is_known(archive) and "." not in os.path.basename(archive):
        archive += ".zip"
    role = "read" if call.arguments.has("--out") else "edit" if _exists(call, archive) else "write"
    roles.apply(call, role, [archive])
    if call.scope.get("ZIPOPT") or call.scope.get("ZIP"):
        call.unclear("takes more options from a variable")
    for word in words:
        roles.apply(call, "purge" if call.arguments.has("-m") else "read", [word])
        if archive in _STANDARD_OUTPUT and call.arguments.has("-r"):
            read_secrets(call, word)
    if call.ledger.journal.is_on:
        from ai_cli.safety.effects.handlers.transfers import follow_zip

        follow_zip(call, archive, words)


def _members(call: Invocation, word: str, read: Callable[[str], list[Member] | None]) -> list[Member] | None:
    path = call.ledger.path(word, call.scope)
    entry = call.disk.entry(path) if path and word != "-" else None
    call.ledger.vague += path is None
    if not entry or entry.kind != "file" or entry.changed or not entry.origin or call.disk.exhausted:
        return None
    try:
        members = read(entry.origin) if has_content(entry.origin) else None
    except Exception:  # each unpacker has faults of its own, and any of them means the same here
        members = None
    call.disk.allowance -= 1000 + (len(members) if members is not None else _MAX_MEMBERS)
    return (
        None if members is None or any(".." in _names(m.name) or "\0" in m.name for m in members) else members
    )


def _tar_members(path: str) -> list[Member] | None:
    import tarfile

    members = []
    with tarfile.open(path) as archive:
        for each in archive:
            members.append(Member(each.name, each.isdir(), each.size, each.linkname if each.issym() else ""))
            if len(members) > _MAX_MEMBERS or each.offset_data + each.size > _MAX_UNPACKED or each.isdev():
                return None
        # tar skips a damaged header and goes on, where tarfile takes it for the end.
        archive.fileobj.seek(archive.offset)
        return None if archive.fileobj.read(512).strip(b"\0") else members


def _zip_members(path: str) -> list[Member] | None:
    import stat
    import zipfile

    if os.path.getsize(path) > _MAX_ZIP:
        return None
    with zipfile.ZipFile(path) as archive:
        found = archive.infolist()
    # unzip has its own ways with links and with names that aren't plain ASCII.
    odd = any(
        stat.S_ISLNK(e.external_attr >> 16) or not re.fullmatch(r"[ -:<-[\]-~]+", e.filename) for e in found
    )
    return (
        None
        if odd or len(found) > _MAX_MEMBERS
        else [Member(e.filename, e.is_dir(), e.file_size) for e in found]
    )


def _extract(
    call: Invocation, archive: str, members: list[Member] | None, folder: str, certain: bool, replaces: bool
) -> None:
    if members is None or call.ledger.path(folder, call.scope) is None:
        roles.apply(call, "into", [folder])
        call.ledger.concern(Risk.MEDIUM, f"{call.name} unpacks files into {folder}")
        return
    call.ledger.vague += 1  # it is no reader, even if the archive is empty
    if call.disk.kind(call.ledger.path(folder, call.scope) or "/") != "folder":
        call.scope = call.scope.dead()  # it stops when it can't go there
    made: set[str] = set()
    call.ledger.journal.note("unpack")
    with call.shell.perhaps(not certain):
        for member in (member for member in members if _names(member.name)):
            word = join(folder, "/".join(_names(member.name)))
            if (parent := os.path.dirname(word)) not in made:
                made.add(parent)
                make_folders(call, parent)
            _place(call, archive, member, word, replaces)
    call.succeeds = None


def _place(call: Invocation, archive: str, member: Member, word: str, replaces: bool) -> None:
    path = call.ledger.path(word, call.scope, follow=member.is_folder and call.program == "unzip") or "/"
    there = call.disk.kind(path)
    if member.is_folder and there == "folder":
        call.ledger.change(Step(Target(path, Act.ATTRIBUTES)), call.scope, False)
        return
    if member.is_folder and there:
        call.ledger.change(Step(Target(path, Act.DELETE)), call.scope)
    act = Act.CREATE if member.is_folder else Act.WRITE
    happens = True if replaces or there is None else False if call.arguments.has("-n", "-k") else None
    if not happens and not member.is_folder:
        source = join(call.ledger.path(archive, call.scope) or archive, "/".join(_names(member.name)))
        call.ledger.note_skip(source, path, call.scope, certain=happens is False)
    step = Step(Target(path, act), member.is_folder, member.size)
    call.ledger.change(step, call.scope, happens, replaces=True, link=member.link)
