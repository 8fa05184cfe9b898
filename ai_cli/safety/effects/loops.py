"""Commands that repeat: loops, and a command run for each path that a search finds."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from ai_cli.core.records import Risk
from ai_cli.safety.effects.disk import WALK_LIMIT
from ai_cli.safety.effects.scope import Ends, Scope, any_live, distinct, widen
from ai_cli.safety.effects.secret_files import is_secret
from ai_cli.safety.effects.values import NAMES, SPLIT, UNKNOWN, Stream, is_known, may_be_flag, unknown_from
from ai_cli.shell import syntax

if TYPE_CHECKING:
    from ai_cli.safety.effects.interpreter import Interpreter

_Found = TypeVar("_Found")
_MAX_LISTED = 2000  # characters of a list that is followed even for a reader, since it may name a secret


def for_each(
    shell: "Interpreter",
    source: Stream,
    try_samples: Callable[[list[str]], object],
    search: Callable[[], list[_Found] | None],
    act: Callable[[list[_Found]], object],
    secrets_among: Callable[[list[_Found]], list[_Found]] | None = None,
) -> None:
    """Judges a command on stand-ins first, so that a search is walked only when its paths matter.

    The stand-ins also give the level when nothing matches today.
    """
    ledger = shell.ledger
    checkpoint, vague, targets = ledger.checkpoint(), ledger.vague, len(ledger.targets)
    calls = len(ledger.calls)
    shell.output.append(Stream(source.unknown))
    with ledger.selection():
        ledger.sweeps |= source.sweeps
        try_samples(list(source.samples or [source.unknown]))
        if ledger.vague > vague or len(ledger.targets) > targets:
            ledger.vague += 1
        elif source.samples or not 0 < len(source.text() or "") < _MAX_LISTED:
            if not shell.over_budget and any(call.reads for call in ledger.calls[calls:]):
                with ledger.disk.separate_budget(WALK_LIMIT):
                    allowance, items = ledger.disk.allowance, search() or []
                    shell.steps += (allowance - ledger.disk.allowance) // 100
                if (
                    secrets := secrets_among(items)
                    if secrets_among
                    else [i for i in items if is_secret(str(i))]
                ):
                    act(secrets)
            return
        found = None if shell.over_budget else search()
        if found is None:
            return
        if not ledger.disk.exhausted:
            ledger.roll_back(checkpoint, keep_concerns=not found)
        with shell.perhaps(not source.exact):
            act(found)
        if source.filtered and found and len(ledger.targets) > targets:
            ledger.concern(
                Risk.MEDIUM, "a filter picks among the files shown, so it may change only some of them"
            )
        if shell.over_budget:
            ledger.cannot_foresee("there are too many files to follow one by one")


def run_for(shell: "Interpreter", node: syntax.For, scope: Scope) -> Ends:
    with shell.ledger.selection(False):
        expander = shell.expander(scope)
        items = expander.words(node.words)
        shell.ledger.selecting |= expander.selected
        if any(SPLIT in item for item in items):
            shell.ledger.selecting = True
            vague = [item.replace(SPLIT, "") for item in items]
            ends = _iterate(shell, node.name, vague, node.body, expander.scope, certain=False)
            later = [UNKNOWN if any(map(may_be_flag, items)) else NAMES]
            return _repeat(shell, lambda s: _iterate(shell, node.name, later, node.body, s), ends.either)
        if not items:
            _iterate(shell, node.name, [UNKNOWN], node.body, expander.scope.dead())
        return _iterate(shell, node.name, items, node.body, expander.scope)


def _iterate(
    shell: "Interpreter", name: str, items: list[str], body: syntax.Node, scope: Scope, certain: bool = True
) -> Ends:
    scopes = [scope]
    with shell.catching("break") as left:
        for item in items:
            over_budget = shell.over_budget
            value = unknown_from(item) if over_budget else item
            with shell.catching("continue") as skipped:
                ends = shell.run_in(body, distinct(shell.assign(s, name, value) for s in scopes), certain)
            scopes = distinct(ends.either + skipped)
            if over_budget:
                shell.ledger.cannot_foresee("a loop is too long to follow to its end")
                break
    scopes = distinct(scopes + left)
    return Ends(scopes, scopes)


def run_while(shell: "Interpreter", node: syntax.While, scope: Scope) -> Ends:
    if shell.stdin.samples and (reader := _line_reader(node)):
        return _read_each(shell, node, scope, *reader)

    def turn(start: Scope) -> Ends:
        with shell.catching("break", "continue") as jumped, shell.ledger.selection():
            tested = shell.run(node.condition, start)
            ends = shell.run_in(node.body, tested.failure if node.until else tested.success, certain=False)
        scopes = distinct(tested.either + ends.either + jumped)
        return Ends(scopes, scopes)

    return _repeat(shell, turn, [*turn(scope).either, scope])


def _repeat(shell: "Interpreter", turn: Callable[[Scope], Ends], scopes: list[Scope]) -> Ends:
    """Any number of further turns: whatever a turn changes becomes unknown, until nothing more does."""
    scope = widen(distinct(scopes))
    while True:
        with shell.perhaps():
            after = widen(distinct([scope, *turn(scope).either]))
        if after == scope or not any_live([after]):
            return Ends.of(scope)
        scope = after


def _line_reader(node: syntax.While) -> tuple[str, str, bool] | None:
    """For `while [IFS=] read [-r] [-d ''] name`: the name, what ends an item, and if it is taken as it is."""
    if node.until or not isinstance(node.condition, syntax.Simple) or node.condition.redirects:
        return None
    *words, name = [word.source for word in node.condition.words] or [""]
    whole = words[:1] in (["IFS="], ["IFS=''"], ['IFS=""'])
    options = " ".join(words[whole:]).replace('""', "''").replace("$'\\0'", "''")
    forms = ("read", "read -r", "read -d ''", "read -r -d ''", "read -rd ''", "read -d '' -r")
    if options not in forms or not name.isidentifier():
        return None
    return name, "\0" if "d ''" in options else "\n", whole and "-r" in options


def _read_each(
    shell: "Interpreter", node: syntax.While, scope: Scope, name: str, end: str, raw: bool
) -> Ends:
    source, results = shell.stdin, [scope]

    def search() -> list[str] | None:
        text = source.text()
        items = None if text is None else text.split(end)[:-1]
        plain = all(is_known(i) and (raw or (i == i.strip() and "\\" not in i)) for i in items or ())
        return items if plain else None

    def act(items: list[str], start: Scope = scope) -> None:
        outer, shell.ledger.knows_order = shell.ledger.knows_order, source.ordered
        with shell.reading(Stream(source.unknown)):
            ends = _iterate(shell, name, items, node.body, start)
        shell.ledger.knows_order = outer
        results.extend(each._replace(live=scope.live) for each in ends.either)

    for_each(shell, source, lambda samples: act(samples * 2, scope.dead()), search, act)
    return Ends.of(widen(results))
