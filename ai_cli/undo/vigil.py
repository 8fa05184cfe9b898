"""Tells a long command's changes from those that others make while it runs.

Once the command has let go of a path, its state is noted. If that differs when the command comes back
to the path, or at the end, someone else has been at it.
"""

import time
from itertools import islice

from ai_cli.undo.backups import may_have_writer
from ai_cli.undo.state import FileState, is_folder, observe

_REST_SECONDS = 0.2  # since the command last reached for a path
_SLOWEST_CALL_SECONDS = 2
_AT_ONCE = 500

Sign = tuple[object, ...] | None


class Vigil:
    def __init__(self) -> None:
        self._in_use: dict[str, float] = {}  # oldest first
        self._noted: dict[str, Sign] = {}
        self._disturbed: set[str] = set()
        self._latest = 0.0

    def before_change(self, path: str) -> None:
        if path in self._noted and self._noted.pop(path) != _sign(path):
            self._disturbed.add(path)
        self._in_use.pop(path, None)
        self._in_use[path] = self._latest = time.monotonic()

    def forget(self) -> None:
        """Before a folder moves, after which paths mean other files."""
        self._note_disturbed()
        self._in_use = dict.fromkeys(self._noted, time.monotonic()) | self._in_use
        self._noted.clear()

    def look(self, is_in_a_call: bool, rest: float = _REST_SECONDS) -> None:
        """With `is_in_a_call`, the latest change may not have been made yet."""
        now = time.monotonic()
        if is_in_a_call and now - self._latest < _SLOWEST_CALL_SECONDS:
            return
        for path, since in list(islice(self._in_use.items(), _AT_ONCE)):
            if now - since < rest:
                break
            del self._in_use[path]
            state = observe(path)
            if state and state.is_file and may_have_writer(path, state):
                self._in_use[path] = since  # it is looked at again after all the others
            elif not (is_folder(state) or (state and state.is_shared)):
                self._noted[path] = _sign_of(state)

    def end(self) -> set[str]:
        """The paths that others have changed."""
        self._note_disturbed()
        self._in_use, self._noted = {}, {}
        return self._disturbed

    def _note_disturbed(self) -> None:
        self._disturbed.update(path for path, sign in self._noted.items() if sign != _sign(path))


def _sign(path: str) -> Sign:
    return _sign_of(observe(path))


def _sign_of(state: FileState | None) -> Sign:
    return state and (state.number, state.mode, state.size, state.mtime)
