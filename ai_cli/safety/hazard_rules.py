"""The rules by which the steps of a simulation are found to lose files together."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ai_cli.core.paths import is_within
from ai_cli.core.records import Act
from ai_cli.safety.contents import Contents
from ai_cli.safety.effects.disk import lineage, parent_of
from ai_cli.safety.effects.journal import Event, Source
from ai_cli.safety.effects.real_files import Entry
from ai_cli.safety.simulation import Outcome

_LINK_SEARCH = 2000  # folder entries of a copied tree that are looked through for symlinks


class Finding(NamedTuple):
    code: str
    path: str
    other: str = ""


class _Result(NamedTuple):
    """Something that a step has copied, moved, packed or written."""

    event: Event
    time: int
    origin: str
    is_copy: bool  # its content was there before, here or in an archive


class _Suspect(NamedTuple):
    """A finding that holds if one of `origins` is nowhere in the end."""

    finding: Finding
    origins: Sequence[str]


class Review:
    """Goes through the events once, in order."""

    def __init__(self, outcomes: Sequence[Outcome], walk_limit: int) -> None:
        self._events = [event for outcome in outcomes for event in outcome.events]
        self._sources = _outermost([source for outcome in outcomes for source in outcome.sources])
        self._unfollowed = {event.site for event in self._events if event.kind in ("unknown", "limit")}
        self._reads = {(event.site, event.path) for event in self._events if event.kind == "read"}
        self._unpacking = {event.site for event in self._events if event.kind == "unpack"}
        self._last_deletion = max((e.site for e in self._events if _act(e) is Act.DELETE), default=0)
        self._sets = [source for source in self._sources if source.is_set and not source.deletes]
        self._contents = Contents(walk_limit)
        self._disk = self._contents.disk
        self._time = 0
        self._unknown_at = -1
        self._found: list[Finding] = []
        self._suspects: list[_Suspect] = []
        self._results: dict[str, _Result] = {}
        self._thinned: list[tuple[int, str]] = []  # a set's copies that another set deletes, by site
        self._scratch: set[str] = set()  # folders that a step has made
        # For each path, the last use of it or of what is in it: by site, kind, and whether of all of it.
        self._uses: dict[str, dict[tuple[int, str, bool], int]] = defaultdict(dict)
        self._skipped: set[str] = set()
        self._gone: dict[str, tuple[Event, str]] = {}  # and where to
        self._arrivals: dict[str, str] = {}  # by source
        self._skips: list[tuple[Event, Entry, Entry | None]] = []
        self._kept: dict[str, Event] = {}  # destinations of skips
        self._links: list[tuple[str, str, list[str]]] = []  # each with its target, and the origins there
        # By site: each source, and whether it is taken for certain.
        self._taken: dict[int, dict[str, bool]] = defaultdict(dict)
        self._deleted: dict[int, list[tuple[Event, Entry]]] = defaultdict(list)  # by site: those of a set

    def findings(self) -> Iterator[Finding]:
        sites = {event.site for event in self._events} | {source.site for source in self._sources}
        if len(sites) < 2 and not self._last_deletion:
            return
        for event in self._events:
            self._time += 1
            self._follow(event)
        self._compare_sets()
        yield from self._found
        survives = self._contents.survives
        for finding, origins in self._suspects:
            if not all(map(survives, origins)):
                yield finding
        for event, entry, kept in self._skips:
            is_lost = not survives(entry.origin or "", unedited=not entry.changed)
            if is_lost and not (
                self._contents.are_alike(entry, kept) and kept and survives(kept.origin or "")
            ):
                yield Finding("skipped-then-lost", event.path, event.other)
        for link, target, origins in self._links:
            dangles = not origins and self._disk.peek(link) and not self._disk.peek(target)
            if dangles or not all(survives(each) or self._disk.peek(each) for each in origins):
                yield Finding("link-only", link, target)
        remaining = {result.event.site for result in self._results.values()}
        yield from (Finding("result-deleted", path) for site, path in self._thinned if site not in remaining)
        yield from self._unverified()

    def _follow(self, event: Event) -> None:
        if event.kind == "change" and event.step:
            self._change(event)
            self._contents.apply(event, event.step)
        elif event.kind == "fail" and event.step:
            source = event.step.target.source
            if source is None or self._disk.peek(source):
                self._check_exists(event.path, event)
        elif event.kind in ("read", "mention"):
            self._use(event.path, event)
        elif event.kind == "pack":
            self._take(event.path, event.other or event.path, event)
            self._contents.pack(event.path, event.other)
        elif event.kind == "skip":
            self._skip(event)
        elif event.kind == "unknown":
            self._unknown_at, self._gone = self._time, {}

    def _change(self, event: Event) -> None:
        assert event.step
        path, act, _, source = event.step.target
        old = self._disk.peek(path)
        if act in (Act.DELETE, Act.MOVE, Act.ATTRIBUTES, Act.APPEND) or (old and not event.replaces):
            self._check_not_kept(path, event)
        if act in (Act.DELETE, Act.MOVE):
            self._remove(event, old)
            return
        if act is Act.CREATE and event.step.is_folder and old is None:
            self._scratch.add(path)
        removal, destination = self._gone.get(path, (None, ""))
        was_folder = bool(removal and removal.step and removal.step.target.tree)
        if (act is Act.APPEND and destination) or (
            source and was_folder and self._disk.kind(source) == "file"
        ):
            self._check_exists(path, event)
        brought = self._disk.peek(source) if source else None
        if (
            old
            and event.replaces
            and path in self._results
            and not (brought and brought.origin == old.origin)
        ):
            self._overwrite(self._results.pop(path), event)
        backup = self._results.get(self._arrivals.get(path, ""))
        if backup and backup.event.site == event.site:  # as `sed -i.bak` leaves; it may be deleted by name
            self._results[backup.event.path] = backup._replace(event=backup.event._replace(selected=True))
        if source:
            self._take(source, path, event)
            self._arrivals[source] = path
        elif event.link:
            target = self._disk.resolve(os.path.join(parent_of(path), event.link))
            self._check_exists(target, event)
            if self._disk.peek(target):
                self._links.append((path, target, []))
        is_edit = old is not None and not event.replaces
        if act in (Act.WRITE, Act.APPEND) and not (
            event.link or event.empties or (is_edit and event.selected)
        ):
            origin = (brought or old if source or is_edit else None) or Entry(
                "file", self._contents.next_origin
            )
            is_copy = bool(source) or event.site in self._unpacking
            self._results[path] = _Result(event, self._time, origin.origin or "", is_copy)

    def _use(self, path: str, event: Event) -> None:
        self._check_exists(path, event)
        if event.kind != "mention":
            self._check_not_kept(path, event)
        for each in lineage(path):
            self._uses[each][event.site, event.kind, each == path] = self._time

    def _is_used(self, result: _Result, by: Event, counts_unknown: bool = True) -> bool:
        """Whether a step between the two has looked at the result, or at the scratch folder that holds it."""
        if counts_unknown and self._unknown_at > result.time:
            return True
        for path in lineage(result.event.path):
            is_near = path == result.event.path or path in self._scratch
            for (site, kind, is_whole), time in self._uses.get(path, {}).items():
                is_other = site != result.event.site and (site != by.site or kind == "read")
                if time > result.time and is_other and (is_near or (is_whole and kind != "mention")):
                    return True
        return False

    def _check_exists(self, path: str, event: Event) -> None:
        if self._gone and self._disk.peek(path) is None:
            for each in lineage(path):
                removal, destination = self._gone.get(each, (event, ""))
                if removal.site < event.site:
                    code = "used-after-move" if destination else "used-after-removal"
                    self._found.append(Finding(code, each, destination))
                    return

    def _check_not_kept(self, path: str, event: Event) -> None:
        """Reports a use of a skipped copy's destination, which still holds the old file."""
        if not self._kept:
            return
        is_whole = event.kind == "pack" or (event.step is not None and event.step.target.source == path)
        is_whole = is_whole and self._disk.kind(path) == "folder"
        inside = [each for each in self._kept if is_within(each, path)] if is_whole else []
        for each in (*lineage(path), *inside):
            if (skip := self._kept.get(each)) and skip.site != event.site:
                self._found.append(Finding("skipped-then-used", skip.path, skip.other))

    def _skip(self, event: Event) -> None:
        source = self._disk.peek(event.path)
        if source is None:  # a member of an archive
            archive = next(filter(None, map(self._disk.peek, lineage(event.path))), None)
            if archive and archive.kind == "file":
                self._skips.append((event, archive, None))
            self._kept[event.other] = event
            return
        self._taken[event.site][event.path] = True
        for path, entry in self._contents.files(event.path):
            self._skipped.add(path)
            other = event.other + path[len(event.path) :]
            self._skips.append((event._replace(path=path, other=other), entry, self._disk.peek(other)))
        if not self._contents.are_alike(source, self._disk.peek(event.other)):
            self._kept[event.other] = event

    def _take(self, source: str, destination: str, event: Event) -> None:
        """Notes that `source` is copied, moved or packed."""
        self._use(source, event)
        self._taken[event.site][source] = event.certain
        if event.site > self._last_deletion:
            return
        with self._disk.separate_budget(_LINK_SEARCH):
            for path in [path for path, entry in self._disk.walk(source) if entry.link]:
                target = self._disk.resolve(path)
                origins = [entry.origin for _, entry in self._contents.files(target) if entry.origin]
                if origins and not is_within(target, source):
                    self._links.append((path, target, origins))

    def _overwrite(self, result: _Result, event: Event) -> None:
        finding = Finding("result-overwritten", event.path)
        if (result.event.site == event.site and not result.is_copy) or _may_be_alternatives(result, event):
            return
        if (event.site, event.path) in self._reads:
            return  # as `sort -o a.txt a.txt` reads what it replaces
        if event.empties and result.is_copy and not event.selected:
            self._suspects.append(_Suspect(finding, self._contents.originals_in(result.origin)))
        elif not self._is_used(result, event, counts_unknown=result.is_copy):
            self._found.append(finding)
        elif event.selected and result.is_copy:
            self._suspects.append(_Suspect(finding, self._contents.originals_in(result.origin)))

    def _remove(self, event: Event, old: Entry | None) -> None:
        assert event.step
        path, act, tree, _ = event.step.target
        within = self._disk.changed_within(path)
        results = [self._results.pop(each) for each in within if each in self._results]
        if event.certain:
            self._gone[path] = event, self._arrivals.get(path, "") if act is Act.MOVE else ""
        if act is Act.MOVE or old is None or (old.kind == "folder" and not tree):
            return
        for result in results:
            if result.event.site != event.site:
                self._delete_result(result, event)
        if event.selected:
            self._deleted[event.site].append((event, old))
            self._delete_from_result(event, old)
        for source in self._sets:
            reach = event.sweep or path
            if source.site <= event.site and is_within(source.path, reach):
                self._leave_behind(max(path, source.path) if _overlap(path, source.path) else "", source)
            elif source.site < event.site and not event.selected and self._differs_in_case(path, source):
                self._leave_behind(path, source)

    def _differs_in_case(self, path: str, source: Source) -> bool:
        """Whether a set left the file out only for its extension's case, as `*.txt` does `B.TXT`."""
        taken = {os.path.splitext(each)[1] for each in self._taken[source.site]}
        is_alike = _extension(path) in map(str.lower, taken) and os.path.splitext(path)[1] not in taken
        return is_alike and is_within(path, source.path)

    def _delete_result(self, result: _Result, event: Event) -> None:
        path, is_used = result.event.path, self._is_used(result, event)
        finding, originals = Finding("result-deleted", path), self._contents.originals_in(result.origin)
        is_one_of_many = result.event.selected or result.event.site in self._unpacking
        if path == event.path and not event.selected:
            is_meant = is_used or is_one_of_many or _may_be_alternatives(result, event)
            self._found += [] if is_meant else [finding]
        elif is_used and not self._scratch.isdisjoint(lineage(path)):
            self._suspects.append(_Suspect(finding, originals))
        elif is_used:
            self._suspects.append(_Suspect(finding, originals or [result.origin]))
        elif is_one_of_many and result.is_copy and event.selected and not event.sweep:
            self._suspects.append(_Suspect(finding, originals))
            self._thinned.append((result.event.site, path))
        else:
            self._found.append(finding)

    def _delete_from_result(self, event: Event, old: Entry) -> None:
        """Checks a set's deletion from a folder that was just copied or moved."""
        result = next(filter(None, map(self._results.get, lineage(event.path))), None)
        if result is None or result.event.site == event.site or not old.origin:
            return
        finding, folder = Finding("result-deleted", event.path), result.event.path
        roots = [each.path for each in self._sources if each.deletes and each.site == event.site]
        if event.sweep and is_within(folder, event.sweep) and not self._is_used(result, event):
            self._found.append(finding)
        elif not any(is_within(root, folder) for root in roots):
            self._suspects.append(_Suspect(finding, [old.origin]))

    def _leave_behind(self, path: str, source: Source) -> None:
        """What is at `path` is deleted after a set was taken from the folder around it."""
        for each, entry in self._contents.files(path) if path else ():
            if entry.origin and not entry.origin.startswith("\0") and each not in self._skipped:
                self._suspects.append(_Suspect(Finding("left-behind", each, source.path), [entry.origin]))
        if self._disk.exhausted:
            self._found.append(Finding("unverified", source.path))

    def _compare_sets(self) -> None:
        """Reports a deleted set that reaches further than the like set that was taken before."""
        for source in self._sets:
            taken = self._taken[source.site]
            folders, kinds = set(map(parent_of, taken)), {_extension(path) for path in taken}
            wider = {
                each.site for each in self._sources if each.deletes and is_within(source.path, each.path)
            }
            for site, deleted in (item for item in self._deleted.items() if item[0] >= source.site):
                inside = [(event, old) for event, old in deleted if is_within(event.path, source.path)]
                is_same_set = any(event.path in taken for event, _ in inside)
                is_same_set = is_same_set or (source.takes_all and site in wider)
                for event, old in inside:
                    path = event.path
                    is_unseen = parent_of(path) not in folders or os.path.basename(path).startswith(".")
                    if taken.get(path) is False and event.certain:
                        self._found.append(Finding("unverified", source.path))
                    elif old.kind == "link" or path in self._skipped or path == source.path:
                        continue  # what the folder itself still holds is for `_leave_behind`
                    elif old.origin and (is_same_set or (is_unseen and _extension(path) in kinds)):
                        finding = Finding("left-behind", path, source.path)
                        self._suspects.append(_Suspect(finding, [old.origin]))

    def _unverified(self) -> Iterator[Finding]:
        """Deletions that meet a copy, where either can't be followed file by file."""
        deletions = [event for event in self._events if _act(event) is Act.DELETE]
        searches = [source for source in self._sources if source.deletes]
        undecided = {event.site for event in self._events if _act(event) is Act.MOVE and not event.certain}
        for source in (source for source in self._sources if not source.deletes):
            is_unfollowed = source.site in self._unfollowed
            is_unsure = is_unfollowed or (source.is_set and not all(self._taken[source.site].values()))
            for event in deletions if is_unsure else ():
                covers = is_within(source.path, event.sweep or event.path)
                if event.site > source.site and (
                    covers or (is_unfollowed and _overlap(source.path, event.path))
                ):
                    yield Finding("unverified", source.path)
                    break
            for search in (search for search in searches if search.site > source.site):
                is_blind = is_unfollowed or (source.is_set and search.site in self._unfollowed)
                is_hidden = source.is_set and source.site in undecided and not self._deleted[search.site]
                if (is_blind or is_hidden) and _overlap(source.path, search.path):
                    yield Finding("unverified", search.path)
        unknown = {e.site for e in self._events if e.kind == "unknown"}
        unknown -= {e.site for e in self._events if e.kind == "limit"}  # such a walk still meets the results
        for search in (search for search in searches if search.site in unknown):
            at_stake = [(result.event.site, path) for path, result in self._results.items() if result.is_copy]
            at_stake += [(event.site, event.path) for event, _, _ in self._skips]
            if any(site < search.site and _overlap(path, search.path) for site, path in at_stake):
                yield Finding("unverified", search.path)


def _act(event: Event) -> Act | None:
    return event.step.target.act if event.kind == "change" and event.step else None


def _may_be_alternatives(result: _Result, event: Event) -> bool:
    """Whether the two may lie in different branches of an `if`."""
    return not (result.event.certain or event.certain)


def _overlap(one: str, other: str) -> bool:
    return is_within(one, other) or is_within(other, one)


def _extension(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def _outermost(sources: list[Source]) -> list[Source]:
    """Leaves out the subfolders that a search has met below its starting point."""
    sets = {(source.site, source.deletes, source.path) for source in sources if source.is_set}
    return [
        source
        for source in sources
        if all((source.site, source.deletes, above) not in sets for above in [*lineage(source.path)][1:])
    ]
