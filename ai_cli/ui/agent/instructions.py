"""Tells words for the model, typed at one of the agent's questions, from a mistyped key."""

import re
import unicodedata

_KEY_SEQUENCE = r"\x1b(?:\[[\d;]*|O)?."  # an arrow key's, which the terminal's driver leaves in the line
_ASSENT = """
    yes yeah yep ok okay sure fine please pls thanks go ahead on do run write it this that always allow
"""
_SHORTEST_UNSPACED = 3  # letters


def as_instruction(reply: str) -> str | None:
    """The reply, if it is several words and says more than yes."""
    text = re.sub(_KEY_SEQUENCE, "", reply).strip()
    words, assent = re.findall(r"\w+", text.lower()), _ASSENT.split()
    says_more = "".join(words) not in assent and any(len(word) > 1 and word not in assent for word in words)
    # Chinese, Japanese and Thai put no spaces between words.
    unspaced = sum(unicodedata.name(c, "").startswith(("CJK", "HIRAGANA", "KATAKANA", "THAI")) for c in text)
    return text if (len(words) > 1 and says_more) or unspaced >= _SHORTEST_UNSPACED else None
