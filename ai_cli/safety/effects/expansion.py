"""Expands words as bash does: braces, `~`, variables, substitutions, splitting and patterns."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from itertools import pairwise

from ai_cli.core.records import Risk
from ai_cli.safety.effects import globbing
from ai_cli.safety.effects.disk import join
from ai_cli.safety.effects.ledger import Ledger
from ai_cli.safety.effects.parameters import transform
from ai_cli.safety.effects.scope import Scope, Value, names_a_secret, steers_programs
from ai_cli.safety.effects.values import (
    LOCAL_DATA,
    NUMBER,
    PIPE,
    SPLIT,
    UNKNOWN,
    Stream,
    is_known,
    unknown_from,
)
from ai_cli.shell.syntax import Arithmetic, Array, Parameter, Part, Substitution, Text, Word

_SPECIAL = frozenset("*?[{~")
_ASSIGNMENT = r"(?a)([A-Za-z_]\w*)(\[[^]]*\]?)?(\+?)(=|$)"
_SWEEPING = ("*", "**", ".*", "*.*", ".[!.]*", ".??*")

Field = list[Text]


class Expander:
    """Expands the words of one command. Its `scope` moves on, since an expansion can assign."""

    def __init__(self, ledger: Ledger, scope: Scope, run: Callable[[Substitution, Scope], Stream]) -> None:
        self.ledger = ledger
        self.scope = scope
        self.selected = False  # some word came from a pattern or from a list of unknown length
        self.unmatched = False  # zsh runs no command in which a pattern matches nothing
        self._run = run

    def words(self, words: Iterable[Word]) -> list[str]:
        return [field for word in words for field in self.fields(word)]

    def fields(self, word: Word) -> list[str]:
        first = word.parts[0]
        if "extendedglob" in self.scope.options and _is_extended_pattern(word):
            self.selected = True
            return [unknown_from(self.text(word)) + SPLIT]
        alone = len(word.parts) == 1
        if alone and isinstance(first, Text) and (first.quoted or _SPECIAL.isdisjoint(first.value)):
            return [first.value]
        return [
            name
            for parts in self._braces(word.parts)
            for field in self._split(self._tilde(parts))
            for name in self._glob(field)
        ]

    def text(self, word: Word) -> str:
        """Expands a word with no splitting and no patterns, as in an assignment."""
        return "".join(piece.value for piece in self._pieces(word))

    def pattern(self, word: Word) -> str:
        return globbing.pattern_of(self._pieces(word))

    def assign(self, word: Word, export: bool = False) -> bool:
        """Carries out `name=value`, if the word is that."""
        first = word.parts[0]
        found = re.match(_ASSIGNMENT, first.value) if isinstance(first, Text) and not first.quoted else None
        if not found or not isinstance(first, Text) or not (found[4] or (found[2] and "]=" in word.source)):
            return False
        value: Value
        if isinstance(word.parts[-1], Array):
            value = tuple(self.words(word.parts[-1].items))
        else:
            value = self.text(Word((Text(first.value[found.end() :], False), *word.parts[1:]), ""))
            if ":~" in word.source:
                value = unknown_from(value)
        old = self.scope.get(found[1])
        if found[2] or (isinstance(old, tuple) and isinstance(value, str)):
            value = (unknown_from(*value) + SPLIT,)
        elif found[3] and old:
            value = old + value if isinstance(old, str) and isinstance(value, str) else (*_items(old), *value)
        self.scope = set_variable(self.ledger, self.scope, found[1], value, export)
        return True

    def _pieces(self, word: Word) -> Field:
        pieces = []
        for part in self._tilde(word.parts):
            if isinstance(part, Text):
                pieces.append(part)
            else:
                pieces.append(Text(" ".join(_items(self._value(part))), getattr(part, "quoted", False)))
        return pieces

    def _braces(self, parts: tuple[Part, ...]) -> list[tuple[Part, ...]]:
        if not any(isinstance(part, Text) and not part.quoted and "{" in part.value for part in parts):
            return [parts]
        atoms: list[str | Part] = []
        for part in parts:
            atoms += part.value if isinstance(part, Text) and not part.quoted else [part]
        words = None if self.ledger.disk.exhausted else globbing.expand_braces(atoms)
        if words is None or (len(words) > 1 and "sh" in self.scope.options):
            self.ledger.vague += 1
            unknown = (Text(UNKNOWN + SPLIT, True),)
            return [*map(_regroup, words or [atoms]), unknown]
        self.ledger.disk.allowance -= len(words) * (1 + len(atoms) // 100)
        return [_regroup(word) for word in words if word]

    def _tilde(self, parts: tuple[Part, ...]) -> tuple[Part, ...]:
        first = parts[0] if parts else None
        if not isinstance(first, Text) or first.quoted or "~" not in first.value:
            return parts
        found = re.match(r"(?a)([A-Za-z_]\w*=)?~([^/]*)", first.value)
        if not found or (found.end() == len(first.value) and len(parts) > 1):
            return parts
        folder = self._home(found[2])
        if folder is None:
            return parts
        return (Text((found[1] or "") + folder, True), Text(first.value[found.end() :], False), *parts[1:])

    def _home(self, user: str) -> str | None:
        name = {"": "HOME", "+": "PWD", "-": "OLDPWD"}.get(user)
        if name and self.scope.get(name) is not None:
            return self.scope.text(name)
        if user.lstrip("+-").isdigit():
            return UNKNOWN
        if sys.platform == "win32":
            return None
        import pwd

        try:
            return (pwd.getpwnam(user) if user else pwd.getpwuid(os.getuid())).pw_dir
        except (KeyError, ValueError):
            return None

    def _split(self, parts: tuple[Part, ...]) -> list[Field]:
        fields: list[Field] = [[]]
        for part in parts:
            if isinstance(part, Text):
                fields[-1].append(part)
                continue
            quoted = getattr(part, "quoted", False) or getattr(part, "kind", "$") != "$"
            # zsh splits no variable, and looks for patterns only in what is written.
            is_zsh = "zsh" in self.scope.options
            is_whole = quoted or (is_zsh and isinstance(part, Parameter))
            for index, item in enumerate(_items(self._value(part))):
                first, *others = [item] if is_whole else self._separate(item)
                fields += [[]] if index else []
                fields[-1].append(Text(first, quoted or (is_zsh and bool(first))))
                fields += [[Text(other, is_zsh and bool(other))] for other in others]
                self.selected = self.selected or (isinstance(part, Substitution) and not quoted)
        self.ledger.disk.allowance -= len(fields) - 1
        if self.ledger.disk.exhausted and len(fields) > 100:
            fields[100:] = [[Text(UNKNOWN + SPLIT, True)]]
        return [field for field in fields if any(piece.value or piece.quoted for piece in field)]

    def _separate(self, value: str) -> list[str]:
        separators = self.scope.get("IFS")
        separators = " \t\n" if separators is None else self.scope.text("IFS")
        if not is_known(separators):
            return [unknown_from(value) + SPLIT]
        if not is_known(value.replace(NUMBER, "")) and separators:
            value += UNKNOWN + SPLIT if separators.strip() else SPLIT
        return re.split(f"(?<!\0)[{re.escape(separators)}]", value) if separators else [value]

    def _value(self, part: Part) -> Value:
        if isinstance(part, Parameter):
            return self._parameter(part)
        if isinstance(part, Substitution):
            output = self._run(part, self.scope)
            return output.value().rstrip("\n") if part.kind == "$" else PIPE + output.unknown
        if isinstance(part, Arithmetic):
            expression = self.text(part.expression)
            check_subscript(self.ledger, expression)
            self.scope = calculate(self.ledger, self.scope, expression)
            self.ledger.counter_changes += 1
            return self._next_count(expression) or NUMBER
        return unknown_from(*self.words(part.items)) if isinstance(part, Array) else part.value

    def _next_count(self, expression: str) -> str:
        found = self.ledger.knows_order and re.fullmatch(r"(?a)([A-Za-z_]\w*) ?\+ ?1", expression)
        count = self.scope.text(found[1]) if found else ""
        return str(int(count) + 1) if re.fullmatch("-1|0|[1-9][0-9]{0,14}", count) else ""

    def _parameter(self, part: Parameter) -> Value:
        name, bracket, which = part.name.partition("[")
        value = self.scope.get(name)
        self.ledger.counter_changes += name in ("RANDOM", "SRANDOM")
        if value and name not in self.scope.variables and name in self.scope.env and names_a_secret(name):
            self.ledger.concern(Risk.MEDIUM, f"uses ${name}, which looks like a secret")
            value = UNKNOWN + LOCAL_DATA
        if isinstance(value, tuple):
            if not bracket and name not in ("@", "*"):
                value = value[0] if value else None
            elif part.quoted and "*" in name + which:
                value = self.scope.text("IFS")[:1].join(value)
        if (
            value in (None, ())
            and name not in self.scope.variables
            and part.operator.lstrip(":") not in tuple("-=+")
        ):
            self.ledger.unset.add(name)
        if part.operator:
            value = self._operate(part, name, value)
        return "" if value is None else value

    def _operate(self, part: Parameter, name: str, value: Value) -> Value:
        argument = part.argument or Word((), "")
        kind = part.operator.lstrip(":")
        if kind not in ("-", "=", "+", "?"):
            pieces = self._pieces(argument)
            if argument.source.endswith("@P"):
                self.ledger.unknown_code(f"${name}", f"runs whatever ${name} holds, as a prompt")
            if part.operator == "...":
                self.scope = calculate(self.ledger, self.scope, argument.source)
            results = tuple(transform(item, part.operator, pieces) for item in _items(value or ""))
            return results if isinstance(value, tuple) else results[0]
        other = self.text(argument)
        missing = value in (None, ()) or (not value and part.operator[0] == ":")
        plain = part.quoted or not re.search(r"""['"\\]""", argument.source)
        if not all(map(is_known, _items(value or ""))) or not (plain or re.fullmatch(r"[\w./-]*", other)):
            return unknown_from(*_items(value or ""), other)
        if kind == "=" and missing:
            self.scope = set_variable(self.ledger, self.scope, name, other)
        if kind == "+":
            return "" if missing else other
        return value if not missing else UNKNOWN if kind == "?" else other

    def _glob(self, field: Field) -> list[str]:
        text = "".join(piece.value for piece in field)
        options = self.scope.options
        if "noglob" in options or not any(not p.quoted and not _SPECIAL.isdisjoint(p.value) for p in field):
            return [text]
        pattern = globbing.pattern_of(field)
        if not globbing.is_pattern(re.sub("\0\\\\?.", "", pattern)):
            return [text]
        self.selected = True
        if not is_known(text) or not (text.startswith("/") or is_known(self.scope.cwd)):
            return [text + SPLIT]
        found = self._match(pattern)
        if self.ledger.disk.exhausted or "unclear" in options:
            found.append(re.split(r"[*?[]", text)[0] + NUMBER + UNKNOWN)
        elif len(found) > 1 and any(one > other for one, other in pairwise(map(_collated, found))):
            self.ledger.unordered.update(found)
        if not found and "zsh" in options:
            self.unmatched = True
        return found or ([] if "nullglob" in options else [text])

    def _match(self, pattern: str) -> list[str]:
        *folders, last = pattern.split("/")
        starts = [""]
        for name in folders:
            starts = [path + "/" for start in starts for path in self._match_in(start, name, False)]
            starts = [start.removeprefix("\0/").replace("/\0/", "/") for start in starts]
        return sorted(
            path for start in starts for path in self._existing(start, self._match_in(start, last, True))
        )

    def _existing(self, start: str, words: list[str]) -> list[str]:
        folder = self.ledger.path(start or ".", self.scope) if len(words) > 1 else None
        names = [word[len(start) :] for word in words]
        files = self.ledger.disk.regular_among(folder, names) if folder else set()
        return [start + name for name in names if name in files or self._exists(start + name)]

    def _match_in(self, start: str, pattern: str, last: bool) -> list[str]:
        if not globbing.is_pattern(pattern):
            return [start + globbing.unescape(pattern)]
        disk, options = self.ledger.disk, self.scope.options
        folder = self.ledger.path(start or ".", self.scope) or "/"
        if pattern in _SWEEPING and (last or pattern == "*"):
            self.ledger.sweeps.setdefault(folder, False)
        if pattern == "**" and ("globstar" in options or ("zsh" in options and not last)):
            below = [path[len(join(folder, "")) :] for path, _ in disk.walk(folder)][1:]
            names = [name for name in below if "dotglob" in options or "/." not in "/" + name]
            return [start + name for name in ([*names, ""] if last else [*names, "\0"])]
        hidden_too = "dotglob" in options or pattern.startswith((".", "\\."))
        names = disk.names(folder)
        names = names if last else sorted(disk.irregular_among(folder, names))
        names = globbing.matching(pattern, names, "nocaseglob" in options)
        return [start + name for name in names if hidden_too or name[0] != "."]

    def _exists(self, word: str) -> bool:
        path = self.ledger.path(word, self.scope, follow=False)
        kind = path and self.ledger.disk.kind(path)
        return kind == "folder" if word.endswith(("/", "/.")) else bool(kind)


def is_assignment(word: Word) -> bool:
    first = word.parts[0]
    if "=" not in word.source or not isinstance(first, Text) or first.quoted:
        return False
    name, equals, _ = first.value.partition("=")
    name, bracket, _ = name.removesuffix("+").partition("[")
    return name.isidentifier() and name.isascii() and ("]=" in word.source if bracket else bool(equals))


def set_variable(ledger: Ledger, scope: Scope, name: str, value: Value, export: bool = False) -> Scope:
    for text in (name, *_items(value or "")):
        check_subscript(ledger, text)
    special = name in ("PATH", "GLOBIGNORE", "EXECIGNORE", "PS4", "POSIXLY_CORRECT") or name.startswith(
        "BASH"
    )
    if (special or export or scope.is_exported(name)) and steers_programs(name, value):
        with ledger.charged_to(ledger.shell_account):
            ledger.unknown_code(
                f"a program run with this {name}", f"sets {name}, which steers other programs"
            )
    return scope.set(name, value, export)


def calculate(ledger: Ledger, scope: Scope, expression: str) -> Scope:
    """Applies an arithmetic expression's side effects.

    Arithmetic isn't worked out, but any variable in one that assigns may have changed.
    """
    if re.search(r"(?<![=!<>])=(?!=)|<<=|>>=|\+\+|--", expression):
        ledger.counter_changes += 1
        for name in set(re.findall(r"(?<![\0\w])[A-Za-z_]\w*", expression)):
            scope = set_variable(ledger, scope, name, NUMBER)
    return scope


def check_subscript(ledger: Ledger, text: str) -> None:
    """Flags an array subscript that may run a command.

    bash runs the `$(…)` in `a[$(…)]` wherever it takes such text for a variable or a number.
    """
    subscript = text.partition("[")[2]
    if "$(" in subscript or "`" in subscript:
        ledger.unknown_code("a command in an array's index", "may run a command hidden in an array's index")


def _items(value: Value) -> tuple[str, ...]:
    return value if isinstance(value, tuple) else (value or "",)


def _collated(name: str) -> str:
    """What most locales sort it by."""
    return re.sub(r"[\W_]+", "", name.lower())


def _is_extended_pattern(word: Word) -> bool:
    bare = "".join(part.value if isinstance(part, Text) and not part.quoted else "_" for part in word.parts)
    return bool(re.search(r"[#^]|.~", bare))


def _regroup(atoms: list[str | Part]) -> tuple[Part, ...]:
    parts: list[Part] = []
    run: list[str] = []
    for atom in [*atoms, None]:
        if isinstance(atom, str):
            run.append(atom)
            continue
        parts += [Text("".join(run), False)] if run else []
        parts += [] if atom is None else [atom]
        run = []
    return tuple(parts)
