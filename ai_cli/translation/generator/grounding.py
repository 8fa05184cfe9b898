"""What is true of this machine and this folder. Only names are read, never a file's content."""

import json
import os
import platform
import re
from itertools import islice

from ai_cli.core import locations
from ai_cli.core.records import Place, Shell
from ai_cli.shell.dialects import dialect_of
from ai_cli.shell.tools import tools
from ai_cli.tables.formats import format_of

_MOST_READ = 2000  # entries, so that a huge folder costs no more than a large one
_PROJECTS = {
    ".git": "git", "pyproject.toml": "Python", "setup.py": "Python", "requirements.txt": "Python",
    "uv.lock": "uv", "poetry.lock": "Poetry", "package.json": "Node.js", "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "Yarn", "bun.lock": "Bun", "Cargo.toml": "Rust", "go.mod": "Go", "pom.xml": "Maven",
    "build.gradle": "Gradle", "build.gradle.kts": "Gradle", "Gemfile": "Ruby", "composer.json": "PHP",
    "mix.exs": "Elixir", "CMakeLists.txt": "CMake", "Makefile": "make", "Dockerfile": "Docker",
    "compose.yaml": "Docker Compose", "docker-compose.yml": "Docker Compose",
}  # fmt: skip
_QUERY = "For rows and columns, use DuckDB SQL: ai-cli query \"SELECT … FROM 'FILE'\". {columns}.\n\n"
_OF_A_TABLE = "Columns go by their headings"
_OF_A_LOG = "A log has line, time, and level, message or address, method, path, status, bytes"


def machine(shell: Shell = "bash") -> str:
    system = platform.system().replace("Darwin", "macOS")
    if system == "Linux":
        try:
            system += f" ({platform.freedesktop_os_release()['NAME']})"
        except OSError:
            system += " (unknown distribution)"
    if dialect_of(shell).has_cmdlets:
        return f"System: {system}, PowerShell 7. Write PowerShell, with its own cmdlets."
    return f"System: {system}, {shell}, {tools(os.environ)} tools"


def folder(place: Place, size: int) -> str:
    """Its path, its kind of project, and as many of its names as fit in `size` bytes."""
    lines = [f"Current folder: {quoted(place.cwd)}"]
    if kinds := _project_kinds(place.cwd):
        lines.append(f"Project: {', '.join(kinds)}")
    if names := _names(place.cwd):
        shown: list[str] = []
        for name in map(quoted, names):
            if (size := size - len(name.encode(errors="backslashreplace")) - 1) < 0:
                break
            shown.append(name)
        rest = "" if len(shown) == len(names) else " and more"
        lines.append(f"Holds: {' '.join(shown)}{rest}")
    return "\n".join(lines)


def query_hint(request: str, place: Place) -> str:
    """A line on `ai-cli query`, if the request names a table or a log. Most `.json` files are neither."""
    kinds = {format_of(word.rstrip(".")) for word in re.findall(r"[\w*/-]*\.[\w.*-]+", request)}
    has_table = not kinds.isdisjoint(("csv", "tsv", "jsonl", "parquet"))
    if (
        not (has_table or "log" in kinds)
        or locations.own_command(place.env.get("PATH", "")) != locations.PROGRAM
    ):
        return ""
    return _QUERY.format(columns=_OF_A_TABLE if has_table else _OF_A_LOG)


def _project_kinds(cwd: str) -> list[str]:
    """Those of the nearest folder, this or above, that has any."""
    kinds: list[str] = []
    while cwd != (parent := os.path.dirname(cwd)):
        found = [kind for name, kind in _PROJECTS.items() if os.path.lexists(os.path.join(cwd, name))]
        kinds = kinds or found
        if "git" in found:
            return list(dict.fromkeys(["git", *kinds]))
        cwd = parent
    return list(dict.fromkeys(kinds))


def _names(cwd: str) -> list[str]:
    """The folder's names, hidden ones last so that they are the first to be left out."""
    try:
        with os.scandir(cwd) as entries:
            names = [entry.name + "/" * os.path.isdir(entry) for entry in islice(entries, _MOST_READ)]
    except OSError:
        return []
    return sorted(names, key=lambda name: (name[0] == ".", name.lower(), name))


def quoted(name: str) -> str:
    """Quotes a name, so that one with a space or a line break can't pass for part of the prompt."""
    return name if name.isprintable() and " " not in name else json.dumps(name, ensure_ascii=False)
