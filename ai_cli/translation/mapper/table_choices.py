"""What a request about a table gets if the grammar can't read it: the folder's one table, or choices."""

import re
from collections.abc import Callable

from ai_cli.core.records import NoAnswer, Option, Proposal
from ai_cli.tables.formats import format_of
from ai_cli.translation.intent.words import split
from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.grammar.matcher import Matcher
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.plan import Earlier
from ai_cli.translation.mapper.slot_types import SLOT_TYPES
from ai_cli.translation.mapper.tables.slot_types import is_question, may_be_about_a_table, says

_MOST_CHOICES = 3
MAY_BE_UNRELATED = "not-understood"  # the request names no table, so other operations are offered too
Reader = Callable[[str, Library, Environment], Proposal | NoAnswer]


def find(request: str, library: Library, env: Environment, read: Reader) -> Proposal | NoAnswer:
    """An answer or a question, or else choices, with a sentence about the table for their reason."""
    if "table-query" not in library.roles:
        return NoAnswer("")
    matcher = matcher_for(library, env, request)
    about, found = sentences(matcher)
    result = _offered(about, found, library, env, read)
    if isinstance(result, NoAnswer) and not (about or result.options) and (named := _spoken_of(matcher)):
        result = _offered(*sentences(named[0]), library, env, read)
        if isinstance(result, NoAnswer):  # a change must name its file
            options = tuple(it for it in result.options if changes_no_table(it.command))
            return result._replace(options=options, code=MAY_BE_UNRELATED)
    return result


def in_place_of_search(
    request: str, library: Library, env: Environment, read: Reader
) -> Proposal | NoAnswer | None:
    """For "count the 404s in the logs", which gets a query, and no search for text, if the log is named."""
    from ai_cli.translation.mapper.tables.descriptions import with_names

    results = {it: read(it, library, env) for it in with_names(request.rstrip("?."), env)}
    queries = [
        it
        for it, found in results.items()
        if any(changes_no_table(each.command) for each in proposals_of(found))
    ]
    return _offered("", [(it, ()) for it in queries], library, env, read) if queries else None


def _offered(
    about: str, found: list[tuple[str, tuple[str, ...]]], library: Library, env: Environment, read: Reader
) -> Proposal | NoAnswer:
    options: dict[str, Option] = {}
    results = []
    for sentence, unread in found:
        result = read(sentence, library.only(library.roles["table-query"]), env)
        proposals = [it for it in proposals_of(result) if about or changes_no_table(it.command)]
        results += [result] * bool(proposals)
        for proposal in proposals:
            notes = () if about else (f'read as "{sentence}"', *_rotation_notes(proposal.command, env))
            options.setdefault(proposal.command, Option(proposal.warned(*notes), unread=unread))
    choices = tuple(options.values())[:_MOST_CHOICES]
    if about or len(results) != 1:
        return NoAnswer(about, options=choices)
    return results[0]._replace(options=choices) if isinstance(results[0], NoAnswer) else choices[0].proposal


def sentences(matcher: Matcher) -> tuple[str, list[tuple[str, tuple[str, ...]]]]:
    """Sentences that the request may mean, each with the words that it leaves unread.

    If the request names its table, they come after a sentence about that.
    """
    request, env = matcher.request.rstrip("?."), matcher.env
    if may_be_about_a_table(matcher, 0):
        from ai_cli.translation.mapper.tables import suggestions

        about, found = suggestions.without_unread(matcher)
        if about:
            return about, [*found]
    if not any(map(format_of, env.names_in("."))):
        return "", []
    from ai_cli.translation.mapper.tables import descriptions

    named = [*descriptions.with_names(request, env)]
    if not named and says(matcher, "of-figures") and not any(_is_file_name(it.text) for it in matcher.words):
        named = _with_each_table(matcher)
    return "", [(sentence, ()) for sentence in named or (it.request for it in _spoken_of(matcher))]


def _with_each_table(matcher: Matcher) -> list[str]:
    from ai_cli.translation.mapper.tables.descriptions import quoted, tables_here

    return [f"{matcher.request.rstrip('?.')} in {quoted(name)}" for name in tables_here(matcher.env)]


def _spoken_of(matcher: Matcher) -> list[Matcher]:
    """For a question that names no file: the same about each table here whose own words it has."""
    if (
        not is_question(matcher)
        or says(matcher, "of-the-system")
        or re.match(r"(?i)how (to|(do|can) i)\b", matcher.request)
        or any(_is_file_name(it.text) for it in matcher.words)
    ):
        return []
    if not any(map(format_of, matcher.env.names_in("."))):
        return []
    from ai_cli.translation.mapper.tables import descriptions, suggestions

    named = [*descriptions.with_names(matcher.request.rstrip("?."), matcher.env)]
    found = [matcher_for(matcher.library, matcher.env, it) for it in named or _with_each_table(matcher)]
    return found if named else [*filter(suggestions.is_spoken_of, found)]


def matcher_for(library: Library, env: Environment, request: str) -> Matcher:
    return Matcher(request, split(request), library, SLOT_TYPES, env, Earlier())


def proposals_of(result: Proposal | NoAnswer) -> list[Proposal]:
    return [result] if isinstance(result, Proposal) else [option.proposal for option in result.options]


def _is_file_name(word: str) -> bool:
    return "." in word[:-1] and word[-1].isalpha()


def changes_no_table(command: str) -> bool:
    """Whether it is a query that shows a result, or saves it to a file that it doesn't read."""
    is_query = re.search(r""" query [^"']*["'](SUMMARIZE|SELECT|COPY \(SELECT) """, command)
    return bool(is_query) and not re.search(r"FROM \S*?('[^'\\]+').* TO \S*?\1", command)


def _rotation_notes(command: str, env: Environment) -> list[str]:
    from ai_cli.translation.mapper.tables.descriptions import is_rotated, tables_here

    names = (name for name in tables_here(env) if f"FROM '{name}'" in command and is_rotated(name, env))
    return [f'the rotated copies of {name} are not read; add "including rotated" for them' for name in names]
