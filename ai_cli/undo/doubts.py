"""Which changes of an unwatched run may be someone else's. Undo asks about those."""

from typing import NamedTuple

from ai_cli.core.paths import relative
from ai_cli.undo.checkpoints.projects import lies_in_rebuildable
from ai_cli.undo.journal import Op, Record
from ai_cli.undo.leases import has_writer
from ai_cli.undo.state import is_folder, observe


class Doubts(NamedTuple):
    """A deletion or a move is in no doubt, since taking it back loses nothing."""

    cwd: str
    is_shared: bool  # a person or another command had the time to change files too
    cut_off_at: int | None
    has_lost_data: bool  # that wasn't saved

    def about(self, steps: dict[int, Record]) -> list[Record]:
        changes = ((n, step) for n, step in steps.items() if step.op not in (Op.FOLDER_TIME, Op.MOVED))
        return [Record(Op.DOUBT, other=why, kept=n) for n, step in changes if (why := self._why(step))]

    def _why(self, step: Record) -> str:
        state = observe(step.path)
        if not state or is_folder(state):
            return ""
        if self.has_lost_data and state.is_file and step.op is Op.NAME:
            return "may be the only copy of something that wasn't saved"
        if "/.git/objects/" in step.path or lies_in_rebuildable(relative(step.path, self.cwd)):
            return ""
        if self.is_shared:
            return "changed while the command ran, perhaps by you or another program"
        if self.cut_off_at and state.ctime > self.cut_off_at:
            return "changed after the run was cut off"
        return (
            "another program had it open for writing"
            if state.is_file and has_writer(step.path, state)
            else ""
        )
