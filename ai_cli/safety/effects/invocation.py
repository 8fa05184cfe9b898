"""One call of a program: finds its description, and applies what that says."""

import os
import re
from typing import TYPE_CHECKING

from ai_cli.core.records import Act, Call, Risk
from ai_cli.safety.effects import handlers, roles
from ai_cli.safety.effects.arguments import Arguments, takes_the_rest
from ai_cli.safety.effects.descriptions import Spec, describe, describe_call
from ai_cli.safety.effects.findings import Account
from ai_cli.safety.effects.impostors import is_impostor
from ai_cli.safety.effects.partial_match import may_match
from ai_cli.safety.effects.scope import Ends, Scope
from ai_cli.safety.effects.values import (
    DOWNLOADED,
    KEYBOARD,
    LOCAL_DATA,
    NAMES,
    NUMBER,
    SPLIT,
    UNKNOWN,
    Stream,
    is_known,
    may_be_flag,
    shown,
    unknown_from,
)

if TYPE_CHECKING:
    from ai_cli.safety.effects.interpreter import Interpreter

_DEFAULT_RISKS = {"beyond": Risk.HIGH, "elevated": Risk.HIGH, "changes": Risk.MEDIUM, "secret": Risk.MEDIUM}
_DEFAULT_RISKS |= {"discards": Risk.MEDIUM}
PERHAPS = "is given a word that is known only when it runs, so perhaps it"
_PRINTED = {"text": UNKNOWN, "names": NAMES, "number": NUMBER}
_PLAIN_OPERAND = {"about", "name", "role", "optional", "many", "readings"}
_SAY_WHAT_CHANGES = {"changes", "runs", "beyond", "paths", "secret", "elevated", "discards"}
_REQUESTS: dict[str, Spec] = {
    "reads": {"risk": 0},
    "secret": {"secret": True, "why": "may show keys or passwords"},
    "saves": {"changes": True, "why": "saves what it fetches to files"},
}


def invoke(shell: "Interpreter", words: list[str], scope: Scope) -> Ends:
    """Judges a builtin or a program; functions are the interpreter's."""
    ledger, written, account = shell.ledger, words[0], Account()
    shell.steps += 1 + len(words) // 50
    description = describe_call(words) if is_known(written) else None
    if description is None or "zsh" in scope.options:
        from ai_cli.safety.effects import zsh

        if inner := zsh.wrapped(words):
            if "zsh" not in scope.options:  # it may still be zsh that reads it, as after `zsh -c`
                _note_unknown(shell, words, impostor=False)
                ledger.calls.append(Call(written, described=False, quiet=False))
            with shell.nested():
                return shell.call(inner, scope)
        if "zsh" in scope.options and zsh.only_prints(words):
            description = describe("type")  # which likewise takes any words, and prints what isn't known
        if zsh.may_extend_patterns(words):
            scope = scope._replace(options=scope.options | {"extendedglob"})
    ledger.programs.append(shown(written))
    if "/" in written:
        ledger.note_started(written, scope)
    else:
        ledger.started.append(shown(written))
    impostor = description is not None and is_impostor(ledger, written, scope)
    call, first, foreseen = None, len(ledger.concerns), len(ledger.unforeseen)
    with ledger.charged_to(account), shell.nested():
        if description is None or impostor:
            _note_unknown(shell, words, impostor)
        if description is None:
            named = [word for word in words[1:] if not word.startswith("-")]
            flags = {word.partition("=")[0] for word in words[1:] if word.startswith("-")}
            ends = Ends.of(scope)
        else:
            call = Invocation(shell, written, Arguments(description, words[1:]), scope)
            ends = call.judge()
            named, flags = (
                call.arguments.named(),
                call.arguments.spellings | {f.written for f in call.arguments.flags},
            )
        if any(c.unknown_code for c in ledger.concerns[first:]) or (
            call and "runs" in call.arguments.command
        ):
            _look_into_unknown_code(shell, words, scope, call)
    if len(ledger.unforeseen) > foreseen:
        ledger.work_folders.append(call.scope.cwd if call else scope.cwd)
    if shell.stdin is not KEYBOARD and written != "cd":  # it may have read any part of it
        shell.stdin = Stream(shell.stdin.unknown)
    described = description is not None and not impostor
    quiet, reads = not account.notes, tuple(account.reads)
    ledger.calls.append(Call(written, tuple(named), frozenset(flags), described, quiet, reads))
    return ends


def _note_unknown(shell: "Interpreter", words: list[str], impostor: bool) -> None:
    ledger, name = shell.ledger, shown(words[0])
    ledger.unknown_programs.append(name)
    shell.output.append(Stream(unknown_from(shell.stdin.unknown, LOCAL_DATA, *words)))
    if DOWNLOADED in words[0] or ("/" in name and ledger.holds_downloads):
        ledger.concern(Risk.HIGH, "runs downloaded code")
    if not is_known(words[0]):
        ledger.vague += 1
        ledger.cannot_foresee("an unknown program may change any file")
        ledger.concern(Risk.HIGH, "runs a program whose name is known only when it runs")
    elif impostor:
        ledger.unknown_code(name, f"{name} here is not the system's own, and may do anything")
    else:
        ledger.unknown_code(name, f"{name} is not a known program")


def _look_into_unknown_code(
    shell: "Interpreter", words: list[str], scope: Scope, call: "Invocation | None"
) -> None:
    from ai_cli.safety.effects import unknown_code

    for word in words:
        shell.ledger.note_use("read", word, scope, if_there=True)
    if call:
        unknown_code.note_call(call)
    else:
        unknown_code.note_program(shell, words, scope)


class Invocation:
    """A described call while it is judged. Roles and handlers work through it."""

    def __init__(self, shell: "Interpreter", written: str, arguments: Arguments, scope: Scope) -> None:
        self.shell = shell
        self.ledger = shell.ledger
        self.disk = shell.ledger.disk
        self.arguments = arguments
        self.written = written
        self.program = os.path.basename(written)
        self.name = " ".join([self.program, *(shown(sub.value) for sub in arguments.subcommands)])
        self.operands = [operand.value for operand in arguments.operands]
        self.scope = scope  # the program's own: its `-C` or its variables don't reach the shell
        self.ends: Ends | None = None  # set by a builtin that changes the shell's state
        self.succeeds: bool | None = None
        self.output: Stream | None = None
        self.marks = unknown_from(shell.stdin.unknown, *arguments.words)  # where its output comes from
        self.wrapped = False  # it ran a command, whose output is its own
        self.tree = False
        self.rehearses = False
        self.follows_download = shell.ledger.holds_downloads
        self._printed = UNKNOWN

    def judge(self) -> Ends:
        start, command = self.scope, self.arguments.command
        flagged = self._flag_specs()
        own = [self._own_effects(), *self.arguments.rules(command, self.operands)]
        self.rehearses = self._only_rehearses(own)
        own = [spec for spec in own if "rehearses" in spec or not self.rehearses]
        specs = [(spec, command["about"]) for spec in own] + flagged
        self.tree = any("tree" in spec for spec, _ in specs)
        self._note_doubts()
        self._apply_flag_values()
        first = len(self.ledger.concerns)
        for spec, about in specs:
            self.apply(spec, about)
        if "code" in command and not self.rehearses:
            handlers.load(command["code"])(self)
        else:
            self.apply_operands()
            self._cover_silence([spec for spec, _ in specs])
        if self.ledger.journal.is_on and self.program in ("date", "mktemp"):
            from ai_cli.safety.effects.handlers import generated_names

            getattr(generated_names, self.program)(self)
        self._sharpen_reasons(first)
        if self.output or not self.wrapped:
            self.shell.output.append(self.output or Stream(self._output_marks()))
        return self.ends or Ends.of(start, self.succeeds)

    def _own_effects(self) -> Spec:
        """Those that the command states, unless it goes by its verb and that changes nothing remote."""
        command = self.arguments.command
        if "by_verb" not in command:
            return command
        from ai_cli.safety.effects.verbs import read_request

        kind, words = read_request(self.arguments)
        why = (
            "deletes what undo can't bring back"
            if kind == "deletes"
            else command.get("why", command["about"])
        )
        return _REQUESTS.get(kind) or command | {"why": f"{words} {why}".lstrip()}

    def _output_marks(self) -> str:
        """A word that the description doesn't foresee may change what is printed, or be printed itself."""
        if self._printed == UNKNOWN or not all(flag.spec for flag in self.arguments.flags):
            return self.marks
        if any(word.startswith("-") or may_be_flag(word) for word in self.operands):
            return self.marks
        return NUMBER if self._printed == NUMBER else self.marks.replace(UNKNOWN, NAMES)

    def _only_rehearses(self, own: list[Spec]) -> bool:
        arguments = self.arguments
        return not arguments.doubts and (
            any("rehearses" in spec for spec in own)
            or any(
                "rehearses" in spec and not arguments.may_cancel(flag)
                for flag in arguments.flags
                for spec in arguments.specs_of(flag)
            )
        )

    def _sharpen_reasons(self, first: int) -> None:
        """That a push overwrites history matters more than that it sends commits."""
        general, concerns = f"{self.name} {self.arguments.command['about']}", self.ledger.concerns
        if len(concerns) > first + 1:
            own = sorted(concerns[first:], key=lambda c: (PERHAPS in c.reason, c.reason == general))
            sharp = max((c.risk for c in own if _is_sharper(c.reason, self.name, general)), default=Risk.LOW)
            concerns[first:] = [c for c in own if c.reason != general or c.risk > sharp or c.unknown_code]

    def _flag_specs(self) -> list[tuple[Spec, str]]:
        return [
            (spec, f"{flag.written} {flag.spec['about']}")
            for flag in self.arguments.flags
            if flag.spec
            for spec in self.arguments.specs_of(flag)
        ]

    def _note_doubts(self) -> None:
        doubts = self.arguments.doubts
        slots = self.arguments.command.get("operands", ())
        shifts = len(slots) > 1 and any(slot["role"] not in ("", "read", "path") for slot in slots)
        if shifts and any(SPLIT in o.value and not takes_the_rest(o.spec) for o in self.arguments.operands):
            doubts.append("an unknown number of words")
        if doubts and any(slot["role"].startswith("remote") for slot in slots):
            self.ledger.beyond("work on another machine or in a container")
            self.ledger.concern(
                Risk.HIGH, f"{self.name} is given {doubts[0]}, so what it runs there is unclear"
            )
        if doubts:
            self.unclear(f"is given {doubts[0]}")

    def unclear(self, why: str) -> None:
        self.ledger.vague += not all(map(is_known, self.arguments.words))
        self.ledger.unknown_code(self.name, f"{self.name} {why}")

    def _cover_silence(self, specs: list[Spec]) -> None:
        """A level above low with no word on what changes may change anything."""
        silent = not any(spec.keys() & _SAY_WHAT_CHANGES for spec in specs)
        has_paths = any(operand.spec["role"] in roles.CHANGING for operand in self.arguments.operands)
        if silent and not has_paths and any(spec.get("risk") for spec in specs):
            self.ledger.cannot_foresee(f"{self.name} may change any file")

    def apply(self, spec: Spec, about: str) -> None:
        """The effects that a command, a flag, an operand or a rule states."""
        ledger = self.ledger
        why = spec.get("why", about)
        reason = (
            f"{self.name} {PERHAPS} {why}" if "perhaps" in spec and "why" in spec else f"{self.name} {why}"
        )
        risk = spec.get("risk", max((_DEFAULT_RISKS.get(key, 0) for key in spec), default=0))
        # Where a handler lists the paths, the impact says it better than "rm removes files".
        ledger.concern(Risk(risk), "" if "code" in spec and risk == Risk.MEDIUM else reason)
        if "runs" in spec:
            if self.follows_download:
                ledger.concern(Risk.HIGH, f"{self.name} may run downloaded code")
            # A rule that allows a program doesn't allow what a flag makes it run.
            with ledger.charged_to(ledger.shell_account if "values" in spec else ledger.account):
                ledger.cannot_foresee(f"{self.name} may change any file")
                ledger.concern(Risk.MEDIUM, reason, unknown_code="risk" not in spec)
        if "changes" in spec or "discards" in spec:
            ledger.cannot_foresee(f"{self.name} changes files that can't be listed beforehand")
        if "beyond" in spec:
            ledger.beyond(spec["beyond"])
        if "discards" in spec:
            from ai_cli.safety.effects.git import note_discarded

            note_discarded(self, spec["discards"])
        if "downloads" in spec:
            self._note_download()
        self.marks += LOCAL_DATA if "secret" in spec else ""
        self._printed = _PRINTED[spec["prints"]] if "prints" in spec else self._printed
        ledger.elevated |= "elevated" in spec
        for path, role in spec.get("paths", {}).items():
            roles.apply(self, role, [re.sub("^~", lambda _: self.scope.text("HOME") or UNKNOWN, path)])
        if "stdin" in spec:
            roles.apply_to_input(self, spec["stdin"])

    def _note_download(self) -> None:
        self.ledger.downloaded = True
        self.marks += DOWNLOADED
        # A name or a number, as from `uname -m`, is part of many an address.
        if any(LOCAL_DATA in w or (UNKNOWN in w[1:] and DOWNLOADED not in w) for w in self.arguments.words):
            self.ledger.beyond("data sent over the network")
            self.ledger.concern(Risk.HIGH, f"{self.name} sends local data out in its request")

    def _apply_flag_values(self) -> None:
        flags = [(flag.spec, list(flag.values)) for flag in self.arguments.flags if flag.spec and flag.values]
        flags.sort(key=lambda flag: all(value["role"] != "chdir" for value in flag[0]["values"]))
        for spec, values in flags:
            for index, slot in enumerate(spec["values"][: len(values)]):
                self._apply_role(
                    spec, slot["role"], values[index : None if takes_the_rest(slot) else index + 1]
                )

    def apply_operands(self) -> None:
        for index, (value, spec, _) in enumerate(self.arguments.operands):
            if self.rehearses and spec["role"] not in ("read", "path", "chdir"):
                continue
            if spec.keys() - _PLAIN_OPERAND and not self.rehearses:
                for each in (spec, *self.arguments.rules(spec, [value])):
                    self.apply(each, spec["about"] if each is spec else self.arguments.command["about"])
            if takes_the_rest(spec):
                rest = self.operands[index:]
                self._apply_role(
                    spec, spec["role"], rest if spec["role"] not in roles.TEXTS else [" ".join(rest)]
                )
                return
            self._apply_role(
                spec, spec["role"], self.operands[index : None if spec["role"] == "shell" else index + 1]
            )

    def _apply_role(self, spec: Spec, role: str, words: list[str]) -> None:
        rules = [rule for rule in self.arguments.rules(spec, words[:1]) if "role" in rule]
        for rule in rules:
            found = re.search(rule.get("matches", ""), words[0])
            part = found[1] if found and found.lastindex and found[1] is not None else words[0]
            if found or may_match(rule["matches"], words[0]):
                roles.apply(self, rule["role"], [part, *words[1:]])
        if not rules or not is_known(words[0]):
            roles.apply(self, role, words)

    def locate(self, word: str, act: Act, follow: bool, tree: bool = False) -> str | None:
        path = self.ledger.locate(word, self.scope, act, follow, tree)
        if path is None:
            self.note(None)
        return path

    def note(self, succeeded: bool | None) -> None:
        """Folds one step's outcome into the call's. A handler that does so first sets `succeeds`."""
        if self.succeeds is not False and succeeded is not True:
            self.succeeds = succeeded


def _is_sharper(reason: str, name: str, general: str) -> bool:
    """A flag's own words, such as "-v lets it change this folder", only add to the general reason."""
    return reason.startswith(name) and not reason.startswith((f"{name} -", general)) and PERHAPS not in reason
