"""Conversations on disk, saved as they go: a line of JSON for each turn, and each tool's full output."""

import json
import os
import shutil
import tempfile
import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple

from ai_cli.agent.secrets import masked_fields
from ai_cli.core import locations
from ai_cli.core.errors import AiCliError, UsageError
from ai_cli.core.portable import lock
from ai_cli.providers import gemini
from ai_cli.providers.messages import Attachment, Message, Reasoning, ToolCall
from ai_cli.undo.state import names_in

FORMAT = 1
KEPT = 100  # sessions
_TURNS, _SEEN = "turns.jsonl", "seen.jsonl"


class Listed(NamedTuple):
    id: str
    time: float
    workspace: str
    title: str


class SeenLines(NamedTuple):
    """Lines of a file that a call has shown the model, or that the model has written."""

    path: str
    version: str  # a digest of the file's bytes
    spans: Sequence[tuple[int, int]]  # as for `range`
    is_own: bool = False
    since: int = 0  # the earliest output that it rests on
    is_output: bool = False  # of the model's own command, so that another command may replace it


class Transcript:
    """One session's folder. It is locked while open, so that two terminals never write to one."""

    def __init__(self, folder: str, secrets: Sequence[str]) -> None:
        self._secrets = secrets
        self.id = os.path.basename(folder)
        self._folder = folder
        self._file = _locked(folder)
        self.close = weakref.finalize(self, self._file.close)
        self.outputs = max(
            (int(name) for name in names_in(self._path("outputs")) if name.isdecimal()), default=0
        )
        self.seen_lines = self._read_seen_lines()  # by the number of the call's output

    @classmethod
    def begin(cls, workspace: str, title: str, lasts: bool, secrets: Sequence[str] = ()) -> "Transcript":
        """Starts a transcript. Unless it `lasts`, it is deleted when the program ends."""
        if lasts:
            for old in listed()[KEPT - 1 :]:
                with suppress(AiCliError):
                    delete(old.id)
            folder = os.path.join(locations.make_private(_store()), os.urandom(4).hex())
            os.mkdir(folder, 0o700)
        else:
            folder = tempfile.mkdtemp(prefix="ai-cli-")
        transcript = cls(folder, secrets)
        if not lasts:
            weakref.finalize(transcript, shutil.rmtree, folder, ignore_errors=True)
        transcript._append({"format": FORMAT, "workspace": workspace, "title": " ".join(title.split())[:80]})
        return transcript

    @classmethod
    def open(cls, id: str, secrets: Sequence[str] = (), lasts: bool = True) -> "Transcript":
        """Unless it `lasts`, what is added goes to a copy, which is deleted when the program ends."""
        folder = os.path.join(_store(), id)
        if lasts:
            return cls(folder, secrets)
        scratch = tempfile.mkdtemp(prefix="ai-cli-")
        transcript = cls(shutil.copytree(folder, os.path.join(scratch, id)), secrets)
        weakref.finalize(transcript, shutil.rmtree, scratch, ignore_errors=True)
        return transcript

    def add(self, turn: Message) -> None:
        self._append(_as_fields(turn, self._secrets))

    def replace(self, turns: Sequence[Message]) -> None:
        self._append({"compacted": [_as_fields(turn, self._secrets) for turn in turns]})

    def read(self) -> list[Message]:
        """Reads the turns. A last line that was cut short by a kill is dropped."""
        turns: list[Message] = []
        self._file.seek(0)
        whole = len(self._file.readline())
        try:
            for line in self._file:
                if line.endswith(b"\n"):
                    whole += len(line)
                    fields = json.loads(line)
                    if "compacted" in fields:
                        turns = [_as_turn(each) for each in fields["compacted"]]
                    else:
                        turns.append(_as_turn(fields))
        except (ValueError, TypeError, KeyError, AttributeError):
            raise AiCliError(
                f"session {self.id} is damaged; `/sessions delete {self.id}` removes it"
            ) from None
        self._file.truncate(whole)
        return turns

    def keep_output(self, call: str, text: str) -> int:
        """Returns its number. `call` is one line."""
        self.outputs += 1
        locations.write_atomically(self._path(f"outputs/{self.outputs}"), f"{call}\n{text}".encode())
        return self.outputs

    def output(self, number: int) -> tuple[str, str]:
        """A saved tool call and its full output."""
        if not 0 < number <= self.outputs:
            raise UsageError(f"there is no output {number}; this session has {self.outputs}")
        with open(self._path(f"outputs/{number}"), encoding="utf-8", errors="replace", newline="\n") as file:
            return file.readline().rstrip("\n"), file.read()

    def save_seen_lines(self, output: int, shown: SeenLines) -> None:
        self.seen_lines.setdefault(output, []).append(shown)
        with open(self._path(_SEEN), "a", encoding="utf-8") as file:
            file.write(json.dumps({"output": output, **shown._asdict()}) + "\n")

    def _read_seen_lines(self) -> dict[int, list[SeenLines]]:
        """One that is missing or damaged only makes the model read the file again."""
        seen_lines: dict[int, list[SeenLines]] = {}
        with suppress(OSError), open(self._path(_SEEN), "rb") as file:
            for line in file:
                with suppress(ValueError, TypeError, KeyError, AttributeError):
                    fields = json.loads(line)
                    seen_lines.setdefault(fields.pop("output"), []).append(SeenLines(**fields))
        return seen_lines

    def _append(self, fields: dict[str, object]) -> None:
        self._file.write(json.dumps(fields).encode() + b"\n")
        self._file.flush()

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, name)


def listed() -> list[Listed]:
    """The saved sessions, latest first, without those that are damaged or from a newer ai-cli."""
    return sorted(_headers(), key=lambda session: -session.time)


def find(name: str) -> Listed:
    """Finds a session by its number in the list, or by its id."""
    sessions = listed()
    for number, session in enumerate(sessions, 1):
        if name in (str(number), session.id):
            return session
    raise UsageError(f"there is no session {name}; /sessions lists the {len(sessions)} that there are")


def delete(id: str) -> None:
    folder = os.path.join(_store(), id)
    with _locked(folder):
        shutil.rmtree(folder)


def _headers() -> Iterator[Listed]:
    for id in names_in(_store()):
        path = os.path.join(_store(), id, _TURNS)
        with suppress(OSError, ValueError, KeyError, TypeError), open(path, "rb") as file:
            if (header := json.loads(file.readline()))["format"] == FORMAT:
                yield Listed(id, os.path.getmtime(path), str(header["workspace"]), str(header["title"]))


def _locked(folder: str) -> BinaryIO:
    descriptor = os.open(os.path.join(folder, _TURNS), os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
    for _ in range(10):  # a forked helper that is just ending may still share the lock
        with suppress(BlockingIOError):
            lock(descriptor)
            return open(descriptor, "a+b")
        time.sleep(0.02)
    os.close(descriptor)
    raise AiCliError(f"session {os.path.basename(folder)} is open in another terminal")


def _store() -> str:
    return os.path.join(locations.data_dir(), "sessions")


def _as_fields(turn: Message, secrets: Sequence[str]) -> dict[str, object]:
    """A tool's result comes masked. What the model wrote is masked only here: it had to run as it was."""
    fields = turn._asdict() | {
        "text": turn.text if turn.role == "tool" else masked_fields(turn.text, secrets),
        "calls": [c._asdict() | {"arguments": masked_fields(c.arguments, secrets)} for c in turn.calls],
        "reasoning": turn.reasoning and masked_fields(turn.reasoning._asdict(), secrets),
        "attachments": [attachment._asdict() for attachment in turn.attachments],
    }
    return {name: value for name, value in fields.items() if value}


def _as_turn(fields: dict[str, Any]) -> Message:
    return Message(
        fields["role"],
        fields.get("text", ""),
        tuple(ToolCall(**call) for call in fields.get("calls", ())),
        tuple(Attachment(**attachment) for attachment in fields.get("attachments", ())),
        _reasoning(fields),
        fields.get("failed", False),
        fields.get("output", 0),
    )


def _reasoning(fields: dict[str, Any]) -> Reasoning | None:
    if "steps" in fields:  # a session may hold Gemini's under this name
        return Reasoning(gemini.ORIGIN, fields["steps"])
    return Reasoning(**fields["reasoning"]) if "reasoning" in fields else None
