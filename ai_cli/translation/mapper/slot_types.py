"""The slot types that templates can name."""

from collections.abc import Iterator

from ai_cli.translation.mapper.grammar.matcher import Match, Matcher, SlotType
from ai_cli.translation.mapper.resolve import references
from ai_cli.translation.mapper.slots import (
    dates,
    loose_names,
    names,
    new_paths,
    path_lists,
    paths,
    quantities,
    sources,
    spans,
    tables,
)
from ai_cli.translation.mapper.slots.filesets import conditions, exclusions, kinds, selections
from ai_cli.translation.mapper.tables import slot_types as table_requests


def _says_rest(matcher: Matcher, at: int) -> bool:
    return any(matcher.read(f"words:selection.{name}", at) for name in ("rest", "remaining"))


def _earlier_files(matcher: Matcher, at: int) -> Iterator[Match]:
    """Few requests need that module, so it is imported only for those."""
    if matcher.earlier.referent or _says_rest(matcher, at):
        from ai_cli.translation.mapper.slots.filesets.earlier_files import earlier_files

        yield from earlier_files(matcher, at)


def _still_packed(matcher: Matcher, at: int) -> Iterator[Match]:
    if _says_rest(matcher, at):
        from ai_cli.translation.mapper.slots.filesets.earlier_files import still_packed

        yield from still_packed(matcher, at)


SLOT_TYPES: dict[str, SlotType] = {
    "earlier-files": _earlier_files,
    "still-packed": _still_packed,
    **dates.SLOT_TYPES,
    **references.SLOT_TYPES,
    **conditions.SLOT_TYPES,
    **exclusions.SLOT_TYPES,
    **kinds.SLOT_TYPES,
    **loose_names.SLOT_TYPES,
    **names.SLOT_TYPES,
    **new_paths.SLOT_TYPES,
    **sources.SLOT_TYPES,
    **path_lists.SLOT_TYPES,
    **paths.SLOT_TYPES,
    **quantities.SLOT_TYPES,
    **selections.SLOT_TYPES,
    **spans.SLOT_TYPES,
    **tables.SLOT_TYPES,
    **table_requests.SLOT_TYPES,
}
