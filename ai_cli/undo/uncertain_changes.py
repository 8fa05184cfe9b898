"""Which changes of an unwatched run undo asks about: those that may be another's, or an only copy."""

from typing import NamedTuple

from ai_cli.core.paths import relative
from ai_cli.undo.checkpoints.projects import lies_in_rebuildable
from ai_cli.undo.creation_time import creation_time
from ai_cli.undo.journal import Op, Record
from ai_cli.undo.leases import has_writer
from ai_cli.undo.state import FileState, Inode, is_folder, observe


class UncertainChanges(NamedTuple):
    """What is known of a run. A deletion or a move is never uncertain: taking it back loses nothing."""

    cwd: str
    started: int  # 0 where all was foreseen, so that nothing can have been moved in unsaved
    is_shared: bool  # a person or another command had the time to change files too
    cut_off_at: int | None
    has_lost_data: bool = False  # that wasn't saved

    def records_for(self, steps: dict[int, Record]) -> list[Record]:
        known = {step.state.inode for step in steps.values() if step.state}
        changes = ((n, step) for n, step in steps.items() if step.op not in (Op.FOLDER_TIME, Op.MOVED))
        return [Record(Op.DOUBT, other=why, kept=n) for n, step in changes if (why := self._why(step, known))]

    def _why(self, step: Record, known: set[Inode]) -> str:
        state = observe(step.path)
        if not state or is_folder(state):
            return ""
        if state.is_file and step.op is Op.NAME:
            if self.has_lost_data:
                return "may be the only copy of something that wasn't saved"
            if state.inode not in known and self._was_moved_in(step.path, state):
                return "was moved here from a place that wasn't saved, and may be the only copy"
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

    def _was_moved_in(self, path: str, state: FileState) -> bool:
        return (
            bool(self.started) and not state.is_shared and (creation_time(path) or state.mtime) < self.started
        )
