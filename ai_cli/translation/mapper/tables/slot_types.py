"""The slot types of table requests. What reads one is loaded only for a clause that names a table."""

from collections.abc import Iterable
from functools import partial

from ai_cli.tables.formats import PLAIN_TEXT, format_of
from ai_cli.translation.mapper.grammar.matcher import Match, Matcher, SlotType

_KINDS = ("csv", "tsv", "json", "jsonl", "parquet", "spreadsheet", "log")  # as in "the sales csv"
_FIRST_LINE = 400  # characters


def _request(matcher: Matcher, at: int) -> Iterable[Match]:
    if not may_be_about_a_table(matcher, at):
        return ()
    from ai_cli.translation.mapper.tables import reader

    return reader.request(matcher, at)


def may_be_about_a_table(matcher: Matcher, at: int) -> bool:
    keys, env = matcher.keys[at:], matcher.env
    if keys[0] in matcher.library.keywords("words:query.other-verb"):
        return False
    for word in matcher.words[at:]:
        kind = format_of(word.text)
        if kind in ("csv", "tsv") or (kind and ("*" in word.text or env.is_file(word.text))):
            return True
        if kind and any(name.endswith(f" {word.text}") for name in env.names_in(".")):  # spaces, no quotes
            return True
        if word.text.lower().endswith(PLAIN_TEXT):  # if the request has one of its headings
            header = env.text_of(word.text, _FIRST_LINE).partition("\n")[0].lower()
            if any(mark in header and not set(header.split(mark)).isdisjoint(keys) for mark in ",;\t|"):
                return True
    starts = (place for place in range(at, len(matcher.words)) if matcher.keys[place] in ("the", "my", "our"))
    described = (path for place in starts for _, _, path in matcher.paths("settled-path", place))
    return not set(keys).isdisjoint(_KINDS) and any(map(format_of, described))


def says(matcher: Matcher, word_class: str, within: int | None = None) -> bool:
    return not set(matcher.keys[:within]).isdisjoint(matcher.library.keywords(f"words:query.{word_class}"))


def is_question(matcher: Matcher) -> bool:
    return says(matcher, "of-figures") or says(matcher, "asking", within=2)


def _value(name: str, matcher: Matcher, at: int) -> Iterable[Match]:
    from ai_cli.translation.mapper.tables.values import TYPES

    return TYPES[name](matcher, at)


SLOT_TYPES: dict[str, SlotType] = {
    "table-request": _request,
    "no-words": lambda matcher, at: (),  # for a pattern that is only ever picked by its role
    **{name: partial(_value, name) for name in ("table-number", "table-text", "table-path", "table-time")},
}
