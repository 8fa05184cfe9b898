"""`ai-cli doctor`: shows the findings."""

from collections.abc import Iterator

from ai_cli.pipeline.frontend import Outcome
from ai_cli.pipeline.session import Session
from ai_cli.ui import doctor
from ai_cli.ui.console import Console
from ai_cli.ui.doctor import Finding
from ai_cli.ui.hooks import current_script, how_to_install
from ai_cli.ui.screen import Span

_STYLES = {"ok": "green", "absent": "yellow", "broken": "red"}


def show_doctor_report(console: Console, session: Session) -> Outcome:
    with console.working("Checking"):
        findings = [*doctor.findings(session), *_hook(session)]
    for part, state, detail, remedy in findings:
        console.out.wrapped(Span(f"{state:7}", _STYLES[state]), Span(f"{part:8}", "bold"), detail, hanging=15)
        if remedy:
            console.out.wrapped(" " * 15, Span("remedy: ", "dim"), remedy, hanging=15)
    return Outcome("", details=(("findings", [finding._asdict() for finding in findings]),))


def _hook(session: Session) -> Iterator[Finding]:
    hook, place = session.hook, session.place
    if not hook:
        shell = "fish" if place.env.get("SHELL", "").endswith("fish") else place.shell
        remedy = f"run `{how_to_install(shell)}`, and open a new terminal"
        yield Finding("hook", "absent", "not loaded in this shell, so there is no Ctrl-G and no `ai`", remedy)
    elif hook.stamp != current_script(hook.shell)[1]:
        saving = how_to_install(hook.shell).partition(" && ")[0].partition("; ")[0]
        remedy = f"run `{saving}`, and open a new terminal"
        yield Finding("hook", "broken", f"{hook.shell} has loaded the hook of another ai-cli version", remedy)
    elif hook.fault == "off" or not session.settings.protect:
        yield Finding("hook", "ok", f"loaded in {hook.shell}; Enter is unprotected, as AI_CLI_PROTECT is off")
    elif hook.fault:
        detail = f"loaded in {hook.shell}, but Enter is unprotected: {hook.fault}"
        yield Finding("hook", "broken", detail, "fix that; until then, Alt-G runs a line with undo")
    else:
        yield Finding("hook", "ok", f"loaded in {hook.shell}: undo for Enter, Ctrl-G, Alt-G and `ai`")
