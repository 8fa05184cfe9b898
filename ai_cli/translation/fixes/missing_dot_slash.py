"""`run.sh` for `./run.sh`."""

import os

from ai_cli.translation.fixes.failed_command import FailedCommand, Fix


def fix(case: FailedCommand) -> Fix | None:
    for call in case.unfound():
        path = case.path(call.program)
        is_script = os.path.isfile(path) and (os.access(path, os.X_OK) or path.endswith(".sh"))
        if is_script and call in case.calls_here:
            return Fix(case.inserting(call.name.start, "./"), f"{call.program} is here, and not on the PATH")
    return None
