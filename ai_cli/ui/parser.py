"""The argparse parser of the options, which gives `--help` and names a mistake."""

import argparse
from typing import NoReturn

from ai_cli.core.errors import UsageError
from ai_cli.core.version import VERSION
from ai_cli.ui.options import OPTIONS

_DESCRIPTION = """\
Turns plain English into a shell command, says what it will do, runs it on approval, and can undo it.

  ai-cli                          open the prompt
  ai-cli WORDS...                 one request: propose, ask, run
  ai-cli undo [N | last N]        take back a change; also undo list, diff [N], size, purge [N]
  ai-cli undo [N] -- PATH...      take back only those paths
  ai-cli redo                     take back the last undo
  ai-cli explain 'COMMAND'        say what a command does
  ai-cli fix ['COMMAND']          repair the command that failed last, or this one
  ai-cli query 'SQL'              run SQL over CSV, JSON, Parquet and log files
  ai-cli agent ['TASK']           let a model read, edit and run until a task is done; one undo
  ai-cli init bash|zsh|fish|pwsh  print the shell's hook: Ctrl-G, `ai` and completion
  ai-cli doctor                   say what works here, and how to get the rest
  ai-cli trust | untrust          let this folder's .env and .ai-cli count, or stop that
  ai-cli patterns check           check your own patterns; also patterns save PHRASE"""
_EPILOG = "Statuses: the command's own; 2 usage, 125 no command found, 126 declined or refused."


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        hint = "put -- before words that begin with a dash" if "unrecognized" in message else "see --help"
        raise UsageError(f"{message}; {hint}")


def parser() -> Parser:
    parser = Parser(
        prog="ai-cli",
        usage="ai-cli [options] [WORDS...]",
        description=_DESCRIPTION,
        epilog=_EPILOG,
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=100),
        allow_abbrev=False,
    )
    parser.register("type", int, _count)
    for flag, settings in OPTIONS.items():
        parser.add_argument(flag, **settings)
    parser.add_argument("--version", action="version", version=f"ai-cli {VERSION}")
    return parser


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("it takes a whole number above 0")
    return int(text)
