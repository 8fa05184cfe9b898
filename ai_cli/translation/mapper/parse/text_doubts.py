"""Edits and saves that fit the words, and would spoil the file at hand. Each gets a question."""

import os

from ai_cli.core.wording import is_within
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.meaning.values import Declined, Path, Reading, sources_of
from ai_cli.translation.mapper.render.fileset_rules import may_match
from ai_cli.translation.mapper.slots.tables import has_header

_ADDING = frozenset(("record", "records", "put", "puts", "new"))
_REPLACING = frozenset(("overwrite", "overwriting", "overwrites", "replace", "replacing", "over"))
_OTHER_COMMENTS = (
    ".js", ".jsx", ".ts", ".tsx", ".c", ".h", ".cc", ".cpp", ".cs", ".java", ".go", ".rs", ".kt", ".swift",
    ".html", ".xml", ".md", ".css", ".json", ".sql", ".lua", ".tex",
)  # fmt: skip


def check(reading: Reading, keys: list[str], env: Environment) -> None:
    name, source, to = reading.pattern.id, reading.slots.get("in"), reading.slots.get("to")
    if isinstance(to, Path) and env.text_of(to, 1):
        _check_overwritten(reading, to, keys, env)
    if isinstance(source, Path):
        _check_edit(reading, source, keys, env)
    is_of_list = isinstance(source, Reading) and source.pattern.category == "files"
    if is_of_list and name in ("editing.remove", "editing.dedupe") and ("delete" in keys or "ones" in keys):
        raise Declined("From the list, or from the disk? To delete files, describe them in one piece.")


def _check_overwritten(reading: Reading, to: Path, keys: list[str], env: Environment) -> None:
    full, files = env.absolute(to), reading.slots.get("files")
    roots = files.roots or (".",) if isinstance(files, Selection) and may_match(full, files) else ()
    if any(is_within(full, env.absolute(root)) for root in roots):
        raise Declined(f"{to} is one of those files, and its own text would be lost. Name a new file.")
    may_add = not _ADDING.isdisjoint(keys) or (to.endswith(".log") and "write" in keys)
    is_read = full in map(env.absolute, sources_of(reading.slots))
    is_plain = reading.pattern.id == "editing.save" and "copied" not in reading.slots
    if is_plain and may_add and not is_read and _REPLACING.isdisjoint(keys):
        raise Declined(f'{to} already has text. Say "append" to add to it, or "save" to replace it.')


def _check_edit(reading: Reading, file: Path, keys: list[str], env: Environment) -> None:
    name, script = reading.pattern.id, getattr(reading.slots.get("script"), "meaning", "")
    if name == "editing.lines" and {"comment", "uncomment"} & set(keys) and file.endswith(_OTHER_COMMENTS):
        raise Declined(f"A # starts no comment in a {os.path.splitext(file)[1]} file. Say which text to add.")
    is_swap = name == "editing.replace" and {"swap", "exchange"} & set(keys) and "with" in keys
    if is_swap and reading.slots["new"] in env.text_of(file).split():
        raise Declined('Both ways, or one? For one, say "replace".')
    is_of_rows = name == "editing.remove" and {"row", "rows"} & set(keys) and "header" not in keys
    if is_of_rows and (script.startswith(("1d", "1,")) or "!d" in script) and has_header(file, env):
        raise Declined('That would take the header too. Say "lines" if it should.')
