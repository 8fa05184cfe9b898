"""A bash command that is only a native program and plain words, with PowerShell's quoting."""

import re

from ai_cli.core.portable import IS_WINDOWS
from ai_cli.shell import syntax
from ai_cli.shell.parser import parse
from ai_cli.shell.powershell.natives import is_same_on_windows, is_unix_tool
from ai_cli.shell.powershell.quoting import quote_for_program, quote_path
from ai_cli.translation.mapper.meaning.values import Declined

NO_FORM = "I have no offline command for that in PowerShell."


def call(command: str) -> str:
    return " && ".join(_call(link) for link in _links(command))


def word_of(text: str) -> str:
    """The value that one word of bash stands for."""
    match _links(f": {text}"):
        case [syntax.Simple([_, word], [])]:
            return _value(word)
    raise Declined(NO_FORM)


def _links(command: str) -> list[syntax.Node]:
    try:
        tree = parse(command)
    except syntax.ParseError:
        raise Declined(NO_FORM) from None
    while isinstance(tree, syntax.Block) and len(tree.items) == 1:
        tree = tree.items[0]
    if isinstance(tree, syntax.Chain) and all(joint == "&&" for joint, _ in tree.rest):
        return [tree.first, *(link for _, link in tree.rest)]
    return [tree]


def _call(node: syntax.Node) -> str:
    if not isinstance(node, syntax.Simple) or node.redirects:
        raise Declined(NO_FORM)
    program = node.words[node.words[0].bare == "sudo" and not IS_WINDOWS].bare
    if not (is_same_on_windows(program) or (is_unix_tool(program) and not IS_WINDOWS)):
        raise Declined(NO_FORM)
    values = [_value(word) for word in node.words]
    # `--%` changes how the rest is read even when quoted. Many tools are batch files on Windows, where cmd
    # would read their arguments again.
    if "--%" in values or (IS_WINDOWS and program != "git" and re.search(r'["%&<>^|]', "".join(values))):
        raise Declined(NO_FORM)
    arguments = (
        quote_path(value) if word.source.startswith("~") else quote_for_program(value)
        for word, value in zip(node.words[1:], values[1:], strict=True)
    )
    return " ".join((values[0], *arguments))  # a quoted `7z` would be a string, and no call


def _value(word: syntax.Word) -> str:
    texts = [part for part in word.parts if isinstance(part, syntax.Text)]
    bare = "".join(part.value for part in texts if not part.quoted)
    if len(texts) < len(word.parts) or re.search(r"[*?[]|\{.*(,|\.\.).*\}", bare):
        raise Declined(NO_FORM)
    return "".join(part.value for part in texts)
