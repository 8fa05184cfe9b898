r"""Quoted text that is written in a notation: `"\t"` for a tab, or a regular expression after "matching"."""

import re
from collections.abc import Callable

from ai_cli.shell.literals import sed_pattern, sed_replacement
from ai_cli.translation.intent.words import Word
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.values import Declined
from ai_cli.translation.mapper.render.steps import unquoted

DOUBT = 'Is that quoted text meant literally? If so, say "the literal text".'
_ESCAPES = {"\\t": "tabs", "\\n": "newlines", "\\r": "carriage returns", "^M": "carriage returns"}
_MARKS = {",": "commas", " ": "spaces", ";": "semicolons", ":": "colons", "|": "pipes", "_": "underscores"}
_ONLY_ESCAPES = r"(\\[tnr]|\^M)+"
_SAYS_PATTERN = ("matching", "match", "matches", "grep", "pattern")
_SAYS_LITERAL = ("literal", "literally", "fixed", "exact")
_REGEX = r"^\^.|.\$$|\.[*+]|\w\\?\|\w|\[[^]]*\w-\w[^]]*\]|\\[dswb.]"
_VARIABLE = r"\$(?:\{?[A-Za-z_]\w*\}?|\$$)"
_ESCAPE = r"\\[nt0|\[* ]"
_OTHER_DIALECT = r"\\[|(){}d]"  # which an extended expression reads in another way


def restatements(request: str, words: list[Word], command: str) -> list[str]:
    """The request in plain words, if the command took such text literally. Else none."""
    if any(word.key in _SAYS_LITERAL for word in words):
        return []
    quoted = [word for word in words if word.quoted]
    if any(re.fullmatch(_ONLY_ESCAPES, word.text) and _is_literal(word.text, command) for word in quoted):
        tables = (_ESCAPES, _ESCAPES | _MARKS)
        return [_with(request, quoted, table.get) for table in tables]
    for at, word in enumerate(words):
        if word.quoted and _is_regex(words, at) and _is_literal(word.text, command):
            if re.search(_OTHER_DIALECT, word.text):
                raise Declined(DOUBT)
            lead = "for regex" if words[at - 1].key == "grep" else "regex"
            before = request[: words[at - 1].start if words[at - 1].key == "pattern" else word.start]
            return [f"{before}{lead} {request[word.start :]}"]
    for word in quoted:
        if _keeps_escapes(word.text, command):
            raise Declined(DOUBT)
        if "\\|" in word.text and re.search(r"(grep|sed) [^']*-\w*E", command):
            raise Declined("Here a regular expression is an extended one, whose choices are written a|b.")
    return []


def kept_variables(words: list[Word], command: str, env: Environment) -> list[str]:
    """Who writes `$HOME` inside a text may expect its value, and who writes it without quotes surely does."""
    kept: dict[str, None] = {}
    for word in words:
        for name in () if env.exists(word.text) else re.findall(_VARIABLE, word.text):
            if name in command and name not in unquoted(command):
                if not word.quoted and (name == "$$" or name in word.text.split("/")):
                    raise Declined(
                        f"Write out the value of {name}, or put it in quotes to mean that text.", "ambiguous"
                    )
                kept[name] = None
    return list(kept)


def _is_regex(words: list[Word], at: int) -> bool:
    before = [word.key for word in words[:at] if word.key not in ("for", "the")]
    text = words[at].text
    is_glob = text.startswith("*") or not {"files", "names", "folders"}.isdisjoint(before[-3:-1])
    return bool(before) and before[-1] in _SAYS_PATTERN and not is_glob and bool(re.search(_REGEX, text))


def _is_literal(text: str, command: str) -> bool:
    return bool(re.search(r"grep -\w*F", command)) or ("sed " in command and sed_pattern(text) in command)


def _keeps_escapes(text: str, command: str) -> bool:
    """A backslash before a letter or a wildcard is seldom meant as one, except in a Windows path."""
    if not re.search(_ESCAPE, text) or ":\\" in text:
        return False
    is_in_sed = "sed " in command and any(form(text) in command for form in (sed_pattern, sed_replacement))
    return is_in_sed or bool(re.search(rf"(F --|printf '?%s\S*|-name) '{re.escape(text)}'", command))


def _with(request: str, words: list[Word], name_of: Callable[[str], str | None]) -> str:
    for word in reversed(words):
        if name := name_of(word.text):
            request = request[: word.start] + name + request[word.end :]
    return request
