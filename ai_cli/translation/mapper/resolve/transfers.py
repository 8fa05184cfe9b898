"""What a simulated copy or move does with each file: where it arrives, and what is skipped or broken."""

import os
from typing import TYPE_CHECKING

from ai_cli.core.files import are_equal
from ai_cli.core.paths import is_within
from ai_cli.core.spelling import folded
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.plan import Clause
from ai_cli.translation.mapper.meaning.values import Path

if TYPE_CHECKING:
    from ai_cli.safety.simulation import Simulation

Pair = tuple[str, str]  # a source and its destination, as absolute paths
_MOST_COMPARED = 64 << 20  # bytes; beyond that, files are equal only if their sizes and times are


def arrivals(simulation: "Simulation") -> list[Pair]:
    targets = (event.step.target for event in simulation.last.events if event.kind == "change" and event.step)
    return [(target.source, target.path) for target in targets if target.source]


def differing(simulation: "Simulation") -> list[Pair]:
    """What is skipped, but for copies whose content is at the destination already."""
    if not {"mv", "ln"}.isdisjoint(simulation.last.effects.programs):
        return [pair for pair in simulation.last.skipped if not _is_respelt(*pair)]
    allowance, pairs = _MOST_COMPARED, []
    for pair in simulation.last.skipped:
        one, other = map(simulation.disk.peek, pair)
        is_equal = bool(one and other and one.link and one.link == other.link)
        if one and other and one.origin and other.origin and not (one.changed or other.changed or is_equal):
            try:
                first, second = os.stat(one.origin), os.stat(other.origin)
                allowance -= first.st_size * (first.st_size == second.st_size)
                is_alike = allowance >= 0 or first.st_mtime == second.st_mtime
                is_equal = is_alike and are_equal(one.origin, other.origin, shallow=allowance < 0)
            except OSError:
                pass  # what can't be read may differ
        if not is_equal:
            pairs.append(pair)
    return pairs


def respells(simulation: "Simulation") -> bool:
    return any(_is_respelt(*pair) for pair in simulation.last.skipped)


def _is_respelt(source: str, path: str) -> bool:
    """Where letter case doesn't count, a file's new spelling seems to be taken."""
    folder, name = os.path.split(path)
    return folded(source) == folded(path) and os.path.lexists(path) and name not in os.listdir(folder)


def rivals(clashes: list[Pair], simulation: "Simulation") -> tuple[str, str, str] | None:
    """Two sources that would get one name, and that name."""
    first: dict[str, str] = {}
    for source, path in arrivals(simulation) + clashes:
        if first.setdefault(path, source) != source:
            return first[path], source, path
    return None


def stays_in(into: Path, clause: Clause, simulation: "Simulation") -> bool:
    """`cp --parents ../a` leaves its destination."""
    folder = simulation.disk.resolve(clause.env.absolute(into))
    return all(is_within(path, folder) for _, path in arrivals(simulation))


def broken_link(simulation: "Simulation", env: Environment) -> Pair | None:
    """The first relative link that would lead elsewhere from its new folder, and what it leads to now."""
    disk, before = simulation.disk, env.simulate(":").disk
    for source, path in arrivals(simulation):
        is_moved_link = disk.kind(path) == "link" and os.path.dirname(source) != os.path.dirname(path)
        if is_moved_link and before.peek(before.resolve(source)) not in (None, disk.peek(disk.resolve(path))):
            return source, before.resolve(source)
    return None
