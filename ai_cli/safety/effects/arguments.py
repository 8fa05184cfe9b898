"""Sorts a call's words into subcommands, flags and operands, by the program's description."""

import re
from typing import NamedTuple

from ai_cli.safety.effects.descriptions import Spec
from ai_cli.safety.effects.globbing import matches
from ai_cli.safety.effects.partial_match import may_match
from ai_cli.safety.effects.values import SPLIT, is_known, may_be_flag, shown

_COMMANDS = ("command", "remote-command", "remote")
_TAKE_THE_REST = ("command", "remote-command", "script")
_NO_SLOT: Spec = {"about": "", "name": "", "role": "", "optional": True, "many": True}
_HELP: Spec = {"about": "shows its help or version", "risk": 0, "names": [], "values": []}
_WITHOUT_EFFECT = {"about", "names", "values", "tree", "rehearses", "operands", "prints", "when", "with"}
_WITHOUT_EFFECT |= {"without", "min_operands", "max_operands", "matches", "unless", "readings"}
_WITHOUT_EFFECT |= {"password", "password_input"}
_ASSIGNMENT = r"[^=\0]+="


class Flag(NamedTuple):
    written: str
    spec: Spec | None
    values: tuple[str, ...]
    position: int
    taken: int = 0  # how many of its values are words of their own
    end: int = 0  # the position after those


class Operand(NamedTuple):
    value: str
    spec: Spec
    position: int


class Arguments:
    """A call's words, without the program's name."""

    def __init__(self, program: Spec, words: list[str]) -> None:
        self.words = words
        self.command = program  # the innermost subcommand, whose effects count
        self.subcommands: list[Operand] = []
        self.flags: list[Flag] = []
        self.spellings: set[str] = set()
        self.doubts: list[str] = []  # what keeps the call from being understood
        self._known: dict[str, Spec] = program.get("flags", {})
        self._style = program.get("style", "gnu")
        self._harmless = program.get("other_flags") == "harmless"
        self._last_resort = program["subcommands"].get("*")
        self._slots: list[Spec] | None = None
        self._plain: list[tuple[str, int]] = []
        self._fixed = 0  # how many of these are not assignments
        self._at = 0
        self._ended = False  # by `--`
        self._read_words()
        self._check_command()
        self.operands = self._fill_slots()
        unlisted = next((flag for flag in self.flags if not flag.spec and not flag.values), None)
        if unlisted and any(operand.spec["role"] in _COMMANDS for operand in self.operands):
            # If it takes a value, the command starts at another word.
            self.doubts.append(f"the unknown flag {shown(unlisted.written)}")

    def has(self, *spellings: str) -> bool:
        return not self.spellings.isdisjoint(spellings)

    def values(self, spelling: str) -> list[str]:
        """What was given to this flag, in any spelling, each time."""
        return [v for f in self.flags if f.spec and spelling in f.spec["names"] for v in f.values]

    def value(self, spelling: str) -> str | None:
        return next(reversed(self.values(spelling)), None)

    def last_of(self, *spellings: str) -> str | None:
        """Which of these flags, each overriding the others, was given last."""
        given = (s for f in reversed(self.flags) if f.spec for s in spellings if s in f.spec["names"])
        return next(given, None)

    def named(self) -> list[str]:
        """The subcommands by their main names, then the operands."""
        names = [
            sub.spec["names"][0] if sub.value in sub.spec["names"] else sub.value for sub in self.subcommands
        ]
        return names + [operand.value for operand in self.operands]

    def rules(self, spec: Spec, subjects: list[str]) -> list[Spec]:
        """Those of the spec's `when` rules that hold. One that an unknown word may meet has `perhaps`."""
        if "when" not in spec:
            return []
        outcomes = [(rule, self._holds(rule, subjects)) for rule in spec["when"]]
        return [rule if held else rule | {"perhaps": True} for rule, held in outcomes if held is not False]

    def specs_of(self, flag: Flag) -> list[Spec]:
        """Its description, and the rules that hold. Of a command that it takes, they see only the name."""
        if flag.spec is None:
            return []
        whole = any(value["role"] in _TAKE_THE_REST for value in flag.spec["values"])
        return [flag.spec, *self.rules(flag.spec, list(flag.values[: 1 if whole else None]))]

    def may_cancel(self, rehearsal: Flag) -> bool:
        """Whether an unlisted flag may undo a `--dry-run`, or take it for its own value."""
        return any(
            flag.written.startswith("--no-d") or (flag.position == rehearsal.position - 1 and not flag.values)
            for flag in self.flags
            if flag.spec is None
        )

    def _holds(self, rule: Spec, subjects: list[str]) -> bool | None:
        if not self.spellings.issuperset(rule.get("with", ())) or self.has(*rule.get("without", ())):
            return False
        if not rule.get("min_operands", 0) <= len(self._plain) <= rule.get("max_operands", len(self._plain)):
            return False
        known = [subject for subject in subjects if is_known(subject)]
        if "unless" in rule and any(re.search(rule["unless"], subject) for subject in known):
            return False
        if "matches" not in rule or any(re.search(rule["matches"], subject) for subject in known):
            return True
        vague = (subject for subject in subjects if not is_known(subject))
        lowers = "rehearses" in rule or rule.get("prints", "text") != "text"
        return (
            None if not lowers and any(SPLIT in s or may_match(rule["matches"], s) for s in vague) else False
        )

    def _read_words(self) -> None:
        reading_flags = self._style != "raw"
        if self._style == "tar" and self.words and self.words[0].isalnum():
            self._at = 1
            for letter in self.words[0]:
                self._add_flag("-" + letter, None, 0)
        while self._at < len(self.words):
            word = self.words[self._at]
            self._at += 1
            if reading_flags and may_be_flag(word) and self._flags_matter():
                self.doubts.append("a word that is known only when it runs, and may be a flag")
            if reading_flags and word == "--":
                reading_flags, self._ended = False, True
            elif not (reading_flags and self._read_flag(word)) and not self._enter(word):
                self._add_operand(word)
                reading_flags = reading_flags and self._style != "posix"

    def _flags_matter(self) -> bool:
        return not self._harmless or any(
            any(spec.keys() - _WITHOUT_EFFECT for spec in (flag, *flag.get("when", ())))
            or any(value["role"] not in ("", "read", "path") for value in flag["values"])
            for flag in self._known.values()
        )

    def _read_flag(self, word: str) -> bool:
        position = self._at - 1
        if word in self._known and word != "-NUM":
            self._add_flag(word, None, position)
            return True
        if "+o" in self._known and re.fullmatch(r"[-+][A-Za-z]+", word):
            self._read_shell_options(word, position)
            return True
        if len(word) < 2 or word[0] != "-":
            return False
        name, equals, attached = word.partition("=")
        if word in ("--help", "--version") and self._asks_for_help(word):
            self.command = _HELP | {"subcommands": {}}
            self.flags.append(Flag(word, _HELP, (), position))
        elif "-NUM" in self._known and word[1:].isdigit():
            self._add_flag("-NUM", None, position, word)
        elif self._style == "words" or word[1] == "-" or (len(name) > 2 and name in self._known):
            self._add_flag(self._long_name(name), attached if equals else None, position, name)
        else:
            self._read_bundle(word, position)
        if not is_known(name) and self._flags_matter() and not self.flags[-1].values:
            self.doubts.append("a flag that is known only when it runs")
        return True

    def _asks_for_help(self, word: str) -> bool:
        alone = len(self.words) == len(self.subcommands) + 1
        described = all(is_known(sub.value) and sub.value in sub.spec["names"] for sub in self.subcommands)
        return alone and (described if word == "--help" else not self.subcommands)

    def _long_name(self, name: str) -> str:
        if name in self._known:
            return name
        if self._style == "words":
            return name[1:] if name[1:2] == "-" else "-" + name
        longer = [known for known in self._known if known.startswith(name)]
        if len({id(self._known[known]) for known in longer}) > 1:
            self.doubts.append(f"the ambiguous flag {shown(name)}")
        return longer[0] if longer else name

    def _read_bundle(self, word: str, position: int) -> None:
        for index, letter in enumerate(word[1:], 2):
            spec = self._known.get("-" + letter)
            if spec and spec["values"]:
                self._add_flag("-" + letter, word[index:] or None, position)
                return
            if letter.isdigit() and not spec and "-NUM" in self._known:
                self._add_flag("-NUM", None, position, "-" + letter)
            else:
                self._add_flag("-" + letter, None, position)

    def _read_shell_options(self, word: str, position: int) -> None:
        """A shell takes `+` for `-` too, and each value from the next word, as in `-oc pipefail ls`."""
        for letter in word[1:]:
            self._add_flag("-c" if letter == "c" else word[0] + letter, None, position)

    def _add_flag(self, name: str, attached: str | None, position: int, written: str = "") -> None:
        spec = self._known.get(name)
        values = [] if attached is None else [attached]
        if spec is None:
            if not self._harmless:
                self.doubts.append(f"the unknown flag {shown(written or name)}")
        elif attached in ("false", "0", "none", "no") and not spec["values"] and "rehearses" in spec:
            spec = _HELP | {"about": "is turned off"}
        else:
            values += self._take_values(spec["values"], len(values))
            self.spellings.update(spec["names"])
            self._slots = spec.get("operands", self._slots)
        taken = len(values) - (attached is not None)
        self.flags.append(Flag(written or name, spec, tuple(values), position, taken, self._at))

    def _take_values(self, wanted: list[Spec], attached: int) -> list[str]:
        count = sum(not value["optional"] for value in wanted[attached:])
        if wanted and wanted[-1]["role"] in ("command", "remote-command"):
            count = len(self.words)
        taken = self.words[self._at : self._at + count]
        self._at += len(taken)
        if any(SPLIT in word and may_be_flag(word) for word in taken) and self._flags_matter():
            self.doubts.append("a value that is known only when it runs, and may hold a flag")
        return taken

    def _enter(self, word: str) -> bool:
        """Takes the word as a subcommand, if it is one."""
        subcommands = self.command["subcommands"]
        if self._plain or not subcommands:
            return False
        if self._ended and "operands" in self.command and not _only_reads(self.command):
            return False
        patterns = (p for p in self.command["patterns"] if p == "*" or (is_known(word) and matches(p, word)))
        child = subcommands.get(word) or subcommands.get(next(patterns, ""))
        if child is None and ("operands" not in self.command or not is_known(word)):
            if self._last_resort is None or self._last_resort is self.command:
                if self._last_resort is None:
                    self.doubts.append(f"the unknown subcommand {shown(word)}")
                return False
            child = self._last_resort
        if child is None:
            return False
        if _only_reads(child) and self._may_be_a_value(child):
            self.flags[-1] = self.flags[-1]._replace(values=(word,), taken=1, end=self._at)
            return True
        inherited = self._known if self.command.get("shared_flags", True) else {}
        if not inherited:  # the `-C` of `git -C src branch` is not the `-C` of `git branch`
            self.spellings -= child.get("flags", {}).keys()
        self._known = inherited | child.get("flags", {})
        self._style = child.get("style", self._style)
        self._harmless = child.get("other_flags", "harmless" if self._harmless else "") == "harmless"
        self._last_resort = child["subcommands"].get("*", self._last_resort)
        self.command = child
        self.subcommands.append(Operand(word, child, self._at - 1))
        return True

    def _may_be_a_value(self, child: Spec) -> bool:
        """Whether this word may belong to an unlisted flag before it, and so hide a graver command."""
        flag = self.flags[-1] if self.flags else None
        if flag is None or flag.spec or flag.values or flag.end != self._at - 1:
            return False
        others = self.command["subcommands"].keys() - child["subcommands"].keys()
        later = [self.command["subcommands"][word] for word in self.words[self._at :] if word in others]
        return not all(map(_only_reads, [self.command, *later]))

    def _add_operand(self, word: str) -> None:
        self._plain.append((word, self._at - 1))
        slots = self._slots if self._slots is not None else self.command.get("operands", [])
        if slots and slots[0]["role"] == "assignment":
            if not self._fixed and re.match(_ASSIGNMENT, word):
                return
            slots = slots[1:]
        self._fixed += 1
        if self._fixed <= len(slots) and takes_the_rest(slots[self._fixed - 1]):
            self._plain += [(self.words[at], at) for at in range(self._at, len(self.words))]
            self._at = len(self.words)

    def _check_command(self) -> None:
        if "about" in self.command:
            return
        if self._last_resort and "about" in self._last_resort:
            self.command = self._last_resort
        else:
            self.command = {"about": "", "subcommands": {}}
            self.doubts.append("no known subcommand")

    def _fill_slots(self) -> list[Operand]:
        slots = self._slots if self._slots is not None else self.command.get("operands", [])
        if "when" in self.command:
            for rule in self.rules(self.command, [word for word, _ in self._plain]):
                slots = rule.get("operands", slots)
        specs: list[Spec] = []
        for index, slot in enumerate(slots):
            left = len(self._plain) - len(specs)
            needed = sum(not (later["optional"] or later["many"]) for later in slots[index + 1 :])
            if slot["role"] == "assignment":
                count = _count_assignments(self._plain[len(specs) :])
            elif takes_the_rest(slot):
                count = left
            elif slot["many"]:
                count = max(left - needed, min(left, not slot["optional"]))
            else:
                count = min(left, left > needed or not slot["optional"])
            specs += [slot] * count
        specs += [_NO_SLOT] * (len(self._plain) - len(specs))
        return [Operand(word, spec, at) for (word, at), spec in zip(self._plain, specs, strict=True)]


def takes_the_rest(slot: Spec) -> bool:
    return slot["role"] in _TAKE_THE_REST or (slot["many"] and slot["role"] in ("shell", "remote"))


def _only_reads(command: Spec) -> bool:
    return not command.get("risk") and command.keys().isdisjoint(("changes", "runs", "beyond", "discards"))


def _count_assignments(words: list[tuple[str, int]]) -> int:
    return next((i for i, (word, _) in enumerate(words) if not re.match(_ASSIGNMENT, word)), len(words))
