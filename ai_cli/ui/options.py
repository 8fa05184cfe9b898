"""The command line's options, and their values."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from ai_cli.config import BACKENDS
from ai_cli.shell.dialects import DIALECTS

Arguments = SimpleNamespace


def _switch(does: str) -> dict[str, Any]:
    return {"action": "store_true", "default": False, "help": does}


def _valued(does: str, **settings: Any) -> dict[str, Any]:
    return {"help": does, **settings}


# What argparse takes for each.
OPTIONS = {
    "--mode": _valued("patterns and then a model, or patterns only", choices=("llm", "fallback")),
    "--backend": _valued("which back end to ask", choices=BACKENDS),
    "--model": _valued("which of its models", metavar="NAME"),
    "--dry-run": _switch("show the command, its risk and its files; change nothing"),
    "--print": _switch("print only the command; run nothing"),
    "--json": _switch("print one JSON object per request"),
    "--batch": _switch("read one request per line from standard input"),
    "--command": _switch("the input is shell text, not English"),
    "--yes": _switch("approve without asking, up to --max-risk"),
    "--max-risk": _valued("for --yes (default: medium)", choices=("low", "medium", "high"), default="medium"),
    "--no-undo": _switch("run without saving files for undo"),
    "--skip": _switch("undo: leave files that have changed since"),
    "--force": _switch("undo: replace files that have changed since, keeping a copy"),
    "--continue": _switch("agent: go on with the latest conversation") | {"dest": "continues"},
    "--workspace": _valued("agent: the folder to work in (default: this one)", metavar="DIR"),
    "--network": _switch("agent: let its commands use the network"),
    "--max-steps": _valued("agent: stop after N replies (default: 50)", metavar="N", type=int),
    "--record": _valued("agent: keep the model's turns in a new file", metavar="FILE"),
    "--replay": _valued("agent: take the model's turns from a recording", metavar="FILE"),
    "--shell": _valued("the shell to use (default: yours, or else bash)", choices=tuple(DIALECTS)),
    "--history": _switch("show the history"),
    "--clear-history": _switch("forget the history"),
    "--import-history": _valued("take in ai-cli-llm's ai_cli_history.txt", metavar="FILE"),
    "--verbose": _switch("say how each answer was reached"),
}
TAKES_VALUE = {flag: "action" not in settings for flag, settings in OPTIONS.items()}
TAKES_VALUE |= dict.fromkeys(("-h", "--help", "--version"), False)


def values_of(given: Sequence[tuple[str, ...]]) -> Arguments:
    """Each option's value. `given` has the flags, each with its value if it takes one."""
    if not all(map(_is_plain, given)):
        from ai_cli.ui.parser import parser

        return parser().parse_args([text for each in given for text in each], Arguments())
    values = {flag: value[0] if value else True for flag, *value in given}
    return Arguments(
        **{
            settings.get("dest", flag[2:].replace("-", "_")): values.get(flag, settings.get("default"))
            for flag, settings in OPTIONS.items()
        }
    )


def _is_plain(given: tuple[str, ...]) -> bool:
    """A switch, or one of an option's choices. These need no argparse, which is slow to load."""
    flag, *value = given
    return flag in OPTIONS and (
        value[0] in OPTIONS[flag].get("choices", ()) if value else not TAKES_VALUE[flag]
    )
