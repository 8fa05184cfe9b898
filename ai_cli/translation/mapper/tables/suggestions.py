"""Sentences to offer for a request about a table that can't be read as it stands."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from ai_cli.core.formatting import some_of
from ai_cli.translation.intent.words import Word
from ai_cli.translation.mapper.grammar.matcher import Matcher
from ai_cli.translation.mapper.meaning.values import Declined
from ai_cli.translation.mapper.tables import reader
from ai_cli.translation.mapper.tables.columns import UnreadError, singular
from ai_cli.translation.mapper.tables.files import Files, files_in

_SHOWN_HEADINGS = 12


class Suggestion(NamedTuple):
    sentence: str
    unread: tuple[str, ...] = ()


def without_unread(matcher: Matcher) -> tuple[str, list[Suggestion]]:
    """What the table has, in a sentence, and the request less the words that keep it from being read."""
    try:
        files = files_in(matcher, 0, len(matcher.words))
    except UnreadError:
        return "", []
    if missing := next(
        (path for path in files.sources if "*" not in path and not matcher.env.exists(path)), ""
    ):
        return f"{missing} does not exist.", []
    headings = some_of(files.tables[0].headings, _SHOWN_HEADINGS)
    found = dict.fromkeys(_shortened(matcher, files))
    return f"{files.sources[0]} has the columns {headings}.", list(found)


def _shortened(matcher: Matcher, files: Files) -> Iterator[Suggestion]:
    """A remark may go from before or after any request. Other words go only if it changes no table."""
    end, keys, words = len(matcher.words), matcher.keys, matcher.words
    pauses = [at for at in range(end) if keys[at] == ","]
    starts = [at + 1 for at in pauses if at < min(files.spans) or keys[at + 1] == "so"]
    stops = [
        at
        for at in range(max(files.spans), end)
        if keys[at] == "so" or (at in pauses and words[at].text != ",")
    ]
    parts = [(start, stop) for start in (0, *starts) for stop in (end, *stops[:1]) if start < stop]
    for may_skip in (False, True):
        for start, stop in reversed(parts) if may_skip else parts[1:]:
            with suppress(Declined):
                found = reader.statements(matcher, start, stop, may_skip)
                for _, _, unread in (each for each in found if each[0].action != "edit" or not each[2]):
                    yield _without(matcher, {*words[:start], *unread, *words[stop:]})
                    if len(unread) == 1 and files.tables[0].is_log and (start, stop) == (0, end):
                        yield _as_search(matcher, unread[0])
                    return


def _as_search(matcher: Matcher, word: Word) -> Suggestion:
    """A log may have the word beyond the lines that were looked at."""
    return Suggestion(f'{matcher.request[: word.start]}"{singular(word.text)}"{matcher.request[word.end :]}')


def _without(matcher: Matcher, skipped: set[Word]) -> Suggestion:
    kept, unread = list[str](), list[str]()
    for is_skipped, run in groupby(matcher.words, skipped.__contains__):
        words = list(run)
        (unread if is_skipped else kept).append(matcher.request[words[0].start : words[-1].end])
    return Suggestion(" ".join(kept), tuple(filter(None, (text.strip(",.;:?! ") for text in unread))))
