"""Says what the sandbox blocked, since a command's own errors don't explain that."""

import os
import re
from collections.abc import Iterator

from ai_cli.agent.workspace import TaskWorkspace
from ai_cli.core.formatting import some_of
from ai_cli.pipeline.actions import ActionResult, paths_named
from ai_cli.run.fence import HOW_TO_TRUST

# Many programs try something, are refused, and go on without it.
_COMPLAINT = r"(?i)denied|not permitted|read-only|unreachable|refused|resol[uv]|cross-device|privileges"
_NOT_FOUND = r"(?i)no such file|not found|not exist|ENOENT|denied"
_IN_A_PATH = r"""[^\s'"\u2018\u2019:,()]"""


def hidden_from_the_start(workspace: TaskWorkspace) -> Iterator[str]:
    fence = workspace.fence
    if fence.has_sandbox and fence.repository and fence.is_private(fence.repository):
        yield (
            f"only commands that use git see the rest of the repository in {fence.repository};"
            " to open it to other commands, start there or use `/trust PATH`"
        )
    for path in workspace.hidden_dotenvs:
        yield (
            f"the sandbox hides {workspace.name(path)} from commands, since it may hold ai-cli's keys;"
            " if they need its other settings, move the keys to your environment"
        )


def obstacles(taken: ActionResult, workspace: TaskWorkspace) -> Iterator[str]:
    captured, fence = taken.captured, workspace.fence
    has_failed = bool(taken.report and taken.report.status)
    if guards := [*map(workspace.name, captured.guards_met)]:
        yield f"it may not change {some_of(guards)} unless the user approves"
    if links := [*map(workspace.name, captured.links_met)]:
        yield f"it may not change {some_of(links)}, hard-linked outside the workspace; use edit_file"
    if not fence.has_sandbox:
        return
    met = _paths_met(taken, workspace, fence.homes if has_failed else ())
    if keys := sorted(workspace.name(path) for path in met if fence.hides(path)):
        yield f"the sandbox hides {some_of(keys)}, where keys may be; the user can run that outside the agent"
    if any(fence.is_private(path) and not fence.hides(path) for path in met):
        yield f"in the sandbox, the home folder outside the workspace is hidden; {HOW_TO_TRUST}"
    if has_failed or re.search(_COMPLAINT, captured.output):
        yield from captured.obstacles
    if "No such process" in captured.output:
        yield "the sandbox shows a command only its own processes; the user can signal others"
    if "not a git repository" in captured.output and fence.repository and fence.is_private(fence.repository):
        yield f"the sandbox hides the repository in {fence.repository} from this command; {HOW_TO_TRUST}"


def _paths_met(taken: ActionResult, workspace: TaskWorkspace, homes: tuple[str, ...]) -> set[str]:
    """Those that the command names, and in its last output those that it missed or that are in `homes`."""
    output = taken.captured.output[-4000:]
    complaints = "\n".join(line for line in output.split("\n") if re.search(_NOT_FOUND, line))
    named = re.findall(f"{_IN_A_PATH}+", complaints)
    for home in homes:
        named += re.findall(rf"(?<![\w.-]){re.escape(home)}/{_IN_A_PATH}+", output)
    return paths_named(taken.assessment, workspace.place) | {
        os.path.normpath(os.path.join(workspace.root, path)) for path in named
    }
