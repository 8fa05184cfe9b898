"""Reads a set that depends on the step before: "them", "the old ones", "the remaining screenshots"."""

from collections.abc import Iterator

from ai_cli.translation.mapper.grammar.matcher import VALUE_COST, Match, Matcher, of_class
from ai_cli.translation.mapper.meaning.selection import (
    HIDDEN,
    RANKINGS,
    UNPACKED,
    Selection,
    Test,
    all_of,
    fits,
    negated,
)
from ai_cli.translation.mapper.slots.filesets.narrowing import text_of
from ai_cli.translation.mapper.slots.filesets.qualifiers import qualified
from ai_cli.translation.mapper.slots.filesets.selections import Draft, openings

_COST = 3
_REST_COST = 2 * VALUE_COST  # a template that has these words goes first
_ARCHIVES = Selection(
    type="file", tests=(Test("iname", ("*.zip", "*.tar", "*.tar.*", "*.tgz")),), changes=True
)


def earlier_files(matcher: Matcher, at: int) -> Iterator[Match[Draft]]:
    if isinstance(earlier := matcher.earlier.referent, Selection):
        for end, cost, found in _inherited(matcher, at, earlier._replace(inherited=True)):
            yield end, cost, Draft(found, says_all=True)
    yield from _rest(matcher, at)


def _inherited(matcher: Matcher, at: int, earlier: Selection) -> Iterator[Match[Selection]]:
    """The files of the clause before: "them", "those in docs", or no word at all after "find…"."""
    yield from ((at, 2 * _COST, earlier) for _ in matcher.read("found", at) if at)
    is_one = earlier.limit == 1 or any(
        t.kind == "name" and "*" not in "".join(t.globs) for t in earlier.tests
    )
    yield from _some_of(matcher, at, earlier)
    for end, _, _ in (
        matcher.read("words:selection.them", at) + matcher.read("words:selection.it", at) * is_one
    ):
        if matcher.keys[end - 1] == "output" and "lines" in matcher.keys[:at]:
            continue  # "the last 5 lines of the output" aren't those of each file
        for later, cost, found in qualified(matcher, end, earlier):
            if later == end or not earlier.order:
                yield later, cost + _COST if later > end else 2 * (matcher.keys[at] == "each"), found


def _some_of(matcher: Matcher, at: int, earlier: Selection) -> Iterator[Match[Selection]]:
    """As in "the empty ones", "the oldest one", "the top 3" and "the ones over 1MB"."""
    if earlier.order in RANKINGS and not earlier.skip:
        for end, cost, term in matcher.terms("terms:selection.first", at):
            if (count := int(text_of(term))) <= (earlier.limit or count):
                yield end, cost, earlier._replace(limit=count)
    if earlier.order or not {"ones", "one"}.intersection(matcher.keys[at:]):
        return
    for start, cost, opening in openings(matcher, at, earlier):
        narrower, noun = opening.selection, matcher.keys[start]
        if noun == "one" and narrower.is_top and not narrower.limit:
            narrower = narrower._replace(limit=1)
        elif noun == "one" and narrower.globs != earlier.globs and not narrower.order:
            pass  # "the Docker one"
        elif noun != "ones" or (narrower.is_top and not (narrower.limit or narrower.skip)):
            continue
        for end, more, found in qualified(matcher, start + 1, narrower):
            if found != earlier:
                yield end, cost + more, found


def _rest(matcher: Matcher, at: int) -> Iterator[Match[Draft]]:
    """The files that the step before didn't take."""
    if not matcher.earlier.taken and (matcher.env.is_changed or matcher.keys[at] == "what"):
        return  # on its own, "what is left" asks what is here
    for start, cost, _ in matcher.read("words:selection.rest", at):
        for end, more, files in qualified(matcher, start, Selection(type="file")):
            yield end, cost + more + _REST_COST, _left(_of_kind_meant(files, matcher), matcher)
    for start, cost, _ in matcher.read("words:selection.remaining", at):
        for end, more, draft in of_class(Draft, matcher.read_past_filler("draft", start)):
            files = draft.selection
            if files.type == "file" and files.tests and not (files.inherited or files.rest or draft.singular):
                yield end, cost + more + _REST_COST, _left(files, matcher)


def _of_kind_meant(files: Selection, matcher: Matcher) -> Selection:
    """After "the old screenshots", the rest may be the other screenshots or all other files."""
    taken = matcher.earlier.taken
    kinds = tuple(test for test in taken.tests if test.globs)[-1:] if taken else ()
    if taken and kinds and (taken.tests[1:] or taken.exclusions):
        labels = ("the rest of that kind", "all other files")
        return files._replace(
            tests=matcher.env.either("The rest of what?", kinds, (), labels=labels) + files.tests
        )
    return files


def _left(files: Selection, matcher: Matcher) -> Draft:
    """Those in subfolders have been put away already."""
    taken, spared = matcher.earlier.taken, [] if files.globs or files.with_hidden else [HIDDEN]
    if taken and not matcher.earlier.is_gone:
        spared.append(all_of((*taken.tests, *map(negated, taken.exclusions))))
    left = files._replace(
        roots=files.roots or (taken.roots if taken else ()),
        exclusions=(*files.exclusions, *spared),
        max_depth=files.max_depth or (None if files.deep else 1),
        rest="known" if taken else "unknown",
    )
    return Draft(left, says_all=True)


def still_packed(matcher: Matcher, at: int) -> Iterator[Match[Selection]]:
    """To unpack "the rest" is to unpack those that aren't yet, whatever was asked before."""
    found = [(end, cost, _ARCHIVES) for end, cost, _ in matcher.read("words:selection.rest", at)]
    for start, cost, _ in matcher.read("words:selection.remaining", at):
        named = of_class(Selection, matcher.read_past_filler("plain-targets", start))
        found += [(end, cost + more, it) for end, more, it in named if not it.rest]
    for end, cost, files in found:
        if any(fits(name, files.globs) for name in ("a.zip", "a.tar.gz")):
            yield end, cost, files._replace(tests=(*files.tests, negated(UNPACKED)), max_depth=1)
