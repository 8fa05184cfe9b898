"""Checks the user's own patterns, and saves a command under a phrase."""

import json
import os

from ai_cli.core import catalog, locations
from ai_cli.core.errors import AiCliError, UsageError, describe
from ai_cli.core.records import Shell
from ai_cli.translation.intent import parse
from ai_cli.translation.intent.words import split
from ai_cli.translation.mapper import examples, loading
from ai_cli.translation.mapper.grammar import library

_SAVED = "saved.toml"


def check() -> list[str]:
    """One line for each problem; none if all is well."""
    try:
        loaded = loading.load()
    except UsageError as error:
        return [str(error)]
    return [
        f"{pattern.file}: pattern {pattern.id.removeprefix('user/')}: {problem}"
        for pattern in loaded.patterns()
        if pattern.is_users
        for problem in examples.problems(pattern, loaded)
    ]


def save(phrase: str, command: str, shell: Shell = "bash") -> str:
    """Appends to the file, so that what the user has written there stays as it is."""
    wording = _wording(phrase)
    if not command.strip() or not (command + phrase).replace("\n", "").replace("\t", "").isprintable():
        raise UsageError("a saved command must be printable text")
    path = os.path.join(loading.user_folder(), _SAVED)
    name = "saved." + wording.replace(" ", "-")
    try:
        text = f"format = {library.FORMAT}\n"
        if os.path.exists(path):
            if any(pattern.get("id") == name for pattern in catalog.read_toml(path).get("pattern", ())):
                raise UsageError(f'"{phrase}" is already saved; change or remove it in {path}')
            with open(path, encoding="utf-8-sig") as file:
                text = file.read()
        text += f"\n[[pattern]]\nid = {_toml(name)}\nsay = {_toml(wording)}\n"
        text += f"{'pwsh' if shell == 'pwsh' else 'exact'} = {_toml(command)}\n"
        text += f"explain = {_toml('Runs your saved command')}\n"
        text += f"examples = {{ {_toml(phrase.strip())} = {_toml(command)} }}\n"
        locations.write_atomically(os.path.realpath(path), text.encode())
    except OSError as error:
        raise AiCliError(f"can't save the pattern: {describe(error)}") from error
    return path


def _wording(phrase: str) -> str:
    if parse(phrase).kind != "request":
        raise UsageError(f'"{phrase}" can\'t be a phrase: it is empty, a built-in or shell text')
    keys = [word.key for word in split(phrase)]
    if not keys or not all(keys) or any(character in "[](){}<>|;" for key in keys for character in key):
        raise UsageError("a phrase is plain words, without quotes or brackets")
    return " ".join(keys)


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
