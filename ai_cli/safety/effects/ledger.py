"""Follows a command's words to their files, notes each read and change, and keeps the disk in step."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ai_cli.core.files import KERNEL_FOLDERS, start_of
from ai_cli.core.paths import is_within, relative
from ai_cli.core.portable import is_absolute
from ai_cli.core.records import Act, Risk, Step, Target
from ai_cli.safety.effects.disk import Disk, parent_of
from ai_cli.safety.effects.findings import Findings
from ai_cli.safety.effects.journal import Event, Journal, Kind
from ai_cli.safety.effects.scope import Scope
from ai_cli.safety.effects.secret_files import is_public_pem, without_secrets
from ai_cli.safety.effects.values import PIPE, SPLIT, is_known, known_start, shown

_NOT_FILES = {"/dev/null", "/dev/zero", "/dev/full", "/dev/stdout", "/dev/stderr", "/dev/tty"}
_NOT_FILES |= {"/dev/fd/1", "/dev/fd/2", "/proc/self/fd/1", "/proc/self/fd/2", PIPE}
_UNLOCATED = "some paths are known only when it runs"
_MAX_PEM = 2**19
_VERBS = {Act.DELETE: "deletes", Act.MOVE: "moves", Act.CREATE: "creates", Act.ATTRIBUTES: "changes"}


class Ledger(Findings):
    def __init__(self, disk: Disk, cwd: str, journal: Journal | None = None) -> None:
        super().__init__(disk, cwd, journal)
        self.selecting = False  # the paths at hand come from a pattern or a search
        self.sweeps: dict[str, bool] = {}  # folders of which everything is at hand, and if to any depth
        self.unordered: set[str] = set()  # matches of patterns whose order depends on the locale
        self.linked: set[str] = set()  # hard links that the command makes
        self.backup_numbers: dict[str, dict[str, int]] = {}  # by folder and name
        self.counter_changes = 0  # how often a counter may have moved on, making an unknown name a new one
        self.knows_order = False  # of the loop at hand, so that its counter can be followed
        self.unknown_folders: set[str] = set()  # words for folders that it makes
        self._reads: list[str] = []
        self._truncated: list[str] = []
        self.backups_listed_at: dict[str, int] = {}  # by folder: how many programs had been started

    @contextmanager
    def selection(self, active: bool = True) -> Iterator[None]:
        outer, sweeps = self.selecting, dict(self.sweeps)
        self.selecting = outer or active
        try:
            yield
        finally:
            self.selecting, self.sweeps = outer, sweeps

    def path(self, word: str, scope: Scope, follow: bool = True) -> str | None:
        """Where the word leads, if that is known."""
        if "unclear" in scope.options:  # variables or options may not be what they seem
            self.disk.relied_on_doubt = True
        whole = word if is_absolute(word) or word.startswith("/") else f"{scope.cwd}/{word}"
        return self.disk.resolve(whole, follow) if word and is_known(whole) else None

    def locate(self, word: str, scope: Scope, act: Act, follow: bool, tree: bool = False) -> str | None:
        """As `path`, for a word that is to be changed: one that isn't known is noted as such."""
        if word.startswith(PIPE):
            return None
        path = self.path(word, scope, follow)
        if path is None and word:
            self._note_unlocated(word, scope, act, tree)
        self.vague += not word  # an empty variable: it fails today, but it is no reader
        return path

    def _note_unlocated(self, word: str, scope: Scope, act: Act, tree: bool) -> None:
        self.vague += 1
        self.cannot_foresee(_UNLOCATED)
        reason = f"{_VERBS.get(act, 'writes')} files that are picked as it runs"
        if act is Act.DELETE:
            self.concern(Risk.HIGH, "deletes whatever matches" if self.selecting else reason)
        else:
            self.concern(Risk.MEDIUM, reason)
        if act is Act.DELETE:
            self.note_source(word, scope, deletes=True)
        folder, slash, _ = known_start(word).rpartition("/")
        if slash and (place := self.path(folder + slash, scope)):
            self._note_sweep(place, act, tree)
            self.reaches.append(Target(place, act))

    def note_source(self, word: str, scope: Scope, is_set: bool = False, deletes: bool = False) -> None:
        """Notes where files are taken from. With `is_set`, the word is a folder that is taken in part."""
        if not self.journal.is_on:
            return
        if not is_known(word) or (self.selecting and not is_set):
            word, is_set = "".join(known_start(word.rstrip("/")).rpartition("/")[:2]) or ".", True
        path = self.path(word, scope, follow=is_set) or self.cwd
        self.journal.note_source(path, is_set, deletes, takes_all=is_set and path in self.sweeps)

    def note_use(self, kind: Kind, word: str, scope: Scope, if_there: bool = False) -> None:
        path = self.path(word, scope) if self.journal.is_on and scope.live else None
        if path and (not if_there or self.disk.peek(path)):
            self.journal.note(kind, path)

    def note_skip(self, source: str, path: str, scope: Scope, certain: bool = True) -> None:
        """Notes a file that is left out, also by the test in `test -e b || mv -n a b`."""
        if scope.live or path in self.journal.tested:
            self.journal.note("skip", source, path, certain)

    def read(self, word: str, scope: Scope, is_shown: bool = True) -> None:
        """A secret file is noted only if its content may be shown."""
        whole = word if is_absolute(word) or word.startswith("/") else f"{scope.cwd}/{word}"
        path = self.path(word, scope)
        names = dict.fromkeys([shown(whole), path or shown(whole)])
        if path:
            self._reads.append(path)
            self.note_use("read", word, scope)
        if path and path.endswith(".pem") and is_public_pem(self.content(path, _MAX_PEM) or ""):
            is_shown = False
        self.account.reads += names if is_shown else without_secrets(names)

    def content(self, path: str, limit: int) -> str | None:
        """A file's text, if it is known and has at most `limit` bytes."""
        entry = self.disk.peek(path)
        if not entry or entry.kind != "file" or entry.changed or not entry.origin or self.disk.exhausted:
            return None
        if entry.origin.startswith(KERNEL_FOLDERS):
            return None
        self.disk.allowance -= 5
        try:
            data = start_of(entry.origin, limit + 1)
        except OSError:
            return None
        return os.fsdecode(data) if len(data) <= limit else None

    def note_truncated(self, word: str, scope: Scope) -> None:
        """For a file that is opened as `>` does it. Call it before the change itself is noted."""
        path = self.path(word, scope)
        if path and (entry := self.disk.peek(path)) and entry.kind == "file" and entry.origin:
            self._truncated.append(path)

    @contextmanager
    def file_use(self) -> Iterator[tuple[list[str], list[str]]]:
        """Gives the files that the block reads and those that it truncates, once it has ended."""
        reads: list[str] = []
        truncated: list[str] = []
        first_read, first_truncated = len(self._reads), len(self._truncated)
        yield reads, truncated
        reads += self._reads[first_read:]
        truncated += self._truncated[first_truncated:]

    def note_emptied_inputs(self, truncated: list[str], reads: list[str]) -> None:
        for path in sorted(set(truncated).intersection(reads)) if truncated else ():
            name = relative(path, self.cwd)
            self.concern(Risk.HIGH, f"{name} ends up empty or cut short: it is emptied before it is read")

    def note_emptied(self, word: str, scope: Scope, follow: bool = True) -> None:
        """Call it before the change itself is noted."""
        path = self.path(word, scope, follow)
        entry = self.disk.peek(path) if path else None
        if path is None and (self.selecting or SPLIT in word):
            self.concern(Risk.HIGH, "empties whatever matches")
        elif path and entry and entry.kind in ("file", "link") and entry.origin:
            self.emptied.append(path)

    def write(
        self,
        word: str,
        scope: Scope,
        act: Act,
        tree: bool = False,
        edits: bool = False,
        empties: bool = False,
    ) -> bool | None:
        """Acts on a word as most programs do: through a link, unless it removes it."""
        if empties:
            self.note_emptied(word, scope)
        path = self.locate(word, scope, act, follow=act not in (Act.DELETE, Act.MOVE), tree=tree)
        if path is None:
            return None
        if act in (Act.WRITE, Act.APPEND, Act.CREATE) and self._is_stream(path):
            return True
        entry = self.disk.peek(path)
        if entry is None:
            happens = act in (Act.WRITE, Act.APPEND, Act.CREATE) and not edits
            happens = happens and not word.endswith(("/", "/."))
        else:
            happens = tree or entry.kind != "folder" or act is Act.ATTRIBUTES
        if act not in (Act.DELETE, Act.MOVE, Act.CREATE):
            self.check_other_names(path)
        target = Target(path, act, tree and (entry is None or entry.kind == "folder"))
        return self.change(Step(target), scope, happens, replaces=act is Act.WRITE and not edits)

    def _is_stream(self, path: str) -> bool:
        if path in _NOT_FILES:
            return True
        if path.startswith(("/dev/tcp/", "/dev/udp/")):
            self.beyond("data sent over the network")
            self.concern(Risk.HIGH, f"sends data to {path.split('/')[3]}")
            return True
        if path.startswith(("/dev/fd/", "/dev/stdin", "/proc/self/", "/proc/thread-self/")):
            self.cannot_foresee(f"{path} may lead to any file")
            return True
        return False

    def write_unknown(self, path: str, scope: Scope) -> bool | None:
        """Notes that a file which is known only when it runs is copied or moved to `path`."""
        self.vague += 1
        self.cannot_foresee(_UNLOCATED)
        return self.change(Step(Target(path, Act.WRITE)), scope, None, replaces=True)

    def check_other_names(self, path: str) -> None:
        entry = self.disk.peek(path)
        if entry is None or entry.kind == "folder":
            return
        if entry.kind == "other":
            self.beyond("a write to a device or a pipe")
        elif self.has_other_names(path, is_real=entry.origin == path):
            self.cannot_foresee(
                f"{relative(path, self.cwd)} has other hard links, which change with it", True
            )

    def has_other_names(self, path: str, is_real: bool = True) -> bool:
        return path in self.linked or (is_real and _link_count(path) > 1)

    def change(
        self, step: Step, scope: Scope, happens: bool | None = True, replaces: bool = False, link: str = ""
    ) -> bool | None:
        """Notes a target, and whether the change is expected. Returns that, as far as the files allow it."""
        path, act, tree, _ = step.target
        self.account.notes += 1
        self.targets.append(step.target)
        old = self.disk.peek(path)
        if self.selecting:
            self._note_selected(path, act, tree)
        if happens is not False:
            allowed = self._allows(path, act, exists=old is not None)
            happens = happens if allowed else allowed
        if self.disk.relied_on_doubt:
            self.cannot_foresee("a step depends on another that may not happen", is_followed=True)
        if happens is not False and replaces and old and old.kind == "file" and old.origin:
            self.overwritten.append(path)
            if old.origin != path and self.disk.peek(old.origin) is None:
                self.displaced.append((old.origin, path))
        if self.journal.is_on and scope.live:
            self._record(step, happens, replaces, link)
        if happens is not False and scope.live:
            self.steps.append(step)
            self.disk.apply(step, link)
            if happens is None:
                self.disk.doubtful.add(path)
        return happens

    def _record(self, step: Step, happens: bool | None, replaces: bool, link: str) -> None:
        path = step.target.path
        kind: Kind = "fail" if happens is False else "change"
        sweep = min((each for each in self.sweeps if is_within(path, each)), default="")
        empties = self.emptied[-1:] == [path]
        event = Event(kind, path, self.journal.site, "", step, link, replaces, empties, self.selecting, sweep)
        self.journal.events.append(event._replace(certain=happens is not None, position=len(self.disk.log)))

    def _note_selected(self, path: str, act: Act, tree: bool) -> None:
        entry = self.disk.peek(path)
        if act is Act.DELETE:
            self.journal.note_source(parent_of(path), is_set=True, deletes=True)
        if act is Act.DELETE and not (entry and entry.kind == "folder" and not tree):
            self.concern(Risk.HIGH, "deletes whatever matches")
        self._note_sweep(parent_of(path), act, tree)

    def _note_sweep(self, folder: str, act: Act, tree: bool) -> None:
        if folder in self.sweeps:
            self.reaches.append(Target(folder, act, tree or self.sweeps[folder]))
            if act is Act.DELETE:  # all its files, even if its folders stay
                self.reaches.append(Target(folder.rstrip("/") + "/*", act))

    def _allows(self, path: str, act: Act, exists: bool) -> bool | None:
        folder = self.disk.peek(parent_of(path))
        if self.disk.blind or self.elevated:
            return True if folder else None
        if folder is None or folder.kind != "folder":
            return False
        if exists and act is Act.ATTRIBUTES:
            return True
        in_place = exists and act in (Act.WRITE, Act.APPEND, Act.CREATE)
        guard = self.disk.peek(path) if in_place else folder
        if guard is None or guard.origin is None:
            return True
        return True if os.access(guard.origin, os.W_OK) and not (guard.changed and not in_place) else None


def _link_count(path: str) -> int:
    try:
        return os.lstat(path).st_nlink
    except OSError:
        return 1
