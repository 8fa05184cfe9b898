"""Declines a command that was written for bash or for Linux, where the shell or the tools are others."""

import re
import sys

from ai_cli.shell.dialects import dialect_of
from ai_cli.shell.tools import bsd_lacks
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.values import Declined
from ai_cli.translation.mapper.render.steps import unquoted

_ONLY_BASH = (
    r"(^|[|&;(] *)(bind|caller|compgen|complete|declare|enable|help|history|mapfile|shopt|type -[tP]"
    r"|set [-+]o \w|set [-+][fBH]|read( -\w+)* -\w*[anp])\b|\$\{?(BASH|HOSTNAME|PIPESTATUS|!)|\$\(jobs -p\)"
)
_ONLY_LINUX = r"(?<![\w.])/(proc|sys)/|/etc/os-release"
_STARTS_A_CALL = r"\|\|?|&&|;|\$\(|[<{]?\( *|\{ | -exec(?:dir)? |\bsudo |\bxargs(?: -\S+)* "


def check(command: str, env: Environment) -> None:
    code = unquoted(command)
    shell = dialect_of(env.place.shell)
    if not shell.has_bash_builtins and re.search(_ONLY_BASH, code):
        raise Declined(
            f"That works only in bash, and I have no offline command for it in {shell.name}.", "shell"
        )
    if env.dialect != "bsd":
        return
    if sys.platform != "linux" and re.search(_ONLY_LINUX, code):
        raise Declined("My offline command for that works only on Linux.", "platform")
    for program, *words in filter(None, map(str.split, re.split(_STARTS_A_CALL, code))):
        flags = words[: words.index("--")] if "--" in words else words
        if any(bsd_lacks(program, flag) for flag in flags) and env.dialect_for(program) == "bsd":
            raise Declined(f"I have no offline command for that with BSD's {program}.", "platform")
