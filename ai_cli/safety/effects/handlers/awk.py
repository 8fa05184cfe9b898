"""awk, whose program can write files and run commands."""

import re

from ai_cli.core.records import Risk
from ai_cli.safety.effects import roles
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.values import LOCAL_DATA, NUMBER, UNKNOWN, Stream, is_known

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_REGEX = r"/(?:\[\^?+\]?+(?:\[:\w+:\]|[^]\n/]){0,256}+\]|[^/\\\n]|\\.)*+/"
_TOKEN = rf"(?s)\\\n|#[^\n]*|{_STRING}|\w+|\|\||&&|>>|>=|\+\+|--|[^ \t]"
_BEFORE_A_VALUE = {"print", "printf", "return", "in", "case", "else", "do"}


def awk(call: Invocation) -> None:
    operands, programs = list(call.operands), call.arguments.values("-e")
    if not call.arguments.has("-e", "-f", "-E") and operands:
        programs = [operands.pop(0)]
    text = "\n".join(programs).replace(NUMBER, "1")
    tokens = _tokens(text) if is_known(text) else None
    if tokens is None:
        call.unclear("has a program that can't be read beforehand")
    else:
        _note_commands(call, tokens)
        _note_redirects(call, tokens)
    in_place = any(name.startswith("inplace") for name in call.arguments.values("-i"))
    silent = tokens is not None and not call.arguments.has("-f") and _prints_nothing(tokens)
    for word in operands:
        if not re.match(r"\w+=", word):
            if in_place and (silent or _selects_nothing(call, text, word)):
                call.ledger.note_emptied(word, call.scope)
            roles.apply(call, "edit" if in_place else "read", [word])


def _tokens(text: str) -> list[str] | None:
    """Splits an awk program into tokens.

    With each regex as `//`. `None` where a slash may either divide or start a regex that hides code.
    """
    tokens, at, token_pattern = [";"], 0, re.compile(_TOKEN)
    while found := token_pattern.search(text, at):
        token, at = found[0], found.end()
        last = tokens[-1]
        follows_value = (last[-1].isalnum() or last[-1] in '_"])') and last not in _BEFORE_A_VALUE
        if token == "/" and not (follows_value or last in ("//", "++", "--")):
            regex = re.compile(_REGEX).match(text, found.start())
            if not regex:
                return None
            token, at = "//", regex.end()
        elif (
            token == "/"
            and last in (")", "++", "--", "length")
            and re.match(r'[^/\n]*["#][^\n]*/', text[at : at + 500])
        ):
            return None
        if token == '"':
            return None
        if token[0] != "#" and token != "\\\n":
            tokens.append(token)
    return [*tokens, ";", ";", ";"]


def _selects_nothing(call: Invocation, program: str, word: str) -> bool:
    """Whether a program that only picks lines, such as `/a/`, picks none."""
    from ai_cli.safety.effects.handlers.sed import empties
    from ai_cli.safety.effects.handlers.sed_script import Command

    found = re.fullmatch(r"(!?)(/[^/]+)/ *(?:\{ *print(?: \$0)?;? *\})?", program.strip())
    commands = [Command("p", (found[2],), bool(found[1]))] if found else []
    return (bool(found) or program.strip() == "0") and empties(call, word, commands, "extended", quiet=True)


def _prints_nothing(tokens: list[str]) -> bool:
    """Whether the program prints nothing. A pattern with no action prints the line, as `print` does."""
    depth, has_pattern = 0, False
    for token in tokens:
        if token in ("print", "printf") or (has_pattern and token in (";", "\n")):
            return False
        depth += (token == "{") - (token == "}")
        has_pattern = depth == 0 and token not in (";", "\n", "}")
    return True


def _literal(token: str) -> str | None:
    return token[1:-1] if token.startswith('"') and "\\" not in token else None


def _note_commands(call: Invocation, tokens: list[str]) -> None:
    for index, token in enumerate(tokens):
        if token in ("system", "|", "@"):
            if not _is_written_out(tokens, index):
                call.ledger.unknown_code("a command that awk runs", "awk runs commands")
            feeds = token == "|" and tokens[index + 1] != "getline"
            for neighbour in tokens[index + 1 : index + 3] if feeds or token != "|" else [tokens[index - 1]]:
                if command := _literal(neighbour):
                    _run(call, command)
        elif token == "ENVIRON":
            call.ledger.concern(Risk.MEDIUM, "awk reads the environment, which may hold secrets")
        elif token.startswith('"/inet'):
            call.ledger.beyond("a network connection")
        elif tokens[index - 1] == "<" and (name := _literal(token)):
            roles.apply(call, "read", [name])


def _is_written_out(tokens: list[str], index: int) -> bool:
    """Whether the command is one plain string, with nothing joined to it."""
    if tokens[index] == "system":
        return tokens[index + 1 : index + 4 : 2] == ["(", ")"] and bool(_literal(tokens[index + 2]))
    if tokens[index + 1] == "getline":
        return tokens[index - 2] in (";", "{", "(", "\n") and bool(_literal(tokens[index - 1]))
    return (
        tokens[index] == "|" and tokens[index + 2] in (";", "}", "\n") and bool(_literal(tokens[index + 1]))
    )


def _run(call: Invocation, command: str) -> None:
    targets = len(call.ledger.targets)
    with call.shell.perhaps(), call.shell.reading(Stream(UNKNOWN + LOCAL_DATA)), call.shell.captured():
        roles.apply(call, "shell", [command])
    if len(call.ledger.targets) > targets:
        call.ledger.cannot_foresee("awk may run its command any number of times")


def _note_redirects(call: Invocation, tokens: list[str]) -> None:
    printing, depth = False, 0
    for index, token in enumerate(tokens):
        depth += (token in "([") - (token in ")]")
        if token in ("print", "printf"):
            printing, depth = True, 0
        elif token in (";", "}") or (
            token == "\n" and tokens[index - 1] not in (",", "&&", "||", "?", ":", "\n")
        ):
            printing = False
        elif printing and depth <= 0 and token in (">", ">>"):
            name = _literal(tokens[index + 1]) if tokens[index + 2] in (";", "}", "\n") else None
            if name is None:
                call.ledger.cannot_foresee("awk makes up the names of the files that it writes")
                call.ledger.concern(Risk.MEDIUM, "awk writes files")
            else:
                with call.shell.perhaps():
                    roles.apply(call, "write" if token == ">" else "append", [name])
