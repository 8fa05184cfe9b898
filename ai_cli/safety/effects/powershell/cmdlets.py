"""Judges one call: a cmdlet by its description, a script block by its body, and any other as a program."""

import importlib
import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ai_cli.core.records import Act, Call, Risk
from ai_cli.safety.effects.descriptions import Spec
from ai_cli.safety.effects.findings import Account
from ai_cli.safety.effects.powershell import native
from ai_cli.safety.effects.powershell.binding import bind
from ai_cli.safety.effects.powershell.descriptions import describe, language
from ai_cli.safety.effects.powershell.expressions import judge_blocks
from ai_cli.safety.effects.powershell.values import (
    Block,
    Item,
    Maybe,
    Opaque,
    Value,
    bare,
    gathered,
    marks_of,
    maybe,
    text_of,
    truth,
    unrolled,
)
from ai_cli.safety.effects.values import DOWNLOADED, LOCAL_DATA, UNKNOWN, is_known, shown
from ai_cli.shell.powershell import parser
from ai_cli.shell.powershell.parser import Command, Node

if TYPE_CHECKING:
    from ai_cli.safety.effects.powershell.interpreter import Interpreter

_ACTS = {"write": Act.WRITE, "append": Act.APPEND, "attributes": Act.ATTRIBUTES}
PATH_PARAMETERS = {"Path", "FilePath", "LiteralPath"}


def resolve(name: str, on_windows: bool) -> Command:
    """Where this isn't Windows, PowerShell lacks the aliases that would hide Unix's programs."""
    name = re.sub(r"(?i)^Microsoft\.PowerShell\.\w+\\", "", name)
    alias = language()["windows_aliases"].get(name.lower()) if on_windows else None
    return parser.command(alias or name)


def invoke(shell: "Interpreter", node: Node, piped: list[Value] | None) -> list[Value]:
    first, *elements = node["CommandElements"]
    called = shell.value(first)
    if isinstance(called, Block):
        return _call_block(shell, called, elements, node["InvocationOperator"] == "Dot")
    written = text_of(called)
    command = resolve(written, shell.on_windows) if is_known(written) else Command(written, ())
    preset: dict[str, Value] = {}
    if shell.on_windows and command.name.lower() == "mkdir":
        command, preset = parser.command("New-Item"), {"ItemType": "Directory"}
    description = describe(command.name.lower().removesuffix(".exe").removesuffix(".com"))
    if description is None:
        return native.invoke(shell, command.name, elements, piped)
    if not shell.on_windows and command.name.lower().endswith(".exe"):
        shell.ledger.beyond("changes that a Windows program makes")
    call = Cmdlet(shell, command.name, description, piped)
    call.given |= preset
    call.take(elements, command)
    return call.judge()


def invoke_method(shell: "Interpreter", name: str, description: Spec, arguments: list[Value]) -> None:
    """.NET takes paths as they are, and from the folder in which PowerShell started."""
    call = Cmdlet(shell, name, description, None)
    call.literal = True
    for parameter, value in zip(description["positions"], arguments, strict=False):
        word = text_of(value)
        call.given[parameter] = shell.paths.full(word if word[:1] != "~" else f"./{word}", shell.ledger.cwd)
    call.judge()


def _call_block(shell: "Interpreter", block: Block, elements: list[Node], in_place: bool) -> list[Value]:
    native.words_of(shell, elements)
    mark = len(shell.variables.assigned)
    output = shell.call(block, Opaque())
    if not in_place:  # its variables may be its own
        shell.variables.widen_since(mark)
    shell.succeeded = None
    return output


class Cmdlet:
    """A described call while it is judged. Handlers work through it."""

    def __init__(self, shell: "Interpreter", name: str, description: Spec, piped: list[Value] | None) -> None:
        self.shell = shell
        self.ledger = shell.ledger
        self.paths = shell.paths
        self.name = name
        self.description = description
        self.piped = piped
        self.given: dict[str, Value] = {}
        self.unbound: list[Value] = []
        self.literal = False  # no path has wildcards
        self.succeeds: bool | None = True
        self.written = ""

    def take(self, elements: list[Node], command: Command) -> None:
        self.written = " ".join(element.text for element in elements)
        positions = self.description.get("positions", ())
        for name, text, node in bind(elements, command, self.description):
            value = self.shell.value(node) if node else True
            if name:
                is_rest = name in self.given and f"{name}..." in positions
                self.given[name] = [*unrolled(self.given[name]), *unrolled(value)] if is_rest else value
                continue
            self.unbound.append(value)
            is_stray = text.startswith(("-", "@")) and not text.startswith(("@{", "@("))
            if command.parameters and (is_stray or positions):
                self.unclear(f"is given {text}, which fits none of its parameters")

    @property
    def changes_files(self) -> bool:
        parameters = self.description["parameters"]
        taken = (*self.given, self.description.get("piped"))
        return any(parameters.get(name, {}).get("role", "read") not in ("read", "send") for name in taken)

    def has(self, switch: str) -> bool:
        """A switch whose value isn't known counts as given, since those that are asked for widen a change."""
        return truth(self.given.get(switch)) is not False

    def text(self, name: str) -> str:
        return text_of(self.given.get(name))

    def unclear(self, why: str) -> None:
        self.ledger.unknown_code(self.name, f"{self.name} {why}")
        self.succeeds = None

    def note(self, succeeded: bool | None) -> None:
        if self.succeeds is not False and succeeded is not True:
            self.succeeds = succeeded

    def judge(self) -> list[Value]:
        account, description = Account(), self.description
        with self.ledger.charged_to(account):
            rehearses = truth(self.given.get("WhatIf")) is True and "runs" not in description
            if rehearses and not self.unbound:
                judge_blocks(self.shell, self.given, self.piped)
                output = []
            else:
                with self.shell.branch(None if self._may_hold_back() else True):
                    output = self._act()
        self._note_common_parameters(output)
        words = tuple(shown(text_of(value)) for value in self.given.values() if not isinstance(value, bool))
        flags = frozenset(f"-{name}" for name in self.given)
        self.ledger.calls.append(Call(self.name, words, flags, True, not account.notes, tuple(account.reads)))
        self.shell.succeeded = self.succeeds
        return output

    def _may_hold_back(self) -> bool:
        return any(name in self.given and self.has(name) for name in ("WhatIf", "Confirm"))

    def _note_common_parameters(self, output: list[Value]) -> None:
        for name in self.given.keys() & language()["variable_parameters"]:
            self.shell.variables.assign(self.text(name).lstrip("+"), Opaque(marks_of(output)))
        if self.text("ErrorAction").lower().startswith(("st", "1", "\0")) and not self.succeeds:
            self.shell.may_have_stopped = True

    def _act(self) -> list[Value]:
        description, parameters = self.description, self.description["parameters"]
        rules = [
            rule for rule in description["when"] if re.search(rule["matches"], self.written, re.IGNORECASE)
        ]
        for spec in (description, *rules, *(parameters[name] for name in self.given if name in parameters)):
            self._apply(spec)
        if "code" in description:
            module, _, function = description["code"].partition(".")
            handlers = importlib.import_module(f"{__package__}.handlers.{module}")
            handler: Callable[[Cmdlet], list[Value]] = getattr(handlers, function)
            return handler(self)
        return self.by_roles()

    def _apply(self, spec: Spec) -> None:
        ledger = self.ledger
        reason = f"{self.name} {spec.get('about', self.description['about'])}"
        ledger.concern(Risk(spec.get("risk", Risk.MEDIUM if "beyond" in spec else Risk.LOW)), reason)
        if "beyond" in spec:
            ledger.beyond(spec["beyond"])
        if "runs" in spec:
            ledger.unknown_code(self.name, reason)
            self.shell.scope = self.shell.scope._replace(opaque=True)
            if ledger.holds_downloads or DOWNLOADED in marks_of(self.given, self.piped):
                ledger.concern(Risk.HIGH, f"{self.name} may run downloaded code")
        if "changes" in spec:
            ledger.cannot_foresee(f"{self.name} changes files that can't be listed beforehand")

    def by_roles(self) -> list[Value]:
        """What its description says of each parameter. The output is not known."""
        description = self.description
        judge_blocks(self.shell, [self.given, self.unbound], self.piped)
        marks = marks_of(self.given, self.unbound, self.piped)
        for name, spec in description["parameters"].items():
            role = spec.get("role", "")
            paths = (
                self.named(name) if role and (name in self.given or name == description.get("piped")) else []
            )
            marks += LOCAL_DATA * (role in ("read", "send") and bool(paths))
            for path in paths:
                with self.shell.branch(None if isinstance(path, Maybe) else True):
                    self._apply_role(role, bare(path))
        if "downloads" in description:
            self.ledger.downloaded = True
            marks += DOWNLOADED
        if not self.changes_files:
            self.succeeds = None
        prints = description.get("prints")
        return (
            []
            if prints == "nothing"
            else [Maybe(marks_of(marks) if prints == "text" else Opaque(marks_of(marks)))]
        )

    def _apply_role(self, role: str, path: str) -> None:
        if role == "empty" and self.paths.is_here(path):
            with self.ledger.selection():
                self.ledger.note_emptied(path, self.shell.scope)
        elif role == "write" and self.name.lower() == "out-file" and not self.has("Append"):
            self.ledger.note_truncated(path, self.shell.scope)
        if role in ("read", "send"):
            self.paths.read(path)
        elif role == "into":
            self.ledger.cannot_foresee(f"{self.name} changes files in {path} that can't be listed beforehand")
            self.paths.write(f"{path}/{UNKNOWN}", Act.WRITE)
        elif role == "write" and truth(self.given.get("Append")):
            self.note(self.paths.write(path, Act.APPEND))
        elif role == "empty":
            with self.shell.branch(self.paths.entry(path) is not None or not is_known(path)):
                self.note(self.paths.write(path, Act.WRITE))
        elif role == "delete":
            self.note(self.paths.write(path, Act.DELETE, tree="directory" in self.name.lower()))
        elif role == "zip":
            has_extension = "." in path.rpartition("/")[2]
            self.note(self.paths.write(path if has_extension else f"{path}.zip", Act.WRITE) and None)
        else:
            self.note(self.paths.write(path, _ACTS[role]))

    def named(self, name: str) -> list[Value]:
        """The full paths that a parameter names or, if it is the one that takes them, that are piped in."""
        hidden_too = self.has("Force")
        if name in self.given:
            is_literal = (
                self.literal
                or name == "LiteralPath"
                or "literal" in self.description["parameters"].get(name, ())
            )
            value = self.given[name]
            if isinstance(value, Block):
                results = self.shell.for_each(self.piped or [], partial(self.shell.call, value))
                value = [each for _, output in results for each in output]
            paths = self.paths.named(value, is_literal, hidden_too)
            self.ledger.vague += not paths and self.changes_files  # it fails today, but it is no reader
            return paths
        if self.given.keys() & PATH_PARAMETERS:
            return []
        if self.piped is None:  # PowerShell asks for it
            is_read = self.description["parameters"].get(name, {}).get("role") == "read"
            return [] if is_read else [UNKNOWN]
        self.ledger.vague += not self.piped and self.changes_files
        return [path for each in self.piped for path in self.paths_of(each)]

    def paths_of(self, piped: Value) -> list[Value]:
        """A file object names itself, while text is taken for a pattern."""
        role = self.description["parameters"].get(self.description.get("piped"), {})
        if isinstance(bare(piped), Item):
            return [maybe(bare(piped).path) if isinstance(piped, Maybe) else piped.path]
        return [] if "objects" in role else self.paths.named([piped], False, self.has("Force"))

    def value_for(self, name: str, piped: Value) -> Value:
        """A script block in place of a value is called for each input."""
        value = self.given.get(name)
        return gathered(self.shell.call(value, piped)) if isinstance(value, Block) else value
