"""Sentences to offer for a request about a table that can't be read as it stands."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from ai_cli.core.formatting import some_of
from ai_cli.translation.intent.words import Word
from ai_cli.translation.mapper.grammar.matcher import Matcher
from ai_cli.translation.mapper.meaning.values import Declined
from ai_cli.translation.mapper.tables import money, reader
from ai_cli.translation.mapper.tables.columns import UnreadError, singular
from ai_cli.translation.mapper.tables.descriptions import quoted
from ai_cli.translation.mapper.tables.files import Files, files_in
from ai_cli.translation.mapper.tables.slot_types import is_question, says
from ai_cli.translation.mapper.tables.tokens import PASSED_OVER

_SHOWN_HEADINGS = 20
_MOST_UNREAD = 2
_OWN = ("column", "value", "kind", "flow")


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
    found = dict.fromkeys(_shortened(matcher, files)) or _overviews(matcher, files)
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
                    if (
                        len(unread) == 1
                        and (start, stop) == (0, end)
                        and _may_be_sought(matcher, unread[0], files)
                    ):
                        yield _as_search(matcher, unread[0])
                    return


def _overviews(matcher: Matcher, files: Files) -> list[Suggestion]:
    """Places to start from, for a question of which no part can be answered."""
    cut = next(reader.cuts(matcher, 0, len(matcher.words), may_skip=True), None)
    if not cut or files.target or not is_question(matcher) or any(it.kind == "action" for it in cut.tokens):
        return []
    unread = [it for it in cut.tokens if it.kind == "unread"]
    words = tuple(matcher.typed(it.start, it.end) for it in unread)
    starts = ("errors per hour in", "requests per hour in") if files.tables[0].is_log else ("summarize",)
    return [Suggestion(f"{start} {quoted(files.sources[0])}", words) for start in starts] * bool(words)


def is_spoken_of(matcher: Matcher, is_in_session: bool = False) -> bool:
    """Whether a request has one of its table's headings or values, and few unknown words.

    After another question about that table, a question with one unknown word will do.
    """
    cut = next(reader.cuts(matcher, 0, len(matcher.words), may_skip=True), None)
    tokens = [it for it in cut.tokens if not it.note and it.detail != "who"] if cut else []
    is_ledger = bool(cut and money.has_flow("out", cut.columns))
    is_own = any(it.kind in _OWN or (it.kind == "rows" and (it.columns or is_ledger)) for it in tokens)
    unread = sum(it.kind == "unread" for it in tokens)
    is_near = is_in_session and bool(cut) and is_question(matcher) and not says(matcher, "of-the-system")
    return unread <= _MOST_UNREAD if is_own else is_near and unread == 1


def _may_be_sought(matcher: Matcher, word: Word, files: Files) -> bool:
    """In a log's lines. Right after a column, it would be sought in that column."""
    if not files.tables[0].is_log or len(word.text) < 3:
        return False
    cut = next(reader.cuts(matcher, 0, len(matcher.words), may_skip=True))
    earlier = [
        it.kind
        for it in cut.tokens
        if cut.matcher.words[it.start].start < word.start and it.kind not in PASSED_OVER
    ]
    return earlier[-1:] != ["column"]


def _as_search(matcher: Matcher, word: Word) -> Suggestion:
    """A log may have the word beyond the lines that were looked at."""
    return Suggestion(f'{matcher.request[: word.start]}"{singular(word.text)}"{matcher.request[word.end :]}')


def _without(matcher: Matcher, skipped: set[Word]) -> Suggestion:
    kept, unread = list[str](), list[str]()
    for is_skipped, run in groupby(matcher.words, skipped.__contains__):
        words = list(run)
        (unread if is_skipped else kept).append(matcher.request[words[0].start : words[-1].end])
    return Suggestion(" ".join(kept), tuple(filter(None, (text.strip(",.;:?! ") for text in unread))))
