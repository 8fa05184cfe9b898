"""`git push` or `git pull` on a branch that follows none."""

from ai_cli.shell import git
from ai_cli.translation.fixes.failed_command import Call, FailedCommand, Fix
from ai_cli.translation.fixes.typos import only

_OTHER_AIMS = ("-C", "--git-dir", "--all", "--tags", "--mirror", "--delete")


def fix(case: FailedCommand) -> Fix | None:
    for call in case.calls_here:
        named = call.arguments.named() if call.program == "git" and call.arguments else []
        if (
            named in (["push"], ["pull"])
            and not call.has(*_OTHER_AIMS)
            and (found := _fix(case, call, *named))
        ):
            return found
    return None


def _fix(case: FailedCommand, call: Call, action: str) -> Fix | None:
    branch = only(git.lines(case.place, "symbolic-ref", "--quiet", "--short", "HEAD"))
    if not branch or git.lines(case.place, "config", f"branch.{branch}.merge"):
        return None
    remotes = git.lines(case.place, "remote")
    if not (remote := "origin" if "origin" in remotes else only(remotes)):
        return None
    flag = "" if call.has("-u", "--set-upstream") else " --set-upstream"
    command = case.inserting(
        call.words[-1].end, f"{flag} {case.dialect.quote_path(remote)} {case.dialect.quote_path(branch)}"
    )
    return Fix(command, f"{branch} has no upstream branch to {action} {'to' if action == 'push' else 'from'}")
