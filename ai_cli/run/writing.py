"""Replaces or creates one file under the journal, and atomically unless it has other hard links."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import NamedTuple

from ai_cli.core.errors import AiCliError
from ai_cli.core.records import Act, Call, Effects, Step, Target
from ai_cli.run.protection import Method, UndoPlan
from ai_cli.run.report import Observer, Report
from ai_cli.undo.backups import Backups
from ai_cli.undo.quota import Quota
from ai_cli.undo.recorder import Recorder
from ai_cli.undo.sealing import seal
from ai_cli.undo.transaction import Transaction


class Write(NamedTuple):
    """`path` has its symlinks resolved. `before` is what the file held when the change was worked out."""

    tool: str  # the name by which a policy knows it
    path: str
    before: bytes | None
    after: bytes
    keeps_links: bool = True  # the file's other names get the change too

    def effects(self, name: str) -> Effects:
        target = Target(self.path, Act.WRITE)
        return Effects(
            targets=(target,),
            steps=(Step(target, size=len(self.after)),),
            calls=(Call(self.tool, (name,), quiet=False),),
        )


def write_protected(
    write: Write, label: str, cwd: str, plan: UndoPlan, transaction: Transaction, observer: Observer
) -> Report:
    _check_unchanged(write)
    entry = None if plan.method is Method.NOTHING else transaction.begin(label, cwd, plan.limits)
    try:
        if not entry:
            transaction.note_unsaved(label, cwd, [write.path])
            _replace(write, None)
            return Report(0)
        quota = Quota(transaction.store, plan.free, observer.may_exceed_quota)
        recorder = Recorder(entry, Backups(entry, quota))
        try:
            with entry.heartbeat():
                _replace(write, recorder)
        finally:
            changes = seal(entry, recorder.journal).changes
        return Report(0, changes, tuple(recorder.gaps), entries_dropped=quota.dropped)
    finally:
        transaction.end(entry, plan.limits)


def _check_unchanged(write: Write) -> None:
    try:
        with open(write.path, "rb") as file:
            found = file.read(len(write.before or b"") + 1)
    except FileNotFoundError:
        found = None
    if found != write.before or os.path.realpath(write.path) != write.path:
        raise AiCliError("not written: the file has changed meanwhile")


def _replace(write: Write, recorder: Recorder | None) -> None:
    if write.keeps_links and write.before is not None and os.stat(write.path).st_nlink > 1:
        _rewrite(write, recorder)
        return
    folder = os.path.dirname(write.path)
    for missing in _missing_folders(folder):
        with _saving(recorder, missing) if recorder else nullcontext():
            os.mkdir(missing)
    draft = os.path.join(folder, f".ai-cli-draft-{os.urandom(6).hex()}")
    try:
        with _saving(recorder, draft) if recorder else nullcontext():
            descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
        with open(descriptor, "wb") as file:
            if write.before is not None:
                _take_attributes(write.path, draft)
            file.write(write.after)
        with _saving(recorder, write.path, source=draft) if recorder else nullcontext():
            os.replace(draft, write.path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def _rewrite(write: Write, recorder: Recorder | None) -> None:
    """In place, so that the file's other names get the change too."""
    with open(write.path, "r+b") as file:
        if recorder:
            recorder.before_write(write.path)
            recorder.commit()
        file.write(write.after)
        file.truncate()


@contextmanager
def _saving(recorder: Recorder, path: str, source: str = "") -> Iterator[None]:
    try:
        if source:
            recorder.before_rename(source, path)
        else:
            recorder.before_create(path)
        yield
    except OSError:
        recorder.cancel()
        raise
    except KeyboardInterrupt:
        recorder.conclude()
        raise
    recorder.commit()


def _missing_folders(folder: str) -> list[str]:
    """Outermost first."""
    return [] if os.path.lexists(folder) else [*_missing_folders(os.path.dirname(folder)), folder]


def _take_attributes(original: str, draft: str) -> None:
    found = os.stat(original)
    if sys.platform != "win32":
        with suppress(PermissionError):
            os.chown(draft, found.st_uid, found.st_gid)
    shutil.copystat(original, draft)
    os.utime(draft)
