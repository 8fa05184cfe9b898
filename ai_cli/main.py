"""The program's entry point."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence

# Lists of files are large and have no cycles, so Python's usual 700 would spend a fifth of the time on them.
_COLLECT_EVERY = 200_000


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one call and returns its status. Without `argv`, it is the process's own."""
    gc.set_threshold(_COLLECT_EVERY)
    statuses: list[int] = []
    if argv is None:
        _replace_closed_streams()
        atexit.register(_exit_at_once, statuses)  # first, so that it runs after all other handlers
    from ai_cli.ui.app import run  # only now, so that importing triggers no collection either

    statuses.append(run(sys.argv[1:] if argv is None else argv))
    return statuses[0]


def _replace_closed_streams() -> None:
    """Opens the null device for each, or the next file that is opened would get a command's output."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)  # the lowest that is free
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode, errors="backslashreplace"))


def _exit_at_once(statuses: list[int]) -> None:
    """Skips freeing each object, which is slow. Python itself reports what can't be flushed."""
    try:
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
    except (OSError, ValueError):
        return
    if statuses and statuses[0] < 256:  # on Windows, a crash's status is too large for `_exit`
        os._exit(statuses[0])


if __name__ == "__main__":
    sys.exit(main())
