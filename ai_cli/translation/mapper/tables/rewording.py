"""Words a follow-up, such as "only March" or "now by region", and the request before it as one request."""

from collections.abc import Iterable

from ai_cli.translation.mapper.tables import money
from ai_cli.translation.mapper.tables.conditions import Condition
from ai_cli.translation.mapper.tables.outline import Outline, Part

_AMENDING = ("condition", "groups", "sort", "limit", "output", "file", "rotated")
_Edit = tuple[tuple[int, int], str]  # a span of the earlier request, and what takes its place


class Rewording:
    def __init__(self, earlier: Outline, line: Outline, has_own_file: bool, goes_on: bool) -> None:
        """Unless the line `has_own_file`, the earlier request's files have been added to its end.

        It `goes_on` if it began with "and", "now" or "what about".
        """
        self._earlier, self._line = earlier, line
        self._has_own_file, self._goes_on = has_own_file, goes_on
        self._parts = [part for part in line.parts if has_own_file or part.kind != "file"]
        self._is_asking = any(token.kind in ("show", "which") for token in line.cut.tokens)

    @property
    def amends(self) -> bool:
        """Whether the line only changes parts of the earlier request, as opposed to asking something new."""
        is_narrowing = self._says("narrowing")
        parts = [part for part in self._parts if not (is_narrowing and part.kind in ("rows", "column"))]
        if not all(part.kind in _AMENDING or self._swapped(part) for part in parts):
            return False
        if is_narrowing or not parts:
            return is_narrowing and bool(self._parts)
        kinds = [part.kind for part in parts]
        if kinds[0] == "condition":  # "in March" and "and Oslo?", but not "5xx per minute"
            first = self._line.cut.tokens[0]
            is_fragment = first.kind in ("in", "on", "with", "not", "test") or self._keys[0] == "for"
            is_continued = self._goes_on and not ("groups" in kinds or self._is_asking)
            return is_continued or (is_fragment and not self._has_own_file)
        is_whole = self._has_own_file or (kinds[0] == "limit" and "condition" in kinds)  # "last 5 errors"
        return self._goes_on or self._has_pronoun or not is_whole

    @property
    def refers_back(self) -> bool:
        """Whether a new question is about the same rows: "how many of those", "which urls"."""
        kinds = [part.kind for part in self._parts]
        asks_which = kinds == ["column"] and self._keys[0] == "which"
        # "Total invoiced per client" says what it is about, and "total per client" doesn't.
        has_verb = any(token.kind == "soft" for token in self._line.cut.tokens) and not self._goes_on
        is_bare = asks_which or ({*kinds} <= {"figure", "groups"} and not (has_verb and len(kinds) > 1))
        return self._has_pronoun or self._says("narrowing") or (is_bare and not self._has_own_file)

    def amended(self) -> str:
        earlier, line = self._earlier, self._line
        edits: list[_Edit] = [(earlier.span(part, with_lead=True), "") for part in earlier.of("output")]
        for part in self._parts:
            if part.kind == "condition":
                edits += self._with_condition(part)
            elif part.kind == "groups":
                edits += self._with_groups(part)
            elif part.kind == "limit":
                edits += self._with_limit(part)
            elif part.kind == "sort":
                edits += [*self._removed(earlier.of("sort")), self._appended(f", {line.words([part])}")]
            elif part.kind in ("output", "rotated"):
                edits.append(self._appended(f", {line.words([part])}"))
            elif edit := self._swapped(part):
                edits.append(edit)
        if columns := [part for part in self._parts if part.kind == "column" and not self._swapped(part)]:
            listed = " and ".join(line.words([part]) for part in columns)  # "only name and city"
            edits += [((0, 0), f"{listed} of the rows, "), *self._removed(earlier.of("column"))]
        if self._has_own_file:
            first, *others = earlier.of("file")
            edits += [(earlier.span(first), self._files), *self._removed(others + earlier.of("rotated"))]
        return _edited(earlier.text, edits)

    def with_earlier_rows(self) -> str:
        """The new question, with those conditions of the earlier one that it doesn't replace."""
        earlier, line = self._earlier, self._line
        words = earlier.words(self._kept, with_lead=True)
        flows = money.directions_in(earlier.cut.tokens)
        if len(flows) == 1 and not money.directions_in(line.cut.tokens):
            nouns = [part for part in earlier.of("rows") if part.tokens[0].detail == "money"]
            words = f"{earlier.words(nouns) or ('expenses' if 'out' in flows else 'deposits')} {words}"
        return self.with_condition(words)

    def with_condition(self, words: str) -> str:
        """The new question, with these words before its file."""
        at = self._line.span(self._line.of("file")[0], with_lead=True)[0]
        return _edited(self._line.text, [((at, at), f"{words} ")] * bool(words))

    def is_kept_by(self, merged: Outline) -> bool:
        """Whether the conditions still mean the same beside their new neighbours."""
        tests = " ".join(part.condition.sql for part in merged.of("condition") if part.condition)
        parts = self._kept + self._line.of("condition") * (not self._says("adding"))
        return all(part.condition.sql in tests for part in parts if part.condition)

    @property
    def _kept(self) -> list[Part]:
        own = self._line.of("condition")
        return [old for old in self._earlier.of("condition") if not any(_replaces(new, old) for new in own)]

    @property
    def _keys(self) -> list[str]:
        return self._line.cut.matcher.keys

    @property
    def _files(self) -> str:
        return " and ".join(self._line.words([part]) for part in self._line.of("file"))

    @property
    def _has_pronoun(self) -> bool:
        """After a noun, "that" and "their" belong to it: "invoices that are open"."""
        nouns = (it.start for it in self._line.cut.tokens if it.kind in ("rows", "column", "kind", "flow"))
        pointing = self._line.cut.matcher.library.keywords("words:query.pointing")
        return self._says("pronoun") or any(key in pointing for key in self._keys[: next(nouns, None)])

    def _says(self, word_class: str) -> bool:
        """Whether the line has one of these words outside its conditions."""
        said = self._line.cut.matcher.library.keywords(f"words:query.{word_class}")
        inside = {at for part in self._line.of("condition") for at in range(part.start, part.end)}
        inside |= {at for at, key in enumerate(self._keys[1:]) if key == "who"}  # "those who paid"
        return any(key in said and at not in inside for at, key in enumerate(self._keys))

    def _swapped(self, part: Part) -> _Edit | None:
        """For "and the average?" or "what about units?", which changes the earlier figure."""
        earlier, token, words = self._earlier, part.tokens[0], self._line.words([part])
        numbers = [it for it in earlier.of("column") if it.tokens[0].is_number_column]
        functions = earlier.of("figure")
        if token.kind == "share" and len(numbers) == 1:  # "as a percentage"
            at = earlier.span((functions or numbers)[0])[0]
            return (at, at), "percentage of "
        if not self._goes_on or len(numbers) != 1 or any(it.tokens[0].kind != "figure" for it in functions):
            return None
        if token.is_number_column:
            return earlier.span(numbers[0]), words
        if token.kind != "figure" or functions[1:]:
            return None
        at = earlier.span(numbers[0])[0]
        return (earlier.span(functions[0]), words) if functions else ((at, at), f"{words} ")

    def _appended(self, words: str) -> _Edit:
        end = len(self._earlier.text)
        return (end, end), words

    def _removed(self, parts: Iterable[Part]) -> list[_Edit]:
        return [(self._earlier.span(part, with_lead=True), "") for part in parts]

    def _with_condition(self, part: Part) -> list[_Edit]:
        earlier, line = self._earlier, self._line
        if old := [it for it in earlier.of("condition") if _replaces(part, it)]:
            link = f"{earlier.words(old[:1])} or " * self._says("adding")
            return [(earlier.span(old[0]), link + line.words([part])), *self._removed(old[1:])]
        words = line.words([part], with_lead=True).removeprefix("and ")
        if beside := earlier.of("beside"):  # after that word, it would describe the anchor
            at = earlier.span(beside[0])[0]
            return [((at, at), f"{words} ")]
        return [self._appended(f" {words}")]

    def _with_groups(self, part: Part) -> list[_Edit]:
        earlier, line, lead = self._earlier, self._line, part.tokens[0]
        is_added = self._says("adding") or lead.detail == "further"
        words = line.words([part._replace(tokens=part.tokens[lead.kind != "every" :])])
        if lead.kind != "every" and (old := earlier.of("groups")) and is_added:
            return [(earlier.span(old[-1]), f"{earlier.words(old[-1:])} and {words}")]
        added = self._appended(f" {'per ' * (lead.kind != 'every')}{words}")
        return [*self._removed(earlier.of("groups") * (not is_added)), added]

    def _with_limit(self, part: Part) -> list[_Edit]:
        earlier, (word, number) = self._earlier, part.tokens
        count = self._line.words([Part("number", (number,))])
        is_from_top = word.detail in ("desc top", "first")
        if word.detail.endswith(" top") and earlier.of("groups") and not earlier.is_ranked:
            order = "highest" if is_from_top else "lowest"
            removed = self._removed(earlier.of("sort", "limit"))
            return [*removed, self._appended(f", {order} first, the first {count}")]
        if old := earlier.of("limit"):
            kept = earlier.words([Part("rank", old[0].tokens[:1])])
            return [(earlier.span(old[0]), f"{kept} {count}" if is_from_top else self._line.words([part]))]
        if is_from_top and (ranks := earlier.of("rank")):
            return [
                *self._removed(earlier.of("number")),
                (earlier.span(ranks[0]), f"{count} {earlier.words(ranks[:1])}"),
            ]
        return [self._appended(f", {self._line.words([part])}")]


def _replaces(new: Part, old: Part) -> bool:
    """As "April" does "March", and "over 50" does "over 100". "After 14:00" adds to "on March 4"."""
    one, other = new.condition, old.condition
    if not (one and other) or _heading(one) != _heading(other) or one.is_negated or other.is_negated:
        return False
    if (one.period == "clock") != (other.period == "clock") or (other.period == "year" != one.period):
        return False
    is_name = bool(one.column and one.column.type.kind == "text") and (one.is_choice or other.is_choice)
    return is_name or (one.is_choice and other.is_choice) or _test_of(new) == _test_of(old)


def _heading(condition: Condition) -> str:
    """The two requests may be about different files."""
    return condition.column.heading if condition.column else ""


def _test_of(part: Part) -> str:
    return next((token.detail for token in part.tokens if token.kind == "test"), "")


def _edited(text: str, edits: list[_Edit]) -> str:
    pieces, done = list[str](), 0
    for (start, end), words in sorted(edits, key=lambda edit: edit[0]):
        pieces += [text[done:start].rstrip(" ") if not words else text[done:start], words]
        done = max(done, end)
    return "".join([*pieces, text[done:]]).strip(" ,")
