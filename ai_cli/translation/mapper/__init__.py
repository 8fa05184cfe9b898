"""The command mapper: offline translation that accounts for every word, or gives no answer."""

from collections.abc import Iterable, Iterator, Sequence

from ai_cli.core.records import NoAnswer, Option, Place, Proposal
from ai_cli.translation.mapper import loading, translator
from ai_cli.translation.mapper.meaning.environment import Environment

__all__ = ["as_examples", "follow_query", "has_run", "phrasings", "search_terms", "set_words", "translate"]


def translate(request: str, place: Place, after: Sequence[tuple[str, str]] = ()) -> Proposal | NoAnswer:
    """`after` has the earlier requests that "it" or "them" may refer to, each with the command it got."""
    if after:
        return translator.answer_after(request, after, loading.load(), Environment.of(place))
    return translator.answer(request, loading.load(), Environment.of(place))[0]


def has_run(after: Sequence[tuple[str, str]], place: Place) -> bool:
    """Whether the last of these requests moves or deletes files, and those are gone."""
    return translator.left_by(after, loading.load(), Environment.of(place).for_request()).is_gone


def set_words(request: str, place: Place) -> tuple[str, str, str, str] | None:
    """The request cut around its set of files: "move the", "invoices", "from 2025", "to Bills"."""
    from ai_cli.translation.mapper.set_spans import find

    return find(request, loading.load(), Environment.of(place).for_request())


def as_examples(choices: Iterable[Option], place: Place) -> Iterator[tuple[str, Proposal]]:
    """Requests near the one that got these choices, each with its answer."""
    return translator.examples(choices, loading.load(), Environment.of(place))


def follow_query(
    line: str, answered: Sequence[tuple[str, str]], place: Place, may_offer: bool
) -> tuple[str, Proposal | NoAnswer] | None:
    """A line as a whole request, and its answer, if it goes on from a request about a table.

    `answered` has the earlier requests with their commands, the latest first. With `may_offer`, a line about
    the table that can't be read gets choices.
    """
    from ai_cli.translation.mapper.table_follow_ups import FollowUp

    library = loading.load()
    if "table-query" not in library.roles or len(line.split()) > translator.MAX_WORDS or "\0" in line:
        return None
    follow_up = FollowUp(line, library, Environment.of(place))
    return follow_up.answer(answered) or (follow_up.choices(*answered[0]) if may_offer else None)


def phrasings() -> Sequence[str]:
    """Example requests, the user's own first."""
    return list(dict.fromkeys(loading.load().examples))


def search_terms(sentences: Iterable[str]) -> list[frozenset[str]]:
    """For each, its words as the search takes them. A value is only its kind, such as `<path>`."""
    from ai_cli.translation.mapper.search.sentence_terms import sentence_terms

    same = loading.load().same
    return [sentence_terms(sentence, same) for sentence in sentences]
