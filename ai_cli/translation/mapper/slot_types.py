"""The slot types that templates can name."""

from ai_cli.translation.mapper.grammar.matcher import SlotType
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
from ai_cli.translation.mapper.slots.filesets import (
    conditions,
    earlier_files,
    exclusions,
    kinds,
    name_words,
    selections,
)
from ai_cli.translation.mapper.tables import slot_types as table_requests

SLOT_TYPES: dict[str, SlotType] = {
    **dates.SLOT_TYPES,
    **references.SLOT_TYPES,
    **conditions.SLOT_TYPES,
    **exclusions.SLOT_TYPES,
    **kinds.SLOT_TYPES,
    **loose_names.SLOT_TYPES,
    **name_words.SLOT_TYPES,
    **earlier_files.SLOT_TYPES,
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
