"""Writes a reading for PowerShell: by its pattern's `pwsh` form, or as the plain call of a native program."""

import re
from itertools import pairwise

from ai_cli.core.portable import IS_WINDOWS
from ai_cli.shell.powershell.quoting import regex_literal
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.meaning.values import Declined, Reading, ShellText, Slots, keeps_only, only
from ai_cli.translation.mapper.render import commands, steps, ways
from ai_cli.translation.mapper.render.powershell import filling, native, selections
from ai_cli.translation.mapper.render.steps import Step
from ai_cli.translation.mapper.render.views import extension_of, outside_git, viewed

_ONLY_ON_WINDOWS = r"\bGet-(Net|Cim)"
_CAVEATS = {"Compress-Archive": "Compress-Archive leaves hidden files out"}


def render(reading: Reading, env: Environment) -> Step:
    """What it does, and what to beware of, are the same in every shell."""
    for_bash = steps.render(reading, env)
    command = _command(reading, env, is_piped=False)
    warnings = (
        warning
        for warning in for_bash.warnings
        if not warning.endswith(" is not installed") or warning.split()[0] in command.split()
    )
    caveats = (caveat for cmdlet, caveat in _CAVEATS.items() if cmdlet in command.split())
    return Step(command, for_bash.explanation, (*warnings, *caveats))


def as_link(command: str) -> str:
    """`&&` joins pipelines, and nothing else."""
    outline = re.sub(r"'[^']*'|\"(?:`.|[^\"`])*\"", "''", command)
    while (flatter := re.sub(r"\{[^{}]*\}|\([^()]*\)", "", outline)) != outline:
        outline = flatter
    is_statement = ";" in outline or " || " in outline or re.match(r"(if|foreach) |\$[\w:]+ \+?= ", outline)
    return f"$({command})" if is_statement else command


def _command(reading: Reading, env: Environment, is_piped: bool) -> str:
    slots = steps.slots_of(reading, env, is_piped)
    way = ways.with_own_form(reading.pattern, slots, env, is_piped, "pwsh")
    if way is None or (re.search(_ONLY_ON_WINDOWS, way.commands["pwsh"]) and not IS_WINDOWS):
        return native.call(steps.render_plainly(reading, env, is_piped).command)
    template: str = way.commands["pwsh"]
    if not slots:
        return template
    # The form may be older than a wording, and must not drop what that adds.
    for name in commands.slot_names(ways.template_of(way, env)) - filling.slot_names(template):
        if reading.slots.get(name) is not None:
            raise Declined(native.NO_FORM)
    if keeps_only(reading) and not is_piped:
        template = f"Set-Content {{in|rewritten}} -Value @({template})"
    template = _appending(template, slots, env)
    filled: Slots = dict(slots)
    for name, value in slots.items():
        if isinstance(value, Selection):
            template, filled[name] = _with_selection(template, name, value, env)
        elif isinstance(value, Reading):
            source = as_link(_command(value, env, is_piped=True))
            filled[name] = ShellText(f"$({source})" if " && " in source else source)
    return filling.fill(template, filled, env)


def _appending(template: str, slots: Slots, env: Environment) -> str:
    """Has added lines start on a line of their own, and end as the file's do."""
    found = re.search(r"Add-Content \{(\w+)\|path\}|Out-File \{(\w+)\|path\} -Append", template)
    file = filling.facts_of(str(slots[slot := found[1] or found[2]]), env) if found else None
    for name in re.findall(r"\{(\w+)\|lines\} -AsByteStream", template):
        parts = [filling.facts_of(path, env) for path in only(str, slots[name])]
        start = [file._replace(unended=False)] if file and file.has_text else []
        for first, second in pairwise([*start, *parts]):
            if first.unended or second.bom or (second.has_text and first.crlf != second.crlf):
                cause = "a missing last newline, a byte-order mark or other line endings"
                raise Declined(f"PowerShell can't join {first.path} and {second.path}: {cause}.", "no-form")
    if not (file and (file.has_text or file.unsure)):
        return template
    newline = '"`r`n"' if file.crlf else '"`n"' if file.has_text else "([Environment]::NewLine)"
    if file.has_text and file.crlf != IS_WINDOWS and "-AsByteStream" not in template:
        if "-Value {text|text}" not in template:
            raise Declined(
                f"{file.path} has another system's line endings, and PowerShell would mix them.", "no-form"
            )
        template = template.replace("-Value {text|text}", f"-NoNewline -Value ({{text|text}} + {newline})")
    ending = f"Add-Content {{{slot}|path}} -NoNewline -Value {newline}"
    if file.unsure:
        return f"if (({{{slot}|lines}} -Raw) -match '[^\\n]\\z') {{ {ending} }}; {template}"
    return f"{ending} && {template}" if file.unended else template


def _with_selection(
    template: str, name: str, selection: Selection, env: Environment
) -> tuple[str, ShellText]:
    template, selection = viewed(template, name, selection, env)
    if (hole := f"{{{name}|extension}}") in template:
        ending = extension_of(selection)
        template = template.replace(hole, r"\.[^.]*$" if ending == "*" else regex_literal(f".{ending}") + "$")
    template = template.replace(f"{{{name}|listed}}", f"{{{name}}} | {selections.listing(selection)}")
    return template, ShellText(selections.command(outside_git(selection), env))
