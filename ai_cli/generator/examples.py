"""The nearest offline patterns, as examples of commands that are right on this machine.

A small model copies what it is shown, so an example that merely shares a word does harm. Likeness is the
cosine of the two requests' words, weighted by rarity, and what isn't alike enough is left out.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from ai_cli import mapper
from ai_cli.generator.instructions import Example
from ai_cli.generator.prompt import Question
from ai_cli.records import Place, Proposal

_SHOWN = 1  # each costs a local model as much time as the request itself
_MOST_TRIED = 12
_LEAST_LIKENESS = 0.45
_USES_OF_A_NEW_WORD = 3  # it counts as a rare one
_LONGEST_COMMAND = 110  # a longer one teaches a small model to ramble

_FINE_POINTS = re.compile(r" --(?= [^-])| ! -path '\*/\.git/\*'")  # a small model garbles these
_VALUE = re.compile(r"""(?<!\w)(["'`]).*?\1|\S*[/*$~]\S*|\S*\w\.\w\S*|(?<!\S)\.\w+|\b\d+\b""")
_FILLER = re.compile(
    r"\b(?:(?:in|under|from) (?:the |this )?(?:current |_ )?folder(?: tree| _)?|(?:_ )?folder tree"
    r"|'s|a|an|all|and|are|as|at|current|do|for|from|i|in|is|it|its|me|my|of|on|please|recursively|that|the"
    r"|their|them|this|to|under|what|which|with)\b|_"
)
_SAME = {
    "show": r"print|display|list|get|find|view|retrieve",
    "count": r"how many|number of",
    "delete": r"remove|erase",
    "folder": r"director(?:y|ies)|dir",
    "create": r"make",
    "largest": r"biggest",
    "larger": r"bigger",
    "extract": r"unpack|uncompress|decompress",
    "checksum": r"hash(?:es)?|(?<=md5 )sum|md5sum",
    "compute": r"calculate",
    "modified": r"changed",
}
_ANY_OF_THE_SAME = "|".join(rf"\b(?P<{word}>{others})s?\b" for word, others in _SAME.items())


def with_examples(question: Question, place: Place) -> Question:
    """None for a follow-up, which has the best example already, nor where they would lead astray."""
    if question.thread or question.piped or question.rejected:
        return question
    return question._replace(examples=tuple(islice(_answered(question.request, place), _SHOWN)))


def _answered(request: str, place: Place) -> Iterator[Example]:
    wanted = _words(request)
    phrasings = {text: _words(text) for text in mapper.phrasings()}
    uses = Counter(word for words in phrasings.values() for word in words)

    def weight(words: frozenset[str]) -> float:
        return sum(math.log(len(phrasings) / uses.get(word, _USES_OF_A_NEW_WORD)) for word in sorted(words))

    likeness = {
        text: weight(shared) / math.sqrt(weight(words) * weight(wanted))
        for text, words in phrasings.items()
        if (shared := words & wanted) and ("delete" in words) == ("delete" in wanted)
    }
    seen = set()
    for text in sorted(likeness, key=lambda text: (-likeness[text], len(text)))[:_MOST_TRIED]:
        if likeness[text] < _LEAST_LIKENESS:
            return
        answer = mapper.translate(text, place)
        if isinstance(answer, Proposal):
            command = _FINE_POINTS.sub("", answer.command)
            if len(command) <= _LONGEST_COMMAND and command not in seen:
                seen.add(command)
                yield Example(text, command, answer.explanation)


@lru_cache(maxsize=1 << 13)
def _words(request: str) -> frozenset[str]:
    """What it asks, without the names and numbers that it asks it of."""
    text = _VALUE.sub("_", request.lower().rstrip(". "))
    text = _FILLER.sub(" ", re.sub(_ANY_OF_THE_SAME, lambda found: found.lastgroup or "", text))
    return frozenset(re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s)$", "", word) for word in re.findall(r"\w+", text))
