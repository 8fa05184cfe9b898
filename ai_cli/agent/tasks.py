"""Sets a task up, runs the loop on it, and keeps the conversation for the next."""

import copy
import os
import tempfile
import time
from collections import Counter
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from ai_cli.agent import attachments, prompt_data, settings
from ai_cli.agent.conversation import CHARACTERS_A_TOKEN, Conversation
from ai_cli.agent.frontend import AgentFrontEnd
from ai_cli.agent.knowledge import Knowledge
from ai_cli.agent.loop import Budget, Loop, Role
from ai_cli.agent.models import Model, Recording, Replay, room_in
from ai_cli.agent.obstacles import hidden_from_the_start
from ai_cli.agent.read_tracking import ReadTracker
from ai_cli.agent.secrets import Secrets
from ai_cli.agent.sessions import Transcript
from ai_cli.agent.tools import Toolbox
from ai_cli.agent.workspace import TaskWorkspace, Workspace
from ai_cli.core.errors import FAILED, INTERRUPTED, AiCliError, NoCommandError, UsageError, describe
from ai_cli.core.formatting import some_of
from ai_cli.core.records import Backend, Change
from ai_cli.pipeline.actions import ActionResult
from ai_cli.pipeline.model_query import NO_BACKEND
from ai_cli.pipeline.runner import Pipeline
from ai_cli.pipeline.session import Session
from ai_cli.providers import Connection
from ai_cli.providers.messages import Attachment, Message, Reply, ToolCall
from ai_cli.safety.masking import mask, secrets_in

_ROOM_BEFORE_A_TASK = 8000  # tokens


class TaskResult(NamedTuple):
    source: str
    status: int
    error: str | None
    answer: str
    steps: int
    changes: tuple[Change, ...]
    taken: list[ActionResult]


class Agent:
    """One workspace, and one conversation at a time."""

    def __init__(self, session: Session, front: AgentFrontEnd, workspace: Workspace) -> None:
        self.workspace = workspace
        self.knowledge = Knowledge(workspace.root)
        self.settings = settings.AgentSettings()
        self.transcript: Transcript | None = None
        self.conversation = Conversation()
        self.tally: Counter[str] = Counter()
        self.room = _ROOM_BEFORE_A_TASK  # for the conversation, as of the latest task
        self._session = session
        self._front = front
        self._secrets = Secrets()
        self._reported: set[str] = set()
        self.read_settings()

    def read_settings(self) -> None:
        flags, found = self._session.options.agent, settings.load(self.knowledge.folders)
        self.settings = found._replace(max_steps=flags.max_steps or found.max_steps)
        self.workspace.has_network |= flags.network or found.network
        for folder in found.writable:
            self.workspace.trust(os.path.join(self.workspace.root, os.path.expanduser(folder)))

    def check_model(self) -> Backend:
        chosen = self._session.settings
        if not chosen.backend:
            raise NoCommandError(f"the agent needs a model, and {NO_BACKEND}")
        if chosen.mode != "llm":
            raise NoCommandError(
                "the agent needs a model, and this is offline mode; use --mode llm or /mode llm"
            )
        return chosen.backend

    def run_task(
        self, task: str, is_auto: bool, replay: Replay | None, recording: Recording | None
    ) -> TaskResult:
        """Runs a task. An empty `task` continues the unfinished one."""
        started, self._front.instruction = time.monotonic(), ""
        with (
            self._model(replay) as model,
            tempfile.TemporaryDirectory(prefix="ai-cli-", ignore_cleanup_errors=True) as temporary,
        ):
            workspace = self.workspace.open_for_task(os.path.realpath(temporary), self._session.place)
            self._secrets.learn_from_environment(workspace)
            self._secrets.refresh(workspace)
            masked_task = self._mask_typed(task)
            request = self._request(task, masked_task or prompt_data.prompts()["go_on"], workspace, model)
            masked_task = masked_task or self.conversation.unfinished_task or ""
            self._report_hidden_files(workspace)
            if recording:
                recording.begin(masked_task)

            def on_reply(reply: Reply) -> None:
                self.tally.update({"tokens in": reply.tokens.prompt, "tokens out": reply.tokens.reply})
                if recording:
                    recording.add(reply, self._secrets.known)

            budget = Budget(self.settings, self._front)
            loop = Loop(model, self._front, budget, self.tally, on_reply, self._mask_typed)
            try:
                return self._run_loop(masked_task, request, workspace, loop, is_auto)
            finally:
                self.tally.update({"tasks": 1, "seconds": round(time.monotonic() - started)})

    def load(self, id: str) -> None:
        if self.transcript and self.transcript.id == id:
            return
        transcript = Transcript.open(id, self._secrets.known, self._session.keeps_records)
        conversation = Conversation(transcript, transcript.read())
        conversation.answer_open_calls("ai-cli was ended here, perhaps halfway through this call.")
        self.reset()
        self.transcript, self.conversation = transcript, conversation

    def reset(self) -> None:
        if self.transcript:
            self.transcript.close()
        self.transcript, self.conversation = None, Conversation()
        self.tally.clear()

    def _run_loop(
        self, task: str, request: Message, workspace: TaskWorkspace, loop: Loop, is_auto: bool
    ) -> TaskResult:
        if not self.transcript:
            self.transcript = Transcript.begin(
                workspace.root, task, self._session.keeps_records, self._secrets.known
            )
            self.conversation = Conversation(self.transcript)
        pipeline = Pipeline(self._session_at(workspace, is_auto), self._front)
        actions = pipeline.begin_task(task, loop.model.name, self._session.place.cwd)
        toolbox = Toolbox(
            workspace, actions, self.knowledge, loop, self.transcript, self.conversation, self._secrets
        )
        status, error, answer = 0, None, ""
        try:
            role = self._role(workspace, toolbox, loop.model)
            self.room = loop.room_for(role)
            self.conversation.add(request)
            answer = toolbox.work(role, self.conversation)
        except KeyboardInterrupt:
            status, error = INTERRUPTED, "the task was interrupted"
        except AiCliError as fault:
            status, error = fault.status, str(fault)
        except BrokenPipeError:
            raise
        except OSError as fault:
            status, error = FAILED, describe(fault)
        finally:
            changes = actions.close()
        return TaskResult(loop.model.name, status, error, answer, loop.budget.steps, changes, actions.taken)

    def _report_hidden_files(self, workspace: TaskWorkspace) -> None:
        for notice in hidden_from_the_start(workspace):
            if notice not in self._reported:
                self._reported.add(notice)
                self._front.notice(notice)

    def _session_at(self, workspace: TaskWorkspace, is_auto: bool) -> Session:
        """A copy of the session in the workspace, so that the user's keeps its folder and variables."""
        session, options = copy.copy(self._session), self._session.options
        session.place = workspace.place
        session.options = options._replace(approves=options.agent.max_risk if is_auto else None)
        return session

    def _role(self, workspace: TaskWorkspace, toolbox: Toolbox, model: Model) -> Role:
        system = toolbox.safe(self.knowledge.system_prompt(workspace, toolbox.room // 2))
        role = Role(system, list(prompt_data.declared_tools().values()), self.settings.max_steps)
        if not model.needs_example_call:
            return role
        words, call = prompt_data.prompts()["example"], ToolCall("example", "list_directory", {"path": "."})
        example = (
            Message("user", words["ask"]),
            Message("assistant", "", (call,)),
            Message("tool", toolbox.safe("\n".join(toolbox.list_directory().split("\n")[:20])), (call,)),
            Message("assistant", words["done"]),
        )
        return role._replace(example=example)

    def _mask_typed(self, text: str) -> str:
        self._session.note_typed(text)
        self._secrets.learn([*self._session.secrets, *secrets_in(text)])
        if (masked := mask(text, self._secrets.known)) != text:
            self._front.notice("a secret in what you typed is masked, so the model can't use it")
        return masked.encode(errors="replace").decode()

    def _request(self, task: str, text: str, workspace: TaskWorkspace, model: Model) -> Message:
        """The turn that begins a task. `text` stands in it for the words of `task`."""
        files = attachments.named_in(task, self._session.place.cwd)
        earlier = [file for turn in self.conversation.turns for file in turn.attachments]
        for file in (*files, *earlier):
            _check_accepted(file, model)
        room = room_in(model) * CHARACTERS_A_TOKEN // 4
        outdated = (
            self.transcript and ReadTracker(self.conversation, self.transcript, self._secrets).outdated()
        )
        if names := [workspace.name(path) for path in outdated or () if workspace.holds(path)]:
            text += f"\n\n{prompt_data.prompts()['changed']} {self._secrets.mask_known(some_of(names, 20))}"
        if piped := self._secrets.mask_output(self._front.piped_input()):
            if len(piped) > room:
                self._front.notice("the middle of the piped input is left out, to fit the model's window")
                piped = f"{piped[: room // 2]}\n[cut short]\n{piped[-room // 2 :]}"
            text += f"\n\n{prompt_data.prompts()['piped']}\n{piped}"
        return Message("user", text.encode(errors="replace").decode(), (), files)

    def _model(self, replay: Replay | None) -> AbstractContextManager[Model]:
        if replay:
            return nullcontext(replay)
        backend = self._session.metered(self.check_model(), self._front.notice, self._front.trace)
        return Connection(backend, for_agent=True)


def _check_accepted(file: Attachment, model: Model) -> None:
    if not model.accepts(file):
        who = f"{model.name}'s {model.model}" if model.model else model.name
        raise UsageError(f"nothing was sent: {who} doesn't take {file.name} ({file.media_type}); gemini does")
