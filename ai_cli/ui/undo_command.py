"""The `undo` and `redo` built-ins."""

import os
import shlex
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import cache
from itertools import islice, tee
from operator import indexOf

from ai_cli.core.errors import FAILED, AiCliError, DeclinedError, UsageError
from ai_cli.core.formatting import counted, size_text, some_of
from ai_cli.core.paths import relative, with_tilde
from ai_cli.core.portable import with_slashes
from ai_cli.core.records import Change
from ai_cli.pipeline.frontend import Outcome
from ai_cli.pipeline.session import Session
from ai_cli.ui import undo_view
from ai_cli.ui.console import Console
from ai_cli.ui.screen import Screen, Span
from ai_cli.undo.checkpoints.folder import CheckpointFolder
from ai_cli.undo.conflicts import Conflict
from ai_cli.undo.entry import Entry
from ai_cli.undo.journal import DamagedJournalError
from ai_cli.undo.relocation import find_renamed
from ai_cli.undo.restore import changes_of, restore
from ai_cli.undo.restore_plan import ConflictError, OnConflict, Restored
from ai_cli.undo.selection import NoSuchChangeError, steps_for
from ai_cli.undo.unsaved import Unsaved, latest_unsaved, note_unsaved
from ai_cli.undo.unwatched import finish_if_cut_off, is_pending

USAGE = "undo [N | last N | list | diff [N] | size | purge [N]] [--skip | --force] [-- PATH...]"
_OFFERED = 10
_CONFLICT_FLAGS = {"--skip": OnConflict.SKIP, "--force": OnConflict.FORCE}
_MOST_LISTED = 15  # on a terminal, where more would scroll the newest away


class UndoCommand:
    def __init__(self, console: Console, session: Session, text: str, is_redo: bool) -> None:
        before, dashes, paths = f" {text} ".partition(" -- ")
        words = before.lower().split()
        self._paths = _paths_in(paths, session.place.cwd) if dashes else []
        flags = {_CONFLICT_FLAGS[word] for word in words if word in _CONFLICT_FLAGS}
        if len(flags) > 1:
            raise UsageError("give --skip or --force, not both")
        self._on_conflict = flags.pop() if flags else OnConflict.STOP
        self._words = [word for word in words if word not in _CONFLICT_FLAGS]
        self._console = console
        self._session = session
        self._store = session.store
        self._is_redo = is_redo
        self._verb = "redo" if is_redo else "undo"
        self._stored = self._read_entries()

    def _all_entries(self) -> Iterator[Entry]:
        """Newest first. Each is read once, and only if it is reached."""
        self._stored, entries = tee(self._stored)
        return entries

    def _entries(self) -> Iterator[Entry]:
        return (entry for entry in self._all_entries() if entry.label.undone == self._is_redo)

    def _read_entries(self) -> Iterator[Entry]:
        find_once = cache(find_renamed)
        for entry in filter(None, map(self._completed, self._store.entries(self._note_unreadable))):
            entry.follow_rename(self._session.place.cwd, find_once)
            yield entry

    def _note_unreadable(self, folder: str) -> None:
        self._console.notice(f"{folder} is damaged or from a newer ai-cli, and is ignored")

    def _completed(self, entry: Entry) -> Entry | None:
        """Completes the entry of a run that was cut off. `None` for a run that has nothing to show yet."""
        if entry.label.files is not None or not any(map(is_pending, (entry, *entry.parts()))):
            return entry
        if self._session.options.goal == "run":
            self._finish(entry)
        if is_pending(entry) and entry.is_running and not entry.read().steps:
            if entry.label.cwd == self._session.place.cwd:
                self._console.notice(f"`{entry.label.command}` is still running, and is passed over")
            return None
        return self._store.find(entry.name)

    def _finish(self, entry: Entry) -> None:
        try:
            finish_if_cut_off(self._store, entry)
        except AiCliError as error:
            self._console.notice(str(error))

    def act(self) -> Outcome:
        if self._paths:
            return self._take_back([self._entry_for_paths()])
        match self._words:
            case []:
                return self._take_back(self._latest() if self._is_redo else [self._choose()])
            case _ if self._is_redo:
                raise UsageError("usage: redo [--skip | --force]")
            case [number] if number.isdecimal():
                return self._take_back([self._numbered(number)])
            case ["last"]:
                return self._take_back(self._next_in_turn())
            case ["last", count] if count.isdecimal():
                return self._take_back(self._next_in_turn(int(count)))
            case ["list" | "stack"]:
                return self._list()
            case ["diff", *number] if len(number) < 2:
                entry = self._numbered(number[0]) if number else self._latest()[0]
                return Outcome("", changes=self._show_diff(entry))
            case ["size"]:
                return self._size()
            case ["purge", *number] if len(number) < 2:
                return self._purge(self._numbered(number[0]) if number else None)
        raise UsageError(f"usage: {USAGE}")

    def _latest(self, count: int = 1) -> list[Entry]:
        """The latest entries of this session or this folder, never another project's."""
        session = self._session
        own: list[Entry] = []
        for entry in self._entries():
            if session.undo_id == entry.label.session or session.place.cwd == entry.label.cwd:
                own.append(entry)
                if len(own) == count:
                    return own
        if not own:
            elsewhere = (
                " here; `undo list` shows other folders' changes"
                if any(self._entries()) and not self._is_redo
                else ""
            )
            raise AiCliError(f"there is nothing to {self._verb}{elsewhere}")
        raise UsageError(f"this session and this folder have {counted(len(own), 'change')}")

    def _entry_for_paths(self) -> Entry:
        """Without a number, the latest that changed them, wherever it ran."""
        if len(self._words) == 1 and self._words[0].isdecimal():
            return self._numbered(self._words[0])
        if self._words not in ([], ["last"]):
            raise UsageError(f"usage: {self._verb} [N] -- PATH...")
        for entry in self._entries():
            with suppress(NoSuchChangeError, DamagedJournalError):
                steps_for(self._paths, entry.read().steps, entry.label.cwd)
                return entry
        names = some_of([relative(path, self._session.place.cwd) for path in self._paths])
        raise AiCliError(f"there is no change of {names} to {self._verb}")

    def _next_in_turn(self, count: int = 1) -> list[Entry]:
        """As `_latest`, unless that would skip a later command that wasn't saved."""
        entries = self._latest(count)
        if unsaved := self._unsaved_after(entries[-1]):
            passed = next(entry for entry in entries if entry.created < unsaved.time)
            way = f"`undo {self._number_of(passed)}` takes back the earlier `{passed.label.command}`"
            raise AiCliError(f"nothing was undone: {_not_saved(unsaved)}; {way}")
        return entries

    def _unsaved_after(self, entry: Entry) -> Unsaved | None:
        unsaved = latest_unsaved(self._store, self._session.place.cwd, self._session.undo_id)
        return unsaved if unsaved and unsaved.time > entry.created else None

    def _numbered(self, number: str) -> Entry:
        count = 0
        for count, entry in enumerate(self._entries(), 1):
            if number.isdecimal() and count == int(number):
                return entry
        raise UsageError(f"there is no entry {number}; `undo list` has {count}")

    def _number_of(self, entry: Entry) -> int:
        return indexOf(self._entries(), entry) + 1

    def _choose(self) -> Entry:
        if not (self._session.options.may_ask and any(self._entries())):
            return self._next_in_turn()[0]
        try:
            default = self._number_of(self._latest()[0])
        except AiCliError:
            default = 0
        self._show_entries(self._console.err, {*range(1, _OFFERED + 1), default})
        hint = f"Enter for {default}" if default else "none is from this folder"
        if default and (unsaved := self._unsaved_after(self._latest()[0])):
            self._console.notice(_not_saved(unsaved))
            default, hint = 0, "these are earlier"
        if not self._console.asker:
            raise DeclinedError("nothing was undone: there is no terminal to ask on; use `undo N` or --yes")
        reply = self._console.ask(f"Take back which? A number ({hint}), or [n]one: ")
        if reply is not None and reply.isdecimal():
            return self._numbered(reply)
        if reply is not None and default and reply.lower() in ("", "y", "yes"):
            return self._latest()[0]
        raise DeclinedError("nothing was undone")

    def _take_back(self, entries: list[Entry]) -> Outcome:
        if self._session.options.goal != "run":
            self._console.notice(f"nothing is changed; this is what {self._verb} would reverse")
            return Outcome(
                "", changes=tuple(change for entry in entries for change in self._show_diff(entry))
            )
        changes: tuple[Change, ...] = ()
        skipped: list[Conflict] = []
        for entry in entries:
            try:
                restored = self._restore(entry)
            except ConflictError as error:
                remedy = "--skip leaves them"
                if any(conflict.forceable for conflict in error.conflicts):
                    remedy += ", and --force replaces them but keeps a copy"
                details = self._as_details(error.conflicts)
                return Outcome("", FAILED, changes=changes, error=f"{error}; {remedy}", details=details)
            self._tell(entry, restored)
            changes += restored.changes
            skipped += restored.skipped
            if restored.skipped and self._on_conflict is OnConflict.FORCE:
                return Outcome("", FAILED, changes=changes, error="some files could not be brought back")
        return Outcome("", changes=changes, details=self._as_details(skipped))

    def _as_details(self, conflicts: list[Conflict]) -> tuple[tuple[str, object], ...]:
        cwd = self._session.place.cwd
        return (("conflicts", [{"path": relative(c.path, cwd), "reason": c.reason} for c in conflicts]),)

    def _restore(self, entry: Entry) -> Restored:
        try:
            return self._attempt(entry, self._on_conflict)
        except ConflictError as error:
            self._console.err.clipped("Since ", Span(f"{undo_view.title(entry)}:", "bold"))
            undo_view.show_conflicts(self._console.err, error.conflicts, self._session.place.cwd)
            may_ask = self._session.options.approves is None
            question = f"[s]kip these, [f]orce the {self._verb} and keep what it replaces, or do [N]othing: "
            reply = (self._console.ask(question) or "" if may_ask else "").lower()
            if reply not in ("s", "skip", "f", "force"):
                raise
            return self._attempt(entry, OnConflict.SKIP if reply[0] == "s" else OnConflict.FORCE)

    def _attempt(self, entry: Entry, on_conflict: OnConflict) -> Restored:
        with ExitStack() as working:

            def may_drop_redo(replaced: list[Conflict]) -> bool:
                working.close()
                return self._may_drop_redo(replaced)

            working.enter_context(self._console.working("Restoring"))
            return restore(self._store, entry, self._session.undo_id, on_conflict, may_drop_redo, self._paths)

    def _may_drop_redo(self, replaced: list[Conflict]) -> bool:
        """`--yes` gives up the command's own work, but never later work, which `--force` is to keep."""
        if self._session.options.approves is not None and not replaced:
            return True
        if self._session.options.approves is not None or not self._console.asker:
            if replaced:
                raise AiCliError(
                    "the disk has no room to keep the later work that --force replaces; use --skip"
                )
            return False
        lost = f" Later work on {counted(len(replaced), 'path')} would be lost for good." if replaced else ""
        reverse = "undo" if self._is_redo else "redo"
        return self._console.confirm(
            f"The disk has no room to keep what `{reverse}` needs.{lost} Go on without?"
        )

    def _tell(self, entry: Entry, restored: Restored) -> None:
        screen, reverse = self._console.err, "undo" if self._is_redo else "redo"
        done = ("Redid" if self._is_redo else "Undid") + (
            " part of" if restored.skipped or self._paths else ""
        )
        undo_view.show_undone(screen, done, entry, restored.changes, self._session.place.cwd)
        if restored.skipped:
            screen.line("Left as they are, with their backups still in the entry:")
            undo_view.show_conflicts(screen, restored.skipped, self._session.place.cwd)
        if not restored.has_redo:
            screen.line(f"The disk had no room to keep what this replaced, so there is no `{reverse}`.")
        elif restored.replaced:
            paths = counted(len(restored.replaced), "path")
            screen.line(f"Later work on {paths} was replaced; `{reverse}` brings it back.")
        if restored.was_interrupted and restored.has_redo:
            screen.line(f"That run had been cut off. `{reverse}` brings back all that this replaced.")
        for limit in restored.not_restored if not self._is_redo else ():
            screen.line(Span("Not covered:", "yellow"), f" {limit}")

    def _list(self) -> Outcome:
        if listed := list(self._entries()):
            shown = min(len(listed), _MOST_LISTED) if self._console.out.is_live else len(listed)
            self._show_entries(self._console.out, set(range(1, shown + 1)))
            if older := len(listed) - shown:
                self._console.notice(
                    f"{older:,} older ones are left out; `ai-cli undo list | less` shows all"
                )
        else:
            self._console.notice("there is nothing to undo")
        if held := sum(entry.size for entry in self._all_entries() if entry.label.undone):
            self._console.notice(
                f"what has been undone holds {size_text(held)} for `redo`, until `undo purge`"
            )
        entries = [
            {
                "number": n,
                "time": e.created,
                "folder": e.label.cwd,
                "request": e.label.request,
                "command": e.label.command,
                "summary": e.label.summary,
                "size": e.size,
            }
            for n, e in enumerate(listed, 1)
        ]
        return Outcome("", details=(("entries", entries),))

    def _show_entries(self, screen: Screen, numbers: set[int]) -> None:
        for number, entry in enumerate(islice(self._entries(), max(numbers)), 1):
            if number in numbers:
                undo_view.show_entry(screen, number, entry, self._session.place.cwd)

    def _show_diff(self, entry: Entry) -> tuple[Change, ...]:
        changes = changes_of(entry, diffs=True, paths=self._paths)
        undo_view.show_diff(self._console.out, entry, changes, self._session.place.cwd)
        return changes

    def _size(self) -> Outcome:
        store, size = self._store, self._store.size()
        self._console.out.line(
            f"{size_text(size)} of {size_text(store.quota)} in {store.folder};"
            f" each entry is kept for {counted(store.keep_days, 'day')}"
        )
        for checkpoint in reversed(store.checkpoints()):
            self._console.out.line(
                f"  {size_text(checkpoint.size)} is the checkpoint of {with_tilde(checkpoint.root)}"
            )
        return Outcome("", details=(("size", size), ("quota", store.quota)))

    def _purge(self, only: Entry | None) -> Outcome:
        entries = [only] if only else list(self._store.entries(self._note_unreadable))
        checkpoints = [] if only else self._store.checkpoints()
        holders: list[Entry | CheckpointFolder] = [*entries, *checkpoints]
        if not holders:
            raise AiCliError("there is nothing to purge")
        sizes = {holder: holder.size for holder in holders}
        kinds = [f"the backups of {counted(len(entries), 'change')}"] * bool(entries)
        kinds += [counted(len(checkpoints), "checkpoint")] * bool(checkpoints)
        what = f"{' and '.join(kinds)} ({size_text(sum(sizes.values()))})"
        if self._session.options.goal != "run":
            self._console.out.line(f"It would delete {what}.")
            return Outcome("")
        if self._session.options.approves is None and not self._console.confirm(f"Delete {what} for good?"):
            raise DeclinedError("nothing was purged" + ("" if self._console.asker else "; --yes approves it"))
        purged = {holder for holder in holders if holder.purge()}
        for entry in (entry for entry in entries if entry in purged and not entry.label.undone):
            label = entry.label
            note_unsaved(self._store, Unsaved(entry.created, label.command, label.cwd, label.session))
        self._console.err.line(f"Freed {size_text(sum(sizes[holder] for holder in purged))}.")
        if running := len(set(entries) - purged):
            raise AiCliError(
                f"{counted(running, 'change')} of a command that is still running could not be purged"
            )
        return Outcome("")


def _paths_in(text: str, cwd: str) -> list[str]:
    """Absolute, with their folders' symlinks resolved, as a journal has them."""
    try:
        words = shlex.split(text)
    except ValueError:
        raise UsageError("a quote in the paths isn't closed") from None
    if not words or "" in words:
        raise UsageError("give the paths to take back after --")
    paths = (os.path.abspath(os.path.join(cwd, os.path.expanduser(word))) for word in words)
    return [
        with_slashes(os.path.join(os.path.realpath(os.path.dirname(p)), os.path.basename(p))) for p in paths
    ]


def _not_saved(unsaved: Unsaved) -> str:
    command = f"`{unsaved.command}`" if unsaved.command else "one that your shell's history hides"
    return f"the last command that may have changed files, {command}, wasn't saved"
