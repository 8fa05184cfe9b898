"""Picks among a pattern's commands by dialect, installed programs, project files and slots."""

import os
from collections.abc import Callable
from typing import Any

from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.patterns import Pattern, Way
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.meaning.values import (
    Declined,
    Folder,
    Implied,
    Path,
    Reading,
    Slots,
    earlier_stages,
    listed,
)
from ai_cli.translation.mapper.render import commands
from ai_cli.translation.mapper.slots.quantities import outgrows_floats
from ai_cli.translation.mapper.slots.tables import (
    Heading,
    are_numbers,
    cells_of,
    has_header,
    has_word,
    is_list,
    sets_once,
)

EDITED = "is edited"
_BELOW_HEADER = (
    "text.skip",
    "tables.data-rows",
    "tables.rows",
    "tables.sum-by",
    "tables.count-by",
    "shaping.rows-either",
)
_PICK_LINES = (
    "text.unique", "text.without-duplicates", "text.duplicates", "text.ends", "text.range", "text.skip",
    "text.filter", "text.non-blank", "text.reverse", "editing.dedupe", "tables.rows", "tables.numbers",
    "tables.data-rows", "shapes.singles",
)  # fmt: skip
_STRUCTURED = (
    ".mp4", ".mkv", ".mov", ".avi", ".webm", ".mp3", ".wav", ".flac", ".m4a", ".pdf", ".png", ".jpg", ".jpeg",
    ".gif", ".webp", ".zip", ".7z", ".docx", ".xlsx", ".pptx",
)  # fmt: skip


def template_of(way: Way, env: Environment) -> str:
    """For bash and zsh."""
    written = way.commands
    names = (env.dialect_for(written.get("gnu") or written.get("bsd", "")), "posix", "exact")
    # A way that is for PowerShell alone is still rendered here, for its explanation and its warnings.
    nothing = ":" if env.place.shell == "pwsh" and "pwsh" in written else ""
    return next((written[name] for name in names if name in written), nothing)


def with_own_form(pattern: Pattern, slots: Slots, env: Environment, is_piped: bool, form: str) -> Way | None:
    """The first way that has this form, among those that are for the same case as the first that fits."""
    fitting: list[Way] = [way for way in pattern.ways if _fits(way, slots, env, is_piped)]
    alike = (way for way in fitting if _case(way) == _case(fitting[0]))
    return next((way for way in alike if form in way.commands), None)


def _case(way: Way) -> tuple[object, ...]:
    return way.when, way.has, way.contains


def choose(pattern: Pattern, slots: Slots, env: Environment, is_piped: bool) -> Way:
    """The first that fits and whose programs are installed; else the first that fits."""
    fitting: list[Way] = [way for way in pattern.ways if _fits(way, slots, env, is_piped)]
    if not fitting:
        reason = pattern.otherwise or "Nothing in this folder tells me which command does that."
        raise Declined(commands.describe(reason, slots, env))
    written = [way for way in fitting if template_of(way, env)]
    if not written or (fitting[0].when and fitting[0].when != written[0].when):
        setting = "in PowerShell" if env.place.shell == "pwsh" else f"with {env.dialect.upper()} tools"
        raise Declined(f"I have no offline command for that {setting}.")
    return next((way for way in written if all(map(env.has_program, way.needs))), written[0])


def _fits(way: Way, slots: Slots, env: Environment, is_piped: bool) -> bool:
    if way.has and not any(map(env.exists, way.has)):
        return False
    for condition in way.when:
        if condition == "piped":
            if not is_piped:
                return False
        elif (is_piped and condition.endswith(EDITED)) or not _holds(condition, slots, env):
            return False
    if not way.contains:
        return True
    import re

    return all(re.search(text, env.text_of(file), re.MULTILINE) for file, text in way.contains.items())


def _is_filled(path: str, env: Environment) -> bool:
    full = env.absolute(path)
    return os.path.isfile(full) and os.path.getsize(full) > 0


def _is_numeric(source: Any, env: Environment) -> bool:
    """Of a file, or of the output of a stage."""
    if not isinstance(source, Reading):
        return isinstance(source, str) and are_numbers(env.text_of(source, 4096).split()[:-1])
    name, inner, column = source.pattern.id, source.slots.get("in"), source.slots.get("column")
    if name == "text.column":
        while isinstance(inner, Reading) and inner.pattern.id.startswith(_PICK_LINES):
            inner = inner.slots.get("in")
        first, *others = listed(column)
        is_one = isinstance(first, int) and not others and "separator" not in source.slots
        return is_one and isinstance(inner, Path) and are_numbers(cells_of(inner, first, env))
    return bool(source.pattern.counts) or (name.startswith(_PICK_LINES) and _is_numeric(inner, env))


# Each holds of a slot if it holds of one of its values.
_STATES: dict[str, Callable[[Any, Environment], bool]] = {
    "folder": lambda path, env: isinstance(path, Folder) or path.endswith("/") or env.is_folder(path),
    "filled": _is_filled,
    "numeric": _is_numeric,
    "array": lambda path, env: not env.text_of(path, 4096).lstrip().startswith("{"),
    "list": lambda path, env: is_list(env.text_of(path, 4096)),
    "unknown": lambda path, env: not (env.exists(path) or os.path.splitext(path)[1]),
    "literal": lambda path, _: path.isprintable() and not path.startswith(("~", " ")),
    "vast": lambda text, _: outgrows_floats(text),
    "here": lambda path, _: path == ".",
    "relative": lambda path, _: not path.startswith(("/", "~")),
    "elsewhere": lambda path, _: "/" in path.removeprefix("./"),
}
STATES = (
    *_STATES, "missing", "several", "single", "link", "named", "edited", "read", "empty", "table", "folders",
    "regular", "unordered", "apart", "plain", "sorted", "text", "headless", "one", "holding", "listing",
    "singular", "other", "celled", "unwritten",
)  # fmt: skip


def _holds(condition: str, slots: Slots, env: Environment) -> bool:
    name, *words = condition.split()
    if name == "no" and words:
        return slots.get(words[0]) is None
    if (value := slots.get(name)) is None:
        return False
    if not words:
        return True
    if words[0] == "endswith":
        return bool(os.path.splitext(value)[1] == "." + slots[words[1]])
    if words[0] == "exceeds":
        other = slots.get(words[1])
        return other is not None and float(commands.as_text(value, env)) > float(commands.as_text(other, env))
    if words[0] == "sets":
        return sets_once(env.text_of(value), slots[words[1]])
    if words[-1] in ("table", "headless"):
        return _is_table(value, slots, env) if words[-1] == "table" else _is_headless(value, env)
    if isinstance(value, Reading) and words[-1] == "numeric":
        return _is_numeric(value, env)
    if isinstance(value, Selection):
        return _holds_of_selection(words, value)
    texts = [item if isinstance(item, Path) else commands.as_text(item, env) for item in listed(value)]
    if words[0] == "ends":
        return all(text.lower().endswith(tuple(words[1:])) for text in texts)
    if words[-1] in _STATES:
        texts = [] if isinstance(value, Reading) else texts
        return any(_STATES[words[-1]](text, env) for text in texts)
    is_several = len(texts) > 1 or "*" in texts[0]
    states: dict[str, Callable[[], bool]] = {
        "missing": lambda: not any(map(env.exists, texts)),
        "unordered": lambda: texts != sorted(texts, key=lambda text: text.zfill(9)),
        "plain": lambda: not any(text.lower().endswith(_STRUCTURED) for text in texts),
        "holding": lambda: has_word(env.text_of(value), slots["text"]),
        "listing": lambda: bool(slots["text"]) and slots["text"] in env.text_of(value).split("\n"),
        "singular": lambda: not texts[0].endswith("s"),
        "one": lambda: texts == ["1"],
        "several": lambda: is_several,
        "single": lambda: not is_several,
        "link": lambda: all(os.path.islink(env.absolute(text)) for text in texts),
        "named": lambda: not any(isinstance(item, Implied) for item in listed(value)),
        "apart": lambda: _is_apart(name, slots, env),
        "sorted": lambda: isinstance(value, Reading) and "sort" in value.pattern.id,
        "text": lambda: isinstance(value, Reading) and value.pattern.id == "editing.echo",
        "edited": lambda: isinstance(value, Path),
        "read": lambda: _is_read(texts[0], slots, env),
        "other": lambda: not _is_read(texts[0], slots, env),
        "unwritten": lambda: texts[0] not in slots["new"],
        "celled": lambda: slots["old"] in cells_of(value, slots["column"], env),
    }
    return states.get(words[-1], bool)()


def _is_table(value: Any, slots: Slots, env: Environment) -> bool:
    is_named = any(isinstance(item, Heading) for other in slots.values() for item in listed(other))
    return isinstance(value, Path) and "headless" not in slots and (is_named or has_header(value, env))


def _is_headless(stage: Any, env: Environment, is_summarised: bool = False) -> bool:
    """The output of stages of which one has left out the header of a table."""
    if not isinstance(stage, Reading):
        return False
    name, source = stage.pattern.id, stage.slots.get("in")
    drops_header = name in _BELOW_HEADER or (name == "text.column" and is_summarised)
    if drops_header and _is_table(source, stage.slots, env):
        return True
    return _is_headless(source, env, stage.pattern.summarises)


def _is_apart(name: str, slots: Slots, env: Environment) -> bool:
    """No other path of the request ends in this one's last part."""
    texts = {key: value.rstrip("/") for key, value in slots.items() if isinstance(value, str)}
    own = os.path.basename(env.absolute(texts.pop(name)))
    return all(os.path.basename(text.rpartition(":")[2]) != own for text in texts.values())


def _is_read(path: str, slots: Slots, env: Environment) -> bool:
    """By a stage, or as one of `from`."""
    sources = [item for item in listed(slots.get("from")) if isinstance(item, str)]
    return _real(path, env) in [_real(each, env) for each in sources + _read_by_stages(slots)]


def _read_by_stages(slots: Slots) -> list[str]:
    """Also a file that is known only by its ending, such as a.json, which is no `Path`."""
    named = (pair for stage in earlier_stages(slots) for pair in stage.items())
    return [item for name, value in named for item in listed(value) if _is_file(name, item)]


def _is_file(slot: str, value: Any) -> bool:
    return isinstance(value, Path) or (isinstance(value, str) and slot in ("file", "db"))


def _real(path: str, env: Environment) -> str:
    return os.path.realpath(env.absolute(path))


def _holds_of_selection(words: list[str], selection: Selection) -> bool:
    if words[0] == "ends":
        names = [test.arguments for test in selection.tests if test.kind in ("name", "iname")]
        return any(all(glob.endswith(tuple(words[1:])) for glob in globs) for globs in names)
    if words[-1] == "empty":
        return ("is", ("empty",)) in selection.tests
    if words[-1] in ("folders", "regular"):
        return selection.type == ("folder" if words[-1] == "folders" else "file")
    return words[-1] == "folder" and selection.type in ("", "folder")
