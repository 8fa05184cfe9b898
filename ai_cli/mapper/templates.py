"""Parses a sentence template such as `<show> [last] {count:number} lines` into plain data.

A template is a tuple of nodes. A node is a keyword, or a tuple that starts with its kind.
"""

import re
from collections.abc import Callable, Iterator

from ai_cli.intent.words import keys_of
from ai_cli.mapper.nodes import ANY_ORDER, CHOICE, CLASS, CONSTANT, SLOT, Node, Template

_TOKEN = re.compile(r"\{[^{}]*\}|<[\w.-]+>|[][()|;]|[^][\s()|;{}<>]+|\S")
_CLOSER = {"(": ")", "[": "]"}


class TemplateError(ValueError):
    """A fault in a pattern file. The compiler adds where it is."""


class Parser:
    """`find_class` and `find_type` give a name's full form, or raise `TemplateError`."""

    def __init__(self, find_class: Callable[[str], str], find_type: Callable[[str], str]) -> None:
        self._find_class = find_class
        self._find_type = find_type

    def parse(self, text: str) -> Template:
        try:
            return self._group(iter(_TOKEN.findall(text)), "")
        except TemplateError as error:
            raise TemplateError(f'{error} in "{text}"') from None

    def _group(self, tokens: Iterator[str], closer: str) -> Template:
        branches: list[list[Node]] = [[]]
        separators = set()
        while (token := next(tokens, "")) != closer:
            if token in ("|", ";"):
                separators.add(token)
                branches.append([])
            elif not token:
                raise TemplateError(f"a closing {closer} is missing")
            else:
                branches[-1] += self._element(token, tokens)
        if len(separators) > 1:
            raise TemplateError("| and ; need brackets between them")
        parts = tuple(map(tuple, branches))
        if ";" in separators:
            parts = (((ANY_ORDER, parts),),)
        if closer == "]":
            parts += ((),)
        return parts[0] if len(parts) == 1 else (choice(parts),)

    def _element(self, token: str, tokens: Iterator[str]) -> Template:
        if token in _CLOSER:
            return self._group(tokens, _CLOSER[token])
        if token in "{}<>)]":
            raise TemplateError(f"a stray {token}")
        if token[0] == "<":
            return ((CLASS, self._find_class(token[1:-1])),)
        if token[0] != "{":
            return tuple(keys_of(token))
        if not (slot := re.fullmatch(r"\{(\w+)([:=])(.*)\}", token)):
            raise TemplateError(f"{token} should be {{name:type}} or {{name=text}}")
        name, sign, rest = slot.groups()
        return ((SLOT, name, self._find_type(rest)) if sign == ":" else (CONSTANT, name, rest),)


def choice(branches: tuple[Template, ...]) -> Node:
    """Branches are filed by their first keyword, so that matching tries only those that can fit."""
    by_keyword: dict[str, list[Template]] = {}
    others = []
    for branch in branches:
        keywords = _first_keywords(branch)
        if keywords is None:
            others.append(branch)
        for keyword in keywords or ():
            by_keyword.setdefault(keyword, []).append(branch)
    return (CHOICE, by_keyword, tuple(others))


def branches_of(node: Node) -> list[Template]:
    if node[0] == ANY_ORDER:
        return list(node[1])
    filed = [branch for branches in node[1].values() for branch in branches]
    return list({id(branch): branch for branch in (*filed, *node[2])}.values())


def walk(template: Template) -> Iterator[Node]:
    """Every keyword, class, slot and constant."""
    for node in template:
        if node[0] in (CHOICE, ANY_ORDER):
            for branch in branches_of(node):
                yield from walk(branch)
        else:
            yield node


def _first_keywords(template: Template) -> list[str] | None:
    """None where the template may start with something other than a keyword."""
    keywords: list[str] = []
    for node in template:
        if isinstance(node, str):
            return list(dict.fromkeys([*keywords, node]))
        if node[0] != CHOICE or node[2] not in ((), ((),)):
            return None
        keywords += node[1]
        if not node[2]:
            return list(dict.fromkeys(keywords))
    return None
