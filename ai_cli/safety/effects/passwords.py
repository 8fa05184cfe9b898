"""Finds the passwords in a command line, by what the programs' descriptions say of their words."""

import os
import re
import shlex
from collections.abc import Iterator

from ai_cli.safety.effects.arguments import Arguments, takes_the_rest
from ai_cli.safety.effects.descriptions import Spec, describe
from ai_cli.safety.effects.handlers.find_syntax import EXECS, Search
from ai_cli.shell.tokens import tokens

_MAX_DEPTH = 8
_MAX_WORDS = 200  # of one call
_SUBSTITUTION = r"\$\(((?:[^()]|\([^()]*\))*+)|`([^`]*)`"


def passwords_in(command: str) -> list[str]:
    """The passwords and tokens given to described programs, each as it is spelled in `command`.

    It takes any text, and looks at no file. A variable or a substitution is not a password.
    """
    found = (_spelling(value, command) for value in _in_text(command, 0) if _is_literal(value, command))
    return list(dict.fromkeys(filter(None, found)))


def _is_literal(value: str, command: str) -> bool:
    return not re.match(r"\$[\w{(]|`|-?$", value) or (value[:1] == "$" and f"{value}'" in command)


def _spelling(value: str, command: str) -> str:
    """With the quotes and backslashes that stand inside it."""
    if value in command:
        return value
    letters = [re.escape(letter) for letter in value[:500] if letter not in "'\"\\"]
    found = re.search(r"""['"\\]*+""".join(letters), command)
    return found[0] if found else ""


def _in_text(text: str, depth: int) -> Iterator[str]:
    if depth > _MAX_DEPTH:
        return
    words: list[str] = []
    stdin: list[str] = []
    redirect = ""
    for kind, piece, _ in tokens(text.replace("\0", "") + "\n;"):
        if kind == "operator":
            yield from _in_call(words, stdin, depth)
            prints = piece == "|" and words[:1] in (["echo"], ["printf"])
            words, stdin = [], _printed(words) if prints else []
        elif kind == "redirect":
            redirect = piece
        elif kind not in ("space", "comment"):
            for inner in re.findall(_SUBSTITUTION, piece):
                yield from _in_text("".join(inner), depth + 1)
            if kind == "target":
                stdin = [_unquoted(piece)] if redirect == "<<<" else stdin
            elif kind != "assignment":
                words.append(_unquoted(piece))
    yield from _in_call(words, stdin, depth)  # a quote was left open


def _unquoted(word: str) -> str:
    try:
        return "".join(shlex.split(word.replace("$'", "'", word.startswith("$'"))))
    except ValueError:
        return re.sub(r"""['"]""", "", word.removesuffix("\n;"))


def _printed(words: list[str]) -> list[str]:
    texts = [word for word in words[1:] if not re.fullmatch("-[neE]+", word)]
    if words[0] == "printf" and texts[1:]:
        texts = [":".join(texts[1:])] if "%s:%s" in texts[0] else texts[1:]
    return [line for text in texts for line in re.split(r"\n|\\n", text)]


def _in_call(words: list[str], stdin: list[str], depth: int) -> Iterator[str]:
    """An unknown program may be a wrapper, so the first described one after it is taken."""
    for start, word in enumerate(words[:_MAX_WORDS] if depth <= _MAX_DEPTH else ()):
        program = describe(os.path.basename(word))
        if program is None:
            continue
        rest = words[start + 1 :][:_MAX_WORDS]
        if program.get("code") == "find":
            for term in Search(rest, program["flags"]).terms:
                yield from _in_call(list(term.words[:-1]), [], depth + 1) if term.name in EXECS else ()
        else:
            yield from _in_arguments(program, Arguments(program, rest), stdin, depth)
        return


def _in_arguments(program: Spec, arguments: Arguments, stdin: list[str], depth: int) -> Iterator[str]:
    commands = [program, *(sub.spec for sub in arguments.subcommands)]
    for spec in (*commands, *(flag.spec for flag in arguments.flags if flag.spec)):
        for line in stdin if "password_input" in spec else ():
            yield from _parts(spec["password_input"], line)
    for regex in (command["password_after"] for command in commands if "password_after" in command):
        pairs = zip(arguments.words, arguments.words[1:], strict=False)
        yield from (word for before, word in pairs if re.fullmatch(regex, before))
    for flag in arguments.flags:
        if flag.spec:
            slots = [flag.spec | slot for slot in flag.spec["values"]]
            yield from _in_slots(slots, list(flag.values), stdin, depth)
    operands = arguments.operands
    yield from _in_slots([each.spec for each in operands], [each.value for each in operands], stdin, depth)


def _in_slots(slots: list[Spec], values: list[str], stdin: list[str], depth: int) -> Iterator[str]:
    for index, (slot, value) in enumerate(zip(slots, values, strict=False)):
        if "password" in slot:
            yield from _parts(slot["password"], value)
        rest = values[index:] if takes_the_rest(slot) else [value]
        if slot["role"] in ("shell", "remote"):
            yield from _in_text(" ".join(rest), depth + 1)
        elif slot["role"] in ("command", "remote-command"):
            yield from _in_call(rest, stdin, depth + 1)
        if takes_the_rest(slot):
            return


def _parts(regex: str, value: str) -> Iterator[str]:
    return (found[found.lastindex or 0] for found in re.finditer(regex, value))
