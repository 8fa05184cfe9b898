"""The steps by which the search gets from a sentence that has no reading to others.

A step takes another path through the word lattice, or rewrites the sentence. A rewrite moves runs of
words about, and keeps all of them but those that the command must then account for.
"""

from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from itertools import combinations, count, islice, pairwise, permutations
from typing import NamedTuple

from ai_cli.translation.mapper.grammar.lattice import Choices
from ai_cli.translation.mapper.grammar.matcher import Matcher
from ai_cli.translation.mapper.meaning.plan import Clause, Parse
from ai_cli.translation.mapper.meaning.values import edits_its_file
from ai_cli.translation.mapper.parse import asides, programs, voice
from ai_cli.translation.mapper.parse.clauses import closings
from ai_cli.translation.mapper.render import commands
from ai_cli.translation.mapper.render.steps import programs_of, render

_UNCORRECTED_COST = 10
_ONLY_SHOWN = " and then print the result"  # a rephrasing that ends so must change no file
_SHOWS = ("show", "print", "display", "view", "list", "output")


class Sentence(NamedTuple):
    """A node of the search."""

    text: str
    cost: int = 0
    steps: tuple[int, ...] = ()  # those that led here, by their place in `_STEPS`
    notes: tuple[str, ...] = ()  # for the user
    switched: frozenset[str] = frozenset()  # the edges at which it leaves the lattice's cheapest path
    is_rewritten: bool = False
    is_one_clause: bool = False
    typos: frozenset[str] = frozenset()  # read as keywords, so the command has none of them
    only_shows: bool = False
    lacks_its_verb: bool = False  # a rephrasing has left out "show", which no edit does
    program: str = ""  # that the command must run
    claims: tuple[str, ...] = ()  # of asides, which the command must meet

    def rewritten(self, text: str) -> "Sentence":
        return self._replace(text=text, is_rewritten=True)

    def accepts(self, parse: Parse) -> bool:
        """Whether the commands account for the words that were taken out."""
        if self.only_shows and any(clause.action != "query" for clause in parse.clauses):
            return False
        if self.lacks_its_verb and edits_its_file(parse.clauses[0].reading):
            return False
        if self.is_rewritten and any(map(self._could_mix_up, parse.clauses)):
            return False
        if not (self.claims or self.program or self.typos):
            return True
        written = [render(*clause).plain for clause in parse.clauses]
        words = "".join(c if c.isalnum() else " " for c in " ".join(written)).split()
        return (
            self.typos.isdisjoint(words)
            and (not self.claims or (len(written) == 1 and asides.hold(self.claims, written[0])))
            and (not self.program or any(self.program in programs_of(command) for command in written))
        )

    def _could_mix_up(self, clause: Clause) -> bool:
        """A query takes its words in any order, so a remark that was moved would become part of it."""
        return "runs-sql" in clause.reading.pattern.traits and (self.is_one_clause or clause.action == "edit")


class Step(NamedTuple):
    cost: int
    most: int  # times in a row
    sentences: Callable[[Sentence, Matcher, Choices], Iterator[Sentence]]


def _corrections(sentence: Sentence, matcher: Matcher, edges: Choices) -> Iterator[Sentence]:
    """All the typos first, since one that is left would be taken for a name. But some may be names."""
    typos = {name: edge for name, edge in edges.items() if edge.cost >= 0}
    for left, size in enumerate(range(len(typos), 0, -1)):
        for names in combinations(typos, size):
            yield sentence._replace(
                cost=sentence.cost + typos[names[0]].cost + left * _UNCORRECTED_COST,
                switched=frozenset(names),
                notes=tuple(typos[name].note for name in names),
                typos=frozenset(typos[name].words[0].text for name in names),
            )


def _typed_words(sentence: Sentence, matcher: Matcher, edges: Choices) -> Iterator[Sentence]:
    """One synonym may be needed, and another be wrong here."""
    for name, edge in edges.items():
        if edge.cost < 0:
            yield sentence._replace(cost=sentence.cost - edge.cost, switched=sentence.switched | {name})


def _orders(sentence: Sentence, matcher: Matcher, edges: Choices) -> Iterator[Sentence]:
    if text := voice.as_orders(matcher):
        yield sentence.rewritten(text)


def _openings(matcher: Matcher) -> list[int]:
    """Where the request may start after words such as "how do I", the furthest first."""
    return sorted({0, *(end for end, _, _ in matcher.read("words:words.opening", 0))}, reverse=True)


def _without_frame(sentence: Sentence, matcher: Matcher, edges: Choices) -> Iterator[Sentence]:
    """The other steps then see the bare request, and "a command for listing" starts with its verb."""
    size, start = len(matcher.words), _openings(matcher)[0]
    ends = (at for at in range(start + 1, size) if any(end == size for end, _ in closings(matcher, at)))
    end = next(ends, size)
    if start < end and (end < size or matcher.keys[start].endswith(("ing", "s"))) and end - start < size:
        yield sentence._replace(text=matcher.typed(start, end))


def _without_program(sentence: Sentence, matcher: Matcher, edges: Choices) -> Iterator[Sentence]:
    for program, text in programs.without_program(matcher, _openings(matcher)):
        yield sentence.rewritten(text)._replace(program=program)


def _without_harmless(sentence: Sentence, matcher: Matcher, edges: Choices) -> Iterator[Sentence]:
    for text, only_shows in asides.without_harmless(matcher):
        yield sentence.rewritten(text)._replace(only_shows=only_shows)


def _without_asides(sentence: Sentence, matcher: Matcher, edges: Choices) -> Iterator[Sentence]:
    for claims, text in asides.without_asides(matcher):
        yield sentence.rewritten(text)._replace(claims=tuple(claims))


def _rephrasings(sentence: Sentence, matcher: Matcher, edges: Choices) -> Iterator[Sentence]:
    starts = _openings(matcher) if matcher.rephrasings else []
    for form in matcher.rephrasings:
        # "How do I" and "can you" are left out, unless the rephrasing has a use for them.
        matches = (match for at in starts for match in matcher.match([form], at))
        slots = next((slots for _, end, _, slots in matches if end == len(matcher.words)), None)
        if slots is not None:
            unfilled = dict.fromkeys(commands.slot_names(form.owner))
            text = commands.describe(form.owner, unfilled | slots, matcher.env).strip()
            only_shows = sentence.only_shows or form.owner.endswith(_ONLY_SHOWN)
            lacks_verb = matcher.keys[starts[0]] in _SHOWS and set(text.lower().split()).isdisjoint(_SHOWS)
            yield sentence.rewritten(text)._replace(
                only_shows=only_shows, lacks_its_verb=sentence.lacks_its_verb or lacks_verb
            )


def _reorderings(sentence: Sentence, matcher: Matcher, edges: Choices) -> Iterator[Sentence]:
    """Moves the parts between commas. Only within one clause: two run in the order that they are given."""
    pauses = [-1, *(at for at, key in enumerate(matcher.keys) if key == ","), len(matcher.words)]
    parts = [matcher.typed(a + 1, b) for a, b in pairwise(pauses) if b > a + 1]
    if len(parts) in (2, 3) and "then" not in matcher.keys and not sentence.is_rewritten:
        for order in islice(permutations(parts), 1, None):
            yield sentence.rewritten(", ".join(order))._replace(is_one_clause=True)


# A step follows only those above it, so that no sentence is reached in several ways.
_STEPS = (
    Step(0, 1, _corrections),
    Step(1, 1, _without_frame),
    Step(6, 1, _orders),
    Step(30, 1, _without_harmless),
    Step(9, 1, _without_program),
    Step(36, 1, _without_asides),
    Step(10, 3, _rephrasings),
    Step(37, 1, _reorderings),
    Step(0, 1, _typed_words),
)


class Frontier:
    """The sentences still to be tried. A step is worked out only when nothing cheaper is left."""

    def __init__(self, start: Sentence) -> None:
        self._order = count()  # of equally cheap ones, the first found comes first
        self._heap: list[tuple[int, int, Sentence | None, Iterator[Sentence]]] = []
        self._push(next(self._order), iter([start]))

    def expand(self, sentence: Sentence, matcher: Matcher, edges: Choices) -> None:
        for number in range(max(sentence.steps, default=0), len(_STEPS)):
            if sentence.steps.count(number) < (step := _STEPS[number]).most:
                start = sentence._replace(cost=sentence.cost + step.cost, steps=(*sentence.steps, number))
                heappush(
                    self._heap, (start.cost, next(self._order), None, step.sentences(start, matcher, edges))
                )

    def sentences(self, budget: int) -> Iterator[Sentence]:
        """The cheapest first, including those that `expand` adds meanwhile."""
        seen: set[Sentence | None] = set()
        while self._heap and len(seen) < budget:
            _, order, sentence, rest = heappop(self._heap)
            key = sentence and sentence._replace(cost=0, steps=(), notes=(), is_rewritten=False)
            if sentence and key not in seen:
                seen.add(key)
                yield sentence
            self._push(order, rest)

    def _push(self, order: int, sentences: Iterator[Sentence]) -> None:
        if sentence := next(sentences, None):
            heappush(self._heap, (sentence.cost, order, sentence, sentences))
