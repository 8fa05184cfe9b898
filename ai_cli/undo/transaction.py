"""What one `undo` takes back: a command, or all the steps of a plan or a task."""

import time
from collections.abc import Iterable, Sequence

from ai_cli.core.errors import NO_SPACE, despite_full_disk
from ai_cli.core.records import Change
from ai_cli.safety.masking import mask, secrets_in
from ai_cli.undo.entry import Entry, Label
from ai_cli.undo.quota import Quota
from ai_cli.undo.relocation import identity_of
from ai_cli.undo.store import Store

HIDDEN_LINE = "(a line hidden from the history)"
_ROOM_TO_BEGIN = 64 << 10


class Transaction:
    """The undo entry of one command. Nothing is written until it is about to change files."""

    def __init__(self, store: Store, label: Label, secrets: Iterable[str] = (), hides: bool = False) -> None:
        """With `hides`, no text of the request or the command is kept."""
        self.store = store
        self._hides = hides
        self._secrets = (*secrets, *secrets_in(label.request, label.command))
        self._label = label._replace(request=self._masked(label.request), command=self._masked(label.command))

    def begin(self, command: str, cwd: str, beyond: tuple[str, ...]) -> Entry:
        """A locked entry for the next command."""
        return self._begin_entry(self._label_of(command, cwd, beyond))

    def end(self, entry: Entry | None, beyond: tuple[str, ...]) -> None:
        """Unlocks the entry, which is `None` for a command that saved nothing."""
        if entry:
            entry.unlock()

    def note_unsaved(self, command: str, cwd: str, paths: Sequence[str] = ()) -> bool:
        """Of a command that changes files with nothing saved. Returns whether that could be noted."""
        from ai_cli.undo.unsaved import Unsaved, note_unsaved

        return note_unsaved(
            self.store, Unsaved(time.time(), self._masked(command), cwd, self._label.session), paths
        )

    def _begin_entry(self, label: Label) -> Entry:
        label = label._replace(cwd_identity=identity_of(label.cwd))
        try:
            return self.store.begin(label)
        except OSError as error:
            if error.errno not in NO_SPACE or not Quota(self.store, 0).clear_disk_for(_ROOM_TO_BEGIN):
                raise
        return self.store.begin(label)

    def _label_of(self, command: str, cwd: str, beyond: tuple[str, ...]) -> Label:
        return self._label._replace(command=self._masked(command), cwd=cwd, beyond=beyond)

    def _masked(self, text: str) -> str:
        """Masks secrets in a label, as in the history. The backups themselves are never masked."""
        return HIDDEN_LINE if self._hides else mask(text, self._secrets)


class Series(Transaction):
    """The undo entry of several steps. Each has its own part, so a late step costs no more than the first."""

    def __init__(self, store: Store, label: Label, secrets: Iterable[str] = (), hides: bool = False) -> None:
        super().__init__(store, label, secrets, hides)
        self.whole: Entry | None = None
        self._unsaved: tuple[str, str, Sequence[str]] | None = None

    def begin(self, command: str, cwd: str, beyond: tuple[str, ...]) -> Entry:
        if not self.whole:
            self.whole = self._begin_entry(self._label._replace(size=0))
        return self.whole.add_part(self._label_of(command, cwd, beyond))

    def end(self, entry: Entry | None, beyond: tuple[str, ...]) -> None:
        super().end(entry, beyond)
        self._label = self._label._replace(beyond=tuple(dict.fromkeys((*self._label.beyond, *beyond))))
        if self.whole:
            size = self.whole.size + (entry.size if entry else 0)
            with despite_full_disk():
                self.whole.relabel(beyond=self._label.beyond, size=size)

    def note_unsaved(self, command: str, cwd: str, paths: Sequence[str] = ()) -> bool:
        """Where other steps are saved, their entry names what this one left out."""
        self._unsaved = command, cwd, paths
        return bool(self.whole) or super().note_unsaved(command, cwd, paths)

    def close(self) -> tuple[Change, ...]:
        """Ends the series, and returns the net changes."""
        from ai_cli.undo.restore import changes_of

        if not self.whole:
            return ()
        try:
            if not self.whole.parts():
                self.whole.delete()
                self.whole = None
                if self._unsaved:
                    self.note_unsaved(*self._unsaved)
                return ()
            changes = changes_of(self.whole)
            with despite_full_disk():
                self.whole.note_changes(changes)
            return changes
        finally:
            if self.whole:
                self.whole.unlock()
