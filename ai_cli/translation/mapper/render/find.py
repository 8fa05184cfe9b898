"""Renders a selection as a `find` command, for GNU or BSD tools."""

import os
from collections.abc import Iterable, Iterator

from ai_cli.core.paths import is_within
from ai_cli.shell.literals import glob_literal, quote_glob
from ai_cli.shell.quoting import quote, quote_path
from ai_cli.translation.mapper.meaning import selection as sets
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import HIDDEN, Selection, Test, negated
from ai_cli.translation.mapper.meaning.values import Declined, Glob

PLACES = ("at", "within", "path")
_DAY = 86400
_STAMPS = {"modified": "m", "accessed": "a", "changed": "c", "created": "B"}
_FLAGS = {
    "name": "-name", "iname": "-iname", "ipath": "-ipath", "printed": "-path", "target": "-lname",
    "owner": "-user", "group": "-group", "inode": "-inum", "links": "-links", "fstype": "-fstype",
    "uid": "-uid", "gid": "-gid",
}  # fmt: skip
_GREP_FLAGS = {"content": "F", "word": "wF", "regex": "E"}
_STATES = {
    "empty": "-empty",
    "ownerless": "-nouser",
    "groupless": "-nogroup",
    "mine": '-user "$(id -un)"',
    "binary": "! \\( -empty -o -exec grep -Iq '' {} \\; \\)",
}
_UNOWNED = sets.any_of(Test("is", (state,)) for state in ("ownerless", "groupless"))
_TARGETS = {"to-folder": "d", "to-file": "f"}
_RIGHTS = {"executable": "x", "readable": "r", "writable": "w"}
_EXACT_AGE = 'Say "more than" or "less than" that long ago.'


def conditions(selection: Selection, env: Environment) -> list[Test]:
    """What a file must meet, in any dialect. Reading its content is the dearest test, so that comes last."""
    for test in selection.exclusions:
        is_outside = test.kind in ("at", "path") and not any(places(test, selection, env))
        if is_outside and (selection.changes or not env.exists(test.arguments[0])):
            raise Declined(f"{test.arguments[0]} isn't among those files, so I can't tell what to spare.")
    tests = (*selection.tests, *map(negated, dict.fromkeys(selection.exclusions)))
    if selection.changes and _UNOWNED in tests:
        question = "Those that lack either an owner or a group, or only those that lack both?"
        meant = env.either(question, _UNOWNED, _UNOWNED._replace(kind="all"))
        tests = tuple(meant if test == _UNOWNED else test for test in tests)
    return sorted(tests, key=sets.reads_content)


def places(test: Test, selection: Selection, env: Environment) -> Iterator[tuple[str, str]]:
    """For a test of the path: each starting folder that it lies in, or none for any, and a glob below it."""
    for value in test.arguments:
        if test.kind == "path" and value.startswith("*"):
            yield "", value
            continue
        for root in selection.folders:
            base, full = env.absolute(root), env.absolute(value)
            if not (is_within(full, base) or value.startswith(("/", "~", "..")) or env.exists(value)):
                full = f"{base}/{value}".rstrip("/")
            if is_within(full, base):
                below = full[len(base) :].lstrip("/")
                glob = below if test.kind == "path" else glob_literal(below)
                yield root, f"{glob}/*".lstrip("/") if test.kind == "within" else glob


def command(selection: Selection, env: Environment) -> str:
    if not selection.roots and any(test.kind == "fstype" for test in sets.leaves(selection.tests)):
        raise Declined('Where are those file systems? Add a folder, as in "under /".', "missing-value")
    words = ["find", *["-L"] * selection.follows, *_roots(selection, env), *["-xdev"] * selection.stays]
    if any(test.kind.endswith("-regex") for test in sets.leaves(selection.tests + selection.exclusions)):
        is_gnu = env.dialect == "gnu"
        words = [*words, "-regextype posix-extended"] if is_gnu else ["find -E", *words[1:]]
    may_be_root = selection.whole_folders or selection.max_depth == 1 or HIDDEN in selection.tests
    skips_root = (selection.may_take_folders and may_be_root) or (selection.order and not selection.type)
    if min_depth := max(selection.min_depth, int(bool(skips_root))):
        if selection.with_root:
            raise Declined("Name that folder in a request of its own.")
        words.append(f"-mindepth {min_depth}")
    words += ["-depth"] * selection.inside_first
    if selection.max_depth is not None:
        words.append(f"-maxdepth {selection.max_depth}")
    type = "link" if Test("is", ("broken",)) in selection.tests else selection.type
    tests = [Test("type", (type,))] * bool(type) + conditions(selection, env)
    words += filter(None, map(_Writer(selection, env).test, tests))
    if selection.whole_folders and selection.may_take_folders and selection.max_depth != 1:
        words.append("-prune")
    return " ".join(words)


def _roots(selection: Selection, env: Environment) -> Iterator[str]:
    has_glob = any(isinstance(root, Glob) for root in selection.roots)
    if has_glob and (selection.changes or any(test.kind in PLACES for test in selection.exclusions)):
        raise Declined("Name the folders for that, without a wildcard.")
    return ((quote_glob if has_glob else quote_path)(_root(root, env)) for root in selection.folders)


def _root(root: str, env: Environment) -> str:
    """find doesn't enter a link without a last slash, and takes `(` and `!` for its own words."""
    if os.path.islink(env.absolute(root)):
        return root.rstrip("/") + "/"
    return "./" + root if root[0] in "-(!" else root


def _grouped(parts: Iterable[str], joiner: str = " -o ") -> str:
    kept = list(filter(None, parts))
    return f"\\( {joiner.join(kept)} \\)" if len(kept) > 1 else "".join(kept)


class _Writer:
    def __init__(self, selection: Selection, env: Environment) -> None:
        self._selection, self._env = selection, env
        self._is_gnu = env.dialect == "gnu"

    def test(self, test: Test) -> str:
        """Empty for a path that lies outside the search."""
        kind, arguments = test.kind, test.arguments
        subject = test.parts[0] if kind == "not" else test
        if subject.kind in ("age", "since") and subject.arguments[0] == "created" and self._is_gnu:
            return _born(subject, is_negated=kind == "not")
        if kind == "not":
            inner = self.test(subject)
            return inner and (inner[2:] if inner.startswith("! ") else "! " + inner)
        if test.parts:
            return _grouped(map(self.test, test.parts), " -o " if kind == "any" else " ")
        if kind == "printed":
            fixed, roots = arguments[0].partition("*")[0], self._selection.folders
            if not any(
                fixed.startswith(start) or start.startswith(fixed) for start in map(self._start, roots)
            ):
                raise Declined(f"No path in {' or '.join(roots)} is written like {arguments[0]}.")
        if kind in _FLAGS:
            return _grouped(f"{_FLAGS[kind]} {quote(value)}" for value in arguments)
        if kind in (*PLACES, "under"):
            return _grouped(f"-path {quote(glob)}" for glob in self._path_globs(test))
        if kind.endswith("-regex"):
            from ai_cli.translation.mapper.render.name_regexes import for_whole_path

            whole = for_whole_path(arguments[0], "name" in kind, self._selection.changes)
            return f"-{'i' * kind.startswith('i')}regex {quote(whole)}"
        if test == sets.UNPACKED:
            raise Declined('Ask that of a set, as in "which zips are already unpacked".')
        return self._attribute(test)

    def _attribute(self, test: Test) -> str:
        value = test.arguments[0]
        match test.kind:
            case "type":
                return f"-type {'d' if value == 'folder' else value[0]}"
            case "is" if value in _RIGHTS:
                return f"-{value}" if self._is_gnu else f"-exec test -{_RIGHTS[value]} {{}} \\;"
            case "is" if value in _TARGETS:
                return f"-exec test -{_TARGETS[value]} {{}} \\;"
            case "is":
                return _STATES.get(value) or ("-xtype l" if self._is_gnu else "! -exec test -e {} \\;")
            case "holds":
                return f"-exec sh -c 'test -e \"$1/$2\"' _ {{}} {quote(value)} \\;"
            case "mode":
                return f"-perm {quote(value if self._is_gnu else value.replace('/', '+'))}"
            case "newer" if test.arguments[1:]:
                return f"-{_STAMPS[test.arguments[1]]}newer {quote_path(value)}"
            case "newer" | "same":
                return f"{'-newer' if test.kind == 'newer' else '-samefile'} {quote_path(value)}"
            case "since":
                return f"-newer{_STAMPS[value]}t {quote(test.arguments[1])}"
            case "size":
                return _size(value, test.amount)
            case "age":
                return self._age(_STAMPS[value], test.arguments[1], test.amount)
        flags = "i" * test.kind.startswith("i") + _GREP_FLAGS[test.kind.removeprefix("i")]
        return f"-exec grep -q{flags} -- {quote(value)} {{}} \\;"

    def _age(self, letter: str, operator: str, seconds: int) -> str:
        """`-mtime` drops the fraction of a day, so "more than 7 days" is `+6`."""
        days, rest = divmod(seconds, _DAY)
        sign = {">": "+", "<": "-", "=": ""}[operator]
        if not rest and (not sign or (days and self._is_gnu)):
            return f"-{letter}time {sign}{days - (operator == '>')}"
        if not seconds % 60 and (sign or seconds < 3600):
            return f"-{letter}min {sign}{seconds // 60}"
        if not sign:
            raise Declined(_EXACT_AGE, "exact-age")
        return f"{'! ' * (operator == '>')}-newer{letter}t '{seconds} seconds ago'"

    def _path_globs(self, test: Test) -> Iterator[str]:
        if test.kind != "under":
            for root, glob in places(test, self._selection, self._env):
                yield (self._start(root) if root else "") + glob
            return
        from fnmatch import fnmatchcase

        starts = list(map(self._start, self._selection.folders))
        for name in test.arguments:
            # In ~/.config, everything lies under a hidden folder; only those below the start are meant.
            if any(fnmatchcase(start, f"*/{name}/*") for start in starts):
                yield from (f"{start}{between}{name}/*" for start in starts for between in ("", "*/"))
            else:
                yield f"*/{name}/*"

    def _start(self, root: str) -> str:
        """find compares `-path` with the path as it prints it, which starts with the root as written."""
        root = _root(root, self._env)
        printed = self._env.place.env.get("HOME", "~") + root[1:] if root.partition("/")[0] == "~" else root
        return glob_literal(printed.removesuffix("/")) + "/"


def _born(test: Test, is_negated: bool) -> str:
    """GNU find can seldom test the birth time, but stat prints it: 0 if it is unknown, which never fits."""
    side = test.arguments[1] if test.kind == "age" else "<"
    if side == "=":
        raise Declined(_EXACT_AGE, "exact-age")
    days, rest = divmod(test.amount, _DAY)
    ago = f"{test.amount} seconds ago" if rest else f"{days} days ago"
    moment = quote(ago if test.kind == "age" else test.arguments[1])
    check = '[ "$t" -gt 0 ] && [ "$t" -lt "$2" ]' if (side == ">") != is_negated else '[ "$t" -ge "$2" ]'
    return f"""-exec sh -c 't=$(stat -c %W "$1"); {check}' _ {{}} "$(date -d {moment} +%s)" \\;"""


def _size(operator: str, size: int) -> str:
    """find rounds sizes up to the unit: `+1M` is exact, but `-1M` matches only empty files."""
    if operator == ">" and size:
        return "-size +{}{}".format(*sets.in_units(size, {"G": 1 << 30, "M": 1 << 20, "k": 1 << 10, "c": 1}))
    flag = {">": "-size +", ">=": "! -size -", "<=": "! -size +", "<": "-size -", "=": "-size "}[operator]
    return f"{flag}{size}c"
