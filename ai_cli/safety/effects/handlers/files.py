"""Removing and making files and folders, and changing their modes."""

import os
import re

from ai_cli.core.records import Act, Risk, Step, Target
from ai_cli.safety.effects.batches import representatives
from ai_cli.safety.effects.disk import parent_of
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.modes import is_followed
from ai_cli.safety.effects.values import SPLIT, is_known, known_start


def rm(call: Invocation) -> None:
    call.succeeds = True
    asks = call.arguments.last_of("-f", "-i", "-I", "--interactive") not in (None, "-f")
    for word in representatives(call.ledger, call.operands, call.scope):
        path = call.locate(word, Act.DELETE, follow=False, tree=call.tree)
        if path is None:
            continue
        kind = call.disk.kind(path)
        happens: bool | None = kind is not None and os.path.basename(word.rstrip("/")) not in (".", "..")
        if kind == "folder" and not call.tree:
            happens = call.arguments.has("-d") and not call.disk.names(path)
        elif word.endswith("/") and kind != "folder":
            happens = False
        target = Target(path, Act.DELETE, call.tree and kind in ("folder", None))
        done = call.ledger.change(Step(target), call.scope, None if asks and happens else happens)
        missing = kind is None or (word.endswith("/") and kind != "folder")
        call.note(True if missing and call.arguments.has("-f") else done)


def shred(call: Invocation) -> None:
    """shred overwrites a file through any link, and removes it with `-u`. Its kin always remove it."""
    ledger = call.ledger
    removes = call.arguments.has("-u", "--remove") or not (
        "shred" in call.program or call.arguments.has("-k")
    )
    for word in call.operands:
        path = ledger.path(word, call.scope)
        if path is None:
            folder = "".join(known_start(word).rpartition("/")[:2]) or "."
            place = ledger.path(folder, call.scope) or call.disk.resolve(ledger.cwd)
            ledger.shredded.append(Target(place, Act.ATTRIBUTES, tree=True))
        elif (kind := call.disk.kind(path)) != "other" and (call.tree or kind != "folder") and word != "-":
            act = Act.DELETE if removes else Act.WRITE
            ledger.shredded.append(Target(path, act, call.tree and kind != "file"))
        if word != "-":
            ledger.write(word, call.scope, Act.WRITE, call.tree, edits=not (path and call.disk.peek(path)))
        if word != "-" and removes:
            ledger.write(word, call.scope, Act.DELETE, call.tree)


def rmdir(call: Invocation) -> None:
    call.succeeds = True
    ledger = call.ledger
    selecting, ledger.selecting = ledger.selecting, False  # it can't delete anything that holds a file
    for word in call.operands:
        while path := call.locate(word, Act.ATTRIBUTES if not is_known(word) else Act.DELETE, follow=False):
            is_folder = call.disk.kind(path) == "folder"
            empty = is_folder and not call.disk.names(path)
            if empty or not call.disk.peek(path):
                ledger.change(Step(Target(path, Act.DELETE)), call.scope, empty)
            call.note(empty or None)
            ledger.vague += not empty
            word = os.path.dirname(word.rstrip("/"))
            if not (empty and call.arguments.has("-p")) or word in ("", "/"):
                break
    ledger.selecting = selecting


def mkdir(call: Invocation) -> None:
    call.succeeds = True
    for word in call.operands:
        if not is_known(word):
            call.ledger.unknown_folders.add(word.removesuffix(SPLIT))
        if call.arguments.has("-p"):
            make_folders(call, word)
        elif path := call.locate(word.rstrip("/") or word, Act.CREATE, follow=False):
            call.note(_make_folder(call, path, call.disk.entry(path) is None))


def make_folders(call: Invocation, word: str) -> None:
    """As `mkdir -p`."""
    last = call.locate(word, Act.CREATE, follow=True)
    names = word[:4096].split("/")
    for count in range(1, len(names) + 1) if last else ():
        path = call.ledger.path("/".join(names[:count]) or "/", call.scope) or "/"
        entry = call.disk.peek(path)
        if entry is None or (entry.kind == "folder" and path in call.disk.doubtful):
            call.note(_make_folder(call, path, True))
        elif entry.kind != "folder":
            call.ledger.journal.note("blocked", path)
            call.note(False)
            return
        elif count == len(names):
            _make_folder(call, path, False)


def _make_folder(call: Invocation, path: str, happens: bool) -> bool | None:
    return call.ledger.change(Step(Target(path, Act.CREATE), is_folder=True), call.scope, happens)


def touch(call: Invocation) -> None:
    call.succeeds = True
    for word in representatives(call.ledger, call.operands, call.scope, in_place=True):
        path = call.locate(word, Act.ATTRIBUTES, follow=not call.arguments.has("-h"))
        if path is None or path == "/dev/null":
            continue
        exists = call.disk.peek(path) is not None
        act = Act.ATTRIBUTES if exists or path in call.disk.doubtful else Act.CREATE
        call.ledger.check_other_names(path)
        happens = exists or not (call.arguments.has("-c", "-h") or word.endswith("/"))
        call.note(call.ledger.change(Step(Target(path, act)), call.scope, happens) or None)


def truncate(call: Invocation) -> None:
    for word in call.operands if re.fullmatch(r"<?0+[a-zA-Z]*", call.arguments.value("-s") or "") else ():
        call.ledger.note_emptied(word, call.scope)
    call.apply_operands()


def tee(call: Invocation) -> None:
    """Handles `tee`, which truncates its files at once, as a redirect does."""
    for word in () if call.arguments.has("-a") else call.operands:
        call.ledger.note_truncated(word, call.scope)
    call.apply_operands()


def chmod(call: Invocation) -> None:
    arguments = call.arguments
    modes = [operand.value for operand in arguments.operands if not operand.spec["role"]]
    modes += [
        flag.written + "".join(flag.values)
        for flag in arguments.flags
        if flag.spec and "-w" in flag.spec["names"]
    ]
    mode = ",".join(modes)
    if re.fullmatch(r"[-+=]ai?#?", mode) or "-a" in arguments.words:  # as macOS writes it
        call.ledger.beyond("a file's access list")
    danger = _danger(mode)
    if danger:
        call.ledger.concern(Risk.HIGH, f"chmod {mode} {danger}")
    locks_out = re.fullmatch(r"0*[0-7]{0,2}|0?[0-46][0-7]{2}|[ua]*(-\w*[rx]\w*|=[rw]*)", mode)
    _change_attributes(call, follow=True, ruinous=bool(danger or locks_out), mode=mode)


def _danger(mode: str) -> str:
    if not is_known(mode):
        return "sets a mode that is known only when it runs"
    for clause in mode.split(","):
        digits = re.fullmatch(r"[+=]?([0-7]+)", clause)
        if int(digits[1], 8) & 0o002 if digits else re.match(r"[ug]*[oa].*[+=][rxXst]*[wug]", clause):
            return "lets every user write"
        if int(digits[1], 8) & 0o4000 if digits else re.match(r"(?![go]+[+=]).*[+=][rwxXt]*s", clause):
            return "lets a program run with its owner's rights"
    return ""


def chown(call: Invocation) -> None:
    _change_attributes(call, follow=not call.arguments.has("-h") and not call.tree, ruinous=False)


def _change_attributes(call: Invocation, follow: bool, ruinous: bool, mode: str = "") -> None:
    ledger, home = call.ledger, call.ledger.path(call.scope.text("HOME"), call.scope)
    words = [operand.value for operand in call.arguments.operands if operand.spec["role"]]
    mode = mode if mode and is_followed(mode) and not call.arguments.doubts else ""
    for word in representatives(ledger, words, call.scope, in_place=True):
        path = call.locate(word, Act.ATTRIBUTES, follow, call.tree)
        if path is None:
            continue
        kind = call.disk.kind(path)
        tree = call.tree and kind in ("folder", None)
        if tree:
            ledger.concern(Risk.HIGH, f"{call.name} reaches everything below {word}")
        everything = tree and (path == home or (parent_of(path) == home and home in ledger.sweeps))
        if ruinous and (everything or path == "/"):
            ledger.concern(
                Risk.CRITICAL, f"{call.name} would wreck {'the system' if path == '/' else 'the home folder'}"
            )
        ledger.check_other_names(path)
        ledger.change(Step(Target(path, Act.ATTRIBUTES, tree), mode=mode), call.scope, kind is not None)
