"""The syntax tree of a bash command."""

from typing import NamedTuple, TypeAlias

from ai_cli.core.errors import LimitError

MAX_LENGTH = 100_000
MAX_NESTING = 32


class ParseError(Exception):
    """The text is not bash, or is bash whose reading is in doubt."""


def too_deep() -> LimitError:
    return LimitError(f"the command is nested more than {MAX_NESTING} levels deep; put it in a script")


class Text(NamedTuple):
    value: str
    quoted: bool


class Parameter(NamedTuple):
    """`$name` or `${name OPERATOR argument}`. The operator `...` stands for the rarer forms."""

    name: str
    quoted: bool
    operator: str = ""
    argument: "Word | None" = None


class Substitution(NamedTuple):
    """`$(body)` or backticks; with `<` or `>` as its kind, a process substitution."""

    body: "Node"
    quoted: bool
    kind: str = "$"


class Arithmetic(NamedTuple):
    expression: "Word"


class Array(NamedTuple):
    items: "tuple[Word, ...]"


Part: TypeAlias = Text | Parameter | Substitution | Arithmetic | Array


class Word(NamedTuple):
    parts: tuple[Part, ...]
    source: str

    @property
    def bare(self) -> str:
        """Its text if nothing in it is quoted or expanded, as in a keyword, and else nothing."""
        first = self.parts[0] if len(self.parts) == 1 else None
        return first.value if isinstance(first, Text) and not first.quoted else ""


class Redirect:
    """For a here-document, `target` becomes its body once the end of the line has been read."""

    def __init__(self, descriptor: str, operator: str, target: Word) -> None:
        self.descriptor = descriptor
        self.operator = operator
        self.target = target
        self.source = f"{descriptor}{operator}{'' if operator.endswith('&') else ' '}{target.source}"


class Simple(NamedTuple):
    """Assignments, then a program and its arguments. `[[ … ]]` and `(( … ))` take this form too."""

    words: list[Word]
    redirects: list[Redirect]


class Pipeline(NamedTuple):
    stages: "tuple[Node, ...]"


class Not(NamedTuple):
    body: "Node"


class Chain(NamedTuple):
    """Commands joined by `&&` and `||`."""

    first: "Node"
    rest: "tuple[tuple[str, Node], ...]"


class Block(NamedTuple):
    items: "tuple[Node, ...]"


class Subshell(NamedTuple):
    body: "Node"
    background: bool = False


class Redirected(NamedTuple):
    body: "Node"
    redirects: list[Redirect]


class If(NamedTuple):
    branches: "tuple[tuple[Node, Node], ...]"  # each a condition and what it guards
    otherwise: "Node"


class While(NamedTuple):
    condition: "Node"
    body: "Node"
    until: bool = False


class For(NamedTuple):
    name: str
    words: tuple[Word, ...]
    body: "Node"


class Case(NamedTuple):
    subject: Word
    arms: "tuple[tuple[tuple[Word, ...], Node], ...]"
    falls_through: bool = False  # some arm ends in `;&`


class Function(NamedTuple):
    name: str
    body: "Node"


Node: TypeAlias = (
    Simple | Pipeline | Not | Chain | Block | Subshell | Redirected | If | While | For | Case | Function
)
