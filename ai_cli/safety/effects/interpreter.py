"""Follows a command's course through its syntax tree, without running any of it.

Every branch is judged, also one that can't be reached; only the reachable ones move the disk on.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ai_cli.core.errors import LimitError
from ai_cli.core.records import Risk
from ai_cli.safety.effects import globbing
from ai_cli.safety.effects.counting import is_counted, only_counts
from ai_cli.safety.effects.dispatch import run_program
from ai_cli.safety.effects.expansion import Expander, check_subscript, is_assignment, set_variable
from ai_cli.safety.effects.ledger import Ledger
from ai_cli.safety.effects.loops import run_for, run_while
from ai_cli.safety.effects.redirects import redirect
from ai_cli.safety.effects.scope import Ends, Scope, any_live, distinct, widen
from ai_cli.safety.effects.secret_files import without_secrets
from ai_cli.safety.effects.values import KEYBOARD, LOCAL_DATA, UNKNOWN, Stream, is_known
from ai_cli.shell import syntax
from ai_cli.shell.parser import parse
from ai_cli.shell.syntax import MAX_NESTING, Node, ParseError, too_deep

MAX_STEPS = 30_000  # commands followed one by one; loops are summed up beyond it
_MAX_STEPS_IN_VAIN = 2000  # of a simulation that has met too many files, and so can't be complete
_DECLARERS = ("export", "local", "declare", "typeset", "readonly")


class Interpreter:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.stdin = KEYBOARD
        self.output: list[Stream] = []
        self.capturing = 0  # how many pipes or substitutions wait for the output
        self.steps = 0
        self.depth = 0
        self.jumps: dict[str, list[Scope]] = {}  # the states that left by exit, return, break or continue
        self.locals: set[str] = set()
        self._calling: list[Node] = []
        self._forks = 0
        self._parsed: dict[str, Node] = {}

    @property
    def over_budget(self) -> bool:
        is_in_vain = self.ledger.journal.is_on and self.ledger.disk.exhausted
        return self.steps > (_MAX_STEPS_IN_VAIN if is_in_vain else MAX_STEPS)

    def run_text(self, text: str, scope: Scope) -> Ends:
        try:
            if text not in self._parsed:
                self.steps += len(text) // 50
                self._parsed[text] = parse(text)
        except ParseError as error:
            self.ledger.unparsed(error)
            return self._run_lines_before_error(text, scope)
        with self.ledger.charged_to(self.ledger.shell_account):
            if "zsh" in scope.options:
                self._note_what_zsh_reads_otherwise(self._parsed[text])
            return self.run(self._parsed[text], scope)

    def _note_what_zsh_reads_otherwise(self, tree: Node) -> None:
        from ai_cli.safety.effects.zsh import difference

        if found := difference(tree):
            self.ledger.vague += 1
            self.ledger.unknown_code(
                "a command that zsh reads in its own way", f"zsh has its own rules for {found}"
            )
            self.ledger.unknown_call()

    def _run_lines_before_error(self, text: str, scope: Scope) -> Ends:
        """Follows the whole lines before a syntax error, since bash runs those."""
        pending = ""
        for line in text[:10_000].splitlines(keepends=True)[:-1][:50]:
            pending += line
            try:
                tree = parse(pending)
            except ParseError:
                continue
            scope, pending = self.run(tree, scope).either[0], ""
        return Ends.of(scope)

    def run(self, node: Node, scope: Scope) -> Ends:
        self.steps += 1
        if self.steps > 2 * MAX_STEPS:
            raise LimitError(
                f"the command has more than {2 * MAX_STEPS:,} steps to judge; put it in a script"
            )
        run: Callable[[Interpreter, Node, Scope], Ends] = _RUNNERS[type(node)]
        journal = self.ledger.journal
        outer = journal.enter(node)
        ends = run(self, node, scope)
        journal.site = outer
        return ends

    def run_in(self, node: Node, scopes: list[Scope], certain: bool = True) -> Ends:
        ends = []
        for scope in scopes:
            with self.perhaps(not certain or len(scopes) > 1):
                ends.append(self.run(node, scope))
        return Ends.merged(ends)

    @contextmanager
    def perhaps(self, doubtful: bool = True) -> Iterator[None]:
        mark = len(self.ledger.disk.log)
        yield
        if doubtful:
            self.ledger.disk.doubt_since(mark)

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise too_deep()
        yield
        self.depth -= 1

    @contextmanager
    def reading(self, stdin: Stream) -> Iterator[None]:
        outer, self.stdin = self.stdin, stdin
        yield
        self.stdin = outer

    @contextmanager
    def captured(self) -> Iterator[list[Stream]]:
        outer, self.output = self.output, []
        yield self.output
        self.output = outer

    @contextmanager
    def catching(self, *kinds: str) -> Iterator[list[Scope]]:
        """Gathers the states that jump out of the block. If any may, what it changed is in doubt."""
        caught: list[Scope] = []
        outer, self.jumps = self.jumps, self.jumps | dict.fromkeys(kinds, caught)
        mark = len(self.ledger.disk.log)
        yield caught
        self.jumps = outer
        if caught:
            self.ledger.disk.doubt_since(mark)

    def in_subshell(self, run: Callable[[], Ends]) -> bool | None:
        with self.catching("exit", "return", "break", "continue") as left:
            succeeds = run().succeeds
        return None if left else succeeds

    def output_of(self, node: Node, scope: Scope) -> Stream:
        self.capturing += 1
        with self.captured() as output:
            self.in_subshell(lambda: self.run(node, scope))
        self.capturing -= 1
        plain = isinstance(node, syntax.Simple | syntax.Pipeline) and len(output) == 1
        return output[0] if plain else Stream.joined(output)

    def expander(self, scope: Scope) -> Expander:
        return Expander(self.ledger, scope, self._substitute)

    def _substitute(self, part: syntax.Substitution, scope: Scope) -> Stream:
        stdin = Stream(UNKNOWN + LOCAL_DATA) if part.kind == ">" else self.stdin
        with self.reading(stdin), self.ledger.charged_to(self.ledger.shell_account):
            return self.output_of(part.body, scope)

    def _simple(self, node: syntax.Simple, scope: Scope) -> Ends:
        self.steps += sum(len(word.source) for word in node.words) // 500
        assigner = self.expander(scope)
        count = next((i for i, word in enumerate(node.words) if not is_assignment(word)), len(node.words))
        with self.ledger.selection(False):
            expander = self.expander(scope)
            words = self._expand_command(node.words[count:], expander)
            assigner.scope = expander.scope
            for word in node.words[:count]:
                assigner.assign(word, export=bool(words))
            self.ledger.selecting |= expander.selected
            reads = self.ledger.shell_account.reads
            first = len(reads)
            with redirect(self, node.redirects, expander.scope, words) as opened:
                if only_counts(node) and words[0] not in scope.functions:
                    reads[first:] = without_secrets(reads[first:])
                if not words:
                    self.output += [Stream(self.stdin.unknown)] if node.redirects else []
                    return Ends.of(assigner.scope)
                opened = False if expander.unmatched else opened
                ends = self.call(words, assigner.scope if opened is not False else assigner.scope.dead())
        if opened is not True:
            ends = Ends.merged([ends, Ends.of(expander.scope, False)])
        if not count:
            return ends
        names = [name for name, _ in assigner.scope.variables.items() if _differs(name, assigner, expander)]
        return Ends(*([_restore(end, expander.scope, names) for end in side] for side in ends))

    def _expand_command(self, words: list[syntax.Word], expander: Expander) -> list[str]:
        name = words[0].bare if words else ""
        if name == "[[":
            return [expander.text(word) for word in words]
        if name not in _DECLARERS:
            return expander.words(words)
        expanded = []
        for word in words:
            if is_assignment(word):  # the builtin is given only the name, for the value is never split
                expander.assign(word)
                expanded.append(word.source.partition("=")[0].rstrip("+"))
            else:
                expanded += expander.fields(word)
                if self._calling and name not in ("export", "readonly") and word.bare.isidentifier():
                    expander.scope = expander.scope.set(word.bare, UNKNOWN)  # it may hide an outer one
        return expanded

    def call(self, words: list[str], scope: Scope) -> Ends:
        """A function of that name, else a builtin or a program."""
        body = scope.functions.get(words[0])
        if body is None and (exported := scope.env.get(f"BASH_FUNC_{words[0]}%%")):
            defined = self.run_text(f"f {exported}", scope).success[0]
            body = defined.functions.get("f")
        if body is None:
            return run_program(self, words, scope)
        if any(body is caller for caller in self._calling):
            if self._forks:
                self.ledger.concern(Risk.CRITICAL, "starts copies of itself without end (a fork bomb)")
            self.ledger.unknown_code(words[0], f"{words[0]} calls itself")
            return Ends.of(scope)
        return self._call_function(body, words[1:], scope)

    def _call_function(self, body: Node, arguments: list[str], scope: Scope) -> Ends:
        outer = self.locals, self._forks
        self.locals, self._forks = set(), 0
        self._calling.append(body)
        self.output.append(Stream())
        with self.nested(), self.catching("return") as returned:
            ends = self.run(body, scope._replace(arguments=tuple(arguments)))
        self._calling.pop()
        own, (self.locals, self._forks) = self.locals, outer
        ends = Ends.merged([ends, *map(Ends.of, returned)])

        def leave(end: Scope) -> Scope:
            for name in own:
                end = end.set(name, UNKNOWN)
            return end._replace(arguments=scope.arguments)

        return Ends([*map(leave, ends.success)], [*map(leave, ends.failure)])

    def _pipeline(self, node: syntax.Pipeline, scope: Scope) -> Ends:
        stream, first = self.stdin, len(self.ledger.calls)
        self._forks += 1
        earlier_reads: list[str] = []
        for stage in node.stages:
            with self.reading(stream), self.ledger.file_use() as (reads, truncated):
                stream = self.output_of(stage, scope)
            self.ledger.note_emptied_inputs(truncated, earlier_reads)
            earlier_reads += reads
        self._forks -= 1
        if is_counted(node) and not scope.functions:
            calls = self.ledger.calls
            calls[first:] = [call._replace(reads=without_secrets(call.reads)) for call in calls[first:]]
        self.output.append(stream)
        return Ends.of(scope)

    def _not(self, node: syntax.Not, scope: Scope) -> Ends:
        ends = self.run(node.body, scope)
        return Ends(ends.failure, ends.success)

    def _chain(self, node: syntax.Chain, scope: Scope) -> Ends:
        disk = self.ledger.disk
        ends = self.run(node.first, scope)
        mark, previous = None, ""  # where a run of links that may be skipped began
        for operator, link in node.rest:
            if mark is not None and operator != previous:
                disk.doubt_since(mark)
            going, passing = ends if operator == "&&" else ends[::-1]
            if mark is None and any_live(passing):
                mark = len(disk.log)
            after, previous = self.run_in(link, going), operator
            if operator == "&&":
                ends = Ends(after.success, distinct(after.failure + passing))
            else:
                ends = Ends(distinct(passing + after.success), after.failure)
        if mark is not None:
            disk.doubt_since(mark)
        return ends

    def _block(self, node: syntax.Block, scope: Scope) -> Ends:
        ends = Ends.of(scope, True)
        for item in node.items:
            ends = self.run_in(item, ends.either)
            stopping = [end for end in ends.failure if end.live and "errexit" in end.options]
            self.jumps.get("exit", []).extend(stopping)
        return ends

    def _subshell(self, node: syntax.Subshell, scope: Scope) -> Ends:
        self._forks += node.background
        with self.perhaps(node.background):
            succeeds = self.in_subshell(lambda: self.run(node.body, scope))
        self._forks -= node.background
        return Ends.of(scope, node.background or succeeds)

    def _redirected(self, node: syntax.Redirected, scope: Scope) -> Ends:
        with redirect(self, node.redirects, scope) as opened:
            ends = self.run(node.body, scope)
        return ends if opened else Ends.merged([ends, Ends.of(scope, False)])

    def _if(self, node: syntax.If, scope: Scope) -> Ends:
        results, remaining, certain = [], [scope], True
        for condition, body in node.branches:
            tested = self.run_in(condition, remaining, certain)
            results.append(self.run_in(body, tested.success, certain and not any_live(tested.failure)))
            remaining, certain = tested.failure, certain and not any_live(tested.success)
        return Ends.merged([*results, self.run_in(node.otherwise, remaining, certain)])

    def _case(self, node: syntax.Case, scope: Scope) -> Ends:
        expander = self.expander(scope)
        subject = expander.text(node.subject)
        scopes = [expander.scope]
        arms = [([expander.pattern(word) for word in words], body) for words, body in node.arms]
        if not node.falls_through and _is_decided(subject, [p for ps, _ in arms for p in ps], scope):
            taken = next((body for ps, body in arms if any(globbing.matches(p, subject) for p in ps)), None)
            ends = [self.run(body, scopes[0] if body is taken else scope.dead()) for _, body in arms]
            scopes = distinct(Ends.merged([*ends, *map(Ends.of, scopes * (taken is None))]).either)
            return Ends(scopes, scopes)
        if not node.falls_through and any("*" in patterns for patterns, _ in arms):  # one of them is taken
            ends = [self.run_in(body, scopes, certain=False) for _, body in arms]
            return Ends.of(widen(Ends.merged(ends).either))
        for patterns, body in arms:
            fits = any(not is_known(subject + p) or globbing.matches(p, subject, True) for p in patterns)
            # An arm may fall through to the next, so each starts from what those before it left.
            entered = scopes if fits or node.falls_through else [scope.dead()]
            scopes = distinct(scopes + self.run_in(body, entered, certain=False).either)
        return Ends(scopes, scopes)

    def _function(self, node: syntax.Function, scope: Scope) -> Ends:
        scope = scope._replace(functions={**scope.functions, node.name: node.body})
        # A function may be called in ways that can't be followed, so its body is judged here too.
        checkpoint, vague = self.ledger.checkpoint(), self.ledger.vague
        with self.captured():
            self.in_subshell(lambda: self.call([node.name, UNKNOWN], scope.dead()))
        if self.ledger.vague > vague and node.name != "command_not_found_handle":
            self.ledger.roll_back(checkpoint, keep_concerns=not scope.live)
            self.ledger.vague = vague
        return Ends.of(scope, True)

    def assign(self, scope: Scope, name: str, value: str) -> Scope:
        check_subscript(self.ledger, name)
        return set_variable(self.ledger, scope, name.partition("[")[0], value)


def _is_decided(subject: str, patterns: list[str], scope: Scope) -> bool:
    """Whether the arm that a `case` takes depends on no option and no locale."""
    text = "".join(patterns)
    is_plain = is_known(subject + text) and set(text).isdisjoint("[(")
    return is_plain and scope.options.isdisjoint(("nocasematch", "unclear", "extendedglob"))


def _differs(name: str, after: Expander, before: Expander) -> bool:
    return (
        after.scope.get(name) != before.scope.get(name)
        or name in after.scope.exported - before.scope.exported
    )


def _restore(scope: Scope, before: Scope, names: list[str]) -> Scope:
    """Takes back the variables that were set for one call."""
    variables = {name: value for name, value in scope.variables.items() if name not in names}
    variables |= {name: before.variables[name] for name in names if name in before.variables}
    return scope._replace(variables=variables, exported=scope.exported - set(names) | before.exported)


_RUNNERS: dict[type, Callable[..., Ends]] = {
    syntax.Simple: Interpreter._simple,
    syntax.Pipeline: Interpreter._pipeline,
    syntax.Not: Interpreter._not,
    syntax.Chain: Interpreter._chain,
    syntax.Block: Interpreter._block,
    syntax.Subshell: Interpreter._subshell,
    syntax.Redirected: Interpreter._redirected,
    syntax.If: Interpreter._if,
    syntax.Case: Interpreter._case,
    syntax.Function: Interpreter._function,
    syntax.For: run_for,
    syntax.While: run_while,
}
