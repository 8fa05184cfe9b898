"""Translates between fish's command line and bash, which the gate reads and ai-cli runs."""

import re

from ai_cli.shell.syntax import ParseError
from ai_cli.shell.tokens import Token, tokens

_OPERATORS = ("|", "&&", "||", ";")
_REDIRECTS = ("<", ">", ">>", "2>", "2>>", "2>&", ">&")
# Keywords and builtins that one shell lacks, or that take other arguments there.
_DIFFERING = """. : [[ } abbr alias and argparse begin bg bind block break builtin case command commandline
    complete contains continue count declare dirs disown done emit end esac eval exec exit fg fi for
    function functions hash help history jobs let local mapfile math not or path popd printf pushd random
    read readarray readonly realpath return select set shift shopt source status string switch trap type
    typeset ulimit umask unalias unset wait"""
_SAME_WORD = r"""(?x)(?:~/|~$)?(?:
    [\w@+=:,./!-] | (?<=.)% | \*(?!\*) | \{\} | \\[;()'] | '(?:[^'\\]|\\(?![\\']))*'
    | "(?:[^"\\$`] | \$[A-Z][A-Z_]*(?![\w\[]))*" )*"""


def as_bash(line: str) -> str | None:
    """Text with which bash, with `globstar` on, does what fish does with the line; `None` if in doubt."""
    from ai_cli.shell.hooks.fish_reading import Reading

    try:
        return Reading(line).whole()
    except (ParseError, RecursionError):
        return None


def as_fish(command: str) -> str:
    """The command as it is where both shells read it alike, else by `bash -c`."""
    return command if is_read_alike(command) else f"bash -c {quoted(command)}"


def is_read_alike(command: str) -> bool:
    return all(map(_is_read_alike, tokens(command)))


def quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _is_read_alike(token: Token) -> bool:
    match token.kind:
        case "space":
            return True
        case "operator":
            return token.text in _OPERATORS
        case "redirect":
            return token.text in _REDIRECTS
        case "program" if token.text in _DIFFERING.split():
            return False
    return token.kind != "assignment" and re.fullmatch(_SAME_WORD, token.text) is not None
