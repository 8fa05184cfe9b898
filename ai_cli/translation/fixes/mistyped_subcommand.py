"""`git stauts` for `git status`."""

from ai_cli.safety.effects.descriptions import Spec, describe
from ai_cli.shell import git
from ai_cli.shell.tokens import Token
from ai_cli.translation.fixes.failed_command import Call, FailedCommand, Fix, value_of
from ai_cli.translation.fixes.typos import nearest, only


def fix(case: FailedCommand) -> Fix | None:
    for call in case.calls:
        if not (stray := _first_stray_word(call)):
            continue
        word, parent = stray
        names = {name for name in parent["subcommands"] if "*" not in name}
        if parent is describe("git"):
            names.update(git.lines(case.place, "--list-cmds=main,others,alias"))
        if word.text not in names and (meant := only(nearest(word.text, names))):
            return Fix(case.replacing(word, meant), f"{call.program} has no {word.text}, but it has {meant}")
    return None


def _first_stray_word(call: Call) -> tuple[Token, Spec] | None:
    """The word that stands where a subcommand should, and the command that it stands after."""
    if not (call.arguments and (parent := describe(call.program))):
        return None
    for each in sorted(
        [*call.arguments.subcommands, *call.arguments.operands], key=lambda each: each.position
    ):
        if each.value not in parent["subcommands"]:
            word = call.words[each.position]
            return (word, parent) if value_of(word) == word.text else None
        parent = parent["subcommands"][each.value]
    return None
