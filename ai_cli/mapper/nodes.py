"""The compiled form of a sentence template, shared by the compiler and the matcher."""

from typing import Any

Node = Any  # a keyword, or one of the tuples below; plain data, since it is cached with marshal
Template = tuple[Node, ...]

CHOICE = 0  # (CHOICE, branches by their first keyword, other branches)
ANY_ORDER = 1  # (ANY_ORDER, parts)
CLASS = 2  # (CLASS, name)
SLOT = 3  # (SLOT, name, type)
CONSTANT = 4  # (CONSTANT, name, text)
