"""Renders a selection as `Get-ChildItem` and a filter, which pick the files that `find` would."""

import os
import re
from collections.abc import Iterable

from ai_cli.core.paths import is_within
from ai_cli.core.portable import IS_WINDOWS
from ai_cli.shell.powershell.quoting import quote_path, regex_literal, string, wildcard_literal
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import NOT_LETTER, Selection, Test, negated, reads_content
from ai_cli.translation.mapper.meaning.values import Declined, Glob
from ai_cli.translation.mapper.render.powershell.native import NO_FORM

_CASE = "" if IS_WINDOWS else "c"  # names differ by their letter case, except there
_OPERATORS = {">": "-gt", "<": "-lt", ">=": "-ge", "<=": "-le", "=": "-eq"}
_STAMPS = {"modified": "LastWriteTime", "accessed": "LastAccessTime"}
if IS_WINDOWS:  # elsewhere .NET may give the last change in its place
    _STAMPS["created"] = "CreationTime"
_UNITS = (("Days", 86400), ("Hours", 3600), ("Minutes", 60), ("Seconds", 1))
_ORDERS = {
    "largest": "Length -Descending",
    "smallest": "Length",
    "newest": "LastWriteTime -Descending",
    "oldest": "LastWriteTime",
    "last-read": "LastAccessTime -Descending",
    "first-read": "LastAccessTime",
    "name": "FullName",
}
_SEARCHES = {
    "content": " -SimpleMatch -CaseSensitive",
    "icontent": " -SimpleMatch",
    "word": " -CaseSensitive",
    "iword": "",
}
_TYPES = ("", "file", "folder", "link")
_SLASH = r"[\\/]" if IS_WINDOWS else "/"


def command(selection: Selection, env: Environment) -> str:
    if selection.follows or selection.stays or selection.with_root or selection.type not in _TYPES:
        raise Declined(NO_FORM)
    if any(isinstance(root, Glob) for root in selection.roots):
        raise Declined(NO_FORM)
    roots = [str(root) for root in selection.roots or (".",)]
    if selection.max_depth == 0 or (selection.type != "file" and selection.order in ("largest", "smallest")):
        raise Declined(NO_FORM)
    words = ["Get-ChildItem"] + (
        [] if roots == ["."] else ["-LiteralPath", ", ".join(map(quote_path, roots))]
    )
    if selection.max_depth != 1:
        words.append("-Recurse" if selection.max_depth is None else f"-Depth {selection.max_depth - 1}")
    words += ["-Force", *{"file": ["-File"], "folder": ["-Directory"]}.get(selection.type, [])]
    stages = [" ".join(words)]
    if conditions := _Writer(roots, env).conditions(selection):
        stages.append(f"Where-Object {{ {' -and '.join(conditions)} }}")
    if selection.order:
        stages.append(f"Sort-Object {_ORDERS[selection.order]}")
    if selection.skip or selection.limit:
        stages.append(
            f"Select-Object {f'-Skip {selection.skip}' if selection.skip else f'-First {selection.limit}'}"
        )
    # In brackets the search is over before the first change, and so can't meet its own results.
    return f"({' | '.join(stages)})" if selection.changes else " | ".join(stages)


def listing(selection: Selection) -> str:
    """The stage that turns the files into lines."""
    by_size = selection.order in ("largest", "smallest") and not selection.without_sizes
    return 'ForEach-Object { "$($_.Length)`t$_" }' if by_size else "ForEach-Object FullName"


def _grouped(parts: Iterable[str], joiner: str) -> str:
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
    def __init__(self, roots: list[str], env: Environment) -> None:
        self._env = env
        self._roots = [env.absolute(root) for root in roots]

    def conditions(self, selection: Selection) -> list[str]:
        for test in selection.exclusions:
            if selection.changes and test.kind in ("at", "path") and not self._test(test):
                raise Declined(f"{test.arguments[0]} isn't among those files, so I can't tell what to spare.")
        tests = [*selection.tests, *map(negated, dict.fromkeys(selection.exclusions))]
        if selection.whole_folders and selection.type in ("", "folder") and selection.max_depth != 1:
            tests += [negated(Test(self._inside(test), test.arguments)) for test in selection.tests]
        conditions = [self._test(test) for test in tests if not reads_content(test)]
        if selection.min_depth > 1:
            conditions.append(self._deeper_than(selection.min_depth - 1))
        if selection.type:  # to PowerShell, a link is a file or a folder
            conditions.append("$_.LinkTarget" if selection.type == "link" else "-not $_.LinkTarget")
        # Reading a file's content is the dearest test, so it comes last.
        return list(filter(None, [*conditions, *(self._test(test) for test in tests if reads_content(test))]))

    def _inside(self, test: Test) -> str:
        """A folder that is taken whole has its inner matches in it."""
        if test.kind not in ("name", "iname"):
            raise Declined(NO_FORM)
        return "under" if test.kind == "name" else "iunder"

    def _deeper_than(self, levels: int) -> str:
        if len(self._roots) > 1:
            raise Declined(NO_FORM)
        start, slashes = len(self._roots[0].rstrip("/")) + 1, ".*".join([_SLASH] * levels)
        return f"$_.FullName.Substring({start}) -match '{slashes}'"

    def _test(self, test: Test) -> str:
        """Empty for a path that lies outside the search."""
        kind, arguments = test.kind, test.arguments
        if kind == "not":
            return _negated(self._test(test.parts[0]))
        if kind in ("any", "all"):
            return _grouped(map(self._test, test.parts), " -or " if kind == "any" else " -and ")
        if kind in ("name", "iname"):
            return _grouped((_named(glob, _CASE if kind == "name" else "") for glob in arguments), " -or ")
        if kind in ("under", "iunder"):
            return _grouped(
                (self._under(glob, _CASE if kind == "under" else "") for glob in arguments), " -or "
            )
        if kind in ("at", "within", "path"):
            return _grouped((each for value in arguments for each in self._at(kind, value)), " -or ")
        return self._attribute(test)

    def _under(self, glob: str, case: str) -> str:
        """Only the folders below the start count, so those above it are cut off if one of them matches."""
        from fnmatch import fnmatch

        above = any(fnmatch(name.lower(), glob.lower()) for root in self._roots for name in root.split("/"))
        if above and len(self._roots) > 1:
            raise Declined(NO_FORM)
        path = f"$_.FullName.Substring({len(self._roots[0].rstrip('/'))})" if above else "$_.FullName"
        return f"{path} -{case}like {string(f'*{os.sep}{_as_wildcard(glob)}{os.sep}*')}"

    def _at(self, kind: str, value: str) -> Iterable[str]:
        if kind == "path" and value.startswith("*"):
            yield f"$_.FullName -{_CASE}like {string(_as_wildcard(value).replace('/', os.sep))}"
            return
        for root in self._roots:
            full = self._env.absolute(value)
            if not (is_within(full, root) or value.startswith(("/", "~", "..")) or self._env.exists(value)):
                full = f"{root}/{value}".rstrip("/")
            if is_within(full, root):
                below = (
                    _as_wildcard(full[len(root) :]) if kind == "path" else wildcard_literal(full[len(root) :])
                )
                pattern = wildcard_literal(root) + below + "/*" * (kind == "within")
                yield f"$_.FullName -{_CASE}like {string(pattern.replace('/', os.sep))}"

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
                return f"$_.Length {_OPERATORS[operator]} {_size(test.amount)}"
            case ("age", (stamp, ">" | "<" as operator)) if stamp in _STAMPS:
                seconds = test.amount
                unit, count = next((unit, seconds // span) for unit, span in _UNITS if not seconds % span)
                side = "-lt" if operator == ">" else "-gt"
                return f"$_.{_STAMPS[stamp]} {side} (Get-Date).Add{unit}(-{count})"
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


def _size(size: int) -> str:
    units = (("GB", 30), ("MB", 20), ("KB", 10))
    return next(
        (f"{size >> shift}{unit}" for unit, shift in units if size and not size % (1 << shift)), str(size)
    )


def _moment(moment: str) -> str:
    if re.fullmatch(r"\d{4}-\d\d-\d\d( \d\d:\d\d(:\d\d)?)?", moment):
        return f"[datetime]'{moment}'"
    found = re.fullmatch(r"(today|yesterday) 0?0:00(:00)?", moment)
    if not found:
        raise Declined(NO_FORM)
    return "(Get-Date).Date" + ".AddDays(-1)" * (found[1] == "yesterday")
