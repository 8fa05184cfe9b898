"""For an option whose blanks are filled one by one: its command so far, and whether a value fits."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from ai_cli.core.records import Blank, NoAnswer, Origin, Place, Proposal
from ai_cli.translation.intent.words import split
from ai_cli.translation.mapper import loading, translator
from ai_cli.translation.mapper.grammar.matcher import Matcher
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.plan import Earlier
from ai_cli.translation.mapper.meaning.values import Declined
from ai_cli.translation.mapper.search import blanks
from ai_cli.translation.mapper.slot_types import SLOT_TYPES

Values = Mapping[str, Sequence[str]]  # by a blank's name; several for a list


def so_far(origin: Origin, values: Values, place: Place) -> Proposal | NoAnswer:
    """A sample stands in for each value that is still to come."""
    env = Environment.of(place)
    rest = [part for part in origin.request if isinstance(part, Blank) and part.name not in values]
    return translator.completed(
        *_one_value_each(origin, values), loading.load(), blanks.with_samples(env, rest)
    )


def request_of(origin: Origin, values: Values) -> str:
    return blanks.sentence(*_one_value_each(origin, values))


def stays_one_value(blank: Blank, value: str, place: Place) -> bool:
    """Whether all of it is read as the blank's value. What can't be quoted might be read as further words."""
    text = request_of(Origin((blank,), "", "", ""), {blank.name: [value]})
    words = split(text)
    if len(words) < 2:
        return bool(words) and "\0" not in value
    matcher = Matcher(text, words, loading.load(), SLOT_TYPES, Environment.of(place), Earlier())
    with suppress(Declined):
        return any(end == len(words) for end, _, _ in matcher.read(blank.slot_type, 0))
    return False


def _one_value_each(origin: Origin, values: Values) -> tuple[Origin, dict[str, str]]:
    """A blank with a list becomes several, joined by "and"."""
    parts: list[str | Blank] = []
    single: dict[str, str] = {}
    for part in origin.request:
        if isinstance(part, str):
            parts.append(part)
            continue
        for number, value in enumerate(values.get(part.name, [part.sample])):
            single[name := f"{part.name} {number}"] = value
            parts += ["and"] * bool(number) + [part._replace(name=name)]
    return origin._replace(request=tuple(parts)), single
