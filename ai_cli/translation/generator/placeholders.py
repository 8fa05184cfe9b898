"""Finds what a model left for the user to fill in: `<file>`, `/path/to/folder`, `YOUR_API_KEY`, a mask."""

import glob
import os
import re

from ai_cli.core.records import Place
from ai_cli.safety.masking import ANY_MASK
from ai_cli.translation.generator.prompt import Question
from ai_cli.translation.generator.shell_text import code_of, without_here_documents

_THING = (
    r"(?:file|dir|directory|folder|path|name|pattern|text|string|term|word|message|user|host|server|url|ip"
    r"|address|port|pid|id|key|token|password|email|branch|repo|value|number|source|destination)"
)
_ANGLED = re.compile(r"(?<!<)<[A-Za-z](?:[\w ./:-]*\w)?>(?![A-Za-z0-9&])")
_BRACKETED = re.compile(rf"(?<!\S)(?:\[|\{{\{{?)(?:[a-z]+[_-]?)?{_THING}(?:\]|\}}\}}?)(?!\S)", re.IGNORECASE)
_ANGLED_IN_TEXT = re.compile(rf"(?<![?\\])(?<!\?P)<(?:[a-z][a-z _-]{{0,40}})?{_THING}>", re.IGNORECASE)
_MADE_UP = re.compile(
    rf"[./~]{{0,3}}\bpath/to\b(?:/[\w.-]+)*|(?<![$\w])(?<!\$\{{)your[_-]?(?:[a-z]+[_-])?{_THING}+(?![a-z])(?:\.?\w+)?",
    re.IGNORECASE,
)
_MARKUP = re.compile(r"</|\b(?:tags?|elements?|xml|html?|svg)\b", re.IGNORECASE)


def placeholders(command: str, question: Question, place: Place) -> tuple[str, ...]:
    """The command's placeholders, in order."""
    code = code_of(command)
    # A here-document is a file's content, where `usage: tool <file>` is meant as it stands.
    words = without_here_documents(command)
    suspects = _BRACKETED.findall(code) + _MADE_UP.findall(words)
    if not _MARKUP.search(f"{words} {question.request}"):
        suspects += _ANGLED_IN_TEXT.findall(words)
    given = "\n".join([question.typed, question.data, place.cwd])
    found = [
        suspect
        for suspect in suspects
        if suspect not in given and suspect not in place.env and not _starts_a_name(suspect, place.cwd)
    ]
    # Unquoted, `<file>` is two redirections, and the second would overwrite whatever follows it.
    found += _ANGLED.findall(code) + re.findall(ANY_MASK, command)
    return tuple(sorted(set(found), key=command.find))


def _starts_a_name(text: str, folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, text)) or bool(
        glob.glob(glob.escape(text) + ".*", root_dir=folder)
    )
