"""What a command would read, write, delete or do to the system, told without running it."""

from ai_cli.core.records import Concern, Effects, Place, Risk
from ai_cli.safety.effects.disk import WALK_LIMIT, Disk
from ai_cli.safety.effects.findings import TOO_MANY
from ai_cli.safety.effects.interpreter import Interpreter
from ai_cli.safety.effects.ledger import Ledger
from ai_cli.safety.effects.scope import Scope
from ai_cli.shell.dialects import dialect_of
from ai_cli.shell.syntax import too_deep

__all__ = ["analyse"]

_STAND_IN = "1"  # serves as a number and as a name


def analyse(command: str, place: Place, walk_limit: int = WALK_LIMIT) -> Effects:
    """Predicts a command's effects without running it.

    Unless `unforeseen` says otherwise, all that would change lies within the targets.

    Raises `LimitError` for a command that is too long or too deeply nested.
    """
    effects = _analyse(command, place, walk_limit)
    if TOO_MANY in effects.unforeseen and walk_limit >= WALK_LIMIT:  # who sets a lower one wants only a hint
        unseen = Concern(Risk.HIGH, "there are too many files to check for keys and other protected ones")
        return effects._replace(concerns=(*effects.concerns, unseen))
    return effects


def _analyse(command: str, place: Place, walk_limit: int) -> Effects:
    if dialect_of(place.shell).family == "powershell":
        from ai_cli.safety.effects.powershell import follow

        return follow(command, place, walk_limit)
    ledger = _follow(command, place, walk_limit)
    effects = ledger.effects()
    if not ledger.unset:
        return effects
    if _acts(effects):
        empty = Concern(Risk.MEDIUM, f"${min(ledger.unset)} is not set, so it expands to nothing")
        return effects._replace(concerns=(*effects.concerns, empty))
    # `tee $LOG` only reads while LOG isn't set, but its author meant it to write.
    filled = place._replace(env={**place.env, **dict.fromkeys(ledger.unset, _STAND_IN)})
    if _acts(_follow(command, filled, walk_limit, (_STAND_IN,) * 9).effects()):
        ledger.vague += 1
        ledger.concern(
            Risk.MEDIUM, f"would do more than read if ${min(ledger.unset)} were set, which it isn't"
        )
    return ledger.effects()


def _acts(effects: Effects) -> bool:
    return bool(effects.changes_files or effects.beyond_files)


def _follow(command: str, place: Place, walk_limit: int, arguments: tuple[str, ...] = ()) -> Ledger:
    ledger = Ledger(Disk(walk_limit), place.cwd)
    if place.shell == "bash" and (start_up := place.env.get("BASH_ENV")):
        ledger.unknown_code(start_up, f"bash first runs {start_up}, which BASH_ENV names")
    options = f"{place.env.get('SHELLOPTS', '')}:{place.env.get('BASHOPTS', '')}".split(":")
    options = options if place.shell == "bash" else [place.shell]
    scope = Scope(
        place.cwd, place.env, place.variables, arguments=arguments, options=place.options.union(options)
    )
    try:
        Interpreter(ledger).run_text(command, scope)
    except RecursionError:
        raise too_deep() from None
    return ledger
