"""Finds the shell text of a script, or of a task in package.json, composer.json, a Makefile or a justfile.

The reading is rough: what it finds only ever raises a level.
"""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ai_cli.core.files import text_of
from ai_cli.safety.effects.disk import Disk, join, parent_of

_MAX_BYTES = 200_000
_MAX_SCRIPT = 50_000  # characters; a longer one is generated, as `configure` is
_SHELL_SHEBANG = r"#![^\n]*\b(?:ba|da|k|z|a)?sh\b"
_FILES = {
    "package.json": ("package.json",),
    "composer.json": ("composer.json",),
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
}
_HEADS = {"make": r"([\w$][^:=#\n]*)", "just": r"@?([\w-]++)[^:#\n]*"}  # just's parameters may have defaults
_RULE = r"::?(?![:=])([^\n]*)\n((?:[ \t][^\n]*\n|#[^\n]*\n|\n)*)"
_SETTING = r"""(?m)^(?:export +)?([\w.]++) *+[:?]*+= *+["']?([^\n#"'`]*[^\s#"'`])["']? *$"""
_REFERENCE = r"\$\$|\$[({](\w+)[)}]|\{\{ *(\w+) *\}\}|\$\([^()]*\)|\{\{[^{}]*\}\}"
_NOT_KNOWN = "${_}"


class TaskFile(NamedTuple):
    folder: str  # in which its tasks run
    commands: dict[str, list[str]]  # by task, in the file's order
    needs: dict[str, list[str]]  # the tasks that run with each
    default: str = ""
    path: str = ""

    def steps(self, name: str) -> Iterator[tuple[str, str]]:
        """Each command that the task leads to, with the task that holds it."""
        names, seen = [name], {name}
        for each in names:
            names += [needed for needed in self.needs.get(each, ()) if needed not in seen]
            seen.update(self.needs.get(each, ()))
            yield from ((each, command) for command in self.commands.get(each, ()))


def find_task_file(kind: str, disk: Disk, folder: str, given: str | None = None) -> TaskFile | None:
    """The file that the tool would use in this folder. All but make also look in the folders above."""
    while True:
        for path in [given] if given else [join(folder, name) for name in _FILES[kind]]:
            if (text := _read(disk, path)) is not None:
                file = _scripts(folder, text) if kind.endswith(".json") else _recipes(folder, text, kind)
                return file and file._replace(path=path)
        if given or kind == "make" or folder == parent_of(folder):
            return None
        folder = parent_of(folder)


def shell_script(disk: Disk, path: str) -> str | None:
    """The text of a file, unless it is a binary or its first line names another language."""
    text = _read(disk, path)
    if not text or len(text) > _MAX_SCRIPT:
        return None
    return text if not text.startswith("#!") or re.match(_SHELL_SHEBANG, text) else None


def _read(disk: Disk, path: str) -> str | None:
    entry = disk.peek(disk.resolve(path))
    if entry is None or entry.kind != "file" or entry.origin is None:
        return None
    try:
        text = text_of(entry.origin, _MAX_BYTES)
    except OSError:
        return None
    return None if "\0" in text else text


@lru_cache(maxsize=16)
def _scripts(folder: str, text: str) -> TaskFile | None:
    try:
        scripts = dict(json.loads(text)["scripts"])
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    commands = {
        name: [_as_command(line) for line in (lines if isinstance(lines, list) else [lines])]
        for name, lines in scripts.items()
    }
    names = {re.sub("^(?:pre|post)", "", str(name)) for name in scripts} | scripts.keys()
    return TaskFile(folder, commands, {name: [f"pre{name}", f"post{name}"] for name in names})


def _as_command(line: object) -> str:
    """To Composer, `@php` is PHP and `@name` is another script."""
    return re.sub(r"^@(php |composer )?", lambda found: found[1] or "composer run ", str(line)).replace(
        "\0", ""
    )


@lru_cache(maxsize=16)
def _recipes(folder: str, text: str, kind: str) -> TaskFile:
    text = re.sub(r"\\\n\s*", " ", text) + "\n"
    settings = dict(re.findall(_SETTING, text)) | {"MAKE": "make"}

    def value(found: re.Match[str]) -> str:
        if found[0] == "$$" or (kind == "just" and found[0].startswith("$")):
            return "$" if kind == "make" else found[0]
        return re.sub(_REFERENCE, lambda _: _NOT_KNOWN, settings.get(found[1] or found[2], _NOT_KNOWN))

    recipes = TaskFile(folder, {}, {})
    for heads, needs, body in re.findall(f"(?m)^{_HEADS[kind]}{_RULE}", text):
        needs, _, inline = needs.partition("#")[0].partition(";")
        lines = [line.strip().lstrip("@+-") for line in (inline, *body.splitlines())]
        for name in heads.split():
            recipes.needs.setdefault(name, []).extend(needs.split())
            recipes.commands.setdefault(name, []).extend(
                re.sub(_REFERENCE, value, line) for line in lines if line and not line.startswith("#")
            )
    return recipes._replace(default=settings.get(".DEFAULT_GOAL") or next(iter(recipes.commands), ""))
