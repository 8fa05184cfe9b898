"""Follows a step on the simulated disk, so that the next one is read against the files as they will be."""

from contextlib import suppress

from ai_cli.core.paths import relative
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.plan import Clause
from ai_cli.translation.mapper.meaning.values import Declined, Glob, NewPath, Path, only
from ai_cli.translation.mapper.render import ways
from ai_cli.translation.mapper.render.commands import as_text, describe
from ai_cli.translation.mapper.render.ranking import MOST_NAMED
from ai_cli.translation.mapper.render.steps import render
from ai_cli.translation.mapper.resolve import transfers


def after(clause: Clause) -> Environment:
    reading, env = clause
    if clause.action == "query":
        return env
    if env.simulation or clause.action != "opaque" or reading.pattern.category in ("files", "text"):
        with suppress(Declined):  # it is raised again if this parse is chosen
            env = env._replace(simulation=env.simulate(render(*clause).command))
    env = env._replace(made=(*env.made, *_declared(clause)), is_changed=True)
    if folder := reading.slots.get(reading.pattern.enters):
        return env._replace(place=env.place._replace(cwd=env.absolute(as_text(folder, env))))
    return env


def moved_files(env: Environment) -> tuple[Path, ...]:
    """Where the last step has put the files that it moved. None if they are many, or not all known."""
    if not (env.simulation and env.simulation.last.is_complete) or env.simulation.last.skipped:
        return ()
    moved = {path for _, path in transfers.arrivals(env.simulation)}
    cwd = env.simulation.disk.resolve(env.place.cwd)
    paths = tuple(Path(relative(path, cwd)) for path in sorted(moved) if env.exists(path))
    return paths if len(paths) <= MOST_NAMED else ()


def result_of(clause: Clause) -> Path | None:
    """The one new path that the step makes of one source, as its pattern `gives` it."""
    (pattern, slots), env = clause
    sources = [path for path in clause.sources if not isinstance(path, NewPath)]
    if not any(way.gives for way in pattern.ways) or len(sources) != 1 or isinstance(sources[0], Glob):
        return None
    slots = dict.fromkeys(pattern.slots) | dict(pattern.defaults) | slots
    try:
        path = describe(ways.choose(pattern, slots, env, is_piped=False).gives, slots, env)
    except Declined:
        return None
    is_folder = path.endswith("/") or _takes_folder(clause)
    arrives = "clash" in clause.reading.slots or not env.exists(path)  # the slot is empty for skipping
    return Path(path.rstrip("/") + "/" * is_folder) if path and arrives else None


def _takes_folder(clause: Clause) -> bool:
    return clause.action in ("copy", "move") and any(map(clause.env.is_folder, clause.sources))


def _declared(clause: Clause) -> list[str]:
    """The paths that the pattern says it makes. The simulation can't see those of a program like git."""
    (pattern, slots), env = clause
    made = [env.absolute(result) + "/" * result.endswith("/")] if (result := result_of(clause)) else []
    for name, value in slots.items():
        for path in only(Path if name == pattern.makes else NewPath, value):
            made.append(env.absolute(path) + "/" * (name == pattern.makes or _takes_folder(clause)))
    return made
