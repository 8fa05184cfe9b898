"""The model behind the agent: a live back end, or a recording of one."""

import json
import os
from collections.abc import Sequence
from typing import Any, Protocol

from ai_cli.core.errors import NoCommandError, UsageError, describe
from ai_cli.providers.turns import Attachment, ChatPrompt, ChatReply, OnText, ToolCall, Turn
from ai_cli.safety.masking import mask_known

FORMAT = 1
_REPLAY_ROOM = 100_000


class Model(Protocol):
    name: str

    @property
    def model(self) -> str | None: ...

    @property
    def room(self) -> int:
        """The most tokens that a prompt may have."""

    def accepts(self, attachment: Attachment) -> bool: ...

    def stream_reply(self, prompt: ChatPrompt, on_text: OnText, seconds: float) -> ChatReply | None: ...


class Recording:
    """A line of JSON for the task, and one for each turn of the model's. No tool's output is in it."""

    def __init__(self, path: str) -> None:
        if os.path.lexists(path):
            raise UsageError(f"{path} exists already; record to a new file")
        self._path = path
        self._has_begun = False

    def begin(self, task: str) -> None:
        if not self._has_begun:
            self._append("x", {"format": FORMAT, "task": task})
            self._has_begun = True

    def add(self, chat_reply: ChatReply, secrets: Sequence[str]) -> None:
        """Records a reply.

        Only known secrets are masked: a password that the model made up must be there to be replayed.
        """
        calls = [{"name": call.name, "arguments": call.arguments} for call in chat_reply.turn.calls]
        fields = {"text": chat_reply.turn.text, "calls": calls, "cut_off": chat_reply.cut_off}
        self._append("a", {name: _masked(value, secrets) for name, value in fields.items() if value})

    def _append(self, mode: str, fields: dict[str, object]) -> None:
        with open(self._path, mode, encoding="utf-8") as file:
            file.write(json.dumps(fields) + "\n")


class Replay:
    """Plays back a recording's turns in order. Its calls are assessed and approved like any model's."""

    name = "replay"
    model = None
    room = _REPLAY_ROOM

    def __init__(self, path: str) -> None:
        try:
            with open(path, encoding="utf-8-sig") as file:
                header, *turns = (json.loads(line) for line in file if line.strip())
            if header["format"] != FORMAT:
                raise UsageError(
                    f"{path} has format {header['format']!r}, and this ai-cli reads format {FORMAT}"
                )
            self.task = str(header.get("task", ""))
            self._turns = iter([_chat_reply(fields) for fields in turns])
        except OSError as error:
            raise UsageError(describe(error)) from error
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise UsageError(f"{path} is not a recording; `ai-cli agent --record FILE` makes one") from None

    def accepts(self, attachment: Attachment) -> bool:
        return True

    def stream_reply(self, prompt: ChatPrompt, on_text: OnText, seconds: float) -> ChatReply:
        if not (chat_reply := next(self._turns, None)):
            raise NoCommandError("the recording ends before the task does")
        if chat_reply.turn.text:
            on_text(chat_reply.turn.text)
        return chat_reply


def _masked(value: object, secrets: Sequence[str]) -> object:
    if isinstance(value, dict):
        return {name: _masked(each, secrets) for name, each in value.items()}
    if isinstance(value, list):
        return [_masked(each, secrets) for each in value]
    return mask_known(value, secrets) if isinstance(value, str) else value


def _chat_reply(fields: dict[str, Any]) -> ChatReply:
    calls = (
        ToolCall.of(None, str(call["name"]), call.get("arguments", {})) for call in fields.get("calls", ())
    )
    return ChatReply(
        Turn("assistant", str(fields.get("text", "")), tuple(calls)), bool(fields.get("cut_off"))
    )
