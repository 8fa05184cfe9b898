"""Maps style names to each theme's colours. Nothing is conveyed by colour alone."""

# Select Graphic Rendition codes. `dark` keeps to the terminal's own palette; in many of those, yellow and
# cyan can't be read on white.
_DARK = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36", "alarm": "1;31"}
_DARK |= {"program": "1;36", "flag": "36", "string": "33", "operator": "1;35", "value": "1"}
_LIGHT = _DARK | {"dim": "38;5;241", "green": "38;5;28", "yellow": "38;5;130", "cyan": "38;5;25"}
_LIGHT |= {"program": "1;38;5;25", "flag": "38;5;25", "string": "38;5;130", "operator": "1;38;5;90"}

THEMES: dict[str, dict[str, str]] = {"dark": _DARK, "light": _LIGHT, "plain": {}}


def painted(text: str, style: str, theme: str) -> str:
    code = THEMES[theme].get(style)
    return f"\x1b[{code}m{text}\x1b[0m" if code else text
