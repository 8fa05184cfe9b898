"""Decides which of a file's content and a command's output a back end may see, and asks the user."""

from typing import NamedTuple

from ai_cli.core.formatting import counted
from ai_cli.core.records import Backend
from ai_cli.core.spelling import real_path
from ai_cli.pipeline.frontend import FrontEnd
from ai_cli.pipeline.session import Session
from ai_cli.providers import Connection, is_local
from ai_cli.providers.servers import host_and_port
from ai_cli.storage import consents
from ai_cli.storage.context import Exchange
from ai_cli.translation.generator.named_files import with_files
from ai_cli.translation.generator.prompt import Question

_OFFERS = "[y]es, [N]o, or for this folder [a]lways, ne[v]er: "
_REPLIES = {"": "no", "y": "yes", "n": "no", "a": "always", "v": "never"}
_COMMAND_SHOWN = 60


class Part(NamedTuple):
    """A piece of content in a question."""

    what: str
    path: str  # of the file, or of the folder in which the command ran
    text: str


class HeldBack(NamedTuple):
    """The parts that a hosted model doesn't get as things stand."""

    forbidden: list[Part]
    waiting: list[Part]  # for an answer


class Consent:
    """For one request. An answer holds for its later turns, but not for another server."""

    def __init__(self, session: Session, front: FrontEnd) -> None:
        self._has_shown_data = False
        self._session = session
        self._front = front
        self._folder = real_path(session.place.cwd)
        self._decided: dict[tuple[str, Part], bool] = {}

    def screened(self, question: Question, backend: Backend, model: Connection) -> Question:
        """The question with the shapes of its files, less what this back end may not see."""
        question = with_files(question, self._session.place)
        if (parts := _parts(question)) and not model.is_local:
            server = server_of(backend)
            self._decide([part for part in parts if (server, part) not in self._decided], server)
            if withheld := [part for part in parts if not self._decided[server, part]]:
                question = self._without(withheld, question)
        self._has_shown_data |= bool(question.data)
        return question

    def storable(self, exchange: Exchange) -> Exchange:
        """Without a model's words if they may quote data, which was for this request and model alone."""
        if not (self._has_shown_data and exchange.said):
            return exchange
        said = "It asked for a detail?" if exchange.said.endswith("?") else "It was answered in words."
        return exchange._replace(said=said)

    def _decide(self, parts: list[Part], server: str) -> None:
        forbidden, waiting = _held_back(parts, server, self._session)
        if forbidden:
            self._front.notice(f"not sent to {server}, as you chose (see /consent): {listed(forbidden)}")
        withheld = forbidden + ([] if waiting and self._agrees(waiting, server) else waiting)
        self._decided |= {(server, part): part not in withheld for part in parts}

    def _agrees(self, parts: list[Part], server: str) -> bool:
        options = self._session.options
        if not self._front.can_ask or not options.may_ask or options.as_json:
            remedy = "answer `always` on a terminal, or set AI_CLI_SEND_CONTENT=always"
            self._front.notice(f"not sent to {server}: {listed(parts)}; to allow that, {remedy}")
            return False
        question, reply = f"Send {server} {listed(parts)}, with secrets masked? {_OFFERS}", None
        while reply not in _REPLIES.values():
            if (typed := self._front.ask(question)) is None:
                raise KeyboardInterrupt  # Ctrl-C drops the request, where a no sends it without the content
            reply = _REPLIES.get(typed.lower(), typed.lower())
        if reply == "always":
            consents.allow(self._folder, server)
        elif reply == "never":
            consents.forbid(self._folder)
        return reply in ("yes", "always")

    def _without(self, parts: list[Part], question: Question) -> Question:
        texts, last = {part.text for part in parts}, question.last
        return question._replace(
            files=tuple(file for file in question.files if file.text not in texts),
            last=last._replace(output="", is_whole=False) if last and last.output in texts else last,
            # A back end that has since failed may have asked something.
            thread=tuple(map(self.storable, question.thread)),
        )


def _parts(question: Question) -> list[Part]:
    parts = []
    for name, path, text in question.files:
        what = "first lines" if "\n" in text else "keys"
        parts.append(Part(f"the {what} of {name}", path, text))
    if (last := question.last) and last.output:
        command = last.command if len(last.command) <= _COMMAND_SHOWN else last.command[:_COMMAND_SHOWN] + "…"
        what = f"{counted(len(last.output.splitlines()), 'line')} that `{command}` printed"
        parts.append(Part(what, real_path(last.folder), last.output))
    return parts


def pending(question: Question, backend: Backend, session: Session) -> HeldBack:
    """What would be held back from this back end, as far as its settings tell."""
    return _held_back([] if is_local(backend) else _parts(question), server_of(backend), session)


def _held_back(parts: list[Part], server: str, session: Session) -> HeldBack:
    """A no, whether it is kept or set, comes before any yes."""
    found, setting = HeldBack([], []), session.settings.send_content
    kept, folder = consents.read(), real_path(session.place.cwd)
    for part in parts:
        if setting == "never" or kept.forbids(folder, part.path):
            found.forbidden.append(part)
        elif setting != "always" and not kept.allows(server, folder, part.path):
            found.waiting.append(part)
    return found


def server_of(backend: Backend) -> str:
    """Who gets the prompt, as the user is told and as a kept answer names it."""
    host = host_and_port(backend.url or "")
    return f"{backend.name} at {host}" if host else backend.name


def listed(parts: list[Part]) -> str:
    return " and ".join(part.what for part in parts)
