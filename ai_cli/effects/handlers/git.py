"""git's subcommands whose harm depends on the repository, which is therefore asked."""

import os

from ai_cli.effects.git import repository_folder
from ai_cli.effects.invocation import Invocation
from ai_cli.records import Risk
from ai_cli.shell import git
from ai_cli.wording import counted, relative, some_of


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
    """A branch that is pointed elsewhere may leave commits that no branch or tag leads to."""
    call.apply_operands()
    moved = _moved_branch(call)
    if moved is None:
        return
    branch, start = moved
    folder = repository_folder(call, [branch, start])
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
    count = git.answer(folder, os.environ, "rev-list", "--count", reference, f"^{start}", *others, "--")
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
        case "reset" if arguments.has("--keep", "--merge") and operands:
            return "HEAD", operands[0]
    return None
