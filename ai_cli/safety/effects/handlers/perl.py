"""Perl and Ruby one-liners, whose `-i` replaces each file by what they print."""

import re

from ai_cli.core.records import Act
from ai_cli.safety.effects.handlers.sed import empties
from ai_cli.safety.effects.handlers.sed_script import UnclearError, parse
from ai_cli.safety.effects.invocation import Invocation

_FILTER = r"\s*(?:print|puts)(?: \$_)? +(if|unless) +(/[^/]+/)[\s;]*"
_CLEARS = r"""\s*(?:\$_\s*=\s*(?:''|""|undef|nil)|undef \$_)[\s;]*"""


def one_liner(call: Invocation) -> None:
    arguments = call.arguments
    if not (arguments.has("-i") and arguments.has("-e")):
        call.apply_operands()
        return
    script, quiet = _as_sed("\n".join(arguments.values("-e"))), not arguments.has("-p")
    try:
        commands = parse(script) if arguments.has("-n", "-p") and not arguments.value("-i") else None
    except UnclearError:
        commands = None
    for word in call.operands:
        emptied = commands is not None and empties(call, word, commands, "perl", quiet)
        call.ledger.write(word, call.scope, Act.WRITE, edits=True, empties=emptied)


def _as_sed(code: str) -> str:
    """A sed script that keeps the same lines. Where there is none, `p` keeps them all."""
    if found := re.fullmatch(_FILTER, code):
        return found[2] + ("p" if found[1] == "if" else "!p")
    if found := re.fullmatch(r"\s*(s/[^/]+//)[gsm]*[\s;]*", code):
        return found[1] + "g"
    if re.fullmatch(_CLEARS, code):
        return "d"
    return "p" if re.search(r"\b(?:print|say|put[sc]|(?:sys)?write|pp?\b)|<<", code) else ""
