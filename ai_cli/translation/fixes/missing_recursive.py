"""`cp`, `rm`, `grep` or `scp` given a folder, without `-r`."""

import os

from ai_cli.translation.fixes.failed_command import FailedCommand, Fix

# Each with the flags under which it takes a folder already.
_PROGRAMS = {"cp": "-r -R -a", "rm": "-r -R -d", "grep": "-r -R -d", "scp": "-r"}


def fix(case: FailedCommand) -> Fix | None:
    for call in case.calls_here:
        if call.program not in _PROGRAMS or call.has(*_PROGRAMS[call.program].split()):
            continue
        for word in call.operands()[:-1] if call.program == "scp" else call.operands("read", "delete"):
            path = case.path_of(word)
            if (
                path
                and os.path.isdir(path)
                and not (call.program == "rm" and os.path.islink(path.rstrip("/")))
            ):
                return Fix(case.inserting(call.name.end, " -r"), f"{word.text} is a folder, which needs -r")
    return None
