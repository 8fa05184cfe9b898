"""A rename that changes only a name's letter case or Unicode form, on a disk that ignores those."""

from ai_cli.core.records import Act, Step, Target
from ai_cli.core.spelling import folded
from ai_cli.safety.effects.disk import join, parent_of
from ai_cli.safety.effects.ledger import Ledger
from ai_cli.safety.effects.scope import Scope


def note_respelling(
    ledger: Ledger, source: str | None, destination: str, scope: Scope, skips: bool = False
) -> bool:
    """Notes a rename to another spelling of the same name, and says whether it is one.

    A program that `skips` names that are taken finds this one taken.
    """
    name = destination.rstrip("/").rpartition("/")[2]
    if not source or folded(name) != folded(old := source.rpartition("/")[2]) or name == old:
        return False
    if not (entry := ledger.disk.entry(source)) or ledger.path(destination, scope, follow=False) != source:
        return False
    is_folder, path = entry.kind == "folder", join(parent_of(source), name)
    if skips:
        ledger.note_skip(source, path, scope)
    happens = ledger.change(Step(Target(path, Act.WRITE, is_folder, source), is_folder), scope, not skips)
    ledger.change(Step(Target(source, Act.MOVE, is_folder)), scope, happens)
    return True
