"""Finds the files that a no-clobber command would leave out, and settles what is to become of them.

A pattern takes part through its slot `clash`; `docs/patterns.md` lists the values.
"""

import os
from itertools import count
from typing import TYPE_CHECKING

from ai_cli.core.paths import is_within, relative
from ai_cli.shell.dialects import dialect_of
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.patterns import Pattern
from ai_cli.translation.mapper.meaning.plan import Clause
from ai_cli.translation.mapper.meaning.values import (
    Declined,
    Glob,
    NewPath,
    Path,
    Reading,
    Term,
    listed,
    only,
)
from ai_cli.translation.mapper.render import steps, ways
from ai_cli.translation.mapper.render.commands import as_text, describe

if TYPE_CHECKING:
    from ai_cli.safety.simulation import Simulation

Pair = tuple[str, str]  # a source and its destination, as absolute paths

_NO_CLOBBER = {"cp": "n", "mv": "n", "unzip": "n", "tar": "k"}
_NO_CLOBBER_LONG = ("--no-clobber", "--ignore-existing", "--skip-old-files", "--update=none")
_CHOICES = {  # with the words that ask for each
    "folders": "keeping their folders",
    "keep": "keeping both",
    "replace": "overwriting",
    "skip": "skipping those that exist",
}
_MOST_COMPARED = 64 << 20  # bytes; beyond that, files are equal only if their sizes and times are
_MOST_NAMED = 3


def settle(clause: Clause) -> Clause:
    """The clause to use, so that no file is skipped silently. Asks where the request doesn't say how."""
    reading = clause.reading
    if "new-file" in reading.pattern.traits:
        return _to_new_file(clause)
    if reading.pattern.does.action == "write" and reading.pattern.does.into:
        _check_fetched_names(clause)
    if not ("clash" in reading.pattern.slots or _has_no_clobber_flag(reading.pattern)):
        return clause
    said = term.meaning if isinstance(term := reading.slots.get("clash"), Term) else ""
    is_backup = bool(reading.slots.get("backup")) and not said
    if _is_taken_by_folder(clause):
        if is_backup:
            return _to_free_name(clause)
        name = reading.slots[reading.pattern.does.to]
        raise Declined(f'The folder {name} is there already. Give another name, or say "into".', "clash")
    plain = _with(clause, "skip")
    if _is_plainly_free(clause) or not (simulation := _simulate(plain)):
        return _as_said(plain, said, is_needed=False)
    clashes, is_known = _differing(simulation), simulation.last.is_complete
    if isinstance(into := reading.slots.get(reading.pattern.does.into), Path) and not _stays_in(
        into, plain, simulation
    ):
        raise Declined(
            f"That would put files outside {into}. Go to the folder that holds them first.", "outside-named"
        )
    if is_known and not clashes and _merges_in_powershell(plain, simulation):
        return _with(plain, "replace")  # nothing differs
    if is_backup:
        return _as_backup(plain, clashes, simulation) if clashes or not is_known else plain
    if clashes and said != "skip":
        return _chosen(plain, clashes, simulation, said)
    if not (is_known or said):
        return next((_with(plain, choice) for choice in ("keep", "ask") if _has_form(plain, choice)), plain)
    return _relinked(plain, simulation) or _as_said(plain, said, is_needed=not is_known)


def _to_new_file(clause: Clause) -> Clause:
    """Where the file to create has content already, asks whether to number the new one or replace that."""
    (pattern, slots), env = clause.reading, clause.env
    if not (outputs := only(str, slots.get(pattern.does.to))):
        filled = steps.slots_of(clause.reading, env, is_piped=False)
        path = describe(ways.choose(pattern, filled, env, is_piped=False).gives, filled, env)
        if taken := _in_the_way(path, env):
            raise Declined(f"{taken} is there already. Rename or move it first.", "clash")
        return clause
    filled_paths = (it for it in outputs if env.is_link(it) or env.is_folder(it) or env.text_of(it, 1))
    if not (taken := next(filled_paths, "")):
        return clause
    sources = (path for slot in pattern.does.sources for path in listed(slots.get(slot)))
    inputs = [os.path.realpath(env.absolute(path)) for path in sources if isinstance(path, str)]
    is_folder = env.is_folder(taken) and not env.is_link(taken)
    if outputs[1:] or is_folder or os.path.realpath(env.absolute(taken)) in inputs:
        raise Declined(f"{taken} is there already. Give the new file another name.", "clash")
    folder, name = os.path.split(taken)
    stem, dot, ending = name[1:].partition(".")
    numbered = (os.path.join(folder, f"{name[0]}{stem}-{number}{dot}{ending}") for number in count(2))
    free = NewPath(next(path for path in numbered if not env.exists(path)))
    renamed = clause._replace(reading=Reading(pattern, slots | {pattern.does.to: free}))
    question = f"{taken} is there already. Use another name, such as {free}, or replace it?"
    return clause if "over" in slots else env.either(question, renamed, clause, code="clash")


def _in_the_way(path: str, env: Environment) -> str:
    """The path, if it exists. `*.jpg` stands for the names of the files beside it, with that extension."""
    folder, star, ending = path.partition("*")
    others = (name for name in env.names_in(folder or ".") if not name.endswith(ending)) if star else ()
    paths = [folder + os.path.splitext(name)[0] + ending for name in others] if star else [path]
    return next((each for each in paths if each and env.exists(each)), "")


def _check_fetched_names(clause: Clause) -> None:
    """What is fetched from elsewhere keeps its name, and curl, scp and docker cp overwrite without asking."""
    (pattern, slots), env = clause
    if steps.render(*clause).command.startswith("wget"):  # it numbers the new file
        return
    into = as_text(slots.get(pattern.does.into, "."), env)
    for source in filter(None, map(slots.get, pattern.does.sources)):
        name = os.path.basename(as_text(source, env).partition("?")[0].rpartition(":")[2].rstrip("/"))
        if name.strip(".") and env.exists(path := os.path.normpath(os.path.join(into, name))):
            raise Declined(
                f'{path} is there already. Add "to" and the name that the file is to get.', "clash"
            )


def _as_said(plain: Clause, said: str, is_needed: bool) -> Clause:
    if said not in ("", "skip") and _has_form(plain, said):
        return _with(plain, said)
    if said not in ("", "skip") and is_needed:
        raise Declined(f'I have no offline command for "{_CHOICES[said]}" here. Leave that out.', "clash")
    return plain


def _has_no_clobber_flag(pattern: Pattern) -> bool:
    for template in (text for way in pattern.ways for text in way.commands.values()):
        letter = ""
        for word in template.replace("'", " ").split():
            if word in _NO_CLOBBER_LONG or (letter and word[0] == "-" != word[1:2] and letter in word):
                return True
            letter = _NO_CLOBBER.get(word, letter if word[0] == "-" else "")
    return False


def _with(clause: Clause, choice: str) -> Clause:
    """Skipping is what a pattern does by default, so that choice leaves the slot empty."""
    slots = {name: value for name, value in clause.reading.slots.items() if name != "clash"}
    if choice != "skip":
        slots["clash"] = Term(choice, {})
    return clause._replace(reading=Reading(clause.reading.pattern, slots))


def _named_sources(reading: Reading) -> list[Path]:
    """Empty if they are a set or a glob."""
    values = [value for slot in reading.pattern.does.sources for value in listed(reading.slots.get(slot))]
    return (
        only(Path, *values) if all(isinstance(it, Path) and not isinstance(it, Glob) for it in values) else []
    )


def _is_taken_by_folder(clause: Clause) -> bool:
    """cp and BSD's mv would put the source inside that folder, under its old name."""
    reading, env = clause
    does, sources = reading.pattern.does, _named_sources(reading)
    to = reading.slots.get(does.to)
    if does.action not in ("copy", "move") or not (sources and isinstance(to, Path) and env.is_folder(to)):
        return False
    return env.absolute(to).lower() != env.absolute(sources[0]).lower()


def _is_plainly_free(clause: Clause) -> bool:
    """A look at named files, which saves loading the simulation."""
    reading, env = clause
    does, sources = reading.pattern.does, _named_sources(reading)
    if does.action not in ("copy", "move") or not sources or any(map(env.is_link, sources)):
        return False
    if isinstance(to := reading.slots.get(does.to), Path):
        return not env.exists(to)
    # Only `gives` tells that each source arrives there under its own name.
    if does.into not in reading.slots or not all(way.gives for way in reading.pattern.ways):
        return False
    into = reading.slots[does.into]
    folder = into.meaning if isinstance(into, Term) else str(into)
    targets = {os.path.join(folder, os.path.basename(env.absolute(path))) for path in sources}
    return len(targets) == len(sources) and not any(map(env.exists, targets))


def _simulate(clause: Clause) -> "Simulation | None":
    """Follows the GNU form, whose files are those of every other form."""
    env = clause.env._replace(place=clause.env.place._replace(shell="bash"), dialect="gnu")
    try:
        return env.simulate(steps.render(clause.reading, env).command)
    except Declined:
        return None


def _command(clause: Clause) -> str:
    """As it would be proposed; empty if these tools have no form for it."""
    try:
        if dialect_of(clause.env.place.shell).family == "powershell":
            from ai_cli.translation.mapper.render import powershell

            return powershell.render(*clause).command
        return steps.render(*clause).command
    except Declined:
        return ""


def _has_form(plain: Clause, choice: str) -> bool:
    """A pattern offers a choice through a way that names it, or through a filter that knows it."""
    return _command(_with(plain, choice)) not in ("", _command(plain))


def _arrivals(simulation: "Simulation") -> list[Pair]:
    targets = (event.step.target for event in simulation.last.events if event.kind == "change" and event.step)
    return [(target.source, target.path) for target in targets if target.source]


def _differing(simulation: "Simulation") -> list[Pair]:
    """What is skipped, but for copies whose content is at the destination already."""
    import filecmp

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
                is_equal = is_alike and filecmp.cmp(one.origin, other.origin, shallow=allowance < 0)
            except OSError:
                pass  # what can't be read may differ
        if not is_equal:
            pairs.append(pair)
    return pairs


def _is_respelt(source: str, path: str) -> bool:
    """Where letter case doesn't count, a file's new spelling seems to be taken."""
    folder, name = os.path.split(path)
    return source.lower() == path.lower() and os.path.lexists(path) and name not in os.listdir(folder)


def _merges_in_powershell(clause: Clause, simulation: "Simulation") -> bool:
    """cp adds to a folder that is there, while PowerShell's form for skipping leaves out all of it."""
    reading, env = clause
    into = reading.slots.get(reading.pattern.does.into)
    if dialect_of(env.place.shell).family != "powershell" or not (
        isinstance(into, Path) and env.is_folder(into)
    ):
        return False
    folder = simulation.disk.resolve(env.absolute(into))
    return any(os.path.dirname(path) != folder for _, path in _arrivals(simulation))


def _rivals(clashes: list[Pair], simulation: "Simulation") -> tuple[str, str, str] | None:
    """Two sources that would get one name, and that name."""
    first: dict[str, str] = {}
    for source, path in _arrivals(simulation) + clashes:
        if first.setdefault(path, source) != source:
            return first[path], source, path
    return None


def _keeps_folders(plain: Clause) -> bool:
    """Whether the sources' own folders keep them apart, and inside the destination."""
    into = plain.reading.slots.get(plain.reading.pattern.does.into)
    simulation = _simulate(_with(plain, "folders")) if _has_form(plain, "folders") else None
    if not (simulation and isinstance(into, Path)) or _differing(simulation):
        return False
    return _stays_in(into, plain, simulation)


def _stays_in(into: Path, clause: Clause, simulation: "Simulation") -> bool:
    """`cp --parents ../a` leaves its destination."""
    folder = simulation.disk.resolve(clause.env.absolute(into))
    return all(is_within(path, folder) for _, path in _arrivals(simulation))


def _as_backup(plain: Clause, clashes: list[Pair], simulation: "Simulation") -> Clause:
    rivals = _rivals(clashes, simulation)
    if rivals and _keeps_folders(plain):
        return _with(plain, "folders")
    if _has_form(plain, "keep"):
        return _with(plain, "keep")
    return _with(_to_free_name(plain), "folders" if rivals else "skip")


def _to_free_name(clause: Clause) -> Clause:
    """Numbers the backup's name, or puts it in a numbered folder inside the one that was given."""
    (pattern, slots), number = clause.reading, 2
    slot = pattern.does.to or pattern.does.into
    if not isinstance(slots.get(slot), Path):
        raise Declined("An earlier backup is in the way. Name a new folder for this one.", "clash")
    start = str(slots[slot]).rstrip("/") + ("." if pattern.does.to else "/")
    while clause.env.exists(f"{start}{number}"):
        number += 1
    free = (NewPath if pattern.does.to else Path)(f"{start}{number}")
    return clause._replace(reading=Reading(pattern, slots | {slot: free}))


def _chosen(plain: Clause, clashes: list[Pair], simulation: "Simulation", said: str) -> Clause:
    env, rivals = plain.env, _rivals(clashes, simulation)
    sources = {source for source, _ in _arrivals(simulation) + clashes}
    if chain := next((pair for pair in clashes if pair[1] in sources), None):
        source, path = (_shown(each, env) for each in chain)
        problem = f"{source} would take the place of {path}, which is one of those files too."
        raise Declined(f'{problem} Do {path} first, or add "{_CHOICES["skip"]}".', "clash")
    # Replacing would lose one of two sources, and mv and cp don't replace a folder.
    can_replace = not rivals and all(
        simulation.disk.kind(path) != "folder" for pair in clashes for path in pair
    )
    if said == "keep" or (said and can_replace):
        return _as_said(plain, said, is_needed=True)
    choices = ["folders"] if rivals and _keeps_folders(plain) else []
    choices += ["keep", "replace"] if can_replace else ["keep"]
    choices = [choice for choice in choices if _has_form(plain, choice)] + ["skip"]
    if rivals:
        problem = "{} and {} would both become {}.".format(*(_shown(path, env) for path in rivals))
    else:
        names = [_shown(path, env) for _, path in clashes]
        more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
        problem = f"{', '.join(names[:_MOST_NAMED])}{more} {'are' if names[1:] else 'is'} there already."
    if len(choices) == 1:
        way_out = f', or add "{_CHOICES["skip"]}"' * ("clash" in plain.reading.pattern.slots)
        raise Declined(f"{problem} Rename or move one of them first{way_out}.", "clash")
    *others, last = (f'"{_CHOICES[choice]}"' for choice in choices)
    question = f"{problem} What should happen? Add {', '.join(others)} or {last}."
    return _with(plain, env.either(question, *choices, code="clash"))


def _relinked(plain: Clause, simulation: "Simulation") -> Clause | None:
    """A relative symlink leads elsewhere once it is in another folder, so it is recreated there."""
    disk, env, arrivals = simulation.disk, plain.env, _arrivals(simulation)
    links = [(source, path) for source, path in arrivals if disk.kind(path) == "link"]
    before = env.simulate(":").disk
    for source, path in links:
        target = before.resolve(source)
        is_broken = before.peek(target) not in (None, disk.peek(disk.resolve(path)))
        if is_broken and os.path.dirname(source) != os.path.dirname(path):
            if len(links) == len(arrivals) and not simulation.last.skipped and _has_form(plain, "relink"):
                return _with(plain, "relink")
            link, target = _shown(source, env), _shown(target, env)
            problem = f"The link {link} would no longer lead to {target}."
            raise Declined(f"{problem} Leave it out, and create a new link to {target} there.", "broken-link")
    return None


def _shown(path: str, env: Environment) -> str:
    return relative(path, os.path.realpath(env.place.cwd))
