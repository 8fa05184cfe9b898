"""Second readings of a request that has no answer as typed. Their wording is in `wording*.toml`.

A synonym changes only a word's key, so a name stays as typed. A rephrasing moves runs of words about,
and keeps all of them.
"""

from collections.abc import Container, Iterator
from itertools import islice, pairwise, permutations

from ai_cli.translation.intent.words import Word, keys_of
from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.grammar.matcher import Matcher
from ai_cli.translation.mapper.grammar.verbs import with_plain_verbs
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.render import commands

_DASHES = ("-", "--", "\u2013", "\u2014")
_POSSESSIVES = ("'s", "\u2019s")
_AFTER_LAST_ALL = (",", "and", "then", "to", "into", "in", "under", "from", "are", "is", "do", "does")
_BEFORE_NAME = ("named", "called", "word", "string", "containing")


def with_loose_punctuation(
    request: str, words: list[Word], vocabulary: Container[str], env: Environment
) -> str:
    """Reads a dash, a colon or a full stop as a pause, and parts a name from its possessive."""
    for at, word in reversed(list(enumerate(words))):
        text = word.text
        if word.quoted or word.key == "," or env.exists(text) or _is_introduced(words, at):
            continue
        if text.endswith(_POSSESSIVES) and word.key not in vocabulary and len(keys_of(text)) == 1:
            text = text[:-2] + " 's"
        elif text.endswith("`") and text[:-1].isalpha():
            text = text[:-1]
        elif text in _DASHES and not any(near.key[:1].isdecimal() for near in words[at - 1 : at + 2 : 2][1:]):
            text = ","
        elif text[-1] in ":.?!" and "@" not in text and (bare := text.rstrip(":.?!"))[-1:] not in ("", "/"):
            text = bare + ","
        if text != word.text:
            request = request[: word.start] + text + request[word.end :]
    return request


def _is_introduced(words: list[Word], at: int) -> bool:
    return at > 0 and words[at - 1].key in _BEFORE_NAME and not words[at].text.endswith((".", "?"))


def _counts_what_follows(keys: tuple[str, ...], at: int) -> bool:
    """ "In all" means "in total", but not in "in all .py files"."""
    return keys[at] == "all" and at + 1 < len(keys) and keys[at + 1] not in _AFTER_LAST_ALL


def in_usual_words(words: list[Word], library: Library, env: Environment, kept: int = -1) -> list[Word]:
    """Reads "Counts all…" as "count all…", and each synonym as the word that the patterns use.

    `kept` is the number of a synonym that is to stay as it is.
    """
    words = with_plain_verbs(words, library)
    keys = tuple(word.key for word in words)
    usual: list[Word] = []
    at = seen = 0
    while at < len(words):
        synonyms = library.phrases("synonyms", keys[at])
        phrase, meaning = next(((p, m) for p, m in synonyms if keys[at : at + len(p)] == p), ((), []))
        run = words[at : at + len(phrase)]
        is_name = _is_introduced(words, at) or (len(run) == 1 and env.exists(run[0].text))
        if not run or is_name or _counts_what_follows(keys, at + len(run) - 1):
            usual.append(words[at])
            at += 1
            continue
        usual += run if seen == kept else _read_as(run, meaning)
        at, seen = at + len(run), seen + 1
    while usual and usual[-1].key == ",":
        usual.pop()
    return usual


def _read_as(run: list[Word], keys: list[str]) -> list[Word]:
    """Word for word if they are as many, so that a rephrasing can part them."""
    if len(run) == len(keys):
        return [word._replace(key=key) for word, key in zip(run, keys, strict=True)]
    return [Word(" ".join(word.text for word in run), key, run[0].start, run[-1].end) for key in keys]


def rephrasings(matcher: Matcher) -> Iterator[str]:
    """The request put in each other way that fits all of its words."""
    if not matcher.rephrasings:
        return
    openings = {0, *(end for end, _, _ in matcher.read("words:words.opening", 0))}
    for form in matcher.rephrasings:
        # "How do I" and "can you" are left out, unless the rephrasing has a use for them.
        matches = (match for at in sorted(openings, reverse=True) for match in matcher.match([form], at))
        slots = next((slots for _, end, _, slots in matches if end == len(matcher.words)), None)
        if slots is not None:
            unfilled = dict.fromkeys(commands.slot_names(form.owner))
            yield commands.describe(form.owner, unfilled | slots, matcher.env).strip()


def without_program(matcher: Matcher) -> Iterator[tuple[str, str]]:
    """A program that the request says to use, and the request's other words."""
    count = len(matcher.words)
    for at in {0, *(end for end, _, _ in matcher.read("words:words.opening", 0))}:
        for end, _, slots in matcher.read("words:wording.program-first", at):
            if end < count and matcher.keys[end] != ",":
                yield dict(slots)["program"], matcher.typed(end, count)
    for at in range(max(count - 4, 1), count):
        for end, _, slots in matcher.read("words:wording.program-last", at):
            if end == count:
                yield dict(slots)["program"], matcher.typed(0, at)


def reorderings(matcher: Matcher) -> Iterator[str]:
    """The request with one of the parts between its commas put somewhere else."""
    pauses = [-1, *(at for at, key in enumerate(matcher.keys) if key == ","), len(matcher.words)]
    parts = [matcher.typed(a + 1, b) for a, b in pairwise(pauses) if b > a + 1]
    if len(parts) in (2, 3) and "then" not in matcher.keys:
        for order in islice(permutations(parts), 1, None):
            yield ", ".join(order)
