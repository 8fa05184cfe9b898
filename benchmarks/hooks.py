"""What a hook adds to opening a shell and to a line, in multiples of `python -c pass`.

Each line is typed in turn into a shell with the hook and one without, on real terminals.
Arguments: the shells to measure (default: all).
"""

import itertools
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measuring import AI_CLI, PYTHON_PASS, cost, scratch, shell
from terminal import Terminal

# Each shell's start-up file, a line that sets the prompt, and one that loads the hook.
SHELLS = {
    "bash": (".bashrc", "PS1='ready> '", "source ~/hook"),
    "zsh": (".zshrc", "PS1='ready> '", "source ~/hook"),
    "fish": (".config/fish/config.fish", "function fish_prompt; printf 'ready> '; end", "source ~/hook"),
    "pwsh": (".config/powershell/profile.ps1", "function prompt { 'ready> ' }", ". ~/hook.ps1"),
}
PROJECT_SIZES = (10_000, 100_000)
GIT_STATUS = ["git", "status", "--short"]
_marks = (f"m{number}x" for number in itertools.count())


@contextmanager
def opened(name: str, hook: str) -> Iterator[tuple[Terminal, float]]:
    """With the time to its first prompt. A shell without the hook loads an empty file in its place."""
    Path(os.environ["HOME"], "hook.ps1" if name == "pwsh" else "hook").write_text(hook)
    with Terminal([name, "-NoLogo" if name == "pwsh" else "-i"]) as terminal:
        yield terminal, terminal.until(lambda text: text.endswith("ready>")) - terminal.started


def entered(terminal: Terminal, line: str) -> tuple[float, float]:
    """The times from Enter until the line prints MARK, which it does first, and until the next prompt."""
    Path("one-file").write_text("text")
    mark = next(_marks)
    line = line.replace("MARK", mark)
    terminal.until(lambda text: line in text.rpartition("ready>")[2], line)
    time.sleep(0.02)  # for the shell to finish drawing
    start = time.perf_counter()
    began = terminal.until(lambda text: f"\n{mark}" in text, "\r")
    is_over = terminal.text.endswith("ready>")
    return began - start, (began if is_over else terminal.until(lambda text: text.endswith("ready>"))) - start


def added(bare: Terminal, hooked: Terminal, line: str, rounds: int, *rivals: list[str]) -> list[float]:
    """The medians of what is added before the line and in all, and of each rival, over `python -c pass`."""
    table = []
    for _ in range(rounds):
        without, (before, whole) = entered(bare, line), entered(hooked, line)
        others = (cost(argv).seconds for argv in (*rivals, PYTHON_PASS))
        table.append((before - without[0], whole - without[1], *others))
    *medians, python = map(statistics.median, zip(*table, strict=True))
    return [each / python for each in medians]


def children_faults(terminal: Terminal) -> str:
    """It grows with every process that the shell has started and waited for."""
    return Path(f"/proc/{terminal._child.pid}/stat").read_text().rpartition(")")[2].split()[8]


def measure_opening(name: str, hook: str) -> None:
    table = []
    for _ in range(6 if name == "pwsh" else 22):
        with opened(name, "") as (bare, plain), opened(name, hook) as (hooked, loaded):
            first = entered(hooked, "echo MARK; rm one-file")[0] - entered(bare, "echo MARK; rm one-file")[0]
        table.append((loaded - plain, first, plain, cost(PYTHON_PASS).seconds))
    loading, first, plain, python = map(statistics.median, zip(*table[1:], strict=True))
    print(f"{name} (python -c pass takes {python * 1000:.0f} ms)")
    print(f"  opening: {loading / python:.2f}x, to a shell that opens in {plain / python:.1f}x")
    print(f"  its first rm, which starts the helper: {first / python:.1f}x before it starts")


def measure_lines(name: str, hook: str) -> None:
    with opened(name, "") as (bare, _), opened(name, hook) as (hooked, _):
        faults = children_faults(hooked)
        _, whole = added(bare, hooked, "echo MARK", 61)
        process = "no process" if children_faults(hooked) == faults else "A PROCESS"
        print(f"  a reader: {whole:.2f}x in all, and {process}")
        before, whole = added(bare, hooked, "echo MARK; rm one-file", 31)
        print(f"  rm one-file: {before:.1f}x before it starts, {whole:.1f}x in all")


def measure_script(name: str, hook: str, size: int) -> None:
    with opened(name, "") as (bare, _), opened(name, hook) as (hooked, _):
        entered(hooked, "./script MARK")
        before, whole, git = added(bare, hooked, "./script MARK", 11, GIT_STATUS)
    print(
        f"  a script among {size:,} files: {before:.1f}x before it starts, {whole:.1f}x in all;"
        f" git status {git:.1f}x"
    )


def make_project(top: Path, size: int) -> None:
    for number in range(size):
        folder = top / f"part{number // 1000}/unit{number // 25}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"file{number}.txt").write_text(f"{number}\n")
    (top / "script").write_text(f"#!{shutil.which('perl')}\nprint qq($ARGV[0]\\n);\n")
    (top / "script").chmod(0o755)
    git = "git -c user.name=n -c user.email=n@example.invalid -c gc.auto=0"
    shell(f"cd '{top}'; git init -q; git add .; {git} commit -qm files; git repack -adq; git status")


def main() -> None:
    with scratch() as work:
        home = Path(os.environ["HOME"])
        os.environ.update(POWERSHELL_TELEMETRY_OPTOUT="1", POWERSHELL_UPDATECHECK="Off")
        os.environ["PATH"] = f"{Path(AI_CLI).parent}:{os.environ['PATH']}"
        (home / ".local/share/fish/generated_completions").mkdir(parents=True)  # or fish makes them now
        for size in PROJECT_SIZES:
            make_project(work.with_name(str(size)), size)
        for name in sys.argv[1:] or SHELLS:
            if not shutil.which(name):
                print(f"{name}: not installed")
                continue
            file, *lines = SHELLS[name]
            (home / file).parent.mkdir(parents=True, exist_ok=True)
            (home / file).write_text("\n".join(lines) + "\n")
            hook = subprocess.check_output([AI_CLI, "init", name], text=True)
            os.chdir(work)
            measure_opening(name, hook)
            measure_lines(name, hook)
            for size in PROJECT_SIZES:
                os.chdir(work.with_name(str(size)))
                measure_script(name, hook, size)


if __name__ == "__main__":
    main()
