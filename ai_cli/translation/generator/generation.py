"""Asks a model for a command, and retries once when the reply fails a check."""

import re
from typing import NamedTuple, Protocol

from ai_cli.core.records import NoAnswer, Place, Proposal, Shell
from ai_cli.providers import Prompt, ProviderError, Reply
from ai_cli.shell.dialects import dialect_of
from ai_cli.translation.generator import prompt, reply
from ai_cli.translation.generator.placeholders import placeholders
from ai_cli.translation.generator.prompt import Correction, Fitted, Question
from ai_cli.translation.generator.reply import Answer, UnusableError
from ai_cli.translation.generator.shell_text import filled, tidied
from ai_cli.translation.generator.steps import with_steps
from ai_cli.translation.generator.syntax_checks import check
from ai_cli.translation.generator.validation import Severity, problems

_LONGEST_EXPLANATION = 300
_WANTS_WORDS = re.compile(
    r"(?is)(?:what|why|how|when|which|who|where|is|are|does|do|can|should|explain|describe|summari[sz]e|tell)\b.*|.*\?"
)


class Model(Protocol):
    name: str

    @property
    def room(self) -> int | None: ...

    def ask(self, prompt: Prompt) -> Reply: ...


class Said(NamedTuple):
    """A model's question, or its answer in words."""

    source: str
    text: str
    is_question: bool


class Draft(NamedTuple):
    """A command that can't run until the user has filled it in."""

    proposal: Proposal
    holes: tuple[str, ...]
    shell: Shell = "bash"

    def filled(self, values: dict[str, str]) -> Proposal:
        command = filled(self.proposal.command, values, self.shell)
        return with_steps(self.proposal._replace(command=command), self.shell)


Generated = Proposal | Draft | Said | NoAnswer


class _Attempt(NamedTuple):
    result: Generated
    fault: str = ""  # to tell the model; empty where there is no call for another try
    badness: int = 0


_UNFILLED, _USELESS = 100, 200  # each worse than any number of problems


def generate(question: Question, model: Model, place: Place) -> Generated:
    """Asks the model for a command, and retries once if the reply fails a check.

    The better of at most two replies. Raises `ProviderError`, and lets Ctrl-C through.
    """
    fitted = prompt.build(question, place, model.room)
    if fitted is None:
        return NoAnswer(f"the request is too long for {model.name}'s context window; shorten it")
    replied = model.ask(fitted.prompt)
    first = _judged(replied, fitted, question, model.name, place)
    if not first.fault:
        return first.result
    fitted = prompt.build(question, place, model.room, Correction(replied, first.fault))
    try:
        second = _judged(model.ask(fitted.prompt), fitted, question, model.name, place) if fitted else first
    except ProviderError:
        if first.badness == _USELESS:
            raise
        return first.result
    return second.result if second.badness < first.badness or first.badness == _USELESS else first.result


def _judged(replied: Reply, fitted: Fitted, question: Question, source: str, place: Place) -> _Attempt:
    try:
        answer = reply.read(replied, place.shell)
        if not answer.command:
            return _Attempt(_in_words(answer, question, source), badness=_USELESS)
        written = answer.command if dialect_of(place.shell).family == "powershell" else tidied(answer.command)
        command = filled(written, fitted.secrets, place.shell)
        holes = placeholders(command, question, place)
        check(answer._replace(command=command), holes, question.rejected, place)
    except UnusableError as error:
        return _Attempt(NoAnswer(f"{source} gave no command: its reply {error}"), str(error), _USELESS)

    found = problems(filled(command, dict.fromkeys(holes, "./value"), place.shell), question, place)
    found.sort(key=lambda problem: -problem.severity)
    if found and found[0].severity is Severity.REFUSAL:
        fault = found[0].fault
        return _Attempt(NoAnswer(f"{source} gave no command: its reply {fault}"), fault, _USELESS)
    proposal = Proposal(
        command,
        source,
        explanation=" ".join(answer.explanation.split())[:_LONGEST_EXPLANATION],
        warnings=(
            *fitted.warnings,
            *(problem.warning for problem in found if problem.severity is Severity.WARNING),
        ),
        least_risk=answer.risk,
        failed_checks=tuple(
            problem.warning for problem in found if problem.severity is Severity.FAILED_CHECK
        ),
    )
    if holes:
        fault = f"left the placeholder {holes[0][:60]} unfilled"
        return _Attempt(Draft(proposal, holes, place.shell), fault, _UNFILLED)
    faulty = [problem for problem in found if problem.fault]
    fault = ", and ".join(problem.fault for problem in faulty[:2])
    badness = min(sum(problem.severity for problem in faulty), _UNFILLED - 1)
    return _Attempt(with_steps(proposal, place.shell), fault, badness)


def _in_words(answer: Answer, question: Question, source: str) -> Said | NoAnswer:
    line = " ".join(answer.explanation.split())
    if line.endswith("?") and len(line) <= _LONGEST_EXPLANATION:
        return Said(source, line, is_question=True)
    if (question.piped or _WANTS_WORDS.fullmatch(question.request)) and not question.rejected:
        return Said(source, answer.explanation, is_question=False)
    return NoAnswer(f"{source} gave no command: {line[:_LONGEST_EXPLANATION]}")
