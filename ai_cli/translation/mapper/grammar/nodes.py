"""The compiled form of a sentence template, shared by the compiler and the matcher."""

from typing import Any

Node = Any  # a keyword, or one of the tuples below; plain data, since it is cached with marshal
Template = tuple[Node, ...]
Words = frozenset[str] | None  # one of these; None for any word
Branch = tuple[Words, Any]  # a word that must be still to come, and a template or a lone keyword

CHOICE = 0  # (CHOICE, branches by their first keyword, other branches, whether it may be left out)
ANY_ORDER = 1  # (ANY_ORDER, parts)
CLASS = 2  # (CLASS, name)
SLOT = 3  # (SLOT, name, type)
CONSTANT = 4  # (CONSTANT, name, text)
