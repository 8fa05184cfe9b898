"""Code knows a pattern by what it declares, so that a new one, or a user's, is treated like the rest."""

import ast
import re
from pathlib import Path

import ai_cli
from ai_cli.translation.mapper import loading

SOURCE = Path(ai_cli.__file__).parent


def ids_in(code, ids):
    """The strings that are a pattern's id, or a start of one that includes its dot."""
    texts = (node.value for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Constant))
    dotted = (text for text in texts if isinstance(text, str) and re.fullmatch(r"[\w-]+\.[\w-]*", text))
    return [text for text in dotted if any(name.startswith(text) for name in ids)]


def test_no_pattern_id_stands_in_python():
    ids = [pattern.id for pattern in loading.load().patterns()]
    assert ids_in(f"x = ({ids[0]!r}, 'files.', 'a.txt')", ids) == [ids[0], "files."]
    # The gate lies below the mapper, and has names such as .NET's "system.".
    found = {
        str(path): ids_in(path.read_text(), ids)
        for path in SOURCE.rglob("*.py")
        if "safety" not in path.parts
    }
    types = {key.partition(":")[2] for key in loading.load()._entries if key.startswith(("terms:", "types:"))}
    assert {name: texts for name, texts in found.items() if set(texts) - types} == {}
