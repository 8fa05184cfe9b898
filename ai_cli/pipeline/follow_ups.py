"""Tells whether a line continues the one before it, and joins the two for the mapper."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import dropwhile

from ai_cli.core.records import Proposal


class Relation(Enum):
    NONE = auto()
    ANOTHER = auto()  # it asks for a different command
    AMENDS = auto()  # it means nothing on its own: "only the pdfs"
    REFERS = auto()  # it may: "now sort them"


_ANOTHER = (
    "another", "another one", "another way", "another command", "a different way", "a different one",
    "a different command", "something else", "an alternative", "alternative",
)  # fmt: skip
_BEFORE_ANOTHER = ("try", "give", "show", "me", "please")
_AMENDING = (
    "only", "but", "except", "excluding", "without", "including", "instead", "not", "same", "sorted", "older",
    "newer", "larger", "smaller", "bigger",
)  # fmt: skip
# These open whole requests too, with verbs that no list has: "just ping it", "in /tmp, tar everything".
_MAY_AMEND = ("just", "and", "also", "no", "recursively", "in", "under", "with")
_CONTINUING = ("and", "also", "then", "now", "but", "no", "actually", "why", "only")
_PRONOUNS = ("it", "them", "those", "these", "same", "again", "instead", "ones")
_CLAUSES = ("in ", "under ", "older ", "newer ", "larger ", "smaller ", "bigger ", "modified ")
_VERBS = """add archive change check compress copy count create delete display do download extract find get
    give go how install is kill list make move open print remove rename replace run save search show sort
    start stop tell what where which who write zip"""

_ABOUT_ROWS = r"\w+ by |(which|what|who|how) .*\b(them|they|those)\b"

_SUPERLATIVES = (
    "largest biggest smallest newest oldest latest longest shortest highest lowest busiest slowest"
)
_PLACES = f"first second third fourth fifth last top bottom 1st 2nd 3rd {_SUPERLATIVES}"
_PRINTED = "output result results error errors warning warnings failure traceback exception exit"
# One of these is in each request about output. Looking for them first spares most calls the patterns below.
_OUTPUT_WORDS = f"{_PLACES} {_PRINTED} those these them one ones that this it above why wrong happened there"
_PLACE = f"(?:{_PLACES.replace(' ', '|')})"
_START = r"(?:(?!and |then )[a-z]+ ){0,5}"  # after its first clause, "those" are what a request has named
_UNDESCRIBED = r"(?! (?:of|in|from|for|on|under|that|which|with|named|called|\w+er than)\b|.*(?::| or ))"
_POINTS_AT_OUTPUT = (
    rf"{_START}(?:of them|(?<!except )(?<!but )(?:those|these))\b{_UNDESCRIBED}",
    rf"{_START}(?:that|this|the|last|previous) (?:{_PRINTED.replace(' ', '|')})(?: message| code| status)?"
    r"(?:$| (?:,|and|above|about|means?|says?|is|was|by|to|into|as|again)\b)",
    rf"{_START}(?<!except )(?<!but )"
    rf"the (?:{_PLACE} (?:\w+ )?ones?\b{_UNDESCRIBED}|{_PLACE}(?: \d+| two| three)?$)",
    rf"{_START}the (?:\w+ )?above(?:$| (?:is|are|has)\b)|which ones?\b{_UNDESCRIBED}",
    r"(?:\w+ ){1,3}(?:that|the (?:first|second|third|fourth|fifth)) "
    r"(?:one|file|folder|directory|process|container|match|entry|item)$",
    r"why(?: not)?$|why(?: \w+){0,3} (?:that|it|this)\b|what (?:just )?(?:went wrong|happened)$",
    r"(?:(?:what|how) (?:is|was|does|did)|did|does|is|was|explain(?: why| what)?|summari[sz]e) "
    r"(?:that|this|it|the (?:last|previous) command)"
    r"(?: (?:mean|say|print|work|fail|succeed|normal|bad|ok|serious|a problem)\w*)?$",
    r"why did the (?:last|previous) command\b|how (?:do|can) i fix (?:that|this|it)$",
)
_MAY_POINT_AT_OUTPUT = (
    rf"{_START}the {_PLACE} \w+$|which (?:\w+ )?(?:is|are) {_PLACE}$",
    r"\w+ (?:that \w+|it|them)$|why\b.* fail|how many are there$",
)


def is_about_output(line: str, surely: bool = False) -> bool:
    """Whether the line means what the last command printed: "why did that fail", "delete the second one".

    Unless `surely`, also where it may mean something else, as "show the last commit" does.
    """
    text = line.lower().replace("\u2019", "'").replace("'s ", " is ").replace("n't ", " not ")
    words = text.replace(",", " ,").rstrip(".!? ").split()
    if set(words).isdisjoint(_OUTPUT_WORDS.split()):
        return False
    words = list(
        dropwhile(lambda word: word in ("and", "then", "now", "ok", "so", "but", "please", ","), words)
    )
    patterns = _POINTS_AT_OUTPUT if surely else (*_POINTS_AT_OUTPUT, *_MAY_POINT_AT_OUTPUT)
    return any(re.match(pattern, " ".join(words)) for pattern in patterns)


def relation(line: str, before: str = "") -> Relation:
    """How `line` relates to `before`, the request that it may continue."""
    words = line.lower().replace(",", " ").rstrip(".!? ").split()
    if not words:
        return Relation.NONE
    if " ".join(word for word in words if word not in _BEFORE_ANOTHER) in _ANOTHER:
        return Relation.ANOTHER
    is_fragment = len(words) <= 2 or (len(words) <= 4 and words[1] in ("the", "those", "only", "just", "not"))
    amends = words[0] in _AMENDING or (words[0] in _MAY_AMEND and is_fragment)
    if amends and set(_without_repeated_verb(words, before)).isdisjoint(_VERBS.split()):
        return Relation.AMENDS
    if is_about_output(line, surely=True):
        return Relation.REFERS
    if words[0] in _CONTINUING or "that" in (*words[1:2], words[-1]) or words[-1] in ("instead", "too"):
        return Relation.REFERS
    return Relation.NONE if set(words[:3]).isdisjoint(_PRONOUNS) else Relation.REFERS


def is_query(command: str) -> bool:
    """Whether it calls `ai-cli query`, perhaps by a quoted path."""
    return " query " in command and "ai-cli" in command.partition(" query ")[0]


def may_follow_a_query(line: str, own_answer: Proposal) -> bool:
    """Whether a line that has an answer could mean an earlier query's table: "sort by name", "top ips"."""
    is_guess = is_query(own_answer.command) and bool(own_answer.warnings)
    is_misread = any("does not exist" in warning for warning in own_answer.warnings)  # a value as a path
    return is_guess or is_misread or bool(re.match(_ABOUT_ROWS, line.lower()))


def asks_to_save(line: str) -> bool:
    return not {"save", "write", "export", "put"}.isdisjoint(line.lower().split()[:3])


def merged(request: str, amendment: str) -> Iterator[str]:
    """Yields ways to word both as one request. The mapper takes one only if it can account for each word."""
    request = request.rstrip(". ")
    amendment = " ".join(_without_repeated_verb(amendment.rstrip(". ").split(" "), request))
    narrowing = re.fullmatch(r"(?i)(?:but )?(?:only|just) (?:(those|the ones|ones) |the )?(.+)", amendment)
    if narrowing and not narrowing[1] and len(parts := re.split(r"(?i)(?<!\S)files(?!\S)", request)) == 2:
        kind = re.sub(r"(?i) (?:files|ones)$", "", narrowing[2])
        # A kind that the request has would be read as "either", which widens what was to be narrowed.
        if " " not in kind and re.fullmatch(r"(?i)\w+(?: (?:all|the|my|me|many))* ", parts[0]):
            yield from (f"{parts[0]}{noun}{parts[1]}" for noun in (f"{kind} files", kind))
    if narrowing and (narrowing[1] or narrowing[2].lower().startswith(_CLAUSES)):
        yield f"{request} {narrowing[2]}"
    yield f"{request} {amendment}"


def _without_repeated_verb(words: list[str], before: str) -> list[str]:
    """After "delete big files", "only delete the pdfs" is "only the pdfs"."""
    is_repeated = [word.lower() for word in words[:2]] == ["only", *before.lower().split()[:1]]
    return [words[0], *words[2:]] if is_repeated else words
