"""The secrets that the agent has met, which are masked wherever they appear, with or without their names."""

import base64
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from urllib.parse import quote

from ai_cli.agent.secret_files import SecretFiles
from ai_cli.agent.workspace import TaskWorkspace
from ai_cli.safety.effects.secret_files import is_dotenv, keeps_secrets
from ai_cli.safety.masking import is_everyday, mask, mask_file, mask_known, secrets_in, secrets_in_file

_BARE_SECRET = r"(?![/~]|\w+://)(?=.*[\d+/!@#$%^&*]|.{20})[^\s=]{8,}=*"  # all that its file holds
_CODE = (  # letters with digits, or a UUID
    r"""(?im)=["']?((?=(?:[a-z]*\d){3})(?=\d*[a-z])[a-z\d]{10,}|[\da-f]{8}(?:-[\da-f]{4,12}){4})["']?(?=\s|$)"""
)
_KEY_LINE = r"[A-Za-z0-9+/]{16,}=*"
_SIGNED_FIELDS = (
    "signature",
    "thought_signature",
    "encrypted_content",
)  # in reasoning; masking would break them
_SHORTEST_ENCODED = 8
_SURROUNDINGS = 32_000  # characters, which is twice the longest key or block that masking follows


class Secrets:
    """The known secrets. None is dropped: a password removed from `.env` is still in logs and in git."""

    def __init__(self) -> None:
        self.known: list[str] = []  # only ever added to, so it can be shared
        self._learned: set[str] = set()
        self._files = SecretFiles()

    def learn(self, secrets: Iterable[str]) -> None:
        for secret in set(secrets) - self._learned:
            self._learned.add(secret)
            if not is_everyday(secret):
                self.known += dict.fromkeys(_spellings(secret))

    def learn_from_environment(self, workspace: TaskWorkspace) -> None:
        """Learns secrets from variables whose value looks like one, although their name doesn't."""
        lines = (f"{name}={value}" for name, value in workspace.place.env.items() if "/" not in value)
        self.learn(_in_variables("\n".join(lines), workspace))

    def refresh(self, workspace: TaskWorkspace, named: Iterable[str] = ()) -> None:
        """Learns what the workspace's secret files hold now. `named` are files that a command has read."""
        found = self._files.below(workspace.folders, workspace.hides)
        for path, text in self._files.changed(
            [*workspace.settings_files, *filter(keeps_secrets, named), *found]
        ):
            self.learn(_in_variables(text, workspace) if is_dotenv(path) else secrets_in_file(text, path))
            if keeps_secrets(path) and re.fullmatch(_BARE_SECRET, text.strip()):
                self.learn([text.strip()])

    def mask_part(self, path: str, text: str, start: int, end: int) -> str:
        """Returns that part of a file's text, masked. Only its surroundings and the file's head are read.

        A secret that is found there is known from now on, also after an edit has taken its name away.
        """
        first = max(0, start - _SURROUNDINGS)
        head = text[: min(first, _SURROUNDINGS)]  # which may hold a table's headings
        if len(head) < first:  # whole lines are joined, where there are any
            head, first = head[: head.rfind("\n") + 1], text.find("\n", first, start) + 1 or first
        sample, shift = head + text[first : end + _SURROUNDINGS], len(head) - first
        self.learn(secrets_in_file(sample, path))
        return mask_file(sample, path, self.known, slice(start + shift, end + shift))

    def mask_output(self, text: str) -> str:
        return mask_file(text, "", self.known)

    def mask_known(self, text: str) -> str:
        return mask_known(text, self.known)


def masked_fields(value: Any, known: Sequence[str], path: str = "") -> Any:
    """Masks each text in a JSON value. A call's `path` tells what kind of text its other arguments are."""
    if isinstance(value, dict):
        return {name: _masked_field(name, value, known) for name in value}
    if isinstance(value, list | tuple):
        words = [each for each in value if isinstance(each, str)]  # as in ["--password", "…"]
        known = [*known, *(secret for secret in secrets_in(" ".join(words)) if secret in words)]
        return [masked_fields(each, known) for each in value]
    return mask_file(value, path, known) if isinstance(value, str) else value


def _masked_field(name: str, fields: dict[str, Any], known: Sequence[str]) -> Any:
    value = fields[name]
    if name in _SIGNED_FIELDS or (name == "data" and fields.get("type") == "reasoning.encrypted"):
        return value
    if name == "command" and isinstance(value, str):
        return mask_file(mask(value, known))
    return masked_fields(value, known, str(fields.get("path", "")))


def _in_variables(text: str, workspace: TaskWorkspace) -> list[str]:
    """Among variables a value counts by its look too, unless it is a name in the paths that are in use."""
    paths = " ".join([workspace.root, *(workspace.place.env.get(name, "") for name in ("HOME", "PATH"))])
    names = set(re.split(r"[/: ]", paths))
    return [each for each in (*secrets_in_file(text, ".env"), *re.findall(_CODE, text)) if each not in names]


def _spellings(secret: str) -> Iterator[str]:
    """As programs print it: in JSON, in a URL, in base64, or a line of a key at a time."""
    yield secret
    if len(lines := re.split(r"\n|\\n", secret)) > 1:
        yield from (line for line in map(str.strip, lines) if re.fullmatch(_KEY_LINE, line))
    elif len(secret) >= _SHORTEST_ENCODED:
        data = os.fsencode(secret)
        yield re.sub(r"\\(\W)", r"\1", secret)  # as its file may have had to escape it
        yield from (json.dumps(secret)[1:-1], repr(secret)[1:-1], quote(data, safe=""))
        yield base64.b64encode(data[: len(data) // 3 * 3]).decode()  # the rest depends on what follows
