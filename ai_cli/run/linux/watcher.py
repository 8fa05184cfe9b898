"""Runs a command under the journal, from a detached process that stays until its last child ends."""

import errno
import fcntl
import os
import resource
import signal
import stat
import time
from contextlib import suppress
from functools import cache

from ai_cli.core.records import Change
from ai_cli.run.executor import KILLED, Launch, exec_command, leaving_interrupts_to_the_command, shell_status
from ai_cli.run.linux import kernel, seccomp
from ai_cli.run.linux.attribution import Attribution
from ai_cli.run.linux.background_jobs import BackgroundJobs
from ai_cli.run.linux.calls import PAIR_RULE, READERS, RULES, WRITE_RULES
from ai_cli.run.linux.close_events import CloseEvents
from ai_cli.run.linux.cpu_pinning import CORE_RULES, CpuPinning
from ai_cli.run.linux.listener import GO, GO_ALONE
from ai_cli.run.linux.saver import Saver
from ai_cli.run.linux.tracee import Tracee
from ai_cli.run.linux.tracer import Tracer
from ai_cli.run.posix.helper import Channel, Helper
from ai_cli.run.report import Observer, Report, Shredded
from ai_cli.undo.authorship import Authorship, count_last_closes
from ai_cli.undo.backups import Backups
from ai_cli.undo.comparison import list_changes
from ai_cli.undo.entry import Entry
from ai_cli.undo.quota import Quota
from ai_cli.undo.recorder import Recorder
from ai_cli.undo.rewind import Rewind
from ai_cli.undo.sealing import Sealed, seal
from ai_cli.undo.state import Inode
from ai_cli.undo.store import Store

_GRACE_SECONDS = 0.1  # a process substitution often ends just after its shell
_LOOK_SECONDS = 0.05  # often enough that a busy folder doesn't overflow inotify's queue
_DYING_SECONDS = 5  # all that a bounded command started has been killed by then


def run_watched(launch: Launch, entry: Entry, store: Store, free: int, observer: Observer) -> Report:
    """Runs the command under the watcher. `free` is the bytes that the quota still allows."""
    argv, closes = launch.argv(), CloseEvents()
    with leaving_interrupts_to_the_command():
        watcher = Helper(lambda channel: _Watcher(channel, entry, store, free, closes).watch(launch, argv))
        entry.unlock()
        try:
            report = _await_report(watcher.channel, observer, closes)
            if report.fault:
                _finish_killed_watchers_log(entry, closes)
            return report
        finally:
            closes.close()
            watcher.close()


@cache
def can_watch() -> bool:
    """Tests watching: a call must be seen with its path, be refused, and have its outcome seen."""
    if not seccomp.IS_SUPPORTED:
        return False
    helper = Helper(_test_self)
    try:
        return helper.channel.is_ready(5) and bool(helper.channel.receive() == ("passed",))
    finally:
        helper.close()


def _await_report(channel: Channel, observer: Observer, closes: CloseEvents) -> Report:
    status = KILLED
    while message := channel.receive():
        kind, *values = message
        if kind == "quota":
            leaving = signal.signal(signal.SIGINT, signal.default_int_handler)  # Ctrl-C says no
            channel.send(observer.may_exceed_quota())
            signal.signal(signal.SIGINT, leaving)
        elif kind == "ended":
            status = values[0]
        elif kind == "sealing":
            closes.close()  # the last to close it waits for the kernel, and that must not be us
            with observer.working("Recording what changed"):
                channel.is_ready(3600)
        elif kind == "report":
            report = Report(*values)
            changes, shredded = map(Change._make, report.changes), map(Shredded._make, report.shredded)
            return report._replace(changes=tuple(changes), shredded=tuple(shredded))
        else:
            return Report(status, fault=f"the watcher failed: {values[0]}")
    return Report(status, fault="the watcher was killed, and the command with it")


def _finish_killed_watchers_log(entry: Entry, closes: CloseEvents) -> None:
    """Files that were open are taken for the command's up to `last_alive`, so others' writes are sought."""
    with suppress(OSError):
        time.sleep(max(0, entry.last_alive - time.time_ns()) / 1e9 + _GRACE_SECONDS)
        count_last_closes(entry.folder, closes.left_over())


class _Watcher:
    """Lives in the detached process."""

    def __init__(self, channel: Channel, entry: Entry, store: Store, free: int, closes: CloseEvents) -> None:
        self._channel = channel
        self._entry = entry
        self._store = store
        self._closes = closes
        self._can_ask = True
        self._quota = Quota(store, free, self._may_exceed_quota)
        self._recorder = Recorder(entry, Backups(entry, self._quota))
        self._authorship = Authorship.logged_in(entry.folder)
        self._attribution = Attribution(self._authorship, closes, _inherited_for_writing())
        self._background_jobs = BackgroundJobs()
        self._saver = Saver(self._recorder, entry.whole.folder, self._attribution, self._background_jobs)
        self._core = CpuPinning()

    def watch(self, launch: Launch, argv: list[str]) -> None:
        bounds, entry = launch.bounds, self._entry

        def child_main() -> None:
            if bounds:
                bounds.enter()
            seccomp.install([*RULES, *CORE_RULES, PAIR_RULE], foreign=seccomp.TRACE)
            exec_command(launch, argv)

        # Under Yama only an ancestor may read a process, so orphans must come to us.
        kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
        self._saver.bulk_removal.is_possible = not bounds  # whose guard must see each call
        listener = bounds.guard(self._saver) if bounds else self._saver
        tracer = Tracer(listener, child_main, needs_results=False, core=self._core, write_rules=WRITE_RULES)
        _leave_the_terminal((*self._channel.descriptors, self._closes.descriptor))
        with entry.heartbeat(also=lambda: self._between_calls(tracer), seconds=_LOOK_SECONDS):
            self._channel.send("ended", status := shell_status(tracer.follow_first()))
            is_over = tracer.follow_rest(_DYING_SECONDS if bounds else _GRACE_SECONDS)
            self._channel.send("sealing")
            if is_over:
                self._look(tracer)
                sealed = self._seal()
                entry.unlock()
                entry.whole.unlock()
            else:
                self._background_jobs.command_ended(tracer.alive, tracer.creators)
                self._look(tracer)
                sealed = Sealed(list_changes(Rewind(entry, entry.read().steps).pairs()))
            self._channel.send("report", *_plain(self._report(status, sealed, is_over)))
            if not is_over:
                self._can_ask = False
                self._follow_background_jobs(tracer)
        self._channel.receive()  # until ai-cli hangs up, so that it is not the last to close inotify

    def _follow_background_jobs(self, tracer: Tracer) -> None:
        saver = self._saver
        known_refusals, known_shredded = len(saver.refused), set(saver.shredded)
        tracer.follow_rest()
        self._look(tracer)
        for refusal in saver.refused[known_refusals:]:
            saver.note_gap_later(f"a background job's change was stopped: {refusal}")
        self._seal()
        if shredded := [file for path, file in saver.shredded.items() if path not in known_shredded]:
            from ai_cli.undo.shredding import forget_files

            forget_files(self._store, shredded)

    def _between_calls(self, tracer: Tracer) -> None:
        if tracer.is_idle:
            tracer.is_idle = False  # a slow look must not be interrupted by the next
            self._core.unpin()
            self._look(tracer)
            tracer.is_idle = True

    def _look(self, tracer: Tracer) -> None:
        open_files = self._attribution.open_files
        self._authorship.dispute_servers_work(self._background_jobs.others_work(tracer.alive))
        if self._background_jobs.is_serving:
            self._authorship.dispute_servers_work(open_files.paths())
        if not self._attribution.is_opening:
            open_files.look()
            open_files.drop_idle_watches()

    def _seal(self) -> Sealed:
        self._core.unpin()
        self._attribution.open_files.end()
        self._saver.finish()
        self._recorder.finish()
        return seal(self._entry, self._recorder.journal, self._authorship)

    def _report(self, status: int, sealed: Sealed, is_over: bool) -> Report:
        return Report(
            status,
            sealed.changes,
            tuple(self._recorder.gaps),
            tuple(self._saver.refused),
            tuple(self._saver.setuid_programs),
            has_background_jobs=not is_over,
            contested=sealed.contested,
            shredded=tuple(self._saver.shredded.values()),
            entries_dropped=self._quota.dropped,
            debuggers=tuple(self._saver.debuggers),
        )

    def _may_exceed_quota(self) -> bool:
        if self._can_ask:
            self._channel.send("quota")
        return self._can_ask and self._channel.receive() == (True,)


def _plain(report: Report) -> tuple[object, ...]:
    """The report as plain tuples, since a channel can't carry named ones."""
    fields = report._asdict()
    return tuple(
        (fields | {name: tuple(map(tuple, fields[name])) for name in ("changes", "shredded")}).values()
    )


def _leave_the_terminal(kept: tuple[int, ...]) -> None:
    """The command keeps the terminal. Its signals, and a reader waiting for our end, pass us by."""
    os.setsid()
    os.chdir("/")
    with suppress(OSError, ValueError):  # we hold each file that any of the command's processes has open
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in set(map(int, os.listdir("/proc/self/fd"))) - {null, *kept}:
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
