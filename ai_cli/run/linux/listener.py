"""What a tracer asks about each stopped call, and the answers that it takes."""

from typing import Protocol

from ai_cli.run.linux.tracee import Tracee

GO = 0  # the call goes ahead, and nothing waits for it
GO_ALONE = -1  # the next call waits until this one has ended
GO_AND_TELL = -2  # likewise, and its result is always seen, before the process goes on
STOP_AT_WRITES = -3  # the process gets `write_rules` too, and then the call comes again
DONE = -4  # it was made for the process, and returns `Tracee.result`
ASK_AGAIN = -5  # the process stays stopped for a moment, while others go on
# Any other answer is an errno to fail with.


class Listener(Protocol):
    def before_call(self, tracee: Tracee, number: int | None, arguments: tuple[int, ...]) -> int:
        """Decides what happens to a stopped call. `number` is `None` for another architecture's."""

    def after_call(self, error: int | None) -> None:
        """After `GO_ALONE`: 0, an errno, or `None` where the call is over but its result was not seen."""

    def on_exec(self, tracee: Tracee) -> None: ...
