"""Judges the commands inside a task or a shell script, and keeps what goes beyond the project's files."""

import os
import re
from contextlib import suppress
from weakref import WeakKeyDictionary

from ai_cli.core.errors import LimitError
from ai_cli.core.paths import is_within, relative
from ai_cli.core.records import Concern, Effects, Risk
from ai_cli.safety.effects.disk import Disk
from ai_cli.safety.effects.interpreter import MAX_STEPS, Interpreter
from ai_cli.safety.effects.invocation import PERHAPS
from ai_cli.safety.effects.ledger import Ledger
from ai_cli.safety.effects.scope import Ends, Scope
from ai_cli.safety.effects.task_files import shell_script
from ai_cli.safety.effects.values import UNKNOWN, is_known
from ai_cli.shell.syntax import Node

MAX_COMMANDS = 300  # looked into for one line
_MAX_STEPS = 200  # of each, before its loops are summed up
_MAX_SCRIPT_STEPS = 5000  # after these, the rest of a script is passed over
_WALK_LIMIT = 200
_PACKAGES = r"/(?:node_modules|vendor)/"
_SYSTEM = r"^/(?:usr|s?bin|etc|opt|nix|snap)/"

# For each line's ledger, what the commands looked into do, since tasks and scripts call each other.
_JUDGED: WeakKeyDictionary[Ledger, dict[tuple[object, ...], Effects]] = WeakKeyDictionary()


class _TaskInterpreter(Interpreter):
    """Gathers the concerns of the calls that go beyond files."""

    def __init__(self, ledger: Ledger) -> None:
        super().__init__(ledger)
        self.found: list[Concern] = []
        self._local = ledger

    def call(self, words: list[str], scope: Scope) -> Ends:
        ledger = self.ledger
        if ledger is not self._local:  # on another machine, where every change counts
            return super().call(words, scope)
        first_concern, first_beyond = len(ledger.concerns), len(ledger.beyond_files)
        ends = super().call(words, scope)
        concerns = [each for each in ledger.concerns[first_concern:] if each.risk >= Risk.HIGH]
        del ledger.concerns[first_concern:]
        if self.is_guess(concerns):
            del ledger.beyond_files[first_beyond:]
        elif ledger.beyond_files[first_beyond:]:
            self.found += concerns
        else:
            self.found += [each for each in concerns if each.risk is Risk.CRITICAL]
        return ends

    def is_guess(self, concerns: list[Concern]) -> bool:
        return False


class _ScriptInterpreter(_TaskInterpreter):
    """Follows only what can be reached: `./run.sh test` doesn't deploy, though `./run.sh ship` may."""

    def run(self, node: Node, scope: Scope) -> Ends:
        is_followed = scope.live and self.steps < MAX_STEPS + _MAX_SCRIPT_STEPS
        return super().run(node, scope) if is_followed else Ends.of(scope)

    def call(self, words: list[str], scope: Scope) -> Ends:
        words = [_beside_script(words[0], scope), *words[1:]]
        match words:
            case ["." | "source", word, *_] if text := _own_script(
                self.ledger, _beside_script(word, scope), scope
            ):
                with self.nested(), self.catching("return") as returned:
                    ends = self.run_text(text, scope)
                return Ends.merged([ends, *map(Ends.of, returned)])
            case ["trap", action, _, *_] if is_known(action):
                later = scope._replace(variables=dict.fromkeys(scope.variables, UNKNOWN))
                with self.nested():
                    self.in_subshell(lambda: self.run_text(action, later))
                return Ends.of(scope)
        return super().call(words, scope)

    def is_guess(self, concerns: list[Concern]) -> bool:
        """Whether these concerns come only from unknown words.

        Unknown words are the rule in a script, so `date "$1"` isn't taken to set the clock.
        """
        return bool(concerns) and all(PERHAPS in each.reason for each in concerns)


def note_script(shell: Interpreter, word: str, arguments: list[str], scope: Scope) -> None:
    """Judges the file, if it is a shell script of the user's or the project's."""
    if text := _own_script(shell.ledger, word, scope):
        path = shell.ledger.path(word, scope) or word
        start = scope.for_child().set("0", path)._replace(arguments=tuple(arguments), opaque=True, live=True)
        where = f"in the script {relative(path, shell.ledger.cwd)}, "
        note_commands(shell, text, start, where, _ScriptInterpreter)


def _beside_script(word: str, scope: Scope) -> str:
    """Takes the unknown folder of `$HERE/lib.sh` to be the script's own, as it mostly is."""
    folder, slash, rest = word.partition("/")
    return word if is_known(folder) or not slash else os.path.join(os.path.dirname(scope.text("0")), rest)


def _own_script(ledger: Ledger, word: str, scope: Scope) -> str | None:
    """Its text, unless it is an installed tool's launcher or a start-up file, such as `~/.nvm/nvm.sh`."""
    path, cwd, home = ledger.path(word, scope), ledger.cwd, scope.text("HOME")
    if path is None:
        return None
    if is_within(path, cwd) and not is_within(home, cwd):
        is_installed = bool(re.search(_PACKAGES, path[len(cwd) :]))
    else:
        is_hidden = path.startswith(f"{home}/.") and not path.startswith(f"{home}/.local/bin/")
        is_installed = is_hidden or bool(re.search(f"{_SYSTEM}|{_PACKAGES}", path))
    if is_installed:
        return None
    ledger.scripts.append(path)
    return shell_script(ledger.disk, path)


def note_commands(
    shell: Interpreter,
    text: str,
    scope: Scope,
    where: str = "",
    follower: type[_TaskInterpreter] = _TaskInterpreter,
) -> None:
    """Notes what the text does beyond the project's files. `where` starts each reason."""
    ledger, effects = shell.ledger, _effects_of(shell, text, scope, follower)
    for what in effects.beyond_files:
        ledger.beyond(what)
    for risk, reason, _ in effects.concerns:
        is_placed = reason.startswith(("in the task ", "in the script "))
        ledger.concern(risk, reason if is_placed else where + reason)
    ledger.elsewhere += effects.elsewhere
    ledger.started += effects.started
    ledger.scripts += effects.scripts
    inside = (ledger.path(".", scope) or ledger.cwd).rstrip("/") + "/"
    ledger.reaches += [t for t in (*effects.targets, *effects.reaches) if not t.path.startswith(inside)]


def _effects_of(shell: Interpreter, text: str, scope: Scope, follower: type[_TaskInterpreter]) -> Effects:
    outer, key = shell.ledger, (scope.cwd, text, scope.arguments, *scope.variables.items())
    judged = _JUDGED.setdefault(outer, {})
    if key not in judged and len(judged) < MAX_COMMANDS:
        judged[key] = Effects()
        inner = follower(Ledger(Disk(_WALK_LIMIT, blind=outer.disk.blind), outer.cwd))
        inner.depth, inner.steps = shell.depth, MAX_STEPS - _MAX_STEPS
        inner.ledger.cannot_foresee("earlier steps may have changed any file")
        _JUDGED[inner.ledger] = judged
        with suppress(LimitError):
            inner.run_text(text, scope.set("CDPATH", ""))  # were it unknown, so would every `cd` be
        judged[key] = inner.ledger.effects()._replace(concerns=tuple(dict.fromkeys(inner.found)))
    return judged.get(key, Effects())
