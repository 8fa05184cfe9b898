"""Marks the changes that are moves, and finds the folders that moved as a whole."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from ai_cli.core.records import Change

_Ends = tuple[str, str]


def mark_moves(changes: Collection[Change], sources: Mapping[str, str]) -> list[Change]:
    """`sources` maps a new path to its old one. `changes` must include the folders that came or went."""
    sources = _without_edits(changes, sources)
    gone = {change.path for change in changes if change.is_folder and change.kind == "deleted"}
    made = {change.path for change in changes if change.is_folder and change.kind == "created"}
    holders = {(_parent(old), _parent(new)) for new, old in sources.items() if _name(old) == _name(new)}
    chains = {ends: list(_folders_moving(*ends, gone, made)) for ends in holders}
    partners: defaultdict[str, set[str]] = defaultdict(set)
    for old, new in (ends for chain in chains.values() for ends in chain):
        partners[old].add(new)
        partners[new].add(old)
    outermost: dict[_Ends, _Ends] = {}
    for ends, chain in chains.items():
        for old, new in chain:
            if len(partners[old]) > 1 or len(partners[new]) > 1:  # it was split up, or merged with another
                break
            outermost[ends] = old, new

    def move_of(old: str, new: str) -> _Ends:
        keeps_name = _name(old) == _name(new)
        return outermost.get((_parent(old), _parent(new)), (old, new)) if keeps_name else (old, new)

    return [c._replace(move=move_of(sources[c.path], c.path)) if c.path in sources else c for c in changes]


def _without_edits(changes: Collection[Change], sources: Mapping[str, str]) -> Mapping[str, str]:
    """A file whose name now has new content was edited and has a backup, as after `sed -i.bak`."""
    filled = {change.path for change in changes if change.kind == "modified" and change.size}
    edited = filled.difference(sources)
    if not edited:
        return sources
    destinations = {old: new for new, old in sources.items()}
    while edited:
        if (new := destinations.pop(edited.pop(), None)) in filled:
            edited.add(new)
    return {new: old for old, new in destinations.items()}


def _folders_moving(old: str, new: str, gone: set[str], made: set[str]) -> Iterator[_Ends]:
    """This pair of folders and those above it, as far as one went and the other came."""
    while old in gone and new in made:
        yield old, new
        if _name(old) != _name(new):
            return
        old, new = _parent(old), _parent(new)


def _parent(path: str) -> str:
    return path.rpartition("/")[0]


def _name(path: str) -> str:
    return path.rpartition("/")[2]
