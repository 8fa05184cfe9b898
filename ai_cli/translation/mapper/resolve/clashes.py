"""Finds the files that a no-clobber command would leave out, and decides what is to become of them.

A pattern takes part through its slot `clash`; `docs/patterns.md` lists the values.
"""

import os
from typing import TYPE_CHECKING

from ai_cli.core.formatting import some_of
from ai_cli.core.paths import relative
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
from ai_cli.translation.mapper.render import steps
from ai_cli.translation.mapper.resolve import transfers
from ai_cli.translation.mapper.resolve.transfers import Pair

if TYPE_CHECKING:
    from ai_cli.safety.simulation import Simulation

_NO_CLOBBER = {"cp": "n", "mv": "n", "unzip": "n", "tar": "k"}
_NO_CLOBBER_LONG = ("--no-clobber", "--ignore-existing", "--skip-old-files", "--update=none")
_CHOICES = {  # with the words that ask for each
    "folders": "keeping their folders",
    "keep": "keeping both",
    "replace": "overwriting",
    "skip": "skipping those that exist",
}


def without_silent_skips(clause: Clause) -> Clause:
    """The clause to use, so that no file is skipped silently. Asks where the request doesn't say how."""
    reading = clause.reading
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
    for event in (event for event in simulation.last.events if event.kind == "blocked"):
        name = _shown(event.path, clause.env)
        raise Declined(f"{name} is a file, so no folder can have that name. Rename it first.", "clash")
    clashes, is_known = transfers.differing(simulation), simulation.last.is_complete
    into = reading.slots.get(reading.pattern.does.into)
    if isinstance(into, Path) and not transfers.stays_in(into, plain, simulation):
        raise Declined(
            f"That would put files outside {into}. Go to the folder that holds them first.", "outside-named"
        )
    if is_known and not clashes and (overwriting := _harmlessly_overwriting(plain, simulation)):
        return overwriting
    if is_backup:
        return _as_backup(plain, clashes, simulation) if clashes or not is_known else plain
    if clashes and said != "skip":
        return _chosen(plain, clashes, simulation, said)
    if not (is_known or said):
        return next((_with(plain, choice) for choice in ("keep", "ask") if _has_form(plain, choice)), plain)
    return _relinked(plain, simulation) or _as_said(plain, said, is_needed=not is_known)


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
    paths = [path for path in only(Path, *values) if not isinstance(path, Glob)]
    return paths if len(paths) == len(values) else []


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


def _harmlessly_overwriting(plain: Clause, simulation: "Simulation") -> Clause | None:
    """Where nothing differs, and yet the form for skipping would leave something out."""
    if _merges_in_powershell(plain, simulation):
        return _with(plain, "replace")
    if not transfers.respells(simulation):
        return None
    if _has_form(plain, "replace"):
        return _with(plain, "replace")
    if dialect_of(plain.env.place.shell).family == "powershell":  # whose Rename-Item takes a new spelling
        return None
    raise Declined("This disk ignores letter case, so the new name seems taken. Use `mv -f`.", "clash")


def _merges_in_powershell(clause: Clause, simulation: "Simulation") -> bool:
    """cp adds to a folder that is there, while PowerShell's form for skipping leaves out all of it."""
    reading, env = clause
    into = reading.slots.get(reading.pattern.does.into)
    is_powershell = dialect_of(env.place.shell).family == "powershell"
    if not (is_powershell and isinstance(into, Path) and env.is_folder(into)):
        return False
    folder = simulation.disk.resolve(env.absolute(into))
    return any(os.path.dirname(path) != folder for _, path in transfers.arrivals(simulation))


def _keeps_folders(plain: Clause) -> bool:
    """Whether the sources' own folders keep them apart, and inside the destination."""
    into = plain.reading.slots.get(plain.reading.pattern.does.into)
    simulation = _simulate(_with(plain, "folders")) if _has_form(plain, "folders") else None
    if not (simulation and isinstance(into, Path)) or transfers.differing(simulation):
        return False
    return transfers.stays_in(into, plain, simulation)


def _as_backup(plain: Clause, clashes: list[Pair], simulation: "Simulation") -> Clause:
    rivals = transfers.rivals(clashes, simulation)
    if rivals and _keeps_folders(plain):
        return _with(plain, "folders")
    if _has_form(plain, "keep"):
        return _with(plain, "keep")
    return _with(_to_free_name(plain), "folders" if rivals else "skip")


def _to_free_name(clause: Clause) -> Clause:
    """Numbers the backup's name, or puts it in a numbered folder inside the one that was given."""
    pattern, slots = clause.reading
    slot = pattern.does.to or pattern.does.into
    if not isinstance(slots.get(slot), Path):
        raise Declined("An earlier backup is in the way. Name a new folder for this one.", "clash")
    start = str(slots[slot]).rstrip("/") + ("." if pattern.does.to else "/")
    free = (NewPath if pattern.does.to else Path)(clause.env.numbered(start))
    return clause._replace(reading=Reading(pattern, slots | {slot: free}))


def _chosen(plain: Clause, clashes: list[Pair], simulation: "Simulation", said: str) -> Clause:
    env, rivals = plain.env, transfers.rivals(clashes, simulation)
    sources = {source for source, _ in transfers.arrivals(simulation) + clashes}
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
        problem = f"{some_of(names)} {'are' if names[1:] else 'is'} there already."
    if len(choices) == 1:
        way_out = f', or add "{_CHOICES["skip"]}"' * ("clash" in plain.reading.pattern.slots)
        raise Declined(f"{problem} Rename or move one of them first{way_out}.", "clash")
    *others, last = (f'"{_CHOICES[choice]}"' for choice in choices)
    question = f"{problem} What should happen? Add {', '.join(others)} or {last}."
    return _with(plain, env.either(question, *choices, code="clash", labels=[_CHOICES[it] for it in choices]))


def _relinked(plain: Clause, simulation: "Simulation") -> Clause | None:
    """Recreates links that would lead elsewhere from their new folder, or declines if it can't."""
    if not (broken := transfers.broken_link(simulation, plain.env)):
        return None
    are_links = all(simulation.disk.kind(path) == "link" for _, path in transfers.arrivals(simulation))
    if are_links and not simulation.last.skipped and _has_form(plain, "relink"):
        return _with(plain, "relink")
    link, target = (_shown(path, plain.env) for path in broken)
    problem = f"The link {link} would no longer lead to {target}."
    raise Declined(f"{problem} Leave it out, and create a new link to {target} there.", "broken-link")


def _shown(path: str, env: Environment) -> str:
    return relative(path, os.path.realpath(env.place.cwd))
