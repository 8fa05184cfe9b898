"""The checks of `ai-cli doctor`: tries each feature, and says how to enable those that don't work."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ai_cli.config import BACKENDS
from ai_cli.core.errors import AiCliError
from ai_cli.core.formatting import counted, size_text
from ai_cli.core.records import Backend
from ai_cli.pipeline.session import Session
from ai_cli.providers import PROVIDERS, Connection, ModelHost
from ai_cli.run.executor import Launch

_SECONDS = 5


class Finding(NamedTuple):
    part: str
    state: Literal["ok", "absent", "broken"]
    detail: str
    remedy: str = ""


def findings(session: Session) -> Iterator[Finding]:
    """Runs the checks. Those that fork come before any that may start a thread."""
    yield _shell(session)
    yield _backups(session)
    yield _watching(session)
    yield _sandbox(session)
    yield _confinement()
    yield from (_back_end(name, session) for name in BACKENDS)


def _shell(session: Session) -> Finding:
    shell = session.place.shell
    if path := shutil.which(shell):
        return Finding("shell", "ok", f"commands are written for {shell}, and run by {path}")
    return Finding(
        "shell", "broken", f"{shell} is not on the PATH", "install it, or choose another with --shell"
    )


def _backups(session: Session) -> Finding:
    store = session.store
    if obstacle := store.obstacle():
        return Finding("backups", "broken", obstacle, "set AI_CLI_HOME to a folder that you can write in")
    held = f"holding {size_text(store.size())} of at most {size_text(store.quota)}"
    return Finding("backups", "ok", f"in {store.folder}, {held}")


def _watching(session: Session) -> Finding:
    without_it = "only predicted files and a checkpoint of the project are saved"
    if absent := _unavailable(session.settings.watch, "undo", "watching a run", "AI_CLI_WATCH", without_it):
        return absent
    from ai_cli.run.linux.watcher import can_watch

    if not can_watch():
        remedy = "allow ptrace and seccomp (kernel.yama.ptrace_scope below 2), and leave any debugger"
        return Finding("undo", "broken", f"this system doesn't allow watching a run, so {without_it}", remedy)
    return Finding("undo", "ok", "runs are watched, so any program's changes to files are saved")


def _sandbox(session: Session) -> Finding:
    without_it = "previews are predicted, not rehearsed"
    if absent := _unavailable(
        session.settings.rehearse, "sandbox", "the sandbox", "AI_CLI_REHEARSE", without_it
    ):
        return absent
    from ai_cli.run.linux.landlock import abi
    from ai_cli.run.linux.rehearsal import SandboxError, rehearse

    with tempfile.TemporaryDirectory() as scratch:
        place = session.place._replace(cwd=os.path.realpath(scratch), shell="bash")
        try:
            changes = rehearse(Launch(": > probe", place), [place.cwd], _SECONDS).changes
            fault = "" if changes and not os.listdir(scratch) else "its self-test failed"
        except (SandboxError, AiCliError) as error:
            fault = str(error)
    if fault:
        return Finding("sandbox", "broken", f"it did not start ({fault}), so {without_it}", _sandbox_remedy())
    detail = f"previews are rehearsed on an overlay, with no network (Landlock ABI {abi()})"
    return Finding("sandbox", "ok", detail)


def _sandbox_remedy() -> str:
    if sys.platform != "linux":
        return "use Linux 5.19 or later, with unprivileged user namespaces and Landlock"
    from ai_cli.run.linux import landlock

    lack = landlock.lack()
    return lack.remedy if lack else "allow unprivileged user namespaces, overlay mounts and ptrace"


def _unavailable(is_on: bool, part: str, means: str, switch: str, without_it: str) -> Finding | None:
    """The finding for a Linux-only part that is missing or turned off; `None` if it should work."""
    if sys.platform != "linux":
        return Finding(part, "absent", without_it, f"{means} needs Linux; WSL 2 or a virtual machine will do")
    if not is_on:
        return Finding(part, "absent", f"{means} is turned off, so {without_it}", f"set {switch}=on")
    return None


def _confinement() -> Finding:
    from ai_cli.run.bounds import has_sandbox

    if has_sandbox():
        return Finding("agent", "ok", "its commands are confined to the workspace")
    detail = "its commands can't be confined, so it asks about each one above low"
    return Finding("agent", "absent", detail, _sandbox_remedy())


def _back_end(name: str, session: Session) -> Finding:
    settings = session.settings
    backend = settings.backend_named(name)
    if backend not in (*settings.configured_backends, settings.backend):
        return Finding(name, "absent", "not set up", PROVIDERS[name].set_up)
    if settings.mode != "llm":
        return Finding(name, "absent", "set up, but not tried in fallback mode", "use --mode llm")
    try:
        with Connection(backend._replace(timeout=_SECONDS)) as server:
            return _served(backend, server.models(), backend == settings.backend)
    except AiCliError as error:
        cause, _, remedy = str(error).removeprefix(f"{name}: ").rpartition("; ")
        return Finding(name, "broken", cause or remedy, remedy if cause else PROVIDERS[name].set_up)


def _served(backend: Backend, models: list[str], is_first: bool) -> Finding:
    name, wanted, kind = backend.name, backend.model, PROVIDERS[backend.name]
    has_it = wanted in {*models, *(model.removesuffix(":latest") for model in models)}
    if not models or (wanted and not has_it):
        pull = f"run `{kind.pull_command} {wanted}`, or " if issubclass(kind, ModelHost) and wanted else ""
        detail = f"it answers, but doesn't list {wanted or 'any model'}"
        return Finding(name, "broken", detail, f"{pull}choose one with /model {name} at the prompt")
    detail = f"it answers, and has {wanted or counted(len(models), 'model')}"
    return Finding(name, "ok", detail + ("; it is asked first" if is_first else ""))
