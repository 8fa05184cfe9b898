"""Says which files a command loses without deleting them: by emptying them, or by moves that collide."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ai_cli.core.formatting import counted, some_of
from ai_cli.core.paths import relative
from ai_cli.core.records import Concern, Risk
from ai_cli.safety.effects.values import shown

if TYPE_CHECKING:
    from ai_cli.safety.effects.findings import Findings


def implicit_losses(found: "Findings") -> Iterator[Concern]:
    def names(paths: list[str]) -> list[str]:
        return [relative(path, found.cwd) for path in dict.fromkeys(paths)]

    if emptied := names(found.emptied):
        risk = Risk.HIGH if len(emptied) > 1 else Risk.MEDIUM
        yield Concern(risk, f"leaves {counted(len(emptied), 'file')} empty: {some_of(emptied)}")
    if found.displaced:
        kept = {entry.origin for entry in found.disk.changes.values() if entry}
        collisions = [(origin, path) for origin, path in found.displaced if origin not in kept]
        if lost := names([origin for origin, _ in collisions]):
            where = some_of(names([path for _, path in collisions]))
            yield Concern(Risk.HIGH, f"loses {some_of(lost)}: several files are moved to {where}")
    sources: dict[tuple[str, int], list[str | None]] = defaultdict(list)
    for destination, number, source in found.blind_moves:
        sources[destination, number].append(source)
    for (destination, _), moved in sources.items():
        if len(set(moved)) > 1 or moved.count(None) > 1:
            name = shown(destination)
            yield Concern(
                Risk.HIGH, f"may move several files to the same name, {name}, and keep only the last"
            )
