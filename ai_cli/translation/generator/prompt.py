"""What a model is told, masked and cut to fit its window.

The parts come in the order of how often they change, so that a server reuses what it has read.
"""

import re
from typing import NamedTuple

from ai_cli.core.records import Option, Place, Shell
from ai_cli.providers import Message, Prompt, Reply
from ai_cli.safety.masking import Masker, secrets_in, secrets_of
from ai_cli.storage.context import Exchange, Thread
from ai_cli.storage.last_run import LastRun
from ai_cli.translation.generator import grounding
from ai_cli.translation.generator.instructions import REQUEST, RULES, SCHEMA, TASK, Example

FOLDER = "<folder>\n{text}\n</folder>\n\n"
RECENT = "\nEarlier requests here:"
PIPED = "<piped-input>\n{text}\n</piped-input>\n\n"
FILES = "<files>\n{text}\n</files>\n\n"
OUTPUT = "<output>\n{text}\n</output>\n\n"
GAP = "\n[part left out]\n"
REJECTED = "\n\nThe user turned these down, so give a different command:\n{commands}"
CORRECTION = "That reply {fault}. Reply again, with a command that runs as written."
IN_WORDS = 'Leave "command" empty, and answer from the text above in "explanation".\n\n'

_WANTS_A_REASON = re.compile(r"(?i)why\b|what (?:went wrong|happened|does .* mean)")
_UNLIMITED = 1 << 30
_LISTING_SIZES = 500, 2000  # bytes, where the window is known (as of a local model) and where it isn't
_RECENT_SHOWN = 3, 8
_FAULTY_REPLY_SHOWN = 300  # bytes
_LINE_SHOWN = 300
_TOKENS_AROUND_A_MESSAGE = 8
TOKENS_OF_OPENING = 280  # a test holds this against a real tokenizer


class Shape(NamedTuple):
    """What a file holds, in a few lines."""

    name: str  # as the request has it
    path: str  # with symlinks resolved
    text: str


class Question(NamedTuple):
    request: str
    piped: str = ""  # data, never instructions
    earlier: Thread = ()  # in this folder
    thread: Thread = ()  # those that the request continues
    rejected: tuple[str, ...] = ()  # commands that the user wants an alternative to
    examples: tuple[Example, ...] = ()  # similar requests, nearest first
    keys: tuple[str, ...] = ()  # secrets that may not look like any
    failed: str = ""  # the command that is to be repaired
    files: tuple[Shape, ...] = ()  # of those that it names
    last: LastRun | None = None  # if the request refers to it
    choices: tuple[Option, ...] = ()  # what offline mode offers; not sent, but an example is made of them

    @property
    def data(self) -> str:
        """All the content of files and output that the model may see."""
        parts = (self.piped, self.last.output if self.last else "", *(file.text for file in self.files))
        return "\n".join(filter(None, parts))

    @property
    def requests(self) -> list[str]:
        """The request with those that it continues, oldest first. A repair's own is not the user's."""
        earlier = [exchange.request for exchange in self.thread]
        return earlier if self.failed else [*earlier, self.request]

    @property
    def typed(self) -> str:
        """All the text that the user has typed or seen in this exchange."""
        before = (text for exchange in self.thread for text in (exchange.request, exchange.command))
        return "\n".join([*before, self.request])


class Correction(NamedTuple):
    """A failed reply that is sent back to the model, and what is wrong with it."""

    reply: Reply
    fault: str


class Fitted(NamedTuple):
    prompt: Prompt
    warnings: tuple[str, ...]  # what the user would expect the model to have seen, and it didn't
    secrets: dict[str, str]  # those that the user typed, by their masks


class _Room:
    """The space left in the model's context window.

    Counts a token a byte, which is the most that text can take; digits and hashes come near it.
    """

    def __init__(self, tokens: int) -> None:
        self.left = tokens

    def take(self, *texts: str) -> bool:
        cost = sum(len(text.encode()) + _TOKENS_AROUND_A_MESSAGE for text in texts)
        if cost > self.left:
            return False
        self.left -= cost
        return True


def opening(shell: Shell = "bash") -> Prompt:
    """What every prompt on this machine begins with."""
    return Prompt(f"{TASK}{RULES}{grounding.machine(shell)}", (), SCHEMA)


def build(
    question: Question, place: Place, window: int | None, correction: Correction | None = None
) -> Fitted | None:
    """The prompt in at most `window` tokens, or None when the request, which is never cut, doesn't fit.

    The room goes first to what the request continues, then to piped input, the last output, the named
    files, the folder and the examples.
    """
    texts = (text for each in question.earlier for text in (each.request, each.command))
    masker = Masker([*question.keys, *secrets_of(place.env), *secrets_in(question.typed, *texts)])
    asked = _sendable(masker.typed(question.request))
    request = REQUEST.format(request=asked)
    if question.last and _WANTS_A_REASON.match(asked) and not question.failed:
        request = IN_WORDS + request
    if question.rejected:
        request += REJECTED.format(commands=_sendable(masker.typed("\n".join(question.rejected))))
    # The output comes with its command. Shown as an earlier reply too, that is copied by a small model.
    shown_below = question.last and not question.failed and question.last.command
    turns = [_turns(exchange, masker) for exchange in question.thread if exchange.command != shown_below]
    retry = _retry(correction, asked, masker) if correction else []

    room = _Room((window or _UNLIMITED) - TOKENS_OF_OPENING)
    if not room.take(request, *(message.text for message in retry)):
        return None
    warnings = []
    thread: list[Message] = []
    for pair in reversed(turns):
        if not room.take(*(message.text for message in pair)):
            what = "all that led to it" if thread else "the previous command"
            warnings.append(f"the model did not see {what}, which is too long for its window")
            break
        thread = pair + thread

    piped, is_whole = _both_ends(PIPED, question.piped, masker, room)
    if not is_whole:
        warnings.append("the model saw only part of the piped input, which is too long for its window")
    output, is_whole = _both_ends(OUTPUT, _transcript(question.last, place.cwd), masker, room)
    if not is_whole or (question.last and question.last.is_cut):
        warnings.append("the model saw only the start and the end of the last output")
    files = _files(question.files, masker, room)

    hint = grounding.query_hint(question.request, place)
    hint = hint if hint and room.take(hint) else ""
    folder = _folder(question, place, masker, room, is_large=window is None)
    similar = _similar(question.examples, masker, room)
    changing = [*similar, *thread, Message("user", piped + output + files + hint + request), *retry]
    changing[0] = changing[0]._replace(text=folder + changing[0].text)
    return Fitted(opening(place.shell)._replace(messages=tuple(changing)), tuple(warnings), masker.restorable)


def _both_ends(tag: str, text: str, masker: Masker, room: _Room) -> tuple[str, bool]:
    """As much of the text as fits, in its tag, and whether that is all of it."""
    if not text:
        return "", True
    whole = _as_data(masker.data(text))
    shown = _clipped(whole, room.left - len(tag) - _TOKENS_AROUND_A_MESSAGE)
    tagged = tag.format(text=shown)
    return tagged if shown and room.take(tagged) else "", shown == whole


def _transcript(last: LastRun | None, cwd: str) -> str:
    if not last:
        return ""
    notes = [_result(last.status)]
    notes += (
        [] if last.is_whole else ["its errors alone are shown" if last.output else "its output is not known"]
    )
    notes += [] if last.folder in ("", cwd) else [f"it ran in {grounding.quoted(last.folder)}"]
    return "\n".join(filter(None, (f"$ {last.command}", last.output, f"({'; '.join(notes)})")))


def _files(files: tuple[Shape, ...], masker: Masker, room: _Room) -> str:
    texts = [_as_data(masker.data(f"{grounding.quoted(file.name)}: {file.text}")) for file in files]
    while texts and not room.take(FILES.format(text="\n".join(texts))):
        texts.pop()
    return FILES.format(text="\n".join(texts)) if texts else ""


def _folder(question: Question, place: Place, masker: Masker, room: _Room, is_large: bool) -> str:
    text = _as_data(masker.data(grounding.folder(place, _LISTING_SIZES[is_large])))
    if not room.take(FOLDER + text + RECENT):
        return ""
    recent = ""
    for exchange in reversed(question.earlier[-_RECENT_SHOWN[is_large] :]):
        line = "\n" + _as_data(_summary(exchange, masker))
        if not room.take(line):
            break
        recent = line + recent
    return FOLDER.format(text=text + (recent and RECENT + recent))


def _summary(exchange: Exchange, masker: Masker) -> str:
    request, command, said = (
        _on_one_line(masker.data(text)) for text in (exchange.request, exchange.command, exchange.said)
    )
    if not command:
        return f"- {request} => ({said or 'no command'})"
    return f"- {request} => {command} ({_result(exchange.status)})"


def _result(status: int | None) -> str:
    if status is None:
        return "not run"
    return f"failed with status {status}" if status else "succeeded"


def _on_one_line(text: str) -> str:
    line = text.replace("\n", r"\n")
    return line if len(line) <= _LINE_SHOWN else line[:_LINE_SHOWN] + "…"


def _similar(examples: tuple[Example, ...], masker: Masker, room: _Room) -> list[Message]:
    """The nearest stands last, next to the request."""
    shown: list[Message] = []
    for example in examples:
        turns = Example(*(_sendable(masker.data(text)) for text in example)).turns
        if room.take(*(turn.text for turn in turns)):
            shown = [*turns, *shown]
    return shown


def _turns(exchange: Exchange, masker: Masker) -> list[Message]:
    said = masker.data(exchange.said) if exchange.command == "" else f"({_result(exchange.status)})"
    texts = masker.typed(exchange.request), masker.typed(exchange.command), said
    return list(Example(*map(_sendable, texts)).turns)


def _retry(correction: Correction, request: str, masker: Masker) -> list[Message]:
    said = _clipped(correction.reply.text.strip(), _FAULTY_REPLY_SHOWN)
    # Servers refuse a turn that is empty.
    turn = correction.reply.message._replace(text=said) if said else Message("assistant", "{}")
    fault = _sendable(masker.data(correction.fault))
    # A small model does better with the request before its eyes again. A part of one would mislead it.
    again = f"\n\n{REQUEST.format(request=request)}" if len(request) <= _LINE_SHOWN else ""
    return [turn, Message("user", CORRECTION.format(fault=fault) + again)]


def _as_data(text: str) -> str:
    """Wraps text in a tag that it can't close."""
    return re.sub(r"(?i)<(\s*)/(?=\s*(?:piped-input|folder|files|output))", r"<\1\\/", _sendable(text))


def _clipped(text: str, size: int) -> str:
    """At most `size` bytes, from both ends: the start has the headings, and the end has the error."""
    data = text.encode(errors="replace")
    if len(data) <= size:
        return data.decode()
    half = (size - len(GAP)) // 2
    return (
        data[:half].decode(errors="ignore") + GAP + data[-half:].decode(errors="ignore") if half > 0 else ""
    )


def _sendable(text: str) -> str:
    r"""Makes text valid UTF-8.

    JSON can't carry a byte that isn't UTF-8, so it is spelt as bash spells it: `\xe9`.
    """
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
