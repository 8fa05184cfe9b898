"""Finds each name of a secret in a text, and reads the literal that follows it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ai_cli.safety.masking.formats import Format, format_of
from ai_cli.safety.masking.names import STEMS, Likelihood, likelihood
from ai_cli.safety.masking.values import is_secret

Span = tuple[int, int]

REACH = 300  # characters around a name that are read, which keeps the work linear

_STRING = r"""(?x) (?:[bBrRuUfFLNE@]{1,2}|r\#)?
    (?: \"\"\"\s*+((?:[^"]|"(?!"")){1,8000}+)\"\"\" | '''\s*+((?:[^']|'(?!'')){1,8000}+)'''
      | "((?:[^"\\\n]++|\\.)*+)" | '((?:[^'\\\n]++|\\.|'\\''|'')*+)' | `([^`\n]*+)`
      | \\"([^"\\\n]*+)\\" | \\'([^'\\\n]*+)\\' | &quot;([^&\n]*+)&quot; | \[\[([^][\s,"']++)\]\]
      | %[qQ]?\(([^()\n]*+)\)(?!\w)
      | <<[<~-]?["']?[A-Z]+["']?\ ?\n\s{0,40}([^\n]*+)
      | [“\u2018]([^“\u2018”\u2019\n]*+)[”\u2019] )"""
# In `"password=" + value + "&"`, the first quote ends a string.
_BETWEEN_STRINGS = r"\s|[+.,].*[+.,(]$|[)\]}>]+(?:[;,.:\s]|$)|[,;+.%]\s"
# Backquotes hold a command in Ruby, Perl and PHP, and a string in Go and JavaScript.
_COMMAND_IN_CODE = r"^(?:pass|op|cat|gpg|security|vault|echo) | [-/~|]"
_DEFAULT_OF_A_VARIABLE = r"\$\{[\w.]+(?::[-=]?|[-=])([^{}?+][^{}]*)\}"
# What grep, diff and `cat -n` put before a file's line
_LINE_PREFIX = r"([\w./@~+-]*[./][\w@+-]+?)(?::(?:\d+:)?|-\d+-)|\s*\d+[:\t]|[+<>](?=\s)|\+"


class Mention(NamedTuple):
    text: str
    name: str
    start: int
    end: int
    chance: Likelihood
    format: Format
    before: str  # on its line
    after: str  # on its line and the next ones

    def follows(self, regex: str) -> re.Match[str] | None:
        """Matches the end of what stands before the name."""
        return re.search(f"(?:{regex})$", self.before[-60:])

    def precedes(self, regex: str) -> re.Match[str] | None:
        return re.compile(regex).match(self.text, self.end, self.end + REACH)

    def at_most(self, chance: Likelihood) -> "Mention":
        return self._replace(chance=min(self.chance, chance))

    def judged(self, span: Span | None) -> Span | None:
        """The part of this value that is a secret, if any."""
        if span is None:
            return None
        start, end = span
        if default := re.compile(_DEFAULT_OF_A_VARIABLE).fullmatch(self.text, start, end):
            start, end = default.span(1)
        return (start, end) if is_secret(self.text[start:end], self.name, self.chance, self.format) else None

    def quoted(self, position: int) -> Span | None:
        """The inside of the string literal that starts here, if it is a secret."""
        return self.judged(string_at(self.text, position, self.format))


def mentions(text: str, lowered: str, format: Format) -> Iterator[Mention]:
    done = 0
    for stem in re.finditer("|".join(STEMS), lowered):
        if stem.start() < done:
            continue
        head = re.match(r"[\w.-]*", text[max(done, stem.start() - 80) : stem.start()][::-1])
        tail = re.compile(r"(?:\w|[.-](?=\w)){0,80}").match(text, stem.end())
        assert head
        assert tail
        done = tail.end()
        name = (head[0][::-1] + text[stem.start() : done]).lstrip(".-")
        if name.endswith((".equals", ".Equals")):
            name, done = name[:-7], done - 7
        if chance := likelihood(name):
            start = done - len(name)
            before, line_format = _line_before(text, start, format)
            yield Mention(text, name, start, done, chance, line_format, before, text[done : done + REACH])


def string_at(text: str, position: int, format: Format) -> Span | None:
    found = re.compile(_STRING).match(text, position)
    if not found or not found.lastindex:
        return None
    inside = found[found.lastindex]
    is_substitution = text[position] == "`" and (
        format is Format.SHELL or re.search(_COMMAND_IN_CODE if format is Format.CODE else " ", inside)
    )
    if is_substitution or re.match(_BETWEEN_STRINGS, inside[:REACH]):
        return None
    return found.start(found.lastindex), found.start(found.lastindex) + len(inside.rstrip())


def _line_before(text: str, start: int, format: Format) -> tuple[str, Format]:
    """In output, a line that names its file is read in that file's format."""
    before = text[max(0, start - REACH) : start].rpartition("\n")[2]
    if format is Format.UNKNOWN and (prefix := re.match(_LINE_PREFIX, before[:120])):
        return before[prefix.end() :], format_of(prefix[1] or "")
    return before, format
