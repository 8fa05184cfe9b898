"""Chooses the projects to checkpoint for a command, and says what they cover."""

import os
import time
from collections.abc import Iterator
from typing import NamedTuple

from ai_cli.core.formatting import size_text, some_of
from ai_cli.core.paths import is_within, relative, with_tilde
from ai_cli.core.portable import with_slashes
from ai_cli.core.records import Act, Effects, Place
from ai_cli.core.spelling import real_path
from ai_cli.undo.checkpoints.folder import CheckpointFolder
from ai_cli.undo.checkpoints.projects import CACHES, projects_of, repository_elsewhere
from ai_cli.undo.checkpoints.survey import MOST_BYTES, Survey, TooLargeError, survey
from ai_cli.undo.store import Store

_MOST_FOLDERS = 4
_RETRY_SECONDS = 600
_too_large: dict[str, tuple[float, str]] = {}  # or a prompt or a hook would pay to find that at every line


class CheckpointPlan(NamedTuple):
    surveys: tuple[Survey, ...] = ()
    covered: tuple[str, ...] = ()  # in words
    refused: tuple[str, ...] = ()  # why a folder that the command works in gets no checkpoint
    growth: int = 0  # the bytes that they will add


def plan_checkpoints(effects: Effects, place: Place, store: Store) -> CheckpointPlan:
    """Reads statuses, and writes nothing."""
    if not effects.unforeseen:
        return CheckpointPlan()
    home = real_path(os.path.expanduser("~"))
    words = " ".join(word for call in effects.calls for word in call.words)
    removed = [t.path for t in effects.targets if t.tree and t.act in (Act.DELETE, Act.MOVE)]
    surveys: list[Survey] = []
    refused = ["it works in a folder that is known only when it runs"] * ("" in effects.work_folders)
    folders = sorted(set(_work_folders(effects, place)), key=len)
    for folder in folders[:_MOST_FOLDERS]:
        is_saved_whole = any(is_within(os.path.dirname(folder), tree) for tree in removed)
        if is_saved_whole or any(is_within(folder, each.bounds.root) for each in surveys):
            continue
        found = _first_that_fits(projects_of(folder, home), f"{words} {folder}", store)
        if isinstance(found, str):
            refused.append(found or f"{with_tilde(folder)} is not a project, so it gets no checkpoint")
            continue
        surveys = [*(each for each in surveys if not is_within(each.bounds.root, found.bounds.root)), found]
        git = repository_elsewhere(found.bounds.root)
        if git and not any(is_within(git, each.bounds.root) for each in surveys):
            history = _first_that_fits([git], "", store)
            surveys += [] if isinstance(history, str) else [history]
    growth = sum(max(0, s.size - CheckpointFolder.of(store.folder, s.bounds.root).size) for s in surveys)
    return CheckpointPlan(tuple(surveys), tuple(_covered(surveys, place.cwd)), tuple(refused), growth)


def _work_folders(effects: Effects, place: Place) -> Iterator[str]:
    for folder in (*(effects.work_folders or (place.cwd,)), *(reach.path for reach in effects.reaches)):
        folder = folder or place.cwd
        while not os.path.isdir(folder) and os.path.dirname(folder) != folder:
            folder = os.path.dirname(folder)
        yield real_path(folder)


def _first_that_fits(roots: list[str], words: str, store: Store) -> Survey | str:
    """Or else why the last doesn't."""
    why = ""
    for root in roots:
        until, why = _too_large.get(root, (0, ""))
        if until < time.monotonic():
            try:
                room = min(MOST_BYTES, store.room_for_checkpoint(root))
                return survey(root, words, with_slashes(store.folder), room)
            except TooLargeError as error:
                why = f"{with_tilde(root)} {error}, so it gets no checkpoint"
                _too_large[root] = time.monotonic() + _RETRY_SECONDS, why
    return why


def _covered(surveys: list[Survey], cwd: str) -> Iterator[str]:
    if surveys:
        yield f"files outside {some_of([with_tilde(each.bounds.root) for each in surveys])} aren't saved"
    left_out = [path for each in surveys for path in sorted(each.bounds.left_out)]
    names = [relative(path, cwd) for path in left_out if os.path.basename(path) not in CACHES]
    sizes = {f"files over {size_text(each.bounds.largest)}" for each in surveys if each.has_larger_files}
    if names or sizes:
        yield f"{some_of([*sizes, *names])} {'is' if len(names) == 1 and not sizes else 'are'} left out"
