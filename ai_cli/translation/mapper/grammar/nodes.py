"""The nodes of a sentence template: keywords and tagged tuples, which marshal can cache.

The types are quoted so that they cost nothing to import.
"""

from typing import Final, Literal, TypeAlias

CHOICE: Final = 0
ANY_ORDER: Final = 1
CLASS: Final = 2
SLOT: Final = 3
CONSTANT: Final = 4

Class: TypeAlias = "tuple[Literal[2], str]"  # its name
Slot: TypeAlias = "tuple[Literal[3], str, str]"  # its name and its type
Constant: TypeAlias = "tuple[Literal[4], str, str]"  # a slot's name and its text
Words: TypeAlias = frozenset[str] | None  # one of these; None for any word

# As parsed. A choice has its branches, and an any-order group its parts.
Group: TypeAlias = "tuple[Literal[0], tuple[Template, ...]] | tuple[Literal[1], tuple[Template, ...]]"
Node: TypeAlias = "str | Group | Class | Slot | Constant"
Template: TypeAlias = "tuple[Node, ...]"

# As indexed for the matcher. A choice has branches by their first keyword, other branches, and whether
# it may be left out. A branch has a word that must be still to come, and a template or a lone keyword.
Branches: TypeAlias = "tuple[tuple[Words, Indexed | str], ...]"
Choice: TypeAlias = "tuple[Literal[0], dict[str, Branches], Branches, bool]"
IndexedNode: TypeAlias = "str | Choice | tuple[Literal[1], tuple[Indexed, ...]] | Class | Slot | Constant"
Indexed: TypeAlias = "tuple[IndexedNode, ...]"
