"""Wordings in the request's own words: less a phrase, with a blank for "a pdf", or its later clauses."""

from collections.abc import Iterator

from ai_cli.translation.mapper.search.binding import Given, Wording
from ai_cli.translation.mapper.search.query import Query, Unnamed

_MOST_TRIED = 3
_LEAST_KEPT = 0.5  # of the request's weight
_PHRASE_ENDINGS = ("ing", "ed", "ly")


def shortened(query: Query, stop: int) -> list[Wording]:
    """Those that leave out least come first. `stop` is an offset in the request."""
    every = (1 << query.end) - (1 << query.start)
    kept = {every & ~cut for cut in _cuts(query, sum(word.start < stop for word in query.words))} - {every}
    enough = (each for each in kept if query.weight(each) >= _LEAST_KEPT * query.weight(every) > 0)
    best = sorted(enough, key=lambda each: (-query.weight(each), each))[:_MOST_TRIED]
    return [_wording(query, each) for each in best]


def with_blank(query: Query, file: Unnamed) -> Wording:
    """For "delete a pdf": no description has that kind of file, though the grammar reads it with a name."""
    every, noun = (1 << query.end) - (1 << query.start), (1 << file.end) - (1 << file.start)
    others, at = _wording(query, every & ~noun), file.start - query.start
    return others._replace(parts=(*others.parts[:at], Given("file", "file"), *others.parts[at:]), read=every)


def continued(query: Query, wording: Wording) -> Iterator[Wording]:
    """The wording with the clauses that follow its words, such as "and save it to a.txt"."""
    last = (wording.taken or wording.read).bit_length()
    for at in [at for at in range(max(last, 1), query.end - 1) if query.keys[at] in ("and", "then")][:1]:
        rest = _wording(query, (1 << query.end) - (1 << at))
        yield wording._replace(
            parts=wording.parts + rest.parts,
            read=wording.read | rest.read,
            taken=wording.taken | rest.taken,
            has_typed_words=True,
        )


def _cuts(query: Query, stop: int) -> Iterator[int]:
    """Only whole phrases and unknown words: what remains of a broken phrase would mean something else."""
    keys, library = query.keys, query.library
    openers, leaning = (library.search_words(name) for name in ("opens-phrase", "leans-forward"))
    starts = [
        at
        for at in range(query.start + 1, query.end)
        if (keys[at] in openers or (len(keys[at]) > 4 and keys[at].endswith(_PHRASE_ENDINGS)))
        and keys[at - 1] not in (*leaning, *openers)
    ]
    stop = min(stop, query.end - 1)
    if first := max((at for at in starts if at <= stop), default=0):
        yield (1 << query.end) - (1 << first)
        yield (1 << min((at for at in starts if at > stop), default=query.end)) - (1 << first)
    for at in (stop - 1, stop):
        if at > query.start and query.is_bare(at) and keys[at] not in library.vocabulary:
            yield 1 << at


def _wording(query: Query, kept: int) -> Wording:
    parts: list[str | Given] = []
    for at in (at for at in range(query.end) if kept >> at & 1):
        is_value = query.values >> at & 1
        parts.append(Given(f"value{at}", "word", at, at + 1) if is_value else query.keys[at])
    return Wording(tuple(parts), read=kept, taken=kept & query.values, has_typed_words=True)
