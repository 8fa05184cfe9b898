"""Collects what a command is found to do, and turns that into its `Effects`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ai_cli.core.portable import is_absolute
from ai_cli.core.records import Act, Call, Concern, Effects, Risk, Step, Target
from ai_cli.safety.effects.disk import Disk
from ai_cli.safety.effects.implicit_losses import implicit_losses
from ai_cli.safety.effects.journal import Journal
from ai_cli.safety.effects.scope import Scope
from ai_cli.safety.effects.values import UNKNOWN, is_known, shown
from ai_cli.shell.syntax import ParseError

TOO_MANY = "there are too many files to look through"


class Account:
    """What is put down to one call, for the policy's sake."""

    def __init__(self) -> None:
        self.notes = 0
        self.reads: list[str] = []


class Findings:
    def __init__(self, disk: Disk, cwd: str, journal: Journal | None = None) -> None:
        self.disk = disk
        self.journal = journal or Journal()
        self.cwd = cwd
        self.targets: list[Target] = []
        self.steps: list[Step] = []
        self.overwritten: list[str] = []
        self.shredded: list[Target] = []
        self.emptied: list[str] = []
        self.displaced: list[tuple[str, str]] = []  # files that were moved and then overwritten, and where
        # Where one end is unknown: the destination, a number that tells like names apart, and the source.
        self.blind_moves: list[tuple[str, int, str | None]] = []
        self.unforeseen: list[str] = []
        self.work_folders: list[str] = []
        self.concerns: list[Concern] = []
        self.beyond_files: list[str] = []
        self.reaches: list[Target] = []
        self.programs: list[str] = []
        self.unknown_programs: list[str] = []
        self.started: list[str] = []
        self.scripts: list[str] = []
        self.calls: list[Call] = []
        self.elsewhere: list[Effects] = []
        self.elevated = False
        self.downloaded = False
        self.vague = 0  # how often an unknown word has stood in the way
        self.unset: set[str] = set()  # variables that are used, but have no value
        self.guessed = False  # some word was worked out by imitating a filter
        self.account = self.shell_account = Account()

    @property
    def holds_changes(self) -> bool:
        return bool(self.targets or self.unforeseen)

    @property
    def holds_downloads(self) -> bool:
        """Whether some file may by now have come from the network."""
        return self.downloaded and self.holds_changes

    def concern(self, risk: Risk, reason: str, unknown_code: bool = False) -> None:
        if risk > Risk.LOW:
            self.account.notes += 1
            self.concerns.append(Concern(risk, shown(reason), unknown_code))

    def cannot_foresee(self, why: str, is_followed: bool = False) -> None:
        """With `is_followed`, the simulated disk still shows what is expected to happen."""
        self.account.notes += 1
        if not is_followed:
            self.journal.note("unknown")
        self.unforeseen.append(shown(why))

    def unknown_code(self, subject: str, reason: str) -> None:
        self.cannot_foresee(f"{subject} may change any file")
        self.concern(Risk.MEDIUM, reason, unknown_code=True)

    def note_started(self, word: str, scope: Scope) -> None:
        """Notes a file that is run. The disk isn't asked, so this costs none of its walk."""
        if is_known(word) and (is_absolute(word) or is_known(scope.cwd)):
            self.started.append(os.path.join(scope.cwd, word))

    def unknown_call(self) -> None:
        """One whose program can't be named, so that any rule of a policy may meet it."""
        self.calls.append(Call(UNKNOWN, described=False, quiet=False))

    def unparsed(self, error: ParseError) -> None:
        with self.charged_to(self.shell_account):
            self.cannot_foresee("a command that doesn't parse may change any file")
            self.concern(Risk.HIGH, f"doesn't parse: {error}")
        self.unknown_call()

    def beyond(self, what: str) -> None:
        self.account.notes += 1
        self.beyond_files.append(what)

    @contextmanager
    def charged_to(self, account: Account) -> Iterator[None]:
        outer, self.account = self.account, account
        try:
            yield
        finally:
            self.account = outer

    def checkpoint(self) -> list[int]:
        return [len(notes) for notes in self._tentative()]

    def roll_back(self, checkpoint: list[int], keep_concerns: bool) -> None:
        """Drops what was noted about stand-ins for paths, now that the real ones are known."""
        for notes, length in zip(self._tentative(), checkpoint, strict=True):
            if not (keep_concerns and (notes is self.concerns or notes is self.calls)):
                del notes[length:]

    def _tentative(self) -> tuple[list[Any], ...]:
        losses = self.overwritten, self.shredded, self.emptied, self.displaced, self.blind_moves
        return self.targets, *losses, self.unforeseen, self.concerns, self.calls, self.journal.events

    def effects(self) -> Effects:
        if self.vague and not self.targets and not self.unforeseen:
            # Nothing matches now, but something may by the time it runs, so it must not pass for a reader.
            self.targets.append(Target(self.disk.resolve(self.cwd), Act.CREATE))
        if self.disk.exhausted and (self.targets or self.unforeseen):
            self.unforeseen.append(TOO_MANY)
        if self.guessed and self.targets:
            self.unforeseen.append("some names come from a filter, which may give others")
        shell = self.shell_account
        own = (
            [Call("", quiet=not shell.notes, reads=tuple(shell.reads))] if shell.notes or shell.reads else []
        )
        return Effects(
            targets=tuple(self.targets),
            unforeseen=tuple(dict.fromkeys(self.unforeseen)),
            beyond_files=tuple(dict.fromkeys(self.beyond_files)),
            programs=tuple(dict.fromkeys(self.programs)),
            elevated=self.elevated,
            unknown_programs=tuple(dict.fromkeys(self.unknown_programs)),
            steps=tuple(self.steps),
            reaches=tuple(dict.fromkeys(self.reaches)),
            overwritten=tuple(dict.fromkeys(self.overwritten + self.emptied)),
            concerns=tuple(dict.fromkeys([*implicit_losses(self), *self.concerns])),
            calls=tuple(dict.fromkeys(self.calls + own)),
            elsewhere=tuple(self.elsewhere),
            shredded=tuple(dict.fromkeys(self.shredded)),
            work_folders=tuple(dict.fromkeys(f if is_known(f) else "" for f in self.work_folders)),
            started=tuple(dict.fromkeys(self.started)),
            scripts=tuple(dict.fromkeys(self.scripts)),
        )
