"""The last command that ai-cli ran, if it failed, kept so that a later `ai-cli fix` need not run it again."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ai_cli.core import locations
from ai_cli.safety.masking import mask, mask_file, secrets_in

FORMAT = 1


class Failure(NamedTuple):
    command: str
    status: int | None = None  # `None` where the user has only named the command
    error_text: str = ""
    folder: str = ""


def keep(failure: Failure, secrets: Sequence[str]) -> None:
    """Stores the failure with secrets masked. A write error is ignored: `fix` then only knows less."""
    import json

    known = [*secrets, *secrets_in(failure.command)]
    masked = failure._replace(
        command=mask(failure.command, known), error_text=mask_file(failure.error_text, known=known)
    )
    with suppress(OSError):
        locations.make_private(locations.data_dir())
        with open(os.open(_path(), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            file.write(json.dumps({"version": FORMAT, **masked._asdict()}))


def kept(folder: str) -> Failure | None:
    """The stored failure, if it belongs to this folder."""
    import json

    with suppress(OSError, ValueError), open(_path(), "rb") as file:
        match json.load(file):
            case {"command": str(command), "status": int(status), "error_text": str(text), **rest}:
                if rest == {"version": FORMAT, "folder": folder}:
                    return Failure(command, status, text, folder)
    return None


def forget() -> None:
    with suppress(OSError):
        os.unlink(_path())


def _path() -> str:
    return os.path.join(locations.data_dir(), "failure.json")
