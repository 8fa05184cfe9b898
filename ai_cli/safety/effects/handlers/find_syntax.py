"""Reads find's command line: where it starts, and its expression."""

import re
from typing import NamedTuple

from ai_cli.safety.effects.descriptions import Spec
from ai_cli.safety.effects.values import SPLIT, is_known, may_be_flag, shown
from ai_cli.shell.syntax import MAX_NESTING, too_deep

EXECS = ("-exec", "-execdir", "-ok", "-okdir")
PRINTS = {"-print": "\n", "-print0": "\0"}
WRITES = ("-fprint", "-fprint0", "-fprintf", "-fls")
ACTIONS = (*EXECS, *PRINTS, *WRITES, "-delete", "-printf", "-ls")
SETTINGS = (
    "-maxdepth", "-mindepth", "-depth", "-xdev", "-mount", "-noleaf", "-regextype", "-daystart", "-true",
    "-warn", "-nowarn", "-follow", "-ignore_readdir_race", "-quit",
)  # fmt: skip
_DASHES = "\N{EN DASH}\N{EM DASH}"  # what a word processor makes of a hyphen
_STRAY_ACTIONS = ("exec", "delete", "{}")
_SPELLINGS = {"-not": "!", "-and": "-a", "-or": "-o"}


class Term(NamedTuple):
    """A test or an action with its words, or an operator (`!`, `-a`, `-o`, `,`) with its operands."""

    name: str
    words: tuple[str, ...] = ()
    operands: "tuple[Term, ...]" = ()
    position: int = 0


class Search:
    def __init__(self, words: list[str], known: dict[str, Spec]) -> None:
        self.options: list[Term] = []
        self.starts: list[str] = []
        self.terms: list[Term] = []  # in the order written
        self.doubts: list[str] = []
        self.broken = False  # find would refuse it, or might read it otherwise
        self._at = 0
        self._read(words, known)
        self._names = {term.name for term in (*self.options, *self.terms)}
        self.expression = self._joined(0, 0) if self.terms else Term("-true")
        self.broken |= self._at < len(self.terms)

    def has(self, *names: str) -> bool:
        return not self._names.isdisjoint(names)

    def _read(self, words: list[str], known: dict[str, Spec]) -> None:
        at = 0
        while at < len(words):
            word, position = words[at], at
            at += 1
            leading = not self.terms and not self.starts
            if leading and word.startswith("-") and re.fullmatch(r"-[HLPEXsxd]|-O\d|--", word):
                self.options.append(Term(word, position=position))
            elif not self.terms and not (word.startswith("-") and word != "-") and word not in ("(", "!"):
                self.starts.append(word)
                if may_be_flag(word):
                    self.doubts.append("a word that is known only when it runs, and may be an action")
            else:
                count = self._count(word, words, at, known)
                self.terms.append(
                    Term(_SPELLINGS.get(word, word), tuple(words[at : at + count]), (), position)
                )
                if any(SPLIT in value and may_be_flag(value) for value in words[at : at + count]):
                    self.doubts.append("words that are known only when it runs")
                at += count
        self.broken |= at > len(words)

    def _count(self, word: str, words: list[str], at: int, known: dict[str, Spec]) -> int:
        if word in EXECS:
            ends = (
                i for i in range(at, len(words)) if words[i] == ";" or words[i - 1 : i + 1] == ["{}", "+"]
            )
            return next(ends, len(words)) - at + 1
        if word in known:
            return len(known[word]["values"])
        if re.fullmatch("-newer[aBcm][aBcmt]", word):
            return 1
        if word not in ("(", ")", "!", ","):
            self.broken = True
            if word.startswith("-") or not is_known(word) or word.lstrip(_DASHES) in _STRAY_ACTIONS:
                self.doubts.append(f"the unknown test or action {shown(word)}")
        return 0

    def _next_is(self, *names: str) -> bool:
        return self._at < len(self.terms) and self.terms[self._at].name in names

    def _joined(self, level: int, depth: int) -> Term:
        if level == 3:
            return self._single(depth)
        operator = (",", "-o", "-a")[level]
        operands = [self._joined(level + 1, depth)]
        while self._at < len(self.terms):
            if self._next_is(operator):
                self._at += 1
            elif operator != "-a" or self._next_is(",", "-o", ")"):
                break
            operands.append(self._joined(level + 1, depth))
        return operands[0] if len(operands) == 1 else Term(operator, operands=tuple(operands))

    def _single(self, depth: int) -> Term:
        if depth > MAX_NESTING:
            raise too_deep()
        if self._at == len(self.terms) or self._next_is(")", ",", "-o", "-a"):
            self.broken = True
            self._at += self._at < len(self.terms)
            return Term("-true")
        term = self.terms[self._at]
        self._at += 1
        if term.name == "!":
            return Term("!", operands=(self._single(depth + 1),))
        if term.name == "(":
            term = self._joined(0, depth + 1)
            self.broken |= not self._next_is(")")
            self._at += self._next_is(")")
        return term
