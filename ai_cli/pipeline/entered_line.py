"""Works out the effects of a line that the user's own shell is about to run, from its hook's report."""

import os
import re
import shutil

from ai_cli.core.errors import AiCliError
from ai_cli.core.portable import IS_WINDOWS
from ai_cli.core.records import Effects, Place
from ai_cli.core.spelling import real_path
from ai_cli.safety.effects import analyse
from ai_cli.safety.effects.descriptions import describe
from ai_cli.safety.effects.values import UNKNOWN
from ai_cli.shell.dialects import dialect_of
from ai_cli.shell.hooks import HOOK_DIALECTS
from ai_cli.shell.hooks.aliases import with_aliases_expanded
from ai_cli.shell.hooks.command_line import for_command_line
from ai_cli.shell.hooks.readers import MOVES_ABOUT
from ai_cli.shell.hooks.shell_state import Report, ShellState
from ai_cli.shell.hooks.typed import after_our_calls
from ai_cli.shell.tokens import tokens
from ai_cli.undo.transaction import HIDDEN_LINE

_ANY_FILE = "the line may change any file"
# The options that the gate follows, by their names in bash and zsh. Any other that matters raises a doubt.
_FOLLOWED = {name: name for name in ("dotglob", "globstar", "nocaseglob", "nullglob", "extendedglob")}
_FOLLOWED |= {"globdots": "dotglob"}
_OURS = ("ai", "ai-cli")
_REPLACES_THE_SHELL = r"""\s*\bexec +((\S*/)?(ba|z|fi)?sh|"?\$\{?SHELL\S*)( +-[-\w]+)*\s*"""
_SOMEWHERE = "_ai_cli_somewhere"  # a variable for the folder that `z` or `popd` leads to
_ONLY_FAIL = {"failglob", "cshnullglob"}
_KEYWORDS = "case coproc done end esac fi for foreach in nocorrect noglob repeat select"
_MAY_DEFINE_A_PROGRAM = r"PATH|\(\)|\bfunction\b|\balias\b|\bhash\b|<<|(^|[\s;&|])(r|fc)\b"


class EnteredLine:
    """The commands of a line that are still to come after `calls_made` of its calls of ai-cli."""

    def __init__(self, report: Report, calls_made: int) -> None:
        self.is_resumed = calls_made > 0
        self._report = report
        self._shell, self.shell_id = report["shell"][0]
        visibility, self._text = report["line"][0]
        self._is_hidden = visibility == "hidden"
        self._functions = {name for _, names in report.get("functions", ()) for name in names.split("\n")}
        self._options = {name for name, value in report.get("option", ()) if value not in ("", "off")}
        self.place = self._place()
        text = self._for_the_gate()
        self._is_partial = text is None or "partial" in report
        # Read as bash, a line that can't be translated may still show as critical.
        self._judged = after_our_calls(self._text if text is None else text, calls_made)

    @property
    def label(self) -> str:
        return (
            HIDDEN_LINE
            if self._is_hidden
            else dict(self._report.get("typed", ())).get("", self._text).strip()
        )

    @property
    def may_replace_the_shell(self) -> bool:
        return bool(re.search(rf"{_REPLACES_THE_SHELL}(?![^;&|\n])", self._judged))

    def effects(self) -> Effects:
        text = self._judged
        try:
            effects = analyse(text, self.place)
        except AiCliError:
            effects = Effects(unforeseen=(_ANY_FILE,))
        if re.fullmatch(_REPLACES_THE_SHELL, text):  # no prompt follows to end the entry
            return effects._replace(unforeseen=())
        if self._is_partial or self._may_mean_more(text, effects):
            effects = effects._replace(unforeseen=(*effects.unforeseen, _ANY_FILE))
        if self._is_hidden:  # these would quote it in the entry
            return effects._replace(unforeseen=(_ANY_FILE,) * bool(effects.unforeseen), beyond_files=())
        return effects

    def _place(self) -> Place:
        report = self._report
        env = {name.upper() if IS_WINDOWS else name: value for name, value in report.get("env", ())}
        for name in ("BASH_ENV", "SHELLOPTS", "BASHOPTS"):  # a running shell is past reading these
            env.pop(name, None)
        variables = {name: value for name, value in report.get("variable", ()) if name not in env}
        variables |= {name: UNKNOWN for name, _ in report.get("array", ())} | {_SOMEWHERE: UNKNOWN}
        options = {_FOLLOWED[name] for name in self._options & _FOLLOWED.keys()}
        options |= {"globstar"} if self._shell == "fish" else set()
        cwd = real_path(report["cwd"][0][1])
        return Place(cwd, env, HOOK_DIALECTS[self._shell].shell, variables, frozenset(options))

    def _for_the_gate(self) -> str | None:
        """In the gate's dialect, with aliases expanded. `None` where that can't be told."""
        aliases = dict(self._report.get("alias", ()))
        if dialect_of(self.place.shell).family == "powershell":
            from ai_cli.shell.hooks import powershell

            return powershell.with_aliases_expanded(self._text, aliases)
        text: str | None = self._text
        if self._shell == "fish":
            from ai_cli.shell.hooks.fish import as_bash

            text, in_bash = as_bash(self._text), {name: as_bash(value) for name, value in aliases.items()}
            aliases = {name: value for name, value in in_bash.items() if value is not None}
            self._functions |= in_bash.keys() - aliases.keys()
        return None if text is None else self._with_programs_known(with_aliases_expanded(text, aliases))

    def _with_programs_known(self, text: str) -> str:
        """A mistyped name runs nothing, and a folder's name or a function such as zoxide's only moves about.

        Taken for unknown code, each would cost a checkpoint.
        """
        if re.search(_MAY_DEFINE_A_PROGRAM, text):
            return text
        pieces = [self._known(t.text) if t.kind == "program" else t.text for t in tokens(text)]
        jumps = self._functions - {"cd", "pushd"} | (set() if "pushd" in pieces else {"popd"})
        jumps = jumps.intersection(MOVES_ABOUT, pieces)
        return "".join([*(f'{name}() {{ cd "${_SOMEWHERE}"; }}; ' for name in jumps), *pieces])

    def _known(self, name: str) -> str:
        if name in self._functions or name in _OURS:
            return name
        enters_folders = "autocd" in self._options or self._shell == "fish"
        is_folder = enters_folders and os.path.isdir(self._whole(name))
        is_plain = re.fullmatch(r"\w[\w.+-]*", name) and name not in _KEYWORDS.split()
        if not (is_plain or is_folder) or describe(name) or self._is_installed(name):
            return name
        return f"cd {name}" if is_folder else "true"

    def _is_installed(self, name: str) -> bool:
        folders = self.place.env.get("PATH", os.defpath).split(os.pathsep)
        return any(shutil.which(name, path=self._whole(folder)) for folder in folders)

    def _whole(self, path: str) -> str:
        return os.path.join(self.place.cwd, os.path.expanduser(path))

    def _may_mean_more(self, text: str, effects: Effects) -> bool:
        """Whether a function or an option makes it mean something else than it would in a fresh shell."""
        functions = self._functions - {*MOVES_ABOUT, *_OURS}
        if dialect_of(self.place.shell).family == "powershell":
            return not {name.lower() for name in functions}.isdisjoint(re.findall(r"[\w.-]+", text.lower()))
        if not functions.isdisjoint(effects.programs):
            return True
        if self._shell == "fish" or not effects.changes_files:
            return False
        state = ShellState(
            frozenset(self._options - _FOLLOWED.keys() - _ONLY_FAIL), {}, frozenset(), frozenset()
        )
        known = {**self.place.variables, **self.place.env}
        text = "".join(token.text for token in tokens(text) if token.kind != "comment")
        return for_command_line(text, self._shell, state, known, lambda _: True) != text
