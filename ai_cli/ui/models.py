"""The built-ins about models: /model, /auth, /usage, /context and /clear."""

import getpass
from collections.abc import Mapping
from typing import TYPE_CHECKING

from ai_cli.config import BACKENDS, THIS_SESSION, keys
from ai_cli.core.errors import AiCliError, UsageError
from ai_cli.core.formatting import counted
from ai_cli.core.records import Backend, Intent
from ai_cli.pipeline import consent
from ai_cli.pipeline.frontend import Outcome
from ai_cli.pipeline.proposer import Proposer
from ai_cli.providers import PROVIDERS, Connection, ModelHost, chain, room_of
from ai_cli.storage import failures, usage
from ai_cli.translation.generator import prompt
from ai_cli.translation.generator.examples import with_examples
from ai_cli.translation.generator.named_files import with_files
from ai_cli.translation.generator.prompt import Question
from ai_cli.ui.frontend import TerminalFrontEnd
from ai_cli.ui.model_download import offer_to_pull
from ai_cli.ui.screen import Screen, Span

if TYPE_CHECKING:
    from ai_cli.ui.builtins import Call

_KEY_PAGES = {name: kind.key_page for name, kind in PROVIDERS.items() if kind.key_page}
_LISTING_SECONDS = 10
_SMALL_ROOM = 3000  # tokens; the smallest default window leaves at least these


def model(call: "Call") -> Outcome:
    settings, words, screen = call.session.settings, call.words, call.console.out
    name = words.pop(0).lower() if words and words[0].lower() in BACKENDS else None
    if len(words) > 1:
        raise UsageError(f"usage: /model [{'|'.join(BACKENDS)}] [NAME]")
    if name:
        settings.set("AI_CLI_BACKEND", name, THIS_SESSION)
    if words:
        settings.set_model(words[0], THIS_SESSION)
    if not (backends := chain(settings)):
        screen.line("model: none is set up; use /auth for a hosted one, or /model ollama")
        return Outcome("")
    backend, *others = backends
    is_asked = settings.mode == "llm"
    unused = "" if is_asked else "; not asked until /mode llm"
    screen.line(f"model: {backend.name}, {backend.model or 'its default model'}{unused}")
    if others:
        call.console.err.line(f"if it fails: {', then '.join(other.name for other in others)}")
    names = _served(call, backend) if is_asked and not words else []
    for served in names:
        is_chosen = backend.model in (served, served.removesuffix(":latest"))
        screen.line("  ", Span(f"* {served}", "bold") if is_chosen else f"  {served}")
    return Outcome("", details=(("models", names),))


def _served(call: "Call", backend: Backend) -> list[str]:
    """The choice stands whether or not its server answers now."""
    try:
        with (
            Connection(backend._replace(timeout=_LISTING_SECONDS)) as server,
            call.console.working(f"Asking {backend.name}"),
        ):
            names = server.models()
        if not names and issubclass(kind := PROVIDERS[backend.name], ModelHost):
            wanted = backend.model or kind.recommended_model
            if _may_ask(call) and offer_to_pull(call.console, backend, wanted):
                return [wanted]
            call.console.notice(
                f"{backend.name}: no chat model is installed; run `{kind.pull_command} {wanted}`"
            )
    except AiCliError as error:
        call.console.notice(str(error))
        return []
    return names


def auth(call: "Call") -> None:
    words = [word.lower() for word in call.words]
    if words and words[0] in PROVIDERS.keys() - _KEY_PAGES.keys():
        raise UsageError(f"{words[0].title()} needs no key; choose it with /model {words[0]}")
    if words[1:] not in ([], ["forget"]) or not _KEY_PAGES.keys() >= set(words[:1]):
        raise UsageError(
            "usage: /auth [gemini|openai] [forget]; the key is asked for, so that it isn't shown"
        )
    if call.session.options.goal != "run":
        raise UsageError("no key is kept or forgotten under --print or --dry-run")
    if words[1:]:
        _forget_key(call, words[0])
    elif call.console.asker is None:
        raise UsageError("there is no terminal to ask for the key on; set GEMINI_API_KEY or OPENAI_API_KEY")
    elif (name := words[0] if words else _which_back_end(call)) in _KEY_PAGES:
        _keep_key(call, name)


def offer_auth(call: "Call") -> None:
    if _may_ask(call) and call.console.confirm("No model is set up. Set one up now?"):
        auth(call._replace(text=""))


def _which_back_end(call: "Call") -> str:
    name = (call.console.ask("Which back end: gemini, openai or ollama? ") or "").lower()
    if name and name not in BACKENDS:
        raise UsageError(f"choose one of {', '.join(BACKENDS)}")
    if name and name not in _KEY_PAGES:
        model(call._replace(text=name))
    return name


def _keep_key(call: "Call", name: str) -> None:
    console, settings, variable = call.console, call.session.settings, f"{name.upper()}_API_KEY"
    console.err.line(f"Keys are made at {_KEY_PAGES[name]}")
    try:
        key = getpass.getpass("Paste the key (it is not shown): ").strip()
    except (EOFError, KeyboardInterrupt):
        key = ""
    if not (key.isascii() and key.isprintable()) or " " in key:
        raise UsageError("that has a character that is not valid in a key; nothing was saved")
    if not key:
        raise AiCliError("no key was given")
    rival = settings.values.get(variable)
    settings.set(variable, key, THIS_SESSION)
    settings.set("AI_CLI_BACKEND", name, THIS_SESSION)
    try:
        keys.keep(name, key)
    except AiCliError as error:
        raise AiCliError(f"{error}. The key is used for this session only") from None
    console.err.line(f"The key is in the system's keyring; `/auth {name} forget` removes it.")
    if rival and rival.origin != THIS_SESSION:
        console.notice(f"in later sessions, {variable} from {rival.origin} comes first")


def _forget_key(call: "Call", name: str) -> None:
    settings = call.session.settings
    if name not in keys.kept():
        raise AiCliError(f"ai-cli keeps no key for {name}")
    keys.forget(name)
    settings.in_keyring -= {name}
    if (value := settings.values.get(f"{name.upper()}_API_KEY")) and value.origin == THIS_SESSION:
        settings.unset(f"{name.upper()}_API_KEY")
    call.console.err.line(f"The key for {name} is removed from the keyring.")


def show_usage(call: "Call") -> Outcome:
    prices, screen = call.session.settings.prices or {}, call.console.out
    periods = {
        "session": call.session.usage.this_session,
        "lately": call.session.usage.lately(call.console.notice),
    }
    for title, totals in zip(("This session", f"The last {usage.DAYS} days"), periods.values(), strict=True):
        screen.line(Span(title, "bold"), "" if totals else ": no model was asked")
        for name, spent in totals.items():
            _show_spent(screen, name, spent, _cost(spent, prices.get(name)))
    if any(name not in prices for totals in periods.values() for name in totals):
        screen.line(Span("For costs, set AI_CLI_PRICES to MODEL=IN/OUT, each for a million tokens.", "dim"))
    details = {period: _as_rows(totals, prices) for period, totals in periods.items()}
    return Outcome("", details=(("usage", details),))


def _show_spent(screen: Screen, name: str, spent: usage.Spent, cost: float | None) -> None:
    counts = f"{counted(spent.replies, 'request')}, {spent.prompt:,} tokens in, {spent.reply:,} out"
    screen.line(f"  {name}: {counts}", "" if cost is None else f", cost {cost:,.4f}")


def _as_rows(totals: Mapping[str, usage.Spent], prices: Mapping[str, tuple[float, float]]) -> list[object]:
    return [
        {"model": name, **spent._asdict(), "cost": _cost(spent, prices.get(name))}
        for name, spent in totals.items()
    ]


def _cost(spent: usage.Spent, price: tuple[float, float] | None) -> float | None:
    return price and (spent.prompt * price[0] + spent.reply * price[1]) / 1e6


def show_context(call: "Call") -> Outcome:
    """Shows the prompt that a model would get, without sending it."""
    session, screen = call.session, call.console.out
    front = TerminalFrontEnd(call.console, session, owns_input=True)
    question = Proposer(Intent("request", call.text or "(your next request)"), session, front).question()
    if call.text:
        question = with_files(with_examples(question, session.place), session.place)
    backend, is_asked = session.settings.backend, session.settings.mode == "llm"
    fitted = prompt.build(question, session.place, None)
    # To learn the window may load a model, so it is asked for only where it is likely to matter.
    if (
        backend
        and is_asked
        and (backend.window or fitted != prompt.build(question, session.place, _SMALL_ROOM))
    ):
        fitted = prompt.build(question, session.place, room_of(backend))
    if fitted is None:
        raise UsageError("that request is too long for the model's context window")
    messages = [("system", fitted.prompt.system), *(message[:2] for message in fitted.prompt.messages)]
    for role, text in messages:
        screen.line(Span(f"[{role}]", "dim"))
        screen.lines(text)
    if not (backend and is_asked):
        call.console.notice("no model is in use, so none of this is sent")
    elif call.text:
        _note_held_back(call, question)
    else:
        call.console.notice("`/context REQUEST` shows the examples, files and output that a request brings")
    return Outcome("", details=(("messages", [{"role": role, "text": text} for role, text in messages]),))


def _note_held_back(call: "Call", question: Question) -> None:
    for backend in chain(call.session.settings):
        server = consent.server_of(backend)
        forbidden, waiting = consent.pending(question, backend, call.session)
        if forbidden:
            call.console.notice(f"not sent to {server}, as you chose: {consent.listed(forbidden)}")
        if waiting:
            call.console.notice(f"sent to {server} only if you agree: {consent.listed(waiting)}")


def clear(call: "Call") -> None:
    if call.text.lower() not in ("", "all"):
        raise UsageError("usage: /clear [all]")
    folder = None if call.text else call.session.place.cwd
    on_disk = call.session.options.goal == "run"
    call.session.context.clear(folder, call.console.notice, on_disk)
    call.session.forget_output(folder)
    if on_disk and (not folder or failures.kept(folder)):
        failures.forget()
    where = "every folder" if call.text else "this folder"
    only = "" if on_disk else " for this session"
    call.console.err.line(f"The context of {where} is forgotten{only}.")


def _may_ask(call: "Call") -> bool:
    return call.console.asker is not None and call.session.options.may_ask
