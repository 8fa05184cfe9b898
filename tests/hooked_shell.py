"""A user's interactive shell with the hook loaded, on a real pseudo-terminal."""

import os
import shlex
import shutil
from pathlib import Path

import pytest
from driving import PROGRAM
from terminal_driver import Terminal

from ai_cli.shell.hooks import SUFFIXES, Hook
from ai_cli.ui.hooks import current_script

SHELLS = ("bash", "zsh", "fish", "pwsh")
CTRL_G, ALT_G, CTRL_C = "\x07", "\x1bg", "\x03"

# The prompt counts the lines entered, so that a test can't take a redrawn prompt for the next one.
_START_UP = {
    "bash": "source ~/hook\nPS1='[\\#]$ '",
    "zsh": "source ~/hook\nn=1; preexec() { ((n++)) }; setopt prompt_subst; PS1='[$n]$ '; bindkey -e",
    "fish": "source ~/hook; set -g fish_greeting; set -g fish_autosuggestion_enabled 0; set -g n 1\n"
    "function counted --on-event fish_preexec; set n (math $n + 1); end\n"
    "function fish_prompt; printf '[%s]$ ' $n; end",
    "pwsh": "Set-PSReadLineOption -PredictionSource None -EditMode Emacs; . ~/hook.ps1\n"
    "function prompt { '[{0}]$ ' -f ((Get-History).Count + 1) }",
}
_START_UP_FILES = {
    "bash": ".bashrc",
    "zsh": ".zshrc",
    "fish": ".config/fish/config.fish",
    "pwsh": ".config/powershell/Microsoft.PowerShell_profile.ps1",
}


class HookedShell(Terminal):
    def __init__(self, shell, home, also="", is_released=False, first=""):
        """`first` and `also` are start-up lines for before and after the hook."""
        if not shutil.which(shell):
            pytest.skip(f"{shell} is not installed; .ci/install-shells installs it")
        self.shell, self._prompts = shell, 0
        self.calls = home / "calls"
        self._report = home / "report"
        noting = f'echo >> {self.calls}\ncp "$AI_CLI_HOOK_FILE" {self._report} 2> /dev/null'
        _write(home / "bin/ai-cli", f'#!/bin/sh\n{noting}\nexec {shlex.join(PROGRAM)} "$@"\n').chmod(0o755)
        released = Path(__file__).parent / f"formats/hooks-1/ai-cli.{SUFFIXES[shell]}"
        script = released.read_text() if is_released else current_script(shell)[0]
        _write(home / ("hook.ps1" if shell == "pwsh" else "hook"), script)
        _write(home / _START_UP_FILES[shell], f"{first}\n{_START_UP[shell]}\n{also}\n")
        # Or fish would start a Python of its own, to read the manual pages.
        (home / ".local/share/fish/generated_completions").mkdir(parents=True, exist_ok=True)
        env = {"PATH": f"{home}/bin:{os.environ['PATH']}", "POWERSHELL_TELEMETRY_OPTOUT": "1"}
        env |= {"POWERSHELL_UPDATECHECK": "Off", "skip_global_compinit": "1"}
        self.helpers = home / "run"  # where each has its folder
        self.helpers.mkdir(exist_ok=True)
        env["XDG_RUNTIME_DIR"] = str(self.helpers)
        super().__init__("-NoLogo" if shell == "pwsh" else "-i", program=[shell], env=env)
        self.ready()

    def ready(self):
        """Waits for the next prompt."""
        self._prompts += 1
        self._seen = 0
        return self.expect(f"[{self._prompts}]$")

    def run(self, line):
        return self.enter(line).ready()

    def output_of(self, line):
        """What is shown between a line of one row and the next prompt."""
        above = len(self.text)
        return "\n".join(self.run(line).text[above:].split("\n")[1:-1])

    def reported(self):
        """What the hook told ai-cli at its last call."""
        return Hook.take_from({"AI_CLI_HOOK": f"1 {self.shell} 0", "AI_CLI_HOOK_FILE": str(self._report)})

    def shows_line(self, wanted):
        """Waits until the last prompt holds exactly this."""
        while (line := self.text.rpartition("]$")[2].strip()) != wanted:
            assert self._read(), f"the line is {line!r}, not {wanted!r}:\n{self.text}"
        return self

    def clear_line(self):
        return self.type("\x05\x15").shows_line("")


def _write(path: Path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path
