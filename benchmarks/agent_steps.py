"""Whether a step of the agent costs the same at the end of a long task as at its start.

The real program talks through an SDK to a loopback server, which has it write, edit, read and run by
turns. One task is taken to its last hundred steps. Then it and a fresh task step alternately, so that
whatever else the machine does weighs on both alike.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Semaphore

from measuring import AI_CLI, scratch

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from agent.replaying import call, run
from agent.tool_server import ToolServer
from model_server import BACKENDS
from scratch import picture

BLOCK = 100  # steps


def turn(step: int) -> dict[str, object]:
    name = f"notes/{step // 4}.txt"
    return [
        call("write_file", path=name, content="first\n" + "a line of the file\n" * 100),
        call("edit_file", path=name, old="first", new="edited"),
        call("read_file", path=name),
        run(f"echo more >> {name}; tail -n 50 {name}"),
    ][step % 4]


class Task:
    """The server holds each reply back until `step` is called."""

    def __init__(self, server: ToolServer, backend: str, folder: Path) -> None:
        self._server = server
        self._has_asked, self.may_answer = Semaphore(0), Semaphore(0)
        server.before_piece = self._hold
        self.program = subprocess.Popen(
            [AI_CLI, "agent", "keep notes", "--yes", "--max-steps", str(len(server.script))],
            cwd=folder,
            env=os.environ | server.settings(backend),
            start_new_session=True,
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL),
        )
        self._await_request()

    def step(self) -> float:
        """Returns its seconds."""
        started = time.perf_counter()
        self.may_answer.release()
        self._await_request()
        return time.perf_counter() - started

    def usage(self) -> tuple[float, float]:
        """Its CPU seconds, with those of the watchers that it has waited for, and its resident megabytes."""
        fields = Path(f"/proc/{self.program.pid}/stat").read_text().rpartition(")")[2].split()
        seconds = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
        return seconds, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 2**20

    def _hold(self, _: str) -> None:
        if self._server.requests:
            self._server.requests.clear()
            self._has_asked.release()
            self.may_answer.acquire()

    def _await_request(self) -> None:
        if not self._has_asked.acquire(timeout=60):
            raise SystemExit(f"the task has stopped, with status {self.program.poll()}")


@contextmanager
def task(steps: int, backend: str, folder: Path) -> Iterator[Task]:
    """On leaving, the task must end well, and one undo must restore its folder."""
    folder.mkdir()
    before = picture(folder)
    with ToolServer(*map(turn, range(steps)), "Done.") as server:
        begun = Task(server, backend, folder)
        yield begun
        begun.may_answer.release()
        if begun.program.wait() or len(os.listdir(folder / "notes")) < steps // 4:
            raise SystemExit("the task failed")
    subprocess.run([AI_CLI, "undo", "--yes"], cwd=folder, check=True, capture_output=True)
    if picture(folder) != before:
        raise SystemExit("undo did not restore the folder")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", type=int, nargs="?", default=500)
    parser.add_argument("--backend", choices=BACKENDS, default="openai")
    arguments = parser.parse_args()
    steps, backend = arguments.steps, arguments.backend
    with (
        scratch() as work,
        task(steps, backend, work / "long") as late,
        task(BLOCK, backend, work / "fresh") as early,
    ):
        for _ in range(steps - BLOCK):
            late.step()
        starts = [each.usage()[0] for each in (early, late)]
        times = zip(*((early.step(), late.step()) for _ in range(BLOCK)), strict=True)
        rows = [
            (sum(seconds) * 1000 / BLOCK, (each.usage()[0] - start) * 1000 / BLOCK, each.usage()[1])
            for each, start, seconds in zip((early, late), starts, times, strict=True)
        ]
    print("steps      ms a step  CPU ms a step     MB")
    for name, row in zip((f"1-{BLOCK}", f"{steps - BLOCK + 1}-{steps}"), rows, strict=True):
        print(f"{name:9} {row[0]:10.0f} {row[1]:14.0f} {row[2]:6.0f}")
    ratios = [last / first for first, last in zip(*rows, strict=True)]
    print(f"{'ratio':9} {ratios[0]:10.2f} {ratios[1]:14.2f} {ratios[2]:6.2f}")
    print("One undo restored each folder exactly.")


if __name__ == "__main__":
    main()
