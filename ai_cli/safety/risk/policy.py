"""The user's own rules on what runs unasked, what is always asked about, and what never runs."""

import os
import re
from typing import Any, Literal, NamedTuple

from ai_cli.config.files import read_table
from ai_cli.core import locations
from ai_cli.core.errors import UsageError
from ai_cli.core.records import Call, Effects, Risk, Verdict
from ai_cli.core.spelling import folded, system_folds_case
from ai_cli.safety.effects.arguments import Arguments
from ai_cli.safety.effects.descriptions import describe
from ai_cli.safety.effects.secret_files import is_secret
from ai_cli.safety.effects.values import is_known, may_be_flag, shown

VERSION = 1
_LISTS = ("allow", "ask", "deny")


class Policy(NamedTuple):
    """Each rule is a program, then any subcommands, operands and flags: `git push --force`."""

    allow: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()


class Ruling(NamedTuple):
    action: Literal["allow", "ask", "deny", "default"]
    reason: str = ""


def policy_path() -> str:
    return os.path.join(locations.config_dir(), "policy.toml")


def load_policy() -> Policy:
    path = policy_path()
    if not os.path.lexists(path):
        return Policy()
    table = read_table(path, VERSION)
    return Policy(**{key: _rules(path, key, rules) for key, rules in table.items()})


def _rules(path: str, key: str, rules: Any) -> tuple[str, ...]:
    if key not in _LISTS:
        raise UsageError(f"{path} has an unknown key, {key}; it takes version, allow, ask and deny")
    if not isinstance(rules, list) or not all(isinstance(rule, str) and rule.split() for rule in rules):
        raise UsageError(f'{path}: {key} must be a list of commands, such as ["git push"]')
    return tuple(rules)


def decide(effects: Effects, verdict: Verdict, policy: Policy, strict: bool) -> Ruling:
    """The strictest rule that any part of the command meets."""
    if verdict.risk is Risk.CRITICAL:
        return Ruling("deny", next(iter(verdict.reasons), "it is critical"))
    calls = effects.calls
    if rule := _first_met(policy.deny, calls):
        return Ruling("deny", f'the policy denies "{rule}"')
    allowing = {call: next((r for r in policy.allow if _allows(r, call)), None) for call in calls}
    if strict and (stranger := next((c for c in calls if not c.described and not allowing[c]), None)):
        name = stranger.program if is_known(stranger.program) else "a command that can't be read beforehand"
        return Ruling("deny", f"strict mode is on, and {name} is neither described nor allowed")
    if rule := _first_met(policy.ask, calls):
        return Ruling("ask", f'the policy asks about "{rule}"')
    if rule := _first_met(policy.deny + policy.ask, calls, perhaps=True):
        return Ruling("ask", f'it may turn out to be "{rule}", which the policy names')
    used = dict.fromkeys(f'"{rule}"' for rule in allowing.values() if rule)
    if used and all(rule or _only_reads(call) for call, rule in allowing.items()):
        return Ruling("allow", f"the policy allows {' and '.join(used)}")
    return Ruling("default")


def _only_reads(call: Call) -> bool:
    """Whether the call only reads.

    `sudo` only reads by itself, but a rule that allows a command doesn't allow it as another user.
    """
    is_elevated = "elevated" in (describe(os.path.basename(call.program)) or ())
    return call.quiet and not is_elevated and not any(map(is_secret, call.reads))


def _first_met(rules: tuple[str, ...], calls: tuple[Call, ...], perhaps: bool = False) -> str | None:
    return next((rule for rule in rules if any(_meets(rule, call, perhaps) for call in calls)), None)


def _meets(rule: str, call: Call, perhaps: bool) -> bool:
    """Whether a call loosely matches a rule: by any path, with the rule's words in order among its own."""
    if not is_known(call.program):
        return perhaps
    program, words, flags = _read(rule)
    if _program_name(program) != _program_name(call.program):
        return False
    spelt = folded if system_folds_case() else str
    words, remaining = tuple(map(spelt, words)), map(spelt, call.words)
    has_words = all(word in remaining for word in words) or (perhaps and not all(map(is_known, call.words)))
    return has_words and (flags <= call.flags or (perhaps and any(map(may_be_flag, call.words))))


def _program_name(program: str) -> str:
    name = os.path.basename(program)
    return re.sub(r"\.(exe|cmd|bat|com)$", "", folded(name)) if system_folds_case() else name


def _allows(rule: str, call: Call) -> bool:
    """Whether a call strictly matches a rule: the program as written, and the rule's words first."""
    program, words, flags = _read(rule)
    is_ours = program == locations.PROGRAM and call.words[:1] != ("query",)  # which no description covers
    impostor = not call.described and "/" not in program and describe(program) is not None and not is_ours
    return (
        program == call.program and not impostor and call.words[: len(words)] == words and flags <= call.flags
    )


def _read(rule: str) -> tuple[str, tuple[str, ...], set[str]]:
    program, *rest = shown(rule).split()
    description = describe(os.path.basename(program))
    if description is None:
        return program, tuple(w for w in rest if w[0] != "-"), {w for w in rest if w[0] == "-"}
    arguments = Arguments(description, rest)
    flags = {
        flag.spec["names"][0] if flag.spec and flag.spec["names"] else flag.written
        for flag in arguments.flags
    }
    return program, tuple(arguments.named()), flags
