"""The flags of one command or subcommand, and the check of a call's words against them."""

import re
from collections.abc import Iterator

from ai_cli.safety.effects.arguments import Arguments, Flag
from ai_cli.safety.effects.descriptions import Spec
from ai_cli.safety.effects.values import is_known
from ai_cli.shell.tools import bsd_lacks
from ai_cli.translation.generator.usage import manuals
from ai_cli.translation.generator.usage.entries import Entry
from ai_cli.translation.generator.usage.manuals import Manual, Takes
from ai_cli.translation.generator.usage.misfit import Misfit, suggestion
from ai_cli.translation.generator.usage.program import Program

_ALWAYS = dict.fromkeys(("-h", "--help", "--version"), Takes.UNCLEAR)
_SAMPLED_FLAGS = 5
_MARKS = {"=": Takes.VALUE, "?": Takes.UNCLEAR}
_VALUES: dict[Takes, list[Spec]] = {
    Takes.NOTHING: [],
    Takes.VALUE: [{"optional": False, "role": ""}],
    Takes.UNCLEAR: [{"optional": True, "role": ""}],
}


class Options:
    """`described` has the flags of the command's description, which tell only what takes a value."""

    def __init__(self, program: Program, subcommands: list[str], entry: Entry, described: Spec) -> None:
        self.title = " ".join([program.name, *subcommands])
        self._program, self._entry, self._described = program, entry, described
        self._listed = {
            flag.rstrip("=?"): _MARKS.get(flag[-1], Takes.NOTHING) for flag in entry.get("flags", ())
        }
        self._is_whole_program = not subcommands
        self._is_list = bool(self._listed) and not entry.get("manual")
        pages = self._pages(subcommands)
        self._has_source = bool(pages) or self._is_list
        self._is_complete = self._is_list or bool(entry.get("manual"))
        self.flags = dict(_ALWAYS)
        for flags in [*(page.flags for page in reversed(pages)), self._listed]:
            self.flags |= flags

    def _pages(self, subcommands: list[str]) -> list[Manual]:
        program = self._program
        suffix = "".join(f"-{name}" for name in subcommands)
        own = program.page(suffix) or (None if subcommands else program.help_text)
        others = [manuals.named_page(program.path, name) for name in self._entry.get("see", ()) if own]
        return [] if None in others else list(filter(None, [own, *others]))

    def read(self, words: list[str], style: str) -> Arguments:
        specs = {
            name: {"names": [name], "values": self._values(name)}
            for name in (self.flags if self._has_source else self.flags | self._described)
        }
        return Arguments({"about": "", "subcommands": {}, "flags": specs, "style": style}, words)

    def _values(self, name: str) -> list[Spec]:
        """The slots for a flag's values. Where the sources differ, the value is optional."""
        takes, count = self.flags.get(name, Takes.UNCLEAR), self._described_values(name)
        if count and name not in self._listed:
            return _VALUES[Takes.UNCLEAR] if takes is Takes.NOTHING else _VALUES[Takes.VALUE] * count
        if name in self._described and not self._described[name]["values"] and not self._has_source:
            return []
        return _VALUES[takes]

    def _described_values(self, name: str) -> int:
        return sum(not value["optional"] for value in self._described.get(name, {}).get("values", ()))

    def misfits(self, arguments: Arguments) -> Iterator[Misfit]:
        passed = -1  # the last word whose remaining letters may be a value
        before = None
        for flag in arguments.flags:
            word = arguments.words[flag.position]
            is_value = before and may_take(before, flag.position) and not word.startswith("--")
            if flag.position == passed or is_value or not re.fullmatch(r"-[A-Za-z]|--\w[\w-]*", flag.written):
                passed = flag.position
            elif self._lacks(flag):
                passed = flag.position
                yield self._unknown(flag.written, word)
            elif not flag.values and self._needs_value(flag.written):
                yield Misfit(f"gives {self.title} the flag {flag.written} with no value, which it needs")
            before = flag

    def _needs_value(self, name: str) -> bool:
        """A manual's heading is easily misread, so the description must agree with it."""
        is_confirmed = name in self._listed or self._described_values(name) > 0
        return self._is_complete and self.flags.get(name) is Takes.VALUE and is_confirmed

    def _lacks(self, flag: Flag) -> bool:
        name, program = flag.written, self._program
        if self._is_list:
            return not flag.spec if self._entry.get("abbreviates") else name not in self.flags
        if not self._has_source:
            return program.variant == "BSD" and bsd_lacks(self.title, name)
        if flag.spec or (self._is_whole_program and program.help_text and name in program.help_text.flags):
            return False
        if self._entry.get("negates") or not self._is_complete:
            plain = name.removeprefix("--").removeprefix("no-")
            if any(known.startswith((f"--{plain}", f"--no-{plain}")) for known in self.flags):
                return False
        return self._is_complete or self._is_foreign(name)

    def _is_foreign(self, name: str) -> bool:
        """Where a manual may be a summary: whether the binary has its other long flags but not this."""
        if not (self._is_whole_program and name.startswith("--")) or "subcommands" in self._entry:
            return False
        others = [each for each, takes in self.flags.items() if each[1] == "-" and takes is not Takes.UNCLEAR]
        present = sum(map(self._program.binary_has, others[:_SAMPLED_FLAGS]))
        return present > _SAMPLED_FLAGS / 2 and not self._program.binary_has(name)

    def _unknown(self, name: str, word: str) -> Misfit:
        is_long = name.startswith("--")
        is_sure = self._is_complete and self._has_source and not self._entry.get("grows")
        # The binary of a program with subcommands has the flags of them all.
        if is_sure and is_long and self._is_whole_program and not self._is_list:
            is_sure = not self._program.binary_has(name)
        bundle = f" (in {word})" if not is_long and word != name and is_known(word) else ""
        ending = "it does not have" if is_sure else "it does not seem to have"
        nearest = suggestion(word.partition("=")[0], self.flags, self._entry)
        return Misfit(f"gives {self.title} the flag {name}{bundle}, which {ending}{nearest}", is_sure)


def may_take(flag: Flag, position: int) -> bool:
    """Whether the word at this position may be the flag's value, though it was not read as one."""
    return flag.position == position - 1 and not flag.values and (not flag.spec or bool(flag.spec["values"]))
