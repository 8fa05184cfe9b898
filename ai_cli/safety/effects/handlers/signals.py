"""kill, for which a word's place decides whether it is a signal, a question or every process."""

from ai_cli.core.records import Risk
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.values import may_be_flag

_QUESTIONS = ("-0", "-l", "-L", "--list")


def kill(call: Invocation) -> None:
    first, *rest = call.arguments.words or ["-l"]
    if first in _QUESTIONS and not any(word.startswith("-") or may_be_flag(word) for word in rest):
        return
    call.ledger.beyond("a signal to processes")
    if "-1" in rest:
        call.ledger.concern(Risk.CRITICAL, "kill signals every process that it may")
    elif "1" in call.operands and not call.arguments.has("-HUP") and first != "-1":
        call.ledger.concern(Risk.CRITICAL, "kill signals the first process, which the system needs")
    else:
        call.ledger.concern(Risk.HIGH, "kill signals processes")
