"""Likely output of `date` and `mktemp`, so that a simulation can follow names that are made with them."""

import re
import time

from ai_cli.core.records import Act, Step, Target
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.values import Stream


def date(call: Invocation) -> None:
    match call.arguments.words:
        case [form] if re.fullmatch(r"\+(?:%[YymdHMSFs]|[\w .-])+", form):
            text = form[1:].replace("%F", "%Y-%m-%d").replace("%s", str(int(time.time())))
            call.output = Stream.of(time.strftime(text) + "\n")


def mktemp(call: Invocation) -> None:
    if call.arguments.words not in ([], ["-d"]):
        return
    journal = call.ledger.journal
    word = f"{call.scope.text('TMPDIR') or '/tmp'}/tmp.simulated-{journal.site}-{len(call.disk.log)}"
    if path := call.ledger.path(word, call.scope):
        journal.withdraw_unknown()
        call.ledger.change(Step(Target(path, Act.CREATE), is_folder=bool(call.arguments.words)), call.scope)
        call.output, call.succeeds = Stream.of(f"{word}\n"), True
