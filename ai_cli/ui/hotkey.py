"""Ctrl-G in the user's shell: the line's English becomes a command, with its risk shown. Nothing is run."""

import os
import shutil

from ai_cli.core.errors import DECLINED, NO_COMMAND
from ai_cli.core.records import Place, Risk
from ai_cli.pipeline.assessment import Assessment
from ai_cli.pipeline.frontend import Outcome
from ai_cli.pipeline.runner import Pipeline
from ai_cli.pipeline.session import Session
from ai_cli.safety.effects.descriptions import describe
from ai_cli.shell.hooks import Hook, Record
from ai_cli.translation import intent as intents
from ai_cli.ui import rendering
from ai_cli.ui.console import Console
from ai_cli.ui.frontend import TerminalFrontEnd
from ai_cli.ui.screen import Span
from ai_cli.ui.terminal_input import drop_pending_input


def answer_hotkey(console: Console, session: Session, hook: Hook) -> int:
    """Translates the shell's line. It is assessed for what the hook will save when the user presses Enter."""
    is_protected = bool(hook.id) and not hook.fault and session.settings.protect
    session.options = session.options._replace(
        goal="print", is_bare=False, undo=is_protected, for_own_shell=True, picks=os.isatty(2)
    )
    front = TerminalFrontEnd(console, session, owns_input=True)
    intent = intents.parse(hook.line or "")
    if intent.kind == "builtin" and intent.text in ("undo", "redo"):
        words = intents.argument_text(hook.line or "", intent).split()
        hook.answer([Record("line", "", " ".join(("ai", intent.text, *words)))])
        return 0
    if intent.kind == "empty":
        from ai_cli.ui.fix_command import fix

        outcome = fix(console, session, "")
    else:
        request = intent._replace(kind="request", text=(hook.line or "").strip())
        outcome = Pipeline(session, front).handle(request if intent.kind == "builtin" else intent)
    if not outcome.assessment:
        front.conclude(outcome._replace(status=NO_COMMAND), session.place.cwd)
        return NO_COMMAND
    command = outcome.assessment.proposal.command
    objection = outcome.assessment.ruling.reason if outcome.assessment.is_refused else ""
    if not command.replace("\n", "").isprintable():
        objection = "it holds characters that a command line would not show"
    line = "" if objection else _for_command_line(command, hook, session.place)
    try:
        drop_pending_input()  # or an Enter pressed while waiting would run the line unseen
    except EOFError:
        line, objection = "", "keys kept coming"
    _show(console, outcome.assessment, session.place, line, is_protected)
    if objection:
        front.conclude(Outcome("", DECLINED, error=f"refused: {objection}"), session.place.cwd)
        return DECLINED
    hook.answer([Record("line", "", line)])
    if not hook.state and line != command:
        console.notice(
            "this shell's hook is old, so the command is wrapped to bypass any aliases; see `ai-cli doctor`"
        )
    return 0


def _for_command_line(command: str, hook: Hook, place: Place) -> str:
    if hook.dialect.family == "powershell":
        from ai_cli.shell.hooks import powershell

        return powershell.for_command_line(command, hook.state)
    from ai_cli.shell.hooks.command_line import for_command_line

    def is_known(name: str) -> bool:
        return bool(describe(name) or shutil.which(name, path=place.env.get("PATH")))

    return for_command_line(command, hook.shell, hook.state, place.env, is_known)


def _show(console: Console, assessment: Assessment, place: Place, line: str, is_protected: bool) -> None:
    """`line` is empty if the command is not offered."""
    screen, proposal, verdict = console.err, assessment.proposal, assessment.verdict
    if not line:
        screen.command(proposal.command, place.shell)
    rendering.show_description(screen, proposal)
    preview = assessment.predicted if line and verdict.risk > Risk.LOW else None
    rendering.show_risk(screen, assessment, preview)
    if not preview:
        return
    rendering.show_preview(screen, preview, place.cwd, in_full=False)
    if line.startswith("ai --command ") or rendering.only_reads(assessment):
        return
    if is_protected:
        rendering.show_coverage(screen, assessment)
    else:
        way = " - Enter runs it in your own shell, which can't be undone"
        screen.line("  ", Span("undo: none", "red"), way)
        screen.line(" " * 13, "- Alt-G runs it through ai-cli, which saves the files first")
