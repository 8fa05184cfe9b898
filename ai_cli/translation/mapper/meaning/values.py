"""What reading a request yields. Nothing here knows how a command is written."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias, TypeGuard, TypeVar

from ai_cli.translation.mapper.meaning.patterns import Pattern

# What a slot can hold: None if the request left it empty, and a plain tuple for several values.
# A `Selection` and a `Test` are named tuples of such values, and so count as sequences.
_Several: TypeAlias = "Sequence[Value] | Mapping[str, Value]"
Value: TypeAlias = "str | int | Term | Reading | PerFile | Qualifiers | _Several | None"
Slots = dict[str, "Value"]
_Kind = TypeVar("_Kind")


class Path(str):
    """A path that the request takes to exist."""


class NewPath(Path):
    """A path that the command makes."""


class Implied(Path):
    """A folder that is meant without being named, such as "this folder"."""


class Either(Implied):
    """A folder of the machine, in words that fit one of the project too: "the temp folder"."""


class Folder(Path):
    """A path that the request calls a folder, whether or not there is one."""


class Inside(Path):
    """A path that was given in two parts, as in "guide.md from docs"."""


class Settled(Path):
    """A path that the request only describes, and that the folder settles: "the iso"."""

    said = ""


class Glob(Path):
    """A path with wildcards."""


class ShellText(str):
    """Already quoted."""


class WholeWord(str):
    """Text that is not meant where it is part of a longer word."""


class Described(str):
    """A word after "a" or "my", which may describe a text and not be it: "a timestamp"."""


class BareText(str):
    """Text with no quotes and no word such as "string" before it, so it may be the name of a setting."""


class Term(NamedTuple):
    """What a pattern file says that some words mean, and the slots that those words filled."""

    meaning: str
    slots: Slots


class Reading(NamedTuple):
    """A pattern with its slots filled. As a slot's value it stands for that command's output."""

    pattern: Pattern
    slots: Slots


class PerFile(NamedTuple):
    """Stages that run once for each file of a selection."""

    reading: Reading


class Qualifiers(NamedTuple):
    """Conditions that stand apart from their selection, as in "move them to old, except a.txt"."""

    clauses: tuple[tuple[str, Term], ...]  # each with its link


def _is_several(value: Value) -> TypeGuard[tuple[Value, ...]]:
    return type(value) is tuple  # a named tuple is one value


def listed(value: Value) -> tuple[Value, ...]:
    """A slot's values, whether it holds one or several."""
    return value if _is_several(value) else (value,)


def only(kind: type[_Kind], *values: Value) -> list[_Kind]:
    """Those of these slots' values that are of one class."""
    return [item for value in values for item in listed(value) if isinstance(item, kind)]


def as_a(kind: type[_Kind], value: Value) -> _Kind:
    """A value whose class follows from its slot's type."""
    if not isinstance(value, kind):
        raise TypeError(f"a slot holds {value!r} in place of a {kind.__name__}")
    return value


def all_slots(slots: Slots) -> Slots:
    """The slots, together with those that their terms filled."""
    inner = (all_slots(value.slots) for value in slots.values() if isinstance(value, Term))
    return {name: value for each in (*inner, slots) for name, value in each.items() if value is not None}


def paths_in(slots: Slots) -> list[Path]:
    return only(Path, *slots.values())


def keeps_only(stage: Reading) -> bool:
    """As in "keep only the last 3 lines of a.txt", whose output takes the file's place."""
    is_of_text = not stage.pattern.traits.isdisjoint(("excerpt", "picks-lines", "reshapes"))
    return "kept" in stage.slots and is_of_text and isinstance(stage.slots.get("in"), Path)


def edits_its_file(stage: Reading) -> bool:
    """Such a stage changes its file, unless its result goes on to be shown, or saved in another."""
    is_edit = stage.pattern.does.action == "edit" and isinstance(stage.slots.get("in"), Path)
    return is_edit or keeps_only(stage)


def stages_of(reading: Reading) -> list[Reading]:
    """Itself, and then the stages that feed it."""
    inner = (value for value in reading.slots.values() if isinstance(value, Reading))
    return [reading, *(stage for value in inner for stage in stages_of(value))]


def earlier_stages(slots: Slots) -> list[Slots]:
    readings = (value for value in slots.values() if isinstance(value, Reading))
    return [stage.slots for reading in readings for stage in stages_of(reading)]


def sources_of(slots: Slots) -> list[Path]:
    """The paths of the earlier stages."""
    return [path for stage in earlier_stages(slots) for path in paths_in(stage)]


class Declined(Exception):  # noqa: N818 (an outcome, not a fault)
    """The words were understood, and still there is no command. The message says why, or asks."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code  # the kind of question, for programs and tests
