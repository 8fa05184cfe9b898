"""Renders a selection as `Get-ChildItem` and a filter, which pick the files that `find` would."""

import os
import re
from collections.abc import Iterable
from fnmatch import fnmatch

from ai_cli.core.portable import IS_WINDOWS
from ai_cli.shell.powershell.quoting import quote_path, regex_literal, string, wildcard_literal
from ai_cli.translation.mapper.meaning import selection as sets
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import NOT_LETTER, Selection, Test, negated
from ai_cli.translation.mapper.meaning.values import Declined, Glob
from ai_cli.translation.mapper.render import find
from ai_cli.translation.mapper.render.powershell.native import NO_FORM

_CASE = "" if IS_WINDOWS else "c"  # names differ by their letter case, except there
_OPERATORS = {">": "-gt", "<": "-lt", ">=": "-ge", "<=": "-le", "=": "-eq"}
_STAMPS = {"modified": "LastWriteTime", "accessed": "LastAccessTime"}
if IS_WINDOWS:  # elsewhere .NET may give the last change in its place
    _STAMPS["created"] = "CreationTime"
_SEARCHES = {
    "content": " -SimpleMatch -CaseSensitive",
    "icontent": " -SimpleMatch",
    "word": " -CaseSensitive",
    "iword": "",
}
_BYTES = {"GB": 1 << 30, "MB": 1 << 20, "KB": 1 << 10, "": 1}
_SLASH = r"[\\/]" if IS_WINDOWS else "/"


def command(selection: Selection, env: Environment) -> str:
    if (
        selection.follows or selection.stays or selection.with_root or selection.max_depth == 0
        or selection.type not in ("", "file", "folder", "link")
        or any(isinstance(root, Glob) for root in selection.roots)
        or (selection.type != "file" and selection.order in ("largest", "smallest"))
    ):  # fmt: skip
        raise Declined(NO_FORM)
    words = ["Get-ChildItem"]
    if selection.folders != (".",):
        words += ["-LiteralPath", ", ".join(map(quote_path, selection.roots))]
    if selection.max_depth != 1:
        words.append("-Recurse" if selection.max_depth is None else f"-Depth {selection.max_depth - 1}")
    words += ["-Force", *{"file": ["-File"], "folder": ["-Directory"]}.get(selection.type, [])]
    stages = [" ".join(words)]
    if conditions := _Writer(selection, env).conditions():
        stages.append(f"Where-Object {{ {' -and '.join(conditions)} }}")
    if selection.order:
        key, is_descending = sets.RANKINGS.get(selection.order, ("name", False))
        if not (field := {"size": "Length", "name": "FullName", **_STAMPS}.get(key)):
            raise Declined(NO_FORM)
        stages.append(f"Sort-Object {field}{' -Descending' * is_descending}")
    counts = {"-Skip": selection.skip, "-First": selection.limit}
    stages += [f"Select-Object {option} {count}" for option, count in counts.items() if count]
    # In brackets the search is over before the first change, and so can't meet its own results.
    return f"({' | '.join(stages)})" if selection.changes else " | ".join(stages)


def listing(selection: Selection) -> str:
    """The stage that turns the files into lines."""
    by_size = selection.order in ("largest", "smallest") and not selection.without_sizes
    return 'ForEach-Object { "$($_.Length)`t$_" }' if by_size else "ForEach-Object FullName"


def _grouped(parts: Iterable[str], joiner: str = " -or ") -> str:
    kept = list(dict.fromkeys(filter(None, parts)))
    return f"({joiner.join(kept)})" if len(kept) > 1 else "".join(kept)


def _negated(condition: str) -> str:
    simple = re.fullmatch(r"(\$_\.[\w.()]+ -c?)(like|match|eq)( '(?:[^']|'')*')", condition)
    if simple:
        return simple[1] + ("ne" if simple[2] == "eq" else f"not{simple[2]}") + simple[3]
    return condition and f"-not ({condition})"


def _as_wildcard(glob: str) -> str:
    """find's patterns escape with a backslash, and can negate a set, which PowerShell's can't."""
    if re.search(r"(?<!\\)\[[!^\[]", glob):
        raise Declined(NO_FORM)
    return re.sub(r"(?s)\\(.)|`", lambda found: wildcard_literal(found[1] or found[0]), glob)


def _named(glob: str, case: str) -> str:
    if NOT_LETTER in glob:  # the rest of such a pattern is letters and stars
        return f"$_.Name -{case}match " + string(f"^{glob}$".replace(NOT_LETTER, r"\P{L}").replace("*", ".*"))
    return f"$_.Name -{case}like {string(_as_wildcard(glob))}"


class _Writer:
    def __init__(self, selection: Selection, env: Environment) -> None:
        self._selection, self._env = selection, env
        self._roots = list(map(env.absolute, selection.folders))

    def conditions(self) -> list[str]:
        selection = self._selection
        tests = find.conditions(selection, self._env)
        texts = [self._test(test) for test in tests if not sets.reads_content(test)]
        if selection.whole_folders and selection.may_take_folders and selection.max_depth != 1:
            if not all(test.globs for test in selection.tests):
                raise Declined(NO_FORM)
            # A folder that is taken whole has its inner matches in it.
            inner = (test._replace(kind=test.kind.replace("name", "under")) for test in selection.tests)
            texts += map(self._test, map(negated, inner))
        if selection.min_depth > 1:
            slashes = ".*".join([_SLASH] * (selection.min_depth - 1))
            texts.append(f"{self._below_start(1)} -match '{slashes}'")
        if selection.type:  # to PowerShell, a link is a file or a folder
            texts.append("$_.LinkTarget" if selection.type == "link" else "-not $_.LinkTarget")
        return list(filter(None, [*texts, *map(self._test, filter(sets.reads_content, tests))]))

    def _below_start(self, skipped: int) -> str:
        if len(self._roots) > 1:
            raise Declined(NO_FORM)
        return f"$_.FullName.Substring({len(self._roots[0].rstrip('/')) + skipped})"

    def _test(self, test: Test) -> str:
        """Empty for a path that lies outside the search."""
        kind, arguments = test.kind, test.arguments
        if kind == "not":
            return _negated(self._test(test.parts[0]))
        if kind in ("any", "all"):
            return _grouped(map(self._test, test.parts), " -or " if kind == "any" else " -and ")
        case = "" if kind.startswith("i") else _CASE
        if kind in ("name", "iname", "under", "iunder"):
            return _grouped((self._under if "under" in kind else _named)(glob, case) for glob in arguments)
        if kind in find.PLACES:
            return _grouped(self._at(*place) for place in find.places(test, self._selection, self._env))
        return self._attribute(test)

    def _under(self, glob: str, case: str) -> str:
        """Only the folders below the start count, so those above it are cut off if one of them matches."""
        above = any(fnmatch(name.lower(), glob.lower()) for root in self._roots for name in root.split("/"))
        path = self._below_start(0) if above else "$_.FullName"
        return f"{path} -{case}like {string(f'*{os.sep}{_as_wildcard(glob)}{os.sep}*')}"

    def _at(self, root: str, glob: str) -> str:
        start = root and wildcard_literal(self._env.absolute(root).rstrip("/")) + "/" * bool(glob)
        return f"$_.FullName -{_CASE}like {string((start + _as_wildcard(glob)).replace('/', os.sep))}"

    def _attribute(self, test: Test) -> str:
        match test.kind, test.arguments:
            case ("type", ("link",)):
                return "$_.LinkTarget"
            case ("type", ("file" | "folder" as kind,)):
                return f"({'-not ' * (kind == 'file')}$_.PSIsContainer -and -not $_.LinkTarget)"
            case ("is", ("empty",)):
                is_bare = "-not (Get-ChildItem -LiteralPath $_.FullName -Force)"
                return f"$(if ($_.PSIsContainer) {{ {is_bare} }} else {{ $_.Length -eq 0 }})"
            case ("is", ("binary",)):
                return r"(Select-String -LiteralPath $_.FullName -Pattern '\x00' -Quiet)"
            case ("size", (operator,)):
                count, unit = sets.in_units(test.amount, _BYTES) if test.amount else (0, "")
                return f"$_.Length {_OPERATORS[operator]} {count}{unit}"
            case ("age", (stamp, ">" | "<" as operator)) if stamp in _STAMPS:
                count, unit = sets.in_units(test.amount, sets.TIME_UNITS)
                side = "-lt" if operator == ">" else "-gt"
                return f"$_.{_STAMPS[stamp]} {side} (Get-Date).Add{unit.title()}s(-{count})"
            case ("since", (stamp, moment)) if stamp in _STAMPS:
                return f"$_.{_STAMPS[stamp]} -gt {_moment(moment)}"
            case ("newer", (path,)):
                return f"$_.LastWriteTime -gt (Get-Item -LiteralPath {quote_path(path)} -Force).LastWriteTime"
            case ("owner" | "group" as kind, (name,)) if not IS_WINDOWS and not name.isdecimal():
                return f"$_.{'User' if kind == 'owner' else 'Group'} -ceq {string(name)}"
            case (kind, (text,)) if kind in _SEARCHES:
                pattern = string(rf"(?<!\w){regex_literal(text)}(?!\w)" if "word" in kind else text)
                return f"(Select-String -LiteralPath $_.FullName -Pattern {pattern}{_SEARCHES[kind]} -Quiet)"
        raise Declined(NO_FORM)


def _moment(moment: str) -> str:
    if re.fullmatch(r"\d{4}-\d\d-\d\d( \d\d:\d\d(:\d\d)?)?", moment):
        return f"[datetime]'{moment}'"
    found = re.fullmatch(r"(today|yesterday) 0?0:00(:00)?", moment)
    if not found:
        raise Declined(NO_FORM)
    return "(Get-Date).Date" + ".AddDays(-1)" * (found[1] == "yesterday")
