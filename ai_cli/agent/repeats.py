"""Tells a model when it repeats a call. A small one keeps doing so until its prompt changes."""

from ai_cli.agent import prompt_data
from ai_cli.pipeline.actions import Actions
from ai_cli.providers.messages import Message, ToolCall


class Repeats:
    def __init__(self, actions: Actions) -> None:
        self._actions = actions
        self._made: set[tuple[str, str, str]] = set()  # since the last new write or command
        self._taken = len(actions.taken)

    def marked(self, call: ToolCall, result: Message) -> Message:
        """The result, with a note if the same call has had it before and nothing has happened since."""
        made = call.name, repr(call.arguments), result.text
        has_acted = any(taken.report for taken in self._actions.taken[self._taken :])
        self._taken = len(self._actions.taken)
        if made in self._made:
            return result._replace(text=f"{result.text}\n[{prompt_data.prompts()['repeated']}]")
        self._made = {made} if has_acted else self._made | {made}
        return result
