"""Picks among a pattern's commands by dialect, installed programs, project files and slots."""

import os
from collections.abc import Callable

from ai_cli.core.paths import is_within
from ai_cli.shell.dialects import dialect_of
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.patterns import Pattern, Way
from ai_cli.translation.mapper.meaning.selection import EMPTY, Selection
from ai_cli.translation.mapper.meaning.values import (
    Declined,
    Folder,
    Implied,
    Path,
    Reading,
    Slots,
    Value,
    as_a,
    earlier_stages,
    listed,
    only,
)
from ai_cli.translation.mapper.render import commands, filters, launchd
from ai_cli.translation.mapper.render.binary_files import NOT_TEXT
from ai_cli.translation.mapper.slots import repositories, tables
from ai_cli.translation.mapper.slots.quantities import locks_folders, outgrows_floats

_MOST_WALKED = 200
_SAMPLE = 4096  # characters


def template_of(way: Way, env: Environment) -> str:
    """The way's command for bash and zsh."""
    written = way.commands
    names = (env.dialect_for(written.get("gnu") or written.get("bsd", "")), "posix", "exact")
    # A way that is for PowerShell alone is still rendered here, for its explanation and its warnings.
    nothing = ":" if dialect_of(env.place.shell).own_pattern_form in written else ""
    return next((written[name] for name in names if name in written), nothing)


def with_own_form(pattern: Pattern, slots: Slots, env: Environment, is_piped: bool, form: str) -> Way | None:
    """The first way that has this form, among those that are for the same case as the first that fits."""
    fitting = [way for way in pattern.ways if _fits(way, slots, env, is_piped)]
    cases = [(way.when, way.has, way.contains) for way in fitting]
    alike = [
        way for way, case in zip(fitting, cases, strict=True) if case == cases[0] and form in way.commands
    ]
    return next((way for way in alike if all(map(env.has_program, way.needs))), alike[0] if alike else None)


def choose(pattern: Pattern, slots: Slots, env: Environment, is_piped: bool) -> Way:
    """The first way that fits and whose programs are installed; else the first that fits."""
    fitting = [way for way in pattern.ways if _fits(way, slots, env, is_piped)]
    if not fitting:
        reason = pattern.otherwise or "Nothing in this folder tells me which command does that."
        raise Declined(commands.describe(reason, slots, env), "no-way")
    written = [way for way in fitting if template_of(way, env)]
    if not written or (fitting[0].when and fitting[0].when != written[0].when):
        shell = dialect_of(env.place.shell)
        setting = f"with {env.dialect.upper()} tools" if shell.uses_unix_tools else f"in {shell.name}"
        raise Declined(f"I have no offline command for that {setting}.", "no-form")
    if "either" in written[0].when:  # each explanation is another meaning of the request
        meanings = dict.fromkeys(way.explain for way in written if "either" in way.when)
        meant = env.either(commands.describe(pattern.otherwise, slots, env), *meanings)
        written = [way for way in written if way.explain == meant]
    return next((way for way in written if all(map(env.has_program, way.needs))), written[0])


def is_condition(text: str) -> bool:
    """Whether a way's `when` can hold this text."""
    match [word for word in text.split() if word != "not"]:
        case [slot] | ["no", slot] | [slot, "ends", _, *_]:
            return slot.isidentifier()
        case [_, "is", state]:
            return state in _STATES
        case [_, relation, _]:
            return relation in _RELATIONS
    return False


def _fits(way: Way, slots: Slots, env: Environment, is_piped: bool) -> bool:
    if way.has and not any(env.exists(repositories.located(env, path)) for path in way.has):
        return False
    if not all(_holds(condition, slots, env, is_piped) for condition in way.when):
        return False
    if not way.contains:
        return True
    import re

    texts = ((regex, env.text_of(repositories.located(env, file))) for file, regex in way.contains.items())
    return all(re.search(regex, text, re.MULTILINE) for regex, text in texts)


def _holds(condition: str, slots: Slots, env: Environment, is_piped: bool) -> bool:
    name, *words = (word for word in condition.split() if word != "not")
    if name == "no" and words:
        return slots.get(words[0]) is None
    if not words:
        return is_piped if name == "piped" else name == "either" or slots.get(name) is not None
    if slots.get(name) is None:
        return False
    slot = _Slot(name, slots, env, is_piped)
    if words[0] == "is":
        holds = _STATES[words[1]](slot)
    elif words[0] == "ends":
        holds = _ends(slot, tuple(words[1:]))
    elif (other := words[1] if words[1].isdecimal() else slots.get(words[1])) is None:
        return False
    else:
        holds = _RELATIONS[words[0]](slot, commands.as_text(other, env))
    return bool(holds) != (" not " in condition)


class _Slot:
    """A filled slot, as the conditions see it."""

    def __init__(self, name: str, slots: Slots, env: Environment, is_piped: bool) -> None:
        self.name, self.slots, self.env, self.is_piped = name, slots, env, is_piped
        self.value = slots[name]
        self.files = self.value if isinstance(self.value, Selection) else None
        self.traits = self.value.pattern.traits if isinstance(self.value, Reading) else frozenset[str]()
        items = () if isinstance(self.value, Reading | Selection) else listed(self.value)
        self.texts: list[str] = [it if isinstance(it, Path) else commands.as_text(it, env) for it in items]
        self.text = self.texts[0] if self.texts else ""
        self.is_several = len(self.texts) > 1 or "*" in self.text


def _ends(slot: _Slot, endings: tuple[str, ...]) -> bool:
    if slot.files:
        return any(t.globs and all(glob.endswith(endings) for glob in t.globs) for t in slot.files.tests)
    return bool(slot.texts) and all(text.lower().endswith(endings) for text in slot.texts)


def _is_folder(slot: _Slot) -> bool:
    if slot.files:
        return slot.files.may_take_folders
    if any(path.endswith("/*") and slot.env.has_subfolders(path[:-1]) for path in slot.texts):
        return True
    return any(
        isinstance(path, Folder) or path[-1:] == "/" or slot.env.is_folder(path) for path in slot.texts
    )


def _is_numeric(source: Value, env: Environment) -> bool:
    """Whether a file, or the output of a stage, is a list of numbers."""
    if not isinstance(source, Reading):
        return isinstance(source, str) and tables.are_numbers(env.text_of(source, _SAMPLE).split()[:-1])
    traits, inner = source.pattern.traits, source.slots.get("in")
    if "cuts-columns" in traits:
        while isinstance(inner, Reading) and "picks-lines" in inner.pattern.traits:
            inner = inner.slots.get("in")
        first, *others = listed(source.slots.get("column"))
        if not isinstance(first, int) or others or "separator" in source.slots:
            return False
        return isinstance(inner, Path) and tables.are_numbers(tables.cells_of(inner, first, env))
    return source.pattern.counts or ("picks-lines" in traits and _is_numeric(inner, env))


def _is_apart(slot: _Slot) -> bool:
    """Whether no other path of the request ends in this one's last part."""
    texts = (
        text.rstrip("/") for key, text in slot.slots.items() if isinstance(text, str) and key != slot.name
    )
    own = os.path.basename(slot.env.absolute(slot.text))
    return all(os.path.basename(text.rpartition(":")[2]) != own for text in texts)


def _is_read(slot: _Slot) -> bool:
    """Whether a stage reads this file, or it is one of `from`. A file such as a.json may be no `Path`."""
    sources = only(str, slot.slots.get("from"))
    for name, value in (pair for stage in earlier_stages(slot.slots) for pair in stage.items()):
        sources += only(str if name in ("file", "db") else Path, value)
    own, *others = (slot.env.real(path) for path in (slot.text, *sources))
    return own in others


def _is_irregular(slot: _Slot) -> bool:
    """Whether a link or a hidden file is in these folders. A large tree is taken to have one."""
    env = slot.env
    paths = [f"{path}/{name}" for path in slot.texts if not env.is_link(path) for name in env.names_in(path)]
    for path in paths:
        if len(paths) > _MOST_WALKED or env.is_link(path) or os.path.basename(path).startswith("."):
            return True
        paths += (f"{path}/{name}" for name in env.names_in(path))
    return False


def _starts_count(slot: _Slot) -> bool:
    """Whether `second` and `third` count on from this name, as `a_02.jpg` does from `a_01.jpg`."""
    form, first = (filters.apply(name, slot.text, slot.env) for name in ("counter-format", "counter"))
    later = enumerate(map(slot.slots.get, ("second", "third")), as_a(int, first) + 1)
    return all(name in (None, str(form) % number) for number, name in later)


# `SLOT is STATE`
_STATES: dict[str, Callable[[_Slot], object]] = {
    "aged": lambda s: s.files and s.files.is_aged,
    "flat": lambda s: s.files and s.files.max_depth == 1 and not s.files.roots[1:],
    "alike": lambda s: s.files and len(s.files.globs) == 1 and s.files.globs[0].rpartition(".")[2].isalnum(),
    "apart": _is_apart,
    "array": lambda s: not s.env.text_of(s.text, _SAMPLE).lstrip().startswith("{"),
    "counting": _starts_count,
    "edited": lambda s: isinstance(s.value, Path) and not s.is_piped,
    "elsewhere": lambda s: any("/" in path.removeprefix("./") for path in s.texts),
    "empty": lambda s: s.files and EMPTY in s.files.tests,
    "filled": lambda s: any(s.env.text_of(path, 1) for path in s.texts),
    "folder": _is_folder,
    "folders": lambda s: s.files and s.files.type == "folder",
    "here": lambda s: "." in s.texts,
    "irregular": _is_irregular,
    "launch-agent": lambda s: launchd.is_label(s.text) and not launchd.is_daemon(s.text, s.env),
    "launch-daemon": lambda s: launchd.is_daemon(s.text, s.env),
    "link": lambda s: s.texts and all(map(s.env.is_link, s.texts)),
    "list": lambda s: tables.is_list(s.env.text_of(s.text, _SAMPLE)),
    "missing": lambda s: not (s.files or any(map(s.env.exists, s.texts))),
    "named": lambda s: not any(isinstance(path, Implied) for path in s.texts),
    "numeric": lambda s: any(_is_numeric(item, s.env) for item in listed(s.value)),
    "plain": lambda s: not any(path.lower().endswith(NOT_TEXT) for path in s.texts),
    "read": _is_read,
    "regular": lambda s: s.files and s.files.type == "file",
    "relative": lambda s: any(not path.startswith(("/", "~")) for path in s.texts),
    "script": lambda s: s.env.text_of(s.text, 2) == "#!" and not str(s.slots.get("text")).startswith("#!"),
    "several": lambda s: s.is_several,
    "single": lambda s: not s.is_several,
    "sorted": lambda s: "sorts" in s.traits,
    "table": lambda s: (
        isinstance(s.value, Path) and "headless" not in s.slots and tables.has_header(s.value, s.env)
    ),
    "text": lambda s: "echoes" in s.traits,
    "unknown": lambda s: any(not (s.env.exists(path) or os.path.splitext(path)[1]) for path in s.texts),
    "unordered": lambda s: s.texts != sorted(s.texts, key=lambda text: text.zfill(9)),
    "locking": lambda s: any(map(locks_folders, s.texts)),
    "vast": lambda s: any(map(outgrows_floats, s.texts)),
    # As git sees it.
    "conflicted": lambda s: repositories.are_conflicted(s.env, s.texts),
    "current": lambda s: repositories.is_current(s.env, s.text),
    "dirty": lambda s: repositories.has_uncommitted_work(s.env),
    "just-pushed": lambda s: repositories.is_just_pushed(s.env),
    "last-move": lambda s: s.text in repositories.last_move(s.env),
    "published-merge": lambda s: repositories.is_published_merge(s.env),
    "tracked": lambda s: repositories.is_tracked(s.env, *s.texts),
}
# `SLOT RELATION OTHER`, where the other is a slot or a number
_RELATIONS: dict[str, Callable[[_Slot, str], object]] = {
    "contains": lambda s, other: other in s.text,
    "endswith": lambda s, other: os.path.splitext(s.text)[1] == "." + other,
    "exceeds": lambda s, other: float(s.text) > float(other),
    "holds": lambda s, other: any(is_within(s.env.absolute(other), s.env.absolute(it)) for it in s.texts),
    "lists": lambda s, other: other and other in s.env.text_of(s.text).splitlines(),
    "mentions": lambda s, other: tables.has_word(s.env.text_of(s.text), other),
    "sets": lambda s, other: tables.sets_once(s.env.text_of(s.text), other),
}
