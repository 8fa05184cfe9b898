"""Parses a sentence template such as `<show> [last] {count:number} lines` into plain data.

A template is a tuple of nodes. A node is a keyword, or a tuple that starts with its kind.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from ai_cli.translation.intent.words import keys_of
from ai_cli.translation.mapper.grammar.nodes import (
    ANY_ORDER,
    CHOICE,
    CLASS,
    CONSTANT,
    SLOT,
    Class,
    Constant,
    Node,
    Slot,
    Template,
)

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
        return ((SLOT, name, self._slot_type(rest)) if sign == ":" else (CONSTANT, name, rest),)

    def _slot_type(self, name: str) -> str:
        """`typed-NAME` gives the words that a type or a word class takes, as they were typed."""
        with suppress(TemplateError):
            return self._find_type(name)
        if name.startswith("typed-"):
            for find in (self._find_type, self._find_class):
                with suppress(TemplateError):
                    return f"typed:{find(name.removeprefix('typed-'))}"
        raise TemplateError(f"unknown slot type {name}")


def choice(branches: tuple[Template, ...]) -> Node:
    return (CHOICE, branches)


def walk(template: Template) -> "Iterator[str | Class | Slot | Constant]":
    """Every keyword, class, slot and constant."""
    for node in template:
        if isinstance(node, str) or node[0] == CLASS or node[0] == SLOT or node[0] == CONSTANT:
            yield node
        else:
            for branch in node[1]:
                yield from walk(branch)


def phrases_of(template: Template) -> list[tuple[str, ...]]:
    """All that a template of plain words matches."""
    phrases: list[tuple[str, ...]] = [()]
    for node in template:
        if isinstance(node, str):
            ends: list[tuple[str, ...]] = [(node,)]
        elif node[0] == CHOICE:
            ends = [phrase for branch in node[1] for phrase in phrases_of(branch)]
        else:
            raise TemplateError("a synonym is plain words and choices")
        phrases = [phrase + end for phrase in phrases for end in ends]
    return phrases
