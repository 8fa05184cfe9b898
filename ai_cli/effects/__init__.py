"""What a command would read, write, delete or do to the system, told without running it."""

from ai_cli.effects.changes import predict_changes
from ai_cli.effects.disk import WALK_LIMIT, Disk
from ai_cli.effects.interpreter import Interpreter
from ai_cli.effects.ledger import Ledger
from ai_cli.effects.scope import Scope
from ai_cli.records import Effects, Place
from ai_cli.shell.syntax import too_deep

__all__ = ["analyse", "predict_changes"]


def analyse(command: str, place: Place, walk_limit: int = WALK_LIMIT) -> Effects:
    """Unless `unforeseen` says otherwise, all that would change lies within the targets.

    Raises `LimitError` for a command that is too long or too deeply nested.
    """
    ledger = Ledger(Disk(walk_limit), place.cwd)
    if start_up := place.env.get("BASH_ENV"):
        ledger.unknown_code(start_up, f"bash first runs {start_up}, which BASH_ENV names")
    options = f"{place.env.get('SHELLOPTS', '')}:{place.env.get('BASHOPTS', '')}".split(":")
    try:
        Interpreter(ledger).run_text(command, Scope(place.cwd, place.env, options=frozenset(options)))
    except RecursionError:
        raise too_deep() from None
    return ledger.effects()
