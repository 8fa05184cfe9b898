"""Reads a follow-up offline, together with the requests that it continues."""

import re
import time
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ai_cli.core.records import NoAnswer, Place, Proposal
from ai_cli.pipeline.follow_ups import is_query, merged
from ai_cli.storage.context import Exchange
from ai_cli.translation import mapper

_REFERENCE_SECONDS = 3600  # after that, the user may no longer have the same files in mind
_PRONOUN = r"(?i)\b(?:it|its|they|them|their|those|these|ones?|this files|that)\b"
_POINTER = (
    r"(?i)\b(?:there|rest|remaining|others?|else|left|the (?:folder|zip|archive)|(?:top|first) \d+)\b"
    r"|^how many\W*$"
)
_LEAD_IN = r"(?i)^(?:(?:actually|no|wait|oh|ok|okay|hmm|sorry|yeah|yes|now|then|please)\b[\s,.!]*)+"
_SAME_FOR = r"(?i)(?:and )?(?:(?:do )?(?:the )?same(?: thing)? (?:for|with|to)|(?:what|how) about) (.+)"
_ALSO = r"(?i)(?:(?:and )?also|plus) (.+)|(?:and )?(.+?),? (?:too|as well|also)|and (.+)"
_TOP = r"(?i)(?:(?:show|list|give|me|just|only|the) )*(?:top|first) (\d+)(?: only)?"
_ONLY = r"(?i)(?:but )?(?:only|just) (.+)|(.+) only"

Answered = tuple[tuple[str, str], ...]  # whole requests, each with its command


class _Restated(NamedTuple):
    """A thread's last line as a whole request."""

    request: str
    after: Answered  # those that it refers to
    answer: Proposal | NoAnswer


def has_pronoun(line: str) -> bool:
    return bool(re.search(_PRONOUN, line))


def may_refer(line: str, thread: Sequence[Exchange]) -> bool:
    """Whether the line leans on an earlier one, and a pattern has just answered that."""
    if not thread or thread[-1].source != "pattern":
        return False
    if is_query(thread[-1].command):  # after "the biggest order", "it" is a row and not its file
        return False
    leans = (
        has_pronoun(line)
        or re.search(_POINTER, line)
        or any(re.fullmatch(it, _bare(line)) for it in (_SAME_FOR, _ALSO, _ONLY))
    )
    return time.time() - thread[-1].time < _REFERENCE_SECONDS and bool(leans)


def referring(thread: Sequence[Exchange], line: str, place: Place) -> Proposal | NoAnswer | None:
    """The answer or the question for "move them to old", if the patterns can read it after the thread."""
    last = _restated(thread, place)
    answer = last and _continued(last, thread[-1], line, place).answer
    return answer if isinstance(answer, Proposal) or (answer and answer.needs_user) else None


def amended(thread: Sequence[Exchange], words: str, place: Place) -> Proposal | NoAnswer:
    """Translates the thread's requests and `words` as one request."""
    last = _restated(thread, place)
    if found := last and _amended(last, thread[-1], words, place):
        return found.answer
    return NoAnswer(f'Offline, "{words}" can\'t be added to "{thread[0].request}". Say the whole request.')


def _restated(thread: Sequence[Exchange], place: Place) -> _Restated | None:
    """None if the requests now read otherwise, unless the last has changed the files since."""
    if thread[-1].command and thread[-1].source != "pattern":
        return None
    last = _Restated(thread[0].request, (), mapper.translate(thread[0].request, place))
    for before, (line, *_) in pairwise(thread):
        last = _continued(last, before, line, place)
    answer, command = last.answer, thread[-1].command
    if thread[-1].status is not None and not _only_shows(answer):
        return last
    if isinstance(answer, Proposal):
        return last if answer.command == command else None
    return last if answer.needs_user and command in ("", *(it.command for it in answer.options)) else None


def _continued(last: _Restated, before: Exchange, line: str, place: Place) -> _Restated:
    after = (*last.after, (last.request, before.command))
    return _amended(last, before, line, place) or _Restated(line, after, mapper.translate(line, place, after))


def _amended(last: _Restated, before: Exchange, words: str, place: Place) -> _Restated | None:
    words, is_done = _bare(words), before.status is not None and not _only_shows(last.answer)
    for text in _with_other_files(last.request, words, is_done, place):
        answer = mapper.translate(text, place, last.after) if last.after else None
        answer = answer if answer and _is_read(answer) else mapper.translate(text, place)
        if _is_read(answer):
            return _Restated(text, last.after, _noted(answer, text))
    for text, after in _wordings(last, before.command, words, place):
        if _is_one_step(answer := mapper.translate(text, place, after)):
            if is_done and mapper.has_run((*last.after, (last.request, before.command)), place):
                answer = NoAnswer(f'That has already run. Say "undo", and then "{words}".', code="has-run")
            return _Restated(text, after, answer)
    return None


def _bare(line: str) -> str:
    return re.sub(_LEAD_IN, "", line).rstrip(".!? ") or line


def _with_other_files(request: str, words: str, is_done: bool, place: Place) -> Iterator[str]:
    """The request again for "the same for the receipts" and "also the ones from 2025"."""
    found = (same := re.fullmatch(_SAME_FOR, words)) or re.fullmatch(_ALSO, words)
    if not (found and (parts := mapper.set_words(request, place))):
        return
    before, kind, conditions, after = parts
    other = re.sub(r"(?i)^(?:(?:all|the|my) )+", "", next(filter(None, found.groups())))
    if some := re.fullmatch(r"(?i)(?:ones|those) (.+)", other):
        joined = some[1] if same or is_done else f"{conditions} or {some[1]}"
        sets = [f"{kind} {joined}"] if conditions else []
    else:
        nouns = [other] if " " in other or other.endswith("s") else [f"{other} files", other]
        nouns = [noun for noun in nouns if (own := mapper.set_words(noun, place)) and not own[3]]
        sets = [
            f"{noun} {conditions}" if same or is_done else f"{kind} and {noun} {conditions}" for noun in nouns
        ]
    yield from (" ".join(filter(None, (before, files.strip(), after))) for files in sets)


def _wordings(last: _Restated, command: str, words: str, place: Place) -> Iterator[tuple[str, Answered]]:
    yield from ((text, last.after) for text in merged(last.request, words))
    whole = (*last.after, (last.request, command))
    if _only_shows(last.answer) and (top := re.fullmatch(_TOP, words)):
        yield f"list the top {top[1]}", whole
    if not (only := re.fullmatch(_ONLY, words)):
        return
    narrower = only[1] or only[2]
    if _only_shows(last.answer) and re.search(r"(?i)\b(?:ones|those)\b", narrower):
        yield f"list {narrower}", whole
    if parts := mapper.set_words(last.request, place):
        before, kind, conditions, after = parts
        # After "delete them" and "delete the installers": "delete the old ones", "delete the old installers".
        if some := re.fullmatch(r"(?i)(?:the )?(.+) ones", narrower):
            noun = "ones" if kind.lower() in ("them", "those", "these") else kind
            yield f"{before} {some[1]} {noun} {conditions} {after}", last.after
        clause = re.sub(r"(?i)^(?:the ones|those|ones) ", "", narrower)
        for link in ("", "modified "):
            yield f"{before} {kind} {conditions} {link}{clause} {after}", last.after


def _only_shows(answer: Proposal | NoAnswer) -> bool:
    return isinstance(answer, Proposal) and answer.only_shows


def _is_read(answer: Proposal | NoAnswer) -> bool:
    return isinstance(answer, Proposal) or answer.needs_user


def _noted(answer: Proposal | NoAnswer, request: str) -> Proposal | NoAnswer:
    return answer.warned(f'read as "{request}"') if isinstance(answer, Proposal) else answer


def _is_one_step(answer: Proposal | NoAnswer) -> bool:
    """Whether the mapper read a merged request as one step, or has a question about it.

    Read as a further step, an amendment would leave the first step as wide as it was.
    """
    if isinstance(answer, Proposal):
        return not answer.steps
    return answer.needs_user and not any(option.proposal.steps for option in answer.options)
