"""Whether the words after `ai-cli agent` are a task."""

from collections.abc import Sequence

_OPENING_A_TASK = """
    add analyse analyze build bump can change check clean commit compare complete convert copy could create
    debug delete describe do document edit explain extract find finish fix format generate get give help how
    implement improve inspect install investigate lint list look make merge migrate move optimise optimize
    please port read refactor remove rename repair replace resolve review rewrite run search set show
    simplify sort split summarise summarize tell test tidy translate update upgrade use verify what where
    which why write
"""


def is_task(words: Sequence[str]) -> bool:
    """Whether the words are a task. Several must start like an order or a question."""
    if len(words) <= 1:
        return True
    return " " in words[0] or words[0].startswith("@") or words[0].lower() in _OPENING_A_TASK.split()
