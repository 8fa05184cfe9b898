"""find: walks as it would, to learn which paths its actions get."""

import os
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ai_cli.core.records import Act, Risk, Step, Target
from ai_cli.safety.effects import roles
from ai_cli.safety.effects.disk import join
from ai_cli.safety.effects.handlers.find_syntax import EXECS, Search, Term
from ai_cli.safety.effects.handlers.find_tests import Found, Test, compile_test
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.loops import for_each
from ai_cli.safety.effects.values import UNKNOWN, Stream

_GRACE = 200_000  # work on entries that were listed before the allowance ran out
_PRINTS = {"-print": "\n", "-print0": "\0"}
_DATED = (r"%T@\t%p\0",)  # the one format that is followed
_WRITES = ("-fprint", "-fprint0", "-fprintf", "-fls")
_ACTIONS = (*EXECS, *_PRINTS, *_WRITES, "-delete", "-printf", "-ls")
_REPOSITORY = ((".git",), ("*/.git/*",))
_SETTINGS = (
    "-maxdepth", "-mindepth", "-depth", "-xdev", "-mount", "-noleaf", "-regextype", "-daystart", "-true",
    "-warn", "-nowarn", "-follow", "-ignore_readdir_race", "-quit",
)  # fmt: skip


class Hit(NamedTuple):
    action: Term
    found: Found
    certain: bool


def find(call: Invocation) -> None:
    if call.arguments.words in (["--help"], ["--version"], ["-help"], ["-version"]):
        return
    search = Search(call.arguments.words, call.arguments.command["flags"])
    if search.doubts:
        call.unclear(f"is given {search.doubts[0]}")
    for term in search.terms:
        if term.name in _WRITES and term.words:
            roles.apply(call, "write", [term.words[0]])
    for start in search.starts:
        call.ledger.note_use("mention", start, call.scope)
    hits = cache(lambda: _Walk(call, search).hits())
    source = Stream(call.marks, samples=tuple(_samples(search)), sweeps=tuple(_sweeps(call, search)))
    actions = [term for term in search.terms if term.name in (*EXECS, "-delete")]
    if actions:

        def matches() -> list[Hit] | None:
            return None if (found := hits()) is None else [hit for hit in found if hit.action in actions]

        for_each(
            call.shell,
            source,
            lambda words: _rehearse(call, actions, words),
            matches,
            lambda h: _act(call, h),
            lambda hit: hit.found.path,
        )
    elif not search.has("-ls") and all(t.words == _DATED for t in search.terms if t.name == "-printf"):

        def text() -> str | None:
            found = hits()
            if found is None or not all(hit.certain for hit in found) or call.disk.exhausted:
                return None
            items = [_printed(hit) for hit in found if hit.action.name in (*_PRINTS, "-printf")]
            return "".join(items) if all(items) else None

        call.output = source._replace(text=text)
    call.wrapped, call.succeeds = False, None


def _printed(hit: Hit) -> str:
    """Empty if it can't be told."""
    word, path, entry, _ = hit.found
    if hit.action.name in _PRINTS:
        return word + _PRINTS[hit.action.name]
    try:
        seconds, nanoseconds = divmod(os.lstat(path).st_mtime_ns, 10**9)
    except OSError:
        return ""
    is_as_now = entry.origin == path and not entry.changed and seconds >= 0
    return f"{seconds}.{nanoseconds:09}0\t{word}\0" * is_as_now


def _samples(search: Search) -> Iterator[str]:
    """Stand-ins for what it finds. They end in a name that is asked for, so that a secret shows."""
    pairs = zip([Term(""), *search.terms], search.terms, strict=False)
    names = [
        term.words[0]
        for before, term in pairs
        if term.name in ("-name", "-iname") and term.words and before.name != "!"
    ]
    for start in search.starts[:20] or ["."]:
        for name in names[:5] or [""]:
            yield join(start, UNKNOWN + name.replace("/", ""))


def _sweeps(call: Invocation, search: Search) -> Iterator[tuple[str, bool]]:
    """The folders from which it takes everything, or every file."""
    terms = list(search.terms)
    for at in range(len(terms) - 1, 0, -1) if call.ledger.journal.is_on else ():
        if search.terms[at - 1].name == "!" and search.terms[at].words in _REPOSITORY:
            del terms[at - 1 : at + 1]  # to a simulation, all but the repository is still everything
    for term in terms:
        broad = term.name in (*_SETTINGS, "(", ")", "-a", "-print", "-print0") or term[:2] in (
            ("-type", ("f",)),
            ("-type", ("d",)),
            ("-name", ("*",)),
        )
        if term.name in (*EXECS, "-delete"):
            break
        if not broad:
            return
    for start in search.starts or ["."]:
        if path := call.ledger.path(start, call.scope):
            yield (
                path,
                not any(term[:2] in (("-maxdepth", ("1",)), ("-maxdepth", ("0",))) for term in search.terms),
            )


def _rehearse(call: Invocation, actions: list[Term], samples: list[str]) -> None:
    scope, call.scope = call.scope, call.scope.dead()
    for action in actions:
        for sample in samples:
            if action.name == "-delete":
                call.ledger.concern(Risk.HIGH, "deletes whatever matches")
                call.locate(sample, Act.DELETE, follow=False)
            else:
                _run(call, action, [sample] * (2 if action.words[-1:] == ("+",) else 1), UNKNOWN)
    call.scope = scope


def _act(call: Invocation, hits: list[Hit]) -> None:
    batches: dict[tuple[Term, str], list[Hit]] = {}
    for hit in hits:
        folder, name = os.path.split(hit.found.word.rstrip("/") or "/")
        in_place = hit.action.name.endswith("dir")
        if hit.action.name == "-delete":
            _delete(call, hit)
        elif hit.action.words[-1] == "+":
            batches.setdefault((hit.action, folder if in_place else ""), []).append(hit)
        elif not call.shell.over_budget:
            with call.shell.perhaps(not hit.certain):
                _run(call, hit.action, [f"./{name}" if in_place else hit.found.word], folder)
    for (action, folder), batch in batches.items():
        words = [hit.found.word for hit in batch]
        if action.name.endswith("dir"):
            words = ["./" + os.path.basename(word.rstrip("/")) for word in words]
        with call.shell.perhaps(not all(hit.certain for hit in batch)):
            _run(call, action, words, folder)


def _delete(call: Invocation, hit: Hit) -> None:
    if hit.found.word != ".":
        empty = hit.found.entry.kind != "folder" or not call.disk.names(hit.found.path)
        call.ledger.concern(Risk.HIGH, "deletes whatever matches")
        call.ledger.change(
            Step(Target(hit.found.path, Act.DELETE)), call.scope, empty and (hit.certain or None)
        )


def _run(call: Invocation, action: Term, paths: list[str], folder: str) -> None:
    command = list(action.words[:-1] if action.words[-1:] in ((";",), ("+",)) else action.words)
    if action.words[-1:] == ("+",):
        command[-1:] = paths
    else:
        command = [word.replace("{}", paths[0]) for word in command]
    scope = call.scope
    if action.name.endswith("dir"):
        roles.apply(call, "chdir", [folder])
    if command:
        roles.run_command(call, command)
    call.scope = scope


class _Walk:
    def __init__(self, call: Invocation, search: Search) -> None:
        self._call = call
        self._disk = call.disk
        self._search = search
        self._tests: dict[int, Test] = {}
        self._hits: list[Hit] = []
        self._deleted: dict[str, bool] = {}  # and whether for certain
        self._pruned: bool | None = False
        self._children_first = search.has("-depth", "-d", "-delete")

    def hits(self) -> list[Hit] | None:
        search, limits = self._search, {"-mindepth": "0", "-maxdepth": "9999"}
        limits |= {term.name: term.words[0] for term in search.terms if term.name in limits and term.words}
        unfollowed = search.has("-L", "-follow", "-files0-from") or self._disk.blind
        if (
            search.broken
            or search.doubts
            or unfollowed
            or not all(n.isdecimal() and len(n) < 9 for n in limits.values())
        ):
            return None
        for start in search.starts or ["."]:
            path = self._call.ledger.path(start, self._call.scope, follow=search.has("-H"))
            if path is None:
                return None
            if entry := self._disk.entry(path):
                self._descend(
                    Found(start, path, entry, 0), int(limits["-mindepth"]), int(limits["-maxdepth"])
                )
        return self._hits

    def _descend(self, start: Found, shallowest: int, deepest: int) -> None:
        # These may end the walk, or keep it out of a folder, at a point that can't be told.
        sure = not self._search.has("-quit")
        one_device = self._search.has("-xdev", "-mount", "-x")
        pending = [(start, sure, False)]
        while pending:
            found, certain, entered = pending.pop()
            self._pruned = False
            opens = found.entry.kind == "folder" and found.depth < deepest and not entered
            if opens and self._children_first:
                pending.append((found, certain, True))
            elif found.depth >= shallowest:
                self._visit(found, certain)
            if not opens or self._pruned or (one_device and found.depth and os.path.ismount(found.path)):
                continue
            for name in reversed(self._disk.names(found.path)):
                if entry := self._disk.entry(path := join(found.path, name)):
                    child = Found(join(found.word, name), path, entry, found.depth + 1)
                    pending.append((child, certain and self._pruned is False, False))

    def _visit(self, found: Found, certain: bool) -> None:
        self._disk.allowance -= len(self._search.terms) // 20
        if self._disk.allowance < -_GRACE:
            return
        outcome = self._evaluate(self._search.expression, found, certain)
        if outcome is not False and not self._search.has(*_ACTIONS):
            self._hits.append(Hit(Term("-print"), found, certain and outcome is True))

    def _evaluate(self, term: Term, found: Found, certain: bool) -> bool | None:
        if term.name == "!":
            outcome = self._evaluate(term.operands[0], found, certain)
            return None if outcome is None else not outcome
        if term.name == ",":
            return [self._evaluate(operand, found, certain) for operand in term.operands][-1]
        if not term.operands:
            return self._primary(term, found, certain)
        decisive, undecided = term.name == "-o", False
        for operand in term.operands:
            outcome = self._evaluate(operand, found, certain and not undecided)
            if outcome is decisive:
                return decisive
            undecided |= outcome is None
        return None if undecided else not decisive

    def _primary(self, term: Term, found: Found, certain: bool) -> bool | None:
        name = term.name
        if name in _SETTINGS or name == "-false":
            return name != "-false"
        if name == "-prune":
            self._pruned = self._pruned or certain or None
            return True
        if name in _ACTIONS:
            self._hits.append(Hit(term, found, certain and not name.startswith("-ok")))
            if (
                name == "-delete"
                and (empty := found.entry.kind != "folder" or self._is_empty(found)) is not False
            ):
                self._deleted[found.path] = certain and empty is True
            return None if name == "-delete" or term.words[-1:] == (";",) else True
        if name == "-empty" and found.entry.kind == "folder":
            return self._is_empty(found)
        if term.position not in self._tests:
            self._tests[term.position] = compile_test(self._call, self._search, term)
        return self._tests[term.position](found)

    def _is_empty(self, folder: Found) -> bool | None:
        """Whether the folder is empty once find's own earlier actions have run."""
        gone = [self._deleted.get(join(folder.path, name)) for name in self._disk.names(folder.path)]
        if None not in gone:
            return all(gone) or None
        acted_on = self._children_first and self._hits and self._hits[-1].action.name in EXECS
        return None if acted_on and self._hits[-1].found.path.startswith(folder.path + "/") else False
