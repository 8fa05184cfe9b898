"""The built-in commands. One table gives each its handler, its help and its completion."""

import time
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from ai_cli.config import BACKENDS, THIS_SESSION, config_path
from ai_cli.core.errors import AiCliError, UsageError
from ai_cli.core.formatting import counted
from ai_cli.core.portable import IS_WINDOWS
from ai_cli.core.records import Proposal
from ai_cli.pipeline.assessment import assess
from ai_cli.pipeline.frontend import Outcome
from ai_cli.pipeline.session import Session
from ai_cli.safety.masking import mask_in
from ai_cli.storage.history import History
from ai_cli.ui.console import Console
from ai_cli.ui.screen import Span
from ai_cli.ui.themes import THEMES

_MODELS, _AGENT = "ai_cli.ui.models", "ai_cli.ui.agent.commands"


class Call(NamedTuple):
    console: Console
    session: Session
    text: str  # all that follows the command's name
    owns_input: bool = False  # standard input holds our own lines

    @property
    def words(self) -> list[str]:
        return self.text.split()

    @property
    def history(self) -> History:
        return History(self.session.settings.history_size, self.console.notice)


Handler = Callable[[Call], Outcome | None]


class Builtin(NamedTuple):
    run: Handler
    takes: str
    does: str
    choices: tuple[str, ...] = ()


class Leave(Exception):  # noqa: N818 (it is no error)
    """Raised when the user ends the session."""


def run(name: str, call: Call) -> Outcome:
    if name not in BUILTINS:
        import difflib

        nearest = difflib.get_close_matches(name, BUILTINS, n=1)
        raise UsageError(
            f"there is no /{name}; " + (f"did you mean /{nearest[0]}?" if nearest else "see /help")
        )
    return BUILTINS[name].run(call) or Outcome("")


def _help(call: Call) -> None:
    screen = call.console.out
    screen.wrapped(
        "Say what you want in English. You see the command, its risk and its files before it runs.", hanging=0
    )
    for example in ("find files larger than 100MB", "delete log files older than 7 days"):
        screen.line("  ", Span(example, "cyan"))
    screen.line()
    rows = [("!COMMAND", "Shell text, through the same risk check and undo")]
    rows += [(f"/{name} {builtin.takes}", builtin.does) for name, builtin in BUILTINS.items() if builtin.does]
    for usage, does in rows:
        screen.wrapped("  ", Span(usage.ljust(26), "cyan"), f" {does}", hanging=29)
    screen.line()
    screen.line("undo, redo, explain, fix, doctor, help and exit need no slash.")
    screen.line("Tab completes; Ctrl-C drops a line; Ctrl-D leaves.")


def _leave(call: Call) -> None:
    raise Leave


def _undo(call: Call, is_redo: bool = False) -> Outcome:
    from ai_cli.ui.undo_command import UndoCommand

    return UndoCommand(call.console, call.session, call.text, is_redo).act()


def _history(call: Call) -> Outcome:
    items, screen = call.history.items(), call.console.out
    if not items:
        call.console.notice("the history is empty")
    for number, item in enumerate(items, 1):
        when = time.strftime("%F %T", time.localtime(item.time))
        is_plain = item.line == f"!{item.command}" or item.line.startswith("/agent ")
        ran = "" if is_plain else f"  ->  {item.command or 'no command'}"
        failure = f"  (status {item.status})" if item.status else ""
        skipped = "  (not run)" if item.command and item.status is None and item.source != "imported" else ""
        screen.line(Span(f"{number:4}  {when}", "dim"), f"  {item.line}", Span(ran, "cyan"), failure, skipped)
    return Outcome("", details=(("history", [item._asdict() for item in items]),))


def _mode(call: Call) -> None:
    settings = call.session.settings
    if call.text.lower() in ("manual", "auto"):
        _lazy(_AGENT, "mode")(call)
        return
    if call.text.lower() not in ("", "llm", "fallback"):
        raise UsageError("usage: /mode llm|fallback|manual|auto")
    if call.text:
        settings.set("AI_CLI_MODE", call.text, THIS_SESSION)
    if call.text.lower() == "llm" and not settings.backend:
        _lazy(_MODELS, "offer_auth")(call)
    call.console.out.line(f"mode: {describe_mode(call.session)}")
    if call.session.talks_to_agent and not call.text:
        _lazy(_AGENT, "mode")(call)


def describe_mode(session: Session) -> str:
    backend = session.settings.backend
    if session.settings.mode == "fallback":
        return "fallback (offline patterns only)"
    if not backend:
        return "llm, but no model is set up: set GEMINI_API_KEY, OLLAMA_MODEL or OPENAI_API_KEY"
    return f"llm (offline patterns, then {backend.name}{f' with {backend.model}' if backend.model else ''})"


def _lazy(module: str, name: str) -> Handler:
    """Imported when it is called, so that `undo` pays for neither the providers nor the agent."""

    def run(call: Call) -> Outcome | None:
        if module == _AGENT and IS_WINDOWS:
            raise AiCliError("the agent needs Linux or macOS; on Windows, use WSL")
        handler: Handler = getattr(import_module(module), name)
        return handler(call)

    return run


def _config(call: Call) -> None:
    screen = call.console.out
    screen.line(f"mode: {describe_mode(call.session)}")
    screen.line(f"config file: {config_path()}")
    for name, (text, origin) in call.session.settings.values.items():
        screen.line(
            f"  {name} = {'(set)' if name.endswith('_KEY') else text}", Span(f"  from {origin}", "dim")
        )


def _strict(call: Call) -> None:
    if call.text.lower() not in ("", "on", "off"):
        raise UsageError("usage: /strict on|off")
    if call.text:
        call.session.settings.set("AI_CLI_STRICT", call.text, THIS_SESSION)
    is_on = call.session.settings.strict
    call.console.out.line("strict: " + ("on (only described or allowed programs run)" if is_on else "off"))


def _theme(call: Call) -> None:
    settings, console = call.session.settings, call.console
    if call.text.lower() not in ("", *THEMES):
        raise UsageError(f"usage: /theme {'|'.join(THEMES)}")
    if call.text:
        settings.set("AI_CLI_THEME", call.text, THIS_SESSION)
        console.set_theme(settings.theme)
    remark = "; NO_COLOR is set, so it is not shown" if settings.no_colour else ""
    console.out.line(f"theme: {settings.theme}{remark}")
    if call.text:
        console.out.line(Span(f"To keep it, set AI_CLI_THEME in {config_path()}", "dim"))


def _fix(call: Call) -> Outcome:
    from ai_cli.ui.fix_command import fix

    return fix(call.console, call.session, call.text, call.owns_input)


def _doctor(call: Call) -> Outcome:
    from ai_cli.ui.doctor_report import show_doctor_report

    return show_doctor_report(call.console, call.session)


def _explain(call: Call) -> Outcome:
    from ai_cli.safety.effects.explain import explain as parts_of
    from ai_cli.ui.explain_command import explain

    if not call.text:
        raise UsageError("usage: explain 'COMMAND'")
    assessment = assess(Proposal(call.text, "literal"), call.session)
    if call.console.as_json:
        parts = [row._asdict() for row in parts_of(call.text, call.session.place)]
        return Outcome("", assessment=assessment, preview=assessment.predicted, details=(("parts", parts),))
    call.console.out.lines(call.text, "bold")
    explain(assessment, call.session, call.console, call.console.out)
    return Outcome("")


def _save(call: Call) -> None:
    from ai_cli.translation.mapper import user_patterns

    if not call.text:
        raise UsageError("give a phrase to save the last command under")
    accepted = [item.command for item in call.history.items() if item.status is not None]
    if not accepted:
        raise AiCliError("no command has been run yet, so there is none to save")
    if call.session.options.goal != "run":
        raise UsageError("nothing is saved under --print or --dry-run")
    if mask_in(accepted[-1]):
        raise AiCliError("the last command holds a secret, which is not kept; put that in a variable")
    path = user_patterns.save(call.text, accepted[-1], call.session.place.shell)
    call.console.err.line(Span(call.text, "cyan"), " now means ", Span(accepted[-1], "bold"), f" (in {path})")


def _patterns(call: Call) -> None:
    from ai_cli.translation.mapper import user_patterns

    action, _, phrase = call.text.partition(" ")
    if action.lower() == "save":
        _save(call._replace(text=phrase.strip()))
        return
    if call.text.lower() != "check":
        raise UsageError("usage: patterns check | patterns save PHRASE")
    problems = user_patterns.check()
    for problem in problems:
        call.console.out.line(problem)
    if problems:
        raise AiCliError(f"your patterns have {counted(len(problems), 'problem')}")
    call.console.out.line("Your patterns have no errors.")


BUILTINS = {
    "undo": Builtin(
        _undo,
        "[N|last N]",
        "Takes back a change, or with -- PATH single files; also list, diff [N], size, purge [N]",
        ("list", "last", "diff", "size", "purge", "--skip", "--force"),
    ),
    "redo": Builtin(lambda call: _undo(call, is_redo=True), "", "Takes back the last undo"),
    "explain": Builtin(_explain, "COMMAND", "Says what a command does, and runs nothing"),
    "fix": Builtin(_fix, "[COMMAND]", "Repairs the command that failed last, or this one"),
    "history": Builtin(_history, "", "What you asked, and what ran"),
    "mode": Builtin(
        _mode,
        "llm|fallback",
        "Patterns and then a model, or patterns only; manual|auto for the agent",
        ("llm", "fallback", "manual", "auto"),
    ),
    "model": Builtin(_lazy(_MODELS, "model"), "[BACKEND] [NAME]", "Lists models, or switches", BACKENDS),
    "auth": Builtin(
        _lazy(_MODELS, "auth"), "[BACKEND]", "Keeps a key in the keyring", ("gemini", "openai", "forget")
    ),
    "usage": Builtin(_lazy(_MODELS, "show_usage"), "", "The tokens used, and their cost"),
    "context": Builtin(_lazy(_MODELS, "show_context"), "[REQUEST]", "Shows what a model would be sent"),
    "consent": Builtin(
        _lazy("ai_cli.ui.consent_command", "consent"),
        "[forget]",
        "Where a hosted model may see files and output",
        ("forget",),
    ),
    "clear": Builtin(_lazy(_MODELS, "clear"), "[all]", "Forgets this folder's context and output", ("all",)),
    "strict": Builtin(_strict, "on|off", "Runs only programs that are described or allowed", ("on", "off")),
    "theme": Builtin(_theme, "dark|light|plain", "The colours", tuple(THEMES)),
    "doctor": Builtin(_doctor, "", "What works here, and how to get the rest"),
    "config": Builtin(_config, "", "The settings, and where each comes from"),
    "save": Builtin(_save, "PHRASE", "Makes a phrase mean the last command that ran"),
    "patterns": Builtin(_patterns, "check", "Checks your own patterns", ("check", "save")),
    "agent": Builtin(
        _lazy(_AGENT, "agent"), "[TASK|off]", "Gives the agent a task, or every line from now on"
    ),
    "trust": Builtin(_lazy(_AGENT, "trust"), "[PATH]", "Lets the agent read and write in another folder"),
    "untrust": Builtin(_lazy(_AGENT, "untrust"), "PATH", "Takes that permission back"),
    "network": Builtin(
        _lazy(_AGENT, "network"), "on|off", "The network for the agent's commands", ("on", "off")
    ),
    "sessions": Builtin(
        _lazy(_AGENT, "list_sessions"), "[delete N]", "The agent's conversations", ("delete",)
    ),
    "load": Builtin(_lazy(_AGENT, "load"), "[N]", "Continues an earlier conversation"),
    "reset": Builtin(_lazy(_AGENT, "reset"), "", "Begins a new conversation"),
    "compact": Builtin(_lazy(_AGENT, "compact"), "", "Shortens the conversation"),
    "stats": Builtin(_lazy(_AGENT, "stats"), "", "The agent's steps, calls and tokens"),
    "artifacts": Builtin(_lazy(_AGENT, "artifacts"), "[N]", "The full output of the agent's tools"),
    "init": Builtin(
        _lazy(_AGENT, "init"), "", "Makes .ai-cli, for this project's settings, memory and notes"
    ),
    "help": Builtin(_help, "", "This list"),
    "exit": Builtin(_leave, "", "Leaves"),
    "quit": Builtin(_leave, "", ""),
}
