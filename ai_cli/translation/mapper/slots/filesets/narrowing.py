"""Applies what a term of `selection.toml` means to a selection.

A meaning is one or more instructions joined by `&`. An instruction is a test (see `Test`) or a setting,
with `{slot}` for what the words gave. Where two terms contradict each other, there is no selection.
"""

import os
from collections.abc import Iterator
from itertools import product
from typing import Any

from ai_cli.shell.literals import glob_literal
from ai_cli.translation.mapper.meaning.selection import (
    HIDDEN,
    NOT_LETTER,
    Selection,
    Test,
    all_of,
    any_of,
    leaves,
    negated,
)
from ai_cli.translation.mapper.meaning.values import Either, Glob, Path, Slots, Term, WholeWord

_NAME_TESTS = ("name", "iname", "path")
_LONGEST_NAME = 255
_CASED = ("name", "path", "content", "word", "regex", "name-regex", "path-regex")
_ADDITIONS = ("also", "also-in", "hidden")
_SETTINGS = frozenset((
    "root", "depth", "below", "order", "limit", "skip", "nocase", "except", "only", "has", "follows", "stays",
    "nothing", "inside", *_ADDITIONS,
))  # fmt: skip


class OfFolders(Test):
    """Spares folders by their name, and so no file of such a name."""


def narrowed(selection: Selection, term: Term, link: str = "") -> Selection | None:
    """`link` is how the words attach: plainly, or by `and`, `or`, `not` or `except`."""
    instructions = [text.split() for text in term.meaning.split(" & ")]
    if instructions[0][0] == "root" and link in ("not", "except"):
        if len(instructions) > 1 and ["depth"] not in instructions:  # "not directly in docs"
            return None
        roots = _values(instructions[0][1], term.slots)
        places = tuple(
            test for path in roots for test in excluding(path if isinstance(path, Glob) else Path(path))
        )
        return selection._replace(exclusions=selection.exclusions + places)
    if instructions in ([["below", "2"]], [["depth"]]) and link in ("not", "except"):  # "not in subfolders"
        return _with_setting(selection, "depth", [1])
    if instructions[0][0] not in _SETTINGS:
        if instructions[-1][0] == "root":  # "changed in logs today"
            placed = _with_roots(selection, _values("{roots}", term.slots)) if link in ("", "and") else None
            return placed and narrowed(placed, term._replace(meaning=term.meaning.rpartition(" & ")[0]), link)
        return _with_test(selection, test_of(term), link)
    if "beneath" in term.slots and selection.type != "file":
        selection = selection._replace(min_depth=max(selection.min_depth, 1))
    if "deep" in term.slots or ["depth"] in instructions:
        selection = selection._replace(
            deep=True, max_depth=None if selection.is_glob else selection.max_depth
        )
    result: Selection | None = selection if link in ("", "and") else None
    for name, *words in instructions:
        values = [value for word in words for value in _values(word, term.slots)]
        result = result and (_widened if name in _ADDITIONS else _with_setting)(result, name, values)
    return result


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
    kind, *rest = words
    if kind == "like":  # a kind that was read as a test already
        kinds = slots[rest[0][1:-1]]
        return kinds if isinstance(kinds, Test) else any_of(kinds)
    if kind == "not":
        return negated(_test(rest, slots))
    if kind == "name-length":
        return _of_length(rest[0], _values(rest[1], slots)[0])
    if kind in _NAME_TESTS:
        return Test(kind, tuple(glob for word in rest for glob in _globs(word, slots)))
    if kind == "content" and any(isinstance(text, WholeWord) for text in _values(rest[0], slots)):
        kind = "word"
    rows = product(*(_values(word, slots) for word in rest))
    if kind == "since":
        return any_of(Test(kind, (stamp, " ".join(moment))) for stamp, *moment in rows)
    if kind in ("size", "age"):
        return any_of(Test(kind, row[:-1], amount=row[-1]) for row in rows)
    return any_of(Test(kind, tuple(map(str, row))) for row in rows)


def _of_length(operator: str, length: int) -> Test:
    marks = "?" * min(length, _LONGEST_NAME + 1)
    test = Test("name", ({"=": marks, ">": marks + "?*", "<": marks + "*"}[operator],))
    return negated(test) if operator == "<" else test


def _values(word: str, slots: Slots) -> list[Any]:
    if "{" in word[1:]:  # text around its slots, as in `-{who}={right}`
        return [_meaning(Term(word, slots))]
    if not word.startswith("{"):
        return [int(word) if word.isdecimal() and word[0] != "0" else word]
    name, _, part = word[1:-1].partition(".")  # a range has the parts `from` and `to`
    value = slots[name][part == "to"] if part else slots[name]
    values = list(value) if type(value) is tuple else [value]
    return [_meaning(item) if isinstance(item, Term) else item for item in values]


def _meaning(term: Term) -> str:
    return term.meaning.format_map({name: _values(f"{{{name}}}", term.slots)[0] for name in term.slots})


def _globs(word: str, slots: Slots) -> Iterator[str]:
    """A value alone may be a glob, as in "named a*"; one inside a glob is plain text."""
    before, brace, rest = word.partition("{")
    if not brace:
        yield word
        return
    name, _, after = rest.partition("}")
    values = _values(f"{{{name}}}", slots)
    for value in values:
        if isinstance(values[0], WholeWord) and value.isalpha() and "*" in (before, after):
            starts = ("", "*" + NOT_LETTER) if before == "*" else (before,)
            ends = ("", NOT_LETTER + "*") if after == "*" else (after,)
            yield from (start + value + end for start, end in product(starts, ends))
            continue
        is_pattern = "*" in value or not (before or after)
        yield (before + (value if is_pattern else glob_literal(value)) + after).replace("**", "*")


def _with_test(selection: Selection, test: Test, link: str) -> Selection | None:
    if any(map(_is_no_name, test.globs)):
        return None
    if link in ("", "and") and (merged := _with_special_bit(selection.tests, test)):
        return selection._replace(tests=merged)
    if link == "except":
        return selection._replace(exclusions=(*selection.exclusions, test))
    if link == "or":
        *others, last = selection.tests
        return selection._replace(tests=(*others, any_of([last, test])))
    return selection._replace(tests=(*selection.tests, negated(test) if link == "not" else test))


def _is_no_name(glob: str) -> bool:
    """A path, or a regular expression."""
    return "/" in glob or "]+" in glob or ("(" in glob and "|" in glob)


def _with_special_bit(tests: tuple[Test, ...], test: Test) -> tuple[Test, ...] | None:
    """ "Setgid files of mode 644" are of mode 2644, and none is of mode 644 exactly."""
    modes = [other for other in (*tests, test) if other.kind == "mode"]
    if len(modes) != 2 or test.kind != "mode":
        return None
    bit, rest = sorted(mode.arguments[0] for mode in modes)
    if bit not in ("-1000", "-2000", "-4000") or not (rest.isdecimal() and int(rest) < 1000):
        return None
    return tuple(Test("mode", (bit[1] + rest[-3:],)) if other in modes else other for other in tests)


def _with_setting(selection: Selection, name: str, values: list[Any]) -> Selection | None:
    match name:
        case "root":
            return _with_roots(selection, values)
        case "depth" if values or selection.max_depth is None or not selection.inherited:
            return selection._replace(max_depth=int(values[0]) if values else None, is_glob=False)
        case "below":
            return selection._replace(min_depth=int(values[0]))
        case "order" if selection.order in ("", order := values[0].removeprefix("top-")):
            return selection._replace(order=order, is_top=selection.is_top or order != values[0])
        case "limit" | "skip" if values[0] and not (selection.limit or selection.skip):
            return selection._replace(**{name: values[0]})
        case "nocase" if (tests := tuple(map(in_any_case, selection.tests))) != selection.tests or any(
            test.kind == "iname" for test in tests
        ):
            return selection._replace(tests=tests)
        case "except":
            tests = tuple(
                t for t in _flattened(values) if selection.type != "file" or type(t) is not OfFolders
            )
            return selection._replace(exclusions=selection.exclusions + tests)
        case "only" if selection.type in ("", values[0]) and not selection.both:
            return selection._replace(type=values[0])
        case "inside" if selection.roots == (values[0],):
            return selection._replace(min_depth=max(selection.min_depth, 1))
        case "has" if selection.roots == (values[0],) and selection.type == "folder":
            return selection._replace(with_root=True)
        case "nothing" | "follows" | "stays":
            return selection._replace(
                follows=selection.follows or name == "follows", stays=selection.stays or name == "stays"
            )
    return None


def _widened(selection: Selection, name: str, values: list[Any]) -> Selection | None:
    if name == "also":
        takes_files = selection.type in ("", "file") and not selection.order
        return _including(selection, list(_flattened(values))) if takes_files else None
    if name == "hidden":
        spared = tuple(test for test in selection.exclusions if test != HIDDEN)
        return selection._replace(exclusions=spared, with_hidden=True)
    return selection._replace(included=(*selection.included, *map(Path, values)))


def _including(selection: Selection, added: list[Test]) -> Selection:
    """A kind is one more beside those that were named. A file is taken whatever the conditions."""
    tests = list(selection.tests)
    for test in added:
        kinds = [at for at, other in enumerate(tests) if all(leaf.globs for leaf in leaves((other,)))]
        if test.kind == "at" and tests:
            tests = [any_of((all_of(tests), test))]
        elif test.globs and kinds:
            tests[kinds[0]] = any_of((tests[kinds[0]], test))
    named = tuple(Path(test.arguments[0]) for test in added if test.kind == "at")
    return selection._replace(tests=tuple(tests), included=selection.included + named)


def _flattened(values: list[Any]) -> Iterator[Test]:
    for value in values:
        yield from [value] if isinstance(value, Test) else value


def _with_roots(selection: Selection, roots: list[Path]) -> Selection | None:
    if not selection.roots:
        return selection._replace(
            roots=tuple(
                root if isinstance(root, (Glob, Either)) else Path(root) for root in dict.fromkeys(roots)
            )
        )
    if roots == ["."] and not os.path.isabs(selection.roots[0]):  # "in docs in this project"
        return selection
    return None


def in_any_case(test: Test) -> Test:
    if test.parts:
        return test._replace(parts=tuple(map(in_any_case, test.parts)))
    return Test("i" + test.kind, test.arguments) if test.kind in _CASED else test
