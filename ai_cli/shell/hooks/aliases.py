"""Expands the aliases in a line as bash does, so that the gate judges what will run."""

from collections.abc import Mapping

from ai_cli.shell.tokens import tokens

_MOST_CHARACTERS = 1 << 20


def with_aliases_expanded(line: str, aliases: Mapping[str, str]) -> str:
    """An alias isn't expanded within itself, and one that ends in a space has the next word expanded too."""
    pieces, follows_space, size = [], False, 0
    for token in tokens(line) if aliases else ():
        text = token.text
        if token.kind != "space":
            is_alias = text in aliases and (token.kind == "program" or follows_space)
            follows_space = is_alias and aliases[text].endswith((" ", "\t"))
            if is_alias and size < _MOST_CHARACTERS:
                others = {name: value for name, value in aliases.items() if name != text}
                text = with_aliases_expanded(aliases[text], others)
        pieces.append(text)
        size += len(text)
    return "".join(pieces) if aliases else line
