"""Syntax highlighting for commands."""

from collections.abc import Iterator

from ai_cli.shell.tokens import tokens

_STYLES = {"program": "program", "flag": "flag", "operator": "operator", "redirect": "operator"}
_STYLES |= {"comment": "dim", "space": ""}


def highlighted(command: str) -> list[list[tuple[str, str]]]:
    """For each line, its pieces with their styles. They join to exactly the line."""
    lines: list[list[tuple[str, str]]] = [[]]
    for text, style in _pieces(command):
        first, *rest = text.split("\n")
        lines[-1].append((first, style))
        lines += ([(part, style)] for part in rest)
    return lines


def _pieces(command: str) -> Iterator[tuple[str, str]]:
    for kind, text, _ in tokens(command):
        yield text, _STYLES.get(kind, "string" if text.startswith(("'", '"', "$'")) else "value")
