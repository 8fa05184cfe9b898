"""Turns a reading into a command for this machine: picks the pattern's way, and fills it in."""

import os
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from ai_cli.shell.quoting import quote
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.meaning.values import (
    Declined,
    Glob,
    NewPath,
    Path,
    PerFile,
    Reading,
    ShellText,
    Slots,
    Term,
    WholeWord,
    all_slots,
    as_a,
    keeps_only,
    paths_in,
    sources_of,
    stages_of,
)
from ai_cli.translation.mapper.render import commands, ranking, ways
from ai_cli.translation.mapper.render.binary_files import CALLS_ON_SETS
from ai_cli.translation.mapper.render.fileset_rules import with_full_selection
from ai_cli.translation.mapper.render.views import extension_of, outside_git, viewed
from ai_cli.translation.mapper.slots.sources import selections_in
from ai_cli.translation.mapper.slots.tables import separator_of

if TYPE_CHECKING:
    from ai_cli.translation.mapper.render.text_files import TextFile

_ONE_FILE = '"$1"'
# These fail on no text, only on a file that they can't open.
_UNFAILING = {
    "awk", "cat", "cut", "head", "tail", "sort", "shuf", "tac", "tr", "paste", "printf", "sed", "rm", "{",
}  # fmt: skip


class Step(NamedTuple):
    command: str
    explanation: str
    warnings: tuple[str, ...]
    plain: str = ""  # the command as it would be for plain text files


def slots_of(reading: Reading, env: Environment, is_piped: bool) -> Slots:
    """With None for each that the request left empty, and that has no default."""
    action, is_of_text = reading.pattern.does.action, reading.pattern.category == "text"
    if action == "write" or (action == "edit" and is_of_text) or reading.slots.keys() & {"kept", "script"}:
        from ai_cli.translation.mapper.render import writes

        reading = writes.checked(reading, env, is_piped)
    defaults = {name: _default(text) for name, text in reading.pattern.defaults.items()}
    # A term may set words for the explanation, as in `verbosely {how=…}`.
    terms = (term for term in reading.slots.values() if isinstance(term, Term))
    said = {name: words for term in terms for name, words in term.slots.items() if name == "how"}
    slots: Slots = dict.fromkeys(reading.pattern.slots) | defaults | said | reading.slots
    for name, value in slots.items():
        if reading.pattern.summarises and isinstance(value, Reading):
            slots[name] = value = value._replace(slots=value.slots | {"summarised": True})
        if isinstance(value, Reading) and {"distinct", "counts-repeats"} & {*reading.pattern.traits}:
            slots[name] = value._replace(slots=value.slots | {"compared": True})
    return with_full_selection(reading.pattern, _with_separator(slots, env), env)


def render(reading: Reading, env: Environment) -> Step:
    """A clause's command, made right for the way in which its files were saved."""
    step, stages = render_plainly(reading, env, is_piped=False), stages_of(reading)
    is_exact, step = bool(step.plain), step._replace(plain=step.command)
    if is_exact or not _opens_text(step.command, stages):
        return step
    from ai_cli.translation.mapper.render import text_files

    files = text_files.of_command(step.command, stages, env)
    command = _adapted(step.command, files, keeps_endings(reading), env)
    skipped = (file.path for word, file in files.items() if word == "{}" and file.form == "UTF-16")
    warnings = (*step.warnings, *(f"{path} is UTF-16, and is left out" for path in skipped))
    edited = selections_in(reading) if reading.pattern.does.action == "edit" and "{}" in files else ()
    if links := [link for each in edited for link in text_files.links_left_out(each, env)]:
        warnings += (f"links are left out, such as {links[0]}; name one to edit through it",)
    return step._replace(command=_leaving_no_draft(command, reading, env), warnings=warnings)


def _opens_text(command: str, stages: list[Reading]) -> bool:
    """Whether the command may read or add to a text file, so that it matters how that was saved."""
    slots = [slots for pattern, slots in stages if pattern.category == "text" and "out" not in slots]
    is_named = any(paths_in(each) or "file" in each for each in slots)
    return is_named or any(call in command for call in (" >> ", ".tmp", *CALLS_ON_SETS))


def keeps_endings(reading: Reading) -> bool:
    """Whether the output is a version of the input, and so should have its line endings."""
    return all("reshapes" in pattern.traits for pattern, slots in stages_of(reading) if "out" not in slots)


def _adapted(command: str, files: "dict[str, TextFile]", keeps_endings: bool, env: Environment) -> str:
    if all(file.is_plain for file in files.values()):
        return command
    from ai_cli.translation.mapper.render import text_commands

    return text_commands.adapted(command, files, keeps_endings, env)


def _leaving_no_draft(command: str, reading: Reading, env: Environment) -> str:
    """Has an edit that can fail remove its draft even then."""
    edit, _, draft = command.rpartition(" && rm ")
    if reading.pattern.is_users or not draft.rstrip("'").endswith(".tmp") or f" > {draft} && " not in edit:
        return command
    origins = [env.origin(path) for path in paths_in(reading.slots) + sources_of(reading.slots)]
    are_open = all(os.access(path, os.R_OK | os.W_OK) if path else is_new for path, is_new in origins)
    if are_open and programs_of(command) <= _UNFAILING:
        return command
    return f"{edit}; ok=$?; rm -f {draft}; (exit $ok)"


def render_plainly(reading: Reading, env: Environment, is_piped: bool) -> Step:
    pattern = reading.pattern
    slots = slots_of(reading, env, is_piped)
    way = ways.choose(pattern, slots, env, is_piped)
    template = ways.template_of(way, env)
    if "exact" in way.commands:
        return Step(template, way.explain, (), plain=template)
    if env.is_root:
        template = _without_sudo(template)
    template, explain = _with_free_names(_with_whole_words(template, slots), way.explain, slots, env)
    if not is_piped:
        template, explain = _as_last_stage(reading, template, explain, slots, env)
    warnings = [f"{program} is not installed" for program in way.needs if not env.has_program(program)]
    made = pattern.makes if "mkdir" in template else None
    warnings += _path_warnings({name: value for name, value in slots.items() if name != made}, env)
    for_shell, for_people = dict(slots), dict(slots)
    feed = before = last_stage = ""
    for name, value in slots.items():
        if isinstance(value, Selection):
            template, selection = viewed(template, name, value, env)
            if (hole := f"{{{name}|extension}}") in template:
                template = template.replace(hole, extension_of(selection))
            if not (is_piped or slots.get("in_bytes")):
                last_stage = ranking.readable_sizes(template, name, selection, env)
            template, search = ranking.with_action(template, name, outside_git(selection), env)
            for_shell[name], for_people[name] = ShellText(search), str(selection)
            warnings += [*selection.notes, *_path_warnings({name: selection.roots}, env)]
        elif isinstance(value, PerFile):
            for_shell[name], for_people[name] = _for_one_file(value.reading, env)
        elif isinstance(value, Reading):
            source = render_plainly(value, env, is_piped=True)
            warnings += source.warnings
            before, for_people[name] = source.explanation, "that"
            command = f"{{ {source.command}; }}" if _is_list(source.command) else source.command
            if template.removeprefix("{ ").startswith(f"{{{name}}}"):
                for_shell[name] = ShellText(command)
            else:
                feed = command + " | "
                template = template.replace(f" < {{{name}}}", "").replace(f" {{{name}}}", "")
    explanation = then(before, commands.describe(explain, for_people, env))
    warnings += filter(None, [commands.describe(way.warn, for_people, env)])
    return Step(
        _piped(feed, commands.fill(template, for_shell, env)) + last_stage, explanation, tuple(warnings)
    )


def _as_last_stage(
    reading: Reading, template: str, explain: str, slots: Slots, env: Environment
) -> tuple[str, str]:
    """After "keep only", its output replaces the file. Otherwise it says so, if it sounds like an edit."""
    traits = reading.pattern.traits
    if keeps_only(reading):
        template += " > {in|draft} && cat {in|draft} > {in} && rm {in|draft}"
        explain = then(explain.replace("Shows", "Takes", 1), "Replaces the text of {in} with that")
    elif (
        reading.pattern.does.action == "query" and "reshapes" in traits and isinstance(slots.get("in"), Path)
    ):
        caveat = " (it only prints the result, and {in} stays as it is)"
        explain += "" if explain.startswith(("Shows", "Prints")) else caveat
    return template, explain


def _with_whole_words(template: str, slots: Slots) -> str:
    """Gives `-w` to each grep that seeks a whole word. The filters do the same for a regex of sed's."""
    first, *calls = template.split("grep -")
    for at, call in enumerate(calls):
        own = call.partition(" | ")[0].partition(" -exec ")[0]
        used = {name: slots.get(name) for name in commands.slot_names(own)}
        if not used.get("word") and any(isinstance(text, WholeWord) for text in all_slots(used).values()):
            calls[at] = call.replace("F -", "wF -", 1) if "F -" in own else "w" + call
    return "grep -".join([first, *calls])


def _piped(feed: str, command: str) -> str:
    is_sorted = feed.endswith(("| sort | ", "| sort -u | "))
    return feed.removesuffix(" | ") if is_sorted and command == "sort" else feed + command


def _for_one_file(stages: Reading, env: Environment) -> tuple[ShellText, str]:
    """A command that takes the file as its last argument, and what it does."""
    slots_of(stages, env, is_piped=True)  # declines what doesn't suit these files
    from ai_cli.translation.mapper.render import text_files

    command, explanation, *_ = render_plainly(_reading_one(stages), env, is_piped=True)
    files = text_files.of_set(next(selections_in(stages)), env)._replace(form="")
    command = _adapted(command, {_ONE_FILE: files}, False, env)
    explanation = explanation[:1].lower() + explanation[1:].replace(_ONE_FILE, "it")
    if not stages.pattern.lines or stages.pattern.summarises:
        after_name = "\\n" if stages.pattern.lines else " "
        command = f'printf "%s:{after_name}" {_ONE_FILE}; {command}'
    if "{}" in command:
        raise Declined("find would take the {} in that for a file's name.")
    if command.endswith(f" {_ONE_FILE}") and set(unquoted(command)).isdisjoint("|<;&"):
        return ShellText(command.removesuffix(f" {_ONE_FILE}")), explanation
    return ShellText(f"bash -c {quote(command)} _"), explanation


def _reading_one(stage: Reading) -> Reading:
    source = as_a(Reading, stage.slots["in"])
    one = ShellText(_ONE_FILE) if "apart" in source.slots else _reading_one(source)
    return Reading(stage.pattern, stage.slots | {"in": one})


def _with_free_names(template: str, explain: str, slots: Slots, env: Environment) -> tuple[str, str]:
    """Numbers an output that is named after its input and is taken: `{file|stem}.png`, `half-{file|base}`."""
    for word in dict.fromkeys(template.split()):
        start, hole, end = word.partition("|stem}")
        if not (hole and end):
            start, hole, end = word.partition("-{file|base}")
            hole, end = "", hole + end
        number, name = 1, word
        while start and end and _is_taken(commands.describe(name, slots, env), env):
            number += 1
            name = f"{start}{hole}-{number}{end}"
        template, explain = template.replace(word, name), explain.replace(word, name)
    return template, explain


def _is_taken(path: str, env: Environment) -> bool:
    """A name with `%d`, or with no extension, is the start of the names of a series."""
    folder, name = os.path.split(path)
    if "%d" not in name and "." in name:
        return env.exists(path)
    return any(other.startswith(name.partition("%d")[0]) for other in env.names_in(folder or "."))


def _with_separator(slots: Slots, env: Environment) -> Slots:
    """Fills in the column separator that a file's name implies, or its text shows."""
    source = slots.get("in")
    if "column" in slots and isinstance(source, Reading) and "cuts-columns" in source.pattern.traits:
        raise Declined("That is a column of a column. Name one, by its number or by its heading.")
    if "in" not in slots or slots.get("separator", "") is not None:
        return slots
    if isinstance(source, Reading) and any(map(_are_tables, selections_in(source))):
        raise Declined('Which column separator do those files use? Add, say, "separated by commas".')
    separators = (separator_of(path, env) for path in paths_in(slots) + sources_of(slots))
    return slots | {"separator": next(filter(None, separators), None)}


def _are_tables(selection: Selection) -> bool:
    return any(glob.lower().endswith(("csv", "tsv")) for glob in selection.globs)


def then(first: str, second: str) -> str:
    return f"{first}, then {second[:1].lower()}{second[1:]}" if first and second else first or second


def _default(text: str) -> int | Term:
    return int(text) if text.isdecimal() and str(int(text)) == text else Term(text, {})


def unquoted(command: str) -> str:
    """The command without its single-quoted strings and escaped semicolons."""
    return "".join(command.replace("'\\''", "").split("'")[::2]).replace("\\;", "")


def programs_of(command: str) -> set[str]:
    words = ["|", *unquoted(command).split()]
    return {word for before, word in pairwise(words) if before in ("|", "&&", "-exec", "sudo", "{")}


def _is_list(command: str) -> bool:
    return any(operator in unquoted(command) for operator in (" && ", " || ", "; "))


def _without_sudo(template: str) -> str:
    """`sudo -u USER` does more than make one root, so it stays."""
    first, *rest = template.split("sudo ")
    for part in rest:
        starts_command = not first.strip() or first.rstrip().endswith(("&", "|", ";", "(", " do", "xargs -r"))
        first += part if starts_command and not part.startswith("-") else "sudo " + part
    return first


def _path_warnings(slots: Slots, env: Environment) -> Iterator[str]:
    for path in paths_in(slots):
        if isinstance(path, NewPath):
            if env.exists(path):
                yield f"{path} already exists"
        elif not isinstance(path, Glob) and not env.exists(path):
            yield f"{path} does not exist"
