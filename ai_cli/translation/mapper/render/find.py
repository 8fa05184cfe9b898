"""Renders a selection as a `find` command, for GNU or BSD tools."""

import os
from collections.abc import Iterable

from ai_cli.core.paths import is_within
from ai_cli.shell.literals import glob_literal, quote_glob
from ai_cli.shell.quoting import quote, quote_path
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import (
    HIDDEN,
    Selection,
    Test,
    leaves,
    negated,
    reads_content,
)
from ai_cli.translation.mapper.meaning.values import Declined, Glob, Path

_DAY = 86400
_TYPES = {
    "file": "f",
    "folder": "d",
    "link": "l",
    "socket": "s",
    "pipe": "p",
    "block-device": "b",
    "character-device": "c",
}
_STAMPS = {"modified": "m", "accessed": "a", "changed": "c", "created": "B"}
_FLAGS = {
    "name": "-name",
    "iname": "-iname",
    "ipath": "-ipath",
    "printed": "-path",
    "owner": "-user",
    "group": "-group",
    "target": "-lname",
    "inode": "-inum",
    "links": "-links",
}
_GREP_FLAGS = {
    "content": "-qF",
    "icontent": "-qiF",
    "word": "-qwF",
    "iword": "-qiwF",
    "regex": "-qE",
    "iregex": "-qiE",
}
_STATES = {
    "empty": "-empty",
    "ownerless": "-nouser",
    "groupless": "-nogroup",
    "mine": '-user "$(id -un)"',
    "binary": "! \\( -empty -o -exec grep -Iq '' {} \\; \\)",
}
_GNU_STATES = {
    "executable": "-executable",
    "readable": "-readable",
    "writable": "-writable",
    "broken": "-xtype l",
}
_BSD_STATES = {
    "executable": "-exec test -x {} \\;",
    "readable": "-exec test -r {} \\;",
    "writable": "-exec test -w {} \\;",
    "broken": "! -exec test -e {} \\;",
}
_ORDERS = {
    "largest": ("%s", "-rn"),
    "smallest": ("%s", "-n"),
    "newest": ("%T@", "-rn"),
    "oldest": ("%T@", "-n"),
    "last-read": ("%A@", "-rn"),
    "first-read": ("%A@", "-n"),
}
_BSD_FIELDS = {"%s": "%z", "%T@": "%m", "%A@": "%a"}


def with_action(template: str, slot: str, selection: Selection, env: Environment) -> str:
    """Patterns write an action as find takes it. An order needs a pipeline, so the action moves to xargs."""
    if selection.skips_binary and " -exec grep -I" not in template:
        template = template.replace(" -exec grep -", " -exec grep -I -", 1).replace("-I -H", "-IH")
    before, hole, action = template.partition(f"{{{slot}}}")
    if not hole:
        return template
    if selection.order in ("", "name") and "-exec " in command(selection, env):
        # A test that runs a program switches off find's own printing.
        own, pipe, rest = action.partition(" |")
        if not any(word in own for word in (" -exec", " -delete", " -print")):
            hole, action = f"{hole}{own} -print", pipe + rest
    if not selection.order:
        return before + hole + action
    if not action:
        return before + hole + _listed(selection, env)
    if selection.order == "name" or env.dialect != "gnu":
        raise Declined("I can list files in that order, but not act on them in it.")
    return _ranked(before + hole, action, selection, env)


def _ranked(search: str, action: str, selection: Selection, env: Environment) -> str:
    field, direction = _ORDERS[selection.order]
    head = _cut_off(selection, "-zn")
    ranked = f"{search} -printf '{field}\\t%p\\0' | sort -z {direction}{head} | cut -zf2-"
    if action.startswith(" -print0"):
        return ranked + action.removeprefix(" -print0")
    if action.count(" -exec ") > 1:
        raise Declined("I can list files in that order, but not do that with them.")
    action = action.replace(" -delete", " -exec rm -- {} +", 1)
    for ending, flags in ((" {} +", "-0r"), (" {} \\;", "-0rn1")):
        if action.startswith(" -exec ") and ending in action:
            return f"{ranked} | xargs {flags}{action.removeprefix(' -exec').replace(ending, '', 1)}"
    if action.startswith((" |", " >")):
        return search + _listed(selection, env) + action
    raise Declined("I can list files in that order, but not do that with them.")


def with_names(template: str, slot: str, names: list[Path], env: Environment) -> tuple[str, str]:
    """For files that are known by name: the template, and the shell text for its slot."""
    hole = f"{{{slot}}}"
    before, _, action = template.replace(f"{hole} -delete", f"{hole} -exec rm {{}} +").partition(hole)
    if action.startswith(" -exec ") and action.endswith(" {} +") and action.count(" -exec ") == 1:
        return before + action.removeprefix(" -exec ").replace("{} +", hole), " ".join(map(quote_path, names))
    roots = (Path(name if "/" in name else f"./{name}") for name in names)
    return template, command(Selection(tuple(roots), type="file", max_depth=0), env)


def _cut_off(selection: Selection, flag: str) -> str:
    if selection.skip:
        return f" | tail {flag} +{selection.skip + 1}"
    return f" | head {flag} {selection.limit}" if selection.limit else ""


def _listed(selection: Selection, env: Environment) -> str:
    if selection.order == "name":
        return " | sort"
    field, direction = _ORDERS[selection.order]
    keyed = f" -printf '{field}\\t%p\\n'"
    if env.dialect != "gnu":
        keyed = f" -exec stat -f '{_BSD_FIELDS[field]}%t%N' {{}} +"
    head = _cut_off(selection, "-n")
    return f"{keyed} | sort {direction}{head}" + (
        "" if field == "%s" and not selection.without_sizes else " | cut -f2-"
    )


def command(selection: Selection, env: Environment) -> str:
    roots = [_root(root, env) for root in selection.roots or (".",)]
    writer = _Writer(roots, env)
    words = [
        "find",
        *["-L"] * selection.follows,
        *_quoted_roots(selection, roots),
        *["-xdev"] * selection.stays,
    ]
    conditions = list(leaves(selection.tests + selection.exclusions))
    if regexes := [test.arguments[0] for test in conditions if test.kind.endswith("-regex")]:
        from ai_cli.translation.mapper.render.name_regexes import is_whole

        if selection.changes and not all(map(is_whole, regexes)):
            raise Declined(
                "Must that expression fit the whole name? Start it with ^ or .*, and end it with $ or .*"
            )
        words = (
            [*words, "-regextype", "posix-extended"] if env.dialect == "gnu" else ["find", "-E", *words[1:]]
        )
    takes_root = selection.type in ("", "folder") and (selection.whole_folders or selection.max_depth == 1)
    takes_root |= not selection.type and bool(selection.order)
    takes_root |= selection.type in ("", "folder") and HIDDEN in selection.tests
    if selection.with_root and (takes_root or selection.min_depth):
        raise Declined("Name that folder in a request of its own.")
    if min_depth := max(selection.min_depth, int(takes_root)):
        words += ["-mindepth", str(min_depth)]
    words += ["-depth"] * selection.inside_first
    if selection.max_depth is not None:
        words += ["-maxdepth", str(selection.max_depth)]
    tests = [Test("type", (selection.type,))] if selection.type else []
    if Test("is", ("broken",)) in selection.tests:
        tests = [Test("type", ("link",))]
    for test in selection.exclusions:
        is_outside = test.kind in ("at", "path") and not writer.test(test)
        if is_outside and (selection.changes or not env.exists(test.arguments[0])):
            raise Declined(f"{test.arguments[0]} isn't among those files, so I can't tell what to spare.")
    tests += [*selection.tests, *map(negated, dict.fromkeys(selection.exclusions))]
    # Reading a file's content is the dearest test, so it comes last.
    words += [text for test in sorted(tests, key=reads_content) if (text := writer.test(test))]
    if selection.whole_folders and selection.type in ("", "folder") and selection.max_depth != 1:
        words.append("-prune")
    return " ".join(words)


def _quoted_roots(selection: Selection, roots: list[str]) -> list[str]:
    if not any(isinstance(root, Glob) for root in selection.roots):
        return [quote_path(root) for root in roots]
    if selection.changes or any(test.kind in ("at", "within", "path") for test in selection.exclusions):
        raise Declined("Name the folders for that, without a wildcard.")
    return [quote_glob(root) for root in roots]


def _root(root: str, env: Environment) -> str:
    """find doesn't enter a link without a last slash, and takes `(` and `!` for its own words."""
    if os.path.islink(env.absolute(root)):
        return root.rstrip("/") + "/"
    return "./" + root if root[0] in "-(!" else root


def _grouped(parts: Iterable[str], joiner: str) -> str:
    kept = list(filter(None, parts))
    return f"\\( {joiner.join(kept)} \\)" if len(kept) > 1 else "".join(kept)


class _Writer:
    def __init__(self, roots: list[str], env: Environment) -> None:
        self._roots = roots
        self._env = env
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
        if kind == "printed" and not any(self._may_start(arguments[0], root) for root in self._roots):
            raise Declined(f"No path in {' or '.join(self._roots)} is written like {arguments[0]}.")
        if kind in _FLAGS:
            return _grouped((f"{_FLAGS[kind]} {quote(value)}" for value in arguments), " -o ")
        if kind in ("at", "within", "path", "under"):
            globs = (glob for value in arguments for glob in self._path_globs(kind, value))
            return _grouped((f"-path {quote(glob)}" for glob in globs), " -o ")
        if kind.endswith("-regex"):
            from ai_cli.translation.mapper.render import name_regexes

            whole = (name_regexes.for_name if "name" in kind else name_regexes.for_path)(arguments[0])
            return f"-{'i' * kind.startswith('i')}regex {quote(whole)}"
        return self._attribute(test)

    def _attribute(self, test: Test) -> str:
        value = test.arguments[0]
        match test.kind:
            case "type":
                return f"-type {_TYPES[value]}"
            case "is":
                return (_STATES | (_GNU_STATES if self._is_gnu else _BSD_STATES))[value]
            case "holds":
                return f"-exec sh -c 'test -e \"$1/$2\"' _ {{}} {quote(value)} \\;"
            case "mode":
                return f"-perm {quote(value if self._is_gnu else value.replace('/', '+'))}"
            case "newer" | "same":
                return f"{'-newer' if test.kind == 'newer' else '-samefile'} {quote_path(value)}"
            case "since":
                return f"-newer{_STAMPS[value]}t {quote(test.arguments[1])}"
            case "size":
                return _size(value, test.amount)
            case "age":
                return self._age(value, test.arguments[1], test.amount)
        return f"-exec grep {_GREP_FLAGS[test.kind]} -- {quote(value)} {{}} \\;"

    def _age(self, stamp: str, operator: str, seconds: int) -> str:
        """`-mtime` drops the fraction of a day, so "more than 7 days" is `+6`."""
        letter = _STAMPS[stamp]
        days, rest = divmod(seconds, _DAY)
        if operator == "=" and not rest:
            return f"-{letter}time {days}"
        sign = {">": "+", "<": "-", "=": ""}[operator]
        if days and not rest and self._is_gnu:
            return f"-{letter}time {sign}{days - (operator == '>')}"
        if not seconds % 60 and (sign or seconds < 3600):
            return f"-{letter}min {sign}{seconds // 60}"
        if not sign:
            raise Declined('Say "more than" or "less than" that long ago.')
        return f"{'! ' * (operator == '>')}-newer{letter}t '{seconds} seconds ago'"

    def _path_globs(self, kind: str, value: str) -> Iterable[str]:
        """find compares `-path` with the path as it prints it, which starts with the root as written."""
        if kind == "under":
            from fnmatch import fnmatchcase

            # In ~/.config, everything lies under a hidden folder; only those below the start are meant.
            prefixes = [self._prefix(root) for root in self._roots]
            if any(fnmatchcase(prefix, f"*/{value}/*") for prefix in prefixes):
                yield from (f"{prefix}{between}{value}/*" for prefix in prefixes for between in ("", "*/"))
            else:
                yield f"*/{value}/*"
            return
        if kind == "path" and value.startswith("*"):
            yield value
            return
        for root in self._roots:
            base, full = self._env.absolute(root), self._env.absolute(value)
            if not is_within(full, base) and not value.startswith(("/", "~", "..")):
                full = os.path.join(base, value) if not self._env.exists(value) else full
            if is_within(full, base):
                below = full[len(base) :].lstrip("/")
                path = self._prefix(root) + (below if kind == "path" else glob_literal(below))
                yield path.rstrip("/") + "/*" if kind == "within" else path

    def _may_start(self, glob: str, root: str) -> bool:
        fixed, prefix = glob.partition("*")[0], self._prefix(root)
        return fixed.startswith(prefix) or prefix.startswith(fixed)

    def _prefix(self, root: str) -> str:
        printed = self._env.place.env.get("HOME", "~") + root[1:] if root.partition("/")[0] == "~" else root
        return glob_literal(printed.removesuffix("/")) + "/"


def _born(test: Test, is_negated: bool) -> str:
    """GNU find can seldom test the birth time, but stat prints it: 0 if it is unknown, which never fits."""
    side = test.arguments[1] if test.kind == "age" else "<"
    if side == "=":
        raise Declined('Say "more than" or "less than" that long ago.', "exact-age")
    days, rest = divmod(test.amount, _DAY)
    ago = f"{test.amount} seconds ago" if rest else f"{days} days ago"
    moment = quote(ago if test.kind == "age" else test.arguments[1])
    check = '[ "$t" -gt 0 ] && [ "$t" -lt "$2" ]' if (side == ">") != is_negated else '[ "$t" -ge "$2" ]'
    return f"""-exec sh -c 't=$(stat -c %W "$1"); {check}' _ {{}} "$(date -d {moment} +%s)" \\;"""


def _size(operator: str, size: int) -> str:
    """find rounds sizes up to the unit: `+1M` is exact, but `-1M` matches only empty files."""
    if operator == ">":
        for suffix, shift in (("G", 30), ("M", 20), ("k", 10)):
            if size and not size % (1 << shift):
                return f"-size +{size >> shift}{suffix}"
    if operator == ">=":
        return f"! -size -{size}c"
    return {">": "-size +", "<=": "! -size +", "<": "-size -", "=": "-size "}[operator] + f"{size}c"
