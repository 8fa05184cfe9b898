"""One question, and one more try when the reply is of no use."""

from ai_cli.generator import checks, prompt, reply
from ai_cli.generator.prompt import Correction, Question
from ai_cli.generator.reply import UnusableError
from ai_cli.providers import Connection
from ai_cli.records import Backend, NoAnswer, Place, Proposal


def generate(question: Question, backend: Backend, place: Place) -> Proposal | NoAnswer:
    """Raises `ProviderError` when the back end fails, and lets Ctrl-C through."""
    correction = None
    with Connection(backend) as model:
        while fitted := prompt.build(question, place, model.room, correction):
            replied = model.ask(fitted.prompt)
            try:
                answer = reply.read(replied)
                if not answer.command:
                    return NoAnswer(f"{backend.name} gave no command: {answer.explanation}")
                checks.check(answer, question, place)
            except UnusableError as fault:
                if correction:
                    return NoAnswer(f"{backend.name} gave no command: its reply {fault}")
                correction = Correction(replied, str(fault))
            else:
                return Proposal(
                    answer.command, backend.name, explanation=answer.explanation, warnings=fitted.warnings
                )
    if correction:
        return NoAnswer(f"{backend.name} gave no command: its reply {correction.fault}")
    return NoAnswer(f"the request is too long for {backend.name}'s context window; shorten it")
