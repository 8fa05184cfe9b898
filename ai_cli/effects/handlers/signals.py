"""kill, for which a word's place decides whether it is a signal or every process."""

from ai_cli.effects.invocation import Invocation
from ai_cli.records import Risk


def kill(call: Invocation) -> None:
    words = call.arguments.words
    if "-1" in words[1:]:
        call.ledger.concern(Risk.CRITICAL, "kill signals every process that it may")
    elif "1" in call.operands and not call.arguments.has("-HUP") and words[0] != "-1":
        call.ledger.concern(Risk.CRITICAL, "kill signals the first process, which the system needs")
