"""Asks a model for a command, checks it, and asks again where it fails."""

import re
from collections import Counter
from collections.abc import Callable, Hashable
from typing import NamedTuple, Protocol

from ai_cli.core.records import NoAnswer, Place, Proposal, Rehearsal, Shell
from ai_cli.providers import Prompt, ProviderError, Reply
from ai_cli.shell.dialects import dialect_of
from ai_cli.translation.generator import prompt, reply
from ai_cli.translation.generator.placeholders import placeholders
from ai_cli.translation.generator.prompt import Correction, Fitted, Question
from ai_cli.translation.generator.reply import Answer, UnusableError
from ai_cli.translation.generator.run_errors import problem_in
from ai_cli.translation.generator.shell_text import filled, tidied
from ai_cli.translation.generator.steps import with_steps
from ai_cli.translation.generator.syntax_checks import check
from ai_cli.translation.generator.validation import Problem, Severity, problems

Rehearse = Callable[[str], Rehearsal | None]  # none for a command that may not be rehearsed

SAMPLES = 3  # at most, after the corrected reply
SURE = 0.1  # the least probability of a command that is taken with no second opinion
_NO_AGREEMENT = "the model is unsure: none of its other answers has the same effect"
_LONGEST_EXPLANATION = 300
_WANTS_WORDS = re.compile(
    r"(?is)(?:what|why|how|when|which|who|where|is|are|does|do|can|should|explain|describe|summari[sz]e|tell)\b.*|.*\?"
)


class Model(Protocol):
    name: str

    @property
    def room(self) -> int | None: ...

    @property
    def is_local(self) -> bool: ...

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
    fault: str = ""  # to tell the model; empty where another try is not needed
    badness: int = 0
    effect: Hashable = None  # equal for commands that do the same


_UNFILLED, _USELESS = 100, 200  # each worse than any number of problems


def generate(
    question: Question, model: Model, place: Place, rehearse: Rehearse = lambda _: None
) -> Generated:
    """Asks the model for a command. Raises `ProviderError`, and lets Ctrl-C through.

    A reply that fails a check goes back once with the reason. A local model, whose replies cost only time,
    is then sampled until a command is sound. After one that can't work, or of which the model was unsure,
    two must have the same effect.
    """
    fitted = prompt.build(question, place, model.room)
    if fitted is None:
        return NoAnswer(f"the request is too long for {model.name}'s context window; shorten it")
    judge = _Judge(question, model, place, rehearse)
    replied = model.ask(fitted.prompt)
    attempts = [first := judge.attempt(replied, fitted)]
    is_unlikely = reply.confidence(replied) < SURE
    is_doubtful = isinstance(first.result, Proposal) and (first.badness or is_unlikely)
    samples = SAMPLES if is_doubtful and model.is_local else 0
    is_unsure = samples and is_unlikely
    wanted = 2 if is_unsure or getattr(first.result, "is_broken", False) else 1  # votes for one effect
    try:
        correction = Correction(replied, first.fault)
        if first.fault and (again := prompt.build(question, place, model.room, correction)):
            attempts.append(judge.attempt(model.ask(again.prompt), again))
        for number in range(1, samples + 1):
            if max(_votes(attempts).values(), default=0) >= wanted:
                break
            attempts.append(judge.attempt(model.ask(fitted.prompt._replace(sample=number)), fitted))
    except ProviderError:
        if first.badness == _USELESS:
            raise
    best, votes = _best(attempts), _votes(attempts)
    is_disputed = votes[best.effect] == 1 and (is_unsure or len(votes) > 1)
    if is_disputed and isinstance(best.result, Proposal):
        return best.result._replace(failed_checks=(_NO_AGREEMENT,))
    return best.result


def _votes(attempts: list[_Attempt]) -> Counter[Hashable]:
    """How many of the sound commands have each effect."""
    return Counter(attempt.effect for attempt in attempts if not attempt.badness)


def _best(attempts: list[_Attempt]) -> _Attempt:
    """The one with the least wrong, then the one whose effect most share, then the earliest."""
    votes = _votes(attempts)
    best = min(attempts, key=lambda attempt: (attempt.badness, -votes[attempt.effect]))
    return attempts[-1] if best.badness == _USELESS else best


class _Judge(NamedTuple):
    question: Question
    model: Model
    place: Place
    rehearse: Rehearse

    def attempt(self, replied: Reply, fitted: Fitted) -> _Attempt:
        try:
            return self._attempt(reply.read(replied, self.place.shell), fitted)
        except UnusableError as error:
            reason = f"{self.model.name} gave no command: its reply {error}"
            return _Attempt(NoAnswer(reason), str(error), _USELESS)

    def _attempt(self, answer: Answer, fitted: Fitted) -> _Attempt:
        question, place, source = self.question, self.place, self.model.name
        if not answer.command:
            return _Attempt(_in_words(answer, question, source), badness=_USELESS)
        written = answer.command if dialect_of(place.shell).family == "powershell" else tidied(answer.command)
        command = filled(written, fitted.secrets, place.shell)
        holes = placeholders(command, question, place)
        check(answer._replace(command=command), holes, question.rejected, place)
        found = problems(filled(command, dict.fromkeys(holes, "./value"), place.shell), question, place)
        worst = max(found, key=lambda problem: problem.severity, default=None)
        if worst and worst.severity is Severity.REFUSAL:
            raise UnusableError(worst.fault)

        effect: Hashable = tuple(command.split())
        has_failed = worst and worst.severity > Severity.WARNING
        if not (holes or has_failed) and (rehearsal := self.rehearse(command)):
            if rehearsal.errors:
                found += filter(None, [problem_in(rehearsal, command, question, place, self.model.is_local)])
            effect = _effect(rehearsal) or effect
        found.sort(key=lambda problem: -problem.severity)
        proposal = _proposal(answer._replace(command=command), source, fitted.warnings, found)
        if holes:
            fault = f"left the placeholder {holes[0][:60]} unfilled"
            return _Attempt(Draft(proposal, holes, place.shell), fault, _UNFILLED)
        faulty = [problem for problem in found if problem.fault]
        fault = ", and ".join(problem.fault for problem in faulty[:2])
        badness = min(sum(problem.severity for problem in faulty), _UNFILLED - 1)
        return _Attempt(with_steps(proposal, place.shell), fault, badness, effect)


def _effect(rehearsal: Rehearsal) -> Hashable:
    """Its changes and its output, less the spacing. Doing nothing is no sign of agreement."""
    if rehearsal.doubts or not (rehearsal.changes or rehearsal.output):
        return None
    lines = (b" ".join(line.replace(b"./", b"").split()) for line in rehearsal.output.splitlines())
    return rehearsal.changes, tuple(lines)


def _proposal(answer: Answer, source: str, warnings: tuple[str, ...], found: list[Problem]) -> Proposal:
    return Proposal(
        answer.command,
        source,
        explanation=" ".join(answer.explanation.split())[:_LONGEST_EXPLANATION],
        warnings=(*warnings, *(each.warning for each in found if each.severity is Severity.WARNING)),
        least_risk=answer.risk,
        failed_checks=tuple(each.warning for each in found if each.severity > Severity.WARNING),
        is_broken=any(each.severity is Severity.BROKEN for each in found),
    )


def _in_words(answer: Answer, question: Question, source: str) -> Said | NoAnswer:
    line = " ".join(answer.explanation.split())
    if line.endswith("?") and len(line) <= _LONGEST_EXPLANATION:
        return Said(source, line, is_question=True)
    if (
        question.piped or question.last or _WANTS_WORDS.fullmatch(question.request)
    ) and not question.rejected:
        return Said(source, answer.explanation, is_question=False)
    return NoAnswer(f"{source} gave no command: {line[:_LONGEST_EXPLANATION]}")
