"""Finds a command for a request: the mapper first, then a model."""

from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING

from ai_cli.core.formatting import quoted_words
from ai_cli.core.records import MAX_CANDIDATES, Intent, NoAnswer, Option, Proposal
from ai_cli.pipeline.follow_ups import (
    Relation,
    asks_to_save,
    is_about_output,
    is_query,
    may_follow_a_query,
    relation,
)
from ai_cli.pipeline.frontend import FrontEnd, Pick
from ai_cli.pipeline.session import Session
from ai_cli.safety.masking import mask
from ai_cli.storage.context import Exchange, Thread, last_thread

if TYPE_CHECKING:
    from ai_cli.storage.failures import Failure
    from ai_cli.storage.last_run import LastRun
    from ai_cli.translation.generator.prompt import Question

ANOTHER = "another"
_REPAIR = "It failed. Give a command that does what it was meant to do"
_NEEDS_A_MODEL = "Only a model can read what the last command printed. Name what you mean."


class Proposer:
    """Proposes commands for one input line, including its revisions and repairs."""

    def __init__(self, intent: Intent, session: Session, front: FrontEnd) -> None:
        self.pick: Pick | None = None  # the latest
        self._intent = intent
        self._session = session
        self._front = front
        self._folder = session.place.cwd
        self._request = f"!{intent.text}" if intent.kind == "shell" else intent.text
        self._thread: Thread = ()  # what the request continues
        self._inherited = 0  # how much of that came from earlier lines
        self._said = ""
        self._last: LastRun | None = None  # if the request is about its output
        self._cautions: tuple[str, ...] = ()  # about a pick; they hold for its revisions too
        session.note_typed(self._request)

    def first(self) -> Proposal | NoAnswer:
        if self._intent.kind == "shell":
            return Proposal(self._intent.text, "literal")
        line, offline = self._request, None
        if relation(line) is Relation.NONE:
            offline = self._translate(line)
            if isinstance(offline, Proposal) and not may_follow_a_query(line, offline):
                return offline  # the usual case, in which the context is not read
        return self._after_a_query(line, self._earlier) or self._in_context(line, offline)

    def _in_context(self, line: str, offline: Proposal | NoAnswer | None) -> Proposal | NoAnswer:
        """`offline` is what the line gets on its own, if that is known."""
        thread, how = self._continued(line)
        if how in (Relation.NONE, Relation.REFERS):
            # A pattern would read "which of those files is the newest" as about all the files here.
            has_run = self._last or any(each.status is not None for each in thread)
            offline, is_of_output = (
                offline or self._translate(line),
                has_run and is_about_output(line, surely=True),
            )
            if isinstance(offline, Proposal) and not is_of_output:
                return _on_its_own(offline, thread)
            if referring := self._referring(line, offline):
                return referring
            if is_of_output:
                offline = NoAnswer(_NEEDS_A_MODEL)
        self._thread, self._inherited = thread, len(thread)
        if how is Relation.ANOTHER:
            answer = self._alternative(thread)
        elif how is Relation.AMENDS:
            answer = self._amended(thread, line)
        else:
            assert isinstance(offline, NoAnswer)
            answer = self._as_typed_or_a_model(offline, thread)
            if isinstance(answer, Proposal) and answer.source == "literal":
                self._thread, self._inherited = (), 0
                return answer
        answer = self._or_a_pick(answer)
        if isinstance(answer, NoAnswer):
            return answer
        if self.pick and how is not Relation.AMENDS:
            # A follow-up is added to the request, so that must be one that the patterns read.
            self._thread, self._inherited, self._request = (), 0, self.pick.request or line
            return _on_its_own(answer, thread)
        return answer.warned(f'follows "{thread[0].request}"') if thread else answer

    def revised(self, current: Proposal, words: str) -> Proposal | NoAnswer:
        self._session.note_typed(words)
        thread = self._with(current)
        if followed := self._after_a_query(words, thread[-1:]):
            return followed
        return self._moved_on(thread, words, self._or_a_pick(self._amended(thread, words)))

    def another(self, current: Proposal) -> Proposal | NoAnswer:
        thread = self._with(current)
        return self._moved_on(thread, ANOTHER, self._alternative(thread))

    def fixed(self, failure: "Failure") -> Proposal | NoAnswer:
        self._intent, self._request = Intent("shell", failure.command), f"!{failure.command}"
        return self.repaired(Proposal(failure.command, "literal"), failure.status, failure.error_text)

    def repaired(self, failed: Proposal, status: int | None, error_text: str = "") -> Proposal | NoAnswer:
        """Proposes a fix for a failed command.

        `error_text` goes to the model as data, so pass it only where the user has asked for a repair.
        """
        from ai_cli.storage.failures import Failure
        from ai_cli.translation import fixes

        failure, place = Failure(failed.command, status, error_text), self._session.place
        if offline := fixes.repair(failure, place):
            return offline
        if self._session.settings.mode != "llm" or status == 0:
            return NoAnswer(fixes.why_no_fix(failure, place))
        root = (*self._thread, Exchange(self._request))[0].request
        purpose = "run this" if self._intent.kind == "shell" else f"as part of: {root}"
        thread = (Exchange(purpose, failed.command, failed.source, status=status),)
        question = self._question(thread, _REPAIR)._replace(
            piped=error_text, rejected=(failed.command,), failed=failed.command, last=None
        )
        if not error_text:  # a script's errors may be among its output, which needs consent
            from ai_cli.pipeline import last_output

            last = last_output.referred_to(self._session, ())[0]
            if last and last.output and last.command == mask(failed.command, self._session.secrets):
                question = question._replace(last=last)
        return self._ask_model(question)

    def remember(self, proposal: Proposal | None, status: int | None) -> None:
        """Adds the line to its folder's context."""
        command, source = proposal[:2] if proposal else ("", "")
        last = Exchange(self._request, command, source, self._said, status, follows=bool(self._thread))
        exchanges = (last,) if last.is_unanswered_follow_up else (*self._thread[self._inherited :], last)
        secrets = self._session.secrets if self._session.keeps_records else ()
        self._session.context.add(self._folder, exchanges, secrets, self._front.notice)

    def question(self) -> "Question":
        """The question that a model would be asked for this line."""
        thread, how = self._continued(self._request)
        self._inherited = len(thread)
        if how is Relation.ANOTHER and thread:
            return self._question_for_another(thread)
        offline = self._translate(self._request)
        choices = offline.options if isinstance(offline, NoAnswer) else ()
        return self._question(thread, self._request)._replace(choices=choices)

    def _after_a_query(self, line: str, earlier: Thread) -> Proposal | NoAnswer | None:
        """For a line that goes on from a request about a table. It is remembered as one whole request."""
        answered = [each[:2] for each in reversed(earlier) if each.command]
        may_follow = any(is_query(command) or asks_to_save(line) for _, command in answered)
        if not may_follow or earlier[-1].awaits_answer:
            return None
        from ai_cli.translation.mapper import follow_query

        is_offline = self._session.settings.mode != "llm"
        if not (found := follow_query(line, answered, self._session.place, may_offer=is_offline)):
            return None
        self._thread, self._inherited, self._request = (), 0, found[0]
        answer = self._or_a_pick(found[1])
        return answer.warned(f'read as "{found[0]}"') if isinstance(answer, Proposal) else answer

    def _continued(self, line: str) -> tuple[Thread, Relation]:
        thread = last_thread(self._earlier)
        how = relation(line, thread[0].request if thread else "")
        if thread and thread[-1].awaits_answer and how is not Relation.ANOTHER:
            self._session.note_typed(line, thread[-1].said)
            how = Relation.REFERS
        thread = thread if how is not Relation.NONE else ()
        # A question about output goes on until another command has run.
        open_requests = takewhile(lambda each: each.status is None, reversed(thread))
        is_asked = how is not Relation.AMENDS and is_about_output(line)
        if self._session.has_model and (is_asked or any(is_about_output(it.request) for it in open_requests)):
            from ai_cli.pipeline import last_output

            self._last, thread = last_output.referred_to(self._session, thread)
        return thread, how if thread or how is Relation.ANOTHER else Relation.NONE

    def _referring(self, line: str, alone: Proposal | NoAnswer) -> Proposal | NoAnswer | None:
        """The patterns' answer for "delete them", unless it is the one that the line gets `alone`."""
        from ai_cli.pipeline import threads

        thread = last_thread(self._earlier)
        answer = threads.may_refer(line, thread) and threads.referring(thread, line, self._session.place)
        if not answer or answer[0] == alone[0]:
            return None
        self._thread, self._inherited = thread, len(thread)
        last = self._recent[-1]
        is_in_doubt = last.is_unanswered_follow_up and last.request != line and threads.has_pronoun(line)
        if isinstance(answer, Proposal) and is_in_doubt:
            # It may have been meant to narrow the set: "which of them are old".
            doubt = f'"{last.request}" got no command. Do you mean all those of "{thread[-1].request}"?'
            answer = NoAnswer(doubt, code="reference", options=(Option(answer),))
        answer = self._or_a_pick(answer)
        return answer.warned(f'follows "{thread[0].request}"') if isinstance(answer, Proposal) else answer

    def _with(self, current: Proposal) -> Thread:
        return (*self._thread, Exchange(self._request, *current[:2], follows=bool(self._thread)))

    def _moved_on(self, thread: Thread, request: str, answer: Proposal | NoAnswer) -> Proposal | NoAnswer:
        self._said = ""
        if isinstance(answer, NoAnswer):
            return answer._replace(reason=answer.words or answer.reason, words="")
        if len(self._thread) < len(thread):  # unless a model's question has taken it further
            self._thread, self._request = thread, request
        return answer

    def _amended(self, thread: Thread, words: str) -> Proposal | NoAnswer:
        from ai_cli.pipeline import threads

        offline = threads.amended(thread, words, self._session.place)
        return offline if isinstance(offline, Proposal) else self._or_a_model(offline, thread, words)

    def _alternative(self, thread: Thread) -> Proposal | NoAnswer:
        if not any(each.command for each in thread):
            return NoAnswer("there is no earlier command in this folder to find another for")
        if self._session.settings.mode != "llm":
            return NoAnswer("offline there is only this command; another needs a model")
        return self._ask_model(self._question_for_another(thread))

    def _as_typed_or_a_model(self, offline: NoAnswer, thread: Thread) -> Proposal | NoAnswer:
        """A line that is a command is proposed only to a user who is asked. Else it is a choice."""
        from ai_cli.translation.intent.shell_text import Likeness, likeness

        line = self._request
        like = Likeness.NONE if offline.needs_user else likeness(line, self._session.place)
        typed = Proposal(line, "literal", explanation="Runs it as you typed it")
        if like is Likeness.SURE and self._front.can_pick:
            return typed
        if like is Likeness.SURE or (like and not offline.options):
            offline = NoAnswer("That looks like a shell command.", options=(Option(typed),))
        return self._or_a_model(offline, thread, line)

    def _or_a_model(self, offline: NoAnswer, thread: Thread, request: str) -> Proposal | NoAnswer:
        if offline.needs_user or self._session.settings.mode != "llm":
            return offline
        self._front.trace(f"no offline answer: {offline.reason}")
        question = self._question(thread, request)._replace(choices=offline.options)
        if piped := self._front.piped_input():
            question = question._replace(piped=piped, last=None)
        elif (last := question.last) and not (last.is_whole or last.output):
            self._front.notice(
                f"the output of `{last.command}` is not known; to show it, pipe it in with 2>&1"
            )
        answer = self._ask_model(question)
        if isinstance(answer, Proposal) and answer.is_broken and offline.options:
            options = (*offline.options[: MAX_CANDIDATES - 1], Option(answer))
            reason = f"{answer.source}'s command failed a check, so it comes last\noffline: {offline.reason}"
            return offline._replace(reason=reason, options=options)
        if isinstance(answer, Proposal) or self._said:
            return answer
        return offline._replace(reason=f"{answer.reason}\noffline: {offline.reason}")

    def _or_a_pick(self, answer: Proposal | NoAnswer) -> Proposal | NoAnswer:
        if isinstance(answer, NoAnswer) and answer.options and self._front.can_pick:
            if not (pick := self._front.pick(answer)):
                return NoAnswer("nothing was picked", code=answer.code)
            self.pick, answer = pick, pick.proposal
            self._session.note_typed(pick.request)
            if pick.unread:
                self._cautions = (f"it leaves words of your request unread: {quoted_words(pick.unread)}",)
        return answer.warned(*self._cautions) if isinstance(answer, Proposal) else answer

    def _ask_model(self, question: "Question") -> Proposal | NoAnswer:
        from ai_cli.pipeline.model_query import ModelQuery

        query = ModelQuery(self._session, self._front)
        answer = query.ask(question)
        self._said = query.said
        if query.clarified and not question.rejected:
            self._thread, self._request = query.clarified.thread, query.clarified.request
        if isinstance(answer, Proposal):
            return answer._replace(category=answer.category or self._intent.category)
        return answer

    def _question_for_another(self, thread: Thread) -> "Question":
        asked = (at for at, each in enumerate(thread) if relation(each.request) is not Relation.ANOTHER)
        start = max(asked, default=0)
        rejected = tuple(each.command for each in thread[start:] if each.command)
        question = self._question(thread[:start], thread[start].request)
        return question._replace(rejected=rejected, piped=self._front.piped_input())

    def _question(self, thread: Thread, request: str) -> "Question":
        from ai_cli.translation.generator.prompt import Question

        others = self._earlier[: len(self._earlier) - self._inherited]
        return Question(request, "", others, thread, keys=self._session.secrets, last=self._last)

    def _translate(self, request: str) -> Proposal | NoAnswer:
        from ai_cli.translation.mapper import translate

        return translate(request, self._session.place)

    @cached_property
    def _earlier(self) -> Thread:
        return tuple(each for each in self._recent if not each.is_unanswered_follow_up)

    @cached_property
    def _recent(self) -> Thread:
        return self._session.context.recent(self._folder, self._front.notice)


def _on_its_own(proposal: Proposal, thread: Thread) -> Proposal:
    """After "list big files", "only delete the pdfs" may mean the big ones."""
    if not thread:
        return proposal
    return proposal.warned(f'read on its own, not as following "{thread[0].request}"')
