"""Checks an edit or a save against the file that it would change, and asks where text could be lost."""

import os

from ai_cli.core.paths import is_within
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.meaning.values import (
    BareText,
    Declined,
    Described,
    Path,
    Reading,
    Slots,
    all_slots,
    sources_of,
    stages_of,
)
from ai_cli.translation.mapper.render.commands import as_text
from ai_cli.translation.mapper.slots.filesets.survey import may_match
from ai_cli.translation.mapper.slots.sources import selections_in
from ai_cli.translation.mapper.slots.tables import has_header, is_key

_SMALL = 1 << 19  # characters; `text_of` gives all of such a file
_OTHER_COMMENTS = (
    ".js", ".jsx", ".ts", ".tsx", ".c", ".h", ".cc", ".cpp", ".cs", ".java", ".go", ".rs", ".kt", ".swift",
    ".html", ".xml", ".md", ".css", ".json", ".sql", ".lua", ".tex",
)  # fmt: skip


def checked(reading: Reading, env: Environment, is_piped: bool) -> Reading:
    """The reading, with a save turned into an append if the user chooses that. Raises `Declined`."""
    said, source, to = all_slots(reading.slots), reading.slots.get("in"), reading.slots.get("to")
    for text in (said.get("new"), said.get("text")):
        if isinstance(text, Described) and {"removes", "excerpt"}.isdisjoint(reading.pattern.traits):
            raise Declined(f'What text should be written for "{text}"? Put it in quotes.', "described-text")
    if isinstance(source, Reading):
        _check_stage(reading, source, is_piped)
    elif isinstance(source, Path):
        _check_replaced(said, source, env)
    if not is_piped and isinstance(target := said.get("in", said.get("files")), Path | Selection):
        _check_edited(reading, said, target, env)
    is_save = reading.pattern.does.action == "write" and "copied" not in said
    if not (is_save and isinstance(to, Path) and env.text_of(to, 1)):
        return reading
    is_source = _is_source(reading, to, env)
    may_add = "may_add" in said or ("written" in said and to.endswith(".log"))
    if may_add and "out" in said and not is_source:
        added = Reading(reading.pattern, reading.slots | {"copied": True})
        return env.either(
            f"{to} already has text. Add to it, or replace it?", added, reading, code="overwrite"
        )
    return reading


def _check_stage(reading: Reading, source: Reading, is_piped: bool) -> None:
    if not is_piped and (file := source.slots.get("decodes")):
        raise Declined(f'{file} is not plain text. To get a changed copy, add "and save it to".', "binary")
    if "kept" in reading.slots and "apart" in source.slots:
        raise Declined('I can change one file at a time. Name one, or say "show".', "one-file")
    if "of_things" in all_slots(reading.slots) and source.pattern.category == "files":
        raise Declined(
            'From the list, or from the disk? For the list, say "remove the lines".', "list-or-disk"
        )


def _check_replaced(said: Slots, file: Path, env: Environment) -> None:
    if isinstance(old := said.get("old"), BareText) and is_key(old, str(said["new"]), file, env):
        raise Declined(f'I can\'t give {old} a value in {file}. To change a text, say "replace".', "setting")
    if "swapped" in said and said["new"] in env.text_of(file).split():
        raise Declined('Swap them both ways, or one way? For one way, say "replace".', "swap")


def _check_edited(reading: Reading, said: Slots, target: Path | Selection, env: Environment) -> None:
    names = [target] if isinstance(target, Path) else target.globs
    if "hash" in said and (name := next((name for name in names if name.endswith(_OTHER_COMMENTS)), None)):
        kind = os.path.splitext(name)[1]
        raise Declined(
            f'A # starts no comment in a {kind} file. Say "with //", or "lines starting with //".',
            "comment-mark",
        )
    if "spaces" in said and "inside" not in said and (isinstance(target, Selection) or " " in target):
        raise Declined('From names or contents? Say "from the names of" or "from inside".', "name-or-text")
    if "may_be_name" in said and "kept" in said and "in_place" not in said and isinstance(target, Path):
        name = os.path.basename(target)
        if name != name.lower() and as_text(said["case"], env).endswith("lower:]'"):
            raise Declined(f'Its name or its text? Say "rename", or "the text in {target}".', "name-or-text")
    if "kept" in said and "invert" not in said and isinstance(target, Path) and not env.is_changed:
        text, sought = env.text_of(target).lower(), str(said.get("text", said.get("start", "")))
        may_be_regex = not set(sought).isdisjoint("^$*[\\|") and reading.pattern.does.action == "query"
        if 0 < len(text) < _SMALL and sought.lower() not in text and not may_be_regex:
            raise Declined(f"No line of {target} has {sought}, so nothing would be left of it.", "emptied")
        if 0 < len(text) < _SMALL and isinstance(length := said.get("length"), int) and "operator" in said:
            signs = {"=><"[(len(line) > length) - (len(line) < length)] for line in text.splitlines()}
            if signs.isdisjoint(as_text(said["operator"], env)):
                raise Declined(f"No line of {target} has such a length, so none would be left.", "emptied")
    is_by_rows = "as_rows" in said and reading.pattern.traits.isdisjoint(("drops-header", "keeps-header"))
    if is_by_rows and isinstance(target, Path) and has_header(target, env):
        script, end = (as_text(said.get(name, ""), env) for name in ("script", "end"))
        cuts_first = script.lstrip("'").startswith(("1d", "1,")) or "!d" in script
        if cuts_first or ("kept" in said and end != "head"):
            raise Declined('That would take the header too. Say "lines", or "delete rows where".', "header")


def _is_source(reading: Reading, to: Path, env: Environment) -> bool:
    """Whether the command reads the file that it writes. Declines where that file's text would be lost."""
    full = env.real(to)
    readers = (stage for stage in stages_of(reading) if "reads-text" in stage.pattern.traits)
    for files in (files for stage in readers for files in selections_in(stage)):
        roots = (env.real(root) for root in files.folders)
        if may_match(full, files) and any(is_within(full, root) for root in roots):
            raise Declined(
                f"{to} is one of those files, and its text would be lost. Name a new file.", "own-input"
            )
    is_source = any(env.real(path) == full for path in sources_of(reading.slots))
    is_part = any("of_part" in stage.slots for stage in stages_of(reading))
    if is_source and is_part:
        raise Declined(f"That would leave only that part in {to}. Save it to another file.", "own-input")
    return is_source
