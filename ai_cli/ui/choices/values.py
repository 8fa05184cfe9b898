"""Asks for an option's missing values, one by one. What is typed is a value, never shell text."""

import re
import shlex
from contextlib import suppress

from ai_cli.core.records import Blank, NoAnswer, Option, Place, Proposal
from ai_cli.pipeline.session import Session
from ai_cli.translation.intent.words import split
from ai_cli.translation.mapper import filling
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.ui.choices.defaults import default_for, is_new, likely_ending
from ai_cli.ui.console import Console
from ai_cli.ui.screen import from_visible

_PATHS = ("file", "folder", "path")
_UNITS = ("seconds", "minutes", "hours", "days")
_NOT_READ = ("not-understood", "name-needed", "quotes-needed", "stray-quote", "notation")
_EXAMPLES = {
    "number": "10", "ordinal": "3rd", "port": "8080", "mode": "644", "size": "100MB", "age": "7 days",
    "duration": "10 minutes", "date": "2024-03-01", "time": "14:30", "expression": "2 * 21",
    "url": "https://example.com", "host": "example.com", "variable": "PATH", "extension": ".txt",
}  # fmt: skip
_NOUNS = {"age": "an age", "expression": "a sum", "extension": "an extension", "ordinal": "a position"}


def fill_in(option: Option, console: Console, session: Session) -> tuple[Proposal | NoAnswer, str] | None:
    """The command, or a further question with options, and its request. `None` if the user backs out."""
    assert option.origin
    answer: Proposal | NoAnswer = option.proposal
    values: dict[str, list[str]] = {}
    if option.missing:
        console.err.command(option.command, session.place.shell)
    # A new file is named after the others, so it comes last.
    for blank in sorted(option.missing, key=is_new):
        default = default_for(blank, option, values, session.place)
        while True:
            if not (typed := _ask(blank, default, console, session)):
                return None
            values[blank.name] = _meant(blank, typed, session.place)
            if not all(filling.stays_one_value(blank, item, session.place) for item in values[blank.name]):
                console.notice(_why_invalid(blank))
                continue
            answer = filling.so_far(option.origin, values, session.place)
            if not (objection := _objection(answer, blank, is_last=len(values) == len(option.missing))):
                break
            console.notice(objection)
    return answer, filling.request_of(option.origin, values)


def _ask(blank: Blank, default: str, console: Console, session: Session) -> str:
    from ai_cli.ui.completion import ValueCompleter

    assert console.asker
    label = blank.name + (f" ({blank.ending})" if blank.ending else "") + (f" [{default}]" if default else "")
    ending = likely_ending(blank) if blank.kind == "file" else ""
    typed = console.asker.ask_value(f"{label}: ", ValueCompleter(blank, ending, session.place))
    if typed and typed.strip():
        session.note_typed(typed, blank.name)
        return typed
    return "" if typed is None else default


def _meant(blank: Blank, typed: str, place: Place) -> list[str]:
    """What exists is meant as it is. Otherwise quotes hold one value, and paths and names may be several."""
    exists = Environment.of(place).exists
    text = typed.strip()
    if blank.kind in _PATHS and (name := next(filter(exists, (typed, text, from_visible(text))), "")):
        return [name]
    if blank.kind in (*_PATHS, "name") and " " not in blank.sample:
        with suppress(ValueError):
            items = shlex.split(text)
            if all(item and (blank.kind == "name" or exists(item) or "*" in item) for item in items):
                return items
    if len(words := split(text)) == 1 and words[0].quoted and words[0].end == len(text):
        return [words[0].text]
    lacks_unit = text.isdecimal() and blank.kind != "number" and blank.name in _UNITS
    return [f"{text} {blank.name}" if lacks_unit else text]


def _objection(answer: Proposal | NoAnswer, blank: Blank, is_last: bool) -> str:
    """Why the value is asked for again. Until the last one, a question may be due to the samples."""
    if isinstance(answer, Proposal) or answer.options:
        return ""
    return _why_invalid(blank) if answer.code in _NOT_READ else answer.reason if is_last else ""


def _why_invalid(blank: Blank) -> str:
    if example := _EXAMPLES.get(blank.kind):
        return f"That is not {_NOUNS.get(blank.kind, f'a {blank.kind}')}. Try {example}."
    refusal = f"That can't be the {blank.name.replace('-', ' ')} here."
    if blank.kind in _PATHS:
        return f"{refusal} Tab lists the {f'{blank.ending} {blank.kind}'.strip()}s."
    shape = re.sub(r"(?i)zq(\d+x)?", "x", blank.sample)
    return f"{refusal} It should look like {shape}." if blank.kind == "name" and shape != "x" else refusal
