"""Reads the commands of a fish line, and writes them as bash. Raises `ParseError` where that is in doubt."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ai_cli.shell.hooks.fish_words import Word, WordReading
from ai_cli.shell.syntax import ParseError

_BLANK = r"(?:[ \t\r]|\\\n)*(?:#[^\n]*)?"
_BLANK_ROWS = r"(?:[ \t\r\n]|\\\n|#[^\n]*)*"
_BETWEEN_COMMANDS = r"(?:[ \t\r\n;]|\\\n|#[^\n]*)*"
_WORD_ENDS = r"(?=[\s;|&<>)]|$)"
_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
# They run fish's own code, or are syntax or builtins in only one of the shells.
_UNTRANSLATED = """! . [[ ]] alias and argparse begin case coproc declare do done elif else end esac eval fi
    for function getopts hash if in let local mapfile nextd not or prevd cdh readarray readonly select setenv
    shift shopt source switch then time trap typeset unalias unset while"""
_FISH_OWN = "contains count isatty math path psub random status string"
_MOVES = ("cd", "pushd", "popd")
_FLAGS = {"local": "l", "global": "g", "function": "f", "universal": "U", "export": "x", "erase": "e"}
_FLAGS |= {"append": "a", "null": "z"}
_BASH_OWN = r"IFS|GLOBIGNORE|RANDOM|SECONDS|E?UID|PPID|GROUPS|LINENO|BASH\w*"


class Reading(WordReading):
    def __init__(self, line: str) -> None:
        super().__init__(line)
        self._lists: set[str] = set()  # variables that the line may give more values than one, or none
        self._changed: list[str] = []  # each variable that is set, and PWD for each change of folder
        self._locals: list[str] = []

    def whole(self) -> str:
        text = self._commands()
        self.need(r"\Z")
        if self._lists & self.joined:
            raise ParseError("fish joins the rest of a word to each value of a list")
        return "IFS=$'\\n'; " * self.splits_lines + text

    def substitution(self) -> str:
        mark = len(self._changed)
        text = self._commands()
        self.need(r"\)")
        self._lose_changes_since(mark)
        return text

    def _lose_changes_since(self, mark: int) -> None:
        """bash runs substitutions and pipes in subshells, and fish has none."""
        if "PWD" in self._changed[mark:]:
            raise ParseError("a change of folder that bash would forget")
        self.stale.update(self._changed[mark:])

    @contextmanager
    def _block(self) -> Iterator[None]:
        outer, self._locals = self._locals, []
        yield
        self.stale.update(self._locals)
        self._locals = outer
        self.need(f"end{_WORD_ENDS}")

    def _keyword(self, names: str) -> str:
        found = self.take(f"{_BLANK}({names}){_WORD_ENDS}(?! +-)")
        return found[1] if found else ""

    def _commands(self) -> str:
        chains = []
        while self.take(_BETWEEN_COMMANDS) and not self.take(rf"(?=\)|\Z|(?:end|else){_WORD_ENDS})"):
            chains.append(self._chain())
        return "; ".join(chains) or ":"

    def _chain(self) -> str:
        """With the commands after it that start with `and` or `or`."""
        follows = f"{_BETWEEN_COMMANDS}(and|or){_WORD_ENDS}"
        text = "test $? = 0" if self.take(f"(?={follows})") else " ".join(self._conjunction())
        while found := self.take(follows):
            first, *rest = self._conjunction()
            operand = f"{{ {first} {' '.join(rest)}; }}" if rest else first
            text += f" {'&&' if found[1] == 'and' else '||'} {operand}"
        return text

    def _conjunction(self) -> list[str]:
        pieces = [self._job()]
        while found := self.take(rf"(&&|\|\|){_BLANK_ROWS}"):
            pieces += found[1], self._job()
        if self.take("&"):
            pieces[-1] = f"{{ {pieces[-1]} & }}"
        else:
            self.need(r"(?=[;\n)]|\Z)")
        return pieces

    def _job(self) -> str:
        is_negated = False
        while keyword := self._keyword("not|!|time"):
            is_negated ^= keyword != "time"
        mark = len(self._changed)
        stages = [self._statement()]
        while found := self.take(rf"(&\||\|&|\|(?!\|)){_BLANK_ROWS}"):
            self._lose_changes_since(mark)
            stages += "|" if found[1] == "|" else "2>&1 |", self._statement()
        if stages[1:]:
            self._lose_changes_since(mark)
        return "! " * is_negated + " ".join(stages)

    def _statement(self) -> str:
        keyword = self._keyword("begin|if|while|for")
        if not keyword:
            return self._simple()
        with self._block():
            if keyword == "begin":
                text = f"{{ {self._commands()}; }}"
            elif keyword == "if":
                text = self._if()
            else:
                head = self._for() if keyword == "for" else f"while {self._chain()}"
                text = f"{head}; do {self._commands()}; done"
        words, redirects = self._arguments()
        if words:
            raise ParseError("words after end")
        return " ".join((text, *redirects))

    def _if(self) -> str:
        text = f"if {self._chain()}; then {self._commands()}; "
        while self._keyword("else"):
            if not self._keyword("if"):
                return f"{text}else {self._commands()}; fi"
            text += f"elif {self._chain()}; then {self._commands()}; "
        return text + "fi"

    def _for(self) -> str:
        name = self.need(f" +({_NAME}) +in{_WORD_ENDS}")[1]
        words, redirects = self._arguments()
        if redirects:
            raise ParseError("a redirection among a loop's values")
        self._note_set(name, "")
        return " ".join(("for", name, "in", *(word.text for word in words)))

    def _arguments(self) -> tuple[list[Word], list[str]]:
        words: list[Word] = []
        redirects = []
        while self.take(_BLANK):
            if found := self.take(r"(&>>?|\d*(?:>>|[<>]&?))(?![?|<>])[ \t]*"):
                redirects.append(found[1] + " " * (found[1][-1] != "&") + self._one_word())
            elif not self.take("(?=&)") and (more := self.word()):
                words += more
            else:
                break
        return words, redirects

    def _one_word(self) -> str:
        words = self.word()
        if len(words) != 1:
            raise ParseError("no word, or several")
        return words[0].text

    def _simple(self) -> str:
        settings = []
        while found := self.take(f"{_BLANK}({_NAME})="):
            settings.append(found[0].lstrip() + ("" if self.take("(?= )") else self._one_word()))
            self.stale.add(found[1])  # fish sets it before it expands the command's words
        words, redirects = self._arguments()
        texts = [word.text for word in words]
        if texts[:1] == ["builtin"]:
            words, texts = words[1:], texts[1:]
        if not texts or texts[0].strip("'") in _UNTRANSLATED.split():
            raise ParseError("a command that bash lacks, or reads otherwise")
        if len(texts) == 1 and re.search(r"(/|^\.\.)'?$", texts[0]):
            texts.insert(0, "cd")
        if texts[0] in _MOVES:
            self._changed.append("PWD")
        elif texts[0] in _FISH_OWN.split():
            texts[0] = f"fish -Nc '{texts[0]} $argv' --"
        elif texts[0] == "set":
            texts = [self._set(*_flags(words[1:], "lgfUxea"))]
        elif texts[0] == "read":
            texts = [self._read(*_flags(words[1:], "lgfz"))]
        return " ".join((*settings, *texts, *redirects))

    def _set(self, flags: str, name: str, values: list[Word]) -> str:
        self._note_set(name, flags)
        if len(values) == 1 and values[0].is_one and not {*flags} & {*"ea"}:
            return f"{'export ' * ('x' in flags)}{name}={values[0].text}"
        if "x" in flags or name.endswith("PATH") or ("e" in flags and values):
            raise ParseError("a list in the environment")
        self._lists.add(name)
        if "e" in flags:
            self.stale.add(name)  # it may have hidden another of that name
            return f"unset {name}"
        earlier = [f'"${{{name}[@]}}"'] * ("a" in flags)
        return f"{name}=({' '.join(earlier + [value.text for value in values])})"

    def _read(self, flags: str, name: str, others: list[Word]) -> str:
        if others:
            raise ParseError("fish splits a line among variables in its own way")
        self._note_set(name, flags)
        return f"IFS= read -r {name}" if "z" not in flags else f"IFS= read -r -d '' {name}"

    def _note_set(self, name: str, flags: str) -> None:
        if not re.fullmatch(_NAME, name) or re.fullmatch(_BASH_OWN, name):
            raise ParseError("no variable that bash can set")
        self.stale.discard(name)
        self._changed.append(name)
        self._locals += [name] * ("l" in flags)


def _flags(words: list[Word], known: str) -> tuple[str, str, list[Word]]:
    """The letters of a builtin's flags, the variable's name, and the words after that."""
    flags = ""
    for at, word in enumerate(words):
        if not word.text.startswith("-"):
            if {*flags} <= {*known}:
                return flags, word.text, words[at + 1 :]
            break
        flags += _FLAGS.get(word.text[2:], "?") if word.text.startswith("--") else word.text[1:]
    raise ParseError("flags that bash has no match for")
