"""Records file-changing commands that the user's own shell ran, so that `undo` doesn't skip them."""

import os
import shutil
import time
from itertools import islice, tee

from ai_cli.core.errors import AiCliError
from ai_cli.core.paths import is_within
from ai_cli.core.records import Effects, Place
from ai_cli.core.spelling import real_path
from ai_cli.pipeline.session import Session
from ai_cli.safety.effects import analyse
from ai_cli.safety.masking import mask
from ai_cli.shell.hooks import Hook
from ai_cli.shell.hooks.typed import Typed
from ai_cli.undo.entry import Entry
from ai_cli.undo.snapshot import walk
from ai_cli.undo.state import observe
from ai_cli.undo.unsaved import Unsaved, note_unsaved

_WALK_LIMIT = 3000


def note_typed_lines(session: Session, hook: Hook) -> None:
    store, here = session.store, session.place
    entries = store.entries()
    noted: set[str] = set()
    for line in reversed(hook.typed):
        place = here._replace(cwd=real_path(line.cwd or here.cwd))
        ended = line.time or time.time()
        entries, from_newest = tee(entries)
        near = (e for e in from_newest if e.label.cwd == here.cwd or is_within(place.cwd, e.label.cwd))
        earlier = next((entry for entry in near if entry.created < ended), None)
        if earlier and place.cwd not in noted and _has_changed_files(line, place, earlier, hook):
            command = mask(line.command, session.secrets)
            for cwd in {place.cwd, here.cwd} - noted:
                note_unsaved(store, Unsaved(ended, command, cwd, session.undo_id))
                noted.add(cwd)


def _has_changed_files(line: Typed, place: Place, earlier: Entry, hook: Hook) -> bool:
    """The line is judged after the fact. Where that leaves doubt whether it did anything, the files tell."""
    try:
        effects = analyse(line.command, place, walk_limit=100)
    except AiCliError:
        return True
    found_nothing_left = not effects.beyond_files and not all(call.quiet for call in effects.calls)
    if line.command and not (effects.changes_files or found_nothing_left):
        return False
    # An older hook's last command may be one that ai-cli ran.
    is_doubtful = not line.command or line.status or not hook.reports or _calls_an_alias(effects, place)
    return not is_doubtful or _is_newer(place.cwd, effects, earlier.last_written)


def _calls_an_alias(effects: Effects, place: Place) -> bool:
    path = place.env.get("PATH")
    return any("/" not in name and not shutil.which(name, path=path) for name in effects.unknown_programs)


def _is_newer(cwd: str, effects: Effects, since: int) -> bool:
    """Whether anything in the folder, or at a target, may have changed since."""
    states = [state for _, state in islice(walk(cwd), _WALK_LIMIT)]
    is_whole = len(states) < _WALK_LIMIT
    for target in effects.targets:
        states.append(observe(target.path) or observe(os.path.dirname(target.path)))
    return any(state and state.ctime > since for state in states) or (not is_whole and effects.changes_files)
