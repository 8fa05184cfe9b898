"""Cmdlets that remove, make, copy, move and rename."""

import os
import re
from collections.abc import Callable

from ai_cli.core.paths import is_within
from ai_cli.core.portable import is_absolute
from ai_cli.core.records import Act, Risk, Step, Target
from ai_cli.core.spelling import folded
from ai_cli.safety.effects.disk import join, parent_of
from ai_cli.safety.effects.powershell import wildcards
from ai_cli.safety.effects.powershell.cmdlets import PATH_PARAMETERS, Cmdlet
from ai_cli.safety.effects.powershell.handlers.listing import DEEPEST, FILTERS, below, passes, sources
from ai_cli.safety.effects.powershell.values import Item, Maybe, Opaque, Value, bare, text_of
from ai_cli.safety.effects.respelling import note_respelling
from ai_cli.safety.effects.values import UNKNOWN, is_known

_KINDS = ("directory", "container", "file", "symboliclink", "junction", "hardlink")


def _each_source(call: Cmdlet, act: Callable[[str, Value], None]) -> list[Value]:
    """Calls `act` with each path, and with the input that named it."""

    def for_paths(paths: list[Value], piped: Value) -> list[Value]:
        for path in paths:
            if (wanted := passes(call, bare(path))) is not False:
                with call.shell.branch(None if isinstance(path, Maybe) else wanted):
                    act(bare(path), piped)
        return []

    if call.piped is None or call.given.keys() & PATH_PARAMETERS:
        if call.piped is not None:
            call.unclear("is given paths both by name and through the pipeline")
        for_paths(sources(call), Opaque())
    else:
        call.ledger.selecting |= any(isinstance(each, Maybe) for each in call.piped)
        call.shell.for_each(call.piped, lambda each: for_paths(call.paths_of(each), each))
    return [Maybe(Item(UNKNOWN))] if call.has("PassThru") else []


def _change(
    call: Cmdlet, target: Target, happens: bool | None, is_folder: bool = False, link: str = ""
) -> bool | None:
    step = Step(target, is_folder)
    done = call.ledger.change(step, call.shell.scope, happens, target.act is Act.WRITE, link)
    call.note(done)
    return done


def remove(call: Cmdlet) -> list[Value]:
    is_filtered = not call.given.keys().isdisjoint(FILTERS)
    if is_filtered and call.has("Recurse"):  # which of the matches further down go varies between versions
        call.ledger.selecting = True
        for top in filter(call.paths.is_folder, _tops(call)):
            for path in map(bare, list(below(call, top, DEEPEST, call.has("Force"), enters_links=False))):
                if passes(call, path) is not False:
                    with call.shell.branch(None):
                        _remove(call, path)
    _each_source(call, lambda path, _: _remove(call, path))
    is_sweep = not is_filtered and call.text("Path").endswith("*") and call.piped is None
    if call.ledger.selecting:
        call.ledger.concern(Risk.HIGH, "deletes whatever matches")
    for folder, deep in call.ledger.sweeps.items() if is_sweep else ():  # even one that is empty today
        call.ledger.reaches.append(Target(folder, Act.DELETE, deep or call.has("Recurse")))
    return []


def _tops(call: Cmdlet) -> list[str]:
    patterns = [word for word in [call.text("Path")] if wildcards.is_pattern(word)]
    return [*map(bare, sources(call)), *(parent_of(call.paths.full(word)) for word in patterns)]


def _remove(call: Cmdlet, named: str) -> None:
    disk, recurses = call.ledger.disk, call.has("Recurse")
    path = call.paths.locate(named, Act.DELETE, tree=recurses)
    if path is None:
        call.note(None)
        return
    kind = disk.kind(path)
    is_filled = kind == "folder" and bool(disk.names(path))
    happens: bool | None = kind is not None
    if not call.has("Force") and call.paths.is_hidden(path):
        happens = False
    elif is_filled and not _takes_all_inside(call, path):
        happens = None
    _change(call, Target(path, Act.DELETE, is_filled or (recurses and kind in ("folder", None))), happens)


def _takes_all_inside(call: Cmdlet, folder: str) -> bool:
    """Whether Remove-Item is certain to delete everything in the folder.

    Without `-Recurse` it asks, and Enter means yes. Without `-Force` it leaves what is hidden.
    """
    if not call.has("Recurse") or not call.given.keys().isdisjoint(FILTERS):
        return False
    return call.has("Force") or not any(
        call.paths.is_hidden(path) for path, _ in call.ledger.disk.walk(folder)
    )


def new(call: Cmdlet) -> list[Value]:
    written = call.text("ItemType").lower() or "file"
    kind = next((kind for kind in _KINDS if kind.startswith(written)), None)
    if kind is None or (call.piped is not None and not call.given.keys() & {"Path", "Name"}):
        call.unclear("makes something that is known only when it runs")
    name = call.text("Name")
    folders = call.paths.named(call.given.get("Path", "."), literal=not name)
    call.ledger.vague += not folders
    made = [call.paths.full(join(bare(each), name)) if name else bare(each) for each in folders]
    for each, path in zip(folders, made, strict=True):
        with call.shell.branch(None if isinstance(each, Maybe) else True):
            _new(call, path, kind or "file")
    return [Maybe(Item(path)) for path in made]


def _new(call: Cmdlet, named: str, kind: str) -> None:
    disk, forced = call.ledger.disk, call.has("Force")
    path = call.paths.locate(named, Act.WRITE if forced and kind == "file" else Act.CREATE)
    if path is None:
        call.note(None)
        return
    is_folder, there = kind in ("directory", "container"), disk.peek(path)
    if is_folder or forced:
        _make_parents(call, path)
    if there is None or (is_folder and path in disk.doubtful):
        link = "" if is_folder or kind in ("file", "hardlink") else call.text("Value") or "?"
        _change(call, Target(path, Act.CREATE), True, is_folder, link if is_known(link) else "?")
    elif is_folder or not forced:
        call.ledger.change(Step(Target(path, Act.CREATE), is_folder), call.shell.scope, False)
        call.note(forced and call.paths.is_folder(path))
    elif kind == "file":
        call.note(call.paths.write(path, Act.WRITE))
    else:
        _change(call, Target(path, Act.WRITE, there.kind == "folder"), None, link="?")
    if kind == "hardlink":
        call.ledger.linked |= {path, call.paths.full(call.text("Value"))}


def _make_parents(call: Cmdlet, path: str) -> None:
    missing = []
    while not call.ledger.disk.peek(path := parent_of(path)) and path != "/":
        missing.append(path)
    for folder in reversed(missing):
        _change(call, Target(folder, Act.CREATE), True, is_folder=True)


def _destination(call: Cmdlet, source: str, piped: Value) -> str:
    """Where `source` arrives: inside the destination if that is a folder."""
    value = call.value_for("Destination", piped)
    if value is None:  # an object of another kind may bring its own
        value = "." if call.piped is None or isinstance(piped, Item | str) else UNKNOWN
    word = text_of(value)
    path = call.paths.full(word)
    is_literal = "LiteralPath" in call.given or isinstance(piped, Item)
    if (
        not is_literal
        and wildcards.is_pattern(word)
        and call.paths.matching(word, hidden_too=True) not in ([], [path])
    ):
        return UNKNOWN
    if call.paths.is_folder(path) or not is_known(source):
        is_file = (entry := call.paths.entry(path)) and entry.kind != "folder"
        return path if is_file else join(path, os.path.basename(source) if is_known(source) else UNKNOWN)
    return path


def copy(call: Cmdlet) -> list[Value]:
    arrivals: list[str] = []

    def act(source: str, piped: Value) -> None:
        call.paths.read(source)
        _note_source(call, source, is_set=call.paths.is_folder(source) and not call.has("Recurse"))
        named = _destination(call, source, piped)
        path = call.paths.locate(named, Act.WRITE)
        arrivals.append(call.paths.full(text_of(call.given.get("Destination"))) if path else "")
        if path and call.paths.is_here(source) and is_known(source):
            if (
                path == arrivals[-1]
                and (arrivals.count(path) > 1 or call.paths.is_folder(source))
                and call.ledger.selecting
            ):
                call.ledger.cannot_foresee(
                    "several paths are copied to one new name, so the result depends on their order"
                )
            _copy(call, call.paths.real(source), path)
        elif path:
            call.note(call.ledger.write_unknown(path, call.shell.scope))

    if "Container" in call.given or (call.has("Recurse") and call.given.keys() & set(FILTERS)):
        call.ledger.cannot_foresee("Copy-Item picks files inside the folders in ways that aren't followed")
    return _each_source(call, act)


def _note_source(call: Cmdlet, path: str, is_set: bool = False) -> None:
    if call.paths.is_here(path):
        call.ledger.note_source(path, call.shell.scope, is_set)
    for folder in call.shell.walked:
        call.ledger.note_source(folder, call.shell.scope, is_set=True)


def _copy(call: Cmdlet, source: str, path: str) -> None:
    disk, pending = call.ledger.disk, [(source, path)]
    while pending:
        source, path = (disk.resolve(each) for each in pending.pop())
        kind, there = disk.kind(source), disk.kind(path)
        if kind != "folder":
            call.ledger.check_other_names(path)
            possible = kind is not None and source != path and there != "folder"
            _change(call, Target(path, Act.WRITE, source=source), possible)
        elif is_within(path, source):
            call.ledger.cannot_foresee("Copy-Item copies a folder into itself")
        elif there == "folder":
            names = disk.names(source) if call.has("Recurse") and not disk.exhausted else []
            pending += [(join(source, name), disk.spelt(join(path, name))) for name in names]
            call.ledger.change(Step(Target(path, Act.CREATE), True), call.shell.scope, False)
        else:
            _make_parents(call, path)
            whole = Target(path, Act.WRITE, True, source)
            _change(call, whole if call.has("Recurse") else Target(path, Act.CREATE), there is None, True)


def move(call: Cmdlet) -> list[Value]:
    def act(source: str, piped: Value) -> None:
        word = text_of(call.value_for("Destination", piped)) or UNKNOWN
        if not _changes_only_spelling(call, source, call.paths.full(word), word):
            _move(call, source, _destination(call, source, piped), call.has("Force"))

    return _each_source(call, act)


def rename(call: Cmdlet) -> list[Value]:
    def act(source: str, piped: Value) -> None:
        name = text_of(call.value_for("NewName", piped)) or UNKNOWN
        beside = parent_of(source) if is_known(source) else source.rpartition("/")[0] or UNKNOWN
        path = call.paths.full(name, beside)
        if _changes_only_spelling(call, source, path, name):
            return
        # The new name may be a whole path, but only in the same folder.
        with call.shell.branch(not is_known(path + source) or parent_of(path) == beside):
            _move(call, source, path, replaces=False)

    return _each_source(call, act)


def _changes_only_spelling(call: Cmdlet, named: str, destination: str, word: str) -> bool:
    if not (is_known(named + destination) and folded(named) == folded(destination) and is_absolute(named)):
        return False
    typed = join(parent_of(destination), re.split(r"[\\/]", word)[-1])
    return note_respelling(call.ledger, call.paths.real(named, follow=False), typed, call.shell.scope)


def _move(call: Cmdlet, named: str, destination: str, replaces: bool) -> None:
    disk = call.ledger.disk
    _note_source(call, named)
    source = call.paths.locate(named, Act.MOVE, tree=True)
    path = call.paths.locate(destination, Act.WRITE)
    if replaces and source and path is None and disk.kind(source) == "file":
        call.ledger.blind_moves.append((destination, 0, source))
    if source is None:
        call.note(None)
        if path:
            call.note(call.ledger.write_unknown(path, call.shell.scope))
        return
    kind = disk.kind(source)
    moves: bool | None = kind is not None and None
    if path:
        there = disk.kind(path)
        moves = kind is not None and not is_within(path, source) and (there is None or replaces)
        if kind and there and not replaces and source != path:
            call.ledger.note_skip(source, path, call.shell.scope)
        if moves and there == "folder":  # -Force removes the folder that is in the way, or fails
            moves = _change(call, Target(path, Act.DELETE, True), None) and None
        if moves is not False and call.paths.is_hidden(source) and not call.has("Force"):
            moves = None
        if moves is not False or there != "folder":
            moves = _change(call, Target(path, Act.WRITE, kind == "folder", source), moves, kind == "folder")
    _change(call, Target(source, Act.MOVE, kind == "folder"), moves)
