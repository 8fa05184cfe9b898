"""The offline choices for a request, as examples of commands that are right here.

A small model copies what it is shown, so it sees only close ones, and none with a placeholder.
"""

import re
from collections.abc import Iterator
from itertools import islice

from ai_cli.core.records import Place
from ai_cli.translation import mapper
from ai_cli.translation.generator.instructions import Example
from ai_cli.translation.generator.prompt import Question
from ai_cli.translation.generator.quick_effects import quick_effects

SHOWN = 2  # each costs a local model as much time as the request itself
_LONGEST_COMMAND = 110  # a longer one teaches a small model to ramble
# A small model garbles these.
_FINE_POINTS = re.compile(r" --(?= [^-])| ! -name \.git| ! -path '\*/\.git/\*'")
# Even if nothing matches now.
_DELETES = re.compile(r"(?i)\b(?:rm|rmdir|delete|clean|shred|truncate|remove-item)\b")


def with_examples(question: Question, place: Place) -> Question:
    """Adds offline answers to similar requests as examples, unless it is a follow-up or they mislead."""
    if question.thread or question.piped or question.last or question.rejected:
        return question
    return question._replace(examples=tuple(islice(nearest_examples(question.request, place), SHOWN)))


def nearest_examples(request: str, place: Place) -> Iterator[Example]:
    """None that leaves words out and deletes or acts beyond files: those words may be what limits it."""
    for text, proposal, left_out in mapper.similar(request, place):
        command = _FINE_POINTS.sub("", proposal.command)
        is_rash = left_out and (_DELETES.search(command) or quick_effects(command, place).beyond_files)
        if len(command) <= _LONGEST_COMMAND and not is_rash:
            yield Example(text, command, proposal.explanation, left_out)
