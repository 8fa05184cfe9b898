"""Whether a step of the agent costs the same at the end of a long task as at its start.

The real program talks through an SDK to a loopback server, which has it write, edit, read and run by
turns. At each request the server notes the clock, and the program's CPU time and resident memory.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from measuring import AI_CLI, scratch

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from agent.replaying import call, run
from agent.tool_server import ToolServer
from model_server import BACKENDS
from scratch import picture

BLOCK = 100  # steps


class Sample(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def turn(step: int) -> dict[str, object]:
    name = f"notes/{step // 4}.txt"
    return [
        call("write_file", path=name, content="first\n" + "a line of the file\n" * 100),
        call("edit_file", path=name, old="first", new="edited"),
        call("read_file", path=name),
        run(f"echo more >> {name}; tail -n 50 {name}"),
    ][step % 4]


def sample(pid: int) -> Sample:
    """The CPU time is with that of the watchers that it has waited for."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    cpu = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return Sample(time.perf_counter(), cpu, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 2**20)


def measure(backend: str, steps: int) -> list[Sample]:
    samples: list[Sample] = []
    with ToolServer(*map(turn, range(steps)), "Done.") as server:

        def note(_: str) -> None:
            if server.requests:
                server.requests.clear()
                samples.append(sample(program.pid))

        server.before_piece = note
        program = subprocess.Popen(
            [AI_CLI, "agent", "keep notes", "--yes", "--max-steps", str(steps + 1)],
            env=os.environ | server.settings(backend),
            start_new_session=True,
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL),
        )
        if program.wait():
            raise SystemExit(f"status {program.returncode} after {len(samples)} steps")
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", type=int, nargs="?", default=500)
    parser.add_argument("--backend", choices=BACKENDS, default="openai")
    arguments = parser.parse_args()
    with scratch() as work:
        before = picture(work)
        samples = measure(arguments.backend, arguments.steps)
        made = len(os.listdir("notes"))
        subprocess.run([AI_CLI, "undo", "--yes"], check=True, capture_output=True)
        is_restored = picture(work) == before

    print("steps      ms a step  CPU ms a step  MB")
    rows = []
    for start in range(0, arguments.steps - BLOCK + 1, BLOCK):
        first, last = samples[start], samples[start + BLOCK]
        wall, cpu = ((last[n] - first[n]) * 1000 / BLOCK for n in (0, 1))
        rows.append((wall, cpu, statistics.median(each.megabytes for each in samples[start : start + BLOCK])))
        print(f"{start + 1:4}-{start + BLOCK:<4} {wall:10.0f} {cpu:14.0f} {rows[-1][2]:4.0f}")
    ratios = (f"{name} {rows[-1][n] / rows[0][n]:.2f}" for n, name in enumerate(("time", "CPU", "memory")))
    print(f"last over first: {', '.join(ratios)}")
    print(f"{made} files made; one undo restored the folder exactly: {is_restored}")
    sys.exit(not is_restored)


if __name__ == "__main__":
    main()
