from ai_cli.mapper.matcher import SlotType

SLOT_TYPES: dict[str, SlotType] = {}
