"""Answers a line that goes on from requests about a table: "only March", "save that as a.csv", "top ips"."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from ai_cli.core.records import NoAnswer, Option, Proposal
from ai_cli.translation.mapper import table_choices, translator
from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.tables import descriptions
from ai_cli.translation.mapper.tables.columns import UnreadError
from ai_cli.translation.mapper.tables.files import files_in
from ai_cli.translation.mapper.tables.follow_ups import Earlier


class FollowUp:
    def __init__(self, line: str, library: Library, env: Environment) -> None:
        self._line, self._library, self._env = line.rstrip("?.! "), library, env.for_request()
        self._matcher_for = partial(table_choices.matcher_for, library, self._env)
        self._depends_on_last = False  # and can't be joined with it

    def answer(self, answered: Sequence[tuple[str, str]]) -> tuple[str, Proposal | NoAnswer] | None:
        """The line as a whole request, and its answer or question.

        `answered` has the earlier requests with their commands, the latest first.
        """
        keys = self._matcher_for(self._line).keys
        if not set(keys).isdisjoint(self._library.keywords("words:query.about-output")):
            return None
        if saved := self._saved_output(*answered[0]):
            return saved
        try:
            for sentence, is_sure in self._sentences(answered):
                result = self._read(sentence)
                commands = [proposal.command for proposal in table_choices.proposals_of(result)]
                if commands and all(map(table_choices.changes_no_table, commands)):
                    return (sentence, result) if is_sure or not self._stands_alone() else None
        except UnreadError:
            self._depends_on_last = True
        return None

    def choices(self, request: str, command: str) -> tuple[str, NoAnswer] | None:
        """For a line that has no answer, but speaks of the table of this request."""
        last = self._earlier(request, command)
        is_about_it = last and (self._depends_on_last or last.is_spoken_of(self._line))
        if not (last and is_about_it) or self._with_own_files() or self._stands_alone():
            return None
        found = translator.answer(sentence := last.on_its_own(self._line), self._library, self._env)[0]
        if isinstance(found, Proposal) and table_choices.changes_no_table(found.command):
            reason = f'I can\'t add that to "{request}". This reads it on its own:'
            return sentence, NoAnswer(reason, options=(Option(found),))
        if isinstance(found, Proposal):
            return sentence, NoAnswer(f'A change must name its file, as in "{sentence}".')
        options = tuple(it for it in found.options if table_choices.changes_no_table(it.command))
        return sentence, found._replace(options=options, suggestions=())

    def _saved_output(self, request: str, command: str) -> tuple[str, Proposal | NoAnswer] | None:
        """ "Save that as a.txt" after a search such as grep's, which can be run again."""
        library, sentence = self._library, f"{request.rstrip('?.')} and {self._line}"
        ids = () if " query " in command else translator.taken_by(request, library, self._env)
        if {library.pattern(each).does.action for each in ids} != {"query"}:
            return None
        found = translator.by_grammar(sentence, library, self._env)
        return (
            (sentence, found)
            if isinstance(found, Proposal) and found.command.startswith(f"{command} >")
            else None
        )

    def _sentences(self, answered: Sequence[tuple[str, str]]) -> Iterator[tuple[str, bool]]:
        """The line goes on from the latest request. Failing that, it may be about an earlier one's files."""
        named = self._with_own_files()
        if last := self._earlier(*answered[0]):
            for line in named or [self._line]:
                yield from last.continued(line, has_own_file=bool(named))
        if not named and self._is_whole_question():
            for earlier in filter(None, (self._earlier(*each) for each in answered[1:])):
                yield earlier.with_files(self._line), False

    def _earlier(self, request: str, command: str) -> Earlier | None:
        """By the sentence that gave this command, which is not the request if that named no file."""
        if " query " not in command:
            return None

        def sentences() -> Iterator[str]:
            yield request
            yield from (text for text, _ in table_choices.sentences(self._matcher_for(request))[1])

        for sentence in sentences():
            if any(it.command == command for it in table_choices.proposals_of(self._read(sentence))):
                with suppress(UnreadError):
                    return Earlier(sentence, self._matcher_for)
        return None

    def _read(self, sentence: str) -> Proposal | NoAnswer:
        return translator.by_grammar(
            sentence, self._library.only(self._library.roles["table-query"]), self._env
        )

    def _with_own_files(self) -> list[str]:
        """The line if it names a table, or else the same with the name of each that it describes."""
        matcher = self._matcher_for(self._line)
        with suppress(UnreadError):
            sources = files_in(matcher, 0, len(matcher.words)).sources
            if any("*" in path or self._env.exists(path) for path in sources):
                return [self._line]
        return [*descriptions.with_names(self._line, self._env)]

    def _is_whole_question(self) -> bool:
        words = (
            self._library.keywords(f"words:query.{name}") for name in ("narrowing", "pronoun", "pointing")
        )
        return all(map(set(self._matcher_for(self._line).keys).isdisjoint, words))

    def _stands_alone(self) -> bool:
        """As "now show the date" does, though a table has such a column."""
        found = translator.by_grammar(self._line, self._library, self._env)
        if isinstance(found, NoAnswer):
            return found.needs_user and bool(found.options)
        return " query " not in found.command and not any("does not exist" in it for it in found.warnings)
