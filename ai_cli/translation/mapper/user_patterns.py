"""Checks the user's own patterns, and saves a command under a phrase."""

import json
import os

from ai_cli.core import catalog, locations
from ai_cli.core.errors import AiCliError, UsageError, describe
from ai_cli.core.records import Origin, Shell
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
    ] + list(examples.task_problems(loaded, of_user=True))


def save(phrase: str, command: str, shell: Shell = "bash") -> str:
    """Saves a command as it is. Gives the file's path."""
    wording = _wording(phrase)
    if not command.strip() or not (command + phrase).replace("\n", "").replace("\t", "").isprintable():
        raise UsageError("a saved command must be printable text")
    entry = {
        "id": _toml("saved." + wording.replace(" ", "-")),
        "say": _toml(wording),
        "pwsh" if shell == "pwsh" else "exact": _toml(command),
        "explain": _toml("Runs your saved command"),
        "examples": f"{{ {_toml(phrase.strip())} = {_toml(command)} }}",
    }
    return _append("pattern", entry, phrase)


def keep(origin: Origin) -> str:
    """Saves the user's words as a description of the option that they picked. Gives the file's path."""
    if not (origin.phrase.isprintable() and any(map(str.isalpha, origin.phrase))):
        raise UsageError("that request has no words to keep, apart from its values")
    entry = {"about": _toml(origin.phrase), "request": _toml(origin.template)}
    path = _append("task", entry, origin.phrase)
    if not _is_usable(origin.phrase):
        with open(path, "rb+") as file:
            file.truncate(file.read().rindex(b"\n[[task]]\n"))
        raise UsageError("these words wouldn't lead to that command; use /save PHRASE once it has run")
    return path


def _is_usable(phrase: str) -> bool:
    try:
        return not any(f'"{phrase}"' in each for each in examples.task_problems(loading.load(), of_user=True))
    except UsageError:
        return False


def _append(table: str, entry: dict[str, str], phrase: str) -> str:
    """What the user has written in the file stays as it is. The entry's first key must have a new value."""
    path = os.path.join(loading.user_folder(), _SAVED)
    key, value = next(iter(entry.items()))
    try:
        text = f"format = {library.FORMAT}\n"
        if os.path.exists(path):
            if any(each.get(key) == json.loads(value) for each in catalog.read_toml(path).get(table, ())):
                raise UsageError(f'"{phrase}" is already saved; change or remove it in {path}')
            with open(path, encoding="utf-8-sig") as file:
                text = file.read()
        text += f"\n[[{table}]]\n" + "".join(f"{key} = {value}\n" for key, value in entry.items())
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
