"""Runs a command under the journal, from a detached process that stays until its last child ends."""

import errno
import fcntl
import os
import signal
import stat
from contextlib import suppress
from functools import cache

from ai_cli.records import Change
from ai_cli.run.executor import KILLED, Launch, become, leaving_interrupts_to_the_command, shell_status
from ai_cli.run.linux import kernel, seccomp
from ai_cli.run.linux.calls import READERS, RULES
from ai_cli.run.linux.saver import Saver
from ai_cli.run.linux.shared_core import CORE_RULES, SharedCore
from ai_cli.run.linux.tracee import Tracee
from ai_cli.run.linux.tracer import GO, GO_ALONE, Tracer
from ai_cli.run.posix.helper import Channel, Helper
from ai_cli.run.report import Observer, Report
from ai_cli.undo.backups import Backups
from ai_cli.undo.comparison import list_changes
from ai_cli.undo.entry import Entry
from ai_cli.undo.recorder import Recorder
from ai_cli.undo.rewind import Rewind
from ai_cli.undo.sealing import seal
from ai_cli.undo.state import Inode

_STRAGGLERS_SECONDS = 0.1  # a process substitution often ends just after its shell
_DYING_SECONDS = 5  # all that a bounded command started has been killed by then


def run_watched(launch: Launch, entry: Entry, room: int, observer: Observer) -> Report:
    argv = launch.argv()
    with leaving_interrupts_to_the_command():
        watcher = Helper(lambda channel: _watch(channel, launch, argv, entry, room))
        entry.unlock()
        try:
            return _attend(watcher.channel, observer)
        finally:
            watcher.close()


@cache
def can_watch() -> bool:
    """The self-test: a call must be seen with its path, be refused, and have its outcome seen."""
    if not seccomp.IS_SUPPORTED:
        return False
    helper = Helper(_test_self)
    try:
        return helper.channel.is_ready(5) and bool(helper.channel.receive() == ("passed",))
    finally:
        helper.close()


def _attend(channel: Channel, observer: Observer) -> Report:
    status = KILLED
    while message := channel.receive():
        kind, *values = message
        if kind == "quota":
            leaving = signal.signal(signal.SIGINT, signal.default_int_handler)  # Ctrl-C says no
            channel.send(observer.may_exceed_quota())
            signal.signal(signal.SIGINT, leaving)
        elif kind == "ended":
            status = values[0]
            with observer.working("Noting what changed"):
                channel.is_ready(3600)
        elif kind == "report":
            report = Report(status, *values)
            return report._replace(changes=tuple(map(Change._make, report.changes)))
        else:
            return Report(status, fault=f"the watcher failed: {values[0]}")
    return Report(status, fault="the watcher was killed, and the command with it")


def _watch(channel: Channel, launch: Launch, argv: list[str], entry: Entry, room: int) -> None:
    attended, bounds = True, launch.bounds

    def may_exceed_quota() -> bool:
        if attended:
            channel.send("quota")
        return attended and channel.receive() == (True,)

    def child_main() -> None:
        if bounds:
            bounds.enter()
        seccomp.install([*RULES, *CORE_RULES], foreign=seccomp.TRACE)
        become(launch, argv)

    recorder = Recorder(entry, Backups(entry, room, may_exceed_quota))
    saver = Saver(recorder, entry.whole.folder, _inherited_for_writing())
    # Under Yama only an ancestor may read a process, so orphans must come to us.
    kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
    core = SharedCore()
    tracer = Tracer(bounds.guard(saver) if bounds else saver, child_main, needs_results=False, core=core)
    _leave_the_terminal(channel)

    def between_calls() -> None:
        if tracer.is_idle:
            core.part()
            saver.vigil.look(tracer.is_in_a_call)

    def seal_entry() -> tuple[Change, ...]:
        core.part()
        recorder.finish()
        return seal(entry, recorder.journal, saver.vigil.end())

    with entry.heartbeat(also=between_calls):
        channel.send("ended", shell_status(tracer.follow_first()))
        is_over = tracer.follow_rest(_DYING_SECONDS if bounds else _STRAGGLERS_SECONDS)
        if is_over:
            changes = seal_entry()
            entry.unlock()
            entry.whole.unlock()
        else:
            saver.vigil.look(tracer.is_in_a_call, rest=0)
            changes = list_changes(Rewind(entry, entry.read().steps).pairs())
        facts = tuple(recorder.gaps), tuple(saver.refused), tuple(saver.setuid_programs), not is_over
        channel.send("report", tuple(map(tuple, changes)), *facts)
        if not is_over:
            attended = False
            tracer.follow_rest()
            seal_entry()


def _leave_the_terminal(channel: Channel) -> None:
    """The command keeps the terminal. Its signals, and a reader waiting for our end, pass us by."""
    os.setsid()
    os.chdir("/")
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in set(map(int, os.listdir("/proc/self/fd"))) - {null, *channel.descriptors}:
        with suppress(OSError):
            if descriptor <= 2 or not stat.S_ISREG(os.fstat(descriptor).st_mode):
                os.dup2(null, descriptor)


def _inherited_for_writing() -> set[Inode]:
    inodes = set()
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        with suppress(OSError):
            if os.get_inheritable(descriptor) and fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE:
                found = os.fstat(descriptor)
                inodes.add((found.st_dev, found.st_ino))
    return inodes


class _Probe:
    """Neither call can change anything: nothing in /proc can be removed."""

    REFUSED, ALLOWED = "/proc/ai-cli-refused", "/proc/ai-cli-allowed"

    def __init__(self) -> None:
        self.outcomes: list[int | None] = []

    def before_call(self, tracee: Tracee, number: int | None, arguments: tuple[int, ...]) -> int:
        request = READERS[number](tracee, arguments)
        return (
            {self.REFUSED: errno.EDQUOT, self.ALLOWED: GO_ALONE}.get(request.where.path, GO)
            if request
            else GO
        )

    def after_call(self, error: int | None) -> None:
        self.outcomes.append(error)

    def on_exec(self, tracee: Tracee) -> None:
        pass

    def make_calls(self) -> None:
        with suppress(OSError):
            seccomp.install(RULES, foreign=seccomp.TRACE)
        with suppress(OSError):
            os.unlink(self.ALLOWED)
        try:
            os.unlink(self.REFUSED)
        except OSError as error:
            os._exit(error.errno or 0)


def _test_self(channel: Channel) -> None:
    probe = _Probe()
    status = Tracer(probe, probe.make_calls).follow_first()
    if status == errno.EDQUOT and len(probe.outcomes) == 1 and probe.outcomes[0]:
        channel.send("passed")
