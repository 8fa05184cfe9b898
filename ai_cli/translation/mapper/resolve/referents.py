"""What a clause leaves for the next: the things that "it" and "the copy" can mean, and the new paths."""

import os
from typing import Any

from ai_cli.translation.mapper.grammar.matcher import Earlier
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.meaning.values import (
    Declined,
    Glob,
    Implied,
    NewPath,
    Path,
    Reading,
    listed,
    paths_in,
)
from ai_cli.translation.mapper.render import ways
from ai_cli.translation.mapper.render.commands import as_text, describe
from ai_cli.translation.mapper.render.fileset_rules import with_stray_clauses

_LEAVE_ALONE = ("sets.copy", "sets.backup", "sets.merge", "sets.link", "sets.append", "archives.create")
_KEEP_NAMES = ("permissions.", "sets.replace", "sets.edit", "sets.touch", "sets.line-endings", "each.edit")
_KEEP_SOURCE = ("archives.create", "archives.zip", "archives.tar", "files.copy", "files.backup")


def left_by(reading: Reading, earlier: Earlier, env: Environment) -> tuple[Earlier, Environment]:
    result, after = _result(reading, env), _after(reading, env)
    if reading.pattern.enters:
        return Earlier(Implied(".")), after._replace(is_changed=True)
    named = [path for path in paths_in(reading.slots) if not isinstance(path, Glob)]
    original = None
    if result:
        after = after._replace(made=(*after.made, env.absolute(result) + "/" * result.endswith("/")))
        if reading.pattern.id.startswith(_KEEP_SOURCE):
            original = None if "spared" in reading.slots else _sources(reading)[0]
        else:
            named.remove(_sources(reading)[0])
    referent = _referent(reading, earlier)
    if result and referent == _sources(reading)[0] and reading.pattern.id != "archives.extract":
        referent = _after_change(reading, referent, result)
    left = Earlier(referent, None, original, result, tuple(named))
    return left, after._replace(is_changed=after.is_changed or not reading.pattern.finds)


def edits(reading: Reading) -> bool:
    """Such a clause changes its file, unless its result goes on to be shown, or saved in another."""
    conditions = (condition for way in reading.pattern.ways for condition in way.when)
    return any(
        c.endswith(ways.EDITED) and isinstance(reading.slots.get(c.split()[0]), Path) for c in conditions
    )


def _referent(reading: Reading, earlier: Earlier) -> Any:
    """What "it" means next. After a clause that names two things, it is anyone's guess."""
    if reading.pattern.lines and "in" in reading.slots and not edits(reading):
        return None  # after a stage, "it" is that stage's output
    if reading.pattern.id == "archives.extract" and _is_replaced(reading.slots["archive"]):
        return None
    if slot := reading.pattern.it:
        things = [reading.slots.get(slot)]
    else:
        things = [value for value in reading.slots.values() if _is_thing(value)]
        if len(things) > 1 and isinstance(earlier.referent, Path) and earlier.referent in things:
            return earlier.referent
    if len(things) != 1:
        return None
    if isinstance(things[0], Selection):
        return _files_left(things[0], reading)
    return things[0][0] if type(things[0]) is tuple and len(things[0]) == 1 else things[0]


def _after_change(reading: Reading, source: Path, result: Path) -> Path | None:
    """Whether "it" is still the file that something was made of. After "zip docs" it could be either."""
    if reading.pattern.id == "files.backup":
        return result if "copied" in reading.slots else source
    return None if reading.pattern.id.startswith(_KEEP_SOURCE) or "keep" in reading.slots else result


def _is_replaced(packed: str) -> bool:
    """gunzip leaves the file's text under another name."""
    stem, ending = os.path.splitext(packed)
    return ending in (".gz", ".bz2", ".xz") and not stem.endswith(".tar")


def _files_left(files: Selection, reading: Reading) -> Selection | None:
    try:
        files = with_stray_clauses(files, reading.slots)
    except Declined:
        return None
    if files.changes:
        return files if _still_describes(files, reading.pattern.id) else None
    # After "find duplicate PDFs" or "search the PDFs for x", "them" is only some of the PDFs.
    return files if reading.pattern.finds or reading.pattern.describes else None


def _still_describes(files: Selection, pattern: str) -> bool:
    """After "compress the logs", a second search for `*.log` wouldn't find "them"."""
    is_by_name = not files.order and all(test.kind in ("name", "iname") for test in files.tests)
    return pattern.startswith(_LEAVE_ALONE) or (is_by_name and pattern.startswith(_KEEP_NAMES))


def _result(reading: Reading, env: Environment) -> Path | None:
    """The one path that the command makes. None if it is there already, since the command may leave it."""
    if not any(way.gives for way in reading.pattern.ways) or len(_sources(reading)) != 1:
        return None
    slots = dict.fromkeys(reading.pattern.slots) | dict(reading.pattern.defaults) | reading.slots
    try:
        way = ways.choose(reading.pattern, slots, env, is_piped=False)
        path = describe(way.gives, slots, env)
    except Declined:
        return None
    path = path.rstrip("/") + "/" * (_takes_folder(reading, env) or path.endswith("/"))
    return Path(path) if way.gives and not env.exists(path) else None


def _takes_folder(reading: Reading, env: Environment) -> bool:
    sources = listed(reading.slots.get("from", ()))
    return any(isinstance(path, Path) and env.is_folder(path) for path in sources)


def _sources(reading: Reading) -> list[Path]:
    """A glob stands for several."""
    values = (reading.slots.get(name, ()) for name in ("from", "path", "paths", "archive"))
    paths = [path for value in values for path in listed(value) if not isinstance(path, NewPath)]
    return paths * 2 if any(isinstance(path, Glob) for path in paths) else paths


def _is_thing(value: Any) -> bool:
    return isinstance(value[0] if type(value) is tuple else value, (Path, Selection))


def _after(reading: Reading, env: Environment) -> Environment:
    for name, value in reading.slots.items():
        makes_folders = name == reading.pattern.makes
        for path in listed(value):
            if isinstance(path, NewPath) or (makes_folders and isinstance(path, Path)):
                made = env.absolute(path) + "/" * (makes_folders or _takes_folder(reading, env))
                env = env._replace(made=(*env.made, made))
    if folder := reading.slots.get(reading.pattern.enters):
        env = env._replace(place=env.place._replace(cwd=env.absolute(as_text(folder, env))))
    return env
