"""The loop: ask the model, make its calls, give it their results, and again until it calls nothing."""

import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ai_cli.agent import prompt_data
from ai_cli.agent.conversation import CHARACTERS_A_TOKEN, Conversation
from ai_cli.agent.frontend import AgentFrontEnd
from ai_cli.agent.models import Model, room_in
from ai_cli.agent.settings import AgentSettings
from ai_cli.core.errors import AiCliError
from ai_cli.core.formatting import counted
from ai_cli.providers import OutOfTimeError
from ai_cli.providers.messages import Message, Prompt, Reply, Tool, ToolCall

_CALL_IN_PROSE = re.compile(r"""name['"]?\s*[:=]\s*['"]\w+['"],?\s*['"]?arguments""")
_MOST_REMINDERS = 2  # such text may also be the answer


class StoppedError(AiCliError):
    """A limit was reached."""


class Role(NamedTuple):
    """The agent itself, or one of its helpers."""

    system: str
    tools: Sequence[Tool]
    most_steps: int
    helper: str = ""
    example: Sequence[Message] = ()  # sent before the conversation


class Budget:
    """One task's limits on steps and time, shared with its helpers."""

    def __init__(self, settings: AgentSettings, front: AgentFrontEnd) -> None:
        self.settings = settings
        self.steps = 0
        self._front = front
        self._deadline = time.monotonic() + 60 * settings.max_minutes - front.seconds_asking

    def seconds_left(self) -> float:
        if (left := self._deadline + self._front.seconds_asking - time.monotonic()) <= 0:
            raise self.out_of_time()
        return left

    def out_of_time(self) -> StoppedError:
        return StoppedError(f"the task was stopped at its limit of {self.settings.max_minutes:g} minutes")

    def take_step(self) -> None:
        if self.steps >= self.settings.max_steps:
            raise StoppedError(f"the task was stopped at its limit of {counted(self.steps, 'step')}")
        self.steps += 1


class Loop(NamedTuple):
    model: Model
    front: AgentFrontEnd
    budget: Budget
    tally: Counter[str]
    on_reply: Callable[[Reply], None]
    mask_typed: Callable[[str], str]

    def run(self, role: Role, conversation: Conversation, make_call: Callable[[ToolCall], Message]) -> str:
        """Returns the model's last words. However it ends, the conversation can go on afterwards."""
        failures, reminders = 0, _MOST_REMINDERS
        try:
            for _ in range(role.most_steps):
                reply = self._ask(role, conversation)
                turn, cut_off = reply.message, reply.cut_off
                if cut_off or not (turn.calls or turn.text.strip()):
                    # A call that was cut off may hold half a file, so it is dropped with its turn.
                    conversation.add(
                        Message("user", prompt_data.prompts()["cut_off" if cut_off else "empty"])
                    )
                    self.front.notice(f"the model's reply was {'cut off' if cut_off else 'empty'}")
                    failures = self._count(failures, failed=True)
                    continue
                conversation.add(turn)
                if not turn.calls and reminders and _CALL_IN_PROSE.search(turn.text):
                    conversation.add(Message("user", prompt_data.prompts()["not_a_call"]))
                    self.front.notice("the model wrote a call as text, and is asked to make it")
                    reminders -= 1
                elif not turn.calls:
                    return turn.text
                for call in turn.calls:
                    self.budget.seconds_left()
                    self.front.show_call(call, role.helper)
                    conversation.add(result := make_call(call))
                    self.front.show_result(result)
                    if self.front.instruction:
                        break
                    failures = self._count(failures, result.failed)
                if self.front.instruction and role.helper:  # the words are for the agent that it helps
                    raise StoppedError("the user declined one of its steps")
                if self.front.instruction:
                    self._pass_on_instruction(conversation)
                    failures = 0
        except KeyboardInterrupt:
            conversation.answer_open_calls("The user interrupted this, perhaps halfway.")
            raise
        except (AiCliError, OSError) as error:
            conversation.answer_open_calls(f"Not done: {error}")
            raise
        raise StoppedError(f"the task was stopped at its limit of {counted(role.most_steps, 'step')}")

    def room_for(self, role: Role) -> int:
        """The tokens that are left for the conversation."""
        fixed = len(role.system) + len(repr(role.tools)) + sum(len(turn.text) for turn in role.example)
        return room_in(self.model) - fixed // (CHARACTERS_A_TOKEN + 1)

    def _ask(self, role: Role, conversation: Conversation) -> Reply:
        self.budget.take_step()
        if conversation.fit(self.room_for(role)):
            self.tally["compactions"] += 1
            self.front.trace("the conversation was shortened to fit the model's window")
        prompt = Prompt(role.system, (*role.example, *conversation.turns), tools=role.tools)
        try:
            with self.front.showing_reply(self.model.name, shows_words=not role.helper) as on_text:
                reply = self.model.ask(prompt, on_text, self.budget.seconds_left())
        except OutOfTimeError:
            raise self.budget.out_of_time() from None
        self.tally["steps"] += 1
        self.on_reply(reply)
        return reply

    def _pass_on_instruction(self, conversation: Conversation) -> None:
        """Sends the user's words as a user turn, since the model is told not to obey a tool's result."""
        words, self.front.instruction = self.mask_typed(self.front.instruction), ""
        conversation.answer_open_calls("Not done: the user declined an earlier call of this reply.")
        conversation.add(Message("user", f"{prompt_data.prompts()['declined']} {words}"))

    def _count(self, failures: int, failed: bool) -> int:
        """Returns the failures in a row."""
        self.tally["failures"] += failed
        if failed and failures + 1 >= self.budget.settings.max_failures:
            raise StoppedError(f"the task was stopped after {counted(failures + 1, 'failure')} in a row")
        return failures + 1 if failed else 0
