"""find: walks as it would, to learn which paths its actions get."""

import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

from ai_cli.core.records import Act, Risk, Step, Target
from ai_cli.safety.effects import roles
from ai_cli.safety.effects.batches import likewise
from ai_cli.safety.effects.disk import join
from ai_cli.safety.effects.handlers.find_sieve import sieve_of
from ai_cli.safety.effects.handlers.find_syntax import ACTIONS, EXECS, PRINTS, SETTINGS, WRITES, Search, Term
from ai_cli.safety.effects.handlers.find_tests import Found, Test, compile_test
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.loops import for_each
from ai_cli.safety.effects.real_files import Entry
from ai_cli.safety.effects.secret_files import is_secret
from ai_cli.safety.effects.values import UNKNOWN, Stream

_GRACE = 200_000  # work on entries that were listed before the allowance ran out
_MOST_FOLLOWED = 200  # calls of a command that could as well be given all its files at once
_DATED = (r"%T@\t%p\0",)  # the one format that is followed
_REPOSITORY = ((".git",), ("*/.git/*",))


class Hit(NamedTuple):
    """What reaches an action: one entry or, without `entry`, unchanged regular files of one folder."""

    action: Term
    words: list[str]  # as find prints them
    paths: list[str]
    certain: bool
    entry: Entry | None = None

    def one_by_one(self) -> list["Hit"]:
        return [self._replace(words=[w], paths=[p]) for w, p in zip(self.words, self.paths, strict=True)]


def find(call: Invocation) -> None:
    if call.arguments.words in (["--help"], ["--version"], ["-help"], ["-version"]):
        return
    search = Search(call.arguments.words, call.arguments.command["flags"])
    if search.doubts:
        call.unclear(f"is given {search.doubts[0]}")
    for term in search.terms:
        if term.name in WRITES and term.words:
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
            lambda words: _try_samples(call, actions, words),
            matches,
            lambda h: _act(call, h),
            _secrets_among,
        )
    elif not search.has("-ls") and all(t.words == _DATED for t in search.terms if t.name == "-printf"):

        def text() -> str | None:
            found = hits()
            if found is None or not all(hit.certain for hit in found) or call.disk.exhausted:
                return None
            items = [_printed(hit) for hit in found if hit.action.name in (*PRINTS, "-printf")]
            return "".join(items) if all(items) else None

        call.output = source._replace(text=text)
    call.wrapped, call.succeeds = False, None


def _secrets_among(hits: list[Hit]) -> list[Hit]:
    suspect = (hit for hit in hits if any(map(is_secret, hit.paths)))
    return [each for hit in suspect for each in hit.one_by_one() if is_secret(each.paths[0])]


def _printed(hit: Hit) -> str:
    """Empty if it can't be told."""
    if end := PRINTS.get(hit.action.name):
        return end.join(hit.words) + end
    if hit.entry and (hit.entry.origin != hit.paths[0] or hit.entry.changed):
        return ""
    try:
        times = [divmod(os.lstat(path).st_mtime_ns, 10**9) for path in hit.paths]
    except OSError:
        return ""
    items = (f"{s}.{ns:09}0\t{word}\0" for (s, ns), word in zip(times, hit.words, strict=True))
    return "".join(items) if min(times) >= (0, 0) else ""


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
        broad = term.name in (*SETTINGS, "(", ")", "-a", "-print", "-print0") or term[:2] in (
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


def _try_samples(call: Invocation, actions: list[Term], samples: list[str]) -> None:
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
    are_many = not call.ledger.journal.is_on and sum(len(hit.words) for hit in hits) > _MOST_FOLLOWED
    for hit in hits:
        folder = os.path.dirname(hit.words[0].rstrip("/") or "/")
        if hit.action.name == "-delete":
            _delete(call, hit)
        elif hit.action.words[-1] == "+":
            batches.setdefault((hit.action, folder if hit.action.name.endswith("dir") else ""), []).append(
                hit
            )
        else:
            words = _handed(hit)
            is_one_call = are_many and len(words) > 1 and _takes_several(call, hit.action)
            for row in [words] if is_one_call else [[word] for word in words]:
                if not call.shell.over_budget:
                    with call.shell.perhaps(not hit.certain):
                        _run(call, hit.action, row, folder)
    for (action, folder), batch in batches.items():
        with call.shell.perhaps(not all(hit.certain for hit in batch)):
            _run(call, action, [word for hit in batch for word in _handed(hit)], folder)


def _takes_several(call: Invocation, action: Term) -> bool:
    """Whether one call with several files does just what a call for each does."""
    command = " ".join(action.words[:-1])
    if action.name != "-exec" or command.count("{}") != 1 or "{}" not in action.words:
        return False
    if re.fullmatch(r"mv( -[fnv]+| --)* \{\} [^-].*", command) and action.words[-3] == "{}":
        path = call.ledger.path(action.words[-2], call.scope)
        return bool(path and call.disk.kind(path) == "folder")
    return bool(
        re.fullmatch(r"(rm|(chmod|chown|chgrp) [\w+=,:][\w+=,:.-]*)( -[fv]+| -rf| --)* \{\}", command)
    )


def _handed(hit: Hit) -> list[str]:
    """The words that its command gets."""
    if hit.action.name.endswith("dir"):
        return ["./" + os.path.basename(word.rstrip("/")) for word in hit.words]
    return hit.words


def _delete(call: Invocation, hit: Hit) -> None:
    first, *others = hit.paths
    if hit.words != ["."]:
        empty = not hit.entry or hit.entry.kind != "folder" or not call.disk.names(first)
        call.ledger.concern(Risk.HIGH, "deletes whatever matches")
        cut = first.rfind("/") + 1
        with likewise(call.ledger, [path[cut:] for path in others]):
            call.ledger.change(Step(Target(first, Act.DELETE)), call.scope, empty and (hit.certain or None))


def _run(call: Invocation, action: Term, paths: list[str], folder: str) -> None:
    command = list(action.words[:-1] if action.words[-1:] in ((";",), ("+",)) else action.words)
    if action.words[-1:] == ("+",):
        command[-1:] = paths
    elif len(paths) > 1:
        at = command.index("{}")
        command[at : at + 1] = paths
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
        self._sieve = sieve_of(call, search)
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
        # Each is an entry, and whether it was entered; or a folder, with some of its regular files.
        pending: list[tuple[Found, bool, bool | list[str]]] = [(start, sure, False)]
        while pending:
            found, certain, entered = pending.pop()
            if isinstance(entered, list):
                self._visit_files(found, entered if found.depth + 1 >= shallowest else [], certain)
                continue
            self._pruned = False
            opens = found.entry.kind == "folder" and found.depth < deepest and not entered
            if opens and self._children_first:
                pending.append((found, certain, True))
            elif found.depth >= shallowest:
                self._visit(found, certain)
            if not opens or self._pruned or (one_device and found.depth and os.path.ismount(found.path)):
                continue
            names, certain = self._disk.names(found.path), certain and self._pruned is False
            others = self._disk.irregular_among(found.path, names)
            rows = (
                [(k, list(row)) for k, row in groupby(names, others.__contains__)]
                if others
                else [(False, names)]
            )
            for are_others, row in reversed(rows):
                if are_others:
                    pending += [(child, certain, False) for child in self._children(found, row[::-1])]
                else:
                    pending.append((found, certain, row))

    def _children(self, folder: Found, names: list[str]) -> Iterator[Found]:
        for name in names:
            if entry := self._disk.entry(path := join(folder.path, name)):
                yield Found(join(folder.word, name), path, entry, folder.depth + 1)

    def _visit_files(self, folder: Found, names: list[str], certain: bool) -> None:
        self._disk.allowance -= len(self._search.terms) // 20 * len(names)
        if self._disk.allowance < -_GRACE:
            return
        try:
            names, action = self._sieve.passing(folder, names), self._sieve.action
        except OSError:
            action = None
        if action is None:
            for child in self._children(folder, names):
                self._visit(child, certain)
        elif names:
            words, paths = (
                [s + name for name in names] for s in (join(folder.word, ""), join(folder.path, ""))
            )
            self._hits.append(Hit(action, words, paths, certain and not action.name.startswith("-ok")))
            if action.name == "-delete":
                self._deleted.update(dict.fromkeys(paths, certain))

    def _visit(self, found: Found, certain: bool) -> None:
        self._disk.allowance -= len(self._search.terms) // 20
        if self._disk.allowance < -_GRACE:
            return
        outcome = self._evaluate(self._search.expression, found, certain)
        if outcome is not False and not self._search.has(*ACTIONS):
            self._note_hit(Term("-print"), found, certain and outcome is True)

    def _note_hit(self, action: Term, found: Found, certain: bool) -> None:
        self._hits.append(Hit(action, [found.word], [found.path], certain, found.entry))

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
        if name in SETTINGS or name == "-false":
            return name != "-false"
        if name == "-prune":
            self._pruned = self._pruned or certain or None
            return True
        if name in ACTIONS:
            self._note_hit(term, found, certain and not name.startswith("-ok"))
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
        return None if acted_on and self._hits[-1].paths[-1].startswith(folder.path + "/") else False
