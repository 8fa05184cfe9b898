"""Keeps track of which lines of which files the model has seen, so that it replaces no others.

What it was shown counts while that turn is in its conversation. So a helper's reading doesn't count, nor
does one that shortening has dropped, and a loaded conversation goes on where it was.
"""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby, takewhile

from ai_cli.agent.conversation import Conversation
from ai_cli.agent.decoding import decoded, is_utf8, lines_of
from ai_cli.agent.read_tools import bytes_of
from ai_cli.agent.secrets import Secrets
from ai_cli.agent.sessions import SeenLines, Transcript
from ai_cli.agent.workspace import ToolError
from ai_cli.core.formatting import some_of
from ai_cli.pipeline.write_diffs import common_ends
from ai_cli.run.writing import Write
from ai_cli.safety.effects.secret_files import is_secret


class ReadTracker:
    """The lines that the model has seen in each file, counted from 0."""

    def __init__(self, conversation: Conversation, transcript: Transcript, secrets: Secrets) -> None:
        self._conversation = conversation
        self._transcript = transcript
        self._secrets = secrets
        self._noted: list[SeenLines] = []  # by the current call

    def note_read(self, path: str, data: bytes, lines: Iterable[int]) -> None:
        self._noted.append(SeenLines(path, _version(data), _spans(lines)))

    def note_if_quoted(self, path: str, data: bytes, result: str) -> None:
        """Marks the file as read if `result` holds all of it, as the output of `cat` does."""
        text = decoded(data).rstrip("\n")
        if f"\n{text}\n" in "\n" + result.replace("\r\n", "\n").replace("\ufeff", "") + "\n":
            self.note_read(path, data, range(len(lines_of(text))))

    def note_read_again(self, output: int) -> None:
        seen_lines = self._transcript.seen_lines.get(output, ())
        self._noted += [shown for shown in seen_lines if not shown.is_own]

    def note_write(self, path: str, data: bytes) -> None:
        self._noted.append(SeenLines(path, _version(data), ((0, len(lines_of(decoded(data)))),), is_own=True))

    def note_output(self, path: str, data: bytes, command: str) -> None:
        """Records a file that a command wrote. It counts as seen only if the command spells out its text."""
        if len(data) <= len(command) and all(line.strip() in command for line in lines_of(decoded(data))):
            self.note_write(path, data)
        else:
            self._noted.append(SeenLines(path, _version(data), (), is_own=True, is_output=True))

    def is_own_output(self, path: str, data: bytes) -> bool:
        return any(shown.is_output and shown.version == _version(data) for shown in self._seen_in(path))

    def note_edit(self, write: Write, old: str) -> None:
        """Records an edit. Lines that the model had seen stay seen, wherever they have moved."""
        before, after = (lines_of(decoded(data or b"")) for data in (write.before, write.after))
        seen_lines = [s for s in self._seen_in(write.path) if s.version == _version(write.before or b"")]
        seen = _lines(seen_lines)
        head, tail = common_ends(before, after)
        replaced, shift = range(head, len(before) - tail), len(after) - len(before)
        lines = {n if n < head else n + shift for n in seen if n not in replaced}
        if all(n in seen or before[n].strip() in old for n in replaced):
            lines.update(range(head, len(after) - tail))
        since = min((shown.since for shown in seen_lines), default=0)
        self._noted.append(SeenLines(write.path, _version(write.after), _spans(lines), True, since))

    def begin_call(self) -> None:
        self._noted = []

    def end_call(self, output: int) -> None:
        for shown in self._noted:
            since = shown.since if shown.is_own and shown.since else output
            self._transcript.save_seen_lines(output, shown._replace(since=since))
        self._noted = []

    def objection(self, path: str, data: bytes) -> str | None:
        """Why the file, which holds `data`, may not be replaced. `None` if the model has seen all of it."""
        text, version = decoded(data), _version(data)
        lines = lines_of(text)
        # A file that was moved or copied has been seen under its earlier name.
        seen_lines = self._seen_in(path) or [each for each in self._present() if each.version == version]
        is_current = bool(seen_lines) and seen_lines[-1].version == version
        seen = _lines(seen_lines) if is_current else set()
        unseen = [n for n, line in enumerate(lines) if n not in seen and line.strip()]
        if not is_utf8(data):
            return "the file is not UTF-8 text, so rewriting it would lose bytes; change it with edit_file"
        if unseen and is_secret(path):
            return "the file may hold keys, which you can't see and which would be lost; append to it instead"
        if not unseen:
            masked = self._masked_lines(path, text)
            advice = "is masked for you and would be lost; use edit_file around it"
            return f"a secret in {_named(masked)} {advice}" if masked else None
        if seen:
            return f"you haven't seen {_named(unseen)} of the file; read the rest first, or use edit_file"
        if seen_lines and not is_current:
            return "the file has changed since you saw it; read it again first, or use edit_file"
        return "the file exists, and its text is not in this conversation; read it first, or use edit_file"

    def outdated(self) -> list[str]:
        """The files that no longer hold what the model last saw in them."""
        latest = {shown.path: shown.version for shown in self._present() if not shown.is_output}
        return [path for path, version in latest.items() if _version_now(path) != version]

    def _masked_lines(self, path: str, text: str) -> list[int]:
        """The lines that are masked for the model, except those that it wrote itself."""
        if (masked := self._secrets.mask_part(path, text, 0, len(text))) == text:
            return []
        calls = (call for turn in self._conversation.turns for call in turn.calls)
        own = "\n".join(value for call in calls for value in call.fields.values() if isinstance(value, str))
        pairs = enumerate(zip(text.split("\n"), masked.split("\n"), strict=False))
        return [n for n, (line, shown) in pairs if line != shown and line.strip() not in own]

    def _seen_in(self, path: str) -> list[SeenLines]:
        """The records of what the model saw of the file's last seen version."""
        seen_lines = [shown for shown in self._present() if shown.path == path]
        return list(takewhile(lambda shown: shown.version == seen_lines[-1].version, reversed(seen_lines)))

    def _present(self) -> list[SeenLines]:
        """The records of what the model was sent and still has in its conversation."""
        turns = self._conversation.turns
        present = {turn.output for turn in turns}
        # The calls of one reply are all written before the model gets the result of any.
        unsent = {turn.output for turn in takewhile(lambda turn: turn.role == "tool", reversed(turns))}
        return [
            shown
            for turn in turns
            for shown in self._transcript.seen_lines.get(turn.output, ())
            if shown.since in present and (shown.is_own or turn.output not in unsent)
        ]


def _version(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _version_now(path: str) -> str | None:
    with suppress(OSError, ToolError):
        return _version(bytes_of(path))
    return None


def _lines(seen_lines: Iterable[SeenLines]) -> set[int]:
    return {n for shown in seen_lines for start, stop in shown.spans for n in range(start, stop)}


def _spans(lines: Iterable[int]) -> tuple[tuple[int, int], ...]:
    return tuple(_runs(sorted(lines)))


def _runs(numbers: list[int]) -> Iterator[tuple[int, int]]:
    for _, pairs in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        yield run[0], run[-1] + 1


def _named(lines: list[int]) -> str:
    spans = [f"{start + 1}-{stop}" if stop - start > 1 else str(stop) for start, stop in _spans(lines)]
    return f"{'lines' if len(lines) > 1 else 'line'} {some_of(spans, 5)}"
