"""Builds the agent's system prompt from its identity, the project, its memory and its notes."""

import os
import re
import shutil
from contextlib import suppress

from ai_cli.agent import prompt_data, read_tools
from ai_cli.agent.decoding import is_utf8
from ai_cli.agent.workspace import TaskWorkspace, ToolError
from ai_cli.config import trust
from ai_cli.core import locations
from ai_cli.core.paths import is_within
from ai_cli.run.fence import PROJECT_FOLDER
from ai_cli.translation.generator import grounding
from ai_cli.undo.state import names_in

_MOST_NOTES = 50


class Knowledge:
    def __init__(self, root: str) -> None:
        self._root = root
        self.project = os.path.join(root, PROJECT_FOLDER)

    @property
    def has_project(self) -> bool:
        return os.path.isdir(self.project) and not os.path.islink(self.project)

    @property
    def folders(self) -> list[str]:
        """The folders of settings, memory and notes: the user's, then the project's if it is trusted."""
        own = os.path.join(locations.config_dir(), "agent")
        return [own, self.project] if self.has_project and trust.decision(self._root) else [own]

    def make_project(self) -> list[str]:
        """Creates the project's `.ai-cli` files, and returns those that were missing."""
        made = []
        for name, text in prompt_data.prompts()["project"].items():
            path = os.path.join(self.project, name)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with suppress(FileExistsError), open(path, "x", encoding="utf-8") as file:
                file.write(text)
                made.append(path)
        return made

    def system_prompt(self, workspace: TaskWorkspace, room: int) -> str:
        """Builds the system prompt. No part takes more than `room` characters."""
        prompts = prompt_data.prompts()
        identities = [self._text(os.path.join(folder, "identity.md")) for folder in self.folders]
        network = prompts["with_network" if workspace.fence.has_network else "without_network"]
        sections = {
            "sketch": _sketch(workspace, min(room, 1000)),
            "agents": self._text(os.path.join(self._root, "AGENTS.md")),
            "memory": "\n".join(
                filter(None, (self._text(os.path.join(f, "memory.md")) for f in self.folders))
            ),
            "notes": "\n".join(f"{name}: {self._summary(path)}" for name, path in self._notes().items()),
        }
        parts = [_within(next(filter(None, reversed(identities)), prompts["identity"]), room)]
        parts.append(prompts["rules"].format(network=network))
        if shutil.which(locations.PROGRAM, path=workspace.place.env.get("PATH")):
            parts[-1] += f"\n{prompts['query']}"
        for name, text in sections.items():
            parts += [f"{prompts['headings'][name]}\n{_within(text, room)}"] if text else []
        return "\n\n".join(parts)

    def read_note(self, name: str) -> str:
        notes = self._notes()
        if not (path := notes.get(name.removesuffix(".md"))):
            raise ToolError(f"there is no such note; there are {', '.join(notes)}")
        return self._text(path) or "The note is empty."

    def memory_with(self, fact: str, replaces: str) -> tuple[str, str]:
        """The memory file's path, and its text with `fact` added."""
        path = os.path.realpath(os.path.join(self.folders[-1], "memory.md"))
        if not self._may_read(os.path.join(self.folders[-1], "memory.md")):
            raise ToolError("the memory file is a link that leads out of the workspace")
        if not is_utf8(data := read_tools.bytes_of(path) if os.path.exists(path) else b""):
            raise ToolError(f"not written: {path} is not UTF-8 text, so rewriting it would lose bytes")
        kept = data.decode("utf-8-sig").splitlines()
        new, old = (f"- {' '.join(text.split()).removeprefix('- ')}" for text in (fact, replaces))
        if replaces and old not in kept:
            raise ToolError("`replaces` is not one of the facts; give it word for word")
        lines = [line for line in kept if line not in (new, old)] + ([new] if fact.strip() else [])
        return path, "".join(f"{line}\n" for line in lines)

    def _notes(self) -> dict[str, str]:
        """By name. A project's note takes the place of the user's, and the user's of a built-in one."""
        folders = [os.path.join(folder, "notes") for folder in (prompt_data.FOLDER, *self.folders)]
        return {
            name.removesuffix(".md"): os.path.join(folder, name)
            for folder in folders
            for name in sorted(names_in(folder))[:_MOST_NOTES]
            if name.endswith(".md") and name != "README.md"
        }

    def _summary(self, path: str) -> str:
        return self._text(path).partition("\n")[0].lstrip("# ")[:100]

    def _text(self, path: str) -> str:
        with suppress(OSError, ToolError):
            if self._may_read(path):
                return re.sub(r"(?s)<!--.*?-->", "", read_tools.text_of(os.path.realpath(path))).strip()
        return ""

    def _may_read(self, path: str) -> bool:
        """Whether the file may be read.

        A link in a cloned project must not bring in a file from elsewhere.
        """
        is_projects = is_within(path, self.project) or os.path.dirname(path) == self._root
        return not is_projects or is_within(os.path.realpath(path), self._root)


def _sketch(workspace: TaskWorkspace, room: int) -> str:
    writable = [f"Also writable: {folder}" for folder in workspace.fence.folders[1:]]
    writable += [
        f"Hidden from commands, as it holds keys: {workspace.name(path)}" for path in workspace.hidden_dotenvs
    ]
    folder = grounding.folder(workspace.place, room // 2)
    return "\n".join([grounding.machine(), folder, *writable, *read_tools.git_changes(workspace, 8)]).strip()


def _within(text: str, room: int) -> str:
    """Cuts between words, since half a secret would not be masked."""
    return text if len(text) <= room else f"{text[:room].rsplit(maxsplit=1)[0]}\n[cut short]"
