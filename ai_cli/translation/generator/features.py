"""Reduces a request to its wording without names and numbers, to compare it with others."""

import re
from functools import lru_cache

Features = frozenset[str]

_MANY, _ONE = "_many", "_onefile"
# A value counts only by its kind. A folder doesn't count, since a request without one means the current one.
_VALUES = {
    "_remote": r"\S+@\S+|\S+://\S+",
    _MANY: r"""\S*\*\S*|(?<![\w/.])["']?\.\w+["']?(?!\S)""",
    "_archive": r"\S*\w\.(?:tar|t?gz|zip|bz2|xz)\b\S*",
    _ONE: r"\S*\w\.[a-z]\w*\S*",
    "_": r"\S*[/$~]\S*|\b\d+\b",
    "_text": r"""(?<!\w)(?P<quote>["'`]).*?(?P=quote)""",
}
_FILLER = (
    r"\b(?:(?:in|under|from) (?:the |this )?(?:\w+ )?folder(?: tree| _)?(?: and (?:its )?subfolders)?"
    r"|(?:_ )?folder tree|file(?= _onefile)|(?<=_onefile )file|regular(?= file)|current user(?='s)|'s|a|an"
    r"|all|and|are|as|at|called|current|do|for|from|have|i|in|is|it|its|me|my|of|on|please|present"
    r"|recursively|that|the|their|them|this|to|under|what|which|with|_)\b"
)
_SAME = {
    "show": r"print|display|list|get|find|view|retrieve",
    "count": r"how many|number of",
    "delete": r"remove|erase",
    "folder": r"director(?:y|ies)|dir",
    "subfolders": r"sub[- ]?(?:director(?:y|ies)|folder)",
    "create": r"make",
    "largest": r"biggest",
    "larger": r"bigger",
    "smaller": r"less(?= than)",
    "extract": r"unpack|uncompress|decompress",
    "checksum": r"hash(?:es)?|(?<=md5 )sum|md5sum",
    "compute": r"calculate",
    "modified": r"changed",
    "owner": r"ownership",
    "each": r"every",
    "symlink": r"(?:symbolic|soft) link",
    "save": r"store",
}
_NAMES_MANY = r"\bfiles\b|\beach (?:\S+ )?(?:file|folder)\b|\ball (?:\S+ )?(?:folder|symlink)"
# An example must agree with the request in these, or it teaches the wrong command for the right words.
_DECISIVE = frozenset({_MANY, "_remote", "delet"})
# And it may have none of these that the request lacks.
_DEEDS = frozenset({"_archive", "append", "copy", "creat", "install", "kill", "mov", "renam", "run", "updat"})


@lru_cache(maxsize=1 << 14)
def features(request: str) -> Features:
    text = _replaced(_replaced(request.lower().rstrip(". "), _VALUES, "{}"), _SAME, r"\b(?:{})s?\b")
    words = re.findall(r"\w+", re.sub(_FILLER, " ", text))
    many = [_MANY] if re.search(_NAMES_MANY, text) else []
    return frozenset(map(_stem, words + many)) - {"fil"}


def may_teach(example: Features, request: Features) -> bool:
    return (
        any(feature[0] != "_" for feature in example & request - {"show"})
        and example & _DECISIVE == request & _DECISIVE
        and example & _DEEDS <= request
        and (_MANY in request or (_ONE in example) == (_ONE in request))
    )


def _replaced(text: str, patterns: dict[str, str], frame: str) -> str:
    """Each match of a pattern, set in `frame`, becomes that pattern's name."""
    any_of_them = "|".join(f"(?P<{name}>{frame.format(pattern)})" for name, pattern in patterns.items())
    return re.sub(any_of_them, lambda found: found.lastgroup or "", text)


def _stem(word: str) -> str:
    return word if word.startswith("_") else re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s)$", "", word)
