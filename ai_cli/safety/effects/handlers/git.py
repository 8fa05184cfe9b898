"""git's subcommands whose harm depends on the repository, which is therefore asked."""

import os

from ai_cli.core.formatting import counted, some_of
from ai_cli.core.paths import relative
from ai_cli.core.records import Risk
from ai_cli.safety.effects import roles
from ai_cli.safety.effects.git import listing, repository_folder
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.secret_files import is_secret
from ai_cli.shell import git

_MAX_COMMITS = 300
_SUMMARIES = ("--stat", "--shortstat", "--numstat", "--check", "--no-patch")
_SELECTORS = ("--cached", "--all", "--max-count", "--skip", "--author", "--grep", "--since", "--until")
# With these, git only lists names: it writes no index and runs no program of the repository's.
_NAMES_ONLY = ("--name-only", "-z", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-relative")


def git_patch(call: Invocation) -> None:
    """diff, log, show and stash show, whose patch may hold the lines of a committed secret file."""
    call.apply_operands()
    arguments = call.arguments
    folder = repository_folder(call, arguments.words) if _shows_patch(call) else None
    if folder is None:
        return
    command, operands = arguments.named()[0], list(call.operands)
    if "--" in arguments.words:
        dashes = arguments.words.index("--")
        operands.insert(sum(operand.position < dashes for operand in arguments.operands), "--")
    if command == "stash":
        stash = next(iter(operands), "0")
        stash = f"stash@{{{stash}}}" if stash.isdigit() else stash
        command, operands = "diff", ["--end-of-options", f"{stash}^", stash]
    options = [*_NAMES_ONLY, "--ignore-submodules=all"]
    if command != "diff":
        options += ["--format=", "--no-show-signature"]
        options += [f"--max-count={_MAX_COMMITS}"] if command == "log" else []
    for flag in arguments.flags:
        names = flag.spec["names"] if flag.spec else ()
        options += [flag.written] if "-NUM" in names else []
        options += ["=".join([name, *flag.values]) for name in names if name in _SELECTORS]
    words = ["-c", "diff.autoRefreshIndex=false", command, *options, *operands]
    top, paths = listing(folder, *words) or ("", [])
    for path in filter(is_secret, dict.fromkeys(paths)):
        roles.apply(call, "read", [os.path.join(top, path)])


def _shows_patch(call: Invocation) -> bool:
    arguments = call.arguments
    if arguments.has("--name-only", "--name-status", "--quiet", "--no-index"):
        return False
    command = arguments.subcommands[0].value
    if command == "show" and call.operands and all(":" in word for word in call.operands):
        return False  # whole files, which are judged by their names
    is_default = command in ("diff", "show") and not arguments.has(*_SUMMARIES)
    return is_default or arguments.has("-p", "-U", "--word-diff")


def git_clean(call: Invocation) -> None:
    """Names what git's own dry run lists."""
    arguments, ledger = call.arguments, call.ledger
    folder = repository_folder(call, arguments.words)
    if folder is None:
        return
    flags = [flag.spec["names"][0] for flag in arguments.flags if flag.spec]
    options = [flag for flag in flags if flag in ("-f", "-d", "-x", "-X")]
    options += [f"--exclude={pattern}" for pattern in arguments.values("-e")]
    words = ["-c", "core.quotepath=false", "clean", "--dry-run", *options, "--", *call.operands]
    lines = (git.answer(folder, {**os.environ, "LC_ALL": "C"}, *words) or "").splitlines()
    paths = [line.removeprefix("Would remove ") for line in lines if line.startswith("Would remove ")]
    if names := [relative(os.path.join(folder, path), ledger.cwd) for path in paths]:
        kind = "ignored" if "-X" in flags else "untracked or ignored" if "-x" in flags else "untracked"
        ledger.concern(Risk.HIGH, f"{call.name} deletes the {kind} {some_of(names, 5)}")


def git_branch(call: Invocation) -> None:
    """Warns if moving a branch would leave commits that no branch or tag leads to."""
    call.apply_operands()
    moved = _moved_branch(call)
    if moved is None:
        return
    branch, start = moved
    folder = repository_folder(call, [branch, start, *call.operands])
    if folder is None:
        call.ledger.concern(Risk.HIGH, f"{call.name} may drop the commits of {branch}")
        return
    if branch == "HEAD":
        branch = (git.answer(folder, os.environ, "symbolic-ref", "--short", "HEAD") or "").strip()
    reference = f"refs/heads/{branch}"
    if not git.answer(folder, os.environ, "rev-parse", "--verify", "--quiet", reference):
        return
    others = ["--not", f"--exclude={branch}", "--branches", "--tags", "--remotes"]
    start = "@{-1}" if start == "-" else start
    # A rebase replays what follows its upstream, and leaves behind only what leads up to that.
    tip = call.operands[0] if call.arguments.has("--onto") else reference
    count = git.answer(folder, os.environ, "rev-list", "--count", tip, f"^{start}", *others, "--")
    if count is None or (_follows_git(call) and start != "HEAD"):
        call.ledger.concern(Risk.HIGH, f"{call.name} may drop the commits of {branch}")
    elif int(count):
        lost = counted(int(count), "commit")
        call.ledger.concern(Risk.HIGH, f"{call.name} drops {lost} that only the branch {branch} holds")


def _follows_git(call: Invocation) -> bool:
    """Whether an earlier step may have made commits or switched branch."""
    steps = (each.words[:1] for each in call.ledger.calls if os.path.basename(each.program) == "git")
    return any(step in (("commit",), ("checkout",), ("switch",), ("merge",)) for step in steps)


def _moved_branch(call: Invocation) -> tuple[str, str] | None:
    """The branch, and where it is pointed."""
    arguments, operands = call.arguments, call.operands
    match arguments.named()[0]:
        case "checkout" | "switch" if branch := arguments.value("-B") or arguments.value("--force-create"):
            return branch, (operands or ["HEAD"])[0]
        case "worktree" if branch := arguments.value("-B"):
            return branch, (operands[1:] or ["HEAD"])[0]
        case "branch" if arguments.has("-M", "-C") and operands:
            return operands[-1], (operands[:-1] or ["HEAD"])[0]
        case "rebase" if operands and (base := arguments.value("--onto")):
            return (operands[1:] or ["HEAD"])[0], base
        case "reset" if arguments.has("--keep", "--merge") and operands:
            return "HEAD", operands[0]
    return None
