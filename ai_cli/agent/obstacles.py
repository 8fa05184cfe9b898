"""Tells the model what the sandbox kept from a command, which the command's own errors don't explain."""

import os
import re
from collections.abc import Iterator

from ai_cli.agent.workspace import TaskWorkspace
from ai_cli.core.formatting import some_of
from ai_cli.pipeline.actions import ActionResult, paths_named
from ai_cli.run.fence import HOW_TO_TRUST

# Many a program tries something, is refused, and does without it.
_COMPLAINT = r"(?i)denied|not permitted|read-only|unreachable|refused|resol[uv]|cross-device|privileges"


def obstacles(taken: ActionResult, site: TaskWorkspace) -> Iterator[str]:
    captured, fence = taken.captured, site.fence
    has_failed = bool(taken.report and taken.report.status)
    if guards := [*map(site.name, captured.guards_met)]:
        yield f"it may not change {some_of(guards)} unless the user approves"
    if links := [*map(site.name, captured.links_met)]:
        yield f"it may not change {some_of(links)}, hard-linked outside the workspace; use edit_file"
    if not fence.has_sandbox:
        return
    if any(map(fence.is_private, _paths_met(taken, site, fence.homes if has_failed else ()))):
        yield f"in the sandbox, the home folder outside the workspace is hidden; {HOW_TO_TRUST}"
    if has_failed or re.search(_COMPLAINT, captured.output):
        yield from captured.obstacles
    if "No such process" in captured.output:
        yield "the sandbox shows a command only its own processes; the user can signal others"
    if "not a git repository" in captured.output and fence.repository and fence.is_private(fence.repository):
        yield f"the sandbox hides the repository in {fence.repository} from this command; {HOW_TO_TRUST}"


def _paths_met(taken: ActionResult, site: TaskWorkspace, homes: tuple[str, ...]) -> set[str]:
    """Those that the command names, and those in `homes` that its last output does."""
    paths = paths_named(taken.assessment, site.place)
    for home in homes:
        named = re.findall(rf"""{re.escape(home)}/[^\s'":,)]+""", taken.captured.output[-4000:])
        paths.update(map(os.path.normpath, named))
    return paths
