"""Turns a reading into a command for this machine: picks the pattern's way, and fills it in."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ai_cli.mapper import commands
from ai_cli.mapper.commands import ShellText
from ai_cli.mapper.surroundings import Surroundings
from ai_cli.mapper.values import Declined, Glob, NewPath, Path, Reading, Slots, Term

Way = dict[str, Any]


class Step(NamedTuple):
    command: str
    explanation: str
    warnings: tuple[str, ...]


def render(reading: Reading, around: Surroundings) -> Step:
    pattern = reading.pattern
    defaults = {name: _default(text) for name, text in pattern["defaults"].items()}
    slots: Slots = dict.fromkeys(pattern["slots"]) | defaults | reading.slots
    way = _choose_way(reading.pattern, slots, around)
    template = _template(way, around.dialect) or ""
    if "exact" in way["commands"]:
        return Step(template, way["explain"], ())
    if around.is_root:
        template = _without_sudo(template)
    warnings = [f"{program} is not installed" for program in way["needs"] if not around.has_program(program)]
    warnings += _path_warnings(reading.slots, around)
    for_shell, for_people = dict(slots), dict(slots)
    feed = before = ""
    for name, value in slots.items():
        if isinstance(value, Reading):
            source = render(value, around)
            warnings += source.warnings
            before, for_people[name] = source.explanation, "that"
            command = f"{{ {source.command}; }}" if _is_list(source.command) else source.command
            if template.startswith(f"{{{name}}}"):
                for_shell[name] = ShellText(command)
            else:
                feed = command + " | "
                template = template.replace(f" < {{{name}}}", "").replace(f" {{{name}}}", "")
    explanation = commands.describe(way["explain"], for_people, around)
    if before:
        explanation = then(before, explanation)
    if way["warn"]:
        warnings.append(commands.describe(way["warn"], for_people, around))
    return Step(feed + commands.fill(template, for_shell, around), explanation, tuple(warnings))


def then(first: str, second: str) -> str:
    return f"{first}, then {second[:1].lower()}{second[1:]}" if first and second else first or second


def _default(text: str) -> Any:
    return int(text) if text.isdecimal() and str(int(text)) == text else Term(text, {})


def _is_list(command: str) -> bool:
    return " && " in command or " || " in command or ("; " in command.replace("\\; ", ""))


def _template(way: Way, dialect: str) -> str | None:
    written: dict[str, str] = way["commands"]
    return written.get(dialect) or (
        None if dialect == "pwsh" else written.get("posix") or written.get("exact")
    )


def _choose_way(pattern: dict[str, Any], slots: Slots, around: Surroundings) -> Way:
    """The first that fits and whose programs are installed; else the first that fits."""
    written = [way for way in pattern["ways"] if _template(way, around.dialect)]
    if not written:
        raise Declined(f"I have no offline command for that with {around.dialect.upper()} tools.")
    fitting = [way for way in written if _fits(way, slots, around)]
    if not fitting:
        reason = pattern["otherwise"] or "Nothing in this folder tells me which command does that."
        raise Declined(commands.describe(reason, slots, around))
    return next((way for way in fitting if all(map(around.has_program, way["needs"]))), fitting[0])


def _fits(way: Way, slots: Slots, around: Surroundings) -> bool:
    if way["has"] and not any(map(around.exists, way["has"])):
        return False
    if not all(_holds(condition, slots, around) for condition in way["when"]):
        return False
    if not way["contains"]:
        return True
    import re

    return all(re.search(text, around.text_of(file), re.MULTILINE) for file, text in way["contains"].items())


def _holds(condition: str, slots: Slots, around: Surroundings) -> bool:
    """`slot`, `slot is folder`, `slot is missing`, `slot is several` or `slot ends .a .b`."""
    name, *words = condition.split()
    if (value := slots.get(name)) is None:
        return False
    values = [commands.as_text(item, around) for item in (value if type(value) is tuple else [value])]
    match words:
        case ["is", "folder"]:
            return any(item.endswith("/") or around.is_folder(item) for item in values)
        case ["is", "missing"]:
            return not any(map(around.exists, values))
        case ["is", "several"]:
            return len(values) > 1 or "*" in values[0]
        case ["ends", *endings]:
            return all(item.lower().endswith(tuple(endings)) for item in values)
    return not words


def _without_sudo(template: str) -> str:
    """`sudo -u USER` does more than make one root, so it stays."""
    first, *rest = template.split("sudo ")
    for part in rest:
        starts_command = not first.strip() or first.rstrip().endswith(("&", "|", ";", "(", " do", "xargs -r"))
        first += part if starts_command and not part.startswith("-") else "sudo " + part
    return first


def paths_in(slots: Slots) -> Iterator[Path]:
    for value in slots.values():
        yield from (item for item in (value if type(value) is tuple else [value]) if isinstance(item, Path))


def _path_warnings(slots: Slots, around: Surroundings) -> Iterator[str]:
    for path in paths_in(slots):
        if isinstance(path, NewPath):
            if around.exists(path):
                yield f"{path} already exists"
        elif not isinstance(path, Glob) and not around.exists(path):
            yield f"{path} does not exist"
