"""Finds a command for a request: the mapper first, then a model."""

from ai_cli.errors import AiCliError
from ai_cli.frontend import FrontEnd
from ai_cli.records import Intent, NoAnswer, Proposal
from ai_cli.session import Session

_NO_BACKEND = "no model is set up (set GEMINI_API_KEY, OLLAMA_MODEL or OPENAI_API_KEY)"


class Proposer:
    """For one line, through its revisions."""

    def __init__(self, intent: Intent, session: Session, front: FrontEnd) -> None:
        self._intent = intent
        self._session = session
        self._front = front
        self._request = intent.text
        self._seen: tuple[str, ...] = ()

    def first(self) -> Proposal | NoAnswer:
        if self._intent.kind == "shell":
            return Proposal(self._intent.text, "literal")
        return self._offline_then_model(self._request, self._request)

    def revised(self, words: str) -> Proposal | NoAnswer:
        """Offline the words can only add to the request; a model is shown the proposal to amend."""
        longer = f"{self._request.rstrip('. ')} {words}"
        answer = self._offline_then_model(longer if self._intent.kind == "request" else words, words)
        if isinstance(answer, Proposal):
            self._request = longer
        return answer

    def another(self, current: Proposal) -> Proposal | NoAnswer:
        self._seen += (current.command,)
        if self._session.settings.mode != "llm":
            return NoAnswer("offline there is only this command; another needs a model")
        return self._ask_model(self._request, self._seen)

    def _offline_then_model(self, for_mapper: str, for_model: str) -> Proposal | NoAnswer:
        from ai_cli.mapper import translate

        offline = translate(for_mapper, self._session.place)
        if isinstance(offline, Proposal) or self._session.settings.mode != "llm":
            return offline
        self._front.trace(f"no offline answer: {offline.reason}")
        answer = self._ask_model(for_model)
        if isinstance(answer, Proposal):
            return answer
        return NoAnswer(f"{answer.reason}\noffline: {offline.reason}", offline.suggestions)

    def _ask_model(self, request: str, rejected: tuple[str, ...] = ()) -> Proposal | NoAnswer:
        backend = self._session.settings.backend
        if not backend:
            return NoAnswer(_NO_BACKEND)
        piped = self._front.piped_input()
        try:
            with self._front.working(f"Asking {backend.name}"):
                from ai_cli.generator import Question, generate

                question = Question(request, piped, self._session.earlier, rejected)
                answer = generate(question, backend, self._session.place)
        except AiCliError as error:
            return NoAnswer(str(error))
        if isinstance(answer, Proposal):
            return answer._replace(category=answer.category or self._intent.category)
        return answer
