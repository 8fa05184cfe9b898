"""Words that may stand for a template's keyword, where the request has no answer with its own.

Unlike a synonym, a stand-in leaves the typed word readable too, so the templates choose among them.
Most are listed in `wording_stand-ins.toml`; those that follow from grammar are worked out here.
"""

from collections.abc import Iterator

from ai_cli.translation.intent.words import Word
from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.grammar.matcher import StandIns
from ai_cli.translation.mapper.grammar.verbs import gerund_of, plain_verb
from ai_cli.translation.mapper.meaning.environment import Environment

_RELATIVES = ("that", "which", "who")
_PARTITIVES = ("of", "in", "from")
_BEFORE_VERB = ("and", "then", "also", "that", "which")


def of(words: list[Word], library: Library, env: Environment) -> list[StandIns]:
    """For each word, the keywords that a run from there can be read as, and where that run ends."""
    keys = tuple(word.key for word in words)
    found: list[StandIns] = [{} for _ in range(len(words) + 1)]
    for at, key in enumerate(keys):
        for end, meanings in (*_listed(keys, at, library), *_by_grammar(keys, at, library)):
            if end > at + 1 or not env.exists(words[at].text):
                found[at] |= {meaning: end for meaning in meanings if (meaning, end) != (key, at + 1)}
    return found


def _listed(keys: tuple[str, ...], at: int, library: Library) -> Iterator[tuple[int, list[str]]]:
    for phrase, meanings in reversed(library.phrases("stand-ins", keys[at])):
        end = at + len(phrase)
        # "A, that is, b" is not "a, b".
        if keys[at:end] == phrase and not (keys[end - 1] == "is" and keys[end : end + 1] in ((",",), ())):
            yield end, meanings


def _by_grammar(keys: tuple[str, ...], at: int, library: Library) -> Iterator[tuple[int, list[str]]]:
    if at and keys[at - 1] in _BEFORE_VERB and keys[at].endswith("s"):
        yield at + 1, [plain_verb(keys[at], library)]  # "a command that prints", "and switches to it"
    if at and keys[at] in _PARTITIVES and keys[at - 1] in library.keywords("words:wording_stand-ins.part"):
        yield at + 1, list(_PARTITIVES)
    if keys[at] in _RELATIVES and at + 1 < len(keys) and (gerund := gerund_of(keys[at + 1], library)):
        yield at + 2, [gerund]  # "that contains" is "containing"
