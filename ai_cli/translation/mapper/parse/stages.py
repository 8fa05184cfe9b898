"""How the stages of a pipeline of text fit together."""

from ai_cli.translation.mapper.grammar.library import Form
from ai_cli.translation.mapper.grammar.matcher import Earlier, Matcher
from ai_cli.translation.mapper.meaning.plan import Clause
from ai_cli.translation.mapper.meaning.values import (
    Reading,
    paths_in,
    sources_of,
)


def edits_a_part(reading: Reading, earlier: Earlier) -> bool:
    """To "replace a with b in column 2 of t.csv" is not to print that column alone."""
    if not isinstance(reading.slots.get("in"), Reading):
        return False
    from ai_cli.translation.mapper.parse import edits

    return edits.rewrites_text(reading) and edits.is_of_a_part(reading, earlier.output)


def below_removed_header(reading: Reading, done: list[Clause]) -> Reading:
    """After "remove the first line of t.csv", the header that the file now has will be gone."""
    file = reading.slots.get("in", reading.slots.get("file"))
    for slots in (clause.reading.slots for clause in done):
        script = getattr(slots.get("script"), "meaning", "")
        if isinstance(file, str) and slots.get("in") == file and script.startswith(("1d", "1,")):
            return Reading(reading.pattern, reading.slots | {"headless": True})
    return reading


def as_meant(reading: Reading, matcher: Matcher, end: int) -> Reading:
    is_stage = isinstance(reading.slots.get("in"), Reading)
    if not (is_stage or reading.pattern.id.startswith(("editing.", "parts.", "text.show-output"))):
        return reading
    from ai_cli.translation.mapper.parse import edits, ordering

    if edits.is_of_a_part(reading, matcher.earlier.output):
        reading = Reading(reading.pattern, reading.slots | {"of_part": True})
    return edits.as_meant(ordering.as_meant(reading, matcher, end) if is_stage else reading, matcher, end)


def is_saved(reading: Reading) -> bool:
    is_shown = reading.pattern.id == "text.show-output"
    return bool(sources_of(reading.slots) and (paths_in(reading.slots) or is_shown))


def shows(matcher: Matcher, form: Form, start: int, reading: Reading) -> bool:
    is_stage = any(isinstance(value, Reading) for value in reading.slots.values())
    asks_to_see = bool(matcher.read("words:words.report", start))
    return (
        form.kind == "noun"
        or bool(reading.pattern.finds)
        or bool(reading.pattern.lines)
        or is_stage
        or asks_to_see
    )
