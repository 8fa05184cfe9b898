"""Finds the files whose content a request may be about, and adds their shapes to the question."""

import os
import re
from collections.abc import Iterator
from glob import iglob
from itertools import chain, islice

from ai_cli.core.files import has_content
from ai_cli.core.portable import with_slashes
from ai_cli.core.records import Place
from ai_cli.core.spelling import real_path
from ai_cli.safety.effects.secret_files import keeps_secrets
from ai_cli.safety.masking import secrets_in, secrets_of
from ai_cli.translation.generator.file_shapes import shape_of
from ai_cli.translation.generator.prompt import Question, Shape
from ai_cli.translation.generator.request_facts import RequestFacts

SHOWN = 3
_MOST_TRIED = 10
_GLOB = r"(?<![^\s'\"`])[\w~./-]*\*[\w./*-]*\.\w+"
_A_FILE = "\0"
# What is done to a file, or asked of it, without a look inside.
_HANDLES = (
    r"rename|move|mv|copy|cp|duplicate|back up|backup|delete|remove|rm|erase|trash|shred|get rid of|touch"
    r"|chmod \S+|chown \S+|(?:sym|hard )?link(?: to)?|g?zip|compress|archive|tar|encrypt|upload|scp|rsync"
    r"|open|commit|stage|unstage|git \w+|hide|lock|protect|who owns|how (?:big|large|old) is|checksum"
    r"|(?:copy|backup|size|age|owner|ownership|group|permissions?|mode|checksum|hash|md5\w*|sha\d+\w*"
    r"|access) (?:of|on|for|to)"
)
_ONE = rf"(?:(?:the|a|my|both|all|old|new|files?) )*{_A_FILE}(?: files?)?"
_SOME = rf"{_ONE}(?: (?:(?:,|and|to|into|as|over|onto) )*{_ONE})*"
_HANDLED = rf"\b(?:{_HANDLES}) {_SOME}|\bmake {_SOME} (?:\S*(?:able|only)|private|public|hidden)\b"
_LOOKS_INSIDE = (
    r"\b(?:rows?|columns?|lines?|fields?|keys?|cells?|values?|head(?:er|ing)s?|records?|entry|entries"
    r"|contents?|contain\w*|inside|says?|if|unless|where|whose|without|sort\w*|convert\w*|its|their)\b"
)


def with_files(question: Question, place: Place) -> Question:
    """Adds the shapes of the files that the request and its thread name, the latest request's first."""
    facts = RequestFacts(question.requests[::-1], place)
    globs = re.findall(_GLOB, " ".join(question.requests))
    if _only_handles(facts.text, [*facts.named, *globs]):
        return question
    known = [*question.keys, *secrets_of(place.env), *secrets_in(question.typed)]
    shapes = (
        Shape(name, path, text)
        for path, name in islice(_readable(facts, globs, place).items(), _MOST_TRIED)
        if (text := shape_of(facts.resolved(name), known))
    )
    return question._replace(files=tuple(islice(shapes, SHOWN)))


def _only_handles(text: str, names: list[str]) -> bool:
    """Whether each name is the object of a verb such as "rename", and no word points into a file."""
    for name in sorted({"./quoted", *map(str.lower, names)}, key=len, reverse=True):
        text = re.sub(rf"(?<!\S){re.escape(name)}(?:'s)?(?!\S)", _A_FILE, text)
    return _A_FILE not in re.sub(_HANDLED, "", text) and not re.search(_LOOKS_INSIDE, text)


def _readable(facts: RequestFacts, globs: list[str], place: Place) -> dict[str, str]:
    """The names by their real paths. One match stands for a glob."""
    matches = (next(iglob(glob, root_dir=place.cwd), "") for glob in globs)
    found: dict[str, str] = {}
    for name in filter(None, [*facts.named, *matches]):
        path = facts.resolved(name)
        spellings = map(with_slashes, chain([os.path.join(place.cwd, name)], _links(path)))
        if has_content(path) and not any(map(keeps_secrets, spellings)):
            found.setdefault(real_path(path), name)
    return found


def _links(path: str) -> Iterator[str]:
    """The path, and each that its symlinks lead through."""
    while os.path.islink(path):
        yield path
        path = os.path.join(real_path(os.path.dirname(path)), os.readlink(path))
    yield from (path, real_path(path))
