"""Whether a program takes the subcommands, flags and values that it is given. See docs/models.md."""

import os
import re
from collections.abc import Iterator
from itertools import takewhile

from ai_cli.core.records import Place
from ai_cli.safety.effects.arguments import Arguments
from ai_cli.safety.effects.descriptions import Spec, describe
from ai_cli.safety.effects.values import is_known
from ai_cli.translation.generator import programs
from ai_cli.translation.generator.calls import Call
from ai_cli.translation.generator.usage import find, rules
from ai_cli.translation.generator.usage.entries import Entry, entry_for
from ai_cli.translation.generator.usage.misfit import Misfit, suggestion
from ai_cli.translation.generator.usage.options import Options, may_take
from ai_cli.translation.generator.usage.program import Program

_NAME = re.compile(r"[A-Za-z][\w-]*")


def misfits_in(calls: list[Call], place: Place) -> Iterator[Misfit]:
    for call in programs.before_setup(calls):
        if call.program == "alias" or any(word.startswith("alias.") for word in call.words):
            return  # from here on, any name may be valid
        if call.program in ("cd", "pushd") and call.words:
            place = _moved(place, call.words[-1])
        is_elsewhere = call.program == "git" and call.words[:1] == ["-C"]
        yield from misfits(call, _moved(place, "".join(call.words[1:2])) if is_elsewhere else place)


def _moved(place: Place, folder: str) -> Place:
    """The folder matters for a project's own aliases, such as `cargo xtask`."""
    path = os.path.join(place.cwd, os.path.expanduser(folder) if is_known(folder) else "")
    return place._replace(cwd=os.path.normpath(path)) if os.path.isdir(path) else place


def misfits(call: Call, place: Place) -> Iterator[Misfit]:
    if programs.is_builtin(call.program) or ("/" in call.program and not os.path.isabs(call.program)):
        return
    program = Program(call.program, place)
    if program.entry.get("help") and not program.variant:
        return  # it has a standard tool's name, and nothing says that it is one
    found = find.misfits(call.words, program) if program.name == "find" else _misfits(call.words, program)
    for misfit in found:
        yield misfit._replace(is_sure=False) if program.is_imitation else misfit


def _misfits(words: list[str], program: Program) -> Iterator[Misfit]:
    """Walks down the subcommands, reading the words of each by its own flags."""
    whole = description = describe(program.name) or {}
    entry = program.entry
    # With no entry, nothing says whose the flags after another word are.
    rest = words if entry else list(takewhile(lambda word: word.startswith("-"), words))
    subcommands: list[str] = []
    options = Options(program, subcommands, entry, description.get("flags", {}))
    while True:
        arguments = options.read(rest, _style(entry, description))
        yield from options.misfits(arguments)
        if not entry.get("subcommands") or not (name := _subcommand(arguments, entry)):
            break
        subcommands = [*subcommands, name]
        description = description.get("subcommands", {}).get(name, {})
        if name not in entry["subcommands"]:
            yield from _unknown_subcommand(program, subcommands, entry, description)
            return
        rest = rest[arguments.operands[0].position + 1 :]
        shares_flags = entry.get("shares_flags")
        entry = entry_for(" ".join([program.name, *subcommands]))
        if shares_flags:
            entry = entry | {"shares_flags": True}
        else:
            options = Options(program, subcommands, entry, description.get("flags", {}))
    if whole:
        title = " ".join([program.name, *subcommands])
        yield from rules.misfits(title, entry, Arguments(whole, words), program.variant)


def _style(entry: Entry, description: Spec) -> str:
    if entry.get("stops") or entry.get("subcommands"):
        return "posix"
    return "tar" if description.get("style") == "tar" else "gnu"


def _subcommand(arguments: Arguments, entry: Entry) -> str | None:
    """The first operand, unless it may be something else, such as a flag's value."""
    if not arguments.operands:
        return None
    name, _, position = arguments.operands[0]
    if position and entry.get("has_default"):
        return None
    if name in entry["subcommands"]:
        return name
    is_in_doubt = any(may_take(flag, position) for flag in arguments.flags)
    is_in_doubt |= any(word in entry["subcommands"] for word in arguments.words[:position])
    return None if is_in_doubt or not _NAME.fullmatch(name) else name


def _unknown_subcommand(
    program: Program, subcommands: list[str], parent: Entry, description: Spec
) -> Iterator[Misfit]:
    name = subcommands[-1]
    dashed = re.sub("[A-Z]", lambda capital: f"-{capital[0].lower()}", name)
    is_short = parent.get("abbreviates") and any(real.startswith(dashed) for real in parent["subcommands"])
    if is_short or program.has_added(subcommands):
        return
    title = " ".join([program.name, *subcommands[:-1]])
    if description and "plugins" in parent:
        yield Misfit(f"uses {title} {name}, which does not seem to be installed", is_sure=False)
    else:
        nearest = suggestion(name, parent["subcommands"], parent)
        yield Misfit(f"gives {title} the subcommand {name}, which it does not have{nearest}")
