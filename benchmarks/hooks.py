"""What a hook adds to opening a shell, up to its first prompt, in multiples of `python -c pass`."""

import os
import shutil
import statistics
import subprocess
from pathlib import Path

from measuring import AI_CLI, PYTHON_PASS, cost, scratch
from terminal import Terminal

# Each shell's start-up file, a line that sets the prompt, and one that loads the hook.
SHELLS = {
    "bash": (".bashrc", "PS1='ready> '", "source ~/hook"),
    "zsh": (".zshrc", "PS1='ready> '", "source ~/hook"),
    "fish": (".config/fish/config.fish", "function fish_prompt; printf 'ready> '; end", "source ~/hook"),
    "pwsh": (".config/powershell/profile.ps1", "function prompt { 'ready> ' }", ". ~/hook.ps1"),
}


def opening(shell: str, hook: str) -> float:
    """Without the hook an empty file is loaded, so that both sides do the same but for its content."""
    home = Path(os.environ["HOME"])
    (home / ("hook.ps1" if shell == "pwsh" else "hook")).write_text(hook)
    with Terminal([shell, "-NoLogo" if shell == "pwsh" else "-i"]) as terminal:
        return terminal.until(lambda text: text.endswith("ready>")) - terminal.started


def main() -> None:
    with scratch():
        home = Path(os.environ["HOME"])
        os.environ.update(POWERSHELL_TELEMETRY_OPTOUT="1", POWERSHELL_UPDATECHECK="Off")
        (home / ".local/share/fish/generated_completions").mkdir(parents=True)  # or fish makes them now
        for shell, (file, *lines) in SHELLS.items():
            if not shutil.which(shell):
                print(f"{shell}: not installed")
                continue
            (home / file).parent.mkdir(parents=True, exist_ok=True)
            (home / file).write_text("\n".join(lines) + "\n")
            hook = subprocess.check_output([AI_CLI, "init", shell], text=True)
            rounds = [
                (cost(PYTHON_PASS).seconds, opening(shell, ""), opening(shell, hook))
                for _ in range(16 if shell == "pwsh" else 62)
            ][1:]
            python, bare, _ = map(statistics.median, zip(*rounds, strict=True))
            added = statistics.median(hooked - plain for _, plain, hooked in rounds)
            print(
                f"{shell}: adds {added / python:.2f}x of {python * 1000:.0f} ms"
                f" ({added * 1000:.1f} ms, to a shell that opens in {bare * 1000:.0f} ms)"
            )


if __name__ == "__main__":
    main()
