"""Reads a request as one clause, or as several joined by "and" and "then"."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from ai_cli.intent.words import Word
from ai_cli.mapper import referents, sources
from ai_cli.mapper.library import Form, Library
from ai_cli.mapper.matcher import Earlier, Matcher
from ai_cli.mapper.qualifiers import Qualifiers
from ai_cli.mapper.selection import Selection
from ai_cli.mapper.slots import SLOT_TYPES
from ai_cli.mapper.surroundings import Surroundings
from ai_cli.mapper.values import Declined, NewPath, Reading, Slots, listed, paths_in, sources_of

_MOST_CLAUSES_TRIED = 24
_OF_THIS_FOLDER = ("files.list", "files.count", "files.make-file")  # unless they name another
_PICK_COST = 3
_ASK_COST = 3  # an answer beats a question, unless it takes another word for a name


class Question(Declined):
    """The words fit, but a value is missing."""


class Clause(NamedTuple):
    reading: Reading
    around: Surroundings  # as the clauses before it leave them


class _Parse(NamedTuple):
    following: int  # where the next clause starts
    cost: int
    form: Form
    slots: Slots
    start: int  # after any politeness
    has_verb: bool


class ClauseReader:
    """One that `is_loose` also reads the words' stand-ins."""

    def __init__(
        self, request: str, words: list[Word], library: Library, around: Surroundings, is_loose: bool = False
    ) -> None:
        self.request = request
        self._words = words
        self._library = library
        self._is_loose = is_loose
        self.opening = self._matcher(0, around, Earlier())  # of the first clause
        self._tries = 0
        self._furthest = 0

    def read(self, as_one: bool = False) -> list[Clause] | None:
        """None unless every word has been accounted for, and with `as_one` by a single pattern."""
        self._tries = _MOST_CLAUSES_TRIED - 1 if as_one else 0
        return self._read(0, [], self.opening.around, Earlier())

    @property
    def stop(self) -> int:
        """The place in the request that no template got past."""
        return self._words[self._furthest].start if self._furthest < len(self._words) else len(self.request)

    def _matcher(self, at: int, around: Surroundings, earlier: Earlier) -> Matcher:
        words, others = self._words[at:], None
        if self._is_loose:
            from ai_cli.mapper import stand_ins

            others = stand_ins.of(words, self._library, around)
        return Matcher(self.request, words, self._library, SLOT_TYPES, around, earlier, others)

    def _is_afterthought(self, at: int) -> bool:
        """In "the history as a graph, all branches", the last words qualify the first."""
        pause = self._words[at - 1]
        return pause.text == "(" or (pause.key == "," and all(word.key != "and" for word in self._words[at:]))

    def _reading_of(self, parse: _Parse, earlier: Earlier) -> Reading:
        reading = _placed(Reading(self._library.pattern(parse.form.owner), parse.slots))
        if not sources.reads_several(reading, earlier.output):
            return reading
        return sources.spread(reading, self._library.pattern(sources.EACH_FILE), earlier.output)

    def _read_after_edit(
        self, at: int, done: list[Clause], around: Surroundings, earlier: Earlier
    ) -> list[Clause] | None:
        """In "remove line 2 of a.txt, just show it", the last words take back the edit."""
        if any(word.key in ("just", "only") for word in self._words[at - 1 : at + 1]):
            return None
        return self._read(at, done, around, earlier._replace(output=None))

    def _read(
        self, at: int, done: list[Clause], around: Surroundings, earlier: Earlier
    ) -> list[Clause] | None:
        if at == len(self._words):
            return done
        self._tries += 1
        if self._tries > _MOST_CLAUSES_TRIED:
            return None
        matcher = self._matcher(at, around, earlier) if at else self.opening
        best: dict[int, _Parse] = {}
        for parse in _parses(matcher, may_lack_verb=not done or earlier.output is not None):
            if parse.following not in best or parse.cost < best[parse.following].cost:
                best[parse.following] = parse
        self._furthest = max(self._furthest, at + matcher.furthest)
        for following in sorted(best, reverse=True):
            parse = best[following]
            if parse.form.kind == "ask":
                if at + following == len(self._words):
                    raise Question(parse.form.owner)
                continue
            reading = self._reading_of(parse, earlier)
            kept = done[:-1] if done and _absorbs(reading, done[-1].reading) else done
            is_bare = done and kept is done and not parse.has_verb
            # In "count the lines in a and the words in b", the verb is for both.
            is_afterthought = is_bare and (
                done[-1].reading.pattern["id"] == "text.count" or self._is_afterthought(at)
            )
            # In "list the PDFs and those over 1MB", the last words add files, and don't narrow the first.
            is_more = kept is done or reading.pattern["finds"]
            is_same_set = not parse.has_verb and is_more and isinstance(earlier.referent, Selection)
            is_misread = _starts_afresh(reading, earlier) or _edits_a_part(reading, earlier)
            if is_afterthought or is_same_set or is_misread or _strays(reading, done):
                continue
            reading = _as_meant(_below_removed_header(reading, kept), matcher, following)
            clauses = [*kept, Clause(reading, around)]
            left, after = referents.left_by(reading, earlier, around)
            left = left._replace(output=reading if _shows(matcher, parse, reading) else None)
            whole = self._read(at + following, clauses, after, left)
            if (
                left.output
                and referents.edits(reading)
                and not (whole and _is_saved(whole[len(kept)].reading))
            ):
                whole = self._read_after_edit(at + following, clauses, after, left)
            if whole:
                return whole
        return None


def _starts_afresh(reading: Reading, earlier: Earlier) -> bool:
    """After "find the PDFs", the words "and print the filenames" don't mean all files."""
    sets = list(sources.selections_in(reading, earlier.output))
    is_bare = any(not (s.inherited or s.tests or s.roots or s.order) and s.type == "file" for s in sets)
    is_bare |= any(s.order and not s.inherited for s in sets)  # "and delete the oldest file"
    is_listing = reading.pattern["id"].startswith(_OF_THIS_FOLDER) and "folder" not in reading.slots
    if not earlier.output:
        return False
    before = (earlier.referent, *earlier.output.slots.values())
    is_of_files = earlier.output.pattern["id"].startswith(("archives.list", "text.search-"))
    return (is_of_files or any(isinstance(value, Selection) for value in before)) and (is_bare or is_listing)


def _edits_a_part(reading: Reading, earlier: Earlier) -> bool:
    """To "replace a with b in column 2 of t.csv" is not to print that column alone."""
    if not isinstance(reading.slots.get("in"), Reading):
        return False
    from ai_cli.mapper import edits

    return edits.rewrites_text(reading) and edits.is_of_a_part(reading, earlier.output)


def _below_removed_header(reading: Reading, done: list[Clause]) -> Reading:
    """After "remove the first line of t.csv", the header that the file now has will be gone."""
    file = reading.slots.get("in", reading.slots.get("file"))
    for slots in (clause.reading.slots for clause in done):
        script = getattr(slots.get("script"), "meaning", "")
        if isinstance(file, str) and slots.get("in") == file and script.startswith(("1d", "1,")):
            return Reading(reading.pattern, reading.slots | {"headless": True})
    return reading


def _as_meant(reading: Reading, matcher: Matcher, end: int) -> Reading:
    is_stage = isinstance(reading.slots.get("in"), Reading)
    if not (is_stage or reading.pattern["id"].startswith(("editing.", "parts.", "text.show-output"))):
        return reading
    from ai_cli.mapper import edits, ordering

    if edits.is_of_a_part(reading, matcher.earlier.output):
        reading = Reading(reading.pattern, reading.slots | {"of_part": True})
    return edits.as_meant(ordering.as_meant(reading, matcher, end) if is_stage else reading, matcher, end)


def _strays(reading: Reading, done: list[Clause]) -> bool:
    """After "chmod the folders in site", the words "all files" may well mean those in site too."""
    own = list(sources.selections_in(reading, done[-1].reading if done else None))
    is_unplaced = any(not (files.roots or files.inherited) for files in own)
    is_unplaced &= not any(isinstance(value, Qualifiers) for value in reading.slots.values())
    earlier = [files for clause in done for files in sources.selections_in(clause.reading)]
    # After "search the .c files for x", the words "and show the filenames" don't mean all files.
    is_bare = any(not (files.roots or files.inherited or files.tests or files.order) for files in own)
    if is_bare and any(files.tests and not files.changes for files in earlier):
        return True
    if reading.pattern["id"] == "text.search-folder" and "folder" not in reading.slots and done:
        return not done[-1].reading.pattern["enters"]  # "and grep for x" is about what went before
    return is_unplaced and any(files.roots not in ((), (".",)) for files in earlier)


def _is_saved(reading: Reading) -> bool:
    is_shown = reading.pattern["id"] == "text.show-output"
    return bool(sources_of(reading.slots) and (paths_in(reading.slots) or is_shown))


def _placed(reading: Reading) -> Reading:
    """Puts a new name inside the folder that was given for it, or beside the file that it renames."""
    slots, pattern = dict(reading.slots), reading.pattern
    if pattern["inside"] and pattern["inside"] in slots:
        folder = slots.pop(pattern["inside"])
    elif pattern["beside"] and "/" not in slots[pattern["it"]].rstrip("/"):
        folder = os.path.dirname(slots[pattern["beside"]].rstrip("/"))
    else:
        return reading
    if folder not in ("", "."):
        paths = tuple(NewPath(os.path.join(folder, name)) for name in listed(slots[pattern["it"]]))
        slots[pattern["it"]] = paths if len(paths) > 1 else paths[0]
    return Reading(pattern, slots)


def _parses(matcher: Matcher, may_lack_verb: bool) -> Iterator[_Parse]:
    starts = {0: 0} | {end: cost + 1 for end, cost, _ in matcher.read("words:words.opening", 0)}
    for start, opening_cost in starts.items():
        found = [
            (match, at, verb_cost)
            for forms, at, verb_cost in _beginnings(matcher, start, may_lack_verb)
            for match in matcher.match(forms, at)
        ]
        found.sort(key=lambda each: matcher.forms.index(each[0][0]))  # the earlier pattern wins a tie
        for (form, end, cost, slots), at, verb_cost in found:
            if end == at or ("in" in slots and form.kind != "ask" and _is_unfit(matcher, form, slots)):
                continue
            cost += opening_cost + verb_cost + _ASK_COST * (form.kind == "ask")
            has_verb = form.kind != "noun" or at > start
            for following, closing_cost in _boundaries(matcher, end):
                yield _Parse(following, cost + closing_cost, form, slots, start, has_verb)


def _beginnings(matcher: Matcher, start: int, may_lack_verb: bool) -> Iterator[tuple[list[Form], int, int]]:
    """Some forms, where they would begin, and the cost of the verb before them. Text can also be picked."""
    yield [form for form in matcher.forms if form.kind != "noun"], start, 0
    shown = matcher.ends("words:words.show", start) | ({start: 1} if may_lack_verb else {})
    for at, cost in matcher.ends("words:words.pick", start).items():
        if at not in shown:
            texts = [f for f in matcher.nouns if matcher.library.pattern(f.owner)["category"] == "text"]
            yield texts, at, cost + _PICK_COST
    for at, cost in shown.items():
        yield matcher.nouns, at, cost


def _is_unfit(matcher: Matcher, form: Form, slots: Slots) -> bool:
    return sources.is_unfit(matcher.library.pattern(form.owner), slots)


def _boundaries(matcher: Matcher, at: int) -> Iterator[tuple[int, int]]:
    """Where the next clause would start, if this one can end here."""
    if at and matcher.keys[at - 1] in ("the", "a", "an", "my", "our") and at < len(matcher.words):
        return
    for end, cost, _ in [(at, 0, None), *matcher.read("words:words.closing", at)]:
        if end == len(matcher.words):
            yield end, cost
        for following, more, _ in matcher.read("words:words.joiner", end):
            if following < len(matcher.words):
                yield following, cost + more


def _shows(matcher: Matcher, parse: _Parse, reading: Reading) -> bool:
    is_stage = any(isinstance(value, Reading) for value in reading.slots.values())
    asks_to_see = bool(matcher.read("words:words.report", parse.start))
    return (
        parse.form.kind == "noun"
        or bool(reading.pattern["finds"])
        or bool(reading.pattern["lines"])
        or is_stage
        or asks_to_see
    )


def _absorbs(reading: Reading, previous: Reading) -> bool:
    """A clause that works on the last one's output, or on the files that it found, takes its place."""
    is_said_again = reading.pattern is previous.pattern and not (reading.slots or previous.slots)
    return is_said_again or any(
        value is previous
        or (isinstance(value, Selection) and value.inherited and previous.pattern["finds"])
        or (isinstance(value, Reading) and _absorbs(value, previous))
        for value in reading.slots.values()
    )
