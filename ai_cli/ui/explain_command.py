"""A command in plain words: each part, then its effects, risk and undo."""

from ai_cli.core.errors import AiCliError
from ai_cli.core.formatting import some_of
from ai_cli.pipeline.assessment import Assessment
from ai_cli.pipeline.session import Session
from ai_cli.ui import rendering
from ai_cli.ui.console import Console
from ai_cli.ui.screen import Screen, Span


def explain(assessment: Assessment, session: Session, console: Console, screen: Screen) -> None:
    rendering.show_explanation(screen, assessment.proposal.command, session.place)
    _show_model_explanation(assessment, session, console, screen)
    screen.line()
    preview = assessment.predicted
    rendering.show_judgement(screen, assessment, preview)
    rendering.show_preview(screen, preview, session.place.cwd, in_full=False)


def _show_model_explanation(
    assessment: Assessment, session: Session, console: Console, screen: Screen
) -> None:
    """Shows a model's explanation, labelled as such. It has no bearing on the risk."""
    unknown, backend = assessment.effects.unknown_programs, session.settings.backend
    if not unknown or not backend or session.settings.mode != "llm":
        return
    from ai_cli.translation.generator.describing import describe

    try:
        with console.working(f"Asking {backend.name}"):
            account = describe(unknown, session.metered(backend, console.notice, console.trace))
    except AiCliError as error:
        console.notice(str(error))
        return
    if account:
        screen.line(
            "  ", Span(f"{backend.name} says of {some_of(unknown)} (unchecked):", "dim"), f" {account}"
        )
