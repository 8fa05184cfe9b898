"""Readings that fit the words, and that the files show to be a likely mistake. Each gets a question."""

import os

from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.plan import Clause
from ai_cli.translation.mapper.meaning.values import Declined, Path, Reading, listed

INTO = ("files.copy-into", "files.move-into", "sets.copy", "sets.move")
AS = ("files.copy-as", "files.move-as", "files.rename", "files.copy-into-as", "files.move-into-as")


def check(clauses: list[Clause], keys: list[str]) -> None:
    for reading, env in clauses:
        name = reading.pattern.id
        if name == "files.link-into":
            _check_link(reading, env)


def sources_in(reading: Reading) -> list[Path]:
    return list(listed(reading.slots.get("from", ())))


def new_name_in(reading: Reading) -> Path:
    name: Path = reading.slots[reading.pattern.it or "to"]
    return name


def _check_link(reading: Reading, env: Environment) -> None:
    target = reading.slots["target"]
    if not env.exists(target) and env.exists(os.path.join(reading.slots["folder"], target)):
        raise Declined("What should the link be called?")
