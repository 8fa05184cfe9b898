"""Whether a command can run under the watcher and behave as it does bare."""

import os
import sys

from ai_cli.core.portable import user_id
from ai_cli.core.records import Act, Effects, Place
from ai_cli.run.report import is_watched
from ai_cli.safety.effects.real_files import real_files
from ai_cli.undo.state import observe


def why_unwatchable(effects: Effects, place: Place) -> str | None:
    if sys.platform != "linux":
        return "a run can be watched only on Linux"
    from ai_cli.run.linux.incompatible_programs import first_incompatible_program

    if program := first_incompatible_program(effects, place):
        return f"{program} can't run watched"
    if not all(map(is_watched, [target.path for target in (*effects.targets, *effects.reaches)])):
        return "files under /dev, /proc and /sys can't be watched"
    deleted = [target.path for target in effects.targets if target.act is Act.DELETE] if user_id() else []
    if real_files().may_measure(len(deleted)) and any(map(_is_closed_to_us, deleted)):
        return "a file that can't be read can't be saved"
    if effects.elevated and user_id():
        return "what runs as another user can't be watched"
    from ai_cli.run.linux.watcher import can_watch

    return None if can_watch() else "this system doesn't allow watching a run"


def _is_closed_to_us(path: str) -> bool:
    state = None if os.access(path, os.R_OK) else observe(path)
    return bool(state and state.is_file and state.uid != user_id())
