"""What a request about a table gets if the grammar can't read it: the folder's one table, or choices."""

from collections.abc import Callable

from ai_cli.core.records import NoAnswer, Option, Proposal
from ai_cli.tables.formats import format_of
from ai_cli.translation.intent.words import Word
from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.grammar.matcher import Matcher
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.plan import Earlier
from ai_cli.translation.mapper.slot_types import SLOT_TYPES
from ai_cli.translation.mapper.tables.slot_types import may_be_about_a_table

_MOST_CHOICES = 3
Reader = Callable[[str, Library, Environment], Proposal | NoAnswer]


def find(
    request: str, words: list[Word], library: Library, env: Environment, read: Reader
) -> Proposal | tuple[str, list[Option]]:
    """An answer, or else a sentence about the table and the choices."""
    if "table-query" not in library.roles:
        return "", []
    matcher = Matcher(request, words, library, SLOT_TYPES, env, Earlier())
    is_named = may_be_about_a_table(matcher, 0)
    if not (is_named or _asks_for_figures(matcher)):
        return "", []
    from ai_cli.translation.mapper.tables import suggestions

    about, found = (
        suggestions.without_unread(matcher) if is_named else ("", suggestions.with_each_file(matcher))
    )
    options: dict[str, Option] = {}
    for sentence, unread in found:
        result = read(sentence, library.only(library.roles["table-query"]), env)
        for proposal in [result] if isinstance(result, Proposal) else (it.proposal for it in result.options):
            notes = (f'read as "{sentence}"',) * (not is_named)
            proposal = proposal._replace(warnings=(*notes, *proposal.warnings))
            if is_named or ' query "SELECT ' in proposal.command:
                options.setdefault(proposal.command, Option(proposal, unread=unread))
    if not is_named and len(options) == 1:
        return next(iter(options.values())).proposal
    return about, list(options.values())[:_MOST_CHOICES]


def _asks_for_figures(matcher: Matcher) -> bool:
    """As "top ips" does, with no path among its words, and a table in the folder."""
    keys = matcher.library.keywords("words:query.of-figures")
    if not any(key in keys for key in matcher.keys) or any(
        "." in word.text[:-1] and word.text[-1].isalpha() for word in matcher.words
    ):
        return False
    return any(map(format_of, matcher.env.names_in(".")))
