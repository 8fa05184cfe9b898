"""Runs a command in the sandbox, and reads from the overlays what it changed."""

import os
import select
import signal
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ai_cli.core.formatting import size_text
from ai_cli.core.records import Change, Rehearsal
from ai_cli.run.executor import Launch, exec_command, shell_status
from ai_cli.run.linux import kernel, landlock, sandbox
from ai_cli.run.linux.connections import Connections
from ai_cli.run.linux.rehearsal_monitor import MONITOR_RULES, RULES_FOR_FORESEEN_REMOVALS, RehearsalMonitor
from ai_cli.run.linux.seccomp import Rule
from ai_cli.run.linux.tracer import Tracer
from ai_cli.run.posix.helper import Channel, Helper
from ai_cli.run.report import Streams
from ai_cli.undo.comparison import Version, list_changes
from ai_cli.undo.state import FileState, is_folder, names_in, observe

SIZE_LIMIT = 512 << 20
_LISTING_SECONDS = 60
_PRINTED_KEPT = 1 << 16  # bytes of each stream
_TOO_LARGE = f"it writes more than a rehearsal's {size_text(SIZE_LIMIT)}"


class SandboxError(Exception):
    """Nothing was run."""


def rehearse(
    launch: Launch, folders: Iterable[str], seconds: float, traces_removals: bool = True
) -> Rehearsal:
    if lack := landlock.lack():
        raise SandboxError(lack.what)
    roots = sandbox.overlay_roots(folder for folder in folders if _may_write_in(folder))
    owners = [sandbox.own_status(root) for root in roots]
    sources, sinks = zip(os.pipe(), os.pipe(), strict=True)
    printed = {source: bytearray() for source in sources}
    rules = MONITOR_RULES if traces_removals else RULES_FOR_FORESEEN_REMOVALS
    stage = _Stage(launch, launch.argv(), roots, owners, seconds, sinks, rules)
    helper = Helper(lambda channel: _enter(channel, stage))
    try:
        if (message := helper.channel.receive()) == ("entered",):
            sandbox.map_ids(helper.pid)
            helper.channel.send("mapped")
            message = _await_report(helper.channel, printed, seconds + _LISTING_SECONDS)
    except OSError as error:
        raise SandboxError(error.strerror) from error
    finally:
        os.kill(helper.pid, signal.SIGKILL)
        helper.close()
        for descriptor in (*sources, *sinks):
            os.close(descriptor)
    if not message or message[0] != "rehearsed":
        raise SandboxError(message[1] if message else "the sandbox did not answer")
    _, status, changes, doubts, read_only = message
    output, errors = map(bytes, printed.values())
    return Rehearsal(status, tuple(map(Change._make, changes)), doubts, read_only, output, errors)


def _await_report(channel: Channel, printed: dict[int, bytearray], seconds: float) -> Any:
    """Meanwhile it empties the command's pipes into `printed`, so that the command never waits."""
    deadline, report = time.monotonic() + seconds, channel.descriptors[0]
    while ready := select.select([*printed, report], [], [], max(0, deadline - time.monotonic()))[0]:
        if ready == [report]:
            return channel.receive()
        for source in printed.keys() & ready:
            printed[source] += os.read(source, _PRINTED_KEPT)[: _PRINTED_KEPT - len(printed[source])]
    return None


def _may_write_in(folder: str) -> bool:
    """An overlay's root is the user's own, so one on a folder closed to them would allow too much."""
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    return os.access(folder, os.W_OK) or sandbox.own_status(folder) is not None


class _Stage(NamedTuple):
    launch: Launch
    argv: list[str]
    roots: list[str]
    owners: list[os.stat_result | None]
    seconds: float
    sinks: tuple[int, ...]  # for its standard output and error
    rules: list[Rule]


def _enter(channel: Channel, stage: _Stage) -> None:
    kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)
    sandbox.enter_namespaces()
    channel.send("entered")
    if channel.receive() != ("mapped",):
        return
    if first := os.fork():
        channel.close()
        os.waitpid(first, 0)
    else:
        kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)
        channel.send("rehearsed", *_supervise(stage))


def _supervise(stage: _Stage) -> tuple[object, ...]:
    """Process 1 of the sandbox. When it ends, the kernel ends all the others."""
    if os.getpid() != 1:
        raise OSError("the sandbox has no processes of its own")
    os.setsid()  # or `kill 0` would reach the user's terminal
    overlays = sandbox.build_mounts(stage.roots, stage.owners, SIZE_LIMIT)
    root_states = [observe(overlay.root) for overlay in overlays]
    no_input, closed_end = os.pipe()
    os.close(closed_end)
    monitor = RehearsalMonitor(
        [overlay.root for overlay in overlays], os.fstat(no_input), time.monotonic() + stage.seconds
    )

    def child_main() -> None:
        for descriptor, replacement in enumerate((no_input, *stage.sinks)):
            os.dup2(replacement, descriptor)
        sandbox.seal_with_limits(monitor.roots, stage.rules)
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))
        exec_command(stage.launch._replace(streams=Streams()), stage.argv)

    def time_up(*_: object) -> None:
        monitor.doubt(f"it was stopped after {stage.seconds:g} s")
        with suppress(ProcessLookupError):
            os.kill(-1, signal.SIGKILL)  # from process 1, this is all of the sandbox and nothing else

    tracer = Tracer(Connections(monitor, False, monitor.note_unreached), child_main)
    signal.signal(signal.SIGALRM, time_up)
    signal.setitimer(signal.ITIMER_REAL, stage.seconds)
    status = shell_status(tracer.follow_first())
    tracer.follow_rest()
    signal.setitimer(signal.ITIMER_REAL, 0)
    if not monitor.has_started:
        raise OSError("the sandbox failed its self-test")
    if monitor.is_full or (overlays and os.statvfs(overlays[0].upper).f_bavail == 0):
        monitor.doubt(_TOO_LARGE)
    pairs = (pair for layer in zip(overlays, root_states, strict=True) for pair in _pairs(*layer))
    changes = tuple(map(tuple, list_changes(pairs, diffs=True)))
    return status, changes, tuple(monitor.doubts), tuple(monitor.read_only)


def _pairs(overlay: sandbox.Overlay, root_state: FileState | None) -> Iterator[tuple[str, Version, Version]]:
    """Whatever the upper layer holds or hides: as it really is, and as the command left it."""
    pending = [("", root_state, observe(overlay.root))]
    while pending:
        below, before, after = pending.pop()
        real, rehearsed = overlay.lower + below, overlay.root + below
        yield rehearsed, Version.at(real, before), Version.at(rehearsed, after)
        names = set(names_in(real)) if is_folder(before) else set()
        if is_folder(after):
            names = (names - set(names_in(rehearsed))) | set(names_in(overlay.upper + below))
        for name in names:
            was = observe(f"{real}/{name}") if is_folder(before) else None
            pending.append(
                (f"{below}/{name}", was, observe(f"{rehearsed}/{name}") if is_folder(after) else None)
            )
