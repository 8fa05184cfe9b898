"""Commands that read or change the user's own shell, and so do nothing in a child of ai-cli.

Once approved, they go to the hook in a `run` record.
"""

import os
import re
from collections.abc import Callable, Sequence

from ai_cli.core.records import Effects, Place
from ai_cli.shell.hooks import Hook, Record, fish
from ai_cli.shell.tokens import tokens

# Each matches from a simple command's first word on.
_EVERYWHERE = r"deactivate|(?:conda|mamba|micromamba) (?:de)?activate"
_IN_FISH_TOO = r"(?:history|jobs|alias|dirs|fg|bg)(?= *(?:$|[|>]))|nvm use"
_POSIX = r"""(?x:history|fc\ -l\w*|jobs|fg|bg|disown|kill(?:\ -\w+)?\ %\S*|(?:un)?alias|dirs|pushd|popd
    |hash|rehash|type|umask|ulimit|shopt|(?:un)?setopt|set\ [-+]o|bindkey
    |nvm\ use|workon|(?:pyenv|rbenv)\ shell
    |(?:source|\.)\ \S*(?:\.(?:bashrc|zshrc|bash_aliases|(?:bash_|z)?profile)|/nvm\.sh))"""
_POWERSHELL = r"(?i:Get-History|history|(?:Get|Set|New)-Alias|(?:Get|Receive|Stop|Wait)-Job)"
_FUNCTIONS = "conda deactivate mamba micromamba nvm pyenv rbenv workon"
_OWN = {"bash": _POSIX, "zsh": _POSIX, "fish": _IN_FISH_TOO, "pwsh": _POWERSHELL}
_ACTIVATORS = {"bash": "activate", "zsh": "activate", "fish": "activate.fish", "pwsh": "Activate.ps1"}


def for_the_shell(
    command: str, hook: Hook, place: Place, effects_of: Callable[[str], Effects]
) -> Record | None:
    """The record that has the hook run it, or `None` if ai-cli is to run it.

    The rest of the command may change files only if the hook can save them all, as it does for Enter.
    """
    rest = _without_own(command, hook.shell) if hook.runs else command
    if rest == command or (effects := effects_of(rest)).unforeseen:
        return None
    if effects.targets and (hook.fault or hook.shell not in ("bash", "zsh")):
        return None
    if hook.shell in ("fish", "pwsh"):
        is_alike = hook.shell == "pwsh" or fish.is_read_alike(rest)
        return Record("run", "", command) if is_alike else None
    from ai_cli.shell.hooks.command_line import for_this_shell

    # Those functions are what is meant. Any other of the user's is passed over.
    line = for_this_shell(
        command, hook.shell, hook.state, place.env, lambda name: name not in _FUNCTIONS.split()
    )
    return Record("run", "save" if effects.targets else "", line) if line else None


def _without_own(command: str, shell: str) -> str:
    """With `echo` in place of each, so that their redirections and substitutions are still judged."""
    starts = [token.start for token in tokens(command) if token.kind == "program"]
    for start in reversed(starts):
        if found := re.match(rf"(?:{_EVERYWHERE}|{_OWN[shell]})(?![^\s|&;<>)])", command[start:]):
            command = f"{command[:start]}echo{command[start + found.end() :]}"
    return command


def with_activation(records: Sequence[Record], hook: Hook, before: Place, after: Place) -> list[Record]:
    """Has the shell activate a virtual environment that a command did, for its prompt and `deactivate`."""
    folder = after.env.get("VIRTUAL_ENV", "")
    programs = os.path.join(folder, "Scripts" if os.name == "nt" else "bin")
    script = os.path.join(programs, _ACTIVATORS[hook.shell])
    path = after.env.get("PATH", "").split(os.pathsep)
    is_activated = folder and path.count(programs) > before.env.get("PATH", "").split(os.pathsep).count(
        programs
    )
    if not (hook.runs and is_activated and os.path.isfile(script)):
        return list(records)
    path.remove(programs)
    quoted = fish.quoted(script) if hook.shell == "fish" else hook.dialect.quote(script)
    return [
        *(
            record
            for record in records
            if not re.fullmatch(r"PATH|PYTHONHOME|(_OLD_)?VIRTUAL_\w+", record.name)
        ),
        Record("set", "PATH", os.pathsep.join(path)),
        Record("run", "", f"{'.' if hook.shell == 'pwsh' else 'source'} {quoted}"),
    ]
