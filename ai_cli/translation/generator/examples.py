"""Picks the examples that a model is shown: the best offline choice, and worked examples like the request.

A small model copies what it is shown, so it sees none with a placeholder, and none that can't work here.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ai_cli.core.records import Option, Place
from ai_cli.shell.dialects import dialect_of
from ai_cli.shell.parser import parse
from ai_cli.translation import mapper
from ai_cli.translation.generator import example_bank, flags, programs
from ai_cli.translation.generator.calls import calls_in
from ai_cli.translation.generator.instructions import Example
from ai_cli.translation.generator.prompt import Question
from ai_cli.translation.generator.request_facts import RequestFacts

SHOWN = 4
_MOST_TRIED = 12
_LONGEST_COMMAND = 110  # a longer one teaches a small model to ramble
# A small model garbles these.
_FINE_POINTS = re.compile(r" --(?= [^-])| ! -name \.git| ! -path '\*/\.git/\*'")
_DELETES = re.compile(r"(?i)\b(?:rm|rmdir|delete|clean|shred|truncate|remove-item)\b")
_EXAMPLES_FOLDER = re.compile(r"/srv/(?=\w)")


def with_examples(question: Question, place: Place) -> Question:
    """A follow-up gets none, nor does a question about data, since they would mislead."""
    if question.thread or question.piped or question.rejected or question.last:
        return question
    examples = chain(
        islice(offline_examples(question.choices, place), 1), worked_examples(question.request, place)
    )
    return question._replace(examples=tuple(islice(examples, SHOWN)))


def offline_examples(choices: Iterable[Option], place: Place) -> Iterator[Example]:
    for text, proposal in mapper.as_examples(choices, place):
        command = _FINE_POINTS.sub("", proposal.command)
        # A query holds its table's headings, which a hosted model may not be meant to see.
        if len(command) <= _LONGEST_COMMAND and " query " not in command:
            yield Example(text, command, proposal.explanation)


def worked_examples(request: str, place: Place) -> Iterator[Example]:
    family = dialect_of(place.shell).family
    only_looks = RequestFacts([request], place).only_looks
    has_full_path = re.search(r"(?<![\w.~])/\w", request)
    for example in islice(example_bank.nearest(request, family), _MOST_TRIED):
        if only_looks and _DELETES.search(example.command):
            continue
        if family == "powershell" or _works_here(example.command, request, place):
            # A small model would put the examples' folder before the request's names.
            yield example if has_full_path else Example(*(_EXAMPLES_FOLDER.sub("", it) for it in example))


def _works_here(command: str, request: str, place: Place) -> bool:
    calls = calls_in(parse(command))
    is_installed = set(programs.missing(calls, place)) <= set(re.findall(r"[\w-]+", request.lower()))
    return is_installed and not any(misfit.is_sure for misfit in flags.misfits_in(calls, place))
