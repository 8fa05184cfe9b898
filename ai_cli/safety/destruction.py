"""What a command would destroy, and whether a repair aims at something that the failed command didn't."""

import os
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from ai_cli.core.formatting import some_of
from ai_cli.core.paths import relative
from ai_cli.core.records import Act, Call, Effects, Place, Risk, Target
from ai_cli.safety.effects import analyse
from ai_cli.safety.effects.arguments import Arguments
from ai_cli.safety.effects.descriptions import describe
from ai_cli.safety.effects.disk import lineage
from ai_cli.safety.effects.verbs import find_verb
from ai_cli.shell.tokens import tokens

# What a command destroys besides its targets is told only in its concerns' wording.
_DESTROYS = (
    r"\b(?:delete|remove|kill|signal|stop|restart|drop|discard|overwrite|erase|destroy|emptie|truncate|move"
    r"|reset|uninstall|wipe|end|terminate|prune|purge|revoke|format|shred|roll)s\b|\bmay delete\b|throws away"
)


def lost_paths(effects: Effects) -> list[Target]:
    """The existing paths that would be deleted, moved or rewritten, or have a whole tree's modes changed."""
    return [
        target
        for target in dict.fromkeys(effects.targets)
        if _destroys(target) and os.path.lexists(target.path)
    ]


def _destroys(target: Target) -> bool:
    if target.act is Act.WRITE:
        return not os.path.isdir(target.path)
    return target.act in (Act.DELETE, Act.MOVE) or (target.act is Act.ATTRIBUTES and target.tree)


def unlisted_loss(effects: Effects) -> str:
    """What it destroys besides its targets, such as a process, a branch or files picked as it runs."""
    for remote in effects.elsewhere:
        if any(map(_destroys, remote.targets)) or unlisted_loss(remote):
            return "deletes or overwrites on another machine"
    is_listed = any(map(_destroys, effects.targets))
    if is_listed and not (effects.unforeseen or effects.beyond_files):
        return ""
    reasons = (concern.reason for concern in effects.concerns if re.search(_DESTROYS, concern.reason))
    verbs = (find_verb(call.program, call.words) for call in effects.calls if not call.quiet)
    change = irreversible_change(effects)
    return next(reasons, "") or (change if change and any(verb and verb.destroys for verb in verbs) else "")


def irreversible_change(effects: Effects) -> str:
    """What it does, destructive or not, that no restored file takes back: a push, a new firewall rule."""
    reasons = (concern.reason for concern in effects.concerns if concern.risk >= Risk.HIGH)
    return next(filter(None, reasons), "") if effects.beyond_files else ""


class Stray(NamedTuple):
    what: str  # ends the sentence "The repair …"
    is_retargeted: bool  # the failed command was destructive too, so this takes its target's place


def stray_loss(failed: str, repair: str, place: Place) -> Stray | None:
    """What the repair would destroy that the failed command was not aimed at."""
    before, after = analyse(failed, place), analyse(repair, place)
    what = _stray_paths(failed, before, after, place)
    if not what and (unlisted_loss(after) or _reverts_files(after)):
        what = _stray_calls(failed, repair, place, unlisted_loss)
    if not what:
        return None
    return Stray(what, any(map(_destroys, before.targets)) or bool(unlisted_loss(before)))


def stray_change(failed: str, repair: str, place: Place) -> str:
    """What the repair puts in an argument's place, in an irreversible change that needn't be a loss."""
    if not irreversible_change(analyse(repair, place)):
        return ""
    kept = {word for call in _calls(repair, place) for word in call.words}
    is_replaced = not all(kept.issuperset(call.arguments) for call in _calls(failed, place))
    return _stray_calls(failed, repair, place, irreversible_change) if is_replaced else ""


def _reverts_files(effects: Effects) -> bool:
    return any("puts files back" in concern.reason for concern in effects.concerns)


def _stray_paths(failed: str, before: Effects, after: Effects, place: Place) -> str:
    aimed = [target for target in before.targets if target.act is not Act.CREATE]
    removed = {target.path for target in aimed if target.act in (Act.DELETE, Act.MOVE)}
    changed = {target.path for target in aimed}
    given = {_resolved(word, place) for call in before.calls for word in _meant_to_go(call)}
    stray = []
    for path, act, _, _ in lost_paths(after):
        allowed = given | (removed if act in (Act.DELETE, Act.MOVE) else changed)
        name = relative(path, place.cwd)
        lacked_quotes = " " in name and f" {name} " in f"{failed} " and bool(aimed)
        if not (lacked_quotes or not allowed.isdisjoint((*lineage(path), "/"))):
            stray.append(name)
    return f"would delete, move or overwrite {some_of(list(dict.fromkeys(stray)))}" if stray else ""


def _meant_to_go(call: Call) -> Sequence[str]:
    """What a call that is bound to fail was aimed at: all that an unknown program is given, or `rmdir`'s."""
    if not call.described:
        return call.words
    if not (description := describe(call.program)):
        return ()
    return [
        each.value
        for each in Arguments(description, list(call.words)).operands
        if each.spec["role"] == "delete"
    ]


def _resolved(word: str, place: Place) -> str:
    folder, name = os.path.split(os.path.normpath(os.path.join(place.cwd, word)))
    return os.path.join(os.path.realpath(folder), name)


def _stray_calls(failed: str, repair: str, place: Place, harm_of: Callable[[Effects], str]) -> str:
    """Describes a harmful call of the repair whose arguments the failed command didn't have.

    Goes by the words of each harmful call, and of those that pick its folder or its input.
    """
    typed = _calls(failed, place)
    known = {word for call in typed for word in call.words}
    for call in _calls(repair, place):
        new = [word for word in call.arguments if word not in known]
        harm = harm_of(call.effects)
        selects = not (call.effects.changes_files or call.effects.beyond_files)
        if _reverts_files(call.effects):  # as `git checkout` does only where it is given a file
            new = [word for word in new if os.path.lexists(_resolved(word, place))]
            harm, selects = "", True
        if new and (harm or selects):
            return f"would act on {some_of(new)}"
        # With no argument it takes everything, or a default.
        if harm and not call.arguments and not any(call.is_like(each) for each in typed):
            return f"adds a step ({harm})"
    return ""


class _Call(NamedTuple):
    words: list[str]
    arguments: list[str]  # the words that are no program, subcommand or flag
    effects: Effects

    @classmethod
    def of(cls, text: str, place: Place) -> "_Call":
        try:
            words = shlex.split(text)
        except ValueError:
            words = text.split()
        words = [word.partition("=")[2] if word.startswith("--") and "=" in word else word for word in words]
        words = [os.path.normpath(word) for word in words if word]
        effects = analyse(text, place)
        names = {name for call in effects.calls for name in _command_names(call.program)}
        arguments = [word for word in words[1:] if word not in names and not word.startswith("-")]
        return cls(words, arguments, effects)

    def is_like(self, other: "_Call") -> bool:
        """Whether both have the same program and subcommands, and no arguments."""
        return [call[:2] for call in self.effects.calls if not call.quiet][:1] == [
            call[:2] for call in other.effects.calls if not call.quiet
        ][:1]


def _calls(command: str, place: Place) -> list[_Call]:
    return [_Call.of(text, place) for text in _simple_commands(command)]


def _command_names(program: str) -> Iterator[str]:
    yield program
    pending = [spec] if (spec := describe(program)) else []
    while pending:
        subcommands = pending.pop()["subcommands"]
        yield from subcommands
        pending += subcommands.values()


def _simple_commands(command: str) -> Iterator[str]:
    """Splits a command into its simple commands.

    Without their redirections. A file that is read by one comes as a `cat` of its own.
    """
    for is_operator, group in groupby(tokens(command), lambda token: token.kind == "operator"):
        pieces = [token for token in group if token.kind not in ("space", "comment")]
        inputs = [target.text for sign, target in pairwise(pieces) if sign.text == "<"]
        words = [token.text for token in pieces if token.kind not in ("redirect", "target")]
        if not is_operator:
            yield from (" ".join(call) for call in (words, inputs and ["cat", *inputs]) if call)
