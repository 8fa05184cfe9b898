"""Each stage, flag and operand of a command in plain words, from the programs' descriptions."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ai_cli.core.formatting import some_of
from ai_cli.core.records import Place
from ai_cli.safety.effects.arguments import Arguments, Flag, takes_the_rest
from ai_cli.safety.effects.descriptions import Spec, describe_call
from ai_cli.safety.effects.disk import Disk
from ai_cli.safety.effects.expansion import Expander, is_assignment
from ai_cli.safety.effects.handlers.find_syntax import EXECS, Search
from ai_cli.safety.effects.handlers.query import files_in_words
from ai_cli.safety.effects.ledger import Ledger
from ai_cli.safety.effects.scope import Scope
from ai_cli.safety.effects.values import UNKNOWN, Stream, is_known
from ai_cli.shell import syntax
from ai_cli.shell.dialects import dialect_of
from ai_cli.shell.parser import parse
from ai_cli.shell.syntax import MAX_NESTING, Node, ParseError, Redirect, Word, too_deep

_WALK_LIMIT = 5000
_CONNECTORS = {"&&": "then, if that succeeded", "||": "or else, if that failed"}
_GROUPING = {"(": "starts a group", ")": "ends the group", "!": "not", ",": "and also"}
_STREAMS = {"0": "input", "1": "output", "2": "errors"}
_SUBSTITUTIONS = {"$": "is replaced by what this prints", "<": "is a file that holds what this prints"}
_SUBSTITUTIONS |= {">": "is a file whose content goes to this"}


class Explained(NamedTuple):
    depth: int
    text: str
    meaning: str


Rows = Iterator[Explained]


def explain(command: str, place: Place) -> tuple[Explained, ...]:
    """A row for each part, in the order written. A part's own parts follow it, one level deeper."""
    if dialect_of(place.shell).family == "powershell":
        from ai_cli.safety.effects.powershell import explain as powershell

        return powershell.explain(command, place)
    return tuple(_Explainer(place).text(command, 0))


def explain_call(words: list[Word], depth: int, place: Place) -> Rows:
    """A program's call that another shell has cut into words."""
    return _Explainer(place).call(words, depth)


class _Explainer:
    def __init__(self, place: Place) -> None:
        self._ledger = Ledger(Disk(_WALK_LIMIT), place.cwd)
        self._scope: Scope | None = Scope(place.cwd, place.env, options=frozenset({place.shell}), opaque=True)
        self._functions: set[str] = set()

    def text(self, text: str, depth: int) -> Rows:
        try:
            tree = parse(text)
        except ParseError as error:
            yield Explained(depth, text, f"doesn't parse: {error}")
        else:
            yield from self._node(tree, depth)

    def _node(self, node: Node, depth: int) -> Rows:
        if depth > 3 * MAX_NESTING:
            raise too_deep()
        if isinstance(node, syntax.Simple):
            yield from self._simple(node, depth)
        elif isinstance(node, syntax.Redirected):
            yield from self._node(node.body, depth)
            yield from self._redirects(node.redirects, depth + 1)
        else:
            for text, meaning, body, inset in self._clauses(node):
                yield from [Explained(depth, text, meaning)] if text else []
                yield from self._node(body, depth + inset)

    def _clauses(self, node: Node) -> list[tuple[str, str, Node, int]]:
        """A compound command's parts, each with the words that introduce it and its indent."""
        match node:
            case syntax.Pipeline(stages):
                return [("|" * bool(i), "passes that output to", stage, 0) for i, stage in enumerate(stages)]
            case syntax.Chain(first, rest):
                return [("", "", first, 0), *((joint, _CONNECTORS[joint], link, 0) for joint, link in rest)]
            case syntax.Block(items):
                return [(";" * bool(i), "then", item, 0) for i, item in enumerate(items)]
            case syntax.Not(body):
                return [("!", "succeeds only if this fails", body, 1)]
            case syntax.Subshell(body, background):
                return [
                    ("&", "in the background", body, 1)
                    if background
                    else ("( )", "in a shell of its own", body, 1)
                ]
            case syntax.Function(name, body):
                self._functions.add(name)
                return [(f"{name}()", "defines a function", body, 1)]
        self._scope = None  # what words stand for now depends on the course taken
        return _control_clauses(node)

    def _simple(self, node: syntax.Simple, depth: int) -> Rows:
        words = list(node.words)
        while words and is_assignment(words[0]):
            word = words.pop(0)
            yield Explained(depth, word.source, f"sets the variable {word.source.partition('=')[0]}")
            yield from self._substitutions(word, depth + 1)
            self._scope = None
        if words:
            yield from self.call(words, depth)
        yield from self._redirects(node.redirects, depth + 1)

    def call(self, words: list[Word], depth: int) -> Rows:
        if depth > 3 * MAX_NESTING:
            raise too_deep()
        name, *rest = words
        program = _literal(name)
        description = describe_call(list(map(_literal, words))) if program not in self._functions else None
        if description is None:
            known = program in self._functions
            yield from self._word(name, "calls the function" if known else "is not a known program", depth)
            for word in rest:
                yield from self._word(
                    word, "a flag" if word.source.startswith("-") else "an argument", depth + 1
                )
        elif description.get("code") == "find":
            yield Explained(depth, name.source, description["about"])
            yield from self._find(description, rest, depth + 1)
        else:
            yield from self._described(
                name, Arguments(description, [_literal(word) for word in rest]), rest, depth
            )
            if description.get("code") in ("cd", "pushd", "declare", "read", "source", "evaluate", "unset"):
                self._scope = None

    def _described(self, name: Word, arguments: Arguments, words: list[Word], depth: int) -> Rows:
        command = arguments.command
        title = " ".join([name.source, *(words[sub.position].source for sub in arguments.subcommands)])
        rules = arguments.rules(command, [operand.value for operand in arguments.operands])
        about = next(
            (rule["why"] for rule in reversed(rules) if "why" in rule and "perhaps" not in rule),
            command["about"],
        )
        yield Explained(depth, title, about or "is not a known subcommand")
        rows = [(flag.position, list(self._flag(flag, words, depth + 1))) for flag in arguments.flags]
        for index, (value, spec, position) in enumerate(arguments.operands):
            if takes_the_rest(spec) and spec["role"] != "script":
                rest = [words[operand.position] for operand in arguments.operands[index:]]
                rows.append((position, list(self._inner(spec["role"], rest, depth + 1))))
                break
            raw_flag = command.get("flags", {}).get(value) if command.get("style") == "raw" else None
            meaning = (
                "ends the condition"
                if value in ("]", "]]")
                else _reading(raw_flag or spec, value) or "an argument"
            )
            own = list(self._word(words[position], meaning, depth + 1))
            if spec["role"] in ("shell", "remote"):
                own += self._inner(spec["role"], [words[position]], depth + 2)
            elif command.get("code") == "query" and index and is_known(value):
                own += (Explained(depth + 2, *row) for row in files_in_words(value))
            rows.append((position, own))
        for _, own in sorted(rows, key=lambda row: row[0]):
            yield from own

    def _flag(self, flag: Flag, words: list[Word], depth: int) -> Rows:
        values = words[flag.end - flag.taken : flag.end]
        attached = flag.values[: len(flag.values) - flag.taken]
        joint = "=" if len(flag.written) > 2 else ""
        text = flag.written + "".join(joint + value for value in attached)
        text = text if is_known(text) else words[flag.position].source
        role = flag.spec["values"][0]["role"] if flag.spec and flag.spec["values"] else ""
        if attached and role.endswith("command") and is_known(attached[0]):
            text, values = flag.written, [Word((syntax.Text(attached[0], True),), attached[0]), *values]
        shown = [] if role.endswith("command") else [value.source for value in values]
        yield Explained(
            depth,
            " ".join([text, *shown]),
            _reading(flag.spec, *flag.values) if flag.spec else "is not described",
        )
        if values and role in ("shell", "remote", "command", "remote-command"):
            yield from self._inner(role, values, depth + 1)
        else:
            for word in values or (
                [] if is_known(flag.written + "".join(attached)) else [words[flag.position]]
            ):
                yield from self._substitutions(word, depth + 1)

    def _inner(self, role: str, words: list[Word], depth: int) -> Rows:
        text = " ".join(map(_literal, words))
        if role != "command":
            self._scope = None
        if role.endswith("command") or (len(words) > 1 and not is_known(text)):
            yield from self.call(words, depth)
        elif is_known(text):
            yield from self.text(text, depth)
        else:
            yield from self._word(words[0], "commands that are known only when it runs", depth)

    def _find(self, description: Spec, words: list[Word], depth: int) -> Rows:
        flags = description["flags"]
        search = Search([_literal(word) for word in words], flags)
        for option in search.options:
            yield Explained(
                depth, option.name, flags.get(option.name, {"about": "tunes the search"})["about"]
            )
        for word in words[len(search.options) :][: len(search.starts)]:
            yield from self._word(word, "where to search", depth)
        for term in search.terms:
            own = words[term.position : term.position + 1 + len(term.words)]
            spec = flags.get(term.name, {"about": _GROUPING.get(term.name, "is not described")})
            meaning = _reading(spec, *term.words)
            if term.name not in EXECS or len(own) < 3:
                yield Explained(depth, " ".join(word.source for word in own), meaning)
                continue
            yield Explained(depth, own[0].source, meaning)
            yield from self.call(own[1:-1], depth + 1)
            yield Explained(
                depth + 1,
                own[-1].source,
                "many paths at a time" if own[-1].source == "+" else "once for each path",
            )

    def _word(self, word: Word, meaning: str, depth: int) -> Rows:
        if _literal(word) == "{}":
            meaning += ": each path that is found"
        elif self._scope and all(isinstance(part, syntax.Text | syntax.Parameter) for part in word.parts):
            fields = Expander(self._ledger, self._scope, lambda part, scope: Stream()).fields(word)
            if fields and fields != [_literal(word)] and all(map(is_known, fields)):
                meaning += f" (here {some_of(fields)})"
        yield Explained(depth, word.source, meaning)
        yield from self._substitutions(word, depth + 1)

    def _substitutions(self, word: Word, depth: int) -> Rows:
        for part in word.parts:
            if isinstance(part, syntax.Substitution):
                yield Explained(depth, f"{part.kind}( )", _SUBSTITUTIONS[part.kind])
                yield from self._node(part.body, depth + 1)
            elif isinstance(part, syntax.Parameter) and part.argument:
                yield from self._substitutions(part.argument, depth)
            elif isinstance(part, syntax.Arithmetic):
                yield from self._substitutions(part.expression, depth)
            elif isinstance(part, syntax.Array):
                yield from (row for item in part.items for row in self._substitutions(item, depth))

    def _redirects(self, redirects: list[Redirect], depth: int) -> Rows:
        for redirect in redirects:
            yield Explained(depth, redirect.source, _redirect_meaning(redirect))
            yield from self._substitutions(redirect.target, depth + 1)


def _reading(spec: Spec, value: str = "", *_: str) -> str:
    """What this very value means, where the description can tell; else what any value does."""
    for regex, words in spec.get("readings", {}).items() if is_known(value) else ():
        if found := re.fullmatch(regex, value):
            return str(found.expand(words))
    return str(spec["about"])


def _control_clauses(node: Node) -> list[tuple[str, str, Node, int]]:
    clauses: list[tuple[str, str, Node, int]] = []
    if isinstance(node, syntax.If):
        for index, (condition, body) in enumerate(node.branches):
            clauses += [
                ("elif" if index else "if", "if this succeeds", condition, 1),
                ("then", "then", body, 1),
            ]
        clauses += [("else", "otherwise", node.otherwise, 1)] if node.otherwise != syntax.Block(()) else []
    elif isinstance(node, syntax.While):
        keyword, meaning = (
            ("until", "until this succeeds") if node.until else ("while", "as long as this succeeds")
        )
        clauses += [(keyword, meaning, node.condition, 1), ("do", "repeats this", node.body, 1)]
    elif isinstance(node, syntax.For):
        header = " ".join(["for", node.name, "in", *(word.source for word in node.words)])
        inner = [p.body for word in node.words for p in word.parts if isinstance(p, syntax.Substitution)]
        clauses.append(
            (header, f"takes each of these in turn as ${node.name}", syntax.Block(tuple(inner)), 1)
        )
        clauses.append(("do", "repeats this", node.body, 1))
    elif isinstance(node, syntax.Case):
        for patterns, body in node.arms:
            text = "|".join(pattern.source for pattern in patterns)
            clauses.append((f"{text})", f"if {node.subject.source} matches this", body, 1))
    return clauses


def _redirect_meaning(redirect: Redirect) -> str:
    operator, target = redirect.operator, _literal(redirect.target)
    if operator.startswith("<"):
        return "takes this text as input" if operator.startswith("<<") else "takes input from this file"
    stream = _STREAMS.get(redirect.descriptor or "1", f"descriptor {redirect.descriptor}")
    stream = "output and errors" if operator.startswith("&") else stream
    if operator == ">&" and (target.isdigit() or target == "-"):
        return (
            f"closes {stream}"
            if target == "-"
            else f"sends {stream} along with {_STREAMS.get(target, target)}"
        )
    if target == "/dev/null":
        return f"throws {stream} away"
    return f"adds {stream} to this file" if operator.endswith(">>") else f"writes {stream} over this file"


def _literal(word: Word) -> str:
    return "".join(part.value if isinstance(part, syntax.Text) else UNKNOWN for part in word.parts)
