"""Holds a request's dates against those that its file covers."""

from ai_cli.tables import sql
from ai_cli.translation.mapper.tables.descriptions import is_rotated
from ai_cli.translation.mapper.tables.draft import Draft


def checked(draft: Draft) -> list[str]:
    """Adds a log's rotated copies for days before its first line. Gives the notes for the user."""
    select, table = draft.select, draft.columns.tables[0]
    dated = (it.condition for it in draft.found if any(it.condition.days) and not it.condition.is_negated)
    condition = next(dated, None)
    is_one_file = select.source == sql.string(select.label) and "*" not in select.label
    if not (condition and condition.column and is_one_file and (known := condition.column.moments)):
        return []
    (start, end), first, last = condition.days, min(known).replace("T", " "), max(known)
    if table.is_log and start[:10] < first[:10] and is_rotated(select.label, draft.env):
        note = f"{select.label} starts at {first[:16]}"
        is_earlier = bool(end) and end <= first[:10]
        if is_earlier or draft.env.either(f"{note}. Read its rotated copies too?", True, False):
            select.label += "*"
            select.source = sql.string(select.label)
            return [f"{note}, so its rotated copies are read too"]
    is_outside = start[:10] > last[:10] or (end and end <= first[:10])
    is_known = table.is_whole and len(condition.column.cells) <= len(known)
    if is_outside and (is_known or (table.is_whole and condition.column.direction)):
        return [f"{condition.column.heading} only runs from {first[:10]} to {last[:10]}"]
    return []
