"""A command's structure, with its words left out, and the tree that tree-sitter makes of it."""

from functools import cache
from typing import TYPE_CHECKING

from ai_cli.shell import syntax
from ai_cli.shell.syntax import Block, Node, ParseError, Redirect, Simple, Text, Word

if TYPE_CHECKING:
    import tree_sitter

_ENDS_OF_COMMANDS = {"c", "fi", "done", "esac", "}", ")"}
_PLAIN_JOINS = {"|", "&&", "||"}
_ERRORS_TOO = Redirect("2", ">&", Word((Text("1", False),), "1"))


class Outline:
    def __init__(self) -> None:
        self._tokens: list[str] = []
        self._length = 0
        self._contents: dict[int, Simple | Word] = {}  # by where their token starts
        self._redirects: dict[int, list[Redirect]] = {}  # by where their compound command ends
        self._last_redirects: list[Redirect] = []
        self._falls_through = False

    def add(self, token: str, content: Simple | Word | None = None) -> None:
        if content is not None:
            self._contents[self._length] = content
        if isinstance(content, Simple):
            self._last_redirects = content.redirects
        self._tokens.append(token)
        self._length += len(token) + 1

    def close(self, token: str, redirects: list[Redirect]) -> None:
        if token != "esac":
            self.end_line()
        self.add(token)
        self._redirects[self._length - 1] = self._last_redirects = redirects

    def end_line(self) -> None:
        if self._tokens and self._tokens[-1] in _ENDS_OF_COMMANDS:
            self.add(";")

    def end_arm(self, falls_through: bool) -> None:
        self._falls_through |= falls_through
        if self._tokens[-1:] == [";"]:
            self._length -= len(self._tokens.pop()) + 1
        self.add(";;")

    def join_errors(self) -> None:
        self._last_redirects.append(_ERRORS_TOO)

    def tree(self) -> Node:
        if (
            set(self._tokens[::2]) == {"c"}
            and set(self._tokens[1::2]) <= _PLAIN_JOINS
            and len(self._tokens) % 2
        ):
            # Most commands are a chain of pipelines, and loading the grammar would double their start-up.
            operators = self._tokens[1::2]
            pipelines: list[list[Node]] = []
            for operator, start in zip(["", *operators], list(self._contents), strict=True):
                pipelines += [] if operator == "|" else [[]]
                pipelines[-1].append(self._command(start))
            return _joined(pipelines, [operator for operator in operators if operator != "|"])
        root = _parser().parse(" ".join(self._tokens).encode() + b"\n").root_node
        if root.has_error:
            raise ParseError("it is incomplete, or a keyword or an operator is out of place")
        tree = self._block(root.children)
        if self._contents or self._redirects:
            raise ParseError("part of it can't be parsed")
        return tree

    def _command(self, start: int) -> Simple:
        content = self._contents.pop(start, None)
        if not isinstance(content, Simple):
            raise ParseError("a keyword is out of place")
        return content

    def _word(self, start: int) -> Word:
        content = self._contents.pop(start, None)
        if not isinstance(content, Word):
            raise ParseError("a keyword is out of place")
        return content

    def _block(self, nodes: "list[tree_sitter.Node]") -> Node:
        items: list[Node] = []
        for node in nodes:
            if node.type == "&" and items:
                items[-1] = syntax.Subshell(items[-1], background=True)
            elif node.is_named:
                items.append(self._node(node))
        return items[0] if len(items) == 1 else Block(tuple(items))

    def _node(self, node: "tree_sitter.Node") -> Node:
        match node.type:
            case "command" if node.child_count == 1:
                return self._command(node.start_byte)
            case "list" | "pipeline":
                return self._chain(node)
            case "negated_command":
                return syntax.Not(self._block(node.children))
            case "function_definition":
                return syntax.Function(self._word(node.start_byte).bare, self._node(node.children[-1]))
        body = self._compound(node)
        redirects = self._redirects.pop(node.end_byte, None)
        return syntax.Redirected(body, redirects) if redirects else body

    def _compound(self, node: "tree_sitter.Node") -> Node:
        children = node.children
        match node.type:
            case "compound_statement":
                return Block((self._block(children),))
            case "subshell":
                return syntax.Subshell(self._block(children))
            case "if_statement":
                return self._conditional(children)
            case "while_statement":
                condition, body = self._block(children[:-1]), self._block(children[-1].children)
                return syntax.While(condition, body, until=children[0].type == "until")
            case "for_statement":
                name, *words = self._command(node.start_byte).words
                return syntax.For(name.bare, tuple(words), self._block(children[-1].children))
            case "case_statement":
                arms = [
                    (tuple(self._command(arm.start_byte).words), self._block(arm.children[2:]))
                    for arm in children
                    if arm.type == "case_item"
                ]
                return syntax.Case(self._word(node.start_byte), tuple(arms), self._falls_through)
        raise ParseError("a keyword or an operator is out of place")

    def _chain(self, node: "tree_sitter.Node") -> Node:
        """Regrouped from the operators in order, so that precedence is bash's whatever the tree's shape."""
        operators: list[str] = []
        pipelines: list[list[Node]] = [[]]
        pending = [node]
        while pending:
            part = pending.pop()
            if part.type in ("list", "pipeline"):
                pending += reversed(part.children)
            elif part.is_named:
                pipelines[-1].append(self._node(part))
            elif part.type != "|":
                operators.append(part.type)
                pipelines.append([])
        return _joined(pipelines, operators)

    def _conditional(self, children: "list[tree_sitter.Node]") -> Node:
        clauses = [[child for child in children if not child.type.endswith("_clause")]]
        clauses += [child.children for child in children if child.type == "elif_clause"]
        branches = []
        for clause in clauses:
            then = [child.type for child in clause].index("then")
            branches.append((self._block(clause[:then]), self._block(clause[then:])))
        otherwise = [part for child in children if child.type == "else_clause" for part in child.children]
        return syntax.If(tuple(branches), self._block(otherwise))


def _joined(pipelines: list[list[Node]], operators: list[str]) -> Node:
    first, *rest = (each[0] if len(each) == 1 else syntax.Pipeline(tuple(each)) for each in pipelines)
    return syntax.Chain(first, tuple(zip(operators, rest, strict=True))) if rest else first


@cache
def _parser() -> "tree_sitter.Parser":
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))
