"""From a request to a proposal, to a question with its options, or to the reason why there is neither."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from ai_cli.core.formatting import quoted_words
from ai_cli.core.records import NoAnswer, Option, Origin, Proposal
from ai_cli.translation.intent import check_length
from ai_cli.translation.intent.words import split
from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.meaning.environment import Environment, Fork, Forks
from ai_cli.translation.mapper.meaning.plan import Earlier, Parse
from ai_cli.translation.mapper.meaning.values import Declined, stages_of
from ai_cli.translation.mapper.parse import readings
from ai_cli.translation.mapper.resolve import references
from ai_cli.translation.mapper.resolve.proposal import propose
from ai_cli.translation.mapper.slots.repositories import located
from ai_cli.translation.mapper.slots.sources import selections_in

if TYPE_CHECKING:
    from ai_cli.translation.mapper.search.choices import Choice, Written

MAX_WORDS = 80
# The codes for which operations are searched. The rest are questions, or say what no wording would change.
_UNREAD = (
    "not-understood",
    "missing-value",
    "name-needed",
    "quotes-needed",
    "referent",
    "no-way",
    "not-text",
    "",
)
_MOST_FORKS = 4
_MOST_OPTIONS = 9  # each is picked with one key


class _Outcome(NamedTuple):
    """What comes of a request with one meaning for each of its ambiguous values."""

    result: Proposal | NoAnswer
    parses: list[Parse]  # none if the words can't be read
    forks: Forks
    stop: int = 0  # the offset in the request that no template got past


def answer(request: str, library: Library, env: Environment) -> tuple[Proposal | NoAnswer, list[str]]:
    """Also gives the ids of the patterns that answered."""
    check_length(request)
    words = split(request)
    if not words or "\0" in request:
        return NoAnswer("There is no request to read."), []
    if len(words) > MAX_WORDS:
        return NoAnswer(f"Offline mode reads requests of up to {MAX_WORDS} words."), []
    env = env.for_request()
    result, parses, _, stop = _Translation(request, library, env).decide({})
    if isinstance(result, Proposal):
        query = _as_log_query(request, result, library, env)
        return (query, []) if query else (result, _ids(parses[0]))
    if result.code not in _UNREAD:
        return result, []
    from ai_cli.translation.mapper import table_choices

    tabular = table_choices.find(request, library, env, by_grammar)
    if isinstance(tabular, Proposal) or tabular.needs_user:
        return tabular, []
    about, options = tabular.reason, tabular.options
    if unread := options and options[0].unread:
        result = result._replace(reason=f"I didn't understand {quoted_words(unread)}.")
    result = result._replace(reason=f"{result.reason} {about}".rstrip())
    if options and tabular.code != table_choices.MAY_BE_UNRELATED:
        return result._replace(options=options), []
    found = _choices(request, stop, library, env)
    if about:  # what fits the rest of its words by chance is no use for a table
        found = [
            choice for choice in found if len(choice.option.unread) < 2 and "awk" not in choice.option.command
        ]
    if result.code == "no-way":  # its words were read, so only another way to do all that they say will do
        found = [
            choice for choice in found if not (choice.option.unread or _is_ruled_out(choice.option, env))
        ]
    meant = [choice.option.proposal for choice in found if choice.is_meant]
    if len(meant) == 1 and found[0].is_meant and result.code in ("not-understood", "name-needed"):
        return meant[0], []
    examples = dict.fromkeys(filter(None, (choice.request for choice in found)))
    options = (*options[:1], *(choice.option for choice in found)) if found else options
    return result._replace(options=options, suggestions=tuple(examples)), []


def _as_log_query(
    request: str, found: Proposal, library: Library, env: Environment
) -> Proposal | NoAnswer | None:
    if "grep " not in found.command or {"log", "logs"}.isdisjoint(word.key for word in split(request)):
        return None
    from ai_cli.translation.mapper.table_choices import in_place_of_search

    return in_place_of_search(request, library, env, by_grammar)


def answer_after(
    request: str, after: Sequence[tuple[str, str]], library: Library, env: Environment
) -> Proposal | NoAnswer:
    """Reads a request that refers to earlier ones, if each of those still gets the command given with it."""
    check_length(request)
    env = env.for_request()
    earlier = left_by(after, library, env)
    if earlier == Earlier() or "\0" in request or not 0 < len(split(request)) <= MAX_WORDS:
        return NoAnswer("There is nothing that it could refer to.", code="referent")
    return _Translation(request, library, env, explains=False, earlier=earlier).decide({}).result


def left_by(after: Sequence[tuple[str, str]], library: Library, env: Environment) -> Earlier:
    """What these requests leave to refer to. One that has changed files may now get another command."""
    earlier = Earlier()
    for text, command in after:
        translation = _Translation(text, library, env, explains=False, earlier=earlier)
        if parse := translation.parse_for(command):
            earlier = references.left_by_request(parse.clauses[-1], earlier)
        else:
            parses = translation.read({}).parses if command else []
            earlier = references.left_by_change(parses[0].clauses[-1]) if parses else Earlier()
    return earlier


def _is_ruled_out(option: Option, env: Environment) -> bool:
    """A git command with nothing to fill in would pass over what the repository's state has ruled out."""
    return option.command.startswith("git ") and not option.missing and env.exists(located(env, ".git/HEAD"))


def taken_by(request: str, library: Library, env: Environment) -> list[str]:
    """The ids that `answer` would give, without its search for a reason and for choices."""
    result, parses, *_ = _Translation(request, library, env, explains=False).decide({})
    return _ids(parses[0]) if isinstance(result, Proposal) else []


def _ids(parse: Parse) -> list[str]:
    return [stage.pattern.id for clause in parse.clauses for stage in stages_of(clause.reading)]


def by_grammar(request: str, library: Library, env: Environment) -> Proposal | NoAnswer:
    """Without reasons or the search for choices, which are too slow to run on each key."""
    return _Translation(request, library, env, explains=False).decide({}).result


def examples(options: Iterable[Option], library: Library, env: Environment) -> Iterator[tuple[str, Proposal]]:
    """For each choice that can serve as an example: a request that gets it, and its answer.

    For one with missing values, that is an example of its pattern.
    """
    for option in options:
        if not (option.origin and (text := option.origin.example)):
            continue
        if not option.missing:
            yield text, option.proposal
        elif option.origin.pattern:  # a task is too unlike its pattern's example
            yield from ((text, it) for it in written(library, text, "", env, True).proposals[:1])


def _choices(request: str, stop: int, library: Library, env: Environment) -> "list[Choice]":
    from ai_cli.translation.mapper.search.choices import find
    from ai_cli.translation.mapper.search.query import Query

    return find(Query(request, library, env), stop, partial(written, library))


def written(library: Library, sentence: str, pattern: str, env: Environment, is_quick: bool) -> "Written":
    """What the search needs to know of a sentence."""
    from ai_cli.translation.mapper.search.choices import Written

    reader = _Translation(
        sentence, library.only(pattern) if pattern else library, env, is_quick, explains=False
    )
    result, parses, *_ = reader.decide({})
    if isinstance(result, NoAnswer):
        return Written(tuple(option.proposal for option in result.options))
    return Written((result,), parses[0].clauses)


def completed(
    origin: Origin, values: Mapping[str, str], library: Library, env: Environment
) -> Proposal | NoAnswer:
    """An option's command once its blanks have these values, or the question that they raise."""
    from ai_cli.translation.mapper.search.blanks import sentence

    check_length(request := sentence(origin, values))
    return (
        _Translation(request, library.only(origin.pattern) if origin.pattern else library, env)
        .decide({})
        .result
    )


class _Translation:
    def __init__(
        self,
        request: str,
        library: Library,
        env: Environment,
        is_quick: bool = False,
        explains: bool = True,
        earlier: Earlier | None = None,
    ) -> None:
        self._earlier = earlier
        self._request = request
        self._words = split(request)
        self._is_quick = is_quick
        self._explains = explains  # why it has no reading, which takes further readings
        self._library = library
        self._env = env.for_request()

    def decide(self, taken: Mapping[str, int]) -> _Outcome:
        """Reads the request with each meaning of each ambiguous value, and asks where those differ."""
        first = self.read(taken)
        for question, fork in _open_forks(first) if len(taken) < _MOST_FORKS else ():
            others = [self.read({**taken, question: side}) for side in range(1, fork.sides)]
            readable = [outcome for outcome in (first, *others) if outcome.parses]
            if meanings := _distinct(readable):
                return first._replace(result=self._question(question, fork, meanings))
            if readable and not first.parses:
                return self.decide(readable[0].forks.taken)
        if isinstance(first.result, NoAnswer):
            return first
        if rivals := first.parses[1:] and _distinct([first, *self._runners_up(first)]):
            options = tuple(Option(it.result) for it in rivals if isinstance(it.result, Proposal))
            return first._replace(result=NoAnswer("Which do you mean?", code="ambiguous", options=options))
        if _is_rest_of_nothing(first.parses[0]):
            doubt = "I don't know which files were set apart. Do you mean all those that are here?"
            return first._replace(result=NoAnswer(doubt, code="reference", options=(Option(first.result),)))
        return first

    def _question(self, question: str, fork: Fork, meanings: list[_Outcome]) -> NoAnswer:
        """A meaning that raises a further question gives an option for each answer to that."""
        questions = [question]
        options: list[Option] = []
        for left, meaning in zip(range(len(meanings) - 1, -1, -1), meanings, strict=True):
            side, result = meaning.forks.taken.get(question, 0), meaning.result
            if any(other != question for other, _ in _open_forks(meaning)):
                result = self.decide({**meaning.forks.taken, question: side}).result
            own: Sequence[Option] = [Option(result)] if isinstance(result, Proposal) else result.options
            if isinstance(result, NoAnswer) and own:
                questions.append(result.reason)
            labels = fork.labels[side : side + 1]
            for option in own[: max(_MOST_OPTIONS - len(options) - left, 1)]:
                label = "; ".join(filter(None, (*labels, option.label[:1].lower() + option.label[1:])))
                if all(option.command != other.command for other in options):
                    options.append(option._replace(label=label[:1].upper() + label[1:]))
        return NoAnswer(" ".join(dict.fromkeys(questions)), code=fork.code, options=tuple(options))

    def parse_for(self, command: str) -> Parse | None:
        """The parse that gives this command, as the answer or as an option of its question."""
        pending: list[Mapping[str, int]] = [{}]
        for taken in islice(pending, 2 * _MOST_OPTIONS):
            result, parses, *_ = outcome = self.read(taken)
            if isinstance(result, Proposal) and result.command == command:
                return parses[0]
            sides = ({**taken, ask: n} for ask, fork in _open_forks(outcome) for n in range(1, fork.sides))
            pending += [each for each in sides if each not in pending]
        return None

    def read(self, taken: Mapping[str, int]) -> _Outcome:
        forks = Forks(taken)
        try:
            env = self._env._replace(forks=forks)
            found = readings.read(
                self._request, self._words, self._library, env, self._is_quick, self._earlier
            )
        except Declined as declined:
            return _Outcome(NoAnswer(str(declined), code=declined.code), [], forks)
        if found.parses:
            return _Outcome(self._proposal(found.parses[0]), found.parses, forks)
        if found.question or not self._explains:
            return _Outcome(NoAnswer(found.question or "", code="missing-value"), [], forks, found.stop)
        from ai_cli.translation.mapper.search import reasons

        is_readable = partial(readings.is_readable, library=self._library, env=self._env, is_quick=True)
        why = reasons.reason(self._request, self._words, found.stop, self._library, self._env, is_readable)
        return _Outcome(NoAnswer(str(why), code=why.code), [], forks, found.stop)

    def _runners_up(self, best: _Outcome) -> Iterator[_Outcome]:
        """The close parses that would change other files, and that need no more files that are missing."""
        from ai_cli.translation.mapper.resolve.comparison import change_same_files, missing_paths

        for parse in best.parses[1:]:
            result = self._proposal(parse)
            is_rival = isinstance(result, Proposal) and missing_paths(parse) <= missing_paths(best.parses[0])
            if is_rival and not change_same_files(best.parses[0], parse):
                yield _Outcome(result, [parse], best.forks)

    def _proposal(self, parse: Parse) -> Proposal | NoAnswer:
        if parse.clauses[1:] and self._env.is_late and not self._explains:  # only an answer is worth the wait
            return NoAnswer("There are too many files here to check those steps.", code="unverified")
        try:
            return self._with_kept_variables(propose(parse))
        except Declined as declined:
            return NoAnswer(str(declined), code=declined.code)

    def _with_kept_variables(self, proposal: Proposal) -> Proposal:
        if "$" not in self._request:
            return proposal
        from ai_cli.translation.mapper.parse import notation

        kept = notation.kept_variables(self._words, proposal.command, self._env)
        notes = (f"{name} stays text, and is not replaced by its value" for name in kept)
        return proposal._replace(warnings=(*proposal.warnings, *notes))


def _is_rest_of_nothing(parse: Parse) -> bool:
    return any(files.rest == "unknown" for clause in parse.clauses for files in selections_in(clause.reading))


def _open_forks(outcome: _Outcome) -> list[tuple[str, Fork]]:
    return [(ask, fork) for ask, fork in outcome.forks.met.items() if ask not in outcome.forks.taken]


def _distinct(outcomes: list[_Outcome]) -> list[_Outcome]:
    """Those to ask about: none if they come to the same, or if none of them has a command."""
    distinct = list({outcome.result[0]: outcome for outcome in reversed(outcomes)}.values())
    distinct.sort(key=outcomes.index)
    have_command = [isinstance(outcome.result, Proposal) for outcome in distinct]
    if len(distinct) < 2 or not any(have_command):
        return []
    from ai_cli.translation.mapper.resolve.comparison import end_alike

    return [] if all(have_command) and end_alike([outcome.parses[0] for outcome in distinct]) else distinct
