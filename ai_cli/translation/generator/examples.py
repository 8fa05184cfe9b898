"""What the offline patterns answer to similar requests, as examples of commands that are right here.

A small model copies what it is shown, so an example that merely shares a word does harm. Likeness is the
cosine of the two requests' features, weighted by rarity, and what isn't alike enough is left out.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from ai_cli.core.records import Place, Proposal
from ai_cli.translation import mapper
from ai_cli.translation.generator.features import Features, features, may_teach
from ai_cli.translation.generator.instructions import Example
from ai_cli.translation.generator.prompt import Question
from ai_cli.translation.generator.quick_effects import quick_effects

SHOWN = 2  # each costs a local model as much time as the request itself
_MOST_TRIED = 12
_LEAST_LIKENESS = 0.4
_NEARLY_AS_ALIKE = 0.8  # of the first one's likeness; a poor second would only distract from it
_LEAST_ASKED = 0.5  # of what the example asks, the share that the request asks too
_USES_OF_A_NEW_WORD = 30
_LONGEST_COMMAND = 110  # a longer one teaches a small model to ramble

_FINE_POINTS = re.compile(
    r" --(?= [^-])| ! -name \.git| ! -path '\*/\.git/\*'"
)  # a small model garbles these
_DELETES = re.compile(
    r"(?i)\b(?:rm|rmdir|delete|clean|shred|truncate|remove-item)\b"
)  # even if nothing matches now


def with_examples(question: Question, place: Place) -> Question:
    """Adds offline answers to similar requests as examples, unless it is a follow-up or they mislead."""
    if question.thread or question.piped or question.rejected:
        return question
    found = chain(_understood_part(question.request, place), nearest_patterns(question.request, place))
    return question._replace(examples=tuple(islice(found, SHOWN)))


def _understood_part(request: str, place: Place) -> Iterator[Example]:
    """An example for the part of the request that the patterns understand.

    Never one that deletes or acts beyond files, since the words left out may be those that limit it.
    """
    if part := mapper.shortened(request, place):
        effects = quick_effects(part.proposal.command, place)
        command = _plainly(part.proposal.command)
        if command and not (effects.beyond_files or _DELETES.search(command)):
            yield Example(part.request, command, part.proposal.explanation, part.left_out)


def nearest_patterns(request: str, place: Place) -> Iterator[Example]:
    least, seen = _LEAST_LIKENESS, set()
    for likeness, text in _nearest(features(request))[:_MOST_TRIED]:
        if likeness < least:
            return
        answer = mapper.translate(text, place)
        if isinstance(answer, Proposal) and (command := _plainly(answer.command)) and command not in seen:
            seen.add(command)
            least = max(least, likeness * _NEARLY_AS_ALIKE)
            yield Example(text, command, answer.explanation)


def _plainly(command: str) -> str | None:
    plain = _FINE_POINTS.sub("", command)
    return plain if len(plain) <= _LONGEST_COMMAND else None


def _nearest(wanted: Features) -> list[tuple[float, str]]:
    phrasings = {text: features(text) for text in mapper.phrasings()}
    uses = Counter(feature for each in phrasings.values() for feature in each)

    def weight(some: Features) -> float:
        return sum(math.log(len(phrasings) / uses.get(each, _USES_OF_A_NEW_WORD)) for each in sorted(some))

    whole = weight(wanted)
    found = [
        (weight(offered & wanted) / math.sqrt(weight(offered) * whole), text)
        for text, offered in phrasings.items()
        if may_teach(offered, wanted) and weight(offered & wanted) >= _LEAST_ASKED * weight(offered)
    ]
    return sorted(found, key=lambda pair: (-pair[0], len(pair[1])))
