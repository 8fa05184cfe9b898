"""Looks up a program's description, unpacking only those that a command names."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

from ai_cli.core import catalog, locations
from ai_cli.safety.effects.globbing import matches
from ai_cli.tables.call import is_query

Spec = dict[str, Any]  # a command, a flag, an operand or a rule, as schema.py compiles it
PATTERNS = " patterns"


@lru_cache(maxsize=1024)
def describe(program: str) -> Spec | None:
    """Looks up a program's description.

    An interpreter's description also serves its versions, such as `perl5.36` and `bash-5.2`.
    """
    description = _look_up(program)
    if description is None and program[-1:].isdigit():
        general = _look_up(re.sub(r"-?\d[\d.]*$", "", program[:100]))
        return general if general and is_interpreter(general) else None
    return description


def describe_call(words: Sequence[str]) -> Spec | None:
    """The description that a call goes by. That of ai-cli is for a query alone."""
    description = describe(os.path.basename(words[0]))
    return (
        None
        if description and description.get("code") == "query" and not is_query(words[1:])
        else description
    )


def is_interpreter(program: Spec) -> bool:
    runs_scripts = any(slot["role"] == "script" for slot in program.get("operands", ()))
    return runs_scripts and program.get("code") != "source"


def _look_up(program: str) -> Spec | None:
    entries = _catalog()
    if program == PATTERNS:
        return None
    if program not in entries:
        program = next((pattern for pattern in entries[PATTERNS] if matches(pattern, program)), "")
    entry = entries.get(program)
    description: Spec | None = entries[entry] if isinstance(entry, str) else entry
    return description


@cache
def _catalog() -> catalog.Catalog:
    return catalog.load("programs", _compile, os.path.join(locations.config_dir(), "programs"))


def _compile(documents: catalog.Documents) -> Mapping[str, Any]:
    from ai_cli.safety.effects.schema import compile_descriptions

    return compile_descriptions(documents)
