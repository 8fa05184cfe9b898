"""Runs commands on a simulated disk, to learn how they would leave the files. Nothing real is changed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ai_cli.core.errors import LimitError
from ai_cli.core.records import Effects, Place
from ai_cli.safety.effects.disk import Disk
from ai_cli.safety.effects.interpreter import Interpreter
from ai_cli.safety.effects.journal import Event, Journal, Source
from ai_cli.safety.effects.ledger import Ledger
from ai_cli.safety.effects.scope import Ends, Scope, widen
from ai_cli.safety.effects.values import is_known
from ai_cli.shell import syntax
from ai_cli.shell.dialects import dialect_of
from ai_cli.shell.parser import parse

WALK_LIMIT = 20_000  # folder entries looked at for one command


class Outcome(NamedTuple):
    """What one command of a simulation does."""

    effects: Effects
    events: tuple[Event, ...]
    sources: tuple[Source, ...]

    @property
    def skipped(self) -> tuple[tuple[str, str], ...]:
        """Source and destination of each file or folder that is left out because its name is taken.

        A member of an archive is given as the archive's path and the member's name, joined by a slash.
        """
        return tuple(dict.fromkeys((each.path, each.other) for each in self.events if each.kind == "skip"))

    @property
    def is_complete(self) -> bool:
        """False if unknown code, an undecided test or the walk limit may hide changes or skips."""
        return all(each.certain and each.kind not in ("unknown", "limit") for each in self.events)


class Simulation(NamedTuple):
    """The state after some commands, each taken to succeed. `then` extends it and leaves it as it is."""

    place: Place  # where it began
    disk: Disk
    scope: Scope
    outcomes: tuple[Outcome, ...] = ()
    last_site: int = 0

    @property
    def cwd(self) -> str:
        """The working folder, or the first one if a `cd` can't be followed."""
        return self.scope.cwd if is_known(self.scope.cwd) else self.place.cwd

    @property
    def last(self) -> Outcome:
        return self.outcomes[-1] if self.outcomes else Outcome(Effects(), (), ())

    @property
    def effects(self) -> Effects:
        """Those of the last command. `outcomes` has each command's."""
        return self.last.effects

    @property
    def skipped(self) -> tuple[tuple[str, str], ...]:
        """Those of all commands. `last.skipped` has the last one's."""
        return tuple(pair for outcome in self.outcomes for pair in outcome.skipped)

    @property
    def is_complete(self) -> bool:
        return is_known(self.scope.cwd) and all(outcome.is_complete for outcome in self.outcomes)

    def then(self, command: str, walk_limit: int = WALK_LIMIT) -> "Simulation":
        journal = Journal(is_on=True, first_site=self.last_site)
        ledger = Ledger(self.disk.fork(walk_limit), self.place.cwd, journal)
        scope = self.scope
        try:
            if dialect_of(self.place.shell).family == "powershell":
                from ai_cli.safety.effects.powershell import run

                scope = run(command, ledger, self.place._replace(cwd=scope.cwd))
            else:
                scope = _run(command, ledger, scope)
        except (LimitError, RecursionError):
            ledger.cannot_foresee("the command is too long to follow")
        if ledger.disk.exhausted:
            journal.events += [
                Event("limit", "", site + 1) for site in range(self.last_site, journal.last_site)
            ]
        doubted = ledger.disk.doubted
        events = tuple(
            each._replace(certain=False) if each.kind == "change" and each.position in doubted else each
            for each in journal.events
        )
        outcomes = (*self.outcomes, Outcome(ledger.effects(), events, tuple(journal.sources)))
        return Simulation(self.place, ledger.disk.fork(walk_limit), scope, outcomes, journal.last_site)


def simulate(commands: Sequence[str], place: Place, walk_limit: int = WALK_LIMIT) -> Simulation:
    """Follows commands in order, as if they were joined by `&&` and each succeeded."""
    simulation = Simulation(place, Disk(walk_limit), Scope(place.cwd, place.env))
    for command in commands:
        simulation = simulation.then(command, walk_limit)
    return simulation


def _run(command: str, ledger: Ledger, scope: Scope) -> Scope:
    shell = Interpreter(ledger)
    try:
        tree = parse(command)
    except syntax.ParseError as error:
        ledger.unparsed(error)
        return scope
    for chain in _chains(tree):
        for node in chain:
            ends = shell.run(node, scope)
            scope = _after(ends)
            ledger.disk.trust()
            if ends.succeeds is False:
                break
        if not any(end.live for end in ends.either):  # it has met `exit`
            break
    return scope


def _chains(node: syntax.Node) -> Iterator[list[syntax.Node]]:
    """The top-level commands, each split at its `&&`, so that no step is in doubt for following another."""
    if isinstance(node, syntax.Block):
        for item in node.items:
            yield from _chains(item)
    elif isinstance(node, syntax.Chain) and all(operator == "&&" for operator, _ in node.rest):
        yield [node.first, *(link for _, link in node.rest)]
    else:
        yield [node]


def _after(ends: Ends) -> Scope:
    return widen(ends.failure if ends.succeeds is False else ends.success)._replace(live=True)
