"""Offline repairs of a failed command. Each rule is a module, named for the mistake that it fixes.

A rule looks at the command, its status, its error text where there is one, and the files as they are now.
It runs nothing of the user's, and gives no fix where it would have to choose between two.
No fix is given that aims a deletion, an overwrite or their like at another target.
"""

from collections.abc import Callable

from ai_cli.core.records import Place, Proposal
from ai_cli.safety.destruction import stray_loss
from ai_cli.safety.effects.descriptions import describe
from ai_cli.storage.failures import Failure
from ai_cli.translation.fixes import (
    cmdlet_path,
    missing_dot_slash,
    missing_execute_bit,
    missing_parents,
    missing_program,
    missing_recursive,
    missing_space,
    missing_sudo,
    missing_upstream,
    mistyped_branch,
    mistyped_flag,
    mistyped_path,
    mistyped_program,
    mistyped_subcommand,
)
from ai_cli.translation.fixes.failed_command import NOT_FOUND, FailedCommand, Fix

_LONGEST = 4000
_ENGLISH = "a all an any every my our that the these this those"

Rule = Callable[[FailedCommand], Fix | None]

# These change a word, and the line is then looked at again.
_RESPELLINGS: tuple[Rule, ...] = (
    missing_dot_slash.fix,
    missing_space.fix,
    mistyped_program.fix,
    mistyped_subcommand.fix,
    mistyped_flag.fix,
    mistyped_branch.fix,
    mistyped_path.fix,
    cmdlet_path.respell,
)
# These add to what the line does, so only one is taken.
_ADDITIONS: tuple[Rule, ...] = (
    missing_program.fix,
    missing_execute_bit.fix,
    missing_recursive.fix,
    cmdlet_path.recurse,
    missing_parents.fix,
    missing_upstream.fix,
    missing_sudo.fix,
)
_MOST_RESPELLINGS = 3


def repair(failure: Failure, place: Place) -> Proposal | None:
    if len(failure.command) > _LONGEST or "<<" in failure.command or "\0" in failure.command:
        return None
    case = original = FailedCommand(failure, place)
    reasons: list[str] = []
    while len(reasons) < _MOST_RESPELLINGS and (fix := _first(_RESPELLINGS, case)):
        reasons.append(fix.reason)
        has_not_run = case.status == NOT_FOUND and len(case.calls) == 1
        failure = Failure(fix.command) if has_not_run else failure._replace(command=fix.command)
        case = FailedCommand(failure, place)
    if fix := _first(_ADDITIONS, case):
        reasons.append(fix.reason)
    if not reasons:
        return None
    repeats = original.status is not None and sum(not call.is_wrapped for call in original.calls) > 1
    warnings = ("the whole line runs again, also any part that worked",) if repeats else ()
    command = fix.command if fix else case.command
    return Proposal(command, "pattern", explanation="; ".join(reasons), warnings=warnings)


def why_no_fix(failure: Failure, place: Place) -> str:
    if failure.status == 0:
        return "that command succeeded, and has no typo; to repair another, name it"
    advice = missing_program.advice(
        FailedCommand(failure._replace(command=failure.command[:_LONGEST]), place)
    )
    return advice or "no offline fix fits this command; another repair needs a model"


def looks_like_a_command(text: str, place: Place) -> bool:
    """Tells `fix 'gti status'` from `fix 'the links'` and `fix permissions`."""
    first, *rest = text.lower().split() or ["the"]
    if first in _ENGLISH.split():
        return False
    case = FailedCommand(Failure(text[:_LONGEST]), place)
    return bool(rest or not any(case.unfound()) or describe(first) or repair(Failure(text), place))


def _first(rules: tuple[Rule, ...], case: FailedCommand) -> Fix | None:
    return next((fix for rule in rules if (fix := rule(case)) and not _retargets(case, fix)), None)


def _retargets(case: FailedCommand, fix: Fix) -> bool:
    """Whether the fix would destroy something other than the target that was meant."""
    if FailedCommand(Failure(fix.command), case.place).arguments <= case.words:
        return False
    return stray_loss(case.command, fix.command, case.place) is not None
