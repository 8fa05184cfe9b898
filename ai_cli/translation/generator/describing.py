"""Asks a model what programs do for which ai-cli has no description."""

import json
from collections.abc import Sequence

from ai_cli.core.records import Backend
from ai_cli.providers import Connection, Message, Prompt
from ai_cli.translation.generator import reply
from ai_cli.translation.generator.instructions import SCHEMA

_INSTRUCTIONS = """\
Say in one or two short sentences what the named programs do. Reply with only this JSON:
{"command": "", "explanation": "the sentences"}
If you don't know a program, say so."""
_MOST_PROGRAMS = 5
_LONGEST_DESCRIPTION = 300


def describe(programs: Sequence[str], backend: Backend) -> str:
    """Asks the model what these programs do.

    Only their names are sent, since arguments may hold secrets. Empty where the reply is of no use.
    """
    names = json.dumps([name[-100:] for name in programs[:_MOST_PROGRAMS]])
    with Connection(backend) as model:
        replied = model.ask(Prompt(_INSTRUCTIONS, (Message("user", f"Programs: {names}"),), SCHEMA))
    try:
        return " ".join(reply.read(replied).explanation.split())[:_LONGEST_DESCRIPTION]
    except reply.UnusableError:
        return ""
