"""The command line: its options, and what its words mean."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from ai_cli.config import BACKENDS
from ai_cli.errors import UsageError
from ai_cli.records import Place
from ai_cli.shell.quoting import quote
from ai_cli.version import VERSION

_DESCRIPTION = """\
Turns plain English into a shell command, says what it will do, runs it on approval, and can undo it.

  ai-cli                          open the prompt
  ai-cli WORDS...                 one request: propose, ask, run
  ai-cli undo [N | last N]        take back a change; also undo list, diff [N], size, purge [N]
  ai-cli redo                     take back the last undo
  ai-cli explain 'COMMAND'        say what a command does
  ai-cli fix ['COMMAND']          repair the command that failed last, or this one
  ai-cli agent ['TASK']           let a model read, edit and run until a task is done; one undo
  ai-cli init bash|zsh|fish|pwsh  print the shell's hook: Ctrl-G, `ai` and completion
  ai-cli doctor                   say what works here, and how to get the rest
  ai-cli trust | untrust          let this folder's .env and .ai-cli count, or stop that
  ai-cli patterns check           check your own patterns; also patterns save PHRASE"""
_AGENTS_OWN = ("--workspace", "--network", "--max-steps", "--record", "--replay")
_EPILOG = "Statuses: the command's own; 2 usage, 125 no command could be had, 126 declined or refused."


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        hint = "put -- before words that begin with a dash" if "unrecognized" in message else "see --help"
        raise UsageError(f"{message}; {hint}")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Options may stand anywhere before `--`."""
    end = argv.index("--") if "--" in argv else len(argv)
    arguments = parser().parse_intermixed_args(argv[:end])
    arguments.words += argv[end + 1 :]
    if arguments.print and arguments.dry_run:
        raise UsageError("give --print or --dry-run, not both")
    if arguments.batch and arguments.words:
        raise UsageError("--batch reads its requests from standard input, and takes no words")
    return arguments


def as_line(words: Sequence[str], is_shell_text: bool) -> str:
    """The user's shell has taken off their quotes, so a word that needed them gets them back."""
    if len(words) == 1:
        return words[0]
    if is_shell_text:
        return " ".join(map(quote, words))
    return " ".join(_requoted(word) if index and " " in word else word for index, word in enumerate(words))


def as_subcommand(words: Sequence[str]) -> tuple[str, str] | None:
    """Its name and the rest, where the rest fits it. `undo` and its like are the intent parser's."""
    match [word.lower() for word in words[:2]]:
        case ["trust" | "untrust" as name]:
            return name, ""
        case ["doctor"]:
            return "doctor", ""
        case ["init"] | ["init", "bash" | "zsh" | "fish" | "pwsh"] if len(words) < 3:
            return "init", "".join(words[1:]).lower()
        case ["fix"] | ["fix", "it" | "that"] if len(words) < 3:
            return "fix", ""
        case ["fix", _] if len(words) == 2 and _looks_like_a_command(words[1]):
            return "fix", words[1]
        case ["patterns", "check" | "save"]:
            return "patterns", " ".join(words[1:])
        case ["explain"]:
            return "explain", ""
        case ["explain", _] if len(words) == 2 or _is_program(words[1]):
            return "explain", as_line(words[1:], is_shell_text=True)
    return None


def as_task(arguments: argparse.Namespace) -> tuple[str, str] | None:
    """As `as_subcommand`, for `agent`. One of the agent's own options settles any doubt."""
    first, *rest = arguments.words or [""]
    flag = next((flag for flag in _AGENTS_OWN if getattr(arguments, flag[2:].replace("-", "_"))), None)
    if first.lower() == "agent" and not arguments.command:
        from ai_cli.ui.agent.subcommand import is_task

        if flag or not rest or is_task(rest):
            return "agent", as_line(rest, is_shell_text=False).strip()
    if flag and first and not first.startswith("/"):
        raise UsageError(f"{flag} is an option of `ai-cli agent`; put -- before words that begin with a dash")
    return None


def opens_agent(arguments: argparse.Namespace) -> bool:
    """`ai-cli agent` alone is the prompt, with each line a task."""
    is_alone = [word.lower() for word in arguments.words] == ["agent"]
    return is_alone and not (arguments.replay or arguments.command) and sys.stdin.isatty()


def _steps(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("it takes a whole number above 0")
    return int(text)


def _is_program(word: str) -> bool:
    import shutil

    return os.sep in word or bool(shutil.which(word))


def _looks_like_a_command(text: str) -> bool:
    from ai_cli.fixes import looks_like_a_command

    return looks_like_a_command(text, Place.here())


def _requoted(word: str) -> str:
    return f"'{word}'" if '"' in word else f'"{word}"'


def parser() -> _Parser:
    parser = _Parser(
        prog="ai-cli",
        usage="ai-cli [options] [WORDS...]",
        description=_DESCRIPTION,
        epilog=_EPILOG,
        # Without a width, every call would import shutil to ask for the terminal's.
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=100),
        allow_abbrev=False,
    )

    def switch(name: str, does: str) -> None:
        parser.add_argument(name, action="store_true", help=does)

    add = parser.add_argument
    add("words", nargs="*", help=argparse.SUPPRESS)
    add("--mode", choices=("llm", "fallback"), help="patterns and then a model, or patterns only")
    add("--backend", choices=BACKENDS, help="which back end to ask")
    add("--model", metavar="NAME", help="which of its models")
    switch("--dry-run", "show the command, its risk and its files; change nothing")
    switch("--print", "print only the command; run nothing")
    switch("--json", "print one object a request")
    switch("--batch", "take a request a line from standard input")
    switch("--command", "the input is shell text, not English")
    switch("--yes", "approve without asking, up to --max-risk")
    add("--max-risk", choices=("low", "medium", "high"), default="medium", help="for --yes (default: medium)")
    switch("--no-undo", "neither watch nor save")
    switch("--skip", "undo: leave files that have changed since")
    switch("--force", "undo: replace files that have changed since, keeping a copy")
    add("--workspace", metavar="DIR", help="agent: the folder to work in (default: this one)")
    switch("--network", "agent: let its commands use the network")
    add("--max-steps", metavar="N", type=_steps, help="agent: stop after N replies (default: 50)")
    add("--record", metavar="FILE", help="agent: keep the model's turns in a new file")
    add("--replay", metavar="FILE", help="agent: take the model's turns from a recording")
    add("--shell", choices=("bash", "zsh", "pwsh"), help="the dialect (default: your shell, or else bash)")
    switch("--history", "show the history")
    switch("--clear-history", "forget the history")
    add("--import-history", metavar="FILE", help="take in ai-cli-llm's ai_cli_history.txt")
    switch("--verbose", "say how each answer was reached")
    add("--version", action="version", version=f"ai-cli {VERSION}")
    return parser
