"""A request as steps."""

from typing import NamedTuple

from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.values import Reading


class Clause(NamedTuple):
    reading: Reading
    env: Environment  # as the clauses before it leave them


class Parse(NamedTuple):
    """One way to read a whole request."""

    clauses: list[Clause]
    cost: int = 0
    notes: tuple[str, ...] = ()  # what the user should be told of the reading
