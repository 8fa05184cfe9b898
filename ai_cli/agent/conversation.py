"""The turns that the model is sent, and how they are shortened to fit its window.

Shortening asks no model: it costs nothing, can't invent, and takes no turn from a recording.
"""

import json
from collections.abc import Sequence

from ai_cli.agent import prompt_data
from ai_cli.agent.secrets import masked_fields
from ai_cli.agent.sessions import Transcript
from ai_cli.core.errors import LimitError
from ai_cli.providers.messages import Message, ToolCall

CHARACTERS_A_TOKEN = 3  # on the safe side for code
MOST_TURNS = 160  # however large the window, so that a late step costs what an early one does
_NEARLY_FULL = 0.85
_ATTACHMENT_TOKENS = 800
_TASK_LIST = "Task list: "
# The prompts that ai-cli sends in the user's role.
_NO_REQUESTS = "compacted", "cut_off", "empty", "not_a_call", "declined", "go_on"


class Conversation:
    """The turns so far. A helper's has no `transcript`, and is not saved."""

    def __init__(self, transcript: Transcript | None = None, turns: Sequence[Message] = ()) -> None:
        self.turns = list(turns)
        self.tokens = sum(map(_tokens, turns))
        self._transcript = transcript

    @property
    def unfinished_task(self) -> str | None:
        """The latest request's first line, unless the model has finished it."""
        requests = [*filter(_is_request, self.turns)]
        if not requests or (self.turns[-1].role == "assistant" and not self.turns[-1].calls):
            return None
        return requests[-1].text.partition("\n")[0]

    def add(self, turn: Message) -> None:
        self.turns.append(turn)
        self.tokens += _tokens(turn)
        if self._transcript:
            self._transcript.add(turn)

    def answer_open_calls(self, why: str) -> None:
        """Gives each unanswered tool call the result `why`, since back ends reject a call without one."""
        answered = 0
        while answered < len(self.turns) and self.turns[-1 - answered].role == "tool":
            answered += 1
        for call in self.turns[-1 - answered].calls[answered:] if answered < len(self.turns) else ():
            self.add(Message("tool", why, (call._replace(arguments={}),), failed=True))

    def fit(self, room: int) -> bool:
        """Shortens the conversation to `room` tokens if needed, and returns whether it did."""
        if self.tokens <= room * _NEARLY_FULL and len(self.turns) <= MOST_TURNS:
            return False
        shortened = self.compact(room)
        if self.tokens > room:
            raise LimitError("the task doesn't fit the model's window; raise AI_CLI_WINDOW, or use /reset")
        return shortened

    def compact(self, room: int, keeps_little: bool = False) -> bool:
        """Summarises older turns in a line each. The latest request stays, and a call keeps its result."""
        turns, kept = self.turns, len(self.turns)
        budget, starts = (
            0 if keeps_little else room // 3,
            [n for n, t in enumerate(turns) if t.role != "tool"],
        )
        for start in reversed(starts):
            budget -= sum(map(_tokens, turns[start:kept]))
            if kept < len(turns) and (budget < 0 or len(turns) - start > MOST_TURNS // 4):
                break
            kept = start
        asked = [turn for turn in turns[:kept] if _is_request(turn)][-1:]
        request = [] if any(map(_is_request, turns[kept:])) else asked
        if sum(map(_tokens, [*request, *turns[kept:]])) > room * 2 // 3 and turns[kept].role == "assistant":
            kept, request = len(turns), [turn for turn in turns if _is_request(turn)][-1:]
        digest = _digest(turns[:kept], min(room * CHARACTERS_A_TOKEN // 6, 6000))
        shorter = [*request, Message("user", digest), *turns[kept:]]
        tokens = sum(map(_tokens, shorter))
        if tokens >= self.tokens and len(turns) <= MOST_TURNS:
            return False
        self.turns, self.tokens = shorter, tokens
        if self._transcript:
            self._transcript.replace(shorter)
        return True


def one_line(call: ToolCall) -> str:
    """Describes a tool call in one line, with secrets masked."""
    fields = {name: value for name, value in call.fields.items() if name not in ("content", "old", "new")}
    values = masked_fields(fields, ()).values()  # first, since a secret that is cut short is not recognised
    return _line(" ".join([call.name, *(v if isinstance(v, str) else json.dumps(v) for v in values)]), 120)


def _is_request(turn: Message) -> bool:
    ours = tuple(prompt_data.prompts()[name] for name in _NO_REQUESTS)
    return turn.role == "user" and not turn.text.startswith(ours)


def _digest(turns: Sequence[Message], room: int) -> str:
    heading: str = prompt_data.prompts()["compacted"]
    declined: str = prompt_data.prompts()["declined"]
    lines: list[str] = []
    calls: dict[str, ToolCall] = {}
    for turn in turns:
        if turn.text.startswith(heading) and turn.role == "user":
            lines = turn.text.split("\n")[1:]  # it covers all before it
        elif _is_request(turn) or (turn.role == "user" and turn.text.startswith(declined)):
            lines.append(f"User: {_line(turn.text, 400)}")
        elif turn.role == "assistant":
            lines += [f"You: {_line(turn.text, 300)}"] if turn.text.strip() else []
            calls |= {call.id: call for call in turn.calls}
        elif turn.role == "tool":
            lines.append(_outcome(calls.get(turn.calls[0].id, turn.calls[0]), turn))
    # The task list and the user's words outlast the rest, and later lines outlast earlier ones.
    tasks = [n for n, line in enumerate(lines) if line.startswith(_TASK_LIST)]
    asked = [n for n, line in enumerate(lines) if line.startswith("User: ")]
    chosen = set()
    for n in dict.fromkeys([*tasks[-1:], *asked[:-6:-1], *reversed(range(len(lines)))]):
        if n not in tasks[:-1] and (room := room - len(lines[n]) - 1) >= 0:
            chosen.add(n)
    return "\n".join([heading, *(lines[n] for n in sorted(chosen))])


def _outcome(call: ToolCall, result: Message) -> str:
    """Says how a call went. Its output is not quoted, since the summary is sent as the user's words."""
    if call.name == "update_tasks" and not result.failed:
        return _TASK_LIST + _line(json.dumps(call.fields.get("tasks")), 800)
    return f"{one_line(call)}: {'failed' if result.failed else 'done'}" + (
        f" (output {result.output})" if result.output else ""
    )


def _line(text: str, length: int) -> str:
    line = " ".join(text[: 4 * length].split())
    return line if len(line) <= length else f"{line[:length]}…"


def _tokens(turn: Message) -> int:
    size = len(turn.text.encode()) + sum(len(json.dumps(call.arguments)) + 40 for call in turn.calls)
    size += turn.reasoning.length if turn.reasoning else 0
    return size // CHARACTERS_A_TOKEN + 5 + _ATTACHMENT_TOKENS * len(turn.attachments)
