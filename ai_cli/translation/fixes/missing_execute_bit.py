"""`./run.sh` where the script may not be executed."""

import os

from ai_cli.translation.fixes.failed_command import FailedCommand, Fix


def fix(case: FailedCommand) -> Fix | None:
    for call in case.calls_here:
        path = case.path_of(call.name)
        if path and "/" in call.program and os.path.isfile(path) and not os.stat(path).st_mode & 0o111:
            step = f"chmod +x {call.name.text}"
            if step not in case.command:
                return Fix(case.preceding(call, step), f"{call.program} is not executable")
    return None
