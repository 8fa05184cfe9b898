"""The program's entry point."""

import atexit
import gc
import sys
from collections.abc import Sequence

# Lists of files are large and have no cycles, so Python's usual 700 would spend a fifth of the time on them.
_COLLECT_EVERY = 200_000


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(_COLLECT_EVERY)
    atexit.register(gc.freeze)  # collecting at exit is wasted, and would take a sixth of a short call
    from ai_cli.ui.app import run  # only now, so that importing triggers no collection either

    return run(sys.argv[1:] if argv is None else argv)


if __name__ == "__main__":
    sys.exit(main())
