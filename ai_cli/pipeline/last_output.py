"""Keeps what a command printed, and finds it again for a request such as "why did that fail"."""

import os
import time
from itertools import islice

from ai_cli.core.records import Effects
from ai_cli.core.spelling import real_path
from ai_cli.pipeline.session import Session
from ai_cli.run.output_capture import Captured
from ai_cli.safety.effects.secret_files import keeps_secrets
from ai_cli.safety.masking import mask
from ai_cli.storage import last_run
from ai_cli.storage.context import Thread
from ai_cli.storage.last_run import LastRun

_MOST_WORDS = 2000  # of a command, that are looked at for a secret file
_FRESH_SECONDS = 600  # for which "those" may mean the files of a command that was not run


def note(session: Session, command: str, status: int, captured: Captured, effects: Effects) -> None:
    output = None if _names_a_secret_file(effects, session.place.cwd) else captured.output
    text, is_whole = (captured.errors, False) if output is None else (output, True)
    run = LastRun(command, status, text, is_whole, session.place.cwd, session.shell_id, time.time())
    run = run.masked(session.secrets)
    if session.keeps_records:
        last_run.keep(run)
    else:
        session.forget_output(run.folder)
    session.last_run = run


def referred_to(session: Session, thread: Thread) -> tuple[LastRun | None, Thread]:
    """The run that a request about output means, and the thread, unless that is about something earlier."""
    if not (last := _last(session)):
        return None, thread
    proposals = [each for each in thread if each.command]
    if not proposals or any(last.command in mask(each.command, session.secrets) for each in proposals):
        return last, thread
    latest = proposals[-1]
    if latest.status is None and latest.time > max(last.time, time.time() - _FRESH_SECONDS):
        return last if last.status else None, thread
    return last, ()


def _last(session: Session) -> LastRun | None:
    """This session's, or else the calling shell's, or else the last that ai-cli ran in this folder."""
    if session.ran:
        return session.last_run
    hook, kept = session.hook, last_run.kept(session.place.cwd, session.shell_id)
    if not (hook and hook.last_command.strip() and hook.last_status is not None):
        return kept
    own = LastRun(hook.last_command.strip(), hook.last_status, is_whole=False).masked(session.secrets)
    is_only_a_move = own.command.split()[0] in ("cd", "pushd", "popd", "clear") and not own.status
    return kept if kept and (kept[:2] == own[:2] or is_only_a_move) else own


def _names_a_secret_file(effects: Effects, cwd: str) -> bool:
    words = islice((word for call in effects.calls for word in (*call.reads, *call.words)), _MOST_WORDS)
    files = filter(os.path.isfile, (os.path.join(cwd, word) for word in words))
    return any(keeps_secrets(file) or keeps_secrets(real_path(file)) for file in files)
