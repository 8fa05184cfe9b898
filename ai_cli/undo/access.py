"""Reaches files behind folders that their owner has closed."""

import os
import stat
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import TypeVar

from ai_cli.portable import user_id
from ai_cli.undo.comparison import folders_above
from ai_cli.undo.state import is_folder, observe

Result = TypeVar("Result")


def with_access(paths: Sequence[str], act: Callable[[], Result]) -> Result:
    """Where the user's own read-only folders are in the way, opens them for this one act."""
    with suppress(PermissionError):
        return act()
    with ExitStack() as closing:
        for folder in sorted(folders_above(paths)):
            state = observe(folder)
            if state and is_folder(state) and state.uid == user_id() and ~state.mode & stat.S_IRWXU:
                os.chmod(folder, state.mode | stat.S_IRWXU)
                closing.callback(os.chmod, folder, state.mode)
        return act()
