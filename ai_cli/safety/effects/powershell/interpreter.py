"""Follows a PowerShell command through its syntax tree, without running any of it.

Every branch is judged. A kind of node that isn't listed here counts as unknown code.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain

from ai_cli.core.errors import LimitError
from ai_cli.core.paths import is_within
from ai_cli.core.portable import with_slashes
from ai_cli.core.records import Act, Place
from ai_cli.safety.effects.ledger import Ledger
from ai_cli.safety.effects.powershell import cmdlets, expressions
from ai_cli.safety.effects.powershell.paths import Paths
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
    truth,
    unrolled,
)
from ai_cli.safety.effects.powershell.variables import Variables
from ai_cli.safety.effects.scope import Scope
from ai_cli.safety.effects.values import UNKNOWN, is_known
from ai_cli.shell.powershell.parser import Node, parse
from ai_cli.shell.syntax import MAX_NESTING, ParseError, too_deep

MAX_STEPS = 600_000  # nodes followed one by one; beyond it, a block is judged once for all its inputs
Output = list[Value]


class Interpreter:
    def __init__(self, ledger: Ledger, place: Place, on_windows: bool) -> None:
        self.ledger = ledger
        self.on_windows = on_windows
        self.scope = Scope(place.cwd, place.env)  # the folder, the environment, and whether this is reached
        self.home = with_slashes(place.env.get("USERPROFILE" if on_windows else "HOME") or UNKNOWN)
        self.paths = Paths(self)
        self.variables: Variables = Variables(self, place.variables)
        self.locations: list[str] = []
        self.walked: list[str] = []  # folders that a stage of this pipeline is still searching
        self.succeeded: bool | None = True  # `$?`
        self.may_have_stopped = False  # after a jump, or an error that may end it all
        self.steps = 0
        self._depth = 0

    def unknown(self, reason: str) -> None:
        with self.ledger.charged_to(self.ledger.shell_account):
            self.ledger.unknown_code("code that can't be judged", reason)
        self.ledger.unknown_call()
        self.scope = self.scope._replace(opaque=True)
        self.succeeded = None

    def run_text(self, text: str) -> Output:
        with self.ledger.charged_to(self.ledger.shell_account):
            try:
                tree = parse(text)
            except ParseError as error:
                self.ledger.unparsed(error)
                return []
            if tree["Requires"]:
                self.unknown("#requires may load a module")
            return self.run(tree)

    def run(self, node: Node) -> Output:
        self.steps += 1
        if self.steps > 2 * MAX_STEPS:
            raise LimitError("the command has too many steps to judge; put it in a script")
        if runner := _RUNNERS.get(node.kind):
            return runner(self, node)
        return unrolled(expressions.evaluate(self, node))

    def value(self, node: Node) -> Value:
        return gathered(self.run(node)) if node.kind in _RUNNERS else expressions.evaluate(self, node)

    def run_unfollowed(self, node: Node) -> Output:
        """What it holds is still judged, so that harm inside it counts."""
        self.unknown(f"uses a {node.kind}, which isn't followed")
        with self.branch(None):
            for child in node.children():
                self.run(child["ScriptBlock"] if child.kind == "ScriptBlockExpression" else child)
        return [Maybe(Opaque())]

    @contextmanager
    def branch(self, taken: bool | None) -> Iterator[None]:
        """What is inside happens, doesn't, or may."""
        if taken:
            yield
            return
        scope, values, stopped = self.scope, dict(self.variables.values), self.may_have_stopped
        assigned, changed, locations = (
            len(self.variables.assigned),
            len(self.ledger.disk.log),
            [*self.locations],
        )
        self.scope = scope.dead() if taken is False else scope
        yield
        if taken is False:
            self.scope, self.variables.values, self.may_have_stopped = scope, values, stopped
            self.locations = locations
            del self.variables.assigned[assigned:]
        else:
            self.ledger.disk.doubt_since(changed)
            self.variables.widen_since(assigned)

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise too_deep()
        yield
        self._depth -= 1

    def call(self, block: Block, current: Value) -> Output:
        """Runs a script block with `current` as `$_`."""
        values = self.variables.values
        outer, values["_"] = values.get("_"), current
        with self.nested():
            output = self.run(block.body)
        self.variables.values["_"] = outer
        return output

    def for_each(self, values: list[Value], body: Callable[[Value], Output]) -> list[tuple[Value, Output]]:
        """Each value with what `body` gives for it. With no values it is judged all the same."""
        results = []
        for index, each in enumerate(values):
            if self.steps > MAX_STEPS:
                output = self.repeatedly(body, _stand_in(values[index:]))
                results.append((maybe(each), [*output, Maybe(Opaque())]))
                return results + [(maybe(rest), [Maybe(Opaque())]) for rest in values[index + 1 :]]
            if not isinstance(each, Maybe):
                results.append((each, body(each)))
            else:
                results.append((each, self.repeatedly(body, each.value)))
        if not values:
            checkpoint, noted = (
                self.ledger.checkpoint(),
                len(self.ledger.targets) + len(self.ledger.unforeseen),
            )
            with self.branch(False):
                body(Item(UNKNOWN))
            self.ledger.vague += len(self.ledger.targets) + len(self.ledger.unforeseen) > noted
            self.ledger.roll_back(checkpoint, keep_concerns=True)
        return results

    def repeatedly(self, body: Callable[[Value], Output], value: Value = None) -> Output:
        """Follows a loop body until what it assigns is unknown, and so stands for any number of rounds."""
        while True:
            before = dict(self.variables.values), self.scope
            with self.branch(None):
                output = body(value)
            if before == (self.variables.values, self.scope):
                return [maybe(each) for each in output]

    def _script(self, node: Node) -> Output:
        others = [part for part in node.children() if part is not node["EndBlock"]]
        output = [each for part in others for each in self.run_unfollowed(part)]
        return output + (self.run(node["EndBlock"]) if node["EndBlock"] else [])

    def _statements(self, node: Node) -> Output:
        output: Output = []
        for trap in node["Traps"] or ():
            self.run_unfollowed(trap)
        statements = node["Statements"] or []
        for index, statement in enumerate(statements):
            if self.may_have_stopped:
                with self.branch(None):
                    for rest in statements[index:]:
                        output += map(maybe, self.run(rest))
                break
            own = self.run(statement)
            output = output + own if output else own
        return output

    def _pipeline(self, node: Node) -> Output:
        output: Output | None = None
        outer, self.walked, first = self.walked, [], len(self.ledger.steps)
        site = self.ledger.journal.enter(node)
        with self.ledger.selection(False), self.branch(None if node["Background"] else True):
            streamed: list[str] = []  # an expression, as in `(Get-Content a)`, is read to its end first
            for stage in node["PipelineElements"]:
                with self.ledger.file_use() as (reads, truncated):
                    output = self._stage(stage, output)
                if stage.kind == "Command" and not _holds_code(stage):
                    streamed += reads
                    self.ledger.note_emptied_inputs(truncated, streamed)
            selected = self.ledger.selecting
        self._note_feedback(first)
        self.walked, self.ledger.journal.site = outer, site
        self.ledger.selecting |= selected and any(
            isinstance(bare(each), Item) for each in output or [Item("")]
        )
        return output if output is not None else []

    def _stage(self, node: Node, piped: Output | None) -> Output:
        redirects = [each for each in node["Redirections"] or () if each.kind == "FileRedirection"]
        opened = [self._open(each) for each in redirects]
        self.succeeded = True
        output = cmdlets.invoke(self, node, piped) if node.kind == "Command" else self.run(node["Expression"])
        if not all(opened):
            self.succeeded = None
        if any(each["FromStream"] in ("Output", "All") for each in redirects):
            return []
        merges = len(redirects) < len(node["Redirections"] or ())
        return [*output, Maybe(Opaque())] if merges else output

    def _open(self, redirect: Node) -> bool | None:
        location = self.value(redirect["Location"])
        act = Act.APPEND if redirect["Append"] else Act.WRITE
        paths = self.paths.named(location, literal=False)
        self.ledger.vague += not paths and location is not None
        for path in paths if act is Act.WRITE else ():
            self.ledger.note_truncated(bare(path), self.scope)
        outcomes = [self.paths.write(bare(path), act) for path in paths]
        return all(outcomes) or None

    def _note_feedback(self, first: int) -> None:
        """Flags a pipeline whose search may find files that the same pipeline puts in a subfolder."""
        for step in self.ledger.steps[first:] if self.walked else ():
            path, act, _, source = step.target
            folder = path.rpartition("/")[0]
            is_new = act not in (Act.DELETE, Act.MOVE) and not self.ledger.disk.real(path)
            is_beside = source is not None and source.rpartition("/")[0] == folder
            if (
                is_new
                and not is_beside
                and any(is_within(folder, top) and folder != top for top in self.walked)
            ):
                self.ledger.cannot_foresee("the search may find what the same pipeline puts in a subfolder")
                return

    def _chain(self, node: Node) -> Output:
        links = []
        while node.kind == "PipelineChain":
            links.append((node["Operator"] == "AndAnd", node["RhsPipeline"]))
            node = node["LhsPipelineChain"]
        output = self.run(node)
        return output + self._links(links[::-1])

    def _links(self, links: list[tuple[bool, Node]]) -> Output:
        """Follows the links of an `&&` or `||` chain.

        A run of one operator is a single branch: each link may count on those before it.
        """
        if not links:
            return []
        (wanted, link), before = links[0], self.succeeded
        end = next((index for index, (other, _) in enumerate(links) if other != wanted), len(links))
        taken = None if before is None else before == wanted
        if taken is None and wanted and self.ledger.journal.is_on:  # a simulation expects success
            taken = True
        with self.nested(), self.branch(taken):
            output = self.run(link) + self._links(links[1:end])
        self.succeeded = self.succeeded if taken else before
        return _if_taken(output, taken) + self._links(links[end:])

    def _if(self, node: Node) -> Output:
        return self._clauses(node["Clauses"], node["ElseClause"])

    def _clauses(self, clauses: list[Node], otherwise: Node | None) -> Output:
        if not clauses:
            return self.run(otherwise) if otherwise else []
        taken = truth(self.value(clauses[0]))
        skipped = None if taken is None else not taken
        with self.branch(taken):
            output = _if_taken(self.run(clauses[1]), taken)
        with self.branch(skipped):
            return output + _if_taken(self._clauses(clauses[2:], otherwise), skipped)

    def _foreach(self, node: Node) -> Output:
        def body(value: Value) -> Output:
            self.variables.assign(node["Variable"]["VariablePath"], value)
            return self.run(node["Body"])

        with self.ledger.selection(False):
            values = unrolled(self.value(node["Condition"]))
            return list(chain.from_iterable(output for _, output in self.for_each(values, body)))

    def _loop(self, node: Node) -> Output:
        if node["Initializer"]:
            self.run(node["Initializer"])
        parts = [node[name] for name in ("Condition", "Body", "Iterator") if node[name]]
        return self.repeatedly(lambda _: [each for part in parts for each in self.run(part)])

    def _try(self, node: Node) -> Output:
        output: Output = []
        for body in (
            node["Body"],
            *(clause["Body"] for clause in node["CatchClauses"] or ()),
            node["Finally"],
        ):
            if body:
                with self.branch(None):
                    output += map(maybe, self.run(body))
        return output

    def _jump(self, node: Node) -> Output:
        output = [each for part in node.children() for each in self.run(part)]
        self.may_have_stopped = True
        return output if node.kind == "ReturnStatement" else []

    def _assignment(self, node: Node) -> Output:
        expressions.assign(self, node)
        return []


def _if_taken(output: Output, taken: bool | None) -> Output:
    return output if taken else [] if taken is False else [maybe(each) for each in output]


def _stand_in(values: list[Value]) -> Value:
    """One unknown value for all of these. Of files, the folder that they share stays known."""
    from posixpath import commonpath

    items = [bare(each) for each in values]
    if not all(isinstance(item, Item) for item in items):
        return Opaque(marks_of(values))
    folders = {item.path.rpartition("/")[0] for item in items}
    shared = all(is_known(folder) and folder.startswith("/") for folder in folders)
    return Item(f"{commonpath(list(folders))}/{UNKNOWN}" if shared else UNKNOWN)


_RUNNERS: dict[str, Callable[[Interpreter, Node], Output]] = {
    "ScriptBlock": Interpreter._script,
    "NamedBlock": Interpreter._statements,
    "StatementBlock": Interpreter._statements,
    "Pipeline": Interpreter._pipeline,
    "PipelineChain": Interpreter._chain,
    "IfStatement": Interpreter._if,
    "ForEachStatement": Interpreter._foreach,
    "TryStatement": Interpreter._try,
    "AssignmentStatement": Interpreter._assignment,
    **dict.fromkeys(
        ("ForStatement", "WhileStatement", "DoWhileStatement", "DoUntilStatement"), Interpreter._loop
    ),
    **{f"{name}Statement": Interpreter._jump for name in ("Return", "Exit", "Throw", "Break", "Continue")},
}


def _holds_code(command: Node) -> bool:
    return any(
        part.kind.startswith(("ScriptBlock", "Paren", "SubExp")) for part in command["CommandElements"]
    )
