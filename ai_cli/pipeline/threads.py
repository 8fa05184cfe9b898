"""Reads a follow-up offline, together with the requests that it continues."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ai_cli.core.records import NoAnswer, Proposal
from ai_cli.pipeline.follow_ups import is_query, merged
from ai_cli.storage.context import Exchange

_REFERENCE_SECONDS = 3600  # after that, the user may no longer have the same files in mind
_PRONOUN = r"(?i)\b(?:it|its|they|them|their|those|these|ones?|this files|that (?:file|folder))\b"

Answered = tuple[tuple[str, str], ...]  # whole requests, each with its command
Translate = Callable[[str, Answered], Proposal | NoAnswer]


class _Restated(NamedTuple):
    """A thread's last line as a whole request."""

    request: str
    after: Answered  # those that it refers to
    answer: Proposal | NoAnswer


def may_refer(line: str, thread: Sequence[Exchange]) -> bool:
    """Whether the line has a pronoun, and a pattern has just answered what that may stand for."""
    if not thread or thread[-1].source != "pattern":
        return False
    if is_query(thread[-1].command):  # after "the biggest order", "it" is a row and not its file
        return False
    return time.time() - thread[-1].time < _REFERENCE_SECONDS and bool(re.search(_PRONOUN, line))


def referring(thread: Sequence[Exchange], line: str, translate: Translate) -> Proposal | NoAnswer | None:
    """The answer or the question for "move them to old", if the patterns can read it after the thread."""
    last = _restated(thread, translate)
    answer = last and translate(line, (*last.after, (last.request, thread[-1].command)))
    is_read = isinstance(answer, Proposal) or (answer and answer.needs_user)
    return answer if is_read else None


def amended(thread: Sequence[Exchange], words: str, translate: Translate) -> Proposal | NoAnswer:
    """Translates the thread's requests and `words` as one request."""
    last = _restated(thread, translate)
    if found := last and _amended(last, thread[-1].command, words, translate):
        return found.answer
    return NoAnswer(f'Offline, "{words}" can\'t be added to "{thread[0].request}". Say the whole request.')


def _restated(thread: Sequence[Exchange], translate: Translate) -> _Restated | None:
    """None unless the requests, read again, still give the last command, or still get a question."""
    if thread[-1].command and thread[-1].source != "pattern":
        return None
    last = _Restated(thread[0].request, (), translate(thread[0].request, ()))
    for before, (line, *_) in pairwise(thread):
        after = (*last.after, (last.request, before.command))
        found = _amended(last, before.command, line, translate)
        last = found or _Restated(line, after, translate(line, after))
    answer, command = last.answer, thread[-1].command
    if isinstance(answer, Proposal):
        return last if answer.command == command else None
    return last if answer.needs_user and command in ("", *(it.command for it in answer.options)) else None


def _amended(last: _Restated, command: str, words: str, translate: Translate) -> _Restated | None:
    readings = (
        _Restated(text, after, translate(text, after)) for text, after in _wordings(last, command, words)
    )
    return next((each for each in readings if _is_one_step(each.answer)), None)


def _wordings(last: _Restated, command: str, words: str) -> Iterator[tuple[str, Answered]]:
    yield from ((text, last.after) for text in merged(last.request, words))
    if some := re.fullmatch(r"(?i)(?:but )?(?:only|just) (?:the )?(.+) ones\W*", words):
        yield f"list the {some[1]} ones", (*last.after, (last.request, command))
        # After "delete them" and "delete the installers": "delete the old ones", "delete the old installers".
        for words_before, noun in (
            (r"\b()(?:them|those|these)\b", " ones"),
            (r"^(\w+ (?:(?:all|the|my) )*)", " "),
        ):
            if found := re.search(words_before, last.request, re.IGNORECASE):
                yield (
                    f"{last.request[: found.end(1)]}{some[1]}{noun}{last.request[found.end() :]}",
                    last.after,
                )


def _is_one_step(answer: Proposal | NoAnswer) -> bool:
    """Whether the mapper read a merged request as one step, or has a question about it.

    Read as a further step, an amendment would leave the first step as wide as it was.
    """
    if isinstance(answer, Proposal):
        return not answer.steps
    return answer.needs_user and not any(option.proposal.steps for option in answer.options)
