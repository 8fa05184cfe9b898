"""The model behind the agent: a live back end, or a recording of one."""

import json
import os
from collections.abc import Sequence
from typing import Any, Protocol

from ai_cli.core.errors import NoCommandError, UsageError, describe
from ai_cli.providers.messages import Attachment, OnText, Prompt, Reply, ToolCall
from ai_cli.safety.masking import mask_known

FORMAT = 1
_LARGE_ROOM = 100_000  # tokens, where the window is unknown


class Model(Protocol):
    name: str
    needs_example_call: bool

    @property
    def model(self) -> str | None: ...

    @property
    def room(self) -> int | None: ...

    def accepts(self, attachment: Attachment) -> bool: ...

    def ask(self, prompt: Prompt, on_text: OnText, seconds: float) -> Reply: ...


def room_in(model: Model) -> int:
    """The most tokens that a prompt may have. Each step pays for all of them."""
    return model.room or _LARGE_ROOM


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

    def add(self, reply: Reply, secrets: Sequence[str]) -> None:
        """Records a reply.

        Only known secrets are masked: a password that the model made up must be there to be replayed.
        """
        calls = [{"name": call.name, "arguments": call.arguments} for call in reply.calls]
        fields = {"text": reply.text, "calls": calls, "cut_off": reply.cut_off}
        self._append("a", {name: _masked(value, secrets) for name, value in fields.items() if value})

    def _append(self, mode: str, fields: dict[str, object]) -> None:
        with open(self._path, mode, encoding="utf-8") as file:
            file.write(json.dumps(fields) + "\n")


class Replay:
    """Plays back a recording's turns in order. Its calls are assessed and approved like any model's."""

    name = "replay"
    model = None
    room = None
    needs_example_call = False

    def __init__(self, path: str) -> None:
        try:
            with open(path, encoding="utf-8-sig") as file:
                header, *turns = (json.loads(line) for line in file if line.strip())
            if header["format"] != FORMAT:
                raise UsageError(
                    f"{path} has format {header['format']!r}, and this ai-cli reads format {FORMAT}"
                )
            self.task = str(header.get("task", ""))
            self._turns = iter([_reply(fields) for fields in turns])
        except OSError as error:
            raise UsageError(describe(error)) from error
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise UsageError(f"{path} is not a recording; `ai-cli agent --record FILE` makes one") from None

    def accepts(self, attachment: Attachment) -> bool:
        return True

    def ask(self, prompt: Prompt, on_text: OnText, seconds: float) -> Reply:
        if not (reply := next(self._turns, None)):
            raise NoCommandError("the recording ends before the task does")
        if reply.text:
            on_text(reply.text)
        return reply


def _masked(value: object, secrets: Sequence[str]) -> object:
    if isinstance(value, dict):
        return {name: _masked(each, secrets) for name, each in value.items()}
    if isinstance(value, list):
        return [_masked(each, secrets) for each in value]
    return mask_known(value, secrets) if isinstance(value, str) else value


def _reply(fields: dict[str, Any]) -> Reply:
    calls = (
        ToolCall.of(None, str(call["name"]), call.get("arguments", {})) for call in fields.get("calls", ())
    )
    return Reply(str(fields.get("text", "")), bool(fields.get("cut_off")), calls=tuple(calls))
