"""Applies what a term of `selection.toml` means to a selection.

A meaning is one or more instructions joined by `&`. An instruction is a test (see `Test`) or a setting,
with `{slot}` for what the words gave; `or` joins tests. Where two terms contradict each other, there is no
selection.
"""

import os
from collections.abc import Iterator
from itertools import product

from ai_cli.shell.literals import glob_literal
from ai_cli.translation.mapper.meaning.selection import (
    FILE_TYPES,
    HIDDEN,
    NOT_LETTER,
    ORDERS,
    Selection,
    Test,
    all_of,
    any_of,
    leaves,
    negated,
)
from ai_cli.translation.mapper.meaning.values import (
    Either,
    Glob,
    Path,
    Slots,
    Term,
    Value,
    WholeWord,
    as_a,
    listed,
    only,
)

_LONGEST_NAME = 255
_CASED = ("name", "path", "content", "word", "regex", "name-regex", "path-regex")
_COMPRESSED = ("*.gz", "*.bz2", "*.xz", "*.zst")
_ADDITIONS = ("also", "also-in", "hidden")
_SETTINGS = frozenset((
    "root", "depth", "below", "order", "limit", "skip", "nocase", "except", "only", "has", "follows", "stays",
    "nothing", "loosely", "inside", "no-folders", "roughly", "place", *_ADDITIONS,
))  # fmt: skip


class OfFolders(Test):
    """Spares folders by their name, and so no file of such a name."""


def with_term(selection: Selection, term: Term, link: str = "") -> Selection | None:
    """`link` is how the words attach: plainly, or by `and`, `or`, `not` or `except`."""
    if "lacking" in term.slots and selection.type == "folder":
        return None  # "folders without x" is about what they hold, and spares no name
    instructions = [text.split() for text in term.meaning.split(" & ")]
    tests = [_test(words, term.slots) for words in instructions if words[0] not in _SETTINGS]
    settings = [words for words in instructions if words[0] in _SETTINGS]
    if settings and link not in ("", "and"):
        return None if tests or link == "or" else _denied(selection, settings, term.slots)
    if settings == [["below", "2"]] and link == "and" and selection.roots:
        settings = [["depth"]]  # "here and in the subfolders" adds them
    if "beneath" in term.slots and selection.type != "file":
        selection = selection._replace(min_depth=max(selection.min_depth, 1))
    if ["no-folders"] in settings and not selection.type:
        selection = selection._replace(spares_folders=True)
    if settings and settings[0][0] == "roughly":
        return None if selection.rough_order else selection._replace(rough_order=ORDERS[settings[0][1]])
    if "deep" in term.slots or ["depth"] in settings:
        selection = selection._replace(
            deep=True, max_depth=None if selection.is_glob else selection.max_depth
        )
    if "narrows" in term.slots and selection.roots == (".",) and selection.max_depth is None:
        selection = selection._replace(roots=())
    result = _with_test(selection, all_of(tests), link) if tests else selection
    for name, *words in settings:
        values = [value for word in words for value in _values(word, term.slots)]
        if result and name == "root":
            result = _with_roots(result, [text for word in words for text in _texts(word, term.slots)])
        elif result:
            result = (_widened if name in _ADDITIONS else _with_setting)(result, name, values)
    return None if result and result.max_depth and result.min_depth > result.max_depth else result


def _denied(selection: Selection, settings: list[list[str]], slots: Slots) -> Selection | None:
    """As in "not in subfolders" and "not in docs". "Not directly in docs" isn't read."""
    if settings in ([["below", "2"]], [["depth"]]):
        return selection._replace(max_depth=1, is_glob=False, spares_folders=not selection.type)
    if settings == [["follows"]]:
        return selection
    if settings == [["only", "file"]] and not selection.type:
        return selection._replace(exclusions=(*selection.exclusions, Test("type", ("file",))), is_vague=True)
    if settings[0][0] != "root" or settings[1:] not in ([], [["depth"]]):
        return None
    paths = (path if isinstance(path, Glob) else Path(path) for path in _texts(settings[0][1], slots))
    tests = (OfFolders(*test) for path in paths for test in excluding(path))
    return selection._replace(exclusions=(*selection.exclusions, *tests))


def test_of(term: Term) -> Test:
    return all_of(_test(text.split(), term.slots) for text in term.meaning.split(" & "))


def excluding(path: Path, is_file: bool = False) -> Iterator[Test]:
    """A bare name is spared wherever it stands, and so is all that a folder of that name holds."""
    name = path.rstrip("/").removeprefix("./")
    if "/" in path.rstrip("/") or name in ("", ".", "..", "~"):
        yield Test("path" if isinstance(path, Glob) else "at", (name or "/",))
        if not is_file and not isinstance(path, Glob):
            yield Test("within", (name or "/",))
    else:
        glob = name if isinstance(path, Glob) else glob_literal(name)
        yield Test("name", (glob,))
        if not is_file:
            yield Test("under", (glob,))


def _test(words: list[str], slots: Slots) -> Test:
    if "or" in words:
        return any_of(_test(text.split(), slots) for text in " ".join(words).split(" or "))
    kind, *rest = words
    if kind == "like":  # a kind that was read as a test already
        return any_of(only(Test, slots[rest[0][1:-1]]))
    if kind == "not":
        return negated(_test(rest, slots))
    if kind == "name-length":
        marks = "?" * min(as_a(int, _values(rest[1], slots)[0]), _LONGEST_NAME + 1)
        return Test("name", (marks + {"=": "", ">": "?*", ">=": "*"}[rest[0]],))
    if kind in ("name", "iname", "path"):
        return Test(kind, tuple(glob for word in rest for glob in _globs(word, slots)))
    if kind == "content" and any(isinstance(text, WholeWord) for text in _values(rest[0], slots)):
        kind = "word"
    rows = product(*(_values(word, slots) for word in rest))
    if kind == "since":
        return any_of(Test(kind, (str(stamp), " ".join(map(str, moment)))) for stamp, *moment in rows)
    if kind in ("size", "age"):
        return any_of(Test(kind, tuple(map(str, row)), amount=as_a(int, amount)) for *row, amount in rows)
    return any_of(Test(kind, tuple(map(str, row))) for row in rows)


def _values(word: str, slots: Slots) -> list[Value]:
    if "{" in word[1:] or "}" in word[:-1]:  # text around its slots, as in `-{who}={right}`
        return [text_of(Term(word, slots))]
    if not word.startswith("{"):
        return [int(word) if word.isdecimal() and word[0] != "0" else word]
    name, _, part = word[1:-1].partition(".")  # a range has the parts `from` and `to`
    values = listed(listed(slots[name])[part == "to"] if part else slots[name])
    return [text_of(item) if isinstance(item, Term) else item for item in values]


def _texts(word: str, slots: Slots) -> list[str]:
    return [value if isinstance(value, str) else str(value) for value in _values(word, slots)]


def text_of(term: Term) -> str:
    return term.meaning.format_map({name: _values(f"{{{name}}}", term.slots)[0] for name in term.slots})


def _globs(word: str, slots: Slots) -> Iterator[str]:
    """A value alone may be a glob, as in "named a*"; one inside a glob is plain text."""
    before, brace, rest = word.partition("{")
    if not brace:
        yield word
        return
    name, _, after = rest.partition("}")
    if "{" in after:
        yield from map("".join, product(_globs(f"{before}{{{name}}}", slots), _globs(after, slots)))
        return
    values = _texts(f"{{{name}}}", slots)
    for value in values:
        if isinstance(values[0], WholeWord) and value.isalpha() and "*" in (before, after):
            starts = ("", "*" + NOT_LETTER) if before == "*" else (before,)
            ends = ("", NOT_LETTER + "*") if after == "*" else (after,)
            yield from (start + value + end for start, end in product(starts, ends))
            continue
        is_pattern = "*" in value or isinstance(value, Glob) or not (before or after)
        yield (before + (value if is_pattern else glob_literal(value)) + after).replace("**", "*")


def _with_test(selection: Selection, test: Test, link: str) -> Selection | None:
    if any("/" in glob or "]+" in glob or ("(" in glob and "|" in glob) for glob in test.globs):
        return None  # a path or a regular expression, and no name
    modes = sorted(other.arguments[0] for other in (*selection.tests, test) if other.kind == "mode")
    if link in ("", "and") and test.kind == "mode" and len(modes) == 2:
        bit, rest = modes  # "setgid files of mode 644" are of mode 2644
        if bit in ("-1000", "-2000", "-4000") and rest.isdecimal() and int(rest) < 1000:
            selection = selection._replace(tests=tuple(t for t in selection.tests if t.kind != "mode"))
            test = Test("mode", (bit[1] + rest[-3:],))
    if test == HIDDEN and link in ("not", "except"):  # and so is all in a hidden folder
        test = any_of((HIDDEN, Test("under", HIDDEN.arguments)))
    if link == "except" and test.kind != "holds":
        return selection._replace(exclusions=(*selection.exclusions, test))
    if link == "or":
        *others, last = selection.tests
        return selection._replace(tests=(*others, any_of([last, test])))
    return selection._replace(tests=(*selection.tests, test if link in ("", "and") else negated(test)))


def _with_setting(selection: Selection, name: str, values: list[Value]) -> Selection | None:
    first = str(values[0]) if values else ""
    match name:
        case "depth" if values or selection.max_depth is None or not selection.inherited:
            return selection._replace(max_depth=int(first) if values else None, is_glob=False)
        case "below":
            return selection._replace(min_depth=int(first))
        case "order" if selection.order in ("", order := ORDERS[first.removeprefix("top-")]):
            return selection._replace(order=order, is_top=selection.is_top or order != first)
        case "limit" | "skip" | "place" if values[0] and not (selection.limit or selection.skip):
            count = int(first)
            skip, limit = {"limit": (0, count), "skip": (count, None), "place": (count - 1, 1)}[name]
            return selection._replace(skip=skip, limit=limit)
        case "nocase" if (tests := tuple(map(in_any_case, selection.tests))) != selection.tests or any(
            test.kind == "iname" for test in tests
        ):
            return selection._replace(tests=tests)
        case "except":
            spared = (test for value in values if isinstance(value, list) for test in value)
            tests = tuple(test for test in spared if selection.type != "file" or type(test) is not OfFolders)
            return selection._replace(exclusions=selection.exclusions + tests)
        case "only" if selection.type in ("", first) and not selection.both:
            return selection._replace(type=FILE_TYPES[first])
        case "inside" if selection.folders == (first,):
            return selection._replace(min_depth=max(selection.min_depth, 1))
        case "has" if selection.roots == (first,) and selection.type == "folder":
            return selection._replace(with_root=True)
        case "loosely":
            return selection._replace(is_vague=True)
        case "nothing" | "no-folders" | "follows" | "stays":
            follows, stays = selection.follows or name == "follows", selection.stays or name == "stays"
            return selection._replace(follows=follows, stays=stays)
    return None


def _widened(selection: Selection, name: str, values: list[Value]) -> Selection | None:
    if name == "hidden":
        spared = tuple(test for test in selection.exclusions if test != HIDDEN)
        return selection._replace(exclusions=spared, with_hidden=True)
    if name == "also-in":
        return selection._replace(included=(*selection.included, *map(Path, values)))
    tests, included = list(selection.tests), list(selection.included)
    for test in only(Test, *values):
        kinds = [at for at, other in enumerate(tests) if all(leaf.globs for leaf in leaves((other,)))]
        if test.kind == "at":  # a file is taken whatever the conditions
            tests = tests and [any_of((all_of(tests), test))]
            included.append(Path(test.arguments[0]))
        elif test.globs and kinds:
            tests[kinds[0]] = _with_kind(tests[kinds[0]], test)
    takes_files = selection.type in ("", "file") and not selection.order
    return selection._replace(tests=tuple(tests), included=tuple(included)) if takes_files else None


def _with_kind(named: Test, added: Test) -> Test:
    """One more kind. But "logs including gz" adds the compressed logs, and not every `.gz` file."""
    globs = [glob for test in leaves((named,)) for glob in test.globs]
    if set(added.globs) <= set(_COMPRESSED) and all(glob.startswith("*.") for glob in globs):
        packed = (glob + middle + end[1:] for glob in globs for middle in ("", ".*") for end in added.globs)
        added = Test("name", (*packed, *["*.log.[0-9]*"] * ("*.log" in globs)))
    is_among_them = named.kind == added.kind and set(added.globs) <= set(globs)
    return named if is_among_them else any_of((named, added))


def _with_roots(selection: Selection, roots: list[str]) -> Selection | None:
    if selection.roots == tuple(roots):
        return selection
    if selection.roots:  # "in docs in this project"
        return selection if roots == ["."] and not os.path.isabs(selection.roots[0]) else None
    paths = (root if isinstance(root, (Glob, Either)) else Path(root) for root in dict.fromkeys(roots))
    return selection._replace(roots=tuple(paths))


def in_any_case(test: Test) -> Test:
    if test.parts:
        return test._replace(parts=tuple(map(in_any_case, test.parts)))
    return Test("i" + test.kind, test.arguments) if test.kind in _CASED else test
