"""Cmdlets that find files, or build and test paths."""

import os
from collections.abc import Iterator

from ai_cli.core.portable import drive_of, is_absolute
from ai_cli.safety.effects.disk import join, parent_of
from ai_cli.safety.effects.powershell import wildcards
from ai_cli.safety.effects.powershell.cmdlets import PATH_PARAMETERS, Cmdlet
from ai_cli.safety.effects.powershell.expressions import judge_blocks
from ai_cli.safety.effects.powershell.paths import as_items
from ai_cli.safety.effects.powershell.values import (
    Item,
    Maybe,
    Opaque,
    Value,
    bare,
    decided,
    marks_of,
    maybe,
    text_of,
    truth,
    unrolled,
)
from ai_cli.safety.effects.values import LOCAL_DATA, UNKNOWN, is_known

FILTERS = ("Filter", "Include", "Exclude")
_UNFOLLOWED = {"Attributes", "Hidden", "ReadOnly", "System", "FollowSymlink"}
DEEPEST = 1000


def sources(call: Cmdlet) -> list[Value]:
    return call.named("Path" if "Path" in call.given else "LiteralPath")


def passes(call: Cmdlet, path: str) -> bool | None:
    """Whether a path passes `-Filter`, `-Include` and `-Exclude`."""
    if call.given.keys().isdisjoint(FILTERS):
        return True
    name = os.path.basename(path)
    only, included, excluded = ([text_of(e) for e in unrolled(call.given.get(key))] for key in FILTERS)
    if not is_known("".join([name, *only, *included, *excluded])):
        return None
    return (
        all(wildcards.passes_filter(pattern, name) for pattern in only if pattern)
        and (not included or any(wildcards.matches(pattern, name) for pattern in included))
        and not any(wildcards.matches(pattern, name) for pattern in excluded)
    )


def below(call: Cmdlet, top: str, depth: int, hidden_too: bool, enters_links: bool) -> Iterator[Value]:
    """Whether a search enters links depends on how it is asked, so what lies behind one is in doubt."""
    paths, pending, entered = call.paths, [(top, 0, False)], set()
    while pending:
        folder, level, is_behind_link = pending.pop()
        for path in paths.children(folder, hidden_too):
            yield Maybe(path) if is_behind_link else path
            entry = paths.entry(path, follow=False) if level < depth else None
            if entry and entry.kind == "folder":
                pending.append((path, level + 1, is_behind_link))
            elif entry and entry.link and enters_links and paths.real(path) not in entered:
                entered.add(paths.real(path))
                pending.append((path, level + 1, True))
    if call.ledger.disk.exhausted or call.ledger.unforeseen:
        yield Maybe(join(top, UNKNOWN))


def child_items(call: Cmdlet) -> list[Value]:
    call.ledger.selecting = True
    given = call.given
    judge_blocks(call.shell, given, call.piped)
    if call.piped is None and not given.keys() & PATH_PARAMETERS:
        given["LiteralPath"] = "."
    depth = given.get("Depth", DEEPEST if call.has("Recurse") else 0)
    is_exact = isinstance(depth, int) and given.keys().isdisjoint(_UNFOLLOWED)
    is_exact &= all(
        isinstance(given.get(name, True), bool) for name in ("Recurse", "Force", "File", "Directory")
    )
    depth = depth if isinstance(depth, int) else DEEPEST
    if "Path" in given:
        found = [path for word in unrolled(given["Path"]) for path in _by_pattern(call, word, depth)]
    else:
        found = [path for top in call.named("LiteralPath") for path in _in_folder(call, top, depth)]
    kept = [(path, _is_wanted(call, bare(path))) for path in found]
    paths = [path if wanted and is_exact else maybe(path) for path, wanted in kept if wanted is not False]
    if any(not (call.paths.is_here(bare(path)) or drive_of(bare(path))) for path in paths):
        return [*map(maybe, as_items(paths)), Maybe(Opaque(UNKNOWN + LOCAL_DATA))]
    return [Maybe(UNKNOWN)] if call.has("Name") else as_items(paths)


def _is_wanted(call: Cmdlet, path: str) -> bool | None:
    if is_known(path) and call.given.keys() & {"File", "Directory"}:
        other = "File" if call.paths.is_folder(path) else "Directory"
        if truth(call.given.get(other)):
            return False
    return passes(call, path)


def _sees_hidden(call: Cmdlet) -> bool:
    return call.has("Force") or not call.given.keys().isdisjoint(("Hidden", "Attributes"))


def _in_folder(call: Cmdlet, named: Value, depth: int) -> list[Value]:
    paths, top = call.paths, bare(named)
    if call.given.keys().isdisjoint(("Filter", "Include")) or call.text("Filter") in ("*", "*.*"):
        paths.note_sweep(top, depth > 0)
    if not (is_known(top) and is_absolute(top)):
        if not paths.is_here(top):
            paths.read(top)
        return [Maybe(join(top, UNKNOWN))]
    if not paths.is_folder(top):
        call.succeeds = None
        return [named] if paths.entry(top, follow=False) else [Maybe(top)] if call.ledger.unforeseen else []
    call.shell.walked += [paths.real(top)] if depth else []
    is_loose = not call.given.keys().isdisjoint(("Include", "Exclude", "FollowSymlink"))
    found = below(call, top, depth, _sees_hidden(call), enters_links=is_loose)
    in_doubt = isinstance(named, Maybe) or ("Include" in call.given and not depth)
    return list(map(maybe, found) if in_doubt else found)


def _by_pattern(call: Cmdlet, value: Value, depth: int) -> list[Value]:
    paths, word = call.paths, text_of(bare(value))
    matched = paths.named([value], literal=False, hidden_too=_sees_hidden(call))
    is_pattern = wildcards.is_pattern(word)
    is_plain = all(paths.is_folder(bare(top)) or not is_absolute(bare(top)) for top in matched)
    if not is_known(word) or (not is_pattern and (is_plain or not depth)):
        return [path for top in matched for path in _in_folder(call, top, depth)]
    if not depth:
        if not paths.is_here(paths.full(word)):
            paths.read(paths.full(word))
        return matched
    return _at_any_depth(call, value, matched, depth)


def _at_any_depth(call: Cmdlet, value: Value, matched: list[Value], depth: int) -> list[Value]:
    """With `-Recurse`, a last name that is no folder is looked for everywhere below the path before it."""
    paths, word = call.paths, text_of(bare(value))
    folder, _, last = word.replace("\\", "/").rstrip("/").rpartition("/")
    found: list[Value] = []
    for top in paths.matching(folder or ("/" if word[0] in "/\\" else "."), _sees_hidden(call)):
        if last in ("*", "*.*"):
            paths.note_sweep(bare(top), True)
        if not is_absolute(bare(top)) or not is_known(bare(top)):
            found.append(Maybe(join(bare(top), UNKNOWN)))
            continue
        call.shell.walked.append(paths.real(bare(top)))
        everything = below(call, bare(top), depth, _sees_hidden(call), enters_links=True)
        found += [
            p
            for p in everything
            if not is_known(bare(p)) or wildcards.matches(last, os.path.basename(bare(p)))
        ]
    seen = set(map(bare, found))
    for top in filter(paths.is_folder, map(bare, matched)):
        found += [maybe(p) for p in below(call, top, depth, _sees_hidden(call), True) if bare(p) not in seen]
    is_sure = not isinstance(value, Maybe) and not wildcards.is_pattern(folder) and "Depth" not in call.given
    return found if is_sure else list(map(maybe, found))


def items(call: Cmdlet) -> list[Value]:
    """`Get-Item`, and `Resolve-Path` and `Convert-Path`, whose answers name the same files."""
    found: list[Value] = []
    for each in sources(call):
        path = bare(each)
        if not call.paths.is_here(path):
            call.paths.read(path)
            found += [Maybe(Item(path)), Maybe(Opaque(UNKNOWN + LOCAL_DATA))]
        elif not is_known(path) or call.ledger.unforeseen or call.given.keys() & {*FILTERS, "Relative"}:
            found.append(Maybe(Item(path)))
        elif call.paths.entry(path, follow=False):
            needs_force = call.name == "Get-Item" and call.paths.is_hidden(path) and not call.has("Force")
            found += as_items([maybe(each) if needs_force else each])
    call.succeeds = None
    if call.name == "Get-Item":
        return found
    return [Maybe(text_of(each.value)) if isinstance(each, Maybe) else text_of(each) for each in found]


def test_path(call: Cmdlet) -> list[Value]:
    found = sources(call)
    path = found[0] if len(found) == 1 and isinstance(found[0], str) else UNKNOWN
    is_plain = call.given.keys() <= PATH_PARAMETERS and not call.ledger.unforeseen
    if not (is_plain and is_known(path) and is_absolute(path)):
        return [Opaque()]
    disk, real = call.ledger.disk, call.paths.real(path, follow=False)
    # Either outcome is then followed, so nothing hangs on the doubt.
    return [decided(None if disk.is_doubtful(real) else disk.peek(real) is not None)]


def join_path(call: Cmdlet) -> list[Value]:
    first = call.given.get("Path")
    rest = [
        text_of(e) for name in ("ChildPath", "AdditionalChildPath") for e in unrolled(call.given.get(name))
    ]
    if isinstance(first, list) or call.piped is not None or call.has("Resolve") or not first:
        return [Maybe(marks_of(call.given, call.piped))]
    path = text_of(first)
    for name in rest:
        path = path.rstrip("/\\") + "/" + name.lstrip("/\\")
    return [path]


def split_path(call: Cmdlet) -> list[Value]:
    path = call.text("Path").replace("\\", "/")
    is_plain = is_known(path) and not isinstance(call.given.get("Path"), list) and "/" in path.strip("/")
    if is_plain and not path.endswith(("/", ".")):
        if call.given.keys() <= {"Path", "Parent"}:
            return [parent_of(path)]
        if call.given.keys() == {"Path", "Leaf"}:
            return [os.path.basename(path)]
    return [Maybe(marks_of(call.given, call.piped))]
