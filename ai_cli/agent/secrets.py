"""The secrets that the agent has met, which are masked wherever they appear, with or without their names."""

import base64
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from urllib.parse import quote

from ai_cli.agent.secret_files import SecretFiles, is_dotenv, keeps_secrets
from ai_cli.agent.workspace import Site
from ai_cli.masking import mask, mask_file, mask_known, secrets_in, secrets_in_file

_BARE_SECRET = r"(?![/~]|\w+://)(?=.*[\d+/!@#$%^&*]|.{20})[^\s=]{8,}=*"  # all that its file holds
_KEY_LINE = r"[A-Za-z0-9+/]{16,}=*"
_SHORTEST_ENCODED = 8


class Secrets:
    """None is forgotten: a password that was taken out of `.env` is still in logs and in git."""

    def __init__(self) -> None:
        self.known: list[str] = []  # only ever added to, so it can be shared
        self._learned: set[str] = set()
        self._files = SecretFiles()

    def learn(self, secrets: Iterable[str]) -> None:
        for secret in set(secrets) - self._learned:
            self._learned.add(secret)
            self.known += dict.fromkeys(_spellings(secret))

    def refresh(self, site: Site, named: Iterable[str] = ()) -> None:
        """Learns what the workspace's secret files hold now. `named` are files that a command has read."""
        found = self._files.below(site.folders, site.hides)
        for path, text in self._files.changed([*site.settings_files, *filter(keeps_secrets, named), *found]):
            self.learn(secrets_in_file(text, ".env" if is_dotenv(path) else path))
            if keeps_secrets(path) and re.fullmatch(_BARE_SECRET, text.strip()):
                self.learn([text.strip()])

    def mask_file(self, text: str, path: str) -> str:
        """A secret that is found here is known from now on, also after an edit has taken its name away."""
        if (masked := mask_file(text, path, self.known)) == text:
            return text
        self.learn(each for each in secrets_in_file(text, path) if masked.count(each) < text.count(each))
        return mask_known(masked, self.known)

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
    if name == "signature":
        return value
    if name == "command" and isinstance(value, str):
        return mask_file(mask(value, known))
    return masked_fields(value, known, str(fields.get("path", "")))


def _spellings(secret: str) -> Iterator[str]:
    """As programs print it: in JSON, in a URL, in base64, or a line of a key at a time."""
    yield secret
    if len(lines := re.split(r"\n|\\n", secret)) > 1:
        yield from (line for line in map(str.strip, lines) if re.fullmatch(_KEY_LINE, line))
    elif len(secret) >= _SHORTEST_ENCODED:
        data = os.fsencode(secret)
        yield from (json.dumps(secret)[1:-1], repr(secret)[1:-1], quote(data, safe=""))
        yield base64.b64encode(data[: len(data) // 3 * 3]).decode()  # the rest depends on what follows
