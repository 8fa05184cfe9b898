"""Asks which option is meant. Nothing is picked, and nothing is saved, unasked."""

from collections.abc import Sequence, Sized

from ai_cli.core.errors import AiCliError
from ai_cli.core.records import NoAnswer, Option, Origin
from ai_cli.pipeline.frontend import Pick
from ai_cli.pipeline.session import Session
from ai_cli.safety.masking import mask, mask_in
from ai_cli.ui import rendering
from ai_cli.ui.console import Console
from ai_cli.ui.screen import Span

_KEEP = "k"


def pick(question: NoAnswer, console: Console, session: Session) -> Pick | None:
    console.notice(question.reason)
    rendering.show_options(console.err, question.options, session.place.shell)
    option, keeps = _ask_which(question.options, console, session)
    if not option:
        return None
    if not option.origin:
        return Pick(option.proposal)
    from ai_cli.ui.choices.values import fill_in

    if not (filled := fill_in(option, console, session)):
        return None
    answer, request = filled
    if isinstance(answer, NoAnswer):
        if not (further := pick(answer, console, session)):
            return None
        answer = further.proposal
    if keeps:
        _keep(option.origin, console, session)
    return Pick(answer, request, option.unread)


def _ask_which(options: Sequence[Option], console: Console, session: Session) -> tuple[Option | None, bool]:
    """Also tells whether it is to be kept."""
    assert console.asker
    by_key = dict(zip("123456789", options, strict=False))
    numbers = _span(by_key)
    # `--print` and `--dry-run` change nothing. Ctrl-G only prints too, but it is the user's usual way in.
    may_save = session.options.goal == "run" or bool(session.hook and session.hook.line)
    if not (may_save and options[0].origin):
        return by_key.get(console.asker.ask_key(f"Pick {numbers}, or [N]one: ", by_key) or ""), False
    question = f"Pick {numbers}, [k]eep one as your own phrase, or [N]one: "
    if keeps := (key := console.asker.ask_key(question, {*by_key, _KEEP})) == _KEEP:
        by_key = {number: option for number, option in by_key.items() if option.origin}
        key = console.asker.ask_key(f"Pick and keep {_span(by_key)}, or [N]one: ", by_key)
    return by_key.get(key or ""), keeps


def _span(choices: Sized) -> str:
    return "1" if len(choices) == 1 else f"1-{len(choices)}"


def _keep(origin: Origin, console: Console, session: Session) -> None:
    """A phrase that can't be kept doesn't stop the pick."""
    from ai_cli.translation.mapper import user_patterns

    try:
        if mask_in(mask(origin.phrase, [secret.lower() for secret in session.secrets])):
            raise AiCliError("the request holds a secret")
        with console.working("Keeping"):
            path = user_patterns.keep(origin)
    except AiCliError as error:
        console.notice(f"not kept: {error}")
        return
    console.err.line("Kept ", Span(origin.phrase, "cyan"), f" as your own phrase (in {path})")
