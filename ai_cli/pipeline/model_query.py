"""Asks each configured back end until one answers, and relays the model's questions to the user."""

from functools import cache, partial

from ai_cli.core.errors import AiCliError
from ai_cli.core.records import Backend, NoAnswer, Proposal, Rehearsal, Risk
from ai_cli.pipeline.assessment import assess
from ai_cli.pipeline.consent import Consent
from ai_cli.pipeline.frontend import FrontEnd
from ai_cli.pipeline.session import Session
from ai_cli.providers import Connection, MissingModelError, chain
from ai_cli.run.preview import try_rehearsal
from ai_cli.safety.masking import mask_in
from ai_cli.storage.context import Exchange
from ai_cli.translation.generator.examples import with_examples
from ai_cli.translation.generator.generation import Draft, Generated, Said, generate
from ai_cli.translation.generator.prompt import Question

_REHEARSAL_SECONDS = 1  # a usage error comes at once
NO_BACKEND = "no model is set up (use /auth, or set GEMINI_API_KEY, OLLAMA_MODEL or OPENAI_API_KEY)"


class ModelQuery:
    def __init__(self, session: Session, front: FrontEnd) -> None:
        self.said = ""  # a reply in words, as the context keeps it
        self.clarified: Question | None = None  # with the model's question and the user's answer
        self._session = session
        self._front = front
        self._backends = chain(session.settings)
        self._consent = Consent(session, front)
        self._may_ask = front.can_ask and session.options.may_ask

    def ask(self, question: Question) -> Proposal | NoAnswer:
        if not self._backends:
            return NoAnswer(NO_BACKEND)
        answer = self._first_answer(with_examples(question, self._session.place))
        if isinstance(answer, Said) and answer.is_question and (words := self._ask(answer)):
            self._session.note_typed(words, answer.text)
            asked = Exchange(question.request, said=answer.text, follows=bool(question.thread))
            question = question._replace(request=words, keys=self._session.secrets)
            self.clarified = question._replace(thread=(*question.thread, self._consent.storable(asked)))
            question = question._replace(thread=(*question.thread, asked))
            answer = self._first_answer(question)
        if isinstance(answer, Said):
            return self._in_words(answer, question)
        return self._filled(answer) if isinstance(answer, Draft) else answer

    def _first_answer(self, question: Question) -> Generated:
        """Asks the back ends in order, moving on only after an error. One that fails is not asked again."""
        while True:
            try:
                return self._answer_of(self._backends[0], question)
            except AiCliError as error:
                if len(self._backends) == 1:
                    return NoAnswer(str(error))
                del self._backends[0]
                self._front.notice(f"{error}; asking {self._backends[0].name} instead")

    def _answer_of(self, backend: Backend, question: Question) -> Generated:
        try:
            return self._generate(backend, question)
        except MissingModelError as missing:
            if not (self._may_ask and self._front.offer_to_pull(backend, missing.model)):
                raise
        return self._generate(backend, question)

    def _generate(self, backend: Backend, question: Question) -> Generated:
        working = partial(self._front.working, f"Asking {backend.name}")
        with working():  # the SDK takes a while to load
            model = Connection(self._session.metered(backend, self._front.notice, self._front.trace))
        with model:
            question = self._consent.screened(question, backend, model)
            model.restart_timeout()  # the user may have been asked
            with working():
                rehearsal = cache(partial(rehearse, session=self._session))
                return generate(question, model, self._session.place, rehearsal)

    def _ask(self, said: Said) -> str | None:
        return self._front.ask(f"{said.source} asks: {said.text} ") if self._may_ask else None

    def _in_words(self, said: Said, question: Question) -> NoAnswer:
        words = said.text if said.is_question else said.text.rstrip("?")
        self.said = self._consent.storable(Exchange(question.request, said=words)).said
        if said.is_question:
            return NoAnswer(f"{said.source} asks: {said.text}")
        return NoAnswer(f"{said.source} answered in words, with no command", words=said.text)

    def _filled(self, draft: Draft) -> Proposal | NoAnswer:
        values = {}
        if self._may_ask:
            self._front.show_command(draft.proposal.command)
        for hole in draft.holes:
            what = "the masked secret" if mask_in(hole) else "the placeholder"
            if not (value := self._may_ask and self._front.ask(f"Fill in {what} {hole}: ")):
                name = draft.proposal.source
                return NoAnswer(f"{name} gave no command: its reply left {what} {hole[:60]} unfilled")
            self._session.note_typed(value, hole)
            values[hole] = value
        return draft.filled(values)


def rehearse(command: str, session: Session) -> Rehearsal | None:
    """Tries a model's command in the sandbox, unless it would be refused. `--print` runs nothing at all."""
    only_prints = session.options.goal == "print" and not session.options.for_own_shell
    if only_prints or not session.settings.rehearse:
        return None
    assessment = assess(Proposal(command, "literal"), session)
    if assessment.is_refused or assessment.verdict.risk is Risk.CRITICAL:
        return None
    in_english = session.place._replace(env={**session.place.env, "LANGUAGE": "C"})
    return try_rehearsal(command, assessment.effects, in_english, _REHEARSAL_SECONDS)
