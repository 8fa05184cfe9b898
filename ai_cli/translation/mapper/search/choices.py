"""Turns the operations that are nearest to a request into real commands to choose from."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

from ai_cli.core.records import Blank, Option, Origin, Proposal
from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.search import blanks
from ai_cli.translation.mapper.search.binding import Binder, Given, Wording
from ai_cli.translation.mapper.search.operations import Hit, hit_of, is_in_order, nearest
from ai_cli.translation.mapper.search.query import Query
from ai_cli.translation.mapper.search.terms import terms_of

MOST_CHOICES = 3
_WALK_LIMIT = 50
_DIRECTIONS = ("to", "into", "onto", "from", "with", "as")  # they tell two values apart
W = {
    "bound": 8,
    "written": 6,
    "cover": 0.6,
    "value": 0.5,
    "blank": 0.03,
    "guess": 0.1,
    "least": 0.75,
    "margin": 0.45,
    "absent": 0.0,
    "name": 0.6,
}


class Written(NamedTuple):
    """What the grammar makes of a sentence."""

    proposals: tuple[Proposal, ...]  # several, if it has a question; none if it can't read it
    is_sure: bool
    only_shows: bool


# Takes a sentence, the pattern that must read it if any, and where.
Writer = Callable[[str, str, Environment], Written]


class Choice(NamedTuple):
    option: Option
    example: str  # a request that this operation answers anywhere
    is_meant: bool  # the request says just what the operation is described as


class _Bound(NamedTuple):
    score: float
    hit: Hit
    wording: Wording
    unread: list[int]


def find(query: Query, write: Writer) -> list[Choice]:
    """The best first. None for a request that is like no operation."""
    binder = Binder(query)
    hits = nearest(query.wanted, query.library)[: int(W["bound"])] if query.wanted else []
    bound = sorted((each for hit in hits for each in _bind(hit, query, binder)), key=lambda each: -each.score)
    choices: dict[str, Choice] = {}
    least, done = W["least"], []
    for each in bound[: 2 * int(W["written"])]:
        if each.score < least or len(choices) >= MOST_CHOICES:
            break
        for choice in _choices(each, query, write) if each.hit not in done else ():
            choices.setdefault(_shape(choice.option), choice)
            least = max(least, each.score - W["margin"])
            done.append(each.hit)
    return list(choices.values())[:MOST_CHOICES]


def for_operation(number: int, query: Query, write: Writer) -> Option | None:
    """What this operation alone would offer."""
    found = _bind(hit_of(number, query.wanted, query.library), query, Binder(query))
    return next((choice.option for bound in found for choice in _choices(bound, query, write)), None)


def _shape(option: Option) -> str:
    """Commands that differ only in the names of their blanks are one choice."""
    command = option.command
    for blank in option.missing:
        command = command.replace(f"<{blank.name}>", "<>")
    return command


def _bind(hit: Hit, query: Query, binder: Binder) -> Iterator[_Bound]:
    """Its two best wordings, since the grammar may not read the first."""
    forms = list(map(query.library.form, hit.operation.forms))
    wordings = binder.wordings(forms)
    if wordings and (denied := _denied(query, hit, wordings[0])):
        wordings = Binder(query, denied).wordings(forms)
    whole = query.weight(-1) or 1
    for wording in wordings[:2]:
        unread = _unread(query, hit, wording)
        lost = [query.weights[at] for at in unread]
        lost += [query.weights[at] * W["name"] for at in _taken(wording) if query.is_bare(at)]
        values = [
            query.weights[at] for at in unread if query.values >> at & 1 and not query.unknown >> at & 1
        ]
        score = hit.score + W["cover"] * (1 - sum(lost) / whole) - W["value"] * sum(values) / whole
        score -= (
            W["blank"] * len(_blanks(wording)) + W["guess"] * wording.is_guess + W["absent"] * wording.absent
        )
        yield _Bound(score - (binder.gain(wordings[0]) - binder.gain(wording)) / whole, hit, wording, unread)


def _denied(query: Query, hit: Hit, wording: Wording) -> int:
    """The words that it uses although they follow a negation that it doesn't: "hidden" in "not hidden"."""
    negations, denied = query.library.keywords("words:search.negation"), 0
    for at in _unread(query, hit, wording):
        if query.keys[at] in negations:
            end = next(n for n in count(at + 1) if query.keys[n] in (",", "\n", "and", "then"))
            denied |= (1 << end) - (1 << at)
    return denied if denied & wording.read else 0


def _blanks(wording: Wording) -> list[Given]:
    return [part for part in wording.parts if isinstance(part, Given) and not part.end]


def _slot_terms(wording: Wording, library: Library) -> set[str]:
    """What its slots are called, as "port" is for 8080."""
    given = [part for part in wording.parts if isinstance(part, Given)]
    kinds = (blanks.KIND_OF_TYPE.get(each.type, "").replace("path", "path file folder") for each in given)
    names = " ".join((*kinds, *(each.slot.replace("_", " ") for each in given)))
    return {term for _, _, term in terms_of(names.split(), library.same)}


def _unread(query: Query, hit: Hit, wording: Wording) -> list[int]:
    """The words that are neither in the wording nor in a description of the operation."""
    exact = (term for phrase in hit.operation.phrases if phrase.is_exact for term in phrase.terms)
    described = {*exact, *_slot_terms(wording, query.library)}
    exceptions = query.library.keywords("words:search.exception")

    def is_described(at: int) -> bool:
        terms = query.terms[at]
        if query.keys[at] in exceptions:
            return hit.phrase.is_exact and terms[0] in hit.phrase.terms and not wording.taken >> at
        return not described.isdisjoint(terms) and not query.unknown >> at & 1

    return [at for at in query.content() if not (wording.read >> at & 1 or is_described(at))]


def _choices(bound: _Bound, query: Query, write: Writer) -> Iterator[Choice]:
    (_, hit, wording, unread), env = bound, query.matcher.env
    samples = _samples(hit, wording, query)
    folders = (env.absolute(each.text) + "/" for each in samples if each.blank.kind == "folder")
    env = env._replace(made=tuple(folders))
    origin = _origin(hit, wording, query, [each.blank for each in samples])
    values = {each.blank.name: each.text for each in samples}

    def written(changed: dict[str, str]) -> Written:
        return write(blanks.sentence(origin, values | changed), origin.pattern, env)

    result = written({})
    for proposal in result.proposals[: 1 if samples else None]:
        left = [at for at in unread if query.keys[at] not in proposal.command.split()]
        if _leaves_a_limit(query, wording, left) and not (result.only_shows or _only_reads(proposal, env)):
            continue
        others = {it.blank.name: written({it.blank.name: it.other}).proposals for it in samples if it.other}
        if shown := blanks.with_names(proposal, samples, others):
            words = tuple(dict.fromkeys(query.words[at].text for at in left))
            option = Option(shown, tuple(each.blank for each in samples), words, origin)
            is_whole = result.is_sure and not (left or samples)
            yield Choice(option, hit.operation.example, is_whole and _is_meant(bound, query, result))


def _samples(hit: Hit, wording: Wording, query: Query) -> list[blanks.Sample]:
    slots = [(each.slot, each.type) for each in _blanks(wording)]
    folders = len(query.places.get("folder", ()))
    said = [each for each in query.endings if not any(each in query.words[at].text for at in _taken(wording))]
    return blanks.samples(slots, said, hit.operation.ending, folders, query.library)


def _taken(wording: Wording) -> list[int]:
    return [at for at in range(wording.taken.bit_length()) if wording.taken >> at & 1]


def _origin(hit: Hit, wording: Wording, query: Query, missing: list[Blank]) -> Origin:
    parts: list[str | Blank] = []
    template = []
    for part in wording.parts:
        if isinstance(part, str):
            parts.append(part)
            template.append(part)
        else:
            parts.append(query.matcher.movable(part.start, part.end) if part.end else missing.pop(0))
            template.append(f"{{{part.slot}:{part.type.removeprefix('types:')}}}")
    own = (query.keys[at] for at in range(query.start, query.end) if not wording.taken >> at & 1)
    return Origin(tuple(parts), hit.operation.pattern, " ".join(template), " ".join(filter(None, own)))


def _leaves_a_limit(query: Query, wording: Wording, unread: list[int]) -> bool:
    """Whether an unread word may spare something, or narrow the files that the command already names."""
    limits = [query.library.keywords("words:search.exception")]
    if wording.taken and not _blanks(wording):
        limits.append(query.library.keywords("words:search.condition"))
    first = next((at for at, key in enumerate(query.keys) if any(key in each for each in limits)), None)
    return first is not None and any(at >= first for at in unread)


def _only_reads(proposal: Proposal, env: Environment) -> bool:
    from ai_cli.safety.effects import analyse

    effects = analyse(proposal.command, env.place, _WALK_LIMIT)
    return not (effects.changes_files or effects.beyond_files or effects.unknown_programs)


def _is_meant(bound: _Bound, query: Query, result: Written) -> bool:
    """Whether the request has the terms of an exact description, and no others but its values.

    Only for a command that shows something may they come in another order, or a typo be corrected.
    """
    _, hit, wording, _ = bound
    taken = _taken(wording)
    given = set() if any(map(query.is_bare, taken)) else _slot_terms(wording, query.library)
    given |= {"show"} if result.only_shows else set()
    if any(query.keys[at - 1] in _DIRECTIONS and not wording.read >> at - 1 & 1 for at in taken[1:]):
        return False
    own = {term for at in query.content() if not wording.taken >> at & 1 for term in query.terms[at] or [""]}
    typed = {term for terms in query.terms for term in terms}
    return not wording.is_guess and any(
        phrase.is_exact
        and own <= {*phrase.terms, *given}
        and {*phrase.terms} <= typed | given
        and (result.only_shows or (is_in_order(phrase, query.wanted) and not query.corrected))
        for phrase in hit.operation.phrases
    )
