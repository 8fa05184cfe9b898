"""`git checkout feature/logn` for `git checkout feature/login`."""

import os

from ai_cli.core.records import Place
from ai_cli.safety.effects.values import UNKNOWN
from ai_cli.shell import git
from ai_cli.shell.tokens import Token
from ai_cli.translation.fixes.failed_command import Call, FailedCommand, Fix, value_of
from ai_cli.translation.fixes.typos import nearest, only

# None of these throws work away, unless by one of the flags, some of which also take a new name.
_TAKE_A_BRANCH = ("checkout", "switch", "merge", "rebase", "cherry-pick", "log", "show", "diff")
_TAKE_A_REMOTE_FIRST = ("pull", "fetch", "push")
_LEFT_ALONE = ("--orphan", "--force", "--create", "--delete", "--discard-changes", "--mirror")
_LEFT_ALONE_LETTERS = "bBcCdf"


def fix(case: FailedCommand) -> Fix | None:
    for call in case.calls_here:
        for word in _branch_words(call):
            typed = value_of(word)
            if typed == UNKNOWN or os.path.lexists(case.path(typed)) or _is_known(typed, case.place):
                continue
            names = _names(case.place)
            whole = sorted(name for name in names if name.endswith(f"/{typed}") and names[name])
            if typed not in names and (meant := only(nearest(typed, names) or whole)):
                reason = f"there is no branch {typed}, but there is {meant}"
                return Fix(case.replacing(word, case.dialect.quote(meant)), reason)
    return None


def _branch_words(call: Call) -> list[Token]:
    if call.program != "git" or not call.words:
        return []
    subcommand, *words = call.words
    texts = [word.text for word in words]
    letters = "".join(text[1:] for text in texts if text.startswith("-") and not text.startswith("--"))
    if any(text.startswith((*_LEFT_ALONE, "+", ":")) for text in texts) or set(letters) & set(
        _LEFT_ALONE_LETTERS
    ):
        return []
    before_paths = words[: texts.index("--")] if "--" in texts else words
    operands = [word for word in call.operands() if word in before_paths]
    if subcommand.text in _TAKE_A_REMOTE_FIRST:
        return operands[1:]
    return operands if subcommand.text in _TAKE_A_BRANCH else []


def _is_known(name: str, place: Place) -> bool:
    """As a revision, or as a tracked file that has been deleted."""
    return bool(
        git.lines(place, "rev-parse", "--verify", "--quiet", name) or git.lines(place, "ls-files", "--", name)
    )


def _names(place: Place) -> dict[str, bool]:
    """Branches and tags, and for each whether it is without a remote's name."""
    names = {}
    for ref in git.lines(
        place, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/tags", "refs/remotes"
    ):
        _, kind, name = ref.split("/", 2)
        if not name.endswith("/HEAD"):
            names[name] = kind != "remotes"
            names[name.partition("/")[2] if kind == "remotes" else name] = True
    return names
