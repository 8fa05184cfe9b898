"""Fills a `pwsh` form. A value is quoted here, together with the string that it stands in."""

import codecs
import os
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING

from ai_cli.core import catalog
from ai_cli.core.files import start_of
from ai_cli.shell.powershell.quoting import quote, quote_path, regex_literal, string, wildcard_literal
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.values import (
    Declined,
    Glob,
    Path,
    ShellText,
    Slots,
    Term,
    Value,
    WholeWord,
    listed,
    only,
)
from ai_cli.translation.mapper.render import commands, filters
from ai_cli.translation.mapper.render.commands import Hole
from ai_cli.translation.mapper.render.powershell.native import NO_FORM, word_of

if TYPE_CHECKING:
    from ai_cli.translation.mapper.render.text_files import TextFile

_LARGEST_REWRITTEN = 64 << 20


def slot_names(template: str) -> set[str]:
    """Those of its tables too."""
    tables = (_tables().get(name, {}) for hole in commands.holes(template) for name in hole.filters)
    return commands.slot_names(template + "".join(table.get("", "") for table in tables))


def fill(template: str, slots: Slots, env: Environment) -> str:
    """`slots` holds None for each slot that the request left empty."""

    def written(part: str, quoted: Callable[[Value], str], joint: str) -> str:
        return commands.substituted(part, slots, lambda it: joint.join(map(quoted, _values(it, slots, env))))

    if any(isinstance(slots.get(name), WholeWord) for name in re.findall(r"\.Replace\(\{(\w+)", template)):
        raise Declined("I have no offline command to replace a whole word in PowerShell.", "no-form")
    template = commands.without_unfilled(_with_whole_words(template, slots), slots, slot_names)
    parts = enumerate(re.split("'([^']*)'", template))  # every second part stands in quotes
    return "".join(
        string(written(it, str, " ")) if at % 2 else written(it, _quoted, ", ") for at, it in parts
    )


def facts_of(path: str, env: Environment) -> "TextFile":
    from ai_cli.translation.mapper.render import text_files

    return text_files.of_path(path, env)


def _quoted(value: Value) -> str:
    if isinstance(value, Glob):
        raise Declined(NO_FORM)  # only `path` and `items` can say that it is one
    if isinstance(value, ShellText | int):
        return str(value)
    return quote_path(value) if isinstance(value, Path) else quote(str(value))


def _values(hole: Hole, slots: Slots, env: Environment) -> tuple[Value, ...]:
    if hole.filters and hole.filters[0] in _tables():
        return (_looked_up(_tables()[hole.filters[0]], slots[hole.slot], slots, env),)
    if hole.filters == ["or-here"]:
        return listed(slots[hole.slot] or Path("."))
    value = commands.required(hole.slot, slots)
    if isinstance(value, Term):
        value = word_of(commands.fill(value.meaning, value.slots, env))
    for name in hole.filters:
        value = _FILTERS[name](value, env) if name in _FILTERS else filters.apply(name, value, env)
    return listed(value)


def _looked_up(table: Mapping[str, str], value: Value, outer: Slots, env: Environment) -> ShellText:
    """A term stands for text of bash's. The table says the same in PowerShell; its key "" is for no term."""
    key, slots = value if isinstance(value, Term) else ("" if value is None else str(value), {})
    if key not in table and (inner := re.fullmatch(r"\{(\w+)(\|[\w-]+)*\}", key)) and inner[1] in slots:
        return _looked_up(table, slots[inner[1]], outer, env)
    if key not in table and key:
        raise Declined(NO_FORM)
    return ShellText(fill(table.get(key, ""), outer | slots, env))


def _path(value: Value, _: Environment) -> ShellText:
    """`-Path` reads brackets as wildcards, so a plain name goes to `-LiteralPath`."""
    paths = [path if isinstance(path, str) else str(path) for path in listed(value)]
    if any(isinstance(path, ShellText) for path in paths):
        raise Declined(NO_FORM)
    if not any(isinstance(path, Glob) for path in paths):
        return ShellText("-LiteralPath " + ", ".join(map(quote_path, paths)))
    patterns = (
        re.sub(r"[`\[\]]", r"`\g<0>", p) if isinstance(p, Glob) else wildcard_literal(p) for p in paths
    )
    return ShellText("-Path " + ", ".join(map(quote_path, patterns)))


def _force(paths: Value) -> str:
    """A hidden file is taken by its name but, as in bash, not by a pattern."""
    return "" if any(isinstance(path, Glob) for path in listed(paths)) else " -Force"


def _variable_name(name: Value, _: Environment) -> ShellText:
    if not (str(name).isidentifier() and str(name).isascii()):
        raise Declined(NO_FORM)
    return ShellText(name)


def _file_name(url: Value, _: Environment) -> Path:
    name = re.sub(r"^(\w+://)?[^/]*|[?#].*", "", str(url)).rpartition("/")[2]
    if name in ("", ".", ".."):
        raise Declined("What should the downloaded file be called?")
    return Path(name)


def _lines(value: Value, env: Environment) -> ShellText:
    if isinstance(value, ShellText):
        return value
    if (file := facts_of(str(listed(value)[0]), env)).form in ("a PDF", "compressed"):
        raise file.refusal("read it in PowerShell")
    return ShellText(f"Get-Content {_path(value, env)}")


def _reencoded(path: Value, env: Environment, by_lines: bool = False) -> ShellText:
    """PowerShell decodes a file and encodes it again, which must change nothing else in it."""
    if isinstance(path, Glob) or not isinstance(path, Path):
        raise Declined(NO_FORM)
    full = env.absolute(path)
    content = start_of(full, _LARGEST_REWRITTEN + 1) if os.access(full, os.R_OK) else b""
    if len(content) > _LARGEST_REWRITTEN:
        raise Declined(f"{path} is too large for PowerShell to rewrite.")
    if content.decode(errors="ignore").encode() != content or b"\0" in content:
        raise Declined(f"{path} is not UTF-8 text, and PowerShell would change its encoding.")
    if by_lines and content.count(b"\r\n") != (content.count(b"\n") if os.linesep == "\r\n" else 0):
        raise Declined(f"{path} has another system's line endings, and PowerShell would change them.")
    return ShellText(_path(path, env) + " -Encoding utf8BOM" * content.startswith(codecs.BOM_UTF8))


def _ascii(text: Value, _: Environment) -> str:
    if not str(text).isascii():
        raise Declined("In PowerShell I can replace such letters in one file at a time. Name the file.")
    return str(text)


def _literal(value: Value, _: Environment) -> ShellText:
    """For an expression, in which nothing may stand bare."""
    if isinstance(value, Glob):
        raise Declined(NO_FORM)
    is_home = isinstance(value, Path) and value.partition("/")[0] == "~"
    return ShellText(quote_path(str(value)) if is_home else string(str(value)))


def _regex(text: Value, _: Environment) -> str:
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


def _indexes(numbers: Value, _: Environment) -> ShellText:
    if not all(isinstance(number, int) and number > 0 for number in listed(numbers)):
        raise Declined(NO_FORM)
    return ShellText(", ".join(str(number - 1) for number in only(int, numbers)))


_FILTERS: dict[str, Callable[[Value, Environment], Value]] = {
    "path": _path,
    "items": lambda paths, env: ShellText(f"Get-Item {_path(paths, env)}{_force(paths)}"),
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
    "span": lambda span, _: ShellText("..".join(str(max(int(end) - 1, 0)) for end in str(span).split("-"))),
    "regex": _regex,
    "wildcard": lambda text, _: wildcard_literal(str(text)),
}


@cache
def _tables() -> catalog.Catalog:
    return catalog.load("powershell", _compile)


def _compile(documents: catalog.Documents) -> Mapping[str, Mapping[str, str]]:
    return {
        name: table for document in documents.values() for name, table in document.items() if name != "format"
    }
