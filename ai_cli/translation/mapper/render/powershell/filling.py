"""Fills a `pwsh` form. A value is quoted here, together with the string that it stands in."""

import codecs
import os
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from ai_cli.core import catalog
from ai_cli.shell.powershell.quoting import quote, quote_path, regex_literal, string, wildcard_literal
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.values import (
    Declined,
    Glob,
    Path,
    ShellText,
    Slots,
    Term,
    WholeWord,
    listed,
)
from ai_cli.translation.mapper.render import commands, filters
from ai_cli.translation.mapper.render.powershell.native import NO_FORM, word_of
from ai_cli.translation.mapper.render.text_files import facts_of

__all__ = ["NO_FORM", "fill", "slot_names"]

_HOLE = r"(?<![$\\])\{(\w+)((?:\|[\w-]+)*)\}"
_OPTIONAL = r"\{\[(.*?)\]\}"
_LARGEST_REWRITTEN = 64 << 20


def slot_names(template: str) -> set[str]:
    """Those of its tables too."""
    holes = re.findall(_HOLE, template)
    tables = (_tables()[name[1:]] for _, name in holes if name[1:] in _tables())
    return {name for name, _ in holes} | {
        name for table in tables for name, _ in re.findall(_HOLE, table.get("", ""))
    }


def fill(template: str, slots: Slots, env: Environment) -> str:
    """`slots` holds None for each slot that the request left empty."""

    def if_filled(optional: re.Match[str]) -> str:
        return optional[1] if all(slots.get(name) is not None for name in slot_names(optional[1])) else ""

    def as_text(hole: re.Match[str]) -> str:
        return " ".join(map(str, listed(_value(hole, slots, env)))) if hole[1] in slots else hole[0]

    def as_code(piece: re.Match[str]) -> str:
        if piece[0].startswith("'"):
            return string(re.sub(_HOLE, as_text, piece[0][1:-1]))
        return ", ".join(map(_quoted, listed(_value(piece, slots, env)))) if piece[1] in slots else piece[0]

    if any(isinstance(slots.get(name), WholeWord) for name in re.findall(r"\.Replace\(\{(\w+)", template)):
        raise Declined("I have no offline command to replace a whole word in PowerShell.", "no-form")
    template = _with_whole_words(template, slots)
    return re.sub(f"{_HOLE}|'[^']*'", as_code, re.sub(_OPTIONAL, if_filled, template))


def _quoted(value: Any) -> str:
    if isinstance(value, Glob):
        raise Declined(NO_FORM)  # only `path` and `items` can say that it is one
    if isinstance(value, ShellText | int):
        return str(value)
    return quote_path(value) if isinstance(value, Path) else quote(str(value))


def _value(hole: re.Match[str], slots: Slots, env: Environment) -> Any:
    value, names = slots[hole[1]], hole[2].split("|")[1:]
    if names and names[0] in _tables():
        return _looked_up(_tables()[names[0]], value, slots, env)
    if names == ["or-here"]:
        return Path(".") if value is None else value
    if value is None:
        raise Declined(f"Which {hole[1].replace('_', ' ')}? Say it in the request.")
    if isinstance(value, Term):
        value = word_of(commands.fill(value.meaning, value.slots, env))
    for name in names:
        value = _FILTERS[name](value, env) if name in _FILTERS else filters.apply(name, value, env)
    return value


def _looked_up(table: Mapping[str, str], value: Any, outer: Slots, env: Environment) -> ShellText:
    """A term stands for text of bash's. The table says the same in PowerShell; its key "" is for no term."""
    key, slots = value if isinstance(value, Term) else ("" if value is None else str(value), {})
    if key not in table and (inner := re.fullmatch(_HOLE, key)) and inner[1] in slots:
        return _looked_up(table, slots[inner[1]], outer, env)
    if key not in table and key:
        raise Declined(NO_FORM)
    return ShellText(fill(table.get(key, ""), outer | slots, env))


def _path(value: Any, _: Environment) -> ShellText:
    """`-Path` reads brackets as wildcards, so a plain name goes to `-LiteralPath`."""
    paths = listed(value)
    if any(isinstance(path, ShellText) for path in paths):
        raise Declined(NO_FORM)
    if not any(isinstance(path, Glob) for path in paths):
        return ShellText("-LiteralPath " + ", ".join(map(quote_path, paths)))
    patterns = (
        re.sub(r"[`\[\]]", r"`\g<0>", p) if isinstance(p, Glob) else wildcard_literal(p) for p in paths
    )
    return ShellText("-Path " + ", ".join(map(quote_path, patterns)))


def _items(value: Any, env: Environment) -> ShellText:
    return ShellText(f"Get-Item {_path(value, env)}{_force(value)}")


def _force(paths: Any) -> str:
    """A hidden file is taken by its name but, as in bash, not by a pattern."""
    return "" if any(isinstance(path, Glob) for path in listed(paths)) else " -Force"


def _variable_name(name: Any, _: Environment) -> ShellText:
    if not (str(name).isidentifier() and str(name).isascii()):
        raise Declined(NO_FORM)
    return ShellText(name)


def _file_name(url: Any, _: Environment) -> Path:
    name = re.sub(r"^(\w+://)?[^/]*|[?#].*", "", str(url)).rpartition("/")[2]
    if name in ("", ".", ".."):
        raise Declined("What should the downloaded file be called?")
    return Path(name)


def _lines(value: Any, env: Environment) -> ShellText:
    if isinstance(value, ShellText):
        return value
    if (file := facts_of(listed(value)[0], env)).form in ("a PDF", "compressed"):
        raise Declined(f"{file.path} is {file.form}, and I can't read its text in PowerShell.", "binary")
    return ShellText(f"Get-Content {_path(value, env)}")


def _reencoded(path: Any, env: Environment, by_lines: bool = False) -> ShellText:
    """PowerShell decodes a file and encodes it anew, which must change nothing else in it."""
    if isinstance(path, Glob) or not isinstance(path, Path):
        raise Declined(NO_FORM)
    full, content = env.absolute(path), b""
    if os.path.isfile(full) and os.access(full, os.R_OK):
        with open(full, "rb") as file:
            content = file.read(_LARGEST_REWRITTEN + 1)
    if len(content) > _LARGEST_REWRITTEN:
        raise Declined(f"{path} is too large for PowerShell to rewrite.")
    if content.decode(errors="ignore").encode() != content or b"\0" in content:
        raise Declined(f"{path} is not UTF-8 text, and PowerShell would change its encoding.")
    if by_lines and content.count(b"\r\n") != (content.count(b"\n") if os.linesep == "\r\n" else 0):
        raise Declined(f"{path} has another system's line endings, and PowerShell would change them.")
    return ShellText(_path(path, env) + " -Encoding utf8BOM" * content.startswith(codecs.BOM_UTF8))


def _ascii(text: Any, _: Environment) -> str:
    if not str(text).isascii():
        raise Declined("In PowerShell I can replace such letters in one file at a time. Name the file.")
    return str(text)


def _literal(value: Any, _: Environment) -> ShellText:
    """For an expression, in which nothing may stand bare."""
    if isinstance(value, Glob):
        raise Declined(NO_FORM)
    is_home = isinstance(value, Path) and value.partition("/")[0] == "~"
    return ShellText(quote_path(value) if is_home else string(str(value)))


def _regex(text: str, _: Environment) -> str:
    regex = regex_literal(str(text))
    return filters.bounded(text, regex, r"\b", r"\b") if isinstance(text, WholeWord) else regex


def _with_whole_words(template: str, slots: Slots) -> str:
    """Turns a literal search into a regex, where its text is a whole word."""
    if not any(isinstance(value, WholeWord) for value in slots.values()):
        return template
    return re.sub(
        r"-SimpleMatch (-NotMatch )?-Pattern (\{\w+\|text\}(, )?)+",
        lambda found: re.sub(r"\{(\w+)\|text\}", r"'{\1|regex}'", found[0].removeprefix("-SimpleMatch ")),
        template,
    )


def _indexes(numbers: Any, _: Environment) -> ShellText:
    if not all(isinstance(number, int) and number > 0 for number in listed(numbers)):
        raise Declined(NO_FORM)
    return ShellText(", ".join(str(number - 1) for number in listed(numbers)))


_FILTERS: dict[str, Callable[[Any, Environment], Any]] = {
    "path": _path,
    "items": _items,
    "removed": lambda paths, env: ShellText(_path(paths, env) + _force(paths)),
    "location": lambda path, env: ShellText("-" if path == "-" else _path(path, env)),
    "variable-name": _variable_name,
    "file-name": _file_name,
    "lines": _lines,
    "reencoded": _reencoded,
    "rewritten": lambda path, env: _reencoded(path, env, by_lines=True),
    "text": _literal,
    "ascii": _ascii,
    "index": _indexes,
    "span": lambda span, _: ShellText("..".join(str(max(int(end) - 1, 0)) for end in span.split("-"))),
    "regex": _regex,
    "wildcard": lambda text, _: wildcard_literal(str(text)),
}


@cache
def _tables() -> catalog.Catalog:
    return catalog.load("powershell", _compile)


def _compile(documents: catalog.Documents) -> Mapping[str, Any]:
    return {
        name: table for document in documents.values() for name, table in document.items() if name != "format"
    }
