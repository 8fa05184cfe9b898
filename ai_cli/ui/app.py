"""One call of ai-cli: reads the arguments and wires the parts together."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from ai_cli import config
from ai_cli.core.errors import CLOSED_PIPE, FAILED, INTERRUPTED, AiCliError, UsageError, describe
from ai_cli.core.records import Place, Risk
from ai_cli.pipeline.session import AgentOptions, Options, Session
from ai_cli.shell.dialects import users_shell
from ai_cli.tables.call import is_query
from ai_cli.ui import arguments as command_line
from ai_cli.ui.console import Console
from ai_cli.ui.folder_trust import may_use_dotenv, set_trust
from ai_cli.ui.options import Arguments
from ai_cli.ui.terminal_input import terminal_asker

if TYPE_CHECKING:
    from ai_cli.shell.hooks import Hook


def run(argv: Sequence[str]) -> int:
    """Returns the exit status. An error that the user can act on is printed as one line."""
    console = Console(None if is_query(argv) else terminal_asker())  # a query asks nothing
    console.set_colour(not os.environ.get("NO_COLOR"))
    try:
        if is_query(argv):
            from ai_cli.ui.query_command import run_query

            return run_query(argv[1:], console)
        if argv[:1] == ["--serve-hook"]:
            from ai_cli.ui.hook_server import serve

            return serve(argv[1:])
        return _run(command_line.parse(argv), console)
    except AiCliError as error:
        console.notice(str(error))
        return error.status
    except BrokenPipeError:
        console.report_closed_pipe()
        return CLOSED_PIPE
    except OSError as error:
        with suppress(OSError):
            console.notice(describe(error))
        return FAILED
    except KeyboardInterrupt:
        return INTERRUPTED


def _run(arguments: Arguments, console: Console) -> int:
    console.as_json, console.verbose = arguments.json, arguments.verbose
    for option in () if arguments.command else arguments.options_as_words:
        console.notice(f"{option} is read as a word; options go first or last")
    subcommand = None if arguments.command else command_line.as_subcommand(arguments.words)
    subcommand = command_line.as_task(arguments) or subcommand
    if subcommand and subcommand[0] in ("trust", "untrust"):
        set_trust(console, _here().cwd, subcommand[0] == "trust")
        return 0

    if subcommand and subcommand[0] == "init":
        from ai_cli.ui.hooks import print_hook

        return print_hook(console, subcommand[1])
    if "AI_CLI_HOOK" in os.environ:
        from ai_cli.shell.hooks import Hook
        from ai_cli.ui.hooks import serve_hook

        session = _start_session(arguments, console, Hook.take_from(os.environ))
        is_one_line = bool(arguments.words) and not (arguments.json or command_line.opens_agent(arguments))
        return serve_hook(
            console, session, lambda: _serve(arguments, subcommand, console, session), is_one_line
        )
    return _serve(arguments, subcommand, console, _start_session(arguments, console, None))


def _serve(
    arguments: Arguments, subcommand: tuple[str, str] | None, console: Console, session: Session
) -> int:
    from ai_cli.ui.dispatcher import Dispatcher  # a query needs no pipeline

    if arguments.clear_history or arguments.import_history:
        from ai_cli.ui.history_options import change_history

        return change_history(console, session, arguments.clear_history, arguments.import_history)
    if command_line.opens_agent(arguments):
        from ai_cli.ui.prompt import run_prompt

        return run_prompt(console, session, with_agent=True)
    if subcommand or arguments.history:
        return Dispatcher(console, session).handle_builtin(*subcommand or ("history", ""))
    if arguments.words:
        return Dispatcher(console, session).handle(_line(arguments))
    if arguments.batch or not sys.stdin.isatty():
        return Dispatcher(console, session, owns_input=True).handle_batch()
    from ai_cli.ui.prompt import run_prompt

    return run_prompt(console, session)


def _start_session(arguments: Arguments, console: Console, hook: "Hook | None") -> Session:
    place = _here()._replace(
        shell=arguments.shell or (hook.dialect.shell if hook else users_shell(os.environ))
    )
    may_ask = not (arguments.dry_run or arguments.print or arguments.yes or (hook and hook.line))
    settings = config.load(
        place, lambda names: may_use_dotenv(console, place.cwd, names, may_ask), console.notice
    )
    if arguments.mode:
        settings.set("AI_CLI_MODE", arguments.mode, "--mode")
    if arguments.backend:
        settings.set("AI_CLI_BACKEND", arguments.backend, "--backend")
    if arguments.model:
        settings.set_model(arguments.model, "--model")
    console.set_colour(not settings.no_colour)
    console.set_theme(settings.theme)
    console.logs = settings.debug
    streams = (
        (0, 1, 2) if arguments.print else (0, 2)
    )  # a script that captures the command isn't kept waiting
    options = Options(
        goal="print" if arguments.print else "dry-run" if arguments.dry_run else "run",
        is_bare=arguments.print and not arguments.json,
        as_json=arguments.json,
        literal=arguments.command,
        approves=Risk[arguments.max_risk.upper()] if arguments.yes else None,
        undo=not arguments.no_undo,
        picks=not (arguments.yes or arguments.batch or arguments.json) and all(map(os.isatty, streams)),
        lasting=not arguments.words or hook is not None or command_line.opens_agent(arguments),
        agent=AgentOptions(
            Risk[arguments.max_risk.upper()], *(getattr(arguments, name) for name in AgentOptions._fields[1:])
        ),
    )
    return Session(settings, place, options, hook)


def _line(arguments: Arguments) -> str:
    line = command_line.as_line(arguments.words, arguments.command)
    if not line.strip():
        raise UsageError("the request is empty")
    flags = [flag for flag in ("--skip", "--force") if getattr(arguments, flag[2:])]
    if flags and (arguments.command or line.split()[0].lower() not in ("undo", "redo")):
        raise UsageError(f"{flags[0]} is an option of undo; put -- before words that begin with a dash")
    if arguments.paths is None:
        return " ".join((line, *flags))
    from shlex import quote

    return " ".join((line, *flags, "--", *map(quote, arguments.paths)))


def _here() -> Place:
    try:
        return Place.here()
    except FileNotFoundError:
        raise AiCliError("the working folder is gone; cd to one that exists") from None
