"""Checks find's expression."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ai_cli.safety.effects.descriptions import Spec, describe
from ai_cli.safety.effects.handlers.find_syntax import EXECS, Search, Term
from ai_cli.safety.effects.values import is_known
from ai_cli.shell.tools import bsd_lacks
from ai_cli.translation.generator.usage.misfit import Misfit, suggestion
from ai_cli.translation.generator.usage.program import Program
from ai_cli.translation.generator.usage.rules import wrong_value

_OPERATORS = re.compile(r"[()!,]|-[ao]")
_NEWER = re.compile(r"-newer[aBcm][aBcmt]")


def misfits(words: list[str], program: Program) -> Iterator[Misfit]:
    """Stops at the first word that isn't understood, since it may take those after it."""
    described = (describe("find") or {})["flags"]
    search = Search([re.sub(r"^-(?=[()!,]$)", "", word) for word in words], described)  # GNU's takes `-!`
    if program.variant == "BSD" and not search.starts and not search.has("-f"):
        yield Misfit("gives find no folder, which BSD find needs")
    for before, term in pairwise([Term(""), *search.terms]):
        if _OPERATORS.fullmatch(term.name):
            continue
        if not is_known(term.name) or re.search(r"\{.*,", term.name):
            return
        if before.name == "-depth" and program.variant == "BSD" and term.name.lstrip("+-").isdigit():
            return
        found = list(_misfits_of(term, before, described, program))
        yield from found
        if found or not (term.name in described or _NEWER.fullmatch(term.name)) or _is_open(term):
            return
    if search.broken:
        yield Misfit("gives find an unmatched parenthesis, or an operator with no test beside it")


def _misfits_of(term: Term, before: Term, described: Spec, program: Program) -> Iterator[Misfit]:
    name = term.name
    if not name.startswith("-"):
        where = f" after {before.name}" if before.name else ""
        yield Misfit(f"gives find the stray word '{name}'{where}; folders go before all tests")
    elif _is_open(term):
        if all(is_known(word[:1]) for word in term.words[-1:]):
            yield Misfit(f"does not end find's {name} with \\; or with {{}} +")
    elif len(term.words) < len(described.get(name, {}).get("values", ())):
        yield Misfit(f"gives find {name} with no value, which it needs")
    elif not _NEWER.fullmatch(name):
        yield from _unknown(name, program)
        if term.words:
            yield from wrong_value("find", program.entry, name, term.words[0], program.variant)


def _is_open(term: Term) -> bool:
    return term.name in EXECS and term.words[-1:] != (";",) and term.words[-2:] != ("{}", "+")


def _unknown(name: str, program: Program) -> Iterator[Misfit]:
    source = program.manual or program.help_text
    if not source:
        if program.variant == "BSD" and bsd_lacks("find", name):
            yield Misfit(f"gives find the flag {name}, which it does not seem to have", is_sure=False)
    elif name not in source.flags and name not in program.entry["flags"]:
        nearest = suggestion(name, source.flags, program.entry)
        yield Misfit(f"gives find the flag {name}, which it does not have{nearest}")
