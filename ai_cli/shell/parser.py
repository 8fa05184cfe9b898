"""Turns bash text into a syntax tree.

tree-sitter reads bash's structure well, but misreads some words, redirects and here-documents without
saying so, and each such slip can hide a command. So these are read here, by bash's own rules, and
tree-sitter is given an outline in which every simple command is a single letter: `c | c && { c ; }`.
"""

import os
import re

from ai_cli.core.errors import LimitError, UsageError
from ai_cli.shell.outline import Outline
from ai_cli.shell.syntax import (
    MAX_LENGTH,
    Arithmetic,
    Node,
    Parameter,
    ParseError,
    Redirect,
    Simple,
    Text,
    Word,
)
from ai_cli.shell.words import WORD_ENDS, WordReader

_REDIRECT = r"(\d*|\{\w+\})(<<<|<<-?|<[&>]|>[>&|]|[<>](?!\())|()(&>>?)"
_REDIRECT_STARTS = tuple("<>&{0123456789")
_OPENERS = {"if", "while", "until", "{"}
_JOINERS = {"then", "elif", "else", "do"}
_CLOSERS = {"fi", "done", "esac", "}"}
_BEFORE_COMPOUND = r"(?:[ \t]+-p)?[ \t]+(?=\(|(?:\{|!|\[\[|if|for|while|until|case)\s)"
_ALL_ARGUMENTS = Word((Parameter("@", True),), '"$@"')


def parse(text: str) -> Node:
    """Raises `ParseError` for what isn't bash, and `LimitError` past the limits of length and nesting."""
    if len(text) > MAX_LENGTH:
        raise LimitError(f"the command is longer than {MAX_LENGTH:,} characters; put it in a script")
    if "\0" in text:
        raise UsageError("the command holds a NUL byte, which no shell can run")
    try:
        os.fsencode(text)
    except UnicodeEncodeError as error:
        raise UsageError("the command holds a character that this system can't encode") from error
    return _Scanner(text).commands()


class _Scanner(WordReader):
    def __init__(self, text: str, depth: int = 0) -> None:
        super().__init__(text, depth)
        self._awaited: list[Redirect] = []  # here-documents whose bodies start on the next line

    def commands(self, closed: bool = False) -> Node:
        outer, self._awaited = self._awaited, []
        outline, depth = Outline(), self.depth
        while True:
            self.skip_blanks()
            if self.at == len(self.text):
                if closed:
                    raise ParseError("a closing ) is missing")
                break
            if closed and self.depth == depth and self.take(r"\)"):
                break
            self._next(outline)
        if self._awaited:
            raise ParseError("a here-document has no body")
        self._awaited = outer
        return outline.tree()

    def _next(self, outline: Outline) -> None:
        if self._at_redirect():
            outline.add("c", self._simple([]))
        elif self._at_word():
            self._command(outline, self.word())
        elif self.sees("\n"):
            self._skip_lines()
            outline.end_line()
        elif self.sees("((") and (expression := self.arithmetic()):
            outline.add("c", self._simple(_calculation(expression)))
        elif self.take(r"\("):
            self._open(outline, "(")
        elif self.take(r"\)"):
            self._close(outline, ")")
        elif ending := self.take(r";;&?|;&"):
            outline.end_line()
            outline.end_arm(falls_through=ending == ";&")
            self._patterns(outline)
        elif self.take(r"\|&"):
            outline.join_errors()
            outline.add("|")
        else:
            outline.add(self.take(r"&&|\|\||."))

    def _command(self, outline: Outline, first: Word) -> None:
        keyword = first.bare
        if keyword in _OPENERS:
            self._open(outline, keyword)
        elif keyword in _JOINERS:
            outline.end_line()
            outline.add(keyword)
        elif keyword == "!":
            outline.add(keyword)
        elif keyword in _CLOSERS:
            self._close(outline, keyword)
        elif keyword in ("for", "select"):
            self._loop_header(outline, keyword)
        elif keyword == "case":
            self._case_header(outline)
        elif keyword == "[[":
            outline.add("c", self._simple(self._condition(first)))
        elif keyword == "function":
            outline.add("c ( )", self._next_word())
            self.take(r"[ \t]*\([ \t]*\)")
        elif keyword and self.take(r"[ \t]*\([ \t]*\)"):
            outline.add("c ( )", first)
        elif not (keyword == "time" and self.take(_BEFORE_COMPOUND)):
            outline.add("c", self._simple([first]))

    def _open(self, outline: Outline, keyword: str) -> None:
        self.descend()
        outline.add(keyword)

    def _close(self, outline: Outline, keyword: str) -> None:
        self.descend(-1)
        outline.close(keyword, self._redirects())

    def _simple(self, words: list[Word]) -> Simple:
        redirects = self._redirects()
        while self._at_word():
            words.append(self.word())
            redirects += self._redirects()
        return Simple(words, redirects)

    def _at_word(self) -> bool:
        return self.at < len(self.text) and (self.text[self.at] not in WORD_ENDS or self.sees(("<(", ">(")))

    def _at_redirect(self) -> re.Match[str] | None:
        return re.compile(_REDIRECT).match(self.text, self.at) if self.sees(_REDIRECT_STARTS) else None

    def _next_word(self) -> Word:
        self.skip_blanks()
        return self.word()

    def _keyword(self, keyword: str) -> bool:
        self._skip_lines()
        return bool(self.take(keyword + r"(?![^ \t\n|&;()<>])"))

    def _redirects(self) -> list[Redirect]:
        redirects = []
        self.skip_blanks()
        while found := self._at_redirect():
            self.at = found.end()
            redirect = Redirect(found[1] or "", found[2] or found[4], self._next_word())
            if redirect.operator in ("<<", "<<-"):
                self._awaited.append(redirect)
            redirects.append(redirect)
            self.skip_blanks()
        return redirects

    def _skip_lines(self) -> None:
        self.skip_blanks()
        while self.take("\n"):
            while self._awaited:
                redirect = self._awaited.pop(0)
                redirect.target = self._here_document(redirect)
            self.skip_blanks()

    def _here_document(self, redirect: Redirect) -> Word:
        pieces = [part for part in redirect.target.parts if isinstance(part, Text)]
        if len(pieces) < len(redirect.target.parts):
            raise ParseError("a here-document's delimiter holds an expansion")
        delimiter = "".join(piece.value for piece in pieces)
        literal = any(piece.quoted for piece in pieces)
        lines = []
        while self.at < len(self.text):
            line = self.take(r"[^\n]*" if literal else r"(?:[^\n\\]|\\.?)*+").replace("\\\n", "")
            self.take("\n")
            line = line.lstrip("\t") if redirect.operator == "<<-" else line
            if line == delimiter:
                break
            if line.startswith(delimiter) and ")" in line and self.depth:
                raise ParseError("a here-document's end is unclear")  # bash takes `EOF)` as its end
            lines.append(line + "\n")
        body = "".join(lines)
        return Word((Text(body, True),), body) if literal else self.inner(body).document()

    def _condition(self, opener: Word) -> list[Word]:
        """The words of `[[ … ]]`, where operators neither redirect nor end the command."""
        words = [opener]
        while words[-1].bare != "]]":
            self._skip_lines()
            operator = "" if self._at_word() else self.take(r"&&|\|\|?|[()<>]")
            words.append(_literal(operator) if operator else self.word())
        return words

    def _loop_header(self, outline: Outline, keyword: str) -> None:
        self.descend()
        self.skip_blanks()
        if self.sees("((") and (expression := self.arithmetic()):
            outline.add("while")
            outline.add("c", Simple(_calculation(expression), []))
        else:
            words = [self.word()]
            words += self._simple_words() if self._keyword("in") else [_ALL_ARGUMENTS]
            if keyword == "select":  # any of the words, any number of times
                outline.add("while")
                outline.add("c", Simple([_literal("read"), words[0], _literal("-p"), *words[1:]], []))
            else:
                outline.add("for c in c", Simple(words, []))
        self.take(r"[ \t]*;")
        outline.add(";")

    def _simple_words(self) -> list[Word]:
        command = self._simple([])
        if command.redirects:
            raise ParseError("a loop's word list contains a redirect")
        return command.words

    def _case_header(self, outline: Outline) -> None:
        self.descend()
        outline.add("case c in", self._next_word())
        if not self._keyword("in"):
            raise ParseError("a case lacks its `in`")
        self._patterns(outline)

    def _patterns(self, outline: Outline) -> None:
        if self._keyword("esac"):
            self._close(outline, "esac")
            return
        self.take(r"\(")
        patterns = [self._next_word()]
        while self.take(r"(?:[ \t]|\\\n)*\|"):
            patterns.append(self._next_word())
        if not self.take(r"(?:[ \t]|\\\n)*\)"):
            raise ParseError("a case's pattern lacks its )")
        outline.add("c )", Simple(patterns, []))


def _literal(text: str) -> Word:
    return Word((Text(text, True),), text)


def _calculation(expression: Word) -> list[Word]:
    return [_literal("(("), Word((Arithmetic(expression),), expression.source)]
