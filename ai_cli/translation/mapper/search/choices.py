"""Turns the operations that are nearest to a request into real commands to choose from."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from ai_cli.core.records import Blank, Option, Origin, Proposal
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.plan import Clause
from ai_cli.translation.mapper.render.steps import programs_of
from ai_cli.translation.mapper.search import blanks
from ai_cli.translation.mapper.search.binding import Binder
from ai_cli.translation.mapper.search.harm import is_harmful
from ai_cli.translation.mapper.search.matches import Match, matches, own_hit
from ai_cli.translation.mapper.search.operations import nearest
from ai_cli.translation.mapper.search.own_words import continued, shortened, with_blank
from ai_cli.translation.mapper.search.paraphrase import is_kept, is_meant
from ai_cli.translation.mapper.search.query import Query, positions
from ai_cli.translation.mapper.search.scoring import Scored, scored
from ai_cli.translation.mapper.slots.repositories import located

MOST_CHOICES = 3
_MOST_BOUND = 8  # operations
_MOST_WRITTEN = 10  # wordings
_MARGIN = 6  # a choice that is further behind the best only distracts
_CLOSE_MARGIN, _CLOSE_COVER = 0.5, 0.6  # for a model's examples


class Written(NamedTuple):
    """What the grammar makes of a sentence."""

    proposals: tuple[Proposal, ...]  # several, if it has a question; none if it can't read it
    clauses: Sequence[Clause] = ()  # none unless it has an answer


class Writer(Protocol):
    def __call__(self, sentence: str, pattern: str, env: Environment, is_quick: bool) -> Written:
        """`pattern` is the one that must read it, if any. A quick reading doesn't reword the sentence."""


class Choice(NamedTuple):
    option: Option
    scored: Scored
    request: str  # one that gets an answer: its own, or if that lacks values an example of its pattern
    is_meant: bool  # the user's request says just what the operation is described as


def ranked(query: Query, stop: int) -> list[Scored]:
    """The best first. `stop` is the offset in the request that the grammar didn't get past."""
    binder, hits = Binder(query), nearest(query.wanted, query.library)[:_MOST_BOUND]
    found = [scored(match) for hit in hits for match in matches(hit, query, binder)]
    if found and (best := max(found, key=_score).match).unread:
        found += [scored(Match(query, each, best.hit)) for each in continued(query, best.wording)]
    found += [scored(Match(query, wording)) for wording in shortened(query, stop)]
    if file := query.unnamed:
        found.append(scored(Match(query, with_blank(query, file), own_hit(1, file.ending))))
    return sorted(found, key=_score, reverse=True)


def _score(each: Scored) -> float:
    return each.score


def find(query: Query, stop: int, write: Writer) -> list[Choice]:
    """The best first, and one for each operation. None for a request that is like no operation."""
    found: list[Choice] = []
    for each in [each for each in ranked(query, stop) if each.is_plausible][:_MOST_WRITTEN]:
        if len(found) >= MOST_CHOICES or (found and each.score < found[0].scored.score - _MARGIN):
            break
        if found and query.matcher.env.is_late:
            break
        if all(choice.scored.match.hit is not each.match.hit for choice in found):
            shapes = [_shape(choice.option) for choice in found]
            found += [choice for choice in choices_of(each, write) if _shape(choice.option) not in shapes]
    return [_with_example(choice, found[0].scored) for choice in found[:MOST_CHOICES]]


def _with_example(choice: Choice, best: Scored) -> Choice:
    """Only a close one that leaves no word unread, since a small model would drop the same words."""
    option, own = choice.option, choice.scored
    is_close = own.score >= best.score - _CLOSE_MARGIN and own.signs.cover >= _CLOSE_COVER
    if option.unread or not (is_close and option.origin):
        return choice
    return choice._replace(option=option._replace(origin=option.origin._replace(example=choice.request)))


def _shape(option: Option) -> str:
    """Commands that differ only in the names of their blanks are one choice."""
    command = option.command
    for blank in option.missing:
        command = command.replace(f"<{blank.name}>", "<>")
    return command


def choices_of(found: Scored, write: Writer) -> Iterator[Choice]:
    """Several if its wording raises a question, and none if the grammar has no command for it."""
    match = found.match
    query, samples = match.query, _samples(match)
    missing = tuple(each.blank for each in samples)
    env = blanks.with_samples(query.matcher.env, missing)
    origin, values = _origin(match, missing), {each.name: each.sample for each in missing}

    def written(changed: dict[str, str]) -> Written:
        return write(
            blanks.sentence(origin, values | changed), origin.pattern, env, match.wording.has_typed_words
        )

    result = written({})
    actions = frozenset(clause.action for clause in result.clauses)
    examples = (clause.reading.pattern.example for clause in result.clauses)
    request = next(examples, "") if samples else blanks.sentence(origin, {}) * bool(actions)
    for proposal in result.proposals[: 1 if samples else None]:
        unread = match.unread_by(proposal.command)
        if is_harmful(match, unread, actions, proposal.explanation) or _strays(proposal, unread, query):
            continue
        others = {it.blank.name: written({it.blank.name: it.other}).proposals for it in samples if it.other}
        if shown := blanks.with_names(proposal, samples, others):
            words = tuple(dict.fromkeys(query.words[at].text for at in unread))
            is_said = is_kept(match) or (not unread and is_meant(match, actions, shown.command))
            is_whole = is_said and bool(actions) and not samples
            yield Choice(Option(shown, missing, words, origin), found, request, is_whole)


def _strays(proposal: Proposal, unread: list[int], query: Query) -> bool:
    """Whether a command whose program the request doesn't name has nothing to do with what is at hand."""
    env, programs = query.matcher.env, programs_of(proposal.command) - {"sudo"}
    if not programs.isdisjoint(query.keys):
        return False
    is_missing = any(name.isalnum() and not env.has_program(name) for name in programs)
    is_foreign = env.is_inbox(".") and proposal.category not in ("files", "text")
    if not unread:
        return is_foreign and is_missing
    names_a_file = any(env.exists(word.text) for word in query.words if word.text.strip("./"))
    names_a_kind = any(query.matcher.read("terms:selection_kinds.kind-noun", at) for at in query.content())
    is_of_files = env.is_inbox(".") or names_a_file or (names_a_kind and proposal.category != "files")
    if "git" in programs:
        return is_of_files and not env.exists(located(env, ".git/HEAD"))
    return is_foreign or (is_of_files and is_missing)


def _samples(match: Match) -> list[blanks.Sample]:
    query, slots = match.query, [(each.slot, each.type) for each in match.blanks]
    values = " ".join(query.words[at].text for at in positions(match.wording.taken))
    old, new = ([it for it in each if it not in values] for each in (query.endings, query.new_endings))
    hints = blanks.Hints(old, new, match.hit.operation.ending, len(query.places.get("folder", ())))
    return blanks.samples(slots, hints, query.library)


def _origin(match: Match, missing: tuple[Blank, ...]) -> Origin:
    query, open_blanks = match.query, iter(missing)
    request: list[str | Blank] = []
    template = []
    for part in match.wording.parts:
        if isinstance(part, str):
            request.append(part)
            template.append(part)
        else:
            request.append(query.matcher.movable(part.start, part.end) if part.end else next(open_blanks))
            template.append(f"{{{part.slot}:{part.type.removeprefix('types:')}}}")
    own = (query.keys[at] for at in range(query.start, query.end) if not match.wording.taken >> at & 1)
    return Origin(tuple(request), match.pattern, " ".join(template), " ".join(filter(None, own)))
