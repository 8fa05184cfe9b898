"""Runs the model's tool calls. A bad call gives an error message for the model to read."""

import os
import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from ai_cli.agent import call_checks, editing, overwrites, prompt_data, read_tools
from ai_cli.agent.conversation import CHARACTERS_A_TOKEN, Conversation, one_line
from ai_cli.agent.knowledge import Knowledge
from ai_cli.agent.loop import Loop, Role, StoppedError
from ai_cli.agent.models import room_in
from ai_cli.agent.obstacles import obstacles
from ai_cli.agent.read_tracking import ReadTracker
from ai_cli.agent.repeats import Repeats
from ai_cli.agent.secrets import Secrets, masked_fields
from ai_cli.agent.sessions import Transcript
from ai_cli.agent.tool_chains import VENVS
from ai_cli.agent.workspace import TaskWorkspace, ToolError
from ai_cli.core.errors import AiCliError, DeclinedError, NoCommandError, describe
from ai_cli.core.paths import is_within
from ai_cli.core.records import Effects
from ai_cli.pipeline.actions import ActionResult, Actions
from ai_cli.providers.messages import Message, Tool, ToolCall
from ai_cli.run.hard_links import HardLinks
from ai_cli.run.writing import Write
from ai_cli.safety.effects import analyse
from ai_cli.safety.masking import secrets_in_file
from ai_cli.shell.quoting import quote, quote_path

HELPER_STEPS = 15
_MASKING_BY_FILE = ("read_file", "search_files", "edit_file", "read_output")  # their results come masked
_COLOUR = r"\x1b\[[\d;]*[mK]"
_MOST_QUOTED = 20  # files that one command's output is searched for
_LARGEST_QUOTED = 256 << 10
_LONGEST_RESULT = 16_000  # characters
_LONGEST_COMMAND_SECONDS = 1800
_ENDING_THE_TASK = (DeclinedError, StoppedError, NoCommandError, BrokenPipeError)


class Toolbox:
    """Each declared tool is the method of its name, or a function of `read_tools`."""

    def __init__(
        self,
        workspace: TaskWorkspace,
        actions: Actions,
        knowledge: Knowledge,
        loop: Loop,
        transcript: Transcript,
        conversation: Conversation,
        secrets: Secrets,
    ) -> None:
        self._workspace = workspace
        self._actions = actions
        self._knowledge = knowledge
        self._loop = loop
        self._transcript = transcript
        self._secrets = secrets
        self._seen = ReadTracker(conversation, transcript, secrets)
        self._maybe_quoted: list[str] = []  # files that the result of the current call may hold whole
        self.room = min(_LONGEST_RESULT, room_in(loop.model) * CHARACTERS_A_TOKEN // 5)  # for one result
        self.list_directory = partial(read_tools.list_directory, workspace)
        self.search_files = partial(read_tools.search_files, workspace, secrets)
        self.repository_map = partial(read_tools.repository_map, workspace)
        self.read_note = knowledge.read_note

    def work(self, role: Role, conversation: Conversation) -> str:
        repeats = Repeats(self._actions)
        make = partial(self._make, role.tools)
        return self._loop.run(role, conversation, lambda call: repeats.marked(call, make(call)))

    def safe(self, text: str, is_masked: bool = False) -> str:
        """Masks secrets, and replaces bytes that JSON can't carry."""
        masked = self._secrets.mask_known(text) if is_masked else self._secrets.mask_output(text)
        return masked.encode(errors="replace").decode()

    def read_file(self, path: str, start_line: int = 1, end_line: int | None = None) -> str:
        real = self._workspace.resolve(path)
        data, text = read_tools.read(real)
        shown = read_tools.excerpt(
            text, self.room - 200, start_line, end_line, partial(self._secrets.mask_part, real)
        )
        self._seen.note_read(real, data, shown.whole_lines)
        return shown.text or "The file is empty."

    def write_file(self, path: str, content: str) -> str:
        write = editing.whole("write_file", self._workspace.resolve(path), content)
        loses_text = write.before and write.before != write.after and not self._is_temporary(write.path)
        if loses_text and (objection := self._seen.objection(write.path, write.before or b"")):
            raise ToolError(f"not written: {objection}")
        return self._write(write, partial(self._seen.note_write, write.path, write.after))

    def edit_file(self, path: str, old: str, new: str) -> str:
        real = self._workspace.resolve(path)
        if old == new != "":
            raise ToolError("`old` and `new` are the same; put the changed text in `new`")
        self._maybe_quoted = [real]  # by the error
        write = editing.edited(real, old, new, self._secrets)
        self._maybe_quoted = []
        return self._write(write, partial(self._seen.note_edit, write, old))

    def run_shell(self, command: str, timeout: int | None = None) -> str:
        if not command.strip() or "\0" in command:
            raise ToolError("that is not a command")
        effects = analyse(command, self._workspace.place)
        self._check_overwrites(effects)
        outputs = {path: _changed_at(path) for path in overwrites.own_outputs(effects, self._workspace.root)}

        def on_start() -> None:
            self._check_overwrites(effects)  # the user may have edited a file while being asked
            self._secrets.refresh(self._workspace)

        budget = self._loop.budget
        requested = min(timeout, _LONGEST_COMMAND_SECONDS) if timeout and timeout > 0 else None
        seconds = min(requested or budget.settings.command_seconds, budget.seconds_left())
        taken = self._actions.run(command, self._workspace.fence_for(effects), seconds, on_start)
        if not taken.report:
            return self._not_taken(taken)
        self._loop.front.show_report(taken.report)
        output, ended_by = taken.captured[:2]
        if ended_by == "interrupt":
            raise KeyboardInterrupt
        self._look_at_files_read(taken)
        output = re.sub(_COLOUR, "", output)  # a match's colour may stand in the middle of a secret
        lines = [output.rstrip("\n")] if output.strip() else []
        lines += (f"[{each}]" for each in obstacles(taken, self._workspace))
        if (ran := taken.assessment.proposal.command) != command:
            lines.insert(0, f"[the user changed the command to: {ran}]")
        else:
            self._note_outputs(command, outputs)
        if ended_by:
            raise ToolError("\n".join([*lines, f"[stopped at the time limit of {seconds:.0f} s]"]))
        lines.append(f"[exit status {taken.report.status}]")
        if taken.report.status:
            raise ToolError("\n".join(lines))
        return "\n".join(lines)

    def run_python(self, path: str, args: Sequence[str] = (), timeout: int | None = None) -> str:
        script = self._workspace.resolve(path)
        os.stat(script)
        own = [f"{folder}/bin/python" for folder in VENVS]
        python = next(
            (name for name in own if os.path.exists(os.path.join(self._workspace.root, name))), "python3"
        )
        return self.run_shell(
            " ".join([python, quote_path(self._workspace.name(script)), *map(quote, args)]), timeout
        )

    def read_output(self, number: int, start_line: int = 1) -> str:
        text = self._transcript.output(number)[1]
        if (shown := read_tools.excerpt(text, self.room - 200, start_line).text) == text.removesuffix("\n"):
            self._seen.note_read_again(number)
        return shown

    def remember(self, fact: str, replaces: str = "") -> str:
        path, text = self._knowledge.memory_with(self.safe(fact), replaces)
        return self._write(editing.whole("remember", path, text))

    def update_tasks(self, tasks: Sequence[str]) -> str:
        lines = (task if task.startswith("[") else f"[ ] {task}" for task in map(str.strip, tasks))
        return "\n".join(lines) or "The list is empty."

    def explore(self, question: str) -> str:
        return self._delegate("explore", question)

    def verify(self, claim: str) -> str:
        return self._delegate("verify", claim)

    def _make(self, tools: Sequence[Tool], call: ToolCall) -> Message:
        failed, self._maybe_quoted, arguments = True, [], {}
        self._seen.begin_call()
        self._secrets.refresh(self._workspace)
        try:
            tool = call_checks.declared(call.name, tools)
            self._loop.tally[f"tool {tool.name}"] += 1
            handler: Callable[..., str] = getattr(self, tool.name)
            arguments = call_checks.arguments_of(call, tool)
            text, failed = handler(**arguments), False
        except _ENDING_THE_TASK:
            raise
        except (AiCliError, UnicodeError) as error:
            text = str(error)
        except OSError as error:
            text = describe(error).replace(self._workspace.root + os.sep, "")
            if isinstance(error, FileNotFoundError) and "path" in arguments:
                text += f"; {read_tools.nearest_paths(self._workspace, str(arguments['path']))}"
        text = f"Error: {text}" if failed and not text.endswith("]") else text
        text = self.safe(text, is_masked=call.name in _MASKING_BY_FILE)
        brief = one_line(call._replace(arguments=masked_fields(call.fields, self._secrets.known)))
        number = self._transcript.keep_output(self.safe(brief, is_masked=True), text)
        if len(text) > self.room:
            head, tail = text[: self.room // 3], text[-self.room // 2 :]
            gap = (
                f"[cut short; read_output number={number} start_line={head.count(chr(10)) + 1} has the rest]"
            )
            text = f"{head}\n{gap}\n{tail}"
        while self._maybe_quoted:
            with suppress(OSError, ToolError):
                path = self._maybe_quoted.pop()
                if os.path.getsize(path) <= _LARGEST_QUOTED:
                    self._seen.note_if_quoted(path, read_tools.read(path)[0], text)
        self._seen.end_call(number)
        return Message("tool", text, (call._replace(arguments={}),), failed=failed, output=number)

    def _check_overwrites(self, effects: Effects) -> None:
        """Applies the rule of `write_file` to files that a redirect or a copy would replace."""
        for path in overwrites.replaced_texts(effects, self._workspace.root):
            if not self._workspace.holds(path) or self._is_temporary(path):
                continue
            if os.path.getsize(path) > read_tools.FILE_LIMIT:
                objection: str | None = "the file is too large to read; write to another name"
            else:
                data = read_tools.bytes_of(path)
                objection = None if self._seen.is_own_output(path, data) else self._seen.objection(path, data)
            if objection:
                raise ToolError(f"not run, as it would replace {self._workspace.name(path)}: {objection}")

    def _note_outputs(self, command: str, outputs: dict[str, int | None]) -> None:
        """`outputs` has the times from before the command, which may not have written each."""
        for path in filter(self._workspace.holds, outputs):
            with suppress(OSError, ToolError):
                if _changed_at(path) != outputs[path]:
                    self._seen.note_output(path, read_tools.bytes_of(path), command)

    def _look_at_files_read(self, taken: ActionResult) -> None:
        """Learns the secrets in files that a command read, since its output may show them unlabelled."""
        reads = [os.path.realpath(path) for call in taken.assessment.effects.calls for path in call.reads]
        self._secrets.refresh(self._workspace, reads)
        self._maybe_quoted = list(filter(self._workspace.holds, dict.fromkeys(reads)))[:_MOST_QUOTED]
        for path in self._maybe_quoted:
            with suppress(OSError, ToolError):
                if os.path.getsize(path) <= _LARGEST_QUOTED:
                    self._secrets.learn(secrets_in_file(read_tools.text_of(path), path))

    def _is_temporary(self, path: str) -> bool:
        """Whether the file is in the task's temporary folder, which is deleted with the task."""
        return is_within(path, self._workspace.fence.temporary)

    def _write(self, write: Write, on_written: Callable[[], None] = lambda: None) -> str:
        name, fence = self._workspace.name(write.path), self._workspace.fence
        if write.before == write.after:
            on_written()
            return f"{name} already has that content."
        if self._is_temporary(write.path):
            os.makedirs(os.path.dirname(write.path), exist_ok=True)
            with open(write.path, "wb") as file:
                file.write(write.after)
            return f"Wrote {name}."
        if write.tool == "remember":
            fence = fence._replace(granted=(write.path,))
        write = write._replace(keeps_links=not HardLinks(fence).lead_outside(write.path))
        taken = self._actions.write(write, fence, partial(self._secrets.mask_part, write.path))
        if not taken.report:
            return self._not_taken(taken)
        on_written()
        self._loop.front.show_report(taken.report)
        link_note = (
            ""
            if write.keeps_links
            else " Its other hard links, some outside the workspace, keep the old text."
        )
        return f"{'Created' if write.before is None else 'Changed'} {name}.{link_note}{self._findings(name)}"

    def _findings(self, name: str) -> str:
        workspace = self._workspace
        own = [os.path.join(workspace.root, folder, "bin") for folder in VENVS if workspace.fence.has_sandbox]
        searched = os.pathsep.join([*own, *workspace.programs_path()])
        if not name.endswith((".py", ".pyi")) or not (ruff := shutil.which("ruff", path=searched)):
            return ""
        options = "--quiet --no-cache --no-fix --no-fix-only --output-format concise"
        status, findings = workspace.probe(f"{quote(ruff)} check {options} {quote_path(name)}")
        return f"\nruff finds:\n{findings.rstrip()}" if status == 1 else ""

    def _not_taken(self, taken: ActionResult) -> str:
        if taken.foreseen is None:
            raise ToolError(taken.objection)
        return f"{taken.objection}. Go on as if it had worked; files will read as before."

    def _delegate(self, name: str, request: str) -> str:
        helper = prompt_data.prompts()["helpers"][name]
        role = Role(
            helper["system"], [prompt_data.declared_tools()[t] for t in helper["tools"]], HELPER_STEPS, name
        )
        try:
            return self.work(role, Conversation(turns=[Message("user", request)]))
        except StoppedError as error:  # where the limit is the whole task's, the next step meets it again
            raise ToolError(f"the helper gave no answer: {error}") from error


def _changed_at(path: str) -> int | None:
    return os.stat(path).st_mtime_ns if os.path.exists(path) else None
