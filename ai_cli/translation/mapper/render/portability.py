"""Fits a command that was written for bash or for Linux to other shells and tools, or declines it."""

import re
import sys

from ai_cli.shell.dialects import dialect_of
from ai_cli.shell.quoting import quote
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
_LINUX_PROGRAMS = (
    r"apt(-\w+)?|add-apt-repository|dpkg(-\w+)?|dnf|yum|rpm|pacman|apk|snap|flatpak|service|free"
)
_CHECKSUM_CALL = rf"((?:^|{_STARTS_A_CALL}) ?)sha(1|256|512)sum(?=$|[ )])"
_SED_SCRIPTS = r"\bsed(?: -i '[^']*'| -(?!e )\w+)*(?:(?: -e \$?'[^']*')+| '[^']*')"
# GNU's escapes, as BSD's sed has them. Apple's takes an escape that it doesn't know for the plain letter.
_IN_ANY_SCRIPT = {"<": "[[:<:]]", ">": "[[:>:]]", "r": "\r", "t": "\t"}
_IN_BASIC_SCRIPT = {**_IN_ANY_SCRIPT, "?": r"\{0,1\}", "+": r"\{1,\}"}
_GNU_ESCAPES = "ULulEwWsSbBx"


def fitted(command: str, env: Environment) -> str:
    if "sed " in command and env.dialect_for("sed") == "bsd":
        command = re.sub(_SED_SCRIPTS, lambda call: _for_bsd_sed(call[0]), command)
    if env.dialect == "bsd" and "sum" in command and env.has_program("shasum"):
        command = re.sub(_CHECKSUM_CALL, lambda call: _as_shasum(call, env), command)
    return command


def _for_bsd_sed(call: str) -> str:
    is_extended = bool(re.search(r" -\w*E", unquoted(call)))
    # What stands in `$'…'` was written for it already.
    return re.sub(r"\$'[^']*'|'([^']*)'", lambda m: _bsd_script(m[1], is_extended) if m[1] else m[0], call)


def _bsd_script(script: str, is_extended: bool) -> str:
    """The script in quotes."""
    escapes = dict(_IN_ANY_SCRIPT if is_extended else _IN_BASIC_SCRIPT)
    if not re.search(r"(^|[;{ ])[GHN](;|$)", script):  # so a newline can only be meant as a replacement
        escapes["n"] = "\\\n"
    lacking = _GNU_ESCAPES + "|" * (not is_extended and "s|" not in script)
    if script.startswith("0,/") or any(letter in lacking for letter in re.findall(r"\\(.)", script)):
        raise Declined("I have no offline command for that with BSD's sed.", "platform")
    text = re.sub(r"\\(.)", lambda found: escapes.get(found[1], found[0]), script)
    return f"'{text}'" if text.isprintable() else quote(text)


def _as_shasum(call: re.Match[str], env: Environment) -> str:
    """Only newer Macs have `sha256sum` and the like."""
    return call[0] if env.has_program(f"sha{call[2]}sum") else f"{call[1]}shasum -a {call[2]}"


def check(command: str, env: Environment) -> None:
    code = unquoted(command)
    shell = dialect_of(env.place.shell)
    if not shell.has_bash_builtins and re.search(_ONLY_BASH, code):
        raise Declined(
            f"That works only in bash, and I have no offline command for it in {shell.name}.", "shell"
        )
    if env.dialect != "bsd":
        return
    calls = list(filter(None, map(str.split, re.split(_STARTS_A_CALL, code))))
    lacking = (
        name for name, *_ in calls if re.fullmatch(_LINUX_PROGRAMS, name) and not env.has_program(name)
    )
    if sys.platform != "linux" and (re.search(_ONLY_LINUX, code) or any(lacking)):
        raise Declined("My offline command for that works only on Linux.", "platform")
    for program, *words in calls:
        flags = words[: words.index("--")] if "--" in words else words
        if any(bsd_lacks(program, flag) for flag in flags) and env.dialect_for(program) == "bsd":
            raise Declined(f"I have no offline command for that with BSD's {program}.", "platform")
