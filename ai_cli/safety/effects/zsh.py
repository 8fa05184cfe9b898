"""What zsh reads otherwise than bash. The expander follows the common differences; the rest is unknown."""

import re
from collections.abc import Iterator
from itertools import dropwhile
from typing import Any

from ai_cli.safety.effects.values import may_be_flag
from ai_cli.shell import syntax
from ai_cli.shell.syntax import Node, Parameter, Redirect, Text, Word

# Builtins that zsh lacks, or whose flags and operands mean something else there.
_OTHER_BUILTINS = {
    "alias", "bind", "caller", "compgen", "complete", "declare", "disable", "enable", "fc", "getopts", "hash",
    "help", "local", "log", "mapfile", "popd", "pushd", "r", "readarray", "readonly", "shopt", "trap",
    "typeset",
}  # fmt: skip
_KEEP_STATE = {"cd", "export", "read", "unset", "set", "source", ".", "eval", "exit", "shift", "let"}
# Variables that zsh sets itself, many of them tied to another, as `path` is to `PATH`.
_OWN_VARIABLES = (
    r"(cd|f|man|mail|module_)?path|argv|status|pipestatus|options|commands|aliases|functions|[gs]aliases|dirstack"
    r"|nameddirs|userdirs|parameters|builtins|signals|histchars|prompt|psvar|fignore|history|modules|watch"
    r"|(READ)?NULLCMD|ARGV0|STTY|TMPPREFIX|USERNAME|LOGNAME|HOST|TTY|E?[UG]ID|ERRNO|VENDOR|CPUTYPE|ZSH_.*|BASH.*"
)
_SHARED_OPERATORS = {"", "-", ":-", "+", ":+", "=", ":=", "?", ":?", "#", "##", "%", "%%"}
_SHARED_OPTIONS = r"[-+]([euxv]+o?|o)|pipefail|errexit|nounset|xtrace"
_PREFIXES = {"noglob": 1, "nocorrect": 1, "-": 1, "repeat": 2}  # with how many words each takes up
_PROGRAMS_PATH = r"=\w[\w.+-]*"
_PRINTING_FLAGS = r"-[-acilmnoNOrCDu\d]*"  # not -v, -s, -z, -f or -P, which set or run something


def wrapped(words: list[str]) -> list[str]:
    """The command behind a prefix of zsh's, or behind `=name`. It is empty where there is neither."""
    if re.fullmatch(_PROGRAMS_PATH, words[0]):
        return [words[0][1:], *words[1:]]
    rest = words[_PREFIXES.get(words[0], len(words)) :]
    if rest[:1] == ["{"]:
        rest = rest[1 : -1 if rest[-1] == "}" else None]
    return list(dropwhile(re.compile(r"\w+=").match, rest))


def only_prints(words: list[str]) -> bool:
    flags = (word for word in words[1:] if word.startswith("-") or may_be_flag(word))
    return words[0] in ("whence", "where") or (
        words[0] == "print" and all(re.fullmatch(_PRINTING_FLAGS, flag) for flag in flags)
    )


def may_extend_patterns(words: list[str]) -> bool:
    """Whether the call may turn on `extendedglob`, under which `^a` is every name but a."""
    return words[0] in ("setopt", "unsetopt", "emulate") or (
        words[0] == "set" and not all(re.fullmatch(_SHARED_OPTIONS, word) for word in words[1:])
    )


def difference(node: Node) -> str | None:
    """The first thing in it that isn't followed as zsh would run it."""
    return next(_differences(node), None)


def _differences(value: Any) -> Iterator[str]:
    if isinstance(value, Word):
        yield from _of_word(value)
    elif isinstance(value, Redirect):
        yield from _of_redirect(value)
        value = [value.target]
    elif isinstance(value, syntax.Simple):
        yield from _of_call([word.source for word in value.words])
        if value.words and _names_a_program(value.words[0].source):
            value = value._replace(words=value.words[1:])
    elif isinstance(value, syntax.For) and re.fullmatch(_OWN_VARIABLES, value.name):
        yield f"${value.name}"
    elif isinstance(value, syntax.Pipeline) and _keeps_state(value.stages[-1]):
        yield "a pipeline's last stage, which it runs in the shell itself"
    elif isinstance(value, syntax.Array):
        yield "an array"
    if isinstance(value, tuple | list):
        for part in value:
            yield from _differences(part)


def _names_a_program(word: str) -> bool:
    return bool(re.fullmatch(_PROGRAMS_PATH, word)) and word[1:] not in _KEEP_STATE | _OTHER_BUILTINS


def _keeps_state(stage: Any) -> bool:
    """`while read` only fills its own variables, which the loop follows."""
    if isinstance(stage, syntax.While):
        return _keeps_state(stage.body)
    if isinstance(stage, syntax.Simple):
        words = [word.source for word in stage.words]
        return bool(words) and (words[0] in (*_KEEP_STATE, *_PREFIXES) or all("=" in word for word in words))
    return (
        isinstance(stage, tuple) and not isinstance(stage, syntax.Subshell) and any(map(_keeps_state, stage))
    )


def _of_call(words: list[str]) -> Iterator[str]:
    for word in words:
        name, equals, _ = word.partition("=")
        if (
            equals
            and re.fullmatch(_OWN_VARIABLES, name.rstrip("+"))
            and ("=" in words[0] or words[0] == "export")
        ):
            yield f"${name}"
    name, *rest = [word for word in words if not re.match(r"\w+\+?=", word)] or [""]
    name = re.sub(r"""['"\\]""", "", name)
    if name == "repeat" or (name == "noglob" and any(re.search(r"[*?[]", word) for word in rest)):
        yield name
    elif name in ("builtin", "command", "time", "exec", *_PREFIXES) and rest:
        yield from _of_call(rest)
    elif name in _OTHER_BUILTINS:
        yield name
    elif name == "set" and not all(re.fullmatch(_SHARED_OPTIONS, word) for word in rest):
        yield "these options of set"
    elif name == "read" and not all(
        word == "-r" or (word.isidentifier() and not re.fullmatch(_OWN_VARIABLES, word)) for word in rest
    ):
        yield "these words after read"
    elif name == "cd" and (len(rest) > 1 or any(re.match(r"[-+]\w", word) for word in rest)):
        yield "these words after cd"
    elif name == "echo" and any("\\" in word for word in rest):
        yield "a backslash after echo"


def _of_redirect(redirect: Redirect) -> Iterator[str]:
    if redirect.operator.startswith("<<"):
        return
    bare = "".join(part.value for part in redirect.target.parts if isinstance(part, Text) and not part.quoted)
    # `>! a` writes a, `> *` writes every file, and `<1-5>` is a pattern.
    if (
        bare.startswith("!")
        or re.search(r"[*?[{]", bare)
        or (redirect.operator == "<" and re.fullmatch(r"\d*-\d*", bare))
    ):
        yield redirect.source


def _of_word(word: Word) -> Iterator[str]:
    for index, part in enumerate(word.parts):
        following = word.parts[index + 1] if index + 1 < len(word.parts) else None
        after = following.value if isinstance(following, Text) else ""
        if isinstance(part, Parameter):
            is_braced = f"${part.name}" not in word.source
            has_suffix = not is_braced and re.match(r"\[|:[A-Za-z&]", after)
            is_own = (
                "[" in part.name or re.fullmatch(_OWN_VARIABLES, part.name) or (part.name == "#" and after)
            )
            has_pattern = (
                part.operator[-1:] in tuple("-+=")
                and part.argument
                and re.search(r"[*?[~{]", part.argument.source)
            )
            if has_suffix or is_own or has_pattern or part.operator not in _SHARED_OPERATORS:
                yield word.source
        elif isinstance(part, Text) and not part.quoted and re.search(_odd_text(index), part.value):
            yield word.source
    if re.search(r"""^[^']*\$([=~^+]|")\w""", word.source):
        yield word.source


def _odd_text(index: int) -> str:
    """Finds text that zsh expands differently.

    `=ls` is a program's path, `~name` may be a variable's, `***/` follows links, and `{a..z}` is wider.
    """
    anywhere = r"\*\*\*/|\{[^}]*[^\d}-][^}]*\.\.|[?*+@!]\("
    return anywhere if index else rf"{anywhere}|^(\w+=(.*:)?)?(=[^=~]|~(?!root\b)[^/])"
